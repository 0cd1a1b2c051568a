"""The pair sequence, a turn and the result: for two players, and for one against a ghost."""

from sim.machine.chance import java_next_int, java_seeded, scrambled
from sim.machine.jit import inline, routine
from sim.machine.records import Record
from sim.puzzle.grid import ILLEGAL, dropped, empty_grid, placed, read_grid, with_skull_rows, write_grid
from sim.puzzle.notation import MOVE_COUNT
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


@routine
def has_a_move(game: Record, seat: int) -> bool:
    grid = read_grid(game.grids, seat)
    for move in range(MOVE_COUNT):
        _, fits = placed(grid, game.pairs[game.turn, 0], game.pairs[game.turn, 1], move)
        if fits:
            return True
    return False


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


# The solo game's stand-in for an enemy has no grid and costs no search, but its skulls fall as an enemy's would. It
# builds for a while and then strikes. Skulls sent to it put that strike off and weaken it, and enough of them bury it.
SOLO_LAST_TURN = 60
BURIED_ROWS = 9
SOONEST_STRIKE, STRIKE_TURNS = 9, 14  # from the start or its last strike
FEWEST_ROWS, MORE_ROWS = 4, 6
DELAY_PER_ROW = 1

Ghost = tuple[int, int, int]  # its luck, the turn of its next strike, and the rows that it has received


@inline
def _draw(luck: int, bound: int) -> int:
    return (luck >> 20 & 0xFFFFFF) % bound


@inline
def new_ghost(seed: int) -> Ghost:
    luck = scrambled(scrambled(seed + 1))
    return scrambled(luck), SOONEST_STRIKE + _draw(luck, STRIKE_TURNS), 0


@inline
def ghost_turn(game: Record, ghost: Ghost, rows_sent: int) -> Ghost:
    luck, due, received = ghost
    if game.turn >= due:
        rows = (FEWEST_ROWS + _draw(luck, MORE_ROWS)) * (BURIED_ROWS - received) // BURIED_ROWS
        write_grid(game.grids, 0, with_skull_rows(read_grid(game.grids, 0), rows))
        luck, due, _ = new_ghost(luck)
        due, received = due + game.turn, max(0, received - 1)  # its own chain clears a row
    game.turn += 1
    return luck, due + DELAY_PER_ROW * rows_sent, received + rows_sent


@inline
def is_decided(game: Record, ghost: Ghost) -> bool:
    return game.dead[0] != 0 or ghost[2] >= BURIED_ROWS or game.turn == SOLO_LAST_TURN


@inline
def solo_score(game: Record, ghost: Ghost) -> float:
    """Burying it is worth 100, and 2 for each turn to spare. Otherwise each row counts, and each turn survived."""
    if ghost[2] >= BURIED_ROWS:
        return 100.0 + 2 * (SOLO_LAST_TURN - game.turn)
    return 5.0 * ghost[2] + game.turn / 4
