"""When to stop building and play the highest-scoring move."""

from sim.machine.jit import inline, routine
from sim.machine.lanes import bit_total
from sim.machine.records import Record
from sim.machine.words import trailing_zeros
from sim.puzzle.grid import ILLEGAL, Grid, distinct_moves, dropped, free_cells, read_grid, skulls, write_grid
from sim.puzzle.notation import NO_MOVE


@routine
def biggest_move(grid: Grid, a: int, b: int) -> tuple[int, int]:
    """The highest-scoring move and its points; ILLEGAL points when nothing fits."""
    best, most = 0, ILLEGAL
    moves = distinct_moves(a, b)
    while moves:
        move = trailing_zeros(moves)
        moves &= moves - 1
        _, points = dropped(grid, a, b, move)
        if points > most:
            best, most = move, points
    return best, most


@routine
def threatens(enemy: Grid, bot: Record, work: Record) -> bool:
    """Whether one of the enemy's next `enemy_depth` moves can score above the defence threshold."""
    write_grid(work.grids, 0, enemy)
    work.untried[0] = distinct_moves(work.queue[0, 0], work.queue[0, 1])
    level = 0 if bot.enemy_depth else -1
    while level >= 0:
        moves = work.untried[level]
        if not moves:
            level -= 1
            continue
        work.untried[level] = moves & (moves - 1)
        a, b = work.queue[level, 0], work.queue[level, 1]
        after, points = dropped(read_grid(work.grids, level), a, b, trailing_zeros(moves))
        if points > bot.strike_defence_enemy:
            return True
        if points != ILLEGAL and level + 1 < bot.enemy_depth:
            level += 1
            write_grid(work.grids, level, after)
            work.untried[level] = distinct_moves(work.queue[level, 0], work.queue[level, 1])
    return False


@inline
def worth_striking(points: int, own: Grid, enemy: Grid, bot: Record, work: Record) -> bool:
    normal = points > bot.strike_points
    skull = points > bot.strike_skull_points and bit_total(skulls(own)) >= bot.strike_skull_count
    space = points > bot.strike_space_points and free_cells(own) < bot.strike_space_cells
    fatal = bot.strike_fatal != 0 and points >= (free_cells(enemy) + 1) * bot.strike_fatal_per_cell
    return normal or skull or space or fatal or (points > bot.strike_defence_points and threatens(enemy, bot, work))


@routine
def strike(own: Grid, enemy: Grid, bot: Record, work: Record) -> int:
    """The move to strike with, or NO_MOVE."""
    move, points = biggest_move(own, work.queue[0, 0], work.queue[0, 1])
    return move if worth_striking(points, own, enemy, bot, work) else NO_MOVE
