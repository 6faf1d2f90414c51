"""A SIMD register of float32 lanes as one numba value.

It lowers to LLVM's portable vector type, so one source becomes AVX-512, AVX2 or NEON.
Loads and stores are unaligned, and unchecked unless NUMBA_BOUNDSCHECK is set.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from .jit import WIDE_LANES, inline

Lanes = Any  # exists only inside compiled code

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 16 if "+avx512f" in _FEATURES or WIDE_LANES else 8

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ["contract", "nsz"]


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_lanes = _LanesType()


def _instruction(result: Any, *operands: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function for kernels. A first operand of None is any
    flat array, which `emit` gets together with the second as one address."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if operands[0] is None:
                values = _address(context, builder, signature.args[0], *values[:2]), *values[2:]
            return emit(builder, *values)

        def typed(*given: Any) -> Any:
            kinds = [kind or actual for kind, actual in zip(operands, given, strict=True)]
            return result(*kinds), generate

        # numba reads the number of operands from the typing function's signature.
        by_count: list[Callable[..., Any]] = [
            lambda _, a: typed(a),
            lambda _, a, b: typed(a, b),
            lambda _, a, b, c: typed(a, b, c),
            lambda _, a, b, c, d: typed(a, b, c, d),
        ]
        return intrinsic(by_count[len(operands) - 1])

    return define


def _address(context: Any, builder: Any, kind: Any, value: Any, at: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    if config.BOUNDSCHECK:
        for index in at, builder.add(at, at.type(32 * WIDTH // kind.dtype.bitwidth - 1)):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), _FLOATS.as_pointer())


def _broadcast(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(_INTS, [0] * WIDTH))


def _bitwise(builder: Any, name: str, left: Any, right: Any) -> Any:
    bits = getattr(builder, name)(builder.bitcast(left, _INTS), builder.bitcast(right, _INTS))
    return builder.bitcast(bits, _FLOATS)


@_instruction(_lanes, None, types.int64)
def load(builder: Any, address: Any) -> Any:
    """load(array, at): the 4 * WIDTH bytes that start at array[at]."""
    return builder.load(address, align=1)


@_instruction(types.void, None, types.int64, _lanes)
def store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, address, align=1)


@_instruction(_lanes, types.float32)
def splat(builder: Any, value: Any) -> Any:
    return _broadcast(builder, _FLOATS, value)


@_instruction(_lanes, _lanes, _lanes, _lanes, _lanes)
def where_at_least(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">=", left, right), then, otherwise)


@_instruction(_lanes, _lanes, _lanes)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    """The larger value; `right` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_instruction(_lanes, _lanes, _lanes)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@_instruction(_lanes, _lanes, _lanes)
def xor(builder: Any, left: Any, right: Any) -> Any:
    return _bitwise(builder, "xor", left, right)


@_instruction(_lanes, _lanes, types.int32, types.int32)
def tagged(builder: Any, value: Any, keep: Any, tag: Any) -> Any:
    """Each lane's bits as (bits & keep) | tag."""
    kept = _bitwise(builder, "and_", value, _broadcast(builder, _INTS, keep))
    return _bitwise(builder, "or_", kept, _broadcast(builder, _INTS, tag))


@_instruction(types.float32, _lanes, types.int64)
def _lane(builder: Any, value: Any, index: Any) -> Any:
    return builder.extract_element(value, index)


@_instruction(_lanes, _lanes)
def integer_as_bits(builder: Any, value: Any) -> Any:
    """The float whose bit pattern is int(value). The value must fit an int32."""
    return builder.bitcast(builder.fptosi(value, _INTS), _FLOATS)


def _define_operator(python_operator: Any, name: str) -> None:
    @_instruction(_lanes, _lanes, _lanes)
    def apply(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, name)(left, right, flags=_FUSE)

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None

    overload(python_operator, jit_options={"forceinline": True, "_nrt": False})(choose)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@inline
def clip(value: Lanes, bound: float) -> Lanes:
    return minimum(maximum(value, splat(-bound)), splat(bound))


@inline
def lane_sum(value: Lanes) -> float:
    total = np.float32(0)
    for lane in range(WIDTH):
        total += _lane(value, lane)
    return float(total)
