"""The compiled entry points. Records arrive as arrays, which is how numba takes them from Python."""

import time

import numpy as np
from numba import carray

from params.forest import SCHEMA
from sim.contest import duct
from sim.contest.records import TREE
from sim.contract import Player
from sim.forest.records import BOT, STATE, WORK, bot_records, new_memory
from sim.forest.rules import (
    final_scores,
    play_turn,
    set_up,
)
from sim.forest.search import chosen_action, move_root, search
from sim.machine.chance import scrambled
from sim.machine.jit import kernel
from sim.machine.records import Array, Pointer

TIMED_DAYS = 12


@kernel
def play_games(
    bots: Array, seeds: Array, days: int, games: Array, states: Array, works: Array, trees: Array, scores: Array
) -> None:
    """Play each seed for `days` days. `states`, `works` and `trees` have an entry per seat."""
    game = games[0]
    for index in range(len(seeds)):
        set_up(game, seeds[index])
        for seat in range(2):
            works[seat].random = scrambled(2 * seeds[index] + seat + 1)
            duct.clear(trees[seat])
        while game.day < days:
            first = chosen_action(game, 0, bots[index, 0], states[0], works[0], trees[0])
            second = chosen_action(game, 1, bots[index, 1], states[1], works[1], trees[1])
            play_turn(game, first, second)
        scores[index, 0], scores[index, 1] = final_scores(game)


def think(
    games: Pointer, new_turn: int, steps: int, bots: Pointer, states: Pointer, works: Pointer, trees: Pointer
) -> int:
    """For `sim.machine.native`: search a little more for player 0, and return its best action so far."""
    game, bot, work, tree = (
        carray(games, 1, STATE)[0],
        carray(bots, 1, BOT)[0],
        carray(works, 1, WORK)[0],
        carray(trees, 1, TREE)[0],
    )
    own_states = carray(states, 2, STATE)
    if bot.steps == 0:
        return chosen_action(game, 0, bot, own_states, work, tree)
    if new_turn:
        move_root(game, bot, own_states, work, tree)
    search(steps, bot, own_states, work, tree)
    return duct.best_action(tree, 0)


def figures(games: int = 1) -> dict[str, float]:
    """The speed of the first days of self-play, tree included, on one core, in CPU time."""
    bots = bot_records([Player(SCHEMA.defaults())] * 2, "contest", games)
    memory, scores = new_memory(), np.zeros((games, 2))
    play_games(bots, np.arange(0), TIMED_DAYS, *memory, scores)
    start = time.process_time()
    play_games(bots, np.arange(games), TIMED_DAYS, *memory, scores)
    seconds = time.process_time() - start
    return {f"forest_{counter}_per_s": int(memory[2][counter].sum()) / seconds for counter in ("rollouts", "actions")}
