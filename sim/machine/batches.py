"""A `Batch` is four `Lanes` side by side, and `Numbers` is a float for each of the four.

With AVX-512 a batch is one register. Elsewhere it is several, whose work overlaps.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from sim.machine.emit import LANE, WORD, VectorType, broadcast, call, instruction, integer, pick, reader, writer

Batch = Any
Numbers = Any

BATCH = 4

_batch, _numbers, _words = VectorType(LANE, 8 * BATCH), VectorType(ir.DoubleType(), BATCH), VectorType(WORD, BATCH)
_HALVES = ir.VectorType(WORD, 2 * BATCH)  # a batch, as the low and the high word of each of its four

# Each takes an array and the place of the first of the four.
read_batch, read_words = reader(_batch, 8), reader(_words, 1)
read_numbers, write_numbers = reader(_numbers, 1), writer(_numbers, 1)


def _arithmetic(symbol: Any, name: str) -> None:
    """Either operand may be an ordinary number. Each result is rounded exactly as that of single floats is."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector = _numbers.vector
        return getattr(builder, name)(*(v if v.type == vector else broadcast(builder, v, vector) for v in operands))

    @intrinsic
    def apply(context: Any, a: Any, b: Any) -> Any:
        return _numbers(*(kind if kind == _numbers else types.float64 for kind in (a, b))), emit

    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: apply(a, b)) if _numbers in (a, b) else None
    )


_arithmetic(operator.add, "fadd")
_arithmetic(operator.mul, "fmul")


def _as_numbers(builder: Any, words: Any) -> Any:
    """AVX2 cannot convert 64-bit integers. A small one, put in the low bits of the float 2**52, adds itself to it."""
    offset = ir.Constant(_numbers.vector, [2.0**52] * BATCH)
    return builder.fsub(builder.bitcast(builder.or_(words, builder.bitcast(offset, words.type)), offset.type), offset)


@instruction(_numbers(_words, integer))
def twelve_bits(builder: Any, words: Any, lowest: Any) -> Any:
    shifted = builder.lshr(words, broadcast(builder, lowest, words.type))
    return _as_numbers(builder, builder.and_(shifted, ir.Constant(words.type, [0xFFF] * BATCH)))


@instruction(_numbers(_batch))
def bit_totals(builder: Any, batch: Any) -> Any:
    counts = call(builder, f"llvm.ctpop.v{2 * BATCH}i64", _HALVES, builder.bitcast(batch, _HALVES))
    low, high = (pick(builder, counts, counts, range(half, 2 * BATCH, 2)) for half in range(2))
    return _as_numbers(builder, builder.add(low, high))


@instruction(_batch(_batch))
def lowest_bits(builder: Any, batch: Any) -> Any:
    """The lowest bit of each of the four."""
    words, zero = builder.bitcast(batch, _HALVES), ir.Constant(_HALVES, None)
    below = pick(builder, words, zero, (at - 1 if at % 2 else 2 * BATCH for at in range(2 * BATCH)))
    lowest = builder.select(builder.icmp_unsigned("==", below, zero), builder.and_(words, builder.neg(words)), zero)
    return builder.bitcast(lowest, batch.type)


@instruction(types.boolean(_numbers, types.float64))
def any_above(builder: Any, numbers: Any, floor: Any) -> Any:
    above, bits = builder.fcmp_ordered(">", numbers, broadcast(builder, floor, numbers.type)), ir.IntType(BATCH)
    return builder.icmp_unsigned("!=", builder.bitcast(above, bits), bits(0))
