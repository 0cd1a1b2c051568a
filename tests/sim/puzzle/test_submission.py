import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from benchmarks.submission import built
from params.errors import InputError
from params.puzzle import EVAL_SCHEMA
from sim.contest.seats import OwnSeat, ProgramSeat, play_at_table
from sim.contract import Player
from sim.games import GAME_OF
from sim.puzzle.bot import Bot
from sim.puzzle.submission import submission
from sim.registry import load_target
from tests.conftest import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler is installed")


class BothSeats:
    """Asks the submission and the built-in bot, and plays on only if they agree."""

    def __init__(self, program, values, cleanup):
        self.seats = ProgramSeat(program, cleanup, is_timed=True), OwnSeat(Bot(Player(values, bot="eval"), "contest"))

    def ask(self, prompt, seconds):
        submitted, own = (seat.ask(prompt, seconds).strip() for seat in self.seats)
        assert submitted == own, prompt
        return own

    def stderr(self):
        return ""


def random_values(seed):
    generator = np.random.default_rng(seed)
    values = {}
    for knob in EVAL_SCHEMA:
        if knob.kind == "switch":
            values[knob.name] = bool(generator.integers(2))
        elif knob.kind == "int":
            values[knob.name] = int(generator.integers(knob.low, knob.high + 1))
        else:
            values[knob.name] = float(generator.uniform(knob.low, knob.high))
    return EVAL_SCHEMA.repaired(values, frozenset(values))


@pytest.mark.parametrize(("weights", "games"), [("default", 17), ("tuned", 17), (0, 7), (1, 7), (2, 1), (3, 1)])
def test_every_move_is_that_of_the_built_in_bot(tmp_path, weights, games):
    values = random_values(weights) if isinstance(weights, int) else load_target("puzzle-eval").shipped(weights)
    program = built(values, tmp_path)
    turns = 0
    for seed in range(games):
        table = GAME_OF["puzzle-eval"].table(seed)
        with ExitStack() as cleanup:
            both = BothSeats(program, values, cleanup)
            rival = OwnSeat(Bot(Player(EVAL_SCHEMA.defaults(), bot="eval"), "depth2"))
            play_at_table(table, [both, rival], time_scale=0)
        turns += len(both.seats[0].seconds)
    assert turns > 10 * games


def test_a_submission_is_a_marked_bot_within_the_size_limit(tune):
    assert tune("export", "tuned", "--target", "puzzle-solo", "--format", "submission", "-o", "bot.cpp").status == 0
    assert len(Path("bot.cpp").read_text()) < 100_000
    marked = {knob["name"]: knob["default"] for knob in tune("params", "bot.cpp", "--json").json}
    tuned = tune("export", "tuned", "--target", "puzzle-solo").json
    assert "open_2" in marked
    assert marked == {name: (EVAL_SCHEMA.defaults() | tuned)[name] for name in marked}


def test_a_submission_is_replaced_only_until_its_owner_edits_its_code(tune):
    export = "--target", "puzzle-eval", "--format", "submission", "-o", "bot.cpp"
    assert [tune("export", name, *export).status for name in ("default", "tuned")] == [0, 0]
    edited = Path("bot.cpp").read_text().replace("return points > strike_points ||", "return")
    Path("bot.cpp").write_text(edited)
    assert tune("export", "default", *export).status == 2
    assert Path("bot.cpp").read_text() == edited


@pytest.mark.parametrize("change", [{"search_depth": 4}, {"opening_first_column": 0}, {"prune_random": True}])
def test_a_search_that_would_be_late_is_refused(change):
    with pytest.raises(InputError, match="too slow"):
        submission(change)


def test_other_searches_have_no_submission(tune):
    ran = tune("export", "default", "--target", "puzzle-beam", "--format", "submission")
    assert ran.status == 2
    assert "has no submission" in ran.err


def test_the_term_of_the_manual_is_weighed_and_keeps_a_submission_from_playing_other_moves():
    for package in ("params", "sim", "tuning"):
        shutil.copytree(ROOT / package, package)
    term, knob = re.findall(r"```(?:python|text)\n(.*?)```", (ROOT / "docs/puzzle-week.md").read_text(), re.DOTALL)
    with open("sim/puzzle/own_terms.py", "a") as file:
        file.write(term)
    schema = Path("params/puzzle.py")
    schema.write_text(schema.read_text().replace("EVALUATION = with_limits(\n", f"EVALUATION = with_limits(\n{knob}"))
    program = """
import tuning
from params.errors import InputError
print(tuning.compare("puzzle-eval", {"bumps": 2000}, "default", effort="depth1", games=200, quiet=True).result)
try:
    from sim.puzzle.submission import submission
    submission({"bumps": 2000})
except InputError as error:
    print(error)
"""
    here = os.environ | {"PYTHONPATH": os.getcwd(), "TUNE_CACHE": str(Path("cache").resolve())}
    result, refusal = subprocess.check_output([sys.executable, "-c", program], env=here, text=True).splitlines()
    assert result == "worse"
    assert "no term for bumps" in refusal
