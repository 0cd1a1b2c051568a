"""Random numbers: the referees' generator for set-up, and a fast one for the bots."""

import numpy as np

from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record
from sim.machine.words import shift_right, wrapping_product, wrapping_sum

JAVA_MULTIPLIER = 0x5DEECE66D
JAVA_MASK = (1 << 48) - 1
TWISTER_WORDS = 624


@inline
def java_seeded(seed: int) -> int:
    """The state of `java.util.Random(seed)`."""
    return (seed ^ JAVA_MULTIPLIER) & JAVA_MASK


@inline
def java_next_int(state: int, bound: int) -> tuple[int, int]:
    """The next state and `nextInt(bound)`."""
    while True:
        state = wrapping_sum(wrapping_product(state, JAVA_MULTIPLIER), 11) & JAVA_MASK
        bits = state >> 17
        if bound & (bound - 1) == 0:
            return state, (bound * bits) >> 31
        if bits - bits % bound + bound <= 1 << 31:
            return state, bits % bound


@routine
def twister_word(state: Array) -> int:
    """The Mersenne Twister of Matsumoto and Nishimura. The state is its words, and then the place of the next one."""
    if state[TWISTER_WORDS] >= TWISTER_WORDS:
        for place in range(TWISTER_WORDS):
            joined = (state[place] & 0x80000000) | (state[(place + 1) % TWISTER_WORDS] & 0x7FFFFFFF)
            state[place] = state[(place + 397) % TWISTER_WORDS] ^ (joined >> 1) ^ (0x9908B0DF if joined & 1 else 0)
        state[TWISTER_WORDS] = 0
    word = np.int64(state[state[TWISTER_WORDS]])
    state[TWISTER_WORDS] += 1
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18  # type: ignore[return-value]


@routine
def python_shuffle(state: Array, items: Array) -> None:
    """As `random.Random.shuffle` does from the numbers of that `getstate`."""
    for last in range(len(items) - 1, 0, -1):
        bits = 1
        while (last + 1) >> bits:
            bits += 1
        other = last + 1
        while other > last:
            other = twister_word(state) >> (32 - bits)
        items[last], items[other] = items[other], items[last]


@inline
def scrambled(bits: int) -> int:
    bits = wrapping_product(bits ^ shift_right(bits, 31), 0x2545F4914F6CDD1D)
    return bits ^ shift_right(bits, 29)


@inline
def random_bits(owner: Record) -> int:
    """32 random bits: the upper half of a 64-bit linear congruential generator kept in `owner.random`."""
    owner.random = wrapping_sum(wrapping_product(owner.random, 6364136223846793005), 1442695040888963407)
    return shift_right(owner.random, 32)


@inline
def random_below(owner: Record, bound: int) -> int:
    return (random_bits(owner) * bound) >> 32


@inline
def random_fraction(owner: Record) -> float:
    return random_bits(owner) * 2.0**-32
