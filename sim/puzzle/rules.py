"""The two-player game: the pair sequence, a turn, and the result."""

from sim.machine.chance import java_next_int, java_seeded
from sim.machine.jit import inline, routine
from sim.machine.records import Record
from sim.puzzle.grid import ILLEGAL, dropped, empty_grid, read_grid, with_skull_rows, write_grid
from sim.puzzle.records import LAST_TURN, POINTS_PER_ROW, VISIBLE_PAIRS


@routine
def set_up(game: Record, seed: int) -> None:
    state = java_seeded(seed)
    for index in range(LAST_TURN + VISIBLE_PAIRS):
        for block in range(2):
            state, colour = java_next_int(state, 5)
            game.pairs[index, block] = colour + 1
    game.turn = 0
    for seat in range(2):
        write_grid(game.grids, seat, empty_grid())
        game.scores[seat] = game.dead[seat] = 0


@inline
def rows_earned(score_before: int, points: int) -> int:
    return (score_before % POINTS_PER_ROW + points) // POINTS_PER_ROW


@routine
def play_move(game: Record, seat: int, move: int) -> int:
    """Play one seat's move, where a negative one is a forfeit, and return the skull rows it earns."""
    grid, points = read_grid(game.grids, seat), ILLEGAL
    if move >= 0:
        grid, points = dropped(grid, game.pairs[game.turn, 0], game.pairs[game.turn, 1], move)
    if points == ILLEGAL:
        game.dead[seat] = 1
        return 0
    write_grid(game.grids, seat, grid)
    rows = rows_earned(game.scores[seat], points)
    game.scores[seat] += points
    return rows


@routine
def play_turn(game: Record, first_move: int, second_move: int) -> None:
    """Leaves the position as the players are next shown it, with the skulls fallen."""
    onto_second, onto_first = play_move(game, 0, first_move), play_move(game, 1, second_move)
    write_grid(game.grids, 0, with_skull_rows(read_grid(game.grids, 0), onto_first))
    write_grid(game.grids, 1, with_skull_rows(read_grid(game.grids, 1), onto_second))
    game.turn += 1


@inline
def is_over(game: Record) -> bool:
    return game.dead[0] != 0 or game.dead[1] != 0 or game.turn == LAST_TURN


@inline
def result(game: Record, seat: int) -> int:
    return 0 if game.dead[seat] else max(1, game.scores[seat])
