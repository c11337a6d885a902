"""`Moments` of one set. One that Python passes in shares its sums with the compiled code."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import UnsupportedError
from numba.core.imputils import lower_constant
from numba.extending import (
    NativeValue,
    box,
    intrinsic,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from ... import _core
from ..._input.axes import PLAIN
from ..._moments import Moments
from ..._summary import Summary
from .calls import (
    INT64,
    POINTER,
    call,
    check_types,
    checked,
    declare,
    is_absent,
    omits,
    python_object,
    refuse,
    view_points,
)
from .results import LINE, REGRESSION, ResultType, solved


class MomentsType(types.Type):
    def __init__(self, omit: bool) -> None:
        self.omit = omit
        super().__init__(f"fitline.Moments({'omit' if omit else ''})")


@register_model(MomentsType)
class MomentsModel(models.StructModel):
    def __init__(self, manager: Any, kind: MomentsType) -> None:
        members = [
            ("handle", types.voidptr),
            ("memory", types.MemInfoPointer(types.voidptr)),  # keeps the handle alive
            ("owner", types.voidptr),  # the Python object, which `memory` holds; or null
        ]
        super().__init__(manager, kind, members)


def _handle(builder: Any, value: Any) -> Any:
    return builder.extract_value(value, 0)


def _make(context: Any, builder: Any, kind: MomentsType) -> Any:
    release = declare(builder, "release_moments", ir.VoidType(), [POINTER, INT64, POINTER])
    moments = context.make_helper(builder, kind)
    moments.memory = context.nrt.meminfo_alloc_dtor(builder, INT64(8), release)
    moments.handle = call(builder, "moments_new", returns=POINTER)
    held = context.nrt.meminfo_data(builder, moments.memory)
    builder.store(moments.handle, builder.bitcast(held, POINTER.as_pointer()))
    refuse(context, builder, cgutils.is_null(builder, moments.handle), "out of memory", MemoryError)
    return moments._getvalue()


@intrinsic
def _update(typing: Any, moments: Any, points: Any, y: Any, z: Any, weights: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        points, _ = view_points(context, builder, signature.args[1:], values[1:], moments.omit)
        code = call(builder, "moments_update", _handle(builder, values[0]), points)
        message = "weights must not be negative, and all chunks must have as many coordinates"
        checked(context, builder, code, message)
        context.nrt.incref(builder, moments, values[0])
        return values[0]

    return moments(moments, points, y, z, weights), generate


@overload(Moments, prefer_literal=True, strict=False)
def _new(
    points: Any = None, y: Any = None, z: Any = None, weights: Any = None, nan_policy: Any = None
) -> Callable[..., Any]:
    kind = MomentsType(omits(nan_policy))
    empty = intrinsic(
        lambda typing: (kind(), lambda context, builder, *_: _make(context, builder, kind))
    )
    if all(map(is_absent, (points, y, z, weights))):
        return lambda points=None, y=None, z=None, weights=None, nan_policy=None: empty()
    check_types(points, y, z, weights)
    return lambda points=None, y=None, z=None, weights=None, nan_policy=None: _update(
        empty(), points, y, z, weights
    )


@overload_method(MomentsType, "update", strict=False)
def _update_method(
    moments: Any, points: Any, y: Any = None, z: Any = None, weights: Any = None
) -> Callable[..., Any]:
    check_types(points, y, z, weights)
    return lambda moments, points, y=None, z=None, weights=None: _update(
        moments, points, y, z, weights
    )


@intrinsic
def _sum(typing: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = _make(context, builder, first)
        for value in values:
            handles = (_handle(builder, moments) for moments in (total, value))
            code = call(builder, "moments_add", *handles)
            checked(context, builder, code, "the Moments must have as many coordinates")
        return total

    return first(first, second), generate


@overload(operator.add, strict=False)
@overload(operator.iadd, strict=False)
def _add(first: Any, second: Any) -> Callable[..., Any] | None:
    both = isinstance(first, MomentsType) and isinstance(second, MomentsType)
    return (lambda first, second: _sum(first, second)) if both else None


@intrinsic
def _count(typing: Any, moments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, "moments_count", _handle(builder, values[0]), returns=INT64)

    return types.int64(moments), generate


@intrinsic
def _dims(typing: Any, moments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _dims_of(context, builder, _handle(builder, values[0]))

    return types.int64(moments), generate


def _dims_of(context: Any, builder: Any, handle: Any) -> Any:
    dims = builder.sext(call(builder, "moments_dims", handle), INT64)
    empty = cgutils.is_null(builder, dims)
    refuse(context, builder, empty, "too few points: these Moments are empty")
    return dims


@intrinsic
def _write_centroid(typing: Any, moments: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(out)(context, builder, values[1]).data
        code = call(builder, "moments_centroid", _handle(builder, values[0]), data)
        checked(context, builder, code, "these Moments have no centroid")
        return context.get_dummy_value()

    return types.none(moments, out), generate


def _centroid(moments: Any) -> Any:
    centroid = np.empty(_dims(moments))
    _write_centroid(moments, centroid)
    return centroid


def _add_solver(name: str, kind: ResultType) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        handle = _handle(builder, values[0])
        dims = _dims_of(context, builder, handle)
        message = "regress needs 2D points, and these Moments are of 3D points; use fit"
        return solved(context, builder, kind, f"moments_{name}", handle, dims, message)

    solve = intrinsic(lambda typing, moments: (kind(moments), generate))
    overload_method(MomentsType, name)(lambda moments: lambda moments: solve(moments))


_add_solver("fit", LINE)
_add_solver("regress", REGRESSION)
overload_attribute(MomentsType, "count")(lambda moments: lambda moments: _count(moments))
overload_attribute(MomentsType, "centroid", strict=False)(lambda moments: _centroid)


@typeof_impl.register(Moments)
def _type_of(moments: Moments, context: Any) -> MomentsType:
    core, _, about = moments._summary
    if not isinstance(core, _core.Moments) or (about.x, about.y, about.weights) != (PLAIN,) * 3:
        raise TypeError("compiled code takes Moments of one set, without times or units")
    return MomentsType(moments._nan_policy == "omit")


@lower_constant(MomentsType)
def _constant(*arguments: Any) -> None:
    raise UnsupportedError(
        "compiled code takes Moments as an argument, and not as a global. "
        "In prange, call update on one that is shared, in place of +="
    )


def _loan_of(moments: Moments) -> tuple[int, _core.SharedMoments, Moments]:
    """The handle, and what must outlive its use."""
    shared = moments._share()
    return shared.address(), shared, moments


def _wrap(core: _core.Moments, omit: bool) -> Moments:
    return Moments(nan_policy="omit" if omit else "raise")._join(Summary(core))


def _apply(boxing: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    callee = python_object(boxing, function)
    result = boxing.pyapi.call_function_objargs(callee, arguments)
    boxing.pyapi.decref(callee)
    return result


@unbox(MomentsType)
def _unbox(kind: MomentsType, given: Any, boxing: Any) -> Any:
    builder, python = boxing.builder, boxing.pyapi
    moments = boxing.context.make_helper(builder, kind)
    loan = _apply(boxing, _loan_of, given)
    with builder.if_then(cgutils.is_not_null(builder, loan)):
        moments.handle = python.long_as_voidptr(python.tuple_getitem(loan, 0))
        moments.memory = python.nrt_meminfo_new_from_pyobject(moments.handle, loan)
        moments.owner = builder.bitcast(given, POINTER)
        python.decref(loan)
    return NativeValue(moments._getvalue(), is_error=cgutils.is_null(builder, loan))


@box(MomentsType)
def _box(kind: MomentsType, value: Any, boxing: Any) -> Any:
    context, builder, python = boxing.context, boxing.builder, boxing.pyapi
    moments = context.make_helper(builder, kind, value)
    result = cgutils.alloca_once_value(builder, builder.bitcast(moments.owner, python.pyobj))
    python.incref(builder.load(result))
    with builder.if_then(cgutils.is_null(builder, moments.owner)):
        core = call(builder, "box_moments", moments.handle, returns=python.pyobj)
        with builder.if_then(cgutils.is_not_null(builder, core)):
            omit = python.bool_from_bool(ir.IntType(1)(int(kind.omit)))
            builder.store(_apply(boxing, _wrap, core, omit), result)
            for reference in (core, omit):
                python.decref(reference)
    context.nrt.decref(builder, kind, value)
    return builder.load(result)
