"""`fit` and `regress`, and the fields of their results. Returned to Python, those are whole."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import (
    box,
    intrinsic,
    make_attribute_wrapper,
    models,
    overload,
    overload_attribute,
    register_jitable,
    register_model,
)

from ... import _core
from ..._fit import fit
from ..._regress import regress
from ..._results.line import Line
from ..._results.regression import Regression
from .calls import (
    INT,
    INT64,
    call,
    check_types,
    checked,
    is_absent,
    omits,
    python_object,
    view_points,
)


class ResultType(types.Type):
    def __init__(self, kind: type) -> None:
        self.kind = kind
        super().__init__(f"fitline.{kind.__name__}")


class LineType(ResultType):
    pass


class RegressionType(ResultType):
    pass


LINE, REGRESSION = LineType(Line), RegressionType(Regression)


class ResultModel(models.StructModel):
    def __init__(self, manager: Any, kind: ResultType) -> None:
        members = [
            ("opaque", types.UniTuple(types.float64, _core.C_RESULT_DOUBLES)),
            ("dims", types.int64),
            ("status", types.IntEnumMember(_core.Status, types.int64)),
        ]
        super().__init__(manager, kind, members)


def solved(
    context: Any, builder: Any, kind: ResultType, name: str, given: Any, dims: Any, message: str
) -> Any:
    """The result of the C function of that name. `message` says why the call may be invalid."""
    result = context.make_helper(builder, kind)
    status = call(builder, name, given, result._get_ptr_by_name("opaque"))
    result.status = builder.sext(checked(context, builder, status, message), INT64)
    result.dims = dims
    return result._getvalue()


def _solver(kind: ResultType, name: str, omit: bool) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        points, dims = view_points(context, builder, signature.args, values, omit)
        return solved(context, builder, kind, name, points, dims, "weights must not be negative")

    return intrinsic(lambda typing, points, y, z, weights: (kind(points, y, z, weights), generate))


@overload(fit, prefer_literal=True, strict=False)
def _fit(
    points: Any, y: Any = None, z: Any = None, weights: Any = None, nan_policy: Any = None
) -> Callable[..., Any]:
    check_types(points, y, z, weights)
    solve = _solver(LINE, "fit", omits(nan_policy))
    return lambda points, y=None, z=None, weights=None, nan_policy=None: solve(
        points, y, z, weights
    )


@overload(regress, prefer_literal=True, strict=False)
def _regress(x: Any, y: Any, weights: Any = None, nan_policy: Any = None) -> Callable[..., Any]:
    if is_absent(y):
        raise TypingError("regress needs x and y")
    check_types(x, y, None, weights)
    solve = _solver(REGRESSION, "regress", omits(nan_policy))
    return lambda x, y, weights=None, nan_policy=None: solve(x, y, None, weights)


def _add_field(owner: type[ResultType], name: str, shape: Any = None, whole: bool = False) -> None:
    """shape(dims) is that of an array. Without it, the field is a number."""

    def get(context: Any, builder: Any, kind: Any, value: Any, out: Any, room: Any) -> None:
        opaque = context.make_helper(builder, kind, value)._get_ptr_by_name("opaque")
        call(builder, "get", opaque, context.insert_const_string(builder.module, name), out, room)

    def read_number(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out = cgutils.alloca_once(builder, context.get_value_type(types.float64))
        get(context, builder, signature.args[0], values[0], out, INT(1))
        return context.cast(builder, builder.load(out), types.float64, signature.return_type)

    def fill_array(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[1])(context, builder, values[1])
        room = builder.trunc(array.nitems, INT)
        get(context, builder, signature.args[0], values[0], array.data, room)
        return context.get_dummy_value()

    number = types.int64 if whole else types.float64
    read = intrinsic(lambda typing, result: (number(result), read_number))
    fill = intrinsic(lambda typing, result, array: (types.none(result, array), fill_array))
    shape_for = shape and register_jitable(shape)

    def array_field(result: Any) -> Any:
        array = np.empty(shape_for(result._dims))
        fill(result, array)
        return array

    overload_attribute(owner, name, strict=False)(
        lambda result: array_field if shape else lambda result: read(result)
    )


for _owner in (LineType, RegressionType):
    register_model(_owner)(ResultModel)
    make_attribute_wrapper(_owner, "status", "status")
    make_attribute_wrapper(_owner, "dims", "_dims")
    _add_field(_owner, "count", whole=True)
    _add_field(_owner, "centroid", lambda dims: dims)

    @box(_owner)
    def _box(kind: ResultType, value: Any, boxing: Any) -> Any:
        opaque = boxing.context.make_helper(boxing.builder, kind, value)._get_ptr_by_name("opaque")
        cls = python_object(boxing, kind.kind)
        result = call(boxing.builder, "box_result", cls, opaque, returns=boxing.pyapi.pyobj)
        boxing.pyapi.decref(cls)
        return result


for _name in ("rms", "linearity"):
    _add_field(LineType, _name)
for _name in ("point", "direction", "spread"):
    _add_field(LineType, _name, lambda dims: dims)
for _name in ("axes", "q"):
    _add_field(LineType, _name, lambda dims: (dims, dims))
_add_field(LineType, "direction_stderr", lambda dims: dims - 1)
_add_field(LineType, "covariance", lambda dims: (2 * dims, 2 * dims))

for _name in ("slope", "intercept", "slope_stderr", "intercept_stderr"):
    _add_field(RegressionType, _name)
for _name in ("r", "r_squared", "residual_std", "rss"):
    _add_field(RegressionType, _name)
_add_field(RegressionType, "dof", whole=True)
_add_field(RegressionType, "covariance", lambda dims: (dims, dims))
