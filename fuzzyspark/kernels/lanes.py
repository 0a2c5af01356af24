"""`Lanes`: a 512-bit value for kernels, one bit for each string of a strip.

It has `&`, `|`, `^` and `~`. The compiler keeps it in whatever vector registers the processor has.
"""

import operator
import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # callers leave out the first argument, which its type hints do not know

WORDS = 8
WIDTH = 64 * WORDS
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _VECTOR)


_LANES = Lanes()


def allocate_bitmaps(rows: int) -> np.ndarray:
    """Zeroed memory for `rows` values, as flat words, aligned to cache lines."""
    memory = np.zeros(rows * WORDS + 8, np.uint64)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + rows * WORDS]


def locate(context: Any, builder: Any, signature: Any, args: Any, unit: Any = _VECTOR) -> Any:
    """Emits the address of element `args[1]` of the array `args[0]`, read as elements of type `unit`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, unit.as_pointer()), [args[1]])


def broadcast(builder: Any, value: Any) -> Any:
    """Emits a vector that has this value in each of `WORDS` places."""
    first = builder.insert_element(ir.VectorType(value.type, WORDS)(None), value, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WORDS)(None))


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(locate(context, builder, signature, args), align=8)

    return _LANES(table, types.int64), emit


@intrinsic
def load_at(_: Any, table: Any, word: Any) -> Any:
    """As `load`, but from a position in words, which spares the processor a multiplication."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = locate(context, builder, signature, args, _WORD)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _LANES(table, types.int64), emit


@intrinsic
def load_word(_: Any, table: Any, byte: Any) -> Any:
    """Eight elements of an array of bytes, the first one lowest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = locate(context, builder, signature, args, ir.IntType(8))
        word = builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)
        return word if sys.byteorder == "little" else builder.bswap(word)

    return types.uint64(table, types.int64), emit


@intrinsic
def select_close_sets(_: Any, table: Any, word: Any, own: Any, only_own: Any, only_other: Any) -> Any:
    """Bit 2n is set if both halves of `table[word + n]` are close to those of `own`, for `WORDS` words.

    They are close if no more bits are set in just one of them than that half of its limit allows.
    """
    halves = ir.VectorType(ir.IntType(32), 2 * WORDS)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = locate(context, builder, signature, args, _WORD)
        other = builder.load(builder.bitcast(address, halves.as_pointer()), align=8)
        ours, *limits = (builder.bitcast(broadcast(builder, each), halves) for each in args[2:])
        count = get_or_insert_function(builder.module, ir.FunctionType(halves, [halves]), "llvm.ctpop.v16i32")
        first, second = (
            builder.icmp_unsigned("<=", builder.call(count, [builder.and_(a, builder.not_(b))]), limit)
            for a, b, limit in ((ours, other, limits[0]), (other, ours, limits[1]))
        )
        bits = builder.zext(builder.bitcast(builder.and_(first, second), ir.IntType(2 * WORDS)), _WORD)
        return builder.and_(builder.and_(bits, builder.lshr(bits, _WORD(1))), _WORD(0x5555))

    return types.uint64(table, types.int64, types.uint64, types.uint64, types.uint64), emit


@intrinsic
def prefetch(_: Any, table: Any, element: Any) -> Any:
    """Starts to bring an element of a flat array into the processor's cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = locate(context, builder, signature, args, context.get_data_type(table.dtype))
        integer, byte = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [byte, integer, integer, integer])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        builder.call(fetch, [builder.bitcast(address, byte), integer(0), integer(3), integer(1)])
        return context.get_dummy_value()

    return types.none(table, types.int64), emit


@intrinsic
def store(_: Any, table: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], locate(context, builder, signature, args), align=8)
        return context.get_dummy_value()

    return types.none(table, types.int64, _LANES), emit


@intrinsic
def fill(_: Any, bit: Any) -> Any:
    """Every lane set to the lowest bit of an integer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return broadcast(builder, builder.neg(builder.and_(args[0], _WORD(1))))

    return _LANES(types.int64), emit


@intrinsic
def fill_words(_: Any, word: Any) -> Any:
    return _LANES(types.uint64), lambda context, builder, signature, args: broadcast(builder, args[0])


@intrinsic
def has_any(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = ir.IntType(WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], whole), whole(0))

    return types.boolean(_LANES), emit


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The number of ones in one 64-bit word."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def find_lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest one in a 64-bit word that is not zero."""
    nonzero = ir.IntType(1)(1)
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.cttz(args[0], nonzero)


@intrinsic
def find_highest_bit(_: Any, word: Any) -> Any:
    """The position of the highest one in a 64-bit word that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_WORD(63), builder.ctlz(args[0], ir.IntType(1)(1)))

    return types.int64(types.uint64), emit


def define_operator(kind: Any, function: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return kind(a, b), lambda context, builder, signature, args: getattr(builder, instruction)(*args)

    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == kind else None)


define_operator(_LANES, operator.and_, "and_")
define_operator(_LANES, operator.or_, "or_")
define_operator(_LANES, operator.xor, "xor")
overload(operator.invert)(lambda a: (lambda a: a ^ fill(1)) if a == _LANES else None)
