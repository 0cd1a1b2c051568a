"""The solo game's stand-in for an enemy. It has no grid and costs no search, but its skulls fall as an enemy's would.

It builds for a while and then strikes. Skulls sent to it put that strike off and weaken it, and enough of them bury it.
"""

from sim.machine.chance import scrambled
from sim.machine.jit import inline
from sim.machine.records import Record
from sim.puzzle.grid import read_grid, with_skull_rows, write_grid

LAST_TURN = 60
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
    return game.dead[0] != 0 or ghost[2] >= BURIED_ROWS or game.turn == LAST_TURN


@inline
def solo_score(game: Record, ghost: Ghost) -> float:
    """Burying it is worth 100, and 2 for each turn to spare. Otherwise each row counts, and each turn survived."""
    if ghost[2] >= BURIED_ROWS:
        return 100.0 + 2 * (LAST_TURN - game.turn)
    return 5.0 * ghost[2] + game.turn / 4
