"""How good a settled grid is: one function per term. A settled grid has no group larger than three."""

import numpy as np

from sim.jit import Record, inline, routine
from sim.machine import (
    Lanes,
    any_bit,
    bit_total,
    bits_per_lane,
    constant,
    greater,
    high_product,
    lane_sum,
    lowest_bit,
    popcount,
    read_lanes,
    repeat,
    to_next_lane,
    used_lanes,
    without,
    word,
)
from sim.puzzle.grid import (
    COLUMNS,
    ROWS,
    Grid,
    Links,
    board,
    by_colour,
    coloured,
    colours_among,
    filled,
    free_cells,
    group_hearts,
    junctions,
    links_of,
    neighbours,
    skulls,
    widened,
)
from sim.puzzle.records import VISIBLE_PAIRS

SPANS = np.array([columns.bit_length() - (columns & -columns).bit_length() for columns in range(64)])
# The rows whose height, or squared height, has a given binary digit set.
HEIGHT_DIGITS = tuple(sum(1 << row for row in range(ROWS) if row >> digit & 1) for digit in range(4))
SQUARE_DIGITS = tuple(sum(1 << row for row in range(ROWS) if row * row >> digit & 1) for digit in range(7))

distance_from_centre = constant(2, 1, 0, 0, 1, 2)


@routine
def prepare_tables(weights: Record, work: Record) -> None:
    """Whatever depends only on the weights and on `work.queue`."""
    for colour in range(5):
        coming = 0.0
        work.demand[VISIBLE_PAIRS, colour] = 1.0
        for index in range(VISIBLE_PAIRS - 1, -1, -1):
            blocks = int(work.queue[index, 0] == colour + 1) + int(work.queue[index, 1] == colour + 1)
            coming = blocks + weights.queue_decay * coming
            work.demand[index, colour] = 1.0 + weights.queue_weight * coming
        for column in range(COLUMNS):
            offset = abs(colour + 1 - column) if weights.align_both_sides else colour + 1 - column
            work.misalignment[colour, column] = offset if offset > weights.align_slack else 0
    for columns in range(64):
        work.spans[columns] = SPANS[columns] if SPANS[columns] > weights.width_slack else 0


@inline
def overlap(first: Lanes, second: Lanes) -> int:
    return popcount(word(first, 0) & word(second, 0)) + popcount(word(first, 1) & word(second, 1))


@inline
def groups(grid: Grid, links: Links, weights: Record, work: Record, played: int) -> float:
    """Open and closed groups. One block stands for each group: a triple's middle, a pair's lower or left block."""
    upward, rightward = links
    triples, _ = junctions(links)
    pairs = without(upward | rightward, widened(triples, links))
    singles = without(coloured(grid), upward | rightward | (upward << 1) | to_next_lane(rightward))
    exposed = widened(neighbours(without(board(), filled(grid))), links)
    colours = by_colour(grid)
    value = 0.0
    for colour in range(5):
        opened, closed = colours[colour] & exposed, without(colours[colour], exposed)
        value += work.demand[np.uint64(played), colour] * (
            weights.open_1 * overlap(singles, opened)
            + weights.open_2 * overlap(pairs, opened)
            + weights.open_3 * overlap(triples, opened)
            + weights.closed_1 * overlap(singles, closed)
            + weights.closed_2 * overlap(pairs, closed)
            + weights.closed_3 * overlap(triples, closed)
        )
    return value


@inline
def triple_count(links: Links) -> int:
    return bit_total(junctions(links)[0])


@inline
def misalignment(grid: Grid, work: Record) -> int:
    colours, total = by_colour(grid), repeat(0)
    for colour in range(5):
        total = total + bits_per_lane(colours[colour]) * read_lanes(work.misalignment, colour)
    return lane_sum(total)


@inline
def heights(grid: Grid) -> int:
    total = 0
    for digit in range(4):
        total += overlap(coloured(grid), repeat(HEIGHT_DIGITS[digit])) << digit
    return total


@inline
def off_centre(grid: Grid) -> int:
    return lane_sum(bits_per_lane(coloured(grid)) * distance_from_centre())


@inline
def widths(grid: Grid, work: Record) -> int:
    colours, total = by_colour(grid), 0
    for colour in range(5):
        total += work.spans[used_lanes(colours[colour])]
    return total


@inline
def without_triple(grid: Grid, triple: Lanes) -> Grid:
    """A triple takes one unbroken run from each column, so what is above falls in a single shift."""
    none = repeat(0)
    one, two, three = (
        greater(triple, none),
        greater(triple & (triple >> 1), none),
        greater(triple & (triple >> 2), none),
    )
    shift = (one & repeat(0x8000)) ^ (two & repeat(0xC000)) ^ (three & repeat(0x6000))
    resting = without(triple - repeat(1), triple)
    return (
        (grid[0] & resting) | without(high_product(grid[0], shift), resting),
        (grid[1] & resting) | without(high_product(grid[1], shift), resting),
        (grid[2] & resting) | without(high_product(grid[2], shift), resting),
    )


@inline
def combos(grid: Grid, links: Links) -> int:
    """Over all triples: the colours resting on one that would make a group of four if it went."""
    carrying = without(coloured(grid) >> 1, links[0])
    middles = junctions(links)[0] & widened(carrying, links)
    total = 0
    while any_bit(middles):
        middle = lowest_bit(middles)
        middles = middles ^ middle
        triple = widened(middle, links)
        after = without_triple(grid, triple)
        new_links = links_of(after)
        hearts = group_hearts(new_links)
        if any_bit(hearts):
            landed = without(triple, triple << 1)
            total += colours_among(after, landed & widened(widened(hearts, new_links), new_links))
    return total


@inline
def skull_squares(grid: Grid) -> int:
    total = 0
    if any_bit(skulls(grid)):
        for digit in range(7):
            total += overlap(skulls(grid), repeat(SQUARE_DIGITS[digit])) << digit
    return total


@inline
def evaluate(grid: Grid, weights: Record, work: Record, played: int) -> float:
    """`played` is how many of the visible pairs are already on the grid."""
    links = links_of(grid)
    work.leaves += 1
    return (
        groups(grid, links, weights, work, played)
        + weights.triple * triple_count(links)
        + weights.align * misalignment(grid, work)
        + weights.height * heights(grid)
        + weights.centre * off_centre(grid)
        + weights.width * widths(grid, work)
        + weights.skull_height * skull_squares(grid)
        + weights.space * (free_cells(grid) < weights.space_cells)
        + weights.combo * combos(grid, links)
    )
