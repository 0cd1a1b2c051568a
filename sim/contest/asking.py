"""The compiled referee's talk with programs.

It takes the usual case, in which a whole line comes at once. Anything else it hands to `seats.py` as it stands, so time
limits and faults are decided in one place.
"""

import sys
import time

from numba import types

from sim.contest.records import ANSWERED, LONGEST_ANSWER, NOBODY, STDERR_ROOM, TO_ASK, WAITED_FOR
from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record

STDERR_KEPT = STDERR_ROOM // 4
NEWLINE, RETURN = b"\n\r"
STDOUT, STDOUT_EVENTS, STDERR, STDERR_EVENTS = range(4)  # in `polled`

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
