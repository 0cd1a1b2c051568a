"""Which actions the bot tries: a pruned few in its tree, and semi-random play past it, up to the cutoff."""

import numpy as np

from sim.contest.records import MAX_NODE_ARMS
from sim.forest.board import COMPLETE, DAYS, GROW, INNER, MIDDLE, SEED, SHADED, WAIT, WITHIN
from sim.forest.rules import (
    action,
    apply_both,
    completable,
    final_scores,
    growable,
    next_day,
    owned,
    parts,
    points_for,
    richness,
    seed_range,
    size_at,
    sowers,
    vacant,
)
from sim.machine.chance import random_below
from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record
from sim.machine.words import popcount, rotate_left, trailing_zeros

# A day's order: complete (phase 0), grow a tree of size 2, 1, 0 (phases 1 to 3), seed.
SEEDING = 4
NEARBY_LINES = SHADED[0, 6] & WITHIN[:, 2]  # by bit: the cells one or two steps away in a straight line


@inline
def phase_of(state: Record, player: int, move: int) -> int:
    kind, source, _ = parts(move)
    if kind == GROW:
        return 3 - size_at(state, player, source)
    return SEEDING if kind == SEED else 0


@inline
def seed_rank(state: Record, player: int, bit: int, bot: Record) -> float:
    tomorrow = np.uint64((state.day + 1) % 6)
    opposite = np.uint64((state.day + 4) % 6)
    days, cell = np.uint64(bot.shadow_days), np.uint64(bit)
    tall_enemies = state.trees[1 - player, 2] | state.trees[1 - player, 3]
    return (
        bot.seed_richness * richness(bit)
        + bot.seed_own_shadow * popcount(SHADED[opposite, days, cell] & owned(state, player))
        + bot.seed_enemy_shadow * popcount(SHADED[tomorrow, days, cell] & tall_enemies)
    )


@inline
def reachable(state: Record, player: int) -> int:
    cells, trees = 0, sowers(state, player)
    while trees:
        cells |= seed_range(state, player, trailing_zeros(trees))
        trees &= trees - 1
    return cells & vacant(state)


@inline
def seed_action(state: Record, player: int, target: int) -> int:
    """From the largest tree in range, the one least likely to be grown today."""
    for size in range(3, 0, -1):
        trees = state.trees[player, size] & ~state.dormant & WITHIN[np.uint64(target), size]
        if trees:
            return action(SEED, trailing_zeros(trees), target)
    return WAIT


@inline
def offer_each(offered: Array, player: int, count: int, kind: int, trees: int) -> int:
    while trees:
        offered[player, count] = action(kind, trailing_zeros(trees), 0)
        trees &= trees - 1
        count += 1
    return count


@inline
def offer_seeds(state: Record, player: int, bot: Record, work: Record, offered: Array, count: int) -> int:
    cells = rest = reachable(state, player)
    while rest:
        work.ranks[trailing_zeros(rest)] = seed_rank(state, player, trailing_zeros(rest), bot)
        rest &= rest - 1
    for _ in range(min(bot.seed_cells, popcount(cells), MAX_NODE_ARMS - 1 - count)):
        best, rest = trailing_zeros(cells), cells
        while rest:
            if work.ranks[trailing_zeros(rest)] > work.ranks[best]:
                best = trailing_zeros(rest)
            rest &= rest - 1
        cells ^= 1 << best
        offered[player, count] = seed_action(state, player, best)
        count += 1
    return count


@routine
def offer_actions(state: Record, player: int, bot: Record, work: Record, tree: Record) -> int:
    """Write the player's actions into `tree.offered`, and return how many there are."""
    count = 0
    if not state.asleep[player]:
        phase = work.phase[player] if bot.order_actions else 0
        if phase == 0:
            count = offer_each(tree.offered, player, count, COMPLETE, completable(state, player))
        for size in range(min(2, 3 - phase), -1, -1):
            count = offer_each(tree.offered, player, count, GROW, growable(state, player, size))
        if popcount(state.trees[player, 0]) < bot.max_seeds:
            count = offer_seeds(state, player, bot, work, tree.offered, count)
    tree.offered[player, count] = WAIT
    return count + 1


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
