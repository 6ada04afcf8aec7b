"""Eight numbers that a kernel treats as one.

A filter's steps depend on each other, so a processor's vector units would sit idle. With lanes,
one pass evaluates eight parameter sets (a gradient, or a line search) for about the price of one.
`Lanes` is an LLVM vector, which LLVM fits to whatever processor it finds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

from morrow.kernels.compile import helper

WIDTH = 8

# Both exist only inside compiled code, so a type checker cannot follow them.
Lanes = Any  # supports + - * / with lanes or numbers, and lanes[k]
LaneArray = Any  # a flat, unchecked array of Lanes

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)
_BYTES = 8 * WIDTH
_intrinsic: Any = intrinsic


class _LanesType(types.Type):
    pass


class _LaneArrayType(types.Type):
    pass


_lanes, _lane_array = _LanesType("Lanes"), _LaneArrayType("LaneArray")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


@register_model(_LaneArrayType)
class _LaneArrayModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("owner", types.MemInfoPointer(types.float64)), ("data", types.CPointer(_lanes))]
        super().__init__(manager, kind, members)


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Lanes as they are, or a number in every lane."""
    if kind == _lanes:
        return value
    blank = ir.Constant(_DOUBLES, ir.Undefined)
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(blank, number, _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))


def _elementwise(function: Any, arity: int, emit: Callable[..., Any]) -> None:
    """Define `function` wherever an argument is Lanes."""

    def result(*kinds: Any) -> Any:
        numeric = all(kind == _lanes or isinstance(kind, types.Number) for kind in kinds)
        return _lanes if _lanes in kinds and numeric else None

    typer = (lambda a: result(a)) if arity == 1 else (lambda a, b: result(a, b))
    type_callable(function)(lambda context: typer)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        return emit(builder, *(_vector(context, builder, *pair) for pair in pairs))

    mixed = [(_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)]
    for kinds in mixed if arity == 2 else [(_LanesType,)]:
        lower_builtin(function, *kinds)(lower)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, [value])

    return emit


def square_root(value: Lanes) -> Lanes: ...
def logarithm(value: Lanes) -> Lanes: ...
def exponential(value: Lanes) -> Lanes: ...
def magnitude(value: Lanes) -> Lanes: ...
def at_least(value: Lanes, floor: Lanes) -> Lanes: ...


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    for _prefix in ("", "i"):
        _elementwise(getattr(operator, _prefix + _name), 2, getattr(ir.IRBuilder, _instruction))
_elementwise(operator.neg, 1, ir.IRBuilder.fneg)
_elementwise(square_root, 1, _llvm("sqrt"))
_elementwise(logarithm, 1, _llvm("log"))
_elementwise(exponential, 1, _llvm("exp"))
_elementwise(magnitude, 1, _llvm("fabs"))
_elementwise(at_least, 2, lambda build, a, b: build.select(build.fcmp_ordered("<", a, b), b, a))


@type_callable(operator.getitem)
def _type_getitem(context: Any) -> Any:
    items = {_lanes: types.float64, _lane_array: _lanes}
    return lambda whole, index: items.get(whole) if isinstance(index, types.Integer) else None


@type_callable(operator.setitem)
def _type_setitem(context: Any) -> Any:
    return lambda whole, index, value: types.none if whole == _lane_array else None


@lower_builtin(operator.getitem, _LanesType, types.Integer)
def _get_lane(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_element(*arguments)


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.gep(builder.extract_value(array, 1), [index], inbounds=True)


@lower_builtin(operator.getitem, _LaneArrayType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(builder, *arguments), align=_BYTES)


@lower_builtin(operator.setitem, _LaneArrayType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index, value = arguments
    lanes = _vector(context, builder, signature.args[2], value)
    builder.store(lanes, _address(builder, array, index), align=_BYTES)
    return context.get_dummy_value()


@_intrinsic
def splat(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanes(number), lambda context, builder, _, given: _vector(
        context, builder, number, given[0]
    )


@_intrinsic
def with_lane(typing: Any, lanes: Any, index: Any, number: Any) -> Any:
    """A copy with one lane replaced."""

    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.insert_element(given[0], given[2], given[1])

    return _lanes(_lanes, types.int64, types.float64), lower


@_intrinsic
def any_above(typing: Any, lanes: Any, limit: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        above = builder.fcmp_ordered(">", given[0], _vector(context, builder, limit, given[1]))
        return cgutils.is_not_null(builder, builder.bitcast(above, ir.IntType(WIDTH)))

    return types.boolean(_lanes, limit), lower


@_intrinsic
def _aligned_view(typing: Any, storage: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        array = context.make_array(storage)(context, builder, given[0])
        word = cgutils.intp_t
        start = builder.add(builder.ptrtoint(array.data, word), word(_BYTES - 1))
        view = cgutils.create_struct_proxy(_lane_array)(context, builder)
        view.owner = array.meminfo
        view.data = builder.inttoptr(builder.and_(start, word(-_BYTES)), _DOUBLES.as_pointer())
        context.nrt.incref(builder, _lane_array, view._getvalue())
        return view._getvalue()

    return _lane_array(storage), lower


@helper
def lane_array(size: int) -> LaneArray:
    """Room for `size` Lanes, not yet set."""
    return _aligned_view(np.empty((size + 1) * WIDTH))
