"""scipy.stats.linregress and theilslopes."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from .._core import Status
from .._input.dimensions import check_indexes, in_order
from .._input.options import choice, probability
from .._input.reading import Reading, read
from .._ranks import theil_sen
from .._regress import regress
from .._results.regression import Regression
from .._results.status import FitError
from .._types import ArrayLike, NanPolicy, Real

# The sign of the slopes that each alternative claims.
_SIDES = {"two-sided": 0, "less": -1, "greater": 1}


class _Five(NamedTuple):
    slope: Real
    intercept: Real
    rvalue: Real
    pvalue: Real
    stderr: Real


class LinregressResult(_Five):
    """Unpacks to five values. `intercept_stderr` is an attribute only, as in SciPy."""

    intercept_stderr: Real

    def __new__(cls, *five: Real, intercept_stderr: Real = math.nan, **named: Real) -> Self:
        self = super().__new__(cls, *five, **named)
        self.intercept_stderr = intercept_stderr
        return self

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | {"intercept_stderr": self.intercept_stderr}

    def _replace(self, **changes: Real) -> Self:
        return type(self)(**self._asdict() | changes)

    def __repr__(self) -> str:
        return f"LinregressResult({', '.join(f'{k}={v!r}' for k, v in self._asdict().items())})"


def linregress(
    x: ArrayLike,
    y: ArrayLike,
    alternative: str = "two-sided",
    *,
    axis: int | tuple[int, ...] | None = 0,
    nan_policy: NanPolicy = "propagate",
    keepdims: bool = False,
) -> LinregressResult:
    """Regress y on x as `scipy.stats.linregress` does."""
    side = choice("alternative", alternative, _SIDES)
    if type(x) is not np.ndarray or type(y) is not np.ndarray:
        x, y = _aligned(read("x", x, times=True), read("y", y))
        shapes = x.values.shape, y.values.shape
    else:
        shapes = x.shape, y.shape
    if len(shapes[0]) == 1 and shapes[0] == shapes[1] and axis == 0 and not keepdims:
        try:
            return _result(regress(x, y, nan_policy=nan_policy), side, np.float64)
        except FitError:
            pass  # SciPy answers some of these with NaN, as the route below does
    x, y, convert = _as_stack(read("x", x, times=True), read("y", y), axis, keepdims)
    fit = regress(x, y, nan_policy=nan_policy)[0]
    status = np.asarray(fit.status)
    if status.any():
        _report(status)
    return _result(fit, side, convert)


class TheilslopesResult(NamedTuple):
    slope: Real
    intercept: Real
    low_slope: Real
    high_slope: Real


def theilslopes(
    y: ArrayLike,
    x: ArrayLike = None,
    alpha: float = 0.95,
    method: str = "separate",
    *,
    axis: int | tuple[int, ...] | None = None,
    nan_policy: NanPolicy = "propagate",
    keepdims: bool = False,
) -> TheilslopesResult:
    """Fit Theil and Sen's line as `scipy.stats.theilslopes` does."""
    if method not in ("joint", "separate"):
        raise ValueError(f"method must be either 'joint' or 'separate'.'{method}' is invalid.")
    probability("alpha", alpha)
    ys = read("y", y)
    xs, ys = (ys, ys) if x is None else _aligned(read("x", x, times=True), ys)
    xs, ys, convert = _as_stack(xs, ys, axis, keepdims)
    if x is None:  # SciPy numbers the rows that are left
        left = ~np.isnan(ys.floats()) if nan_policy == "omit" or ys.mask is not None else None
        xs = Reading(
            "x", np.arange(ys.values.shape[-1]) if left is None else left.cumsum(axis=-1) - 1
        )
    fit = theil_sen(xs, ys, level=float(max(alpha, 1 - alpha)), nan_policy=nan_policy)[0]
    status, intercept = np.asarray(fit.status), fit.intercept
    if ((status == Status.VERTICAL) | (status == Status.COINCIDENT)).any():
        warnings.warn("All `x` coordinates are identical.", RuntimeWarning, stacklevel=2)
    _warn_of_few(status, 3)
    if method == "separate":
        xy = np.stack(np.broadcast_arrays(xs.floats() * (xs.axis.tick / xs.axis.per), ys.floats()))[
            :, 0
        ]
        gaps = ~np.isfinite(xy).all(axis=0)
        if gaps.any() or not xy.size:
            with warnings.catch_warnings(action="ignore"):
                middle = np.nanmedian(np.where(gaps, np.nan, xy), axis=-1)
        else:
            middle = np.median(xy, axis=-1)
        intercept = middle[1] - fit.slope * middle[0]
    return TheilslopesResult(*map(convert, (fit.slope, intercept, *fit.confint().slope)))


def _as_stack(
    x: Reading, y: Reading, axis: int | tuple[int, ...] | None, keepdims: bool
) -> tuple[Reading, Reading, Callable[[Real], Real]]:
    """As a stack of one, in which a failed fit is a status. Also what shapes a figure for SciPy."""
    columns = [column.reshaped(np.atleast_1d) for column in (x, y)]
    ndim = max(column.values.ndim for column in columns)
    axes = tuple(range(ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if axis is None:
        columns = [column.reshaped(np.ravel) for column in columns]
    else:
        shape = np.broadcast_shapes(*(column.values.shape for column in columns))
        columns = [column.reshaped(lambda a: _rows_last(a, shape, axes)) for column in columns]
    x, y = (column.reshaped(lambda a: a[None]) for column in columns)
    if x.values.shape[-1] == y.values.shape[-1] == 1:  # a single row gets a masked twin
        x, y = (column.reshaped(lambda a: a.repeat(2, -1)) for column in (x, y))
        y = y._replace(mask=np.array([False, True]) | (False if y.mask is None else y.mask))
    return x, y, lambda v: np.expand_dims(v, axes) if keepdims else np.array(v)[()]


def _result(fit: Regression, side: int, convert: Callable[[Real], Real]) -> LinregressResult:
    slope, pvalue = fit.slope, fit.pvalue
    if side:
        pvalue = np.where(slope * side > 0, pvalue / 2, 1 - pvalue / 2)[()]
    five = map(convert, (slope, fit.intercept, fit.r, pvalue, fit.slope_stderr))
    return LinregressResult(*five, intercept_stderr=convert(fit.intercept_stderr))


def _aligned(x: Reading, y: Reading) -> tuple[Reading, Reading]:
    """With names in the same order, that of the one with more. `axis` then counts positions."""
    if x.dims and y.dims:
        dims = tuple(dict.fromkeys((*max(x.dims, y.dims, key=len), *x.dims, *y.dims)))
        x, y = in_order(x, dims), in_order(y, dims)
    check_indexes([x, y])
    return x._replace(dims=()), y._replace(dims=())


def _rows_last(array: Any, shape: tuple[int, ...], axes: tuple[int, ...]) -> Any:
    moved = np.moveaxis(np.broadcast_to(array, shape), axes, range(-len(axes), 0))
    return moved.reshape(*moved.shape[: -len(axes)], math.prod(moved.shape[-len(axes) :]))


def _report(status: Any) -> None:
    if ((status == Status.VERTICAL) | (status == Status.COINCIDENT)).any():
        raise FitError("Cannot calculate a linear regression where x is constant")
    _warn_of_few(status, 4)


def _warn_of_few(status: Any, stacklevel: int) -> None:
    if (status == Status.TOO_FEW).any():
        warnings.warn(
            "a sample has fewer than 2 points, and its results are NaN",
            RuntimeWarning,
            stacklevel=stacklevel,
        )
