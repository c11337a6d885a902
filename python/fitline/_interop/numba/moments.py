"""`Moments` of one set. One that Python passes in receives the new points when the call returns."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    box,
    intrinsic,
    models,
    overload,
    overload_attribute,
    overload_method,
    reflect,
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

_HANDLE, _LENDER = 0, 1  # the C moments, and the Python object while it lends them


class MomentsType(types.Type):
    def __init__(self, omit: bool) -> None:
        self.omit = omit
        super().__init__(f"fitline.Moments({'omit' if omit else ''})")


@register_model(MomentsType)
class MomentsModel(models.StructModel):
    def __init__(self, manager: Any, kind: MomentsType) -> None:
        super().__init__(manager, kind, [("memory", types.MemInfoPointer(types.voidptr))])


def _slot(context: Any, builder: Any, value: Any, place: int) -> Any:
    slots = context.nrt.meminfo_data(builder, builder.extract_value(value, 0))
    return cgutils.gep(builder, builder.bitcast(slots, POINTER.as_pointer()), place)


def _handle(context: Any, builder: Any, value: Any) -> Any:
    return builder.load(_slot(context, builder, value, _HANDLE))


def _make(context: Any, builder: Any, kind: MomentsType) -> Any:
    """Without memory the handle is null, which the C interface refuses."""
    release = declare(builder, "release_moments", ir.VoidType(), [POINTER, INT64, POINTER])
    moments = context.make_helper(builder, kind)
    moments.memory = context.nrt.meminfo_alloc_dtor_unchecked(builder, INT64(16), release)
    value = moments._getvalue()
    handle = call(builder, "moments_new", returns=POINTER)
    builder.store(handle, _slot(context, builder, value, _HANDLE))
    builder.store(POINTER(None), _slot(context, builder, value, _LENDER))
    return value


@intrinsic
def _update(typing: Any, moments: Any, points: Any, y: Any, z: Any, weights: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        points, _ = view_points(context, builder, signature.args[1:], values[1:], moments.omit)
        code = call(builder, "moments_update", _handle(context, builder, values[0]), points)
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
            handles = (_handle(context, builder, moments) for moments in (total, value))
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
        return call(builder, "moments_count", _handle(context, builder, values[0]), returns=INT64)

    return types.int64(moments), generate


def _add_solver(name: str, kind: ResultType) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        handle = _handle(context, builder, values[0])
        dims = builder.sext(call(builder, "moments_dims", handle), INT64)
        empty = cgutils.is_null(builder, dims)
        refuse(context, builder, empty, "too few points: these Moments are empty")
        message = "regress needs 2D points, and these Moments are of 3D points; use fit"
        return solved(context, builder, kind, f"moments_{name}", handle, dims, message)

    solve = intrinsic(lambda typing, moments: (kind(moments), generate))
    overload_method(MomentsType, name)(lambda moments: lambda moments: solve(moments))


_add_solver("fit", LINE)
_add_solver("regress", REGRESSION)
overload_attribute(MomentsType, "count")(lambda moments: lambda moments: _count(moments))
overload_attribute(MomentsType, "centroid")(lambda moments: lambda moments: moments.fit().centroid)


@typeof_impl.register(Moments)
def _type_of(moments: Moments, context: Any) -> MomentsType:
    core, _, about = moments._summary
    if not isinstance(core, _core.Moments) or (about.x, about.y, about.weights) != (PLAIN,) * 3:
        raise TypeError("compiled code takes Moments of one set, without times or units")
    return MomentsType(moments._nan_policy == "omit")


def _core_of(moments: Moments) -> Any:
    return moments._summary.moments


def _receive(added: _core.Moments, moments: Moments) -> Moments:
    return moments._join(Summary(added))


def _wrap(core: _core.Moments, omit: bool) -> Moments:
    return _receive(core, Moments(nan_policy="omit" if omit else "raise"))


def _apply(boxing: Any, function: Callable[..., Any], *owned: Any) -> Any:
    """It takes over the references to the arguments."""
    callee = python_object(boxing, function)
    result = boxing.pyapi.call_function_objargs(callee, owned)
    for reference in (callee, *owned):
        boxing.pyapi.decref(reference)
    return result


@unbox(MomentsType)
def _unbox(kind: MomentsType, given: Any, boxing: Any) -> Any:
    context, builder, python = boxing.context, boxing.builder, boxing.pyapi
    value = _make(context, builder, kind)
    builder.store(builder.bitcast(given, POINTER), _slot(context, builder, value, _LENDER))
    python.incref(given)
    core = _apply(boxing, _core_of, given)
    done = call(
        builder, "lend_moments", core, _handle(context, builder, value), returns=python.pyobj
    )
    for reference in (core, done):
        python.decref(reference)
    return NativeValue(value, is_error=cgutils.is_null(builder, done))


@reflect(MomentsType)
def _give_back(kind: MomentsType, value: Any, boxing: Any) -> None:
    context, builder, python = boxing.context, boxing.builder, boxing.pyapi
    slot = _slot(context, builder, value, _LENDER)
    lender = builder.bitcast(builder.load(slot), python.pyobj)
    builder.store(POINTER(None), slot)
    with python.err_push(keep_new=True):
        added = call(builder, "take_added", _handle(context, builder, value), returns=python.pyobj)
        python.incref(lender)
        python.decref(_apply(boxing, _receive, added, lender))


@box(MomentsType)
def _box(kind: MomentsType, value: Any, boxing: Any) -> Any:
    context, builder, python = boxing.context, boxing.builder, boxing.pyapi
    core = call(builder, "box_moments", _handle(context, builder, value), returns=python.pyobj)
    context.nrt.decref(builder, kind, value)
    return _apply(boxing, _wrap, core, python.bool_from_long(python.long(int(kind.omit))))
