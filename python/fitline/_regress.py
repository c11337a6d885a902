"""`regress` and `york`: lines y = slope·x + intercept."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from . import _core
from ._input.axes import PLAIN, Axis, time_axis
from ._input.columns import Data, gather, plain_data, read_column, read_xy, with_per, xy_data
from ._input.description import Description
from ._input.model import regression_model, york_model
from ._input.reading import Reading, is_plain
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
    views = (x, y, weights) if type(x) is type(y) is np.ndarray else plain_views(x, y, weights)
    if by is None and type(views[0]) is np.ndarray:
        times = views[0].dtype if views[0].dtype.kind in "mM" else None
        try:
            small = _small_regressor(method, variance_ratio, errors, per, times)
            result = small(*views, through, nan_policy, workers)
            if result is not None:
                return result
        except (TypeError, ValueError, KeyError):
            pass  # the general route says what is wrong with the options, or copes

    data = xy_data(x, y, weights, nan_policy)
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
    data = with_per(_york_data(x, y, sx, sy, rho, nan_policy), per)
    model = york_model(errors, data.description)
    request = make_request(data, by, workers, through=through)
    fits = _core.york(YorkRegression, request, model)
    return fits._described(request.data.description, request.keys)._reported()


def _york_data(x: Any, y: Any, sx: Any, sy: Any, rho: Any, nan_policy: str) -> Data:
    data = None if y is None else plain_data(x, y, None, None, nan_policy)
    given = {"sx": sx, "sy": sy, "rho": rho}
    if data and all(
        type(v) in (float, int) or (is_plain(v) and v.shape == data.shape) for v in given.values()
    ):
        return Data(*data[:6], {name: np.asarray(value) for name, value in given.items()})
    points = read_xy(x, y)
    x_axis, y_axis = (reading.axis for reading in points.coordinates)
    others = [_in_ticks(read_column("sx", sx, times=bool(x_axis.kind)), x_axis)]
    others += [read_column("sy", sy), read_column("rho", rho)]
    units = {"x": x_axis.unit, "y": y_axis.unit, "a correlation": ""}
    for reading, (own, unit) in zip(others, units.items(), strict=True):
        Axis(unit=unit).check(reading.name, reading.axis, own)
    return gather(points, None, nan_policy, others=others)


def _in_ticks(sx: Reading, x: Axis) -> Reading:
    if sx.axis.kind == "m":
        return sx._replace(values=np.asarray(sx.floats() * (sx.axis.tick / x.tick)), axis=PLAIN)
    if x.kind and (sx.axis.kind or sx.floats().any()):
        raise TypeError("with times as x, sx must be a timedelta, or 0; a number has no unit")
    return sx
