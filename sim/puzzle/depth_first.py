"""The write-up's search: every line of the next few pairs."""

import numpy as np

from sim.chance import random_fraction
from sim.jit import Record, inline, routine
from sim.machine import popcount, trailing_zeros
from sim.puzzle.evaluation import evaluate
from sim.puzzle.grid import ALL_MOVES, COLUMNS, ILLEGAL, LANDINGS, Grid, distinct_moves, dropped, read_grid, write_grid
from sim.puzzle.records import VISIBLE_PAIRS
from sim.puzzle.strikes import NO_MOVE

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
def line_value(grid: Grid, points: int, total: int, played: int, bot: Record, work: Record) -> float:
    return bot.mix_points * points + bot.mix_total_points * total + bot.mix_position * evaluate(grid, bot, work, played)


@routine
def best_first_move(grid: Grid, depth: int, allowed: int, bot: Record, work: Record) -> int:
    depth = affordable_depth(depth, allowed, bot, work)
    best, best_value, first = NO_MOVE, -np.inf, NO_MOVE
    level = positions = 0
    write_grid(work.grids, 0, grid)
    work.untried[0], work.totals[0] = moves_at(0, allowed, work), 0
    if bot.prune_random:
        work.values[0] = line_value(grid, 0, 0, 0, bot, work)
    while level >= 0:
        moves = work.untried[level]
        if not moves:
            level -= 1
            continue
        work.untried[level] = moves & (moves - 1)
        move = trailing_zeros(moves)
        after, points = dropped(read_grid(work.grids, level), work.queue[level, 0], work.queue[level, 1], move)
        if points == ILLEGAL:
            continue
        first = first if level else move
        played, total = level + 1, work.totals[level] + points
        positions += 1
        value, deeper = DOOMED + played, played < depth
        if not deeper or bot.prune_random:
            work.values[played] = line_value(after, points, total, played, bot, work)
        if not deeper:
            value = work.values[played]
            if bot.prune_random and played < VISIBLE_PAIRS and positions < bot.positions:
                chance = bot.prune_good if value > work.values[level] else bot.prune_bad
                deeper = random_fraction(work) * played < chance
        if value > best_value:
            best, best_value = first, value
        if deeper:
            level = played
            write_grid(work.grids, level, after)
            work.untried[level], work.totals[level] = moves_at(level, allowed, work), total
    return best


@routine
def depth_first_move(grid: Grid, turn: int, bot: Record, work: Record) -> int:
    if turn < bot.opening_turns:
        allowed = MOVES_BETWEEN[bot.opening_first_column, bot.opening_last_column]
        move = best_first_move(grid, bot.opening_depth, allowed, bot, work)
        if move != NO_MOVE:
            return move
    return best_first_move(grid, bot.search_depth, ALL_MOVES, bot, work)
