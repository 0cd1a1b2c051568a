"""evaltune from Python."""

import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import tuning
from tests.conftest import ROOT
from tests.helpers import PIG, elo_game

KNOBS = {"aim": {"default": 20, "min": 0, "max": 100}, "style": {"default": "a", "choices": ["a", "b"]}}
QUICK = {"games": 600, "confirm_games": 100, "quiet": True}


def game_with_best(best):
    def play(seats, seed):
        return [
            (seed >> 8 * place) % 40 - abs(seat["aim"] - best) + 9 * (seat["style"] == "b")
            for place, seat in enumerate(seats)
        ]

    return play


def batched(seats, seeds):
    return np.column_stack(
        [
            (seeds >> 8 * place) % 40 - abs(seat["aim"] - 60) + 9 * (seat["style"] == "b")
            for place, seat in enumerate(seats)
        ]
    )


def test_a_closure_is_tuned_and_its_study_works_with_the_commands(tune):
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    result = tuning.start(game_with_best(60), KNOBS, **QUICK)
    assert result.verdict.result == "better"
    assert result.params["style"] == "b"
    assert 50 < result.params["aim"] < 70
    assert handlers == [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    assert tune("export", "play").json == tuning.load("play").params == tuning.start(game_with_best(60), KNOBS).params
    assert tune("report", "play").status == 0
    assert len(result.study.trials) == result.summary.trials
    assert all(part in result._repr_html_() for part in ("<svg", "<td>aim</td>"))
    with pytest.raises(tuning.InputError, match="never mixed"):
        tuning.start(game_with_best(61), KNOBS)


def test_a_batched_game_gives_what_the_plain_one_does():
    plain, together = (
        tuning.start(game_with_best(60), KNOBS, **QUICK),
        tuning.start(batched, KNOBS, batched=True, **QUICK),
    )
    assert plain.params == together.params
    assert plain.verdict == together.verdict


def test_python_and_the_command_line_agree(tune):
    typed = tune("start", PIG, "--games", 600, "--confirm-games", 100, "--seed", 3, "--set", "chase=0.1", "--json").json
    called = tuning.start(PIG, name="called", seed=3, set={"chase": 0.1}, **QUICK)
    assert called.params == typed["params"]
    assert called.verdict.model_dump() == typed["verdict"]
    assert (
        tuning.compare(PIG, "pig", {}, games=100).model_dump()
        == tune("compare", PIG, "pig", "default", "--games", 100, "--json").json
    )


def test_an_interrupt_stops_cleanly_and_the_same_call_resumes():
    owner, plain = os.getpid(), game_with_best(60)

    def play(seats, seed):
        if seed % 50 == 0 and seed < 2**30 and os.path.exists("armed"):
            os.rename("armed", "fired")
            os.kill(owner, signal.SIGINT)
        return plain(seats, seed)

    Path("armed").touch()
    with pytest.raises(KeyboardInterrupt):
        tuning.start(play, KNOBS, jobs=1, **QUICK)
    assert tuning.load("play").summary.state == "stopped"
    assert tuning.start(play, KNOBS, **QUICK).params == tuning.start(plain, KNOBS, name="calm", **QUICK).params


@pytest.mark.parametrize(
    ("play", "options", "kind", "words"),
    [
        (lambda seats, seed: seats[0]["aimm"], {}, tuning.RunError, r"(?s)KeyError: 'aimm'.*test_python.py\", line"),
        (lambda seats, seed: 0.6, {}, tuning.RunError, "returned 0.6, where it should return a list of 2"),
        (lambda seats, seeds: seeds, {"batched": True}, tuning.RunError, "a row a game and a column a seat"),
        (batched, {"games": "many"}, tuning.InputError, "games cannot be 'many'"),
        (batched, {"gmes": 5}, tuning.InputError, "Did you mean 'games'"),
    ],
)
def test_mistakes_raise_with_their_cause(play, options, kind, words):
    with pytest.raises(kind, match=words):
        tuning.start(play, KNOBS, **QUICK | options)


def test_an_installed_package_is_a_target_and_the_conformance_test_can_fail(tune, monkeypatch):
    shutil.copytree(ROOT / "examples/dice-game/evaltune_dice", "site/evaltune_dice")
    Path("site/dice-1.dist-info").mkdir()
    Path("site/dice-1.dist-info/METADATA").write_text("Name: dice\nVersion: 1\n")
    Path("site/dice-1.dist-info/entry_points.txt").write_text("[evaltune.targets]\ndice = evaltune_dice:TARGET\n")
    monkeypatch.syspath_prepend(Path("site").resolve())
    tuning.check_target("dice")
    assert tune("compare", "dice", '{"hold_at": 20}', "default", "--jobs", 1, "--json").json["result"] == "better"
    Path("game.py").write_text(
        "import numpy\ndef play(seats, seeds):\n    return numpy.random.default_rng(seeds[0]).random((len(seeds), 2))"
    )
    Path("tune.toml").write_text('[params]\nx = { default = 1 }\n[match]\npython = "game.py:play"\nbatched = true')
    with pytest.raises(tuning.InputError, match="differ from the same games played singly"):
        tuning.check_target(".")


def test_explain_measures_each_change_and_export_gives_the_fewest(tune):
    knobs = "\n".join(f"{name} = {{ default = 0.3, min = 0.0, max = 1.0 }}" for name in ("big", "small"))
    tune("start", elo_game("400 * k['big'] + 10 * k['small']", knobs), "--games", 8000, "--confirm-games", 100)
    assert tune("export", "game", "--minimal").status == 2
    found, full = tune("explain", "game", "--games", 10000, "--json").json, tune("export", "game").json
    big = found["knobs"][0]
    assert big["name"] == "big"
    assert big["elo_low"] - 5 < 400 * (full["big"] - 0.3) < big["elo_high"] + 5
    assert tune("export", "game", "--minimal").json == full | {"small": 0.3}
    assert "What each change is worth" in Path(tune("report", "game").out.strip()).read_text()


def test_three_sets_are_ranked(tune):
    sets = ('{"hold_at": 4}', '{"hold_at": 20}', "default")
    assert [each["name"] for each in tune("compare", PIG, *sets, "--json").json["players"]] == [
        sets[1],
        sets[2],
        sets[0],
    ]
    assert re.search(r"1 .*20.*\+\d+\* +\+\d+\*", tune("compare", PIG, *sets).out)
