"""Joins the plain functions of `own_terms` to the evaluation, which works on batches of bitboards."""

import inspect
from collections.abc import Callable

from params.errors import InputError
from params.puzzle import EVALUATION
from sim.machine.batches import BATCH, Numbers, read_numbers
from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record
from sim.puzzle import own_terms
from sim.puzzle.notation import COLUMNS, ROWS
from sim.puzzle.records import LEAF_SLOTS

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
