"""One player's grid as bitboards, and what a move does to it.

A set of cells is one vector: a lane per column, a bit per row.

    bit 11   . . . . . . - -
      ...
    bit 0    . . . . . . - -
    lane     0 1 2 3 4 5 6 7

A grid is three sets, which hold the binary digits of each cell's code: 0 empty, 1-5 a colour, 6 a skull.
"""

import numpy as np

from sim.machine.jit import inline, routine
from sim.machine.lanes import (
    Lanes,
    any_bit,
    bit_total,
    constant,
    lowest_bit,
    read_lanes,
    repeat,
    to_next_lane,
    to_previous_lane,
    without,
    write_lanes,
)
from sim.machine.records import Array
from sim.puzzle.notation import CELLS, COLUMNS, MOVE_COUNT, MOVES, ROWS

Grid = tuple[Lanes, Lanes, Lanes]
Links = tuple[Lanes, Lanes]

ILLEGAL = -1  # in place of a move's points

# Per move: where the first block to land goes, where the second goes, and whether the first is b.
LANDINGS = np.array([(x, x + (1, 0, -1, 0)[r], r == 3, 0) for x, r in MOVES], dtype=np.int64)
# With two blocks of one colour, rotations 2 and 3 repeat rotations 0 and 1. Both are sets of moves, a bit each.
ALL_MOVES = (1 << MOVE_COUNT) - 1
DOUBLE_MOVES = sum(1 << move for move, (_, rotation) in enumerate(MOVES) if rotation < 2)

COLUMN_CELLS = (np.eye(8, dtype=np.uint16) * 0xFFFF).ravel()
CODE_DIGITS = np.array([[[0xFFFF * (code >> digit & 1)] * 8 for digit in range(3)] for code in range(7)], np.uint16)

board = constant(*[(1 << ROWS) - 1] * COLUMNS)


@inline
def read_grid(store: Array, index: int) -> Grid:
    return read_lanes(store, 3 * index), read_lanes(store, 3 * index + 1), read_lanes(store, 3 * index + 2)


@inline
def write_grid(store: Array, index: int, grid: Grid) -> None:
    write_lanes(store, 3 * index, grid[0])
    write_lanes(store, 3 * index + 1, grid[1])
    write_lanes(store, 3 * index + 2, grid[2])


@inline
def empty_grid() -> Grid:
    return repeat(0), repeat(0), repeat(0)


@inline
def filled(grid: Grid) -> Lanes:
    return grid[0] | grid[1] | grid[2]


@inline
def skulls(grid: Grid) -> Lanes:
    return grid[1] & grid[2]


@inline
def coloured(grid: Grid) -> Lanes:
    return grid[0] | (grid[1] ^ grid[2])


@inline
def free_cells(grid: Grid) -> int:
    return CELLS - bit_total(filled(grid))


@inline
def by_colour(grid: Grid) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    ones, twos, fours = grid
    return (
        without(ones, twos | fours),
        without(twos, ones | fours),
        ones & twos,
        without(fours, ones | twos),
        ones & fours,
    )


@inline
def colours_among(grid: Grid, cells: Lanes) -> int:
    one, two, three, four, five = by_colour((grid[0] & cells, grid[1] & cells, grid[2] & cells))
    return int(any_bit(one)) + int(any_bit(two)) + int(any_bit(three)) + int(any_bit(four)) + int(any_bit(five))


@inline
def neighbours(cells: Lanes) -> Lanes:
    return (cells << 1) | (cells >> 1) | to_next_lane(cells) | to_previous_lane(cells)


@inline
def links_of(grid: Grid) -> Links:
    """The blocks whose upper neighbour has their colour, and those whose right neighbour has."""
    ones, twos, fours = grid
    differs_above = (ones ^ (ones >> 1)) | (twos ^ (twos >> 1)) | (fours ^ (fours >> 1))
    differs_right = (
        (ones ^ to_previous_lane(ones)) | (twos ^ to_previous_lane(twos)) | (fours ^ to_previous_lane(fours))
    )
    return without(coloured(grid), differs_above), without(coloured(grid), differs_right)


@inline
def widened(cells: Lanes, links: Links) -> Lanes:
    """`cells` and every block linked to one of them."""
    upward, rightward = links
    vertical = ((cells & upward) << 1) | ((cells >> 1) & upward)
    return cells | vertical | to_next_lane(cells & rightward) | (to_previous_lane(cells) & rightward)


@inline
def junctions(links: Links) -> tuple[Lanes, Lanes]:
    """The blocks with at least two links, and those with at least three."""
    upward, rightward = links
    downward, leftward = upward << 1, to_next_lane(rightward)
    straight = (upward & downward) | (rightward & leftward)
    corner = (upward | downward) & (rightward | leftward)
    return straight | corner, straight & corner


@inline
def group_hearts(links: Links) -> Lanes:
    """Some blocks of every group of four or more, such that each of its blocks is within two links of one."""
    double, treble = junctions(links)
    return treble | (double & (((double >> 1) & links[0]) | (to_previous_lane(double) & links[1])))


@inline
def fallen(grid: Grid, holes: Lanes) -> Grid:
    """The grid without `holes`. Each pass closes the lowest hole of every column."""
    ones, twos, fours = grid
    while any_bit(holes):
        resting = without(holes - repeat(1), holes)
        ones = (ones & resting) | without(ones >> 1, resting)
        twos = (twos & resting) | without(twos >> 1, resting)
        fours = (fours & resting) | without(fours >> 1, resting)
        holes = (holes & (holes - repeat(1))) >> 1
    return ones, twos, fours


@routine
def several_groups_bonus(grid: Grid, cleared: Lanes, links: Links) -> int:
    bonus = (1 << colours_among(grid, cleared) >> 1) & ~1
    while any_bit(cleared):
        group = widened(widened(lowest_bit(cleared), links), links)
        while any_bit(group ^ widened(group, links)):
            group = widened(group, links)
        size = bit_total(group)
        bonus += size - 4 if size < 11 else 8
        cleared = cleared ^ group
    return bonus


@inline
def settled(grid: Grid) -> tuple[Grid, int, int]:
    """The grid after every step of its chain, the points, and the number of steps."""
    points = steps = 0
    links = links_of(grid)
    hearts = group_hearts(links)
    while any_bit(hearts):
        cleared = widened(widened(hearts, links), links)
        size = bit_total(cleared)
        bonus = size - 4 if size < 8 else several_groups_bonus(grid, cleared, links)
        chain_power = (4 << steps) & ~4
        points += 10 * size * max(1, min(chain_power + bonus, 999))
        grid = fallen(grid, cleared | (skulls(grid) & neighbours(cleared)))
        steps += 1
        links = links_of(grid)
        hearts = group_hearts(links)
    return grid, points, steps


@inline
def painted(grid: Grid, cells: Lanes, code: int) -> Grid:
    ones, twos, fours = read_grid(CODE_DIGITS, code)
    return grid[0] | (cells & ones), grid[1] | (cells & twos), grid[2] | (cells & fours)


@inline
def landing_cell(taken: Lanes, column: int) -> Lanes:
    return (taken + repeat(1)) & read_lanes(COLUMN_CELLS, column)


@inline
def placed(grid: Grid, a: int, b: int, move: int) -> tuple[Grid, bool]:
    """The grid with the pair on it, before any clearing, and whether the pair fits."""
    row = np.uint64(move)
    lower, upper = (b, a) if LANDINGS[row, 2] else (a, b)
    first = landing_cell(filled(grid), LANDINGS[row, 0])
    second = landing_cell(filled(grid) | first, LANDINGS[row, 1])
    return painted(painted(grid, first, lower), second, upper), not any_bit((first | second) >> ROWS)


@inline
def dropped(grid: Grid, a: int, b: int, move: int) -> tuple[Grid, int]:
    """The grid after a move, and its points, or ILLEGAL."""
    after, fits = placed(grid, a, b, move)
    if not fits:
        return grid, ILLEGAL
    after, points, _ = settled(after)
    return after, points


@inline
def distinct_moves(a: int, b: int) -> int:
    return DOUBLE_MOVES if a == b else ALL_MOVES


@inline
def with_skull_rows(grid: Grid, rows: int) -> Grid:
    for _ in range(min(rows, ROWS)):
        tops = (filled(grid) + repeat(1)) & board()
        grid = grid[0], grid[1] | tops, grid[2] | tops
    return grid
