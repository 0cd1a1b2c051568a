"""How good a settled grid is: one function per term. A settled grid has no group larger than three.

Every term takes a batch of grids, and gives a number for each.
"""

import inspect
from collections.abc import Callable

import numpy as np

from params.errors import InputError
from params.puzzle import EVALUATION
from sim.machine.jit import inline, routine
from sim.machine.lanes import (
    BATCH,
    Batch,
    Numbers,
    any_bit,
    bit_totals,
    greater,
    high_product,
    lowest_bits,
    read_numbers,
    read_words,
    repeat,
    to_next_lane,
    twelve_bits,
    without,
    write_numbers,
)
from sim.machine.records import Array, Record
from sim.puzzle import own_terms
from sim.puzzle.census import HEIGHTS, MISALIGNMENT, OFF_CENTRE, SKULL_SQUARES, Position
from sim.puzzle.grid import (
    Grid,
    Links,
    board,
    by_colour,
    coloured,
    filled,
    group_hearts,
    junctions,
    links_of,
    neighbours,
    widened,
)
from sim.puzzle.leaves import NEARLY_FULL, WIDTHS, leaf_batch, set_leaf
from sim.puzzle.notation import COLUMNS, ROWS
from sim.puzzle.records import LEAF_SLOTS, VISIBLE_PAIRS

Term = Callable[[Array], float]
Sum = Callable[[Array, Record], float]

TERMS = {
    name: routine(function)
    for name, function in inspect.getmembers(own_terms, inspect.isfunction)
    if function.__module__ == own_terms.__name__ and not name.startswith("_")
}
HAS_OWN_TERMS = bool(TERMS)


@inline
def _nothing(grid: Array, bot: Record) -> float:
    return 0.0


def _plus(earlier: Sum, name: str) -> Sum:
    """Joins a plain function of `own_terms` to the evaluation, which works on batches of bitboards."""
    if name not in {knob.name for knob in EVALUATION}:
        raise InputError(f"sim/puzzle/own_terms.py: {name} has no knob. Add it to EVALUATION in params/puzzle.py.")
    term: Term = TERMS[name]

    @inline
    def total(grid: Array, bot: Record) -> float:
        return earlier(grid, bot) + bot[name] * term(grid) if bot[name] else earlier(grid, bot)

    return total


_weighted_sum: Sum = _nothing
for _name in TERMS:
    _weighted_sum = _plus(_weighted_sum, _name)


@inline
def own_worth(slot: int, bot: Record, work: Record) -> Numbers:
    """For the batch at `slot`."""
    for leaf in range(slot, slot + BATCH):
        for column in range(COLUMNS):
            ones = work.planes[8 * leaf + column]
            twos = work.planes[8 * (leaf + LEAF_SLOTS) + column]
            fours = work.planes[8 * (leaf + 2 * LEAF_SLOTS) + column]
            for row in range(ROWS):
                work.cells[column, row] = (ones >> row & 1) + 2 * (twos >> row & 1) + 4 * (fours >> row & 1)
        work.own_worth[leaf] = _weighted_sum(work.cells, bot)
    return read_numbers(work.own_worth, slot)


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
def groups_of_colour(blocks: Batch, kinds: tuple[Batch, ...], exposed: Batch, bot: Record) -> Numbers:
    singles, pairs, triples = kinds
    worth = (
        bot.open_1 * bit_totals(singles & exposed & blocks)
        + bot.open_2 * bit_totals(pairs & exposed & blocks)
        + bot.open_3 * bit_totals(triples & exposed & blocks)
        + bot.closed_1 * bit_totals(without(singles, exposed) & blocks)
    )
    if any_bit(without(pairs | triples, exposed)):
        worth = worth + bot.closed_2 * bit_totals(without(pairs, exposed) & blocks)
        worth = worth + bot.closed_3 * bit_totals(without(triples, exposed) & blocks)
    return worth


@inline
def groups(grid: Grid, links: Links, bot: Record, work: Record, played: int) -> Numbers:
    """Open and closed groups. One block stands for each group: a triple's middle, a pair's lower or left block."""
    upward, rightward = links
    triples, _ = junctions(links)
    pairs = without(upward | rightward, widened(triples, links))
    singles = without(coloured(grid), upward | rightward | (upward << 1) | to_next_lane(rightward))
    exposed = widened(neighbours(without(board(), filled(grid))), links)
    colours, kinds, row = by_colour(grid), (singles, pairs, triples), np.uint64(played)
    value = work.demand[row, 0] * groups_of_colour(colours[0], kinds, exposed, bot)
    for colour in range(1, 5):
        value = value + work.demand[row, colour] * groups_of_colour(colours[colour], kinds, exposed, bot)
    return value


@inline
def without_triple(grid: Grid, triple: Batch) -> Grid:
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
def first_of_each_colour(grid: Grid, cells: Batch) -> Batch:
    """`cells` lie in three neighbouring columns, at most one in each."""
    ones, twos, fours = greater(grid[0] & cells, 0), greater(grid[1] & cells, 0), greater(grid[2] & cells, 0)
    codes = (ones & 1) | (twos & 2) | (fours & 4)
    to_the_left = to_next_lane(codes)
    return cells & greater(codes ^ to_the_left, 0) & greater(codes ^ to_next_lane(to_the_left), 0)


@inline
def combos(grid: Grid, links: Links) -> Numbers:
    """Over all triples: the colours resting on one that would make a group of four if it went."""
    middles = junctions(links)[0] & widened(without(coloured(grid) >> 1, links[0]), links)
    total = bit_totals(middles & 0)
    while any_bit(middles):
        middle = lowest_bits(middles)
        middles = middles ^ middle
        triple = widened(middle, links)
        after = without_triple(grid, triple)
        new_links = links_of(after)
        landed = without(triple, triple << 1)
        clearing = landed & widened(widened(group_hearts(new_links), new_links), new_links)
        if any_bit(clearing):
            total = total + bit_totals(first_of_each_colour(after, clearing))
    return total


@inline
def most_combos(grid: Grid, links: Links) -> Numbers:
    """A bound on `combos`: the blocks that rest on a triple."""
    triples = widened(junctions(links)[0], links)
    return bit_totals((without(triples, links[0]) << 1) & coloured(grid))


@inline
def before_combos(slot: int, grid: Grid, links: Links, bot: Record, work: Record, played: int) -> Numbers:
    """Every term but the dearest, for the batch at `slot`. `played` is how many visible pairs are already placed."""
    sums, shapes = read_words(work.sums, slot), read_words(work.shapes, slot)
    worth = (
        groups(grid, links, bot, work, played)
        + bot.triple * bit_totals(junctions(links)[0])
        + bot.align * twelve_bits(sums, MISALIGNMENT)
        + bot.height * twelve_bits(sums, HEIGHTS)
        + bot.centre * twelve_bits(sums, OFF_CENTRE)
        + bot.width * twelve_bits(shapes, WIDTHS)
        + bot.skull_height * twelve_bits(sums, SKULL_SQUARES)
        + bot.space * twelve_bits(shapes, NEARLY_FULL)
    )
    return worth + own_worth(slot, bot, work) if HAS_OWN_TERMS else worth


@routine
def evaluate_leaves(count: int, bot: Record, work: Record, played: int) -> None:
    """Fills `work.worth`."""
    for slot in range(0, count, BATCH):
        grid = leaf_batch(slot, work)
        links = links_of(grid)
        worth = before_combos(slot, grid, links, bot, work, played) + bot.combo * combos(grid, links)
        write_numbers(work.worth, slot, worth)


@inline
def evaluate(position: Position, bot: Record, work: Record, played: int) -> float:
    """One position alone. It takes the place of the first leaf."""
    set_leaf(0, position, bot, work)
    evaluate_leaves(1, bot, work, played)
    return work.worth[0]
