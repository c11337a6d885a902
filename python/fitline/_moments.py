"""`Moments`: a summary of points that grows chunk by chunk."""

import threading
from collections.abc import Hashable
from typing import Any, Self, cast

from . import _core
from ._core import update_small
from ._input.axes import Axis
from ._input.columns import Data, gather, plain_data, policy_of, read_points, refuse_contour
from ._input.description import NOTHING
from ._input.keys import Keys
from ._input.model import regression_model
from ._input.options import worker_count
from ._many_moments import ManyMoments
from ._results.line import Line
from ._results.pickles import FORMAT_VERSION, State, reading, upgraded_moments
from ._results.regression import Regression
from ._results.status import FitError
from ._summary import EMPTY, Summary
from ._types import Array, ArrayLike, Count, Floats, Method, NanPolicy


class Moments:
    """The weight, centre and scatter of 2D or 3D points: all that a least-squares line needs.

    Add chunks with `update`, and join summaries with `+`. The result is as accurate as one call
    on all the points, and a set's summary stays a few kilobytes at most. The arguments are those of
    `fit` and `regress`; with two columns, x may hold times. A stack gives a summary of each set,
    and `by=labels` one of each group, which are added by key. Threads may share one.

    Examples
    --------
    >>> import fitline
    >>> moments = fitline.Moments([0, 1], [1, 3]) + fitline.Moments([2, 3], [5, 7])
    >>> moments.regress().slope
    2.0
    """

    __module__ = "fitline"
    __slots__ = ("_axis", "_held", "_is_plain", "_lock", "_nan_policy", "_shared")

    def __init__(
        self,
        points: ArrayLike = None,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        axis: Hashable = -1,
        weights: ArrayLike = None,
        by: Any = None,
        nan_policy: NanPolicy = "raise",
        workers: int | None = None,
    ) -> None:
        self._lock = threading.Lock()
        self._axis, self._nan_policy = axis, nan_policy
        self._held = EMPTY
        self._is_plain = False  # it has points, of one set, that said nothing about themselves
        self._shared: _core.SharedMoments | None = None
        if points is None and y is None and z is None and weights is None and by is None:
            policy_of(nan_policy)
        else:
            self.update(points, y, z, axis=axis, weights=weights, by=by, workers=workers)

    def update(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        axis: Hashable = None,
        weights: ArrayLike = None,
        by: Any = None,
        nan_policy: NanPolicy | None = None,
        workers: int | None = None,
    ) -> Self:
        """Add points, and return self. `axis` and `nan_policy` default to those it was made with.

        Arrays with no names are taken to be laid out as the first chunk was.
        """
        policy = nan_policy or self._nan_policy
        if self._is_plain and by is axis is None:
            shared = self._shared or self._share()
            if update_small(shared, points, y, z, weights, policy, workers):
                return self
        summary = self._summary
        named_axis = bare_axis = self._axis if axis is None else axis
        if axis is None and summary.moments.dims:
            bare_axis = summary.about.rows_axis
        data = plain_data(points, y, z, weights, policy) if bare_axis == -1 else None
        if data is None:
            given = read_points(points, y, z, times=True)
            named = any(len(reading.dims) > 1 for reading in given.coordinates)
            axis = named_axis if named else bare_axis
            if axis == -1 and not self.shape:
                refuse_contour(given)
            data = gather(given, weights, policy, axis=axis)
        return self._add(data, by, worker_count(workers))

    def _add(self, data: Data, by: Any, workers: int) -> Self:
        if self._summary.moments.dims and data.shape == (0,):  # an empty list has no dtype
            return self
        return self._join(self._summary.of_chunk(data, by, workers))

    def _join(self, chunk: Summary) -> Self:
        with self._lock:
            total = self._summary.plus(chunk)
            if self._shared is not None and isinstance(chunk.moments, _core.Moments):
                self._shared.add(chunk.moments)
            else:
                self._shared = None
            self._held = total
            is_one = isinstance(total.moments, _core.Moments) and total.moments.dims > 0
            self._is_plain = is_one and total.about is NOTHING
        return self

    @property
    def _summary(self) -> Summary:
        shared = self._shared
        return self._held if shared is None else self._held._replace(moments=shared.copy())

    def _share(self) -> _core.SharedMoments:
        """From now on, the sums lie where compiled code can add to them too."""
        with self._lock:
            if self._shared is None:
                shared = _core.SharedMoments()
                shared.add(cast(_core.Moments, self._held.moments))
                self._shared = shared
            return self._shared

    def _settled(self) -> Self:
        """With its parts added up, which takes less memory."""
        if isinstance(many := self._summary.moments, ManyMoments):
            self._held = self._held._replace(moments=ManyMoments((many.total,), many.stack))
        return self

    def _with_keys(self, keys: Array, axes: tuple[Axis, ...]) -> Self:
        """For labels that were positions among those keys."""
        if isinstance(many := self._summary.moments, ManyMoments):
            part = many.total._replace(keys=Keys(keys[self.keys], axes))
            self._held = self._held._replace(moments=ManyMoments((part,), None))
        return self

    def __add__(self, other: Moments) -> Moments:
        if not isinstance(other, Moments):
            return NotImplemented
        total = Moments(axis=self._axis, nan_policy=self._nan_policy)
        total._held = self._summary.plus(other._summary)
        return total

    def __radd__(self, other: int) -> Moments:
        """For `sum`, which starts from 0."""
        return self + Moments() if isinstance(other, int) and other == 0 else NotImplemented

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the sets: () for one."""
        return self._summary.shape

    @property
    def keys(self) -> Any:
        """With `by`, the label of each group; else None."""
        keys = self._summary.keys
        return None if keys is None else keys.copy()

    @property
    def count(self) -> Count:
        """The number of points."""
        moments = self._summary.moments
        if isinstance(moments, ManyMoments):
            return moments.total.table.counts().reshape(moments.shape)
        return moments.count

    @property
    def centroid(self) -> Floats:
        """The centre of mass. A time is given in seconds."""
        moments, _, about = self._not_empty()
        if not isinstance(moments, ManyMoments):
            return moments.centroid(tick=about.x.tick, per=about.x.per)
        centres = moments.total.table.centroids(tick=about.x.tick, per=about.x.per)
        return centres.reshape(*moments.shape, moments.dims)

    @property
    def q(self) -> Floats:
        """The non-linearity form Q = tr(C)·I − C, where C is the covariance."""
        moments = self._of_places().moments
        return self.fit().q if isinstance(moments, ManyMoments) else moments.q()

    def fit(self, *, through: ArrayLike = None, toward: ArrayLike = None) -> Line:
        """The line nearest to the points, as from `fitline.fit`."""
        summary = self._of_places()
        moments, pins = summary.moments, summary.pins(through, toward)
        if isinstance(moments, ManyMoments):
            line = moments.total.table.fit(Line, pins, moments.shape)
        else:
            line = moments.fit(Line, pins)
        return line._described(summary.description(), summary.keys)._reported()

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
        about = summary.description()._replace(x=summary.about.x.with_per(per))
        model = regression_model(method, variance_ratio, errors, about)
        moments, pins = summary.moments, summary.pins(through, None)
        if isinstance(moments, ManyMoments):
            fit = moments.total.table.regress(Regression, pins, moments.shape, model)
        else:
            fit = moments.regress(Regression, pins, model)
        return fit._described(about, summary.keys)._reported()

    def __repr__(self) -> str:
        dims, shape = self._summary.moments.dims, self.shape
        points = (
            f"{self.count.sum() if shape else self.count} points{f' in {dims}D' if dims else ''}"
        )
        return f"<Moments of {points}{f', in sets of shape {shape}' if shape else ''}>"

    def __sizeof__(self) -> int:
        """Dask goes by this to keep its workers within their memory."""
        many = self._summary.moments
        return 1024 + sum(part.table.rows.nbytes for part in getattr(many, "parts", ()))

    def __getstate__(self) -> State:
        options = {"axis": self._axis, "nan_policy": self._nan_policy}
        return {"format": FORMAT_VERSION} | options | self._summary.state()

    def __setstate__(self, state: State) -> None:
        with reading(state):
            state = upgraded_moments(state)
            summary = Summary.from_state(state)
            Moments.__init__(self, axis=state["axis"], nan_policy=state["nan_policy"])
        self._held = summary

    def _not_empty(self) -> Summary:
        summary = self._summary
        if not summary.moments.dims:
            raise FitError("too few points: these Moments are empty")
        return summary

    def _of_places(self) -> Summary:
        summary = self._not_empty()
        if summary.time_dtype:
            raise TypeError(
                "these Moments have times as x, which have no distance from y; use regress"
            )
        axis = summary.about.x.joined("y", summary.about.y, "x")
        return summary._replace(about=summary.about._replace(x=axis, y=axis))
