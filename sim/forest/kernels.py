"""The compiled entry points. Records arrive as arrays, which is how numba takes them from Python."""

from numba import carray

from sim.contest import duct
from sim.contest.tree import TREE
from sim.forest.records import BOT, STATE, WORK
from sim.forest.rules import (
    final_scores,
    play_turn,
    set_up,
)
from sim.forest.search import chosen_action, move_root, search
from sim.machine.chance import scrambled
from sim.machine.jit import kernel
from sim.machine.records import Array, Pointer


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
