"""Bitboard helpers. Boards are int64, so right shifts must be logical."""

from numba import njit, types
from numba.extending import intrinsic

compiled = njit(cache=True, nogil=True)


@intrinsic
def count(context, bits):  # type: ignore[no-untyped-def]
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@compiled
def shifted(bits: int, by: int) -> int:
    return bits << by if by > 0 else (bits >> -by) & ~(-1 << (64 + by))


@compiled
def next_random(state: int) -> int:
    state = (state ^ shifted(state, -31)) * 0x2545F4914F6CDD1D + 0x14057B7EF767814F
    return state ^ shifted(state, -29)


@compiled
def noise(state: int) -> float:
    """From 0 to 1."""
    return shifted(state, -11) * 2.0**-53


def signed(bits: int) -> int:
    return bits - (bits >> 63 << 64)
