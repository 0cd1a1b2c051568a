"""A match between two programs under a built-in referee, at the contest's time per turn, one game a core.

    python -m benchmarks.match puzzle "tune bot puzzle --params best.json" ./their_bot --games 200

A late answer is counted and the game goes on, so that the score measures play and not a busy machine.
"""

import argparse
import shlex
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from sim.contest.seats import ProgramSeat, play_at_table
from sim.contest.table import FIRST_TURN_SECONDS, TURN_SECONDS
from sim.games import GAMES
from sim.process.launch import Launch
from tuning.display.text import interval
from tuning.judge.results import Interval, Measure
from tuning.judge.statistics import elo
from tuning.playing.seeds import SeedStream
from tuning.playing.workers import default_jobs

PATIENCE = 20  # times the contest's limits


def play(game: str, commands: list[str], seed: int, swap: bool) -> tuple[float, list[list[float]], list[str]]:
    """The first command's score, each command's seconds per answer, and any faults."""
    table, order = GAMES[game].table(seed), -1 if swap else 1
    with ExitStack() as cleanup:
        seats = [ProgramSeat(Launch(shlex.split(command)), cleanup, is_timed=True) for command in commands]
        faults = play_at_table(table, seats[::order], PATIENCE)
    mine, theirs = table.scores()[::order]
    blamed = [f"{commands[::order][fault.seat or 0]} {fault.reason}" for fault in faults]
    return (1 + np.sign(mine - theirs)) / 2, [seat.seconds for seat in seats], blamed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("commands", nargs=2)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=default_jobs())
    options = parser.parse_args()
    seeds = SeedStream("compare", options.seed).take(options.games).tolist()
    with ThreadPoolExecutor(options.jobs) as pool:  # a seed a game, and seats in turn
        games = list(
            pool.map(lambda at: play(options.game, options.commands, seeds[at], at % 2 == 1), range(len(seeds)))
        )
    scores = np.array([score for score, _, _ in games])
    margin = 1.96 * scores.std() / np.sqrt(len(scores))
    match = Measure.of(Interval(*(elo(scores.mean() + side * margin) for side in (0, -1, 1))), len(scores), solo=False)
    print(f"{scores.mean():.1%} ±{margin:.1%} of {len(scores)} games: {interval(match)}")
    for side, command in enumerate(options.commands):
        first = np.array([seconds[side][0] for _, seconds, _ in games if seconds[side]])
        later = np.concatenate([seconds[side][1:] for _, seconds, _ in games])
        print(
            f"{command}\n  first turn: median {1000 * np.median(first):.0f} ms,"
            f" {(first > FIRST_TURN_SECONDS).sum()} late;"
            f" later: longest {1000 * later.max():.0f} ms, {(later > TURN_SECONDS).sum()} late of {len(later)}"
        )
    for fault in (fault for _, _, faults in games for fault in faults):
        print(f"Fault: {fault}")


if __name__ == "__main__":
    main()
