"""`Lanes` is a vector of eight 16-bit lanes. LLVM lowers it to whatever the processor has: SSE2, AVX2 or NEON.

A batch is several of them side by side. Operators and lane-wise functions then work on all at once, and an ordinary
`Lanes` operand applies to each.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from sim.machine.words import (
    BYTE,
    INDEX,
    LANE,
    WORD,
    VectorType,
    broadcast,
    call,
    instruction,
    integer,
    pick,
    reader,
    writer,
)

Lanes = Any

lanes_type = VectorType(LANE, 8)
_VECTOR, _WHOLE = lanes_type.vector, ir.IntType(128)
_ZERO = ir.Constant(_VECTOR, None)

read_lanes, write_lanes = reader(lanes_type, 8), writer(lanes_type, 8)
Batch = Any  # four `Lanes`. With AVX-512 it is one register; elsewhere several, whose work overlaps.
Numbers = Any  # a float for each of the four

BATCH = 4

_batch, _numbers, _words = VectorType(LANE, 8 * BATCH), VectorType(ir.DoubleType(), BATCH), VectorType(WORD, BATCH)
_HALVES = ir.VectorType(WORD, 2 * BATCH)  # a batch, as the low and the high word of each of its four

# Each takes an array and the place of the first of the four.
read_batch, read_words = reader(_batch, 8), reader(_words, 1)
read_numbers, write_numbers = reader(_numbers, 1), writer(_numbers, 1)


def _has_lanes(kind: Any) -> bool:
    return isinstance(kind, VectorType) and kind.vector.element == LANE


def _repeat(builder: Any, number: Any) -> Any:
    return broadcast(builder, builder.trunc(number, LANE), _VECTOR)


def _lanewise(emit: Callable[..., Any]) -> Any:
    """Turn `emit(builder, a, b)` into a function of two vectors of any width. `b` may be a number for every lane."""

    def typed(context: Any, a: Any, b: Any) -> Any:
        second = b if _has_lanes(b) else integer
        result = b if _has_lanes(b) and a == lanes_type else a

        def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            vectors = operands[0], _repeat(builder, operands[1]) if second == integer else operands[1]
            lanes = range(result.vector.count)
            return emit(builder, *(pick(builder, v, v, (lane % v.type.count for lane in lanes)) for v in vectors))

        return result(a, second), generate

    return intrinsic(typed)


def _operator(symbol: Any, name: str) -> None:
    apply = _lanewise(getattr(ir.IRBuilder, name))
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: apply(a, b)) if _has_lanes(a) else None
    )


for _name in ("and_", "or_", "xor", "add", "sub", "mul"):
    _operator(getattr(operator, _name), _name)
_operator(operator.lshift, "shl")
_operator(operator.rshift, "lshr")

repeat = instruction(lanes_type(integer))(_repeat)


def constant(*values: int) -> Any:
    """A function of no arguments that gives these lanes, and zeros after them."""
    return instruction(lanes_type())(lambda builder: ir.Constant(_VECTOR, [*values, *[0] * (8 - len(values))]))


def _lane_shift(by: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector, count = operands[0], operands[0].type.count
        order = [lane - by if 0 <= lane % 8 - by < 8 else count for lane in range(count)]
        return pick(builder, vector, ir.Constant(vector.type, None), order)

    return intrinsic(lambda context, vector: (vector(vector), generate))


to_next_lane, to_previous_lane = _lane_shift(1), _lane_shift(-1)


@_lanewise
def without(builder: Any, vector: Any, removed: Any) -> Any:
    return builder.and_(vector, builder.not_(removed))


@_lanewise
def greater(builder: Any, first: Any, second: Any) -> Any:
    """All ones in each lane where the first is greater, as signed numbers."""
    return builder.sext(builder.icmp_signed(">", first, second), first.type)


@_lanewise
def high_product(builder: Any, first: Any, second: Any) -> Any:
    """The upper half of each lane's product: a right shift by an amount that differs between lanes."""
    wide = ir.VectorType(INDEX, first.type.count)
    product = builder.mul(builder.zext(first, wide), builder.zext(second, wide))
    return builder.trunc(builder.lshr(product, ir.Constant(wide, [16] * wide.count)), first.type)


@intrinsic
def any_bit(typing_context: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        whole = ir.IntType(16 * kind.vector.count)
        return builder.icmp_unsigned("!=", builder.bitcast(operands[0], whole), whole(0))

    return types.boolean(kind), emit


@instruction(integer(lanes_type))
def used_lanes(builder: Any, vector: Any) -> Any:
    """Bit i is set when lane i is not zero."""
    return builder.zext(builder.bitcast(builder.icmp_unsigned("!=", vector, _ZERO), BYTE), WORD)


@instruction(lanes_type(lanes_type))
def lowest_bit(builder: Any, vector: Any) -> Any:
    whole = builder.bitcast(vector, _WHOLE)
    return builder.bitcast(builder.and_(whole, builder.neg(whole)), _VECTOR)


@instruction(lanes_type(lanes_type))
def bits_per_lane(builder: Any, vector: Any) -> Any:
    return call(builder, "llvm.ctpop.v8i16", _VECTOR, vector)


@instruction(integer(lanes_type))
def lane_sum(builder: Any, vector: Any) -> Any:
    return builder.sext(call(builder, "llvm.vector.reduce.add.v8i16", LANE, vector), WORD)


@instruction(integer(lanes_type, integer))
def word(builder: Any, vector: Any, index: Any) -> Any:
    """Lanes 0-3 or lanes 4-7, as one integer."""
    extracted = builder.extract_element(builder.bitcast(vector, ir.VectorType(WORD, 2)), index)
    # An empty piece of assembly pins it to a register. Otherwise LLVM moves what follows back into vectors, and
    # pays for an extraction at every use.
    pin = ir.InlineAsm(ir.FunctionType(WORD, [WORD]), "", "=r,0")
    return builder.call(pin, [extracted], attrs=["readnone", "nounwind"])


@instruction(integer(lanes_type))
def bit_total(builder: Any, vector: Any) -> Any:
    return builder.trunc(builder.ctpop(builder.bitcast(vector, _WHOLE)), WORD)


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
