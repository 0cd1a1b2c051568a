"""How good a settled grid is: one function per term. A settled grid has no group larger than three."""

import numpy as np

from sim.jit import inline, routine
from sim.machine import (
    Lanes,
    any_bit,
    bit_total,
    doubled,
    first_half,
    greater,
    high_product,
    lowest_bit,
    repeat,
    second_half,
    to_next_lane,
    without,
)
from sim.puzzle.census import (
    HEIGHTS,
    MISALIGNMENT,
    OCCUPIED,
    OFF_CENTRE,
    SKULL_SQUARES,
    Position,
    overlap,
    prepare_census,
    summed,
    widths,
)
from sim.puzzle.grid import (
    Grid,
    Links,
    board,
    by_colour,
    coloured,
    colours_among,
    filled,
    group_hearts,
    junctions,
    links_of,
    neighbours,
    widened,
)
from sim.puzzle.notation import CELLS
from sim.puzzle.records import VISIBLE_PAIRS
from sim.records import Record

OPEN, CLOSED = 0, 3  # the first rows of `group_worth`; each is followed by its pairs and triples


@routine
def prepare_bot(bot: Record) -> None:
    prepare_census(bot)
    for kind, weight in enumerate((bot.open_1, bot.open_2, bot.open_3, bot.closed_1, bot.closed_2, bot.closed_3)):
        for count in range(40):
            bot.group_worth[kind, count] = weight * count


@routine
def prepare_demand(bot: Record, work: Record) -> None:
    """What each colour's groups are multiplied by, after each number of the pairs in `work.queue`."""
    for colour in range(5):
        coming = 0.0
        work.demand[VISIBLE_PAIRS, colour] = 1.0
        for index in range(VISIBLE_PAIRS - 1, -1, -1):
            blocks = int(work.queue[index, 0] == colour + 1) + int(work.queue[index, 1] == colour + 1)
            coming = blocks + bot.queue_decay * coming
            work.demand[index, colour] = 1.0 + bot.queue_weight * coming


@inline
def groups(grid: Grid, links: Links, bot: Record, work: Record, played: int) -> float:
    """Open and closed groups. One block stands for each group: a triple's middle, a pair's lower or left block."""
    upward, rightward = links
    triples, _ = junctions(links)
    pairs = without(upward | rightward, widened(triples, links))
    singles = without(coloured(grid), upward | rightward | (upward << 1) | to_next_lane(rightward))
    exposed = widened(neighbours(without(board(), filled(grid))), links)
    buries_large = any_bit(without(pairs | triples, exposed))
    colours, value = by_colour(grid), 0.0
    for colour in range(5):
        blocks = colours[colour]
        worth = (
            bot.group_worth[OPEN, overlap(singles & exposed, blocks)]
            + bot.group_worth[OPEN + 1, overlap(pairs & exposed, blocks)]
            + bot.group_worth[OPEN + 2, overlap(triples & exposed, blocks)]
            + bot.group_worth[CLOSED, overlap(without(singles, exposed), blocks)]
        )
        if buries_large:
            worth += bot.group_worth[CLOSED + 1, overlap(without(pairs, exposed), blocks)]
            worth += bot.group_worth[CLOSED + 2, overlap(without(triples, exposed), blocks)]
        value += work.demand[np.uint64(played), colour] * worth
    return value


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
    """Over all triples, two at a time: the colours resting on one that would make a group of four if it went."""
    middles = junctions(links)[0] & widened(without(coloured(grid) >> 1, links[0]), links)
    total = 0
    while any_bit(middles):
        first = lowest_bit(middles)
        second = lowest_bit(middles ^ first)
        middles = middles ^ first ^ second
        triples = widened(doubled(first, second), links)
        after = without_triple(grid, triples)
        new_links = links_of(after)
        landed = without(triples, triples << 1)
        clearing = landed & widened(widened(group_hearts(new_links), new_links), new_links)
        if any_bit(first_half(clearing) | second_half(clearing)):
            ones, twos, fours = after
            total += colours_among((first_half(ones), first_half(twos), first_half(fours)), first_half(clearing))
            total += colours_among((second_half(ones), second_half(twos), second_half(fours)), second_half(clearing))
    return total


@inline
def most_combos(grid: Grid, links: Links) -> int:
    """A bound on `combos`: the blocks that rest on a triple."""
    triples = widened(junctions(links)[0], links)
    return overlap(without(triples, links[0]) << 1, coloured(grid))


@inline
def before_combos(position: Position, bot: Record, work: Record, played: int) -> float:
    """Every term but the dearest. `played` is how many of the visible pairs are already on the grid."""
    grid, links, census = position
    work.leaves += 1
    return (
        groups(grid, links, bot, work, played)
        + bot.triple * bit_total(junctions(links)[0])
        + bot.align * summed(census, MISALIGNMENT)
        + bot.height * summed(census, HEIGHTS)
        + bot.centre * summed(census, OFF_CENTRE)
        + bot.width * widths(census, bot)
        + bot.skull_height * summed(census, SKULL_SQUARES)
        + bot.space * (CELLS - summed(census, OCCUPIED) < bot.space_cells)
    )


@inline
def evaluate(position: Position, bot: Record, work: Record, played: int) -> float:
    return before_combos(position, bot, work, played) + bot.combo * combos(position[0], position[1])
