"""Positions that wait in numbered slots, laid out so that the evaluation can take a batch of them at a time."""

import numpy as np

from sim.machine.chance import scrambled
from sim.machine.jit import inline
from sim.machine.lanes import read_batch, read_lanes, word, write_lanes
from sim.machine.records import Record
from sim.machine.words import trailing_zeros
from sim.puzzle.census import OCCUPIED, Position, moved, summed, widths
from sim.puzzle.grid import ILLEGAL, Grid
from sim.puzzle.notation import CELLS
from sim.puzzle.records import LEAF_SLOTS, SEEN_SLOTS

WIDTHS, NEARLY_FULL = 0, 12  # the fields of `work.shapes`


@inline
def set_leaf(slot: int, position: Position, bot: Record, work: Record) -> None:
    grid, census = position
    write_lanes(work.planes, slot, grid[0])
    write_lanes(work.planes, slot + LEAF_SLOTS, grid[1])
    write_lanes(work.planes, slot + 2 * LEAF_SLOTS, grid[2])
    nearly_full = CELLS - summed(census, OCCUPIED) < bot.space_cells
    work.sums[np.uint64(slot)] = census[0]
    work.shapes[np.uint64(slot)] = widths(census, bot) << WIDTHS | nearly_full << NEARLY_FULL


@inline
def add_leaf(count: int, parent: Position, a: int, b: int, move: int, bot: Record, work: Record) -> int:
    """Put what a move leads to after the first `count` leaves, if it is legal. Returns how many there are then."""
    after, points = moved(parent, a, b, move, bot)
    if points == ILLEGAL:
        return count
    set_leaf(count, after, bot, work)
    work.moves[np.uint64(count)], work.points[np.uint64(count)] = move, points
    return count + 1


@inline
def expand(parent: Position, a: int, b: int, moves: int, bot: Record, work: Record) -> int:
    """A leaf for each legal move of the set. Returns how many."""
    count = 0
    while moves:
        count = add_leaf(count, parent, a, b, trailing_zeros(moves), bot, work)
        moves &= moves - 1
    return count


@inline
def leaf_grid(slot: int, work: Record) -> Grid:
    planes = work.planes
    return read_lanes(planes, slot), read_lanes(planes, slot + LEAF_SLOTS), read_lanes(planes, slot + 2 * LEAF_SLOTS)


@inline
def leaf_batch(slot: int, work: Record) -> Grid:
    """The grids of a batch of leaves. Slots past the last leaf hold older ones, which do no harm."""
    planes = work.planes
    return read_batch(planes, slot), read_batch(planes, slot + LEAF_SLOTS), read_batch(planes, slot + 2 * LEAF_SLOTS)


@inline
def seen_before(grid: Grid, tag: int, work: Record) -> bool:
    """Whether the search has reached this grid by other moves. Changing `work.stamp` forgets them all.

    `tag` holds whatever else must be equal. A newer grid can push an older one out.
    """
    key = scrambled(work.stamp) ^ tag
    for plane in grid:
        key = scrambled(scrambled(key ^ word(plane, 0)) ^ word(plane, 1))
    slot = key & (SEEN_SLOTS - 1)
    known, work.seen[slot] = work.seen[slot] == key, key
    return known
