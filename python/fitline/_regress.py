"""`regress` and `york`: lines y = slope·x + intercept."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from . import _core
from ._input.columns import xy_columns
from ._input.model import regression_model, york_model
from ._input.request import make_request
from ._input.times import clock_for
from ._interop.dask import LazyFit
from ._interop.dask_blocks import Chunks, is_lazy
from ._interop.frames import plain_view
from ._results.regression import Regression, YorkRegression
from ._shortcut import tries_first
from ._solve import solve_regressions
from ._types import ArrayLike, Method, NanPolicy


@functools.lru_cache(typed=True)
def _small_regressor(
    method: str, variance_ratio: float | None, errors: str, per: Any, times: Any
) -> Callable[..., Regression | None]:
    """The core's fast route for these options. `times` is the dtype of x, if it holds times."""
    model = regression_model(method, variance_ratio, errors, clock_for(np.dtype(times), per))
    return _core.small_regressor(Regression, model)


_regress_by_default = _small_regressor("y_on_x", None, "analytic", None, None)


@tries_first(_regress_by_default, "weights", "through", "nan_policy", "workers")
def regress(
    x: ArrayLike,
    y: ArrayLike,
    *,
    method: Method = "y_on_x",
    variance_ratio: float | None = None,
    errors: Literal["analytic", "jackknife"] = "analytic",
    per: Any = None,
    weights: ArrayLike = None,
    through: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> Regression:
    """Fit y = slope·x + intercept, with standard errors, intervals and tests.

    Parameters
    ----------
    x, y
        Columns of shape (n,), or (..., n) for a stack. x may hold times.
    method
        Which variable has the errors: y ("y_on_x"), x ("x_on_y"), both equally ("orthogonal"),
        both in a known ratio ("deming"), or both in the ratio of their spreads
        ("reduced_major_axis").
    variance_ratio
        For "deming": the error variance of y over that of x.
    errors
        "analytic" takes the errors from the method's own theory. "jackknife" takes them from the
        fits that leave one point out, and holds where the noise varies from point to point.
    per
        With times as x, the unit that the slope is per: "s" (the default), "D", "h" and so on, or
        a timedelta.
    weights, through, by, nan_policy, workers
        As in `fit`.

    Raises
    ------
    FitError
        If a single fit has too few points, or its line is vertical.

    Examples
    --------
    >>> import fitline
    >>> fitline.regress([0, 1, 2], [1, 3, 5]).slope
    2.0
    """
    if by is None and isinstance(values := plain_view(x), np.ndarray):
        times = values.dtype if values.dtype.kind in "mM" else None
        try:
            small = _small_regressor(method, variance_ratio, errors, per, times)
            result = small(values, plain_view(y), plain_view(weights), through, nan_policy, workers)
            if result is not None:
                return result
        except (TypeError, ValueError, KeyError):
            pass  # the general route says what is wrong with the options, or copes

    if is_lazy(x, y, weights):
        lazy = LazyFit(through, by, nan_policy, workers)
        return lazy.regress(Chunks(x, y, None, weights), method, variance_ratio, errors, per)
    data = xy_columns(x, y).finish(weights, nan_policy)
    clock = clock_for(data.coordinates[0].dtype, per, x)
    model = regression_model(method, variance_ratio, errors, clock)
    return solve_regressions(make_request(data, by, workers, through=through, clock=clock), model)


def york(
    x: ArrayLike,
    y: ArrayLike,
    sx: ArrayLike,
    sy: ArrayLike,
    *,
    rho: ArrayLike = 0.0,
    errors: Literal["absolute", "scaled"] = "absolute",
    per: Any = None,
    through: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> YorkRegression:
    """Fit y = slope·x + intercept to points that each have their own errors in x and y.

    It needs no starting guess, and finds the global minimum of chi².

    Parameters
    ----------
    x, y
        As in `regress`.
    sx, sy
        Standard deviations, for each point or one for all. Zero means an exact coordinate. With
        times as x, `sx` is a timedelta.
    rho
        The correlation between a point's errors in x and y.
    errors
        "absolute" takes `sx` and `sy` at their word, and intervals use the normal distribution.
        "scaled" takes only their ratios: standard errors are multiplied by sqrt(mswd), and
        intervals use Student's t.
    per, through, by, nan_policy, workers
        As in `regress`.
    """
    columns = xy_columns(x, y)
    clock = clock_for(columns.arrays[0].dtype, per, x)
    model = york_model(errors, clock)
    others = {
        "sx": clock.errors_in_ticks(columns.beside("sx", sx, times=bool(clock.kind))),
        "sy": columns.beside("sy", sy),
        "rho": columns.beside("rho", rho),
    }
    data = columns.finish(None, nan_policy)._replace(others=others)
    request = make_request(data, by, workers, through=through, clock=clock)
    fits = _core.york(YorkRegression, request, model)
    return fits._with_clock(clock)._with_keys(request.keys)._reported()
