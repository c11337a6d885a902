"""`Moments`: a summary of points that grows chunk by chunk."""

from typing import Any, Self

import numpy as np

from . import _core
from ._input.columns import Columns, Data, policy_code
from ._input.model import regression_model
from ._input.request import Request, make_request, stored_request
from ._input.times import clock_for, convert_exactly, kind_of
from ._results.base import FORMAT_VERSION, check_format
from ._results.line import Line
from ._results.regression import Regression
from ._results.status import FitError
from ._solve import solve_lines, solve_regressions
from ._types import ArrayLike, Floats, Method, NanPolicy

# Places in the core's saved moments.
_COUNT, _FLAWS, _CENTRE = 0, 1, 3


class Moments:
    """The weight, centre and scatter of 2D or 3D points: all that a least-squares line needs.

    Add chunks with `update`, and join summaries with `+`. The result is as accurate as one call
    on all the points, and the summary stays a few kilobytes at most. The arguments are those of
    `fit`; with two columns, x may hold times.

    Examples
    --------
    >>> import fitline
    >>> moments = fitline.Moments([0, 1], [1, 3]) + fitline.Moments([2, 3], [5, 7])
    >>> moments.regress().slope
    2.0
    """

    __module__ = "fitline"
    __slots__ = ("_dims", "_nan_policy", "_parts", "_time_dtype")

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
        self._dims = 0  # until the first chunk
        self._time_dtype: str | None = None
        self._nan_policy = nan_policy
        # Each part has more than twice the points of the next. Merging only parts of like size
        # keeps rounding at log n, however small the chunks.
        self._parts: list[Floats] = []
        if points is None and y is None and z is None and weights is None:
            policy_code(nan_policy)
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
        columns = Columns()
        columns.add_points(points, y, z, times=True)
        if self._dims and columns.shape == (0,):  # an empty list has no dtype to speak of
            return self
        x = columns.arrays[0]
        if (
            self._time_dtype
            and x.dtype != self._time_dtype
            and kind_of(x) == np.dtype(self._time_dtype).kind
        ):
            x = columns.arrays[0] = convert_exactly("x", x, np.dtype(self._time_dtype))
        data = columns.finish(weights, nan_policy or self._nan_policy)
        if len(data.shape) != 1:
            raise ValueError(
                f"Moments takes one set of points; got a stack of shape {data.shape[:-1]}"
            )
        part = _core.accumulate(make_request(data, None, None, workers))
        self._absorb(len(data.columns), x.dtype.name if kind_of(x) else None, [part])
        return self

    def __add__(self, other: "Moments") -> "Moments":
        if not isinstance(other, Moments):
            return NotImplemented
        total = Moments(nan_policy=self._nan_policy)
        for term in (self, other):
            if term._dims:
                total._absorb(term._dims, term._time_dtype, term._parts)
        return total

    def __radd__(self, other: int) -> "Moments":
        """For `sum`, which starts from 0."""
        return self + Moments() if isinstance(other, int) and other == 0 else NotImplemented

    @property
    def count(self) -> int:
        """The number of points."""
        return int(sum(part[_COUNT] + part[_FLAWS] for part in self._parts))

    @property
    def centroid(self) -> Floats:
        """The centre of mass. A time is given in seconds."""
        state, dims = self._state(), self._dims
        if state[_FLAWS] or not state[_COUNT]:
            return np.full(dims, np.nan)
        centre, units, origins = (
            state[_CENTRE:][:dims],
            state[-1 - 2 * dims :][:dims],
            state[-dims:],
        )
        centroid: Floats = centre * units + origins
        centroid[0] /= clock_for(self._x_dtype, None).ticks
        return centroid

    @property
    def q(self) -> Floats:
        """The non-linearity form Q = tr(C)·I − C, where C is the covariance."""
        if self.count == 1 and not np.isnan(self.centroid[0]):
            return np.zeros((self._dims, self._dims))
        q: Floats = Line._of(_core.fit(self._line_request(None))[0]).q
        return q

    def fit(self, *, through: ArrayLike = None, toward: ArrayLike = None) -> Line:
        """The line nearest to the points, as from `fitline.fit`."""
        return solve_lines(self._line_request(through), toward)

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
        if self._dims == 3:
            raise ValueError("regress needs 2D points, and these Moments are of 3D points; use fit")
        if errors == "jackknife":
            raise ValueError("errors='jackknife' needs the points, which Moments do not keep")
        request = self._request(through)
        model = regression_model(
            method, variance_ratio, errors, through is not None, clock_for(self._x_dtype, per)
        )
        return solve_regressions(request, model)

    def __repr__(self) -> str:
        return f"<Moments of {self.count} points{f' in {self._dims}D' if self._dims else ''}>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "dims": self._dims,
            "time_dtype": self._time_dtype,
            "nan_policy": self._nan_policy,
            "parts": [part.tolist() for part in self._parts],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        self._dims = state["dims"]
        self._time_dtype = state["time_dtype"]
        self._nan_policy = state["nan_policy"]
        self._parts = [np.array(part) for part in state["parts"]]

    @property
    def _x_dtype(self) -> np.dtype[Any]:
        return np.dtype(self._time_dtype or np.float64)

    def _absorb(self, dims: int, time_dtype: str | None, parts: list[Floats]) -> None:
        if self._dims and dims != self._dims:
            raise ValueError(f"these Moments are of {self._dims}D points; got {dims}D points")
        if self._dims and time_dtype != self._time_dtype:
            raise TypeError(
                f"these Moments have {self._time_dtype or 'numbers'} as x; got "
                f"{time_dtype or 'numbers'}: convert the chunks to one dtype"
            )
        merged: list[Floats] = []
        for part in sorted(self._parts + parts, key=lambda part: -part.item(_COUNT)):
            while merged and merged[-1].item(_COUNT) <= 2 * part.item(_COUNT):
                part = _core.merge_states(merged.pop(), part)
            merged.append(part)
        self._dims, self._time_dtype, self._parts = dims, time_dtype, merged

    def _state(self) -> Floats:
        if not self._parts:
            raise FitError("too few points: these Moments are empty")
        state = self._parts[-1]
        for part in self._parts[-2::-1]:
            state = _core.merge_states(part, state)
        return state

    def _request(self, through: ArrayLike) -> Request:
        state = self._state()
        columns = (np.empty(0, self._x_dtype), *[np.empty(0)] * (self._dims - 1))
        return stored_request(Data(columns, None, (), (0,), 0, ("x", "y", "z")), state, through)

    def _line_request(self, through: ArrayLike) -> Request:
        if self._time_dtype:
            raise TypeError(
                "these Moments have times as x, which have no distance from y; use regress"
            )
        return self._request(through)
