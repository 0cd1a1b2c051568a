"""How long the puzzle bot's submission takes over a turn, built as CodinGame builds C++: with no optimisation flag."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from params.schema import Values
from sim.contest.seats import ProgramSeat, play_at_table
from sim.contest.table import Table
from sim.games import GAME_OF
from sim.process.launch import Launch
from sim.puzzle.submission import source
from sim.registry import load_target


def built(values: Values, folder: Path) -> Launch:
    (folder / "bot.cpp").write_text(source(values), "utf-8")
    subprocess.run(["g++", "-std=gnu++17", "-g", "-Wall", "-Werror", "-o", "bot", "bot.cpp"], cwd=folder, check=True)
    return Launch((str(folder / "bot"),), str(folder))


def self_play(program: Launch, games: int) -> Iterator[tuple[Table, list[float]]]:
    """Each game, with the seconds that each answer took."""
    for seed in range(games):
        table = GAME_OF["puzzle-eval"].table(seed)
        with ExitStack() as cleanup:
            seats = [ProgramSeat(program, cleanup, is_timed=True) for _ in range(2)]
            play_at_table(table, seats, time_scale=0)
        yield table, seats[0].seconds + seats[1].seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=50)
    games = parser.parse_args().games
    target = load_target("puzzle-eval")
    defaults = target.schema.defaults()
    sets = {
        "default": defaults,
        "tuned": target.shipped("tuned") or defaults,
        "deepest that is exported": defaults | {"opening_turns": 200, "enemy_depth": 3},
    }
    for name, values in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            turns = np.concatenate([seconds for _, seconds in self_play(built(values, Path(folder)), games)]) * 1000
        print(f"{name}: {len(turns):,} turns, median {np.median(turns):.1f} ms, slowest {turns.max():.1f} ms")


if __name__ == "__main__":
    main()
