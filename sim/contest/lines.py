"""Writing a seat's prompt and reading its answer, in kernels."""

import numpy as np

from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record

SPACE, NEWLINE, MINUS, PLUS, ZERO = b" \n-+0"
END = -1  # in place of a character
TOO_LARGE = 2**31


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
