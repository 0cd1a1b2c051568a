"""Instructions on 64-bit integers."""

from typing import Any

from llvmlite import ir

from sim.machine.emit import WORD, call, instruction, integer


@instruction(integer(integer))
def popcount(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@instruction(integer(integer))
def trailing_zeros(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


@instruction(integer(integer, integer))
def rotate_left(builder: Any, bits: Any, by: Any) -> Any:
    return call(builder, "llvm.fshl.i64", WORD, bits, bits, by)


@instruction(integer(integer, integer))
def shift_right(builder: Any, bits: Any, by: Any) -> Any:
    """Fills with zeros, where `>>` would copy the sign."""
    return builder.lshr(bits, by)


@instruction(integer(integer, integer))
def wrapping_product(builder: Any, first: Any, second: Any) -> Any:
    """numba's own `*` promises LLVM that it never overflows."""
    return builder.mul(first, second)


@instruction(integer(integer, integer))
def wrapping_sum(builder: Any, first: Any, second: Any) -> Any:
    return builder.add(first, second)
