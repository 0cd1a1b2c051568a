"""The game: set-up, legal actions, a simultaneous turn, and the final score."""

import numpy as np

from sim.forest import board
from sim.forest.board import (
    BIT_OF_CELL,
    BOARD,
    CELL_COUNT,
    CENTRE,
    DAYS,
    GROW,
    INNER,
    MIDDLE,
    ROTATIONS,
    SEED,
    WAIT,
    WITHIN,
)
from sim.machine.chance import java_next_int, java_seeded
from sim.machine.jit import inline, routine
from sim.machine.records import Record
from sim.machine.words import popcount, rotate_left, trailing_zeros

COMPLETE_COST = 4

# The order in which the referee's hash map lists the cells.
HOLE_ORDER = np.array(
    [1, 6, 8, 16, 21, 32, 19, 34, 35, 36, 11, 12, 13, 24, 29, 0, 2, 5, 9, 15, 22, 31, 7, 17, 18, 20, 33, 25, 26, 27,
     28, 3, 4, 10, 14, 23, 30]
)  # fmt: skip


@inline
def stepped(cells: int, direction: int) -> int:
    return rotate_left(cells, ROTATIONS[np.uint64(direction)]) & BOARD


@inline
def richness(bit: int) -> int:
    """Of a cell that is not a hole."""
    return 1 + (MIDDLE >> bit & 1) + (INNER >> bit & 1)


@inline
def twin(bit: int) -> int:
    return 2 * CENTRE - bit


parts = inline(board.parts)


@inline
def action(kind: int, source: int, target: int) -> int:
    return kind | source << 2 | target << 8


@inline
def owned(state: Record, player: int) -> int:
    seat = np.uint64(player)
    return state.trees[seat, 0] | state.trees[seat, 1] | state.trees[seat, 2] | state.trees[seat, 3]


@inline
def vacant(state: Record) -> int:
    return state.soil & ~(owned(state, 0) | owned(state, 1))


@inline
def size_at(state: Record, player: int, bit: int) -> int:
    seat = np.uint64(player)
    return (
        (state.trees[seat, 1] >> bit & 1)
        + 2 * (state.trees[seat, 2] >> bit & 1)
        + 3 * (state.trees[seat, 3] >> bit & 1)
    )


@inline
def grow_cost(state: Record, player: int, size: int) -> int:
    """Of growing a tree that now has `size`."""
    return (2 << size) - 1 + popcount(state.trees[np.uint64(player), np.uint64(size + 1)])


@inline
def growable(state: Record, player: int, size: int) -> int:
    affordable = state.sun[player] >= grow_cost(state, player, size)
    return state.trees[player, size] & ~state.dormant & -np.int64(affordable)


@inline
def completable(state: Record, player: int) -> int:
    return state.trees[player, 3] & ~state.dormant & -np.int64(state.sun[player] >= COMPLETE_COST)


@inline
def sowers(state: Record, player: int) -> int:
    """The trees that may throw a seed, if they have a cell in range."""
    seeds = state.trees[player, 0]
    return (owned(state, player) ^ seeds) & ~state.dormant & -np.int64(state.sun[player] >= popcount(seeds))


@inline
def seed_range(state: Record, player: int, bit: int) -> int:
    return WITHIN[np.uint64(bit), np.uint64(size_at(state, player, bit))]


@inline
def points_for(state: Record, bit: int) -> int:
    return state.nutrients + 2 * (richness(bit) - 1)


@inline
def gather(state: Record) -> None:
    direction = state.day % 6
    large = state.trees[0, 3] | state.trees[1, 3]
    medium = state.trees[0, 2] | state.trees[1, 2]
    small = state.trees[0, 1] | state.trees[1, 1]
    under_large = stepped(large | stepped(large | stepped(large, direction), direction), direction)
    under_medium = under_large | stepped(medium | stepped(medium, direction), direction)
    under_any = under_medium | stepped(small, direction)
    for player in range(2):
        state.sun[player] += (
            popcount(state.trees[player, 1] & ~under_any)
            + 2 * popcount(state.trees[player, 2] & ~under_medium)
            + 3 * popcount(state.trees[player, 3] & ~under_large)
        )


@inline
def apply(state: Record, player: int, move: int) -> int:
    """One player's part of a turn. Returns the number of trees completed, which the caller takes from the nutrients."""
    kind, source, target = parts(move)
    if kind == WAIT:
        state.asleep[player] = 1
    elif kind == GROW:
        size = size_at(state, player, source)
        state.sun[player] -= grow_cost(state, player, size)
        state.trees[player, np.uint64(size)] ^= 1 << source
        state.trees[player, np.uint64(size + 1)] |= 1 << source
        state.dormant |= 1 << source
    elif kind == SEED:
        state.sun[player] -= popcount(state.trees[player, 0])
        state.trees[player, 0] |= 1 << target
        state.dormant |= 1 << source | 1 << target
    else:
        state.sun[player] -= COMPLETE_COST
        state.score[player] += points_for(state, source)
        state.trees[player, 3] ^= 1 << source
        return 1
    return 0


@inline
def apply_both(state: Record, first: int, second: int) -> None:
    """A sleeping player's action is WAIT."""
    if first & 3 == SEED and second & 3 == SEED and first >> 8 == second >> 8:
        state.dormant |= 1 << parts(first)[1] | 1 << parts(second)[1]
    else:
        completed = apply(state, 0, first) + apply(state, 1, second)
        state.nutrients = max(0, state.nutrients - completed)


@inline
def next_day(state: Record) -> None:
    state.day += 1
    if state.day < DAYS:
        state.asleep[0] = state.asleep[1] = state.dormant = 0
        gather(state)


@inline
def play_turn(state: Record, first: int, second: int) -> None:
    apply_both(state, first, second)
    if state.asleep[0] & state.asleep[1]:
        next_day(state)


@inline
def final_scores(state: Record) -> tuple[int, int]:
    first, second = state.score[0] + state.sun[0] // 3, state.score[1] + state.sun[1] // 3
    if first == second:
        return first + popcount(owned(state, 0)), second + popcount(owned(state, 1))
    return first, second


@inline
def copy_state(source: Record, copy: Record) -> None:
    copy.soil, copy.dormant, copy.day, copy.nutrients = source.soil, source.dormant, source.day, source.nutrients
    for player in range(2):
        copy.sun[player], copy.score[player] = source.sun[player], source.score[player]
        copy.asleep[player] = source.asleep[player]
        for size in range(4):
            copy.trees[player, size] = source.trees[player, size]


@routine
def same_state(one: Record, other: Record) -> bool:
    differs = (one.soil ^ other.soil) | (one.dormant ^ other.dormant) | (one.day ^ other.day)
    for player in range(2):
        differs |= (one.sun[player] ^ other.sun[player]) | (one.score[player] ^ other.score[player])
        differs |= one.asleep[player] ^ other.asleep[player]
        for size in range(4):
            differs |= one.trees[player, size] ^ other.trees[player, size]
    return differs == 0 and one.nutrients == other.nutrients


@routine
def nth_by_cell_number(cells: int, position: int) -> int:
    for cell in range(CELL_COUNT):
        position -= cells >> BIT_OF_CELL[cell] & 1
        if position < 0:
            return BIT_OF_CELL[cell]
    return trailing_zeros(cells)


@routine
def set_up(state: Record, seed: int) -> None:
    """The referee's board for `seed`."""
    random, wanted = java_next_int(java_seeded(seed), 11)
    holes = 0
    while popcount(holes) < wanted - 1:
        random, index = java_next_int(random, CELL_COUNT)
        bit = BIT_OF_CELL[HOLE_ORDER[index]]
        holes |= 1 << bit | 1 << twin(bit)
    state.soil = BOARD & ~holes
    candidates = 0
    state.trees[0, 1] = 0
    while popcount(state.trees[0, 1]) < 2:
        if not candidates:
            candidates = state.soil & ~MIDDLE
            state.trees[:] = 0
        random, index = java_next_int(random, popcount(candidates))
        bit = nth_by_cell_number(candidates, index)
        state.trees[0, 1] |= 1 << bit
        state.trees[1, 1] |= 1 << twin(bit)
        candidates &= ~(WITHIN[bit, 2] | WITHIN[twin(bit), 2])
    state.sun[0] = state.sun[1] = state.score[0] = state.score[1] = 0
    state.day, state.nutrients = -1, 20
    next_day(state)
