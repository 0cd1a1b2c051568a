"""The compiled referee's talk with programs: writing a prompt, sending it, and reading the answer."""

import sys
import time

import numpy as np
from numba import types

from sim.contest.records import ANSWERED, LONGEST_ANSWER, NOBODY, STDERR_ROOM, TO_ASK, WAITED_FOR
from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record

SPACE, NEWLINE, RETURN, MINUS, PLUS, ZERO = b" \n\r-+0"
END = -1  # in place of a character
TOO_LARGE = 2**31
STDERR_KEPT = STDERR_ROOM // 4
STDOUT, STDOUT_EVENTS, STDERR, STDERR_EVENTS = range(4)  # in `polled`


def text(words: str) -> Array:
    return np.frombuffer(words.encode(), np.uint8)


@inline
def put(seat: Record, character: int) -> None:
    seat.prompt[np.uint64(seat.prompt_length)] = character
    seat.prompt_length += 1


@routine
def put_digits(seat: Record, number: int) -> None:
    if number < 0:
        put(seat, MINUS)
    size, power = abs(number), 1
    while power * 10 <= size:
        power *= 10
    while power:
        put(seat, ZERO + size // power % 10)
        power //= 10


@inline
def put_number(seat: Record, number: int, after: int) -> None:
    """`after` is the character that follows it. Most numbers have one digit or two."""
    if 0 <= number < 100:
        tens = number // 10
        put(seat, ZERO + tens)
        seat.prompt_length -= 0 if tens else 1
        put(seat, ZERO + number - 10 * tens)
    else:
        put_digits(seat, number)
    put(seat, after)


@inline
def character_at(seat: Record, place: int) -> int:
    return np.int64(seat.answer[place]) if place < seat.answer_length else END  # type: ignore[return-value]


@routine
def number_at(seat: Record, place: int) -> tuple[int, int]:
    """Its value, up to TOO_LARGE, and the place after its digits."""
    number = 0
    while ZERO <= character_at(seat, place) <= ZERO + 9:
        number = min(TOO_LARGE, 10 * number + character_at(seat, place) - ZERO)
        place += 1
    return number, place


if sys.platform == "win32":

    @routine
    def exchange(seat: Record) -> None:
        """Its pipes cannot be polled, so no seat is wired."""

else:
    MONOTONIC = time.CLOCK_MONOTONIC
    _transfer = types.int64(types.int32, types.uintp, types.int64)
    c_read, c_write = types.ExternalFunction("read", _transfer), types.ExternalFunction("write", _transfer)
    c_poll = types.ExternalFunction("poll", types.int32(types.uintp, types.int64, types.int32))
    c_clock = types.ExternalFunction("clock_gettime", types.int32(types.int32, types.uintp))

    @inline
    def seconds_now(seat: Record) -> float:
        c_clock(MONOTONIC, seat.now.ctypes.data)
        return seat.now[0] + 1e-9 * seat.now[1]

    @routine
    def drain_stderr(seat: Record) -> int:
        """Only its end is kept. Returns what `read` does."""
        if seat.stderr_length > STDERR_ROOM // 2:
            for place in range(STDERR_KEPT):
                seat.stderr[place] = seat.stderr[seat.stderr_length - STDERR_KEPT + place]
            seat.stderr_length = STDERR_KEPT
        free = seat.stderr[seat.stderr_length :]
        count = c_read(seat.polled[STDERR], free.ctypes.data, len(free))
        seat.stderr_length += max(0, count)
        return count

    @routine
    def has_answered(seat: Record, began: float) -> bool:
        """With one line and no more. A bot's stderr would wake the referee at every word, so it is watched only
        while it floods."""
        watched = 1
        while seconds_now(seat) - began < seat.patience:
            c_poll(seat.polled.ctypes.data, watched, 1)
            if not seat.polled[STDOUT_EVENTS] >> 16:
                watched = 2 if drain_stderr(seat) >= seat.flood else 1
                continue
            free = seat.answer[seat.answer_length :]
            count = c_read(seat.polled[STDOUT], free.ctypes.data, len(free))
            if count <= 0:
                return False
            seat.answer_length += count
            for place in range(count):
                if free[place] == NEWLINE:
                    return place == count - 1
            if seat.answer_length == LONGEST_ANSWER:
                return False
        return False

    @routine
    def exchange(seat: Record) -> None:
        began = seconds_now(seat)
        seat.state, seat.answer_length = WAITED_FOR, 0
        seat.sent = max(0, c_write(seat.input, seat.prompt.ctypes.data, seat.prompt_length))
        is_answered = seat.sent == seat.prompt_length and has_answered(seat, began)
        seat.waited = min(seat.patience, seconds_now(seat) - began)  # any more was a pause of this process
        if is_answered:
            while drain_stderr(seat) >= seat.flood and seconds_now(seat) - began < seat.patience:
                pass
            seat.state = ANSWERED
            seat.seconds_left -= seat.waited
            seat.answer_length -= 1
            if seat.answer_length and seat.answer[seat.answer_length - 1] == RETURN:
                seat.answer_length -= 1


@routine
def seat_for_python(seats: Array) -> int:
    """Asks the seats in turn, so that a game needs one core, until one is not wired or does not simply answer."""
    for number in range(len(seats)):
        seat = seats[number]
        if seat.state == TO_ASK and seat.is_wired and seat.seconds_left > seat.patience:
            exchange(seat)
        if seat.state in (TO_ASK, WAITED_FOR):
            return number
    return NOBODY
