"""The write-up's search: every line of the next few pairs."""

import numpy as np

from sim.machine.chance import random_fraction, scrambled
from sim.machine.jit import inline, routine
from sim.machine.lanes import BATCH, any_above, read_numbers, write_numbers
from sim.machine.records import Record
from sim.machine.words import popcount, trailing_zeros
from sim.puzzle.census import Position, moved, position_of
from sim.puzzle.evaluation import before_combos, combos, evaluate, most_combos
from sim.puzzle.grid import ALL_MOVES, ILLEGAL, LANDINGS, Grid, distinct_moves, links_of, read_grid, write_grid
from sim.puzzle.leaves import expand, leaf_batch, seen_before
from sim.puzzle.notation import COLUMNS, NO_MOVE
from sim.puzzle.records import LEVELS, VISIBLE_PAIRS

# By first and last column: the set of moves that stay between them.
MOVES_BETWEEN = np.array(
    [
        [
            sum(
                1 << move for move, row in enumerate(LANDINGS.tolist()) if first <= min(row[:2]) <= max(row[:2]) <= last
            )
            for last in range(COLUMNS)
        ]
        for first in range(COLUMNS)
    ]
)
DOOMED = -1e15  # the value of a line that ends early because nothing fits; longer ones are a little better


@inline
def moves_at(level: int, allowed: int, work: Record) -> int:
    return allowed & distinct_moves(work.queue[level, 0], work.queue[level, 1])


@inline
def affordable_depth(depth: int, allowed: int, bot: Record, work: Record) -> int:
    lines = 1
    for level in range(depth):
        lines *= popcount(moves_at(level, allowed, work))
        if level and lines > bot.positions:
            return level
    return depth


@inline
def push(position: Position, level: int, total: int, allowed: int, work: Record) -> None:
    write_grid(work.grids, level, position[0])
    work.censuses[level, 0], work.censuses[level, 1] = position[1]
    work.untried[level], work.totals[level] = moves_at(level, allowed, work), total


@inline
def opens_at_random(played: int, positions: int, bot: Record, work: Record) -> bool:
    if played == VISIBLE_PAIRS or positions >= bot.positions:
        return False
    chance = bot.prune_good if work.values[played] > work.values[played - 1] else bot.prune_bad
    return random_fraction(work) * played < chance


@inline
def line_tag(total: int, level: int) -> int:
    """Scrambled, so that it cannot cancel a grid's blocks; and negative first, so that it cannot cancel a stamp."""
    return scrambled(~(total * LEVELS + level))


@inline
def earned(points: int, total: int, bot: Record) -> float:
    return bot.mix_points * points + bot.mix_total_points * total


@inline
def best_last_move(parent: Position, level: int, floor: float, bot: Record, work: Record) -> tuple[int, float]:
    """The best way to end a line and its value, if that is above `floor`; otherwise NO_MOVE and `floor`."""
    at, best = np.uint64(level), NO_MOVE
    count = expand(parent, work.queue[at, 0], work.queue[at, 1], work.untried[at], bot, work)
    work.leaves += count
    for slot in range(count):
        work.earned[slot] = earned(work.points[slot], work.totals[at] + work.points[slot], bot)
    for slot in range(0, count, BATCH):
        grid = leaf_batch(slot, work)
        links, so_far = links_of(grid), read_numbers(work.earned, slot)
        partial = before_combos(slot, grid, links, bot, work, level + 1)
        # Most lines fall short even with every combo they might have, and skip that term.
        if not bot.exhaustive:
            at_most = so_far + bot.mix_position * (partial + max(0.0, bot.combo) * most_combos(grid, links))
            if not any_above(at_most, floor):
                continue
        values = so_far + bot.mix_position * (partial + bot.combo * combos(grid, links))
        if any_above(values, floor):
            write_numbers(work.worth, slot, values)
            for leaf in range(slot, min(count, slot + BATCH)):
                if work.worth[leaf] > floor:
                    best, floor = work.moves[leaf], work.worth[leaf]
    return best, floor


@routine
def best_first_move(grid: Grid, depth: int, allowed: int, bot: Record, work: Record) -> int:
    depth = affordable_depth(depth, allowed, bot, work)
    best, best_value, first = NO_MOVE, -np.inf, NO_MOVE
    level = positions = 0
    work.stamp += 1
    root = position_of(grid, bot)
    push(root, 0, 0, allowed, work)
    if bot.prune_random:
        work.values[0] = bot.mix_position * evaluate(root, bot, work, 0)
    while level >= 0:
        at, played = np.uint64(level), level + 1
        parent = read_grid(work.grids, level), (work.censuses[at, 0], work.censuses[at, 1])
        moves, deeper = work.untried[at], False
        if played == depth and not bot.prune_random:
            move, best_value = best_last_move(parent, level, best_value, bot, work)
            if move != NO_MOVE:
                best = first if level else move
            moves = 0
        while moves and not deeper:
            move = trailing_zeros(moves)
            moves &= moves - 1
            after, points = moved(parent, work.queue[at, 0], work.queue[at, 1], move, bot)
            if points == ILLEGAL:
                continue
            first = first if level else move
            positions += 1
            total, value, deeper = work.totals[at] + points, DOOMED + played, played < depth
            if bot.prune_random:
                reached = earned(points, total, bot) + bot.mix_position * evaluate(after, bot, work, played)
                work.values[np.uint64(played)] = reached
                if not deeper:
                    value, deeper = reached, opens_at_random(played, positions, bot, work)
            elif not bot.exhaustive and seen_before(after[0], line_tag(total, level), work):
                continue
            if value > best_value:
                best, best_value = first, value
            if deeper:
                push(after, played, total, allowed, work)
        work.untried[at] = moves
        level += 1 if deeper else -1
    return best


@routine
def depth_first_move(grid: Grid, turn: int, bot: Record, work: Record) -> int:
    if turn < bot.opening_turns:
        allowed = MOVES_BETWEEN[bot.opening_first_column, bot.opening_last_column]
        move = best_first_move(grid, bot.opening_depth, allowed, bot, work)
        if move != NO_MOVE:
            return move
    return best_first_move(grid, bot.search_depth, ALL_MOVES, bot, work)
