"""Random numbers: the referees' generator for set-up, and a fast one for the bots."""

from sim.machine.jit import inline
from sim.machine.records import Record
from sim.machine.words import shift_right, wrapping_product, wrapping_sum

JAVA_MULTIPLIER = 0x5DEECE66D
JAVA_MASK = (1 << 48) - 1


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
