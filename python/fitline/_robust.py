"""`fit_robust` and `ransac`: lines that outliers do not move."""

import functools
from typing import Any, Self, TypeVar

import numpy as np

from . import _core
from ._data import points_data
from ._labels import owners_of
from ._line import Line
from ._options import choice, integer, positive, probability
from ._request import Request, make_request
from ._result import figure, frozen, plain
from ._selections import MOST_INDEXED_POINTS, Neighbors, Rolling
from ._status import FitError, Status
from ._toward import check_toward
from ._types import Array, ArrayLike, Floats, Loss, NanPolicy, Real

LOSSES = ("tukey", "huber", "cauchy", "l1", "l12", "fair", "welsch")


class _LineWithRows(Line):
    """A line with a value for each row of the input, and maybe more figures for each fit."""

    __slots__ = ("_figures", "_owners_of_rows", "_rows")
    _figures: Floats
    _rows: Array
    _owners_of_rows: Array | None  # with `by`, the position of each row's fit, or -1

    def _hold(self, figures: Floats, rows: Array, owners: Array | None) -> None:
        self._figures, self._rows, self._owners_of_rows = frozen(figures), frozen(rows), owners

    def _inherit(self, whole: Self, index: tuple[Any, ...]) -> None:
        each = (*index, slice(None))
        if whole._owners_of_rows is None:
            self._hold(whole._figures[each], whole._rows[each], None)
            return
        chosen = np.arange(len(whole))[index]
        position = np.full(len(whole) + 1, -1)
        position[chosen.ravel()] = np.arange(chosen.size)
        owners = position[whole._owners_of_rows]
        kept = owners >= 0
        self._hold(whole._figures[each], whole._rows[kept], owners[kept] if self.shape else None)

    def __getstate__(self) -> dict[str, Any]:
        extras = {"figures": self._figures, "rows": self._rows, "owners": self._owners_of_rows}
        return super().__getstate__() | extras

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._hold(state["figures"], state["rows"], state["owners"])


class RobustLine(_LineWithRows):
    """The result of `fit_robust`: the `Line` that `fit` gives with these `weights`."""

    __module__ = "fitline"
    __slots__ = ()

    _SHOWN = ("point", "direction", "scale")
    _TABULATED = (*Line._TABULATED, "scale")

    @property
    def weights(self) -> Floats:
        """Each row's final weight: its own, times a factor from 1 down to 0 for an outlier."""
        return self._rows

    @property
    def scale(self) -> Real:
        """The standard deviation of the inliers' noise, along each axis across the line."""
        return plain(self._figures[..., 0])

    @property
    @figure
    def direction_stderr(self) -> Floats:
        """The standard error of the direction toward each other axis, by Huber's sandwich."""
        across = self.spread[..., 1:]
        rms = np.asarray(self.rms)[..., None]
        share = np.where(rms > 0, across / rms * np.sqrt(across.shape[-1]), 1.0)
        return np.asarray(self._figures[..., 1:] * share)


class RansacLine(_LineWithRows):
    """The result of `ransac`: the `Line` that `fit` gives for its `inliers`."""

    __module__ = "fitline"
    __slots__ = ()

    @property
    def inliers(self) -> Array:
        """For each row, whether it lies within the threshold of this line."""
        return self._rows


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
    line = _result(RobustLine, request, records, 2, final_weights, toward is not None, vectors)
    return line._reported()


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
    line = _result(RansacLine, request, records, 0, inliers, toward is not None, vectors)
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


def _request(name: str, data: Any, by: Any, through: ArrayLike, workers: int | None) -> Request:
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


_Line = TypeVar("_Line", bound=_LineWithRows)


def _result(
    kind: type[_Line],
    request: Request,
    records: Floats,
    figures: int,
    rows: Array,
    turn: bool,
    vectors: Floats | None,
) -> _Line:
    data, plan = request.data, request.plan
    rows = rows.reshape(data.shape)
    width = records.shape[1] - figures
    if turn:  # "last" runs from the first inlier to the last
        _core.orient(request._replace(data=data._replace(weights=rows)), records, vectors)
    records = request.arrange(records)
    line = kind._of(records[..., :width], request.keys)
    owners = None if plan.offsets is None else owners_of(plan.offsets, plan.rows, len(rows))
    line._hold(records[..., width:], rows, owners)
    return line
