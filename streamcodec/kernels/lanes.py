"""Sixteen float32 lanes as one numba value.

It lowers to LLVM's portable vector type: one register of AVX-512, two of AVX2 or four of NEON.
Loads and stores are unaligned, and unchecked unless NUMBA_BOUNDSCHECK is set.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .jit import inline

Lanes = Any  # exists only inside compiled code

TILE = 16  # lanes, and so sections side by side; part of the wire format

_FLOATS = ir.VectorType(ir.FloatType(), TILE)
_INTS = ir.VectorType(ir.IntType(32), TILE)
_WORDS = ir.VectorType(ir.IntType(16), TILE)
_FUSE = ["contract", "nsz"]


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_lanes = _LanesType()


def _instruction(
    result: Any, *operands: Any, moves: Any = _FLOATS
) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function for kernels. A first operand of None is any
    flat array, which `emit` gets together with the second as the address of what it `moves`."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if operands[0] is None:
                address = _address(context, builder, signature.args[0], values[0], values[1], moves)
                values = address, *values[2:]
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


def _address(context: Any, builder: Any, kind: Any, value: Any, at: Any, moves: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    if config.BOUNDSCHECK:
        items = 8 * context.get_abi_sizeof(moves) // kind.dtype.bitwidth
        for index in at, builder.add(at, at.type(items - 1)):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), moves.as_pointer())


def _broadcast(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(_INTS, [0] * TILE))


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _bitwise(builder: Any, name: str, left: Any, right: Any) -> Any:
    bits = getattr(builder, name)(builder.bitcast(left, _INTS), builder.bitcast(right, _INTS))
    return builder.bitcast(bits, _FLOATS)


@_instruction(_lanes, None, types.int64)
def load(builder: Any, address: Any) -> Any:
    """load(array, at): the 64 bytes that start at array[at]."""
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


def _pick(signed: bool, relation: str) -> Any:
    """Floats compared by their bits, which is quicker and leaves the adders free."""

    @_instruction(_lanes, _lanes, _lanes)
    def pick(builder: Any, left: Any, right: Any) -> Any:
        left, right = builder.bitcast(left, _INTS), builder.bitcast(right, _INTS)
        compare = builder.icmp_signed if signed else builder.icmp_unsigned
        return builder.bitcast(builder.select(compare(relation, left, right), left, right), _FLOATS)

    return pick


# Right if either value is 0.0 or more.
maximum, minimum = _pick(True, ">"), _pick(True, "<")
# Right if either value is −0.0 or less.
most_negative, _least_negative = _pick(False, ">"), _pick(False, "<")


@_instruction(_lanes, _lanes, _lanes)
def xor(builder: Any, left: Any, right: Any) -> Any:
    return _bitwise(builder, "xor", left, right)


@_instruction(_lanes, _lanes, types.int32, types.int32)
def tagged(builder: Any, value: Any, keep: Any, tag: Any) -> Any:
    """Each lane's bits as (bits & keep) | tag."""
    kept = _bitwise(builder, "and_", value, _broadcast(builder, _INTS, keep))
    return _bitwise(builder, "or_", kept, _broadcast(builder, _INTS, tag))


@_instruction(types.void, None, types.int64, _lanes, moves=_WORDS)
def store_words(builder: Any, address: Any, value: Any) -> None:
    """store_words(array, at, value): each lane's lowest 16 bits."""
    builder.store(builder.trunc(builder.bitcast(value, _INTS), _WORDS), address, align=1)


@_instruction(_lanes, _lanes, _lanes, _lanes)
def multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Fused also where the product is needed twice, which LLVM would not do unasked."""
    return _call(builder, f"llvm.fmuladd.v{TILE}f32", left, right, addend)


@_instruction(types.float32, types.float32)
def _opaque(builder: Any, value: Any) -> Any:
    return _call(builder, "llvm.arithmetic.fence.f32", value)


@_instruction(types.float32, _lanes)
def lane_sum(builder: Any, value: Any) -> Any:
    for distance in 8, 4, 2, 1:
        partners = ir.Constant(_INTS, [lane ^ distance for lane in range(TILE)])
        value = builder.fadd(value, builder.shuffle_vector(value, value, partners))
    return builder.extract_element(value, ir.IntType(32)(0))


@_instruction(_lanes, _lanes)
def negated(builder: Any, value: Any) -> Any:
    return builder.fneg(value)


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
def butterfly(left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    """The sum and the difference. One goes to the multipliers, which would otherwise idle."""
    return left + right, multiply_add(negated(right), splat(_opaque(1.0)), left)


@inline
def clip(value: Lanes, bound: float) -> Lanes:
    """Also turns NaN into ±bound."""
    return _least_negative(minimum(value, splat(bound)), splat(-bound))
