"""Every game of a search is kept, and what the model makes of them is shown."""

import csv
from pathlib import Path

import pytest

from tests.helpers import elo_game, python_game, restore

UNIT = "{ default = 0.3, min = 0.0, max = 1.0 }"
NOTED = """scores = [5 + seat["x"] + seed % 7 / 9 * place for place, seat in enumerate(seats)]
    if seed < 2**30:
        open("played", "a").write(repr((seed, [seat["x"] for seat in seats], scores)) + "\\n")
    return scores"""


def logged(tune, study="game"):
    assert tune("status", study, "--search-csv", "games.csv").status == 0
    with open("games.csv", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("seats", "match", "sampler"),
    [(2, "", "mirrored"), (3, "", "spsa"), (1, "minimize = true", "mirrored"), (1, "", "random"), (2, "", "cmaes")],
)
def test_the_table_has_the_games_that_were_played(tune, monkeypatch, seats, match, sampler):
    monkeypatch.setattr("tuning.study.side_games.MOST_GAMES", 0)
    file = python_game(NOTED, match=f"players = {seats}\n{match}")
    tune("start", file, "--games", 240, "--confirm-games", 12, "--sampler", sampler, "--jobs", 1)
    summary = tune("start", file, "--extend", "--games", 120, "--jobs", 1, "--json").json
    rows, played = logged(tune), set(Path("played").read_text().splitlines())
    assert len(rows) == summary["games"] > 300
    places = range(1, seats + 1)
    for row in rows:
        values = [float(row[f"p{seat}.x"] or 0.2) for seat in places]
        assert repr((int(row["seed"]), values, [float(row[f"score_{seat}"]) for seat in places])) in played
    assert [curve["name"] for curve in summary["curves"]] == ["x"]


def test_the_table_names_rivals_and_faults(tune):
    body = 'assert all(seat["x"] < 0.45 for seat in seats); return [seat["x"] + random.random() for seat in seats]'
    tune("start", python_game(body), "--games", 300, "--confirm-games", 12, "--against", '{"x": 0.1}')
    rows = logged(tune)
    assert {row["player_1"] for row in rows} == {"candidate", "start", '{"x": 0.1}'}
    for row in rows:
        assert bool(row["fault"]) == (max(float(row["p1.x"] or 0), float(row["p2.x"] or 0)) >= 0.45)
    assert any(row["fault"] for row in rows)


def test_the_table_replaces_no_other_file_and_an_old_study_has_none(tune):
    restore("format-2.sql.gz")
    assert tune("status", "kept", "--json").json["curves"] is None
    assert "kept no games" in tune("status", "kept", "--search-csv", "games.csv").err
    tune("start", python_game("return [random.random(), 0.5]"), "--games", 40, "--confirm-games", 12)
    assert tune("status", "game", "--search-csv", "game.py").status == 2
    assert tune("rename", "game", "other").status == 0
    assert len(logged(tune, "other")) == len(logged(tune, "other")) == 40


def test_a_budget_that_the_log_cannot_hold_is_refused(tune):
    ran = tune("start", python_game("return [0, 0]", "\n".join(f"k{n} = {UNIT}" for n in range(16))), "--games", 10**8)
    assert ran.status == 2
    assert "holds at most 50,000,000" in ran.err


def test_each_knob_has_a_curve_and_a_word(tune):
    file = elo_game("-2000 * (k['x'] - 0.6) ** 2", f"x = {UNIT}\nidle = {UNIT}")
    said = tune("start", file, "--games", 6000, "--confirm-games", 100).out
    summary = tune("status", "game", "--json").json
    steep, idle = summary["curves"]
    assert (steep["effect"], idle["effect"]) == ("matters", "flat")
    assert "matters" in said.partition("What changed")[2]
    assert "Left as they were (flat): idle." in said
    assert steep["elo"][steep["values"].index(0.3)] == 0
    at_result = steep["values"].index(summary["params"]["x"])
    assert steep["elo_low"][at_result] < 180 < steep["elo_high"][at_result]
    assert steep["elo"][at_result] == pytest.approx(180, rel=0.25)
    few = tune("start", file, "--name", "few", "--games", 20, "--confirm-games", 12, "--json").json
    assert few["curves"][1]["effect"] == "too few games to say"


def test_a_solo_curve_is_in_the_score_as_the_user_counts_it(tune):
    body = 'return [1000 - 300 * seats[0]["x"] + random.Random(repr((seed, seats))).gauss(0, 100)]'
    file = python_game(body, f"x = {UNIT}", "players = 1\nminimize = true")
    (curve,) = tune("start", file, "--games", 2000, "--confirm-games", 12, "--json").json["curves"]
    assert "elo" not in curve
    assert curve["mean"][-1] == pytest.approx(-300 * (curve["values"][-1] - 0.3), rel=0.4)
