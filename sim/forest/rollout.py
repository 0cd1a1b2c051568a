"""Past the tree: semi-random play up to the cutoff, and the value of where it stops."""

import numpy as np

from sim.forest.board import INNER, MIDDLE, SHADED, WITHIN
from sim.forest.notation import COMPLETE, DAYS, GROW, WAIT
from sim.forest.pruning import reachable, seed_action
from sim.forest.rules import action, apply_both, completable, final_scores, growable, next_day, owned, points_for
from sim.machine.chance import random_below
from sim.machine.jit import inline, routine
from sim.machine.records import Record
from sim.machine.words import popcount, rotate_left, trailing_zeros

NEARBY_LINES = SHADED[0, 6] & WITHIN[:, 2]  # by bit: the cells one or two steps away in a straight line


@inline
def any_of(cells: int, work: Record) -> int:
    """The first of `cells` after a random bit: not quite uniform, but free of loops."""
    turn = random_below(work, 64)
    return (trailing_zeros(rotate_left(cells, turn)) - turn) & 63


@inline
def richest(cells: int) -> int:
    cells = cells & MIDDLE if cells & MIDDLE else cells
    return cells & INNER if cells & INNER else cells


@inline
def tree_to_complete(state: Record, player: int, bot: Record, work: Record) -> int:
    """A bit of the board, or -1."""
    trees = completable(state, player)
    if state.day == DAYS - 1:
        if trees:
            best = trailing_zeros(richest(trees))
            sun = state.sun[player]
            if points_for(state, best) - (sun // 3 - (sun - 4) // 3) >= bot.complete_last_gain:
                return best
    elif (
        (state.day > bot.complete_after_day)
        & (trees != 0)
        & (popcount(state.trees[player, 3]) > bot.complete_own_trees)
        & (popcount(state.trees[1 - player, 3]) >= bot.complete_enemy_trees)
    ):
        return any_of(trees, work)
    return -1


@inline
def tree_to_grow(state: Record, player: int, work: Record) -> int:
    seeds, small, medium = growable(state, player, 0), growable(state, player, 1), growable(state, player, 2)
    if not seeds | small | medium:
        return -1
    for_seeds = popcount(seeds) * work.grow_weights[0]
    for_small = for_seeds + popcount(small) * work.grow_weights[1]
    ticket = random_below(work, for_small + popcount(medium) * work.grow_weights[2])
    trees = small if ticket < for_small else medium
    return any_of(seeds if ticket < for_seeds else trees, work)


@inline
def cell_to_seed(state: Record, player: int, work: Record) -> int:
    """A random one among the richest, out of line with its own trees if it can be."""
    cells = reachable(state, player)
    if not cells:
        return -1
    clear, trees = cells, owned(state, player)
    while trees:
        clear &= ~NEARBY_LINES[np.uint64(trailing_zeros(trees))]
        trees &= trees - 1
    return any_of(richest(clear if clear else cells), work)


@inline
def rollout_action(state: Record, player: int, bot: Record, work: Record) -> int:
    if state.asleep[player]:
        return WAIT
    work.actions += 1
    bit = tree_to_complete(state, player, bot, work)
    if bit >= 0:
        return action(COMPLETE, bit, 0)
    if state.day > bot.grow_last_day:
        return WAIT
    bit = tree_to_grow(state, player, work)
    if bit >= 0:
        return action(GROW, bit, 0)
    if state.trees[player, 0]:
        return WAIT
    bit = cell_to_seed(state, player, work)
    return seed_action(state, player, bit) if bit >= 0 else WAIT


@inline
def worth(state: Record, player: int, bot: Record) -> float:
    trees = (
        bot.value_tree_0 * popcount(state.trees[player, 0])
        + bot.value_tree_1 * popcount(state.trees[player, 1])
        + bot.value_tree_2 * popcount(state.trees[player, 2])
        + bot.value_tree_3 * popcount(state.trees[player, 3])
    )
    soil = popcount(owned(state, player) & MIDDLE) + popcount(owned(state, player) & INNER)
    remaining = 1 - bot.value_fade * state.day / (DAYS - 1)
    return (
        bot.value_score * state.score[player]
        + bot.value_sun * state.sun[player]
        + remaining * trees
        + bot.value_richness * soil
    )


@routine
def rollout(state: Record, bot: Record, work: Record) -> float:
    """Play `state` on to the cutoff, and return player 0's lead there."""
    for _ in range(min(DAYS - state.day, bot.rollout_days)):
        while not state.asleep[0] & state.asleep[1]:
            apply_both(state, rollout_action(state, 0, bot, work), rollout_action(state, 1, bot, work))
        next_day(state)
    work.rollouts += 1
    if state.day == DAYS:
        first, second = final_scores(state)
        return float(first - second)
    return worth(state, 0, bot) - worth(state, 1, bot)
