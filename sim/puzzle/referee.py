"""The contest's text protocol from the referee's side, compiled."""

import numpy as np
from numba import carray

from sim.contest.asking import (
    END,
    MINUS,
    NEWLINE,
    PLUS,
    SPACE,
    ZERO,
    character_at,
    number_at,
    put,
    put_number,
    seat_for_python,
    text,
)
from sim.contest.records import ANSWERED, ASK, NOBODY, NOT_ASKED, OVER, PLAY_TURN, SEAT, START, TO_ASK, WRITE_PROMPTS
from sim.machine.jit import routine
from sim.machine.records import Array, Pointer, Record
from sim.puzzle.notation import COLUMNS, NO_MOVE, ROWS, SYMBOLS, move_number
from sim.puzzle.records import GAME, VISIBLE_PAIRS
from sim.puzzle.rules import has_a_move, is_over, play_turn, result, set_up

CHARACTERS = text(SYMBOLS)
MOVE_NUMBERS = np.array([[move_number(column, rotation) for rotation in range(4)] for column in range(COLUMNS)])
MOST_DIGITS = 9
USUAL_ROTATION = 3


@routine
def write_prompts(game: Record, seats: Array) -> None:
    for number in range(2):
        seat = seats[number]
        seat.state, seat.prompt_length = NOT_ASKED, 0
        if not has_a_move(game, number):  # any answer would lose, and many bots then crash or say nothing
            continue
        seat.state = TO_ASK
        for index in range(game.turn, game.turn + VISIBLE_PAIRS):
            put_number(seat, game.pairs[index, 0], SPACE)
            put_number(seat, game.pairs[index, 1], NEWLINE)
        for side in (number, 1 - number):
            put_number(seat, game.scores[side], NEWLINE)
            for height in range(ROWS - 1, -1, -1):
                for column in range(COLUMNS):
                    code = np.int64(0)
                    for digit in range(3):
                        code |= (np.int64(game.grids[side, 8 * digit + column]) >> height & 1) << digit
                    put(seat, CHARACTERS[code])
                put(seat, NEWLINE)


@routine
def heard_move(seat: Record) -> int:
    """A column, and then perhaps a rotation and a message. A rotation that cannot be read is the usual one."""
    if seat.state == NOT_ASKED:
        return NO_MOVE
    sign = character_at(seat, 0)
    first_digit = 1 if sign in (MINUS, PLUS) else 0
    column, place = number_at(seat, first_digit)
    has_column = 0 < place - first_digit <= MOST_DIGITS and character_at(seat, place) in (SPACE, END)
    if seat.state != ANSWERED or not has_column:
        seat.is_disqualified = True
        return NO_MOVE
    while character_at(seat, place) == SPACE:
        place += 1
    rotation = character_at(seat, place) - ZERO
    if not 0 <= rotation <= 3 or character_at(seat, place + 1) not in (SPACE, END):
        rotation = USUAL_ROTATION
    is_on_the_grid = column < COLUMNS and (sign != MINUS or column == 0)
    return MOVE_NUMBERS[column, rotation] if is_on_the_grid else NO_MOVE


def referee(order: int, seed: int, games: Pointer, seat_records: Pointer) -> int:
    """For `sim.machine.native`. The orders are those of `sim.contest.records`."""
    game, seats = carray(games, 1, GAME)[0], carray(seat_records, 2, SEAT)
    if order == START:
        set_up(game, seed)
    while order not in (START, WRITE_PROMPTS):
        waited_for = NOBODY if order == PLAY_TURN else seat_for_python(seats)
        if waited_for != NOBODY or order == ASK:
            return waited_for
        play_turn(game, heard_move(seats[0]), heard_move(seats[1]))
        if is_over(game):
            seats[0].result, seats[1].result = result(game, 0), result(game, 1)
            return OVER
        if order == PLAY_TURN:
            break
        write_prompts(game, seats)
    write_prompts(game, seats)
    return NOBODY
