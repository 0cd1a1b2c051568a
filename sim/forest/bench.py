"""The speed of the forest bot over days 0-11 of self-play, tree included, on one core, in CPU time."""

import time

import numpy as np

from params.forest import SCHEMA
from sim.contract import Player
from sim.forest import kernels
from sim.forest.records import bot_records, new_memory


def figures(games: int = 1) -> dict[str, float]:
    bots = bot_records([Player(SCHEMA.defaults())] * 2, "contest", games)
    memory, scores = new_memory(), np.zeros((games, 2))
    kernels.play_games(bots, np.arange(0), 12, *memory, scores)
    start = time.process_time()
    kernels.play_games(bots, np.arange(games), 12, *memory, scores)
    seconds = time.process_time() - start
    return {f"forest_{counter}_per_s": int(memory[2][counter].sum()) / seconds for counter in ("rollouts", "actions")}
