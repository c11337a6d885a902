"""`regress` and `york`: lines y = slope·x + intercept."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, Literal

import numpy as np

from . import _core
from ._input.axes import PLAIN, Axis, time_axis
from ._input.columns import Data, gather, plain_data, read_column, read_xy, xy_data
from ._input.description import Description
from ._input.model import regression_model
from ._input.reading import Reading, is_plain
from ._interop.dask import LazyFit
from ._interop.dask_blocks import is_lazy
from ._interop.dask_tables import is_lazy_table, table_moments
from ._interop.small_frames import plain_views
from ._results.regression import Regression, YorkRegression
from ._shortcut import tries_first
from ._solve import solve_regressions, solve_york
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


@tries_first(_regress_by_default, "weights", "through", "by", "nan_policy", "workers")
def regress(
    x: ArrayLike,
    y: ArrayLike,
    *,
    axis: Hashable = -1,
    method: Method = "y_on_x",
    variance_ratio: float | None = None,
    errors: Literal["analytic", "jackknife", "ar1"] = "analytic",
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
    axis
        The axis of rows: a position or, for DataArrays, a name. A 1-D x or weights run along it.
        With DataArrays it defaults to the dimension of a 1-D x.
    method
        Which variable has the errors: y ("y_on_x"), x ("x_on_y"), both equally ("orthogonal"),
        both in a known ratio ("deming"), or both in the ratio of their spreads
        ("reduced_major_axis"). "weighted_deming" is for positive values whose errors are in
        proportion to them, and always has the jackknife's errors.
    variance_ratio
        For "deming": the error variance of y over that of x. For "weighted_deming" it is 1 by
        default.
    errors
        "analytic" takes the errors from the method's own theory. "jackknife" takes them from the
        fits that leave one point out, and holds where the noise varies from point to point.
        "ar1", for y on x, allows for residuals that follow each other, as in most time series.
    per
        With times as x, the unit that the slope is per: "s" (the default), "D", "Y" and so on, or
        a timedelta. A year is 365.25 days, or the calendar's own.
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
    if (by is None or type(by) is np.ndarray) and axis == -1 and type(views[0]) is np.ndarray:
        times = views[0].dtype if views[0].dtype.kind in "mM" else None
        try:
            small = _small_regressor(method, variance_ratio, errors, per, times)
            result = small(*views, through, by, nan_policy, workers)
            if result is not None:
                return result
        except TypeError, ValueError, KeyError:
            pass  # the general route says what is wrong with the options, or copes

    options: dict[str, Any] = {
        "method": method,
        "variance_ratio": variance_ratio,
        "errors": errors,
        "per": per,
    }
    if is_lazy_table(x):
        return table_moments((x, y), weights, by, nan_policy, workers).regress(
            through=through, **options
        )
    data = xy_data(x, y, weights, nan_policy, axis)
    if not is_lazy(data):
        return solve_regressions(data, by, workers, through, method, variance_ratio, errors, per)
    model = regression_model(method, variance_ratio, errors, data.description)
    lazy = LazyFit(data, by, workers, times=True, through=through, **options)
    if model.errors is not _core.Errors.analytic:
        what = f"method={method!r}" if method == "weighted_deming" else f"errors={errors!r}"
        return lazy.from_rows(solve_regressions, what, small_is_whole=True)
    return lazy.from_moments(solve_regressions, "regress")


def york(
    x: ArrayLike,
    y: ArrayLike,
    sx: ArrayLike,
    sy: ArrayLike,
    *,
    axis: Hashable = -1,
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
    x, y, axis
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
    data = _york_data(x, y, sx, sy, rho, nan_policy, axis)
    if not is_lazy(data):
        return solve_york(data, by, workers, through, errors, per)
    lazy = LazyFit(data, by, workers, times=True, through=through, errors=errors, per=per)
    return lazy.from_rows(solve_york, "york")


def _york_data(x: Any, y: Any, sx: Any, sy: Any, rho: Any, nan_policy: str, axis: Any) -> Data:
    data = None if y is None or axis != -1 else plain_data(x, y, None, None, nan_policy)
    given = {"sx": sx, "sy": sy, "rho": rho}
    if data and all(
        type(v) in (float, int) or (is_plain(v) and v.shape == data.shape) for v in given.values()
    ):
        return Data(*data[:6], {name: np.asarray(value) for name, value in given.items()})
    points = read_xy(x, y, lazy=True)
    x_axis, y_axis = (reading.axis for reading in points.coordinates)
    others = [
        _in_ticks(read_column("sx", sx, times=bool(x_axis.kind), lazy=not x_axis.kind), x_axis)
    ]
    others += [read_column("sy", sy, lazy=True), read_column("rho", rho, lazy=True)]
    units = {"x": x_axis.unit, "y": y_axis.unit, "a correlation": ""}
    for reading, (own, unit) in zip(others, units.items(), strict=True):
        Axis(unit=unit).check(reading.name, reading.axis, own)
    return gather(points, None, nan_policy, others=others, axis=axis)


def _in_ticks(sx: Reading, x: Axis) -> Reading:
    if sx.axis.kind == "m":
        return sx._replace(values=np.asarray(sx.floats() * (sx.axis.tick / x.tick)), axis=PLAIN)
    if x.kind and (sx.axis.kind or sx.floats().any()):
        raise TypeError("with times as x, sx must be a timedelta, or 0; a number has no unit")
    return sx
