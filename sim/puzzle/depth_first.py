"""The write-up's search: every line of the next few pairs."""

import numpy as np

from sim.chance import random_fraction
from sim.jit import inline, routine
from sim.machine import popcount, trailing_zeros
from sim.puzzle.census import Position, moved, position_of
from sim.puzzle.evaluation import before_combos, combos, most_combos
from sim.puzzle.grid import ALL_MOVES, ILLEGAL, LANDINGS, Grid, distinct_moves, read_grid, write_grid
from sim.puzzle.notation import COLUMNS, NO_MOVE
from sim.puzzle.records import VISIBLE_PAIRS
from sim.records import Record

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
    work.censuses[level, 0], work.censuses[level, 1] = position[2]
    work.untried[level], work.totals[level] = moves_at(level, allowed, work), total


@inline
def opens_at_random(played: int, positions: int, bot: Record, work: Record) -> bool:
    if played == VISIBLE_PAIRS or positions >= bot.positions:
        return False
    chance = bot.prune_good if work.values[played] > work.values[played - 1] else bot.prune_bad
    return random_fraction(work) * played < chance


@inline
def line_value(
    position: Position, points: int, total: int, played: int, floor: float, bot: Record, work: Record
) -> float:
    """Exact if it is above `floor`. Most lines fall short even with every combo they might have, and skip that term."""
    grid, links, _ = position
    earned, partial = bot.mix_points * points + bot.mix_total_points * total, before_combos(position, bot, work, played)
    if earned + bot.mix_position * (partial + max(0.0, bot.combo) * most_combos(grid, links)) <= floor:
        return floor
    return earned + bot.mix_position * (partial + bot.combo * combos(grid, links))


@routine
def best_first_move(grid: Grid, depth: int, allowed: int, bot: Record, work: Record) -> int:
    depth = affordable_depth(depth, allowed, bot, work)
    best, best_value, first = NO_MOVE, -np.inf, NO_MOVE
    level = positions = 0
    exact = bot.exhaustive | bot.prune_random
    root = position_of(grid, bot)
    push(root, 0, 0, allowed, work)
    if bot.prune_random:
        work.values[0] = line_value(root, 0, 0, 0, -np.inf, bot, work)
    while level >= 0:
        at, played = np.uint64(level), level + 1
        grid, census = read_grid(work.grids, level), (work.censuses[at, 0], work.censuses[at, 1])
        moves, deeper = work.untried[at], False
        while moves and not deeper:
            move = trailing_zeros(moves)
            moves &= moves - 1
            after, points = moved(grid, census, work.queue[at, 0], work.queue[at, 1], move, bot)
            if points == ILLEGAL:
                continue
            first = first if level else move
            positions += 1
            total, value, deeper = work.totals[at] + points, DOOMED + played, played < depth
            if not deeper or bot.prune_random:
                reached = line_value(after, points, total, played, -np.inf if exact else best_value, bot, work)
                work.values[np.uint64(played)] = reached
                if not deeper:
                    value, deeper = reached, bot.prune_random != 0 and opens_at_random(played, positions, bot, work)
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
