"""`regress` and `york`: lines y = slope·x + intercept."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from . import _core
from ._input.axes import PLAIN, Axis, time_axis
from ._input.columns import gather, read_column, read_xy, with_per
from ._input.description import Description
from ._input.model import regression_model, york_model
from ._input.reading import Reading
from ._input.request import make_request
from ._interop.dask import LazyFit
from ._interop.dask_blocks import is_lazy
from ._interop.small_frames import plain_views
from ._results.regression import Regression, YorkRegression
from ._shortcut import tries_first
from ._solve import solve_regressions
from ._types import ArrayLike, Method, NanPolicy


@functools.lru_cache(typed=True)
def _small_regressor(
    method: str, variance_ratio: float | None, errors: str, per: Any, times: Any
) -> Callable[..., Regression | None]:
    """The core's fast route for these options. `times` is the dtype of x, if it holds times."""
    about = Description((PLAIN if times is None else time_axis(times)).with_per(per))
    return _core.small_regressor(
        Regression, regression_model(method, variance_ratio, errors, about), about
    )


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
    if by is None and type((views := plain_views(x, y, weights))[0]) is np.ndarray:
        times = views[0].dtype if views[0].dtype.kind in "mM" else None
        try:
            small = _small_regressor(method, variance_ratio, errors, per, times)
            result = small(*views, through, nan_policy, workers)
            if result is not None:
                return result
        except (TypeError, ValueError, KeyError):
            pass  # the general route says what is wrong with the options, or copes

    data = gather(read_xy(x, y, lazy=True), weights, nan_policy, lazy=True)
    if is_lazy(data):
        return LazyFit(data, through, by, workers).regress(method, variance_ratio, errors, per)
    data = with_per(data, per)
    model = regression_model(method, variance_ratio, errors, data.description)
    return solve_regressions(make_request(data, by, workers, through=through), model)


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
    points = read_xy(x, y)
    x_axis, y_axis = (reading.axis for reading in points.coordinates)
    others = [_in_ticks(read_column("sx", sx, times=bool(x_axis.kind)), x_axis)]
    others += [read_column("sy", sy), read_column("rho", rho)]
    for reading, axis, own in zip(
        others, (x_axis.unit, y_axis.unit, ""), ("x", "y", "a correlation"), strict=True
    ):
        if reading.axis is not PLAIN:
            Axis(unit=axis).check(reading.name, reading.axis, own)
    data = with_per(gather(points, None, nan_policy, others=others), per)
    model = york_model(errors, data.description)
    request = make_request(data, by, workers, through=through)
    fits = _core.york(YorkRegression, request, model)
    return fits._described(request.data.description, request.keys)._reported()


def _in_ticks(sx: Reading, x: Axis) -> Reading:
    if sx.axis.kind == "m":
        return sx._replace(values=np.asarray(sx.floats() * (sx.axis.tick / x.tick)), axis=PLAIN)
    if x.kind and (sx.axis.kind or sx.floats().any()):
        raise TypeError("with times as x, sx must be a timedelta, or 0; a number has no unit")
    return sx
