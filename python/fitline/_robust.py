"""`fit_robust` and `ransac`: lines that outliers do not move."""

import functools
from typing import Any

import numpy as np

from . import _core
from ._input.columns import Data, points_data
from ._input.options import choice, integer, positive, probability
from ._input.request import Request, make_request
from ._input.selections import MOST_INDEXED_POINTS, Neighbors, Rolling
from ._input.toward import check_toward
from ._results.robust_lines import RansacLine, RobustLine
from ._results.status import FitError, Status
from ._types import Array, ArrayLike, Floats, Loss, NanPolicy

LOSSES = ("tukey", "huber", "cauchy", "l1", "l12", "fair", "welsch")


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
        "tukey" and "welsch" ignore far points altogether, and survive nearly half of the points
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
    code = choice("loss", loss, LOSSES)
    given_scale = 0.0 if scale is None else positive("scale", scale)
    request = _request(
        "fit_robust", points_data(points, y, z, weights, nan_policy), by, through, workers
    )
    vectors = None if toward is None else check_toward(toward, request)
    records, final_weights = _core.fit_robust(request, code, given_scale)
    if toward is not None:
        _orient(request, records, final_weights, vectors)
    return RobustLine._of_request(request, records, 2, final_weights)._reported()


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
    options = (
        positive("threshold", threshold),
        probability("confidence", confidence),
        integer("max_trials", max_trials, 1),
    )
    seed = _seed_of(rng) if isinstance(rng, int) else _draw_seed(rng)
    request = _request(
        "ransac", points_data(points, y, z, weights, nan_policy), by, through, workers
    )
    vectors = None if toward is None else check_toward(toward, request)
    records, inliers = _core.ransac(request, *options, seed)
    if toward is not None:
        _orient(request, records, inliers, vectors)
    line = RansacLine._of_request(request, records, 0, inliers)
    if not line.shape and line.status is Status.TOO_FEW and request.data.shape[0] > 2:
        raise FitError(
            f"no consensus: too few usable points lie within threshold={threshold} "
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


def _request(name: str, data: Data, by: Any, through: ArrayLike, workers: int | None) -> Request:
    if isinstance(by, Rolling | Neighbors):
        raise ValueError(
            f"{name} gives each row one result, so by must be labels or Segments; "
            f"got {type(by).__name__}"
        )
    if by is None and data.shape[-1] > MOST_INDEXED_POINTS:
        raise ValueError(
            f"{name} takes at most {MOST_INDEXED_POINTS} points a fit; got {data.shape[-1]}"
        )
    return make_request(data, by, through, workers)


def _orient(request: Request, records: Floats, rows: Array, vectors: Floats | None) -> None:
    """As in `fit`, but "last" runs from the first inlier to the last."""
    _core.orient(request._replace(data=request.data._replace(weights=rows)), records, vectors)
