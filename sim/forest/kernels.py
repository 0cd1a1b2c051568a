"""The compiled entry points. Records arrive as arrays, which is how numba takes them from Python."""

from numba import carray

from sim.contest import duct
from sim.contest.tree import TREE
from sim.forest.notation import COMPLETE, GROW, SEED, WAIT
from sim.forest.records import BOT, STATE, WORK
from sim.forest.rules import (
    action,
    apply_both,
    completable,
    final_scores,
    growable,
    play_turn,
    seed_range,
    set_up,
    sowers,
    vacant,
)
from sim.forest.search import chosen_action, move_root, search
from sim.machine.chance import scrambled
from sim.machine.jit import kernel
from sim.machine.records import Array, Pointer
from sim.machine.words import trailing_zeros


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


@kernel
def start_game(games: Array, seed: int) -> None:
    set_up(games[0], seed)


@kernel
def advance(games: Array, first: int, second: int, ends_game: bool) -> tuple[int, int]:
    """Play a turn of legal actions. Returns the final scores as they would stand."""
    if ends_game:
        apply_both(games[0], first, second)
    else:
        play_turn(games[0], first, second)
    return final_scores(games[0])


@kernel
def list_actions(games: Array, player: int, actions: Array) -> int:
    """Write every legal action in the referee's order of kinds, and return how many there are."""
    state = games[0]
    actions[0], count = WAIT, 1
    ready = growable(state, player, 0) | growable(state, player, 1) | growable(state, player, 2)
    for kind, trees in ((COMPLETE, completable(state, player)), (GROW, ready), (SEED, sowers(state, player))):
        while trees:
            source = trailing_zeros(trees)
            trees &= trees - 1
            targets = seed_range(state, player, source) & vacant(state) if kind == SEED else 1
            while targets:
                actions[count] = action(kind, source, trailing_zeros(targets))
                targets &= targets - 1
                count += 1
    return count
