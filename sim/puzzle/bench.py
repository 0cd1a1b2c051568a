"""The speed of the puzzle engine and bot, on one core, in CPU time."""

import time
from pathlib import Path

import numpy as np

from params.puzzle import EVAL_SCHEMA
from sim.contest.table import read_records
from sim.contract import Player
from sim.puzzle import kernels
from sim.puzzle.protocol import drop_arrays
from sim.puzzle.records import bot_records, new_memory

WORKLOADS = Path(__file__).parent / "recorded"


def drops_per_second(workload: str, repeats: int) -> float:
    """The best of three timings over the workload's legal moves."""
    cases = [case for _, case in read_records(WORKLOADS / f"{workload}.jsonl.gz") if case["legal"]]
    arrays = drop_arrays(cases)
    kernels.drop_all(*arrays, 1)
    timings = []
    for _ in range(3):
        start = time.process_time()
        kernels.drop_all(*arrays, repeats)
        timings.append(time.process_time() - start)
    return repeats * len(cases) / min(timings)


def figures(games: int = 40) -> dict[str, float]:
    bots = bot_records([Player(EVAL_SCHEMA.defaults(), bot="eval")] * 2, "contest", games)
    memory, scores = new_memory(), np.zeros((games, 2))
    kernels.play_depth_first_games(bots, np.arange(0), memory, scores)

    def seconds(exhaustive: bool) -> float:
        bots["exhaustive"], memory[1]["leaves"] = exhaustive, 0
        start = time.process_time()
        kernels.play_depth_first_games(bots, np.arange(games), memory, scores)
        return time.process_time() - start

    usual, exhaustive = seconds(False), seconds(True)
    return {
        "puzzle_drops_per_s": drops_per_second("puzzle-drops-typical", 3000),
        "puzzle_long_chain_drops_per_s": drops_per_second("puzzle-drops", 300),
        "puzzle_evaluations_per_s": int(memory[1]["leaves"][0]) / exhaustive,
        "puzzle_contest_games_per_s": games / usual,
    }
