"""`Moments`: a summary of points that grows chunk by chunk."""

import threading
from typing import Any, NamedTuple, Self

import numpy as np

from . import _core
from ._input.axes import PLAIN, convert_exactly, time_axis
from ._input.columns import Data, gather, plain_data, policy_of, read_points
from ._input.description import NOTHING, Description
from ._input.model import regression_model
from ._input.options import worker_count
from ._input.pins import Pins, pins_for
from ._results.line import Line
from ._results.pickles import FORMAT_VERSION, State, expect, reading, upgraded_moments
from ._results.regression import Regression
from ._results.status import FitError
from ._types import ArrayLike, Floats, Method, NanPolicy


class _Summary(NamedTuple):
    """A value that never changes, so that a reader needs no lock."""

    moments: _core.Moments
    time_dtype: str | None = None
    about: Description = NOTHING

    @property
    def x_dtype(self) -> np.dtype[Any]:
        return np.dtype(self.time_dtype or np.float64)

    def plus(self, other: "_Summary") -> "_Summary":
        if not (self.moments.dims and other.moments.dims):
            return self if self.moments.dims else other
        total = self.moments.plus(other.moments)
        if other.time_dtype != self.time_dtype:
            raise TypeError(
                f"these Moments have {self.time_dtype or 'numbers'} as x; got "
                f"{other.time_dtype or 'numbers'}: convert the chunks to one dtype"
            )
        about = self.about
        if other.about is not about:
            about.check_names("points", other.about.names)
            x, y, weights = (
                getattr(about, name).joined(name, getattr(other.about, name), f"the earlier {name}")
                for name in ("x", "y", "weights")
            )
            about = Description(
                x, y, weights, names=about.names if len(about.names) else other.about.names
            )
        return _Summary(total, self.time_dtype, about)

    def pins(self, through: ArrayLike, toward: ArrayLike) -> Pins:
        dims = self.moments.dims
        like = (np.empty(0, self.x_dtype), *[np.empty(0)] * (dims - 1))
        return pins_for(
            Data(like, ("x", "y", "z")[:dims], (0,), description=self.about),
            (),
            None,
            through,
            toward,
        )


_EMPTY = _Summary(_core.Moments(dims=0, parts=[], weighted=False))


class Moments:
    """The weight, centre and scatter of 2D or 3D points: all that a least-squares line needs.

    Add chunks with `update`, and join summaries with `+`. The result is as accurate as one call
    on all the points, and the summary stays a few kilobytes at most. The arguments are those of
    `fit`; with two columns, x may hold times. Threads may share one.

    Examples
    --------
    >>> import fitline
    >>> moments = fitline.Moments([0, 1], [1, 3]) + fitline.Moments([2, 3], [5, 7])
    >>> moments.regress().slope
    2.0
    """

    __module__ = "fitline"
    __slots__ = ("_lock", "_nan_policy", "_summary")

    def __init__(
        self,
        points: ArrayLike = None,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        weights: ArrayLike = None,
        nan_policy: NanPolicy = "raise",
        workers: int | None = None,
    ) -> None:
        self._lock = threading.Lock()
        self._nan_policy = nan_policy
        self._summary = _EMPTY
        if points is None and y is None and z is None and weights is None:
            policy_of(nan_policy)
        else:
            self.update(points, y, z, weights=weights, workers=workers)

    def update(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        weights: ArrayLike = None,
        nan_policy: NanPolicy | None = None,
        workers: int | None = None,
    ) -> Self:
        """Add points, and return self. `nan_policy` defaults to the one it was made with."""
        policy = nan_policy or self._nan_policy
        data = plain_data(points, y, z, weights, policy) or gather(
            read_points(points, y, z, times=True), weights, policy
        )
        return self._add(data, worker_count(workers))

    def _add(self, data: Data, workers: int) -> Self:
        known, about, (x, *rest) = self._summary, data.description, data.coordinates
        if known.moments.dims and data.shape == (0,):  # an empty list has no dtype to speak of
            return self
        if known.time_dtype and x.dtype != known.x_dtype and about.x.kind == known.x_dtype.kind:
            x = convert_exactly("x", x, known.x_dtype)
            data = data._replace(coordinates=(x, *rest))
        if len(data.shape) != 1:
            raise ValueError(
                f"Moments takes one set of points; got a stack of shape {data.shape[:-1]}"
            )
        about = about if about.layout is None else about._replace(layout=None)
        chunk = _Summary(
            _core.measure(data, workers), x.dtype.name if about.x.kind else None, about
        )
        with self._lock:
            self._summary = self._summary.plus(chunk)
        return self

    def __add__(self, other: "Moments") -> "Moments":
        if not isinstance(other, Moments):
            return NotImplemented
        total = Moments(nan_policy=self._nan_policy)
        total._summary = self._summary.plus(other._summary)
        return total

    def __radd__(self, other: int) -> "Moments":
        """For `sum`, which starts from 0."""
        return self + Moments() if isinstance(other, int) and other == 0 else NotImplemented

    @property
    def count(self) -> int:
        """The number of points."""
        return self._summary.moments.count

    @property
    def centroid(self) -> Floats:
        """The centre of mass. A time is given in seconds."""
        summary = self._not_empty()
        return summary.moments.centroid(tick=summary.about.x.tick, per=summary.about.x.per)

    @property
    def q(self) -> Floats:
        """The non-linearity form Q = tr(C)·I − C, where C is the covariance."""
        return self._of_places().moments.q()

    def fit(self, *, through: ArrayLike = None, toward: ArrayLike = None) -> Line:
        """The line nearest to the points, as from `fitline.fit`."""
        summary = self._of_places()
        return (
            summary.moments.fit(Line, summary.pins(through, toward))
            ._described(summary.about)
            ._reported()
        )

    def regress(
        self,
        *,
        method: Method = "y_on_x",
        variance_ratio: float | None = None,
        errors: str = "analytic",
        per: Any = None,
        through: ArrayLike = None,
    ) -> Regression:
        """The regression of 2D points, as from `fitline.regress`."""
        summary = self._not_empty()
        if summary.moments.dims == 3:
            raise ValueError("regress needs 2D points, and these Moments are of 3D points; use fit")
        about = summary.about._replace(x=summary.about.x.with_per(per))
        model = regression_model(method, variance_ratio, errors, about)
        fit = summary.moments.regress(Regression, summary.pins(through, None), model)
        return fit._described(about)._reported()

    def __repr__(self) -> str:
        moments = self._summary.moments
        return (
            f"<Moments of {moments.count} points{f' in {moments.dims}D' if moments.dims else ''}>"
        )

    def __getstate__(self) -> State:
        moments, time_dtype, about = self._summary
        return {
            "format": FORMAT_VERSION,
            "dims": moments.dims,
            "time_dtype": time_dtype,
            "nan_policy": self._nan_policy,
            "parts": moments.save(),
            "weighted": moments.weighted,
            "description": about.state(),
        }

    def __setstate__(self, state: State) -> None:
        with reading(state):
            state = upgraded_moments(state)
            moments = _core.Moments(state["dims"], state["parts"], bool(state["weighted"]))
            dtype, about = state["time_dtype"], Description.from_state(state["description"])
            x = PLAIN if dtype is None else time_axis(np.dtype(dtype))
            expect(about.x[:3] == x[:3], "its x has no valid axis")
            summary = _Summary(moments, dtype, about)
            Moments.__init__(self, nan_policy=state["nan_policy"])
        self._summary = summary

    def _not_empty(self) -> _Summary:
        summary = self._summary
        if not summary.moments.dims:
            raise FitError("too few points: these Moments are empty")
        return summary

    def _of_places(self) -> _Summary:
        summary = self._not_empty()
        if summary.time_dtype:
            raise TypeError(
                "these Moments have times as x, which have no distance from y; use regress"
            )
        axis = summary.about.x.joined("y", summary.about.y, "x")
        return summary._replace(about=summary.about._replace(x=axis, y=axis))
