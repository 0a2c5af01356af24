"""`Floats`: a value for kernels with one number in single precision for each word of a `Lanes`.

It has `+`, `-`, `*` and `/`, each of which is one instruction on a processor with vector registers.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from fuzzyspark.kernels.lanes import WORDS, broadcast, define_operator, intrinsic, locate

_VECTOR = ir.VectorType(ir.FloatType(), WORDS)
_INTEGERS = ir.VectorType(ir.IntType(32), WORDS)


class Floats(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Floats")


@register_model(Floats)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, floats: Floats) -> None:
        super().__init__(manager, floats, _VECTOR)


_FLOATS = Floats()


@intrinsic
def load_floats(_: Any, table: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(locate(context, builder, signature, args, _VECTOR), align=4)

    return _FLOATS(table, types.int64), emit


@intrinsic
def store_floats(_: Any, table: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], locate(context, builder, signature, args, _VECTOR), align=4)
        return context.get_dummy_value()

    return types.none(table, types.int64, _FLOATS), emit


@intrinsic
def fill_floats(_: Any, value: Any) -> Any:
    return _FLOATS(types.float32), lambda context, builder, signature, args: broadcast(builder, args[0])


@intrinsic
def count_bits_by_word(_: Any, lanes: Any) -> Any:
    """The number of ones in each word."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        count = cgutils.get_or_insert_function(builder.module, kind, f"llvm.ctpop.v{WORDS}i64")
        return builder.sitofp(builder.trunc(builder.call(count, args), _INTEGERS), _VECTOR)

    return _FLOATS(lanes), emit


@intrinsic
def equal(_: Any, a: Any, b: Any) -> Any:
    """1 where they are equal, and 0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("==", *args), _VECTOR([1.0] * WORDS), _VECTOR(None))

    return _FLOATS(a, b), emit


def _lower(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _higher(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _define_pairwise(combine: Any) -> Any:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _FLOATS(a, b), lambda context, builder, signature, args: combine(builder, *args)

    return apply


def _define_reduction(combine: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, half = args[0], WORDS // 2
        while half:
            partners = _INTEGERS([place ^ half for place in range(WORDS)])
            value, half = combine(builder, value, builder.shuffle_vector(value, value, partners)), half // 2
        return builder.extract_element(value, _INTEGERS.element(0))

    @intrinsic
    def apply(_: Any, value: Any) -> Any:
        return types.float32(value), emit

    return apply


lower, higher = _define_pairwise(_lower), _define_pairwise(_higher)
add_up, highest = _define_reduction(ir.IRBuilder.fadd), _define_reduction(_higher)
define_operator(_FLOATS, operator.add, "fadd")
define_operator(_FLOATS, operator.sub, "fsub")
define_operator(_FLOATS, operator.mul, "fmul")
define_operator(_FLOATS, operator.truediv, "fdiv")
