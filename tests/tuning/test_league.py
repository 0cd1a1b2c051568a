"""A league keeps its games, and never mixes those of two programs."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import tuning
from benchmarks import league as simulated
from tests.conftest import wait_until
from tests.helpers import python_game, rows, shell_target, write
from tuning.display.page import league_page
from tuning.store.database import Store
from tuning.store.leagues import league_rows

REFEREE = 'echo $(($("$1") + $3 % 5)) $(($("$2") + $3 / 5 % 5))'


def games_by_name(found):
    return {player["name"]: player["games"] for player in found["players"]}


def total(found):
    return sum(match["games"] for match in found["matches"])


def test_a_newcomer_gets_the_new_games_and_the_table_plays_none(tune):
    file = python_game('return [seat["x"] + random.gauss(0, 0.5) for seat in seats]')
    first = tune("league", file, '{"x": 0.1}', '{"x": 0.3}', '{"x": 0.9}', "--games", 1200, "--json").json
    assert [player["name"] for player in first["players"]] == ['{"x": 0.9}', '{"x": 0.3}', '{"x": 0.1}']
    assert (total(first), "too_close" in first) == (1200, False)
    later = tune("league", file, '{"x": 0.1}', '{"x": 0.89}', "--games", 300, "--json").json
    assert total(later) == 1500
    assert games_by_name(later)['{"x": 0.89}'] > 270
    assert sorted(later["too_close"]) == ['{"x": 0.89}', '{"x": 0.9}']
    assert tune("league", file, "--json").json == later
    seeds = [
        (first, second, seed)
        for first, second, blob in rows("select first, second, seeds from evaltune_league_games")
        for seed in np.frombuffer(blob, "<i8")
    ]
    assert len(set(seeds)) == len(seeds) == 750


def test_the_same_games_give_the_same_table_with_any_number_of_jobs(tune):
    file = python_game('return [seat["x"] + random.random() for seat in seats]', match="players = 3")
    players = ("default", '{"x": 0.3}', '{"x": 0.9}', "--games", 240, "--json")
    one, two = (tune("league", file, *players, "--name", jobs, "--jobs", jobs).json for jobs in (1, 2))
    assert one == two
    assert one["players"][0]["name"] == '{"x": 0.9}'


def test_a_circle_and_failures_are_shown_in_the_terminal_and_on_the_page(tune):
    body = 'a, b = (seat["x"] for seat in seats); assert a != 2 or seed % 9; return [(a - b) % 3 == 1, 0.5]'
    file = python_game(body, "x = { default = 0, min = 0, max = 2 }")
    ran = tune("league", file, "default", '{"x": 1}', '{"x": 2}', "--games", 300, "--name", "<b>")
    assert "A circle: " in ran.out
    failures = {each.name: each.failures for each in tuning.league(file, name="<b>").players}
    assert failures['{"x": 2}'] > 0 == failures["default"]
    page = league_page(league_rows(Store())["<b>"])
    assert "A circle: " in page
    assert "League &lt;b&gt;" in page


def test_a_solver_is_rated_by_its_score_and_plays_no_input_twice(tune):
    file = python_game('return [10 * seats[0]["x"] + seed % 20]', match="players = 1\nminimize = true\nstarts = 20")
    found = tune("league", file, "default", '{"x": 0.8}', '{"x": 0.5}', "--games", 1000, "--json").json
    assert [player["mean"] for player in found["players"]] == pytest.approx([-3, 0, 3])
    assert total(found) == 3 * 2 * 20


def test_a_changed_player_keeps_its_rating_and_a_changed_referee_is_refused(tune):
    target = shell_target(REFEREE, seats="{p1} {p2} {seed}")
    write(boss_sh="echo 6")
    first = tune("league", target, "default", '{"aim": 3}', "cmd:sh boss.sh", "--games", 60, "--json").json
    write(boss_sh="echo 1")
    ran = tune("league", target, "cmd:sh boss.sh", "--games", 20, "--json")
    assert "cmd:sh boss.sh plays no more games: its program has changed" in ran.err
    assert games_by_name(ran.json)["cmd:sh boss.sh"] == games_by_name(first)["cmd:sh boss.sh"]
    assert ran.json["players"][-1]["name"] == "cmd:sh boss.sh (2)"
    write(bot_sh="echo 9")
    assert "needs two players that can play" in tune("league", target, "--games", 20).err
    write(referee_sh="echo 1 0")
    assert "The referee or its settings have changed" in tune("league", target, "--games", 20).err
    assert total(tune("league", target, "--json").json) == 80


def test_commits_are_fixed_by_their_hashes_and_one_that_no_longer_builds_keeps_its_games(tune, monkeypatch):
    def commit(aim):
        write(bot_sh=f"AIM={aim}  # tune\necho $AIM")
        subprocess.run(
            "git add bot.sh build.sh && git -c user.name=a -c user.email=a@b commit -qm x", shell=True, check=True
        )

    subprocess.run(["git", "init", "-q"], check=True)
    write(
        referee_sh=REFEREE,
        tune_toml='[match]\nreferee = "sh referee.sh {p1} {p2} {seed}"\n'
        '[bot]\nsource = "bot.sh"\ncommand = "sh bot.sh"\nbuild = "sh build.sh"',
        build_sh='test -z "$LOST_TOOL" || ! grep -q AIM=1 bot.sh',
    )
    commit(1)
    tune("league", ".", "git:HEAD", "cmd:echo 3", "--games", 20)
    commit(5)
    found = tune("league", ".", "git:HEAD", "git:HEAD~1", "--games", 60, "--json").json
    assert [player["name"] for player in found["players"]] == ["git:HEAD (2)", "cmd:echo 3", "git:HEAD"]
    monkeypatch.setenv("LOST_TOOL", "yes")
    ran = tune("league", ".", "--games", 20, "--json")
    assert "git:HEAD plays no more games" in ran.err
    assert games_by_name(ran.json)["git:HEAD"] == games_by_name(found)["git:HEAD"]
    assert total(ran.json) == total(found) + 20


def test_a_second_command_is_refused_and_a_kill_loses_no_kept_game(tune, spawn):
    file = python_game('time.sleep(0.005); return [seat["x"] + random.random() for seat in seats]')
    playing = spawn("league", file, "default", '{"x": 0.5}', "--time", "10m")
    wait_until(
        lambda: Path("studies.db").exists() and (ran := tune("league", file, "--json")).status == 0 and total(ran.json)
    )
    assert "is being played" in tune("league", file, "--games", 20).err
    playing.kill()
    playing.wait()
    kept = total(tune("league", file, "--json").json)
    assert total(tune("league", file, "--games", 20, "--json").json) == kept + 20


def test_the_intervals_cover_the_truth_although_the_pairs_are_chosen_as_it_goes():
    covers = []
    for seed in range(12):
        elos = np.random.default_rng(seed).normal(0, 100, 6)
        simulated.play(league := simulated.new_league(elos, seed), elos, 200)
        covers += simulated.covered(league.ratings(), elos)
    assert np.mean(covers) > 0.88
    assert simulated.margin(league, 0) < 120
