"""The evaluation's sums over single blocks. A move that clears nothing only adds its two blocks to them.

A census is two integers:

    sums      12 bits each, from the lowest: misalignment, heights, distance off centre, skulls' squared heights, cells
    columns   a byte per colour with a bit for each column it is in, then 4 bits per column for the column's height
"""

import numpy as np

from sim.machine.jit import inline, routine
from sim.machine.lanes import (
    Lanes,
    any_bit,
    bit_total,
    bits_per_lane,
    constant,
    lane_sum,
    read_lanes,
    repeat,
    used_lanes,
    word,
)
from sim.machine.records import Record
from sim.machine.words import popcount, shift_right, wrapping_sum
from sim.puzzle.grid import (
    ILLEGAL,
    LANDINGS,
    Grid,
    by_colour,
    coloured,
    filled,
    group_hearts,
    links_of,
    placed,
    settled,
    skulls,
)
from sim.puzzle.notation import COLUMNS, ROWS

Census = tuple[int, int]
Position = tuple[Grid, Census]

MISALIGNMENT, HEIGHTS, OFF_CENTRE, SKULL_SQUARES, OCCUPIED = range(0, 60, 12)
COLUMN_HEIGHTS = 40

SPANS = np.array([columns.bit_length() - (columns & -columns).bit_length() for columns in range(64)])
FROM_CENTRE = (2, 1, 0, 0, 1, 2)
# The rows whose height, or squared height, has a given binary digit set.
HEIGHT_DIGITS = tuple(sum(1 << row for row in range(ROWS) if row >> digit & 1) for digit in range(4))
SQUARE_DIGITS = tuple(sum(1 << row for row in range(ROWS) if row * row >> digit & 1) for digit in range(7))

distance_from_centre = constant(*FROM_CENTRE)
left_height_places, right_height_places = constant(1, 16, 256, 4096), constant(0, 0, 0, 0, 1, 16)


@routine
def prepare_census(bot: Record) -> None:
    for colour in range(1, 6):
        for column in range(COLUMNS):
            offset = abs(colour - column) if bot.align_both_sides else colour - column
            offset = offset if offset > bot.align_slack else 0
            bot.misalignment[colour - 1, column] = offset
            bot.block_sums[colour, column] = offset << MISALIGNMENT | FROM_CENTRE[column] << OFF_CENTRE | 1 << OCCUPIED
    for columns in range(64):
        bot.spans[columns] = SPANS[columns] if SPANS[columns] > bot.width_slack else 0


@inline
def overlap(first: Lanes, second: Lanes) -> int:
    return popcount(word(first, 0) & word(second, 0)) + popcount(word(first, 1) & word(second, 1))


@inline
def summed(census: Census, field: int) -> int:
    return census[0] >> field & 0xFFF


@inline
def widths(census: Census, bot: Record) -> int:
    total = 0
    for colour in range(5):
        total += bot.spans[census[1] >> 8 * colour & 63]
    return total


@inline
def census_of(grid: Grid, bot: Record) -> Census:
    colours, misaligned, columns = by_colour(grid), repeat(0), 0
    for colour in range(5):
        misaligned = misaligned + bits_per_lane(colours[colour]) * read_lanes(bot.misalignment, colour)
        columns |= used_lanes(colours[colour]) << 8 * colour
    sums = lane_sum(misaligned) << MISALIGNMENT | bit_total(filled(grid)) << OCCUPIED
    sums += lane_sum(bits_per_lane(coloured(grid)) * distance_from_centre()) << OFF_CENTRE
    for digit in range(4):
        sums += overlap(coloured(grid), repeat(HEIGHT_DIGITS[digit])) << digit + HEIGHTS
    if any_bit(skulls(grid)):
        for digit in range(7):
            sums += overlap(skulls(grid), repeat(SQUARE_DIGITS[digit])) << digit + SKULL_SQUARES
    tall = bits_per_lane(filled(grid))
    heights = lane_sum(tall * left_height_places()) & 0xFFFF | lane_sum(tall * right_height_places()) << 16
    return sums, columns | heights << COLUMN_HEIGHTS


@inline
def with_block(census: Census, colour: int, column: int, bot: Record) -> Census:
    sums, columns = census
    height = shift_right(columns, COLUMN_HEIGHTS + 4 * column) & 15
    sums += bot.block_sums[np.uint64(colour), np.uint64(column)] + (height << HEIGHTS)
    return sums, wrapping_sum(columns, 1 << COLUMN_HEIGHTS + 4 * column) | 1 << 8 * (colour - 1) + column


@inline
def position_of(grid: Grid, bot: Record) -> Position:
    return grid, census_of(grid, bot)


@inline
def moved(position: Position, a: int, b: int, move: int, bot: Record) -> tuple[Position, int]:
    """The position after a move, and the move's points, or ILLEGAL."""
    grid, census = position
    after, fits = placed(grid, a, b, move)
    if not fits:
        return position, ILLEGAL
    if any_bit(group_hearts(links_of(after))):
        after, points, _ = settled(after)
        return position_of(after, bot), points
    row = np.uint64(move)
    lower, upper = (b, a) if LANDINGS[row, 2] else (a, b)
    return (after, with_block(with_block(census, lower, LANDINGS[row, 0], bot), upper, LANDINGS[row, 1], bot)), 0
