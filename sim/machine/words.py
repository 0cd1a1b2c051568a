"""How an instruction is written, and those on 64-bit integers."""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

BYTE, LANE, INDEX, WORD = map(ir.IntType, (8, 16, 32, 64))
integer = types.int64


class VectorType(types.Type):
    """A numba type whose values stay in vector registers."""

    def __init__(self, element: Any, count: int) -> None:
        self.vector = ir.VectorType(element, count)
        super().__init__(str(self.vector))


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *operands)` into a function that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        typed = signature, lambda context, builder, _, operands: emit(builder, *operands)
        by_arity = (lambda context: typed, lambda context, a: typed, lambda context, a, b: typed)
        return intrinsic(by_arity[len(signature.args)])

    return define


def call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    prototype = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(builder.module.declare_intrinsic(name, fnty=prototype), operands)


def pick(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    """Elements by number, counting on from the first vector into the second."""
    numbers = list(order)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INDEX, len(numbers)), numbers))


def broadcast(builder: Any, value: Any, vector_type: Any) -> Any:
    zero = ir.Constant(vector_type, None)
    return pick(builder, builder.insert_element(zero, value, INDEX(0)), zero, [0] * vector_type.count)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector_type: Any) -> Any:
    """Of the vector that starts at an element of a contiguous array. Not bounds-checked."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector_type.as_pointer())


def reader(kind: VectorType, stride: int) -> Any:
    """A function of an array and `index`, which gives the vector that starts at element `stride * index`."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        index = builder.mul(operands[1], WORD(stride))
        pointer = address(context, builder, signature.args[0], operands[0], index, kind.vector)
        return builder.load(pointer, align=2, typ=kind.vector)

    return intrinsic(lambda context, array, index: (kind(array, integer), emit))


def writer(kind: VectorType, stride: int) -> Any:
    """The reverse of `reader`; the vector is the last argument."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        index = builder.mul(operands[1], WORD(stride))
        pointer = address(context, builder, signature.args[0], operands[0], index, kind.vector)
        builder.store(operands[2], pointer, align=2)

    return intrinsic(lambda context, array, index, vector: (types.void(array, integer, kind), emit))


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
