"""Elo gained at equal games, for the default search and its rivals, on the rows of suite.py.

    python -m benchmarks.samplers [OBJECTIVE ...] [--by mirrored,SPSA] [--games 2000] [--seeds 8]

`--by extended` is the default search in ten parts, each judged as `--extend` judges. Results are kept in
benchmarks/.results under a hash of the code that made them, so a second run plays only what is missing.
"""

import argparse
import hashlib
import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.landscapes import Landscape
from benchmarks.objectives import objective
from benchmarks.rivals import RIVALS, Problem, leads
from benchmarks.running import searched, study_in_memory
from benchmarks.suite import MOST_BUILT_SETS, ROWS, SEEDS
from params.schema import Values
from sim.contract import Player, Target
from tuning.judge.statistics import elo_of_lead
from tuning.playing.matches import games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.study.budget import Budget
from tuning.study.running import run_attempts

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks/.results"
CHOOSING_SEED = 1000  # a rival's setting is chosen on other seeds than it is then measured on
GAMES_CODE = (
    "benchmarks/boards/*.py",
    "benchmarks/objectives.py",
    "benchmarks/landscapes.py",
    "params/puzzle.py",
    "sim/puzzle/*.py",
)
RIVALS_CODE = ("benchmarks/rivals.py", "tuning/search/other_methods.py")
OWN_CODE = ("tuning/search/*.py", "tuning/study/*stage.py", "tuning/records/estimate.py")


def mirrored(problem: Problem, games: int, seed: int) -> Values:
    return searched(study_in_memory(problem.target, [Budget(games)], seed)).params


def extended(problem: Problem, games: int, seed: int) -> Values:
    budget = Budget(games // 10, verdict_games=games // 40, verdict_effort=problem.target.efforts.names[0])
    return run_attempts(study_in_memory(problem.target, [budget] * 10, seed)).params


OWN: dict[str, Callable[[Problem, int, int], Values]] = {"mirrored": mirrored, "extended": extended}


@cache
def code_hash(patterns: tuple[str, ...]) -> str:
    files = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


def strength(target: Target, values: Values, games: int, seed: int) -> float:
    """A landscape knows the true Elo; a real game is judged on unseen seeds against the start."""
    if isinstance(target, Landscape):
        return target.elo(values)
    seeds = SeedStream("compare", seed).take(games // games_per_sample(target))
    lead = float(leads(target, Player(values), Player(target.schema.defaults()), seeds).mean())
    return elo_of_lead(lead) if target.seats > 1 else 100 * lead if target.relative else lead


def gain(name: str, family: str, setting: str, games: int, seed: int) -> float:
    code = code_hash(GAMES_CODE + (OWN_CODE if family in OWN else RIVALS_CODE))
    path = RESULTS / code / f"{name}--{family}--{setting}--{games}--{seed}.json"
    if not path.exists():
        problem = Problem(objective(name), games, seed)
        found = OWN[family](problem, games, seed) if family in OWN else RIVALS[family][setting](problem)
        if family in OWN and len(getattr(problem.target, "built", None) or ()) > MOST_BUILT_SETS:
            raise RuntimeError(f"{family} built more than {MOST_BUILT_SETS} sets.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(strength(problem.target, found, ROWS[name].judging_games, seed)))
    return json.loads(path.read_text())


def best_setting(name: str, family: str, games: int) -> str:
    """Every setting has one run, and the best three have three more."""
    if family in OWN or len(RIVALS[family]) == 1:
        return "default" if family in OWN else next(iter(RIVALS[family]))
    tried = partial(gain, name, family, games=games)
    leaders = sorted(RIVALS[family], key=lambda setting: -tried(setting, seed=CHOOSING_SEED))
    return max(leaders[:3], key=lambda setting: sum(tried(setting, seed=CHOOSING_SEED + run) for run in range(4)))


def cell(name: str, family: str, games: int, seeds: int) -> str:
    """The mean, and a 95% margin for it."""
    found = [gain(name, family, best_setting(name, family, games), games, seed) for seed in range(seeds)]
    return f"{np.mean(found):z.0f} ±{1.96 * np.std(found, ddof=1) / np.sqrt(seeds):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objectives", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--by", default=",".join(["mirrored", *RIVALS]))
    parser.add_argument("--games", type=int, help="in place of each row's own budgets")
    parser.add_argument("--seeds", type=int, default=len(SEEDS))
    options = parser.parse_args()
    families = options.by.split(",")
    print("| Objective | Games | " + " | ".join(families) + " |")
    print("|---" * (len(families) + 2) + "|")
    for name in options.objectives:
        for games in [options.games] if options.games else ROWS[name].budgets:
            cells = (cell(name, family, games, options.seeds) for family in families)
            print(f"| {name} | {games:,} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
