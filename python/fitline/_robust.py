"""`fit_robust` and `ransac`: lines that outliers do not move."""

from typing import Any

import numpy as np

from . import _core
from ._input.columns import Data, places_data
from ._input.options import by_name, choice, integer, positive, probability
from ._input.request import Request
from ._input.search import cone_of, request_for_rows, seed_of
from ._interop.dask import LazyFit
from ._interop.dask_blocks import is_lazy
from ._results.robust_lines import LineWithRows, RansacLine, RobustLine
from ._results.status import FitError
from ._types import Array, ArrayLike, Loss, NanPolicy

_LOSSES = by_name(*_core.Loss)


def fit_robust(
    points: ArrayLike,
    y: ArrayLike = None,
    z: ArrayLike = None,
    /,
    *,
    loss: Loss = "tukey",
    scale: float | None = None,
    weights: ArrayLike = None,
    through: ArrayLike = None,
    toward: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> RobustLine:
    """Fit a line that outliers do not move, with no threshold to choose.

    Parameters
    ----------
    loss
        "tukey" and "welsch" ignore far points altogether, and survive 30 to 50% of the points
        being outliers. "cauchy" lets their pull fade. "huber", "fair", "l12" and "l1" only bound
        it, so a far cluster can still turn the line.
    scale
        The standard deviation of the inliers' noise. By default it is estimated.
    points, y, z, weights, through, toward, nan_policy, workers
        As in `fit`.
    by
        Labels or `Segments`.

    Examples
    --------
    >>> import fitline
    >>> fitline.fit_robust([0, 1, 2, 3, 4], [7, 7, 7, 90, 7]).weights
    array([1., 1., 1., 0., 1.])
    """
    chosen = choice("loss", loss, _LOSSES)
    data = places_data(points, y, z, weights, nan_policy, lazy=True)
    given_scale = 0.0 if scale is None else positive("scale", scale, data.description.x)
    if not is_lazy(data):
        return _solve_robust(data, by, workers, through, toward, chosen, given_scale)
    lazy = LazyFit(
        data, by, workers, through=through, toward=toward, loss=chosen, scale=given_scale
    )
    return lazy.from_rows(_solve_robust, "fit_robust")


def _solve_robust(
    data: Data, by: Any, workers: Any, through: Any, toward: Any, loss: _core.Loss, scale: float
) -> RobustLine:
    request = request_for_rows("fit_robust", data, by, workers, through, toward)
    final_weights = np.zeros(data.shape)
    line = _core.fit_robust(RobustLine, request, final_weights, loss=loss, scale=scale)
    return _with_rows(line, request, final_weights)._reported()


def ransac(
    points: ArrayLike,
    y: ArrayLike = None,
    z: ArrayLike = None,
    /,
    *,
    threshold: float,
    confidence: float = 0.999,
    max_trials: int = 10_000,
    along: ArrayLike = None,
    max_angle: float | None = None,
    rng: int | np.random.Generator | None = 0,
    weights: ArrayLike = None,
    through: ArrayLike = None,
    toward: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> RansacLine:
    """Find the line with most points near it, even where those are a small minority.

    Parameters
    ----------
    threshold
        The greatest distance of an inlier from the line.
    confidence
        Stop once a sample of inliers alone has been drawn with this probability.
    max_trials
        Stop after this many samples in any case. The status is then NOT_CONVERGED.
    along, max_angle
        Take only lines within this many radians of that vector.
    rng
        A seed or a NumPy Generator. None draws a fresh seed.
    weights
        Weights for the refit to the inliers. They do not change who is an inlier.
    points, y, z, through, toward, nan_policy, workers
        As in `fit`.
    by
        Labels or `Segments`.

    Raises
    ------
    FitError
        If, in a single fit, no line has more points near it than the sample that made it.
    """
    data = places_data(points, y, z, weights, nan_policy, lazy=True)
    search: dict[str, Any] = {
        "threshold": positive("threshold", threshold, data.description.x),
        "confidence": probability("confidence", confidence),
        "max_trials": integer("max_trials", max_trials, 1),
        "seed": seed_of(rng),
        "cone": cone_of(along, max_angle, data),
    }
    if not is_lazy(data):
        return _solve_ransac(data, by, workers, through, toward, search)
    lazy = LazyFit(data, by, workers, through=through, toward=toward, search=search)
    return lazy.from_rows(_solve_ransac, "ransac")


def _solve_ransac(
    data: Data, by: Any, workers: Any, through: Any, toward: Any, search: dict[str, Any]
) -> RansacLine:
    request = request_for_rows("ransac", data, by, workers, through, toward)
    inliers = np.zeros(data.shape, bool)
    line = _with_rows(_core.ransac(RansacLine, request, inliers, **search), request, inliers)
    if (
        not line.shape
        and line.status is _core.Status.TOO_FEW
        and (data.shape[0] > 2 or search["cone"])
    ):
        raise FitError(
            f"no consensus: too few usable points lie within threshold={search['threshold']} "
            f"of any line tried{' within max_angle of along' if search['cone'] else ''}"
        )
    return line._reported()


def _with_rows[T: LineWithRows](line: T, request: Request, rows: Array) -> T:
    line._hold(rows, request.plan.offsets, request.plan.indices)
    return line._described(request.data.description, request.keys)
