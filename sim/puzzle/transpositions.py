"""Noticing a grid that a search has already reached by other moves. Changing `work.stamp` forgets them all."""

from sim.machine.chance import scrambled
from sim.machine.jit import inline
from sim.machine.lanes import word
from sim.machine.records import Record
from sim.puzzle.grid import Grid
from sim.puzzle.records import SEEN_SLOTS


@inline
def seen_before(grid: Grid, tag: int, work: Record) -> bool:
    """`tag` holds whatever else must be equal. A newer grid can push an older one out."""
    key = scrambled(work.stamp) ^ tag
    for plane in grid:
        key = scrambled(scrambled(key ^ word(plane, 0)) ^ word(plane, 1))
    slot = key & (SEEN_SLOTS - 1)
    known, work.seen[slot] = work.seen[slot] == key, key
    return known
