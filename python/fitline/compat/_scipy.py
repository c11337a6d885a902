"""scipy.stats.linregress."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from .._core import Status
from .._input.options import choice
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
    x, y = np.asanyarray(x), np.asanyarray(y)
    if x.ndim == 1 and x.shape == y.shape and axis == 0 and not keepdims:
        try:
            return _result(regress(x, y, nan_policy=nan_policy), side, np.float64)
        except FitError:
            pass  # SciPy answers some of these with NaN, as the route below does
    x, y = np.atleast_1d(x, y)
    ndim = max(x.ndim, y.ndim)
    axes = tuple(range(ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if axis is None:
        x, y = x.ravel(), y.ravel()
    elif ndim > 1 or axes != (0,) or x.shape != y.shape:
        shape = np.broadcast_shapes(x.shape, y.shape)
        x, y = _rows_last(x, shape, axes), _rows_last(y, shape, axes)

    # As a stack of one, a failed fit is a status. A single row gets a twin of weight 0.
    weights = None
    if x.shape[-1] == 1:
        x, y = x.repeat(2, axis=-1), y.repeat(2, axis=-1)
        weights = [1, 0]
    fit = regress(x[None], y[None], weights=weights, nan_policy=nan_policy)[0]
    status = np.asarray(fit.status)
    if status.any():
        _report(status)
    return _result(fit, side, lambda v: np.expand_dims(v, axes) if keepdims else np.array(v)[()])


def _result(fit: Regression, side: int, convert: Callable[[Real], Real]) -> LinregressResult:
    slope, pvalue = fit.slope, fit.pvalue
    if side:
        pvalue = np.where(slope * side > 0, pvalue / 2, 1 - pvalue / 2)[()]
    five = map(convert, (slope, fit.intercept, fit.r, pvalue, fit.slope_stderr))
    return LinregressResult(*five, intercept_stderr=convert(fit.intercept_stderr))


def _rows_last(array: Any, shape: tuple[int, ...], axes: tuple[int, ...]) -> Any:
    whole = np.broadcast_to(array, shape)
    if np.ma.is_masked(array):
        whole = np.ma.array(whole, mask=np.broadcast_to(array.mask, shape))
    moved = np.moveaxis(whole, axes, range(-len(axes), 0))
    return moved.reshape(*moved.shape[: -len(axes)], math.prod(moved.shape[-len(axes) :]))


def _report(status: Any) -> None:
    if ((status == Status.VERTICAL) | (status == Status.COINCIDENT)).any():
        raise FitError("Cannot calculate a linear regression where x is constant")
    if (status == Status.TOO_FEW).any():
        warnings.warn(
            "a sample has fewer than 2 points, and its results are NaN",
            RuntimeWarning,
            stacklevel=3,
        )
