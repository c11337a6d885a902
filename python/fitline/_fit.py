"""`fit` and `fit_with_errors`: the line nearest to the points."""

from typing import Any, Literal

from ._core import small_fitter
from ._input.columns import places_data, read_points
from ._input.description import Description
from ._input.errors import data_with_errors
from ._interop.dask import LazyFit
from ._interop.dask_blocks import is_lazy
from ._interop.dask_tables import is_lazy_table, table_moments
from ._interop.small_frames import plain_points
from ._results.line import Line
from ._results.line_with_errors import LineWithErrors
from ._shortcut import tries_first
from ._solve import solve_lines, solve_with_errors
from ._types import ArrayLike, NanPolicy

_fit_small = small_fitter(Line)


@tries_first(_fit_small, "weights", "through", "toward", "by", "nan_policy", "workers")
def fit(
    points: ArrayLike,
    y: ArrayLike = None,
    z: ArrayLike = None,
    /,
    *,
    weights: ArrayLike = None,
    through: ArrayLike = None,
    toward: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> Line:
    """Fit the line with the least mean squared distance to points in 2D or 3D.

    Parameters
    ----------
    points, y, z
        An (n, d) array or DataFrame, a stack (..., n, d), or separate columns (..., n). Any real
        dtype and layout is read in place. A row with a masked value is left out.
    weights
        Relative inverse variances. A row of weight 0 is left out, whatever it holds.
    through
        A point that the line must pass through.
    toward
        A vector that the direction should agree with, or "last" for first point to last.
    by
        Labels, `Segments`, `Rolling` or `Neighbors`, to fit many lines at once.
    nan_policy
        For a row with a NaN or an infinity: "raise", "omit" it, or "propagate" NaN to its fit.
    workers
        The most threads to use. It never changes the result.

    Raises
    ------
    FitError
        If a single fit has too few points, or they coincide. Of many fits, each has a `status`.

    Examples
    --------
    >>> import fitline
    >>> fitline.fit([[0, 0, 1], [3, 4, 1], [6, 8, 1]]).direction
    array([0.6, 0.8, 0. ])
    """
    if by is None:
        views, names = plain_points(points, y, z, weights)
        if names is None or through is toward is None:
            line = _fit_small(*views, through, toward, by, nan_policy, workers)
            if line is not None:
                return line if names is None else line._described(Description(names=names))
    if is_lazy_table(points):
        return table_moments((points, y, z), weights, by, nan_policy, workers).fit(
            through=through, toward=toward
        )
    data = places_data(points, y, z, weights, nan_policy, lazy=True)
    if not is_lazy(data):
        return solve_lines(data, by, workers, through, toward)
    lazy = LazyFit(data, by, workers, through=through, toward=toward)
    if isinstance(toward, str):
        return lazy.from_rows(solve_lines, f"toward={toward!r}", small_is_whole=True)
    return lazy.from_moments(solve_lines, "fit")


def fit_with_errors(
    points: ArrayLike,
    y: ArrayLike = None,
    z: ArrayLike = None,
    /,
    *,
    sigma: ArrayLike = None,
    covariance: ArrayLike = None,
    errors: Literal["absolute", "scaled"] = "absolute",
    through: ArrayLike = None,
    toward: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> LineWithErrors:
    """Fit the most likely line to points in 2D or 3D, given their errors.

    It needs no starting guess, finds the global minimum of chi², and takes any direction.

    Parameters
    ----------
    sigma
        Standard deviations along the axes: (d,) for all points, (n, d), or a stack that broadcasts
        against the points, or a tuple of columns such as (sx, sy, 0). Zero means an exact
        coordinate.
    covariance
        In place of `sigma`: (d, d) for all points, (n, d, d), or a stack.
    errors
        "absolute" takes the errors at their word. "scaled" takes only their ratios, and multiplies
        the line's covariance by mswd.
    points, y, z, through, toward, by, nan_policy, workers
        As in `fit`. A search for `Neighbors` needs the same errors for all points.

    Examples
    --------
    >>> import fitline
    >>> line = fitline.fit_with_errors([[0, 0], [1, 3], [2, 0]], sigma=[0, 1])
    >>> line.direction, round(line.chi2, 9)
    (array([1., 0.]), 6.0)
    """
    data = data_with_errors(read_points(points, y, z, lazy=True), sigma, covariance, nan_policy)
    if not is_lazy(data):
        return solve_with_errors(data, by, workers, through, toward, errors)
    lazy = LazyFit(data, by, workers, through=through, toward=toward, errors=errors)
    return lazy.from_rows(solve_with_errors, "fit_with_errors")
