"""The actions that the tree considers: few cells to seed, and one order for a day's actions."""

import numpy as np

from sim.contest.tree import MAX_NODE_ARMS
from sim.forest.board import SHADED, WITHIN
from sim.forest.notation import COMPLETE, GROW, SEED, WAIT
from sim.forest.rules import action, completable, growable, owned, parts, richness, seed_range, size_at, sowers, vacant
from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record
from sim.machine.words import popcount, trailing_zeros

# A day's order: complete (phase 0), grow a tree of size 2, 1, 0 (phases 1 to 3), seed.
SEEDING = 4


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
