"""The contract, for every built-in target."""

import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import tuning
from sim.contest.game import TUNED_SETS
from sim.contest.seats import OwnSeat, play_at_table
from sim.contract import Player
from sim.games import GAME_OF
from sim.puzzle import kernels
from sim.puzzle.bot import Bot
from sim.puzzle.protocol import Table
from sim.puzzle.records import bot_records, new_memory
from sim.registry import load_target

# By target and version: an effort, then hashes of some games and of the defaults. Rows are only ever added.
FINGERPRINTS = {
    ("puzzle-eval", "1"): ("contest", "c2fc4a3e834c", "fa519585ab07"),
    ("puzzle-solo", "1"): ("depth3", "2237b839175a", "fa519585ab07"),
    ("puzzle-solo", "2"): ("depth3", "bf97c064b12e", "fa519585ab07"),
    ("puzzle-mcts", "1"): ("quick", "e2714895b18e", "b4528cc2f297"),
    ("puzzle-beam", "1"): ("quick", "bf3c16e153d6", "f17264654d6f"),
    ("forest-mcts", "1"): ("quick", "d313ee063443", "988097f5ed06"),
}


def pinned(name):
    return FINGERPRINTS[name, load_target(name).version]


def players(target, changes=None):
    rivals = [opponent.player for opponent in target.opponents if opponent.player]
    return [Player(target.schema.defaults() | (changes or {})), *rivals][: target.seats]


def fingerprint(name):
    target, effort = load_target(name), pinned(name)[0]
    scores = target.play(players(target), effort, np.arange(6)).scores
    defaults = json.dumps(target.schema.defaults()).encode()
    return effort, *(hashlib.sha256(data).hexdigest()[:12] for data in (scores.tobytes(), defaults))


@pytest.mark.parametrize("name", GAME_OF)
def test_the_bots_play_as_they_did(name):
    assert fingerprint(name) == pinned(name), "play has changed: raise the target's version, and add a row"


def test_a_processor_without_modern_instructions_plays_the_same_games():
    names = ["puzzle-eval", "puzzle-mcts", "puzzle-beam", "forest-mcts"]
    script = f"import json, tests.sim.test_targets as t; print(json.dumps(list(map(t.fingerprint, {names}))))"
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"NUMBA_CPU_NAME": "generic"})
    assert json.loads(output) == [list(pinned(name)) for name in names]


@pytest.mark.parametrize("name", GAME_OF)
def test_a_game_depends_on_its_seed_and_not_on_its_batch(name):
    target = load_target(name)
    together = target.play(players(target), target.efforts.names[0], np.arange(8)).scores
    apart = [
        target.play(players(target), target.efforts.names[0], np.array([seed])).scores[0] for seed in reversed(range(8))
    ]
    assert together.tolist() == np.array(apart[::-1]).tolist()
    assert len(np.unique(together, axis=0)) > 1
    if target.symmetric:
        assert (
            target.play(players(target)[::-1], target.efforts.names[0], np.arange(8)).scores[:, ::-1].tolist()
            == together.tolist()
        )


@pytest.mark.parametrize("name", GAME_OF)
def test_the_conformance_test_passes(name):
    tuning.check_target(name, games=6)


def test_no_released_fingerprint_has_been_edited():
    released = [(key, row[:2]) for key, row in FINGERPRINTS.items() if key[1] == "1"]
    assert hashlib.sha256(repr(released).encode()).hexdigest()[:12] == "eef5457f62ac"


@pytest.mark.parametrize("name", GAME_OF)
def test_the_tuned_set_names_every_knob_and_buys_no_strength_with_held_ones(name):
    target = load_target(name)
    tuned, defaults = target.shipped("tuned"), target.schema.defaults()
    assert json.loads((TUNED_SETS / f"{name}.json").read_text()) == tuned != defaults
    assert [knob.name for knob in target.schema if knob.held and tuned[knob.name] != defaults[knob.name]] == []


# The solo target holds the knobs that cannot matter without an opponent.
KNOBS = [
    (name, knob.name) for name in GAME_OF for knob in load_target(name).schema if name != "puzzle-solo" or not knob.held
]


@pytest.mark.parametrize(("name", "knob"), KNOBS)
def test_every_knob_can_change_a_game(name, knob):
    target = load_target(name)
    knob = target.schema[knob]
    base = {knob.when: True} if knob.when else {}
    far = [knob.checked(knob.low), knob.checked(knob.high)] if knob.numeric else [not knob.default]
    sets = [
        target.schema.repaired(target.schema.defaults() | base | {knob.name: value}, frozenset([knob.name]))
        for value in far
    ]
    effort = target.efforts.names[1 if name in ("puzzle-eval", "puzzle-solo") else 0]

    def scores(values, seed):
        return target.play(players(target, values), effort, np.array([seed])).scores.tolist()

    assert any(scores(values, seed) != scores(base, seed) for seed in range(600) for values in sets)


@pytest.mark.parametrize("name", ["puzzle-eval", "puzzle-mcts", "puzzle-beam"])
def test_a_new_contest_bot_plays_the_game_that_was_tuned(name):
    target, effort = load_target(name), pinned(name)[0]
    for seed, tuned in enumerate(target.play(players(target), effort, np.arange(4)).scores.tolist()):
        table = Table(seed)
        play_at_table(table, [OwnSeat(Bot(target.seated(player), effort)) for player in players(target)], time_scale=0)
        assert table.scores() == tuned


def test_skipping_hopeless_and_repeated_lines_changes_no_game():
    target = load_target("puzzle-eval")
    changes = {"combo": 600.0, "opening_turns": 0, "search_depth": 4}
    bots = bot_records(list(map(target.seated, players(target, changes))), "contest", 12)
    scores = np.zeros((2, 12, 2))
    for exhaustive in (0, 1):
        bots["exhaustive"] = exhaustive
        kernels.play_games(bots, np.arange(12), new_memory(), scores[exhaustive])
    assert scores[0].tolist() == scores[1].tolist()
