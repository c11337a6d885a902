"""`fit_robust` and `ransac`: lines that outliers do not move."""

import functools
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._input.columns import Data, places_data
from ._input.options import by_name, choice, integer, positive, probability
from ._input.request import Request, make_request, refuse_overlaps
from ._interop.dask import LazyFit
from ._interop.dask_blocks import is_lazy
from ._results.robust_lines import LineWithRows, RansacLine, RobustLine
from ._results.status import FitError
from ._types import Array, ArrayLike, Loss, NanPolicy

_Line = TypeVar("_Line", bound=LineWithRows)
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
    request = _request("fit_robust", data, by, workers, through, toward)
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
    rng: "int | np.random.Generator | None" = 0,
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
        "seed": _seed_of(rng) if isinstance(rng, int) else _draw_seed(rng),
    }
    if not is_lazy(data):
        return _solve_ransac(data, by, workers, through, toward, search)
    lazy = LazyFit(data, by, workers, through=through, toward=toward, search=search)
    return lazy.from_rows(_solve_ransac, "ransac")


def _solve_ransac(
    data: Data, by: Any, workers: Any, through: Any, toward: Any, search: dict[str, Any]
) -> RansacLine:
    request = _request("ransac", data, by, workers, through, toward)
    inliers = np.zeros(data.shape, bool)
    line = _with_rows(_core.ransac(RansacLine, request, inliers, **search), request, inliers)
    if not line.shape and line.status is _core.Status.TOO_FEW and data.shape[0] > 2:
        raise FitError(
            f"no consensus: too few usable points lie within threshold={search['threshold']} "
            "of any line tried"
        )
    return line._reported()


def _draw_seed(rng: Any) -> int:
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError):
        raise TypeError(
            f"rng must be a seed of 0 or more, or a numpy.random.Generator; got {rng!r}"
        ) from None


_seed_of = functools.lru_cache(_draw_seed)  # making a Generator costs more than a small fit


def _request(
    name: str, data: Data, by: Any, workers: int | None, through: ArrayLike, toward: ArrayLike
) -> Request:
    refuse_overlaps(by, f"{name} gives each row one result")
    if by is None and data.shape[-1] > _core.MOST_HELD_POINTS:  # before a result for each is made
        raise ValueError(
            f"{name} takes at most {_core.MOST_HELD_POINTS} points a fit; got {data.shape[-1]}"
        )
    return make_request(data, by, workers, through, toward)


def _with_rows(line: _Line, request: Request, rows: Array) -> _Line:
    line._hold(rows, request.plan.offsets, request.plan.indices)
    return line._described(request.data.description, request.keys)
