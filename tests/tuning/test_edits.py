"""A bot that changes between studies."""

import shlex
import shutil
from pathlib import Path

import pytest

import tuning
from tests.helpers import python_game, write

BOT = """GREED=10  # tune: 0..100
FEAR=10  # tune: 0..100
echo "Score = $((20000 - (GREED - 40) * (GREED - 40) - (FEAR - 30) * (FEAR - 30)))"
"""
TINY = ("--games", 20, "--confirm-games", 12)


@pytest.fixture
def day1(tune, monkeypatch):
    Path("here/in").mkdir(parents=True)
    monkeypatch.chdir("here")
    for seed in range(40):
        Path("in", f"{seed}.txt").write_text(str(seed))
    write(
        bot_sh=BOT, tune_toml='name = "day1"\n[match]\ninputs = "in"\n[bot]\nsource = "bot.sh"\ncommand = "sh bot.sh"'
    )
    found = tune("start", ".", "--games", 80, "--confirm-games", 24, "--json").json
    assert found["verdict"]["result"] == "better"
    return found["params"]


def edit(old, new):
    assert old in Path("bot.sh").read_text()
    Path("bot.sh").write_text(Path("bot.sh").read_text().replace(old, new))


def test_a_study_extends_by_its_name_after_an_export_and_a_move(tune, day1, monkeypatch):
    assert tune("export", "day1", "--into", "bot.sh").status == 0
    shutil.copytree(".", "../there")
    edit("20000", "1")  # the old place is not looked at
    monkeypatch.chdir("../there")
    found = tune("start", "day1", "--extend", "--games", 60, "--json").json
    assert (found["games"], found["verdict"]["result"], found["against_default"]) == (140, "better", None)
    assert [knob["start"] for knob in found["knobs"]] == [10, 10]
    assert tune("export", "day1", "--into", "bot.sh").status == 0
    assert f"GREED={found['params']['greed']} " in Path("bot.sh").read_text()
    Path("tune.toml").unlink()
    assert "Say where it is" in tune("start", "day1").err


def test_after_starts_from_an_edit_and_from_names_the_edit_that_it_undoes(tune, day1):
    tune("export", "day1", "--into", "bot.sh")
    edit(f"FEAR={day1['fear']} ", "FEAR=99 ")
    advice = tune("start", "day1", *TINY).err.partition("games say: tune ")[2].splitlines()[0]
    ran = tune(*shlex.split(advice), "--json")
    assert "Edited since 'day1': fear = 99." in ran.err
    assert [knob["start"] for knob in ran.json["knobs"]] == [day1["greed"], 99]
    assert ran.json["verdict"]["against"] == "the defaults"
    assert "do not compare" in tune("status").out

    ran = tune("start", ".", "--name", "day2", "--from", "day1", *TINY, "--json")
    assert f"edited to fear = 99, but the study 'day1' stands for its own fear = {day1['fear']}" in ran.err
    assert ran.json["verdict"]["against"] == "day1"
    tune("start", ".", "--name", "day3", "--from", "day1", "--only", "greed", *TINY)
    refused = tune("export", "day3", "--into", "bot.sh")
    assert refused.status
    assert "tune export day1" not in refused.err  # which would be refused too


def test_from_never_claims_to_beat_a_bot_that_it_did_not_play(tune, day1):
    edit("GREED", "GREEDINESS")
    refused = tune("start", ".", "--name", "day2", "--from", "day1", *TINY)
    assert refused.status == 2
    assert "// tune: greed. Or tune the bot as it is now, with --after day1" in refused.err
    edit("GREEDINESS=10  # tune:", "GREEDINESS=10  # tune: greed")
    edit("20000", "19000")
    found = tune("start", ".", "--name", "day2", "--from", "day1", *TINY, "--json").json
    assert found["knobs"][0]["start"] == day1["greed"]
    assert found["verdict"]["against"] == "day1's values in today's bot"


def test_the_earlier_games_count_for_the_knobs_that_remain_and_outlive_their_study(tune):
    def start(name, params, *options):
        body = 'return [random.gauss(0, 1) - abs(s["x"] - 7) + (s["style"] == "b") for s in seats]'
        return tune("start", python_game(body, params), "--name", name, "--confirm-games", 12, *options, "--json")

    x = "x = { default = 1.0, min = 0.0, max = 10.0 }\n"
    start(
        "monday", f'gone = {{ default = 1.0 }}\n{x}style = {{ default = "a", choices = ["a", "b"] }}', "--games", 1500
    )
    edited = f'style = {{ default = "a", choices = ["c", "b", "a"] }}\n{x}new = {{ default = 1.0 }}'
    ran = start("tuesday", edited, "--after", "monday", "--games", 20)
    assert "Added since 'monday': new.\nRemoved since 'monday': gone." in ran.err
    tuning.delete("monday")
    found = start("wednesday", edited, "--after", "tuesday", "--games", 20).json
    assert found["games"] == 20
    assert (found["params"]["x"], found["params"]["style"]) == (pytest.approx(7, abs=1.5), "b")
    assert "There is no study" in start("thursday", edited, "--after", "monday").err
    assert "Give one of them" in start("thursday", edited, "--after", "tuesday", "--from", "tuesday").err
    assert "another bot or game" in start("thursday", "y = { default = 1.0 }", "--after", "tuesday").err
