"""Instructions that numba does not expose. All LLVM details live here.

`Lanes` is a vector of eight 16-bit lanes. LLVM lowers it to whatever the processor has: SSE2, AVX2 or NEON.
`doubled` puts two side by side. Operators and lane-wise functions then work on both at once, and an ordinary `Lanes`
operand applies to each.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

Lanes = Any

_BYTE, _LANE, _INDEX, _WORD, _WHOLE = map(ir.IntType, (8, 16, 32, 64, 128))
_VECTOR = ir.VectorType(_LANE, 8)
_ZERO = ir.Constant(_VECTOR, None)


class _LanesType(types.Type):
    pass


_lanes, _twins, _int = _LanesType("Lanes"), _LanesType("TwinLanes"), types.int64
register_model(_LanesType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_LANE, 16 if kind == _twins else 8))
)


def _instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *operands)` into a function that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        typed = signature, lambda context, builder, _, operands: emit(builder, *operands)
        by_arity = (lambda context: typed, lambda context, a: typed, lambda context, a, b: typed)
        return intrinsic(by_arity[len(signature.args)])

    return define


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    prototype = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(builder.module.declare_intrinsic(name, fnty=prototype), operands)


def _pick(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(order)), list(order)))


def _repeat(builder: Any, number: Any) -> Any:
    return _pick(builder, builder.insert_element(_ZERO, builder.trunc(number, _LANE), _INDEX(0)), _ZERO, [0] * 8)


def _lanewise(emit: Callable[..., Any]) -> Any:
    """Turn `emit(builder, a, b)` into a function of two vectors of either width. `b` may be a number for every lane."""

    def typed(context: Any, a: Any, b: Any) -> Any:
        result, second = _twins if _twins in (a, b) else _lanes, b if isinstance(b, _LanesType) else _int

        def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            vectors = [operands[0], _repeat(builder, operands[1]) if second == _int else operands[1]]
            if result == _twins:
                vectors = [each if each.type.count == 16 else _pick(builder, each, each, range(16)) for each in vectors]
            return emit(builder, *vectors)

        return result(a, second), generate

    return intrinsic(typed)


def _operator(symbol: Any, instruction: str) -> None:
    apply = _lanewise(getattr(ir.IRBuilder, instruction))
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, _LanesType) else None
    )


for _name in ("and_", "or_", "xor", "add", "sub", "mul"):
    _operator(getattr(operator, _name), _name)
_operator(operator.lshift, "shl")
_operator(operator.rshift, "lshr")

repeat = _instruction(_lanes(_int))(_repeat)


def constant(*values: int) -> Any:
    """A function of no arguments that gives these lanes, and zeros after them."""
    return _instruction(_lanes())(lambda builder: ir.Constant(_VECTOR, [*values, *[0] * (8 - len(values))]))


def _lane_shift(by: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector, count = operands[0], operands[0].type.count
        order = [lane - by if 0 <= lane % 8 - by < 8 else count for lane in range(count)]
        return _pick(builder, vector, ir.Constant(vector.type, None), order)

    return intrinsic(lambda context, vector: (vector(vector), generate))


to_next_lane, to_previous_lane = _lane_shift(1), _lane_shift(-1)


@_instruction(_twins(_lanes, _lanes))
def doubled(builder: Any, first: Any, second: Any) -> Any:
    return _pick(builder, first, second, range(16))


@_instruction(_lanes(_twins))
def first_half(builder: Any, twins: Any) -> Any:
    return _pick(builder, twins, twins, range(8))


@_instruction(_lanes(_twins))
def second_half(builder: Any, twins: Any) -> Any:
    return _pick(builder, twins, twins, range(8, 16))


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
    wide = ir.VectorType(_INDEX, first.type.count)
    product = builder.mul(builder.zext(first, wide), builder.zext(second, wide))
    return builder.trunc(builder.lshr(product, ir.Constant(wide, [16] * wide.count)), first.type)


@_instruction(types.boolean(_lanes))
def any_bit(builder: Any, vector: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.bitcast(vector, _WHOLE), _WHOLE(0))


@_instruction(_int(_lanes))
def used_lanes(builder: Any, vector: Any) -> Any:
    """Bit i is set when lane i is not zero."""
    return builder.zext(builder.bitcast(builder.icmp_unsigned("!=", vector, _ZERO), _BYTE), _WORD)


@_instruction(_lanes(_lanes))
def lowest_bit(builder: Any, vector: Any) -> Any:
    whole = builder.bitcast(vector, _WHOLE)
    return builder.bitcast(builder.and_(whole, builder.neg(whole)), _VECTOR)


@_instruction(_lanes(_lanes))
def bits_per_lane(builder: Any, vector: Any) -> Any:
    return _call(builder, "llvm.ctpop.v8i16", _VECTOR, vector)


@_instruction(_int(_lanes))
def lane_sum(builder: Any, vector: Any) -> Any:
    return builder.sext(_call(builder, "llvm.vector.reduce.add.v8i16", _LANE, vector), _WORD)


@_instruction(_int(_lanes, _int))
def word(builder: Any, vector: Any, index: Any) -> Any:
    """Lanes 0-3 or lanes 4-7, as one integer."""
    extracted = builder.extract_element(builder.bitcast(vector, ir.VectorType(_WORD, 2)), index)
    # An empty piece of assembly pins it to a register. Otherwise LLVM moves what follows back into vectors, and
    # pays for an extraction at every use.
    pin = ir.InlineAsm(ir.FunctionType(_WORD, [_WORD]), "", "=r,0")
    return builder.call(pin, [extracted], attrs=["readnone", "nounwind"])


@_instruction(_int(_lanes))
def bit_total(builder: Any, vector: Any) -> Any:
    return builder.trunc(builder.ctpop(builder.bitcast(vector, _WHOLE)), _WORD)


@_instruction(_int(_int))
def popcount(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_instruction(_int(_int))
def trailing_zeros(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


@_instruction(_int(_int, _int))
def rotate_left(builder: Any, bits: Any, by: Any) -> Any:
    return _call(builder, "llvm.fshl.i64", _WORD, bits, bits, by)


@_instruction(_int(_int, _int))
def shift_right(builder: Any, bits: Any, by: Any) -> Any:
    """Fills with zeros, where `>>` would copy the sign."""
    return builder.lshr(bits, by)


@_instruction(_int(_int, _int))
def wrapping_product(builder: Any, first: Any, second: Any) -> Any:
    """numba's own `*` promises LLVM that it never overflows."""
    return builder.mul(first, second)


@_instruction(_int(_int, _int))
def wrapping_sum(builder: Any, first: Any, second: Any) -> Any:
    return builder.add(first, second)


def _slot(context: Any, builder: Any, signature: Any, operands: Sequence[Any]) -> Any:
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    return builder.bitcast(builder.gep(data, [builder.shl(operands[1], _WORD(3))]), _VECTOR.as_pointer())


@intrinsic
def read_lanes(typing_context: Any, array: Any, slot: Any) -> Any:
    """Vector number `slot` of a contiguous uint16 array. Not bounds-checked."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_slot(context, builder, signature, operands), align=2, typ=_VECTOR)

    return _lanes(array, _int), emit


@intrinsic
def write_lanes(typing_context: Any, array: Any, slot: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _slot(context, builder, signature, operands), align=2)

    return types.void(array, _int, _lanes), emit
