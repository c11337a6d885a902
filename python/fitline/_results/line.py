"""The result of `fit`."""

from typing import Any, ClassVar, Final

import numpy as np

from .. import _core
from .._core import Figure, Query, answer_small
from .._input.columns import Points, read_column, read_points, refuse_contour
from .._input.description import NOTHING, Description
from .._input.dimensions import Layout, check_indexes, for_each_fit
from .._input.pins import per_fit_data, plain_vector, read_per_fit
from .._input.reading import Reading, check_index, one_axis
from .._interop.frames import frame_columns, is_frame
from .._types import ArrayLike, Floats, Real
from .base import Result, field
from .meeting import Meeting
from .rows import answer_rows, first_row, query_data
from .tuples import Polar, unstack


class Line(Result):
    """A fitted line in 2D or 3D, or many of them along the leading axes of every field.

    Methods that take points accept them as `fit` does, and give an answer for each row. Many
    lines broadcast against a stack of points, or match rows through the `by` that made them.
    `workers` is as in `fit`.
    """

    __module__ = "fitline"
    __slots__ = ()

    _KINDS: ClassVar[tuple[str, ...]] = ("line", "regression_line")
    _SHOWN: ClassVar[tuple[str, ...]] = ("point", "direction", "rms")
    _TABULATED: ClassVar[tuple[str, ...]] = (
        "point",
        "direction",
        "rms",
        "spread",
        "linearity",
        "direction_stderr",
        "count",
        "status",
    )

    point: Final[Floats] = field(Figure.point, "A point on the line: the centroid, or `through`.")
    direction: Final[Floats] = field(
        Figure.direction,
        "A unit vector along the line. Its largest component is positive, unless `toward` says.",
    )
    moment: Final[Real] = field(
        Figure.moment,
        "b = point × direction, so that the line is r × direction = b. A scalar in 2D.",
    )
    axes: Final[Floats] = field(
        Figure.axes,
        "The principal axes, as right-handed rows, from `direction` to the best plane's normal.",
    )
    spread: Final[Floats] = field(
        Figure.spread, "The RMS distance from `point` along each of `axes`, descending."
    )
    rms: Final[Real] = field(
        Figure.rms, "The root mean square distance of the points from the line."
    )
    linearity: Final[Real] = field(
        Figure.linearity, "1 − spread[1]² / spread[0]²: 1 for points on a line, and 0 for a disc."
    )
    q: Final[Floats] = field(
        Figure.q,
        "The non-linearity form: a·Q·a is the mean squared distance to the line along unit a.",
    )
    q_eigenvalues: Final[Floats] = field(
        Figure.q_eigenvalues, "The eigenvalues of `q` along `axes`, ascending. The first is rms²."
    )
    direction_stderr: Final[Floats] = field(
        Figure.direction_stderr,
        "The standard error of the direction toward each of the other axes, in radians.",
    )

    covariance: Final[Floats] = field(
        Figure.covariance,
        "That of (point, direction), as (2d, 2d). Both move only across the line.",
    )
    polar_covariance: Final[Floats] = field(Figure.polar_covariance, "In 2D, that of `polar`.")
    _polar: Final[Floats] = field(Figure.polar)

    @property
    def polar(self) -> Polar:
        """In 2D, (rho, theta) with x cos θ + y sin θ = rho >= 0, and θ in (−π, π]."""
        return Polar(*unstack(self._polar))

    @staticmethod
    def along(point: ArrayLike, direction: ArrayLike) -> Line:
        """A line that was not fitted, or many for arrays of shape (..., d). Its statistics are NaN.

        Examples
        --------
        >>> import fitline
        >>> fitline.Line.along([0, 0], [3, 0]).distance([5, 2])
        2.0
        """
        line = _core.along_small(Line, point, direction)
        if line is not None:
            return line
        places = read_per_fit("point", point, None, NOTHING)
        names = (
            tuple(label for label, _ in frame_columns("point", point))
            if is_frame(type(point))
            else ()
        )
        vectors = read_per_fit("direction", direction, len(places), Description(names=names))
        axis, parts, layout = one_axis(places), places + vectors, None
        one_axis(vectors)
        if named := [part for part in parts if part.dims]:
            layout = Layout(max((part.dims for part in named), key=len), {})
            parts = [for_each_fit(part, layout, None) for part in parts]
        check_indexes(parts)
        shape = np.broadcast_shapes(*(part.values.shape for part in parts))
        dims = len(places)
        lines = _core.along(
            Line, per_fit_data(parts[:dims], shape), per_fit_data(parts[dims:], shape), shape
        )
        return lines._described(Description(axis, axis, names=names, layout=layout))

    def distance(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        by: Any = None,
        workers: int | None = None,
    ) -> Real:
        """The distance of each point from the line."""
        return self._ask(Query.distance, points, y, z, by, workers)

    def signed_distance(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        /,
        *,
        by: Any = None,
        workers: int | None = None,
    ) -> Real:
        """In 2D, the distance of each point, positive on the left of `direction`."""
        return self._ask(Query.signed_distance, points, y, None, by, workers)

    def coordinate(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        by: Any = None,
        workers: int | None = None,
    ) -> Real:
        """How far along the line each point lies, from `point` toward `direction`."""
        return self._ask(Query.coordinate, points, y, z, by, workers)

    def project(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        by: Any = None,
        workers: int | None = None,
    ) -> Floats:
        """The nearest place on the line to each point."""
        places: Floats = self._ask(Query.project, points, y, z, by, workers)
        return places

    def endpoints(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        z: ArrayLike = None,
        /,
        *,
        by: Any = None,
        workers: int | None = None,
    ) -> Floats:
        """The ends of the segment that covers the points' projections, with shape (..., 2, d).

        Rows that are masked or not finite are left out.
        """
        places: Floats = self._ask(Query.endpoints, points, y, z, by, workers)
        return places

    def at(self, t: ArrayLike, *, by: Any = None, workers: int | None = None) -> Floats:
        """The places `point + t * direction`. The last axis of `t` counts places on each line."""
        places = (
            None if by is not None else answer_small(self, Query.at, t, None, None, None, workers)
        )
        if places is not None:
            return places
        reading = read_column("t", t)
        self._about.x.check("t", reading.axis, "the line")
        data, lone = query_data(self, Points([reading]))
        places = answer_rows(self, Query.at, data, by, workers)
        return places[..., 0, :] if lone else places

    def angle_to(self, other: Line | ArrayLike, *, directed: bool = False) -> Real:
        """The angle to another line or a vector, in radians.

        It runs from 0 to π/2, or with `directed`, which minds the signs, from 0 to π.
        """
        vector = (
            self._beside(other).direction
            if isinstance(other, Line)
            else self._vectors("other", other)
        )
        if vector.shape[-1] != self._dims:
            raise ValueError(f"other must have {self._dims} coordinates; got {vector.shape[-1]}")
        figure = Figure.directed_angle if directed else Figure.angle
        return _core.compute(
            self, figure, self._shape_beside("other", vector.shape[:-1]), vector=vector
        )

    def closest_points(self, other: Line) -> tuple[Floats, Floats]:
        """The place on this line and the place on `other` that are nearest to each other.

        For parallel lines, these are `point` and its projection on `other`.
        """
        shape = self._shape_with(other, "other")
        places = _core.compute(self, Figure.closest_points, shape, other=other)
        return places[..., 0, :], places[..., 1, :]

    def crossing(self, point: ArrayLike, normal: ArrayLike) -> Meeting:
        """Where the line crosses the plane through `point`, or in 2D that line, which is exact.

        Examples
        --------
        >>> import fitline
        >>> fitline.fit([[0, 0, 0], [1, 2, 1]]).crossing([0, 0, 3], [0, 0, 1]).point.round(9)
        array([3., 6., 3.])
        """
        places, normals = self._places(point), self._vectors("normal", normal)
        plane = self.shape
        if places.ndim > 1 or normals.ndim > 1:
            plane = np.broadcast_shapes(
                self._shape_beside("point", places.shape[:-1]),
                self._shape_beside("normal", normals.shape[:-1]),
            )
        if np.isnan(normals).any():
            raise ValueError("normal must be finite, and not masked")
        return self._derived(
            Meeting, Figure.crossing, plane, place=places, vector=normals
        )._reported()

    def intersection(self, other: Line) -> Meeting:
        """In 2D, where two lines cross. Their errors are taken to be independent."""
        shape = self._paired(other, "other")
        return self._derived(Meeting, Figure.intersection, shape, other=other)._reported()

    def _paired(self, other: Line, name: str) -> tuple[int, ...]:
        """The shape of the pairs, once it is clear that the right lines are paired."""
        shape = self._shape_with(other, name)
        if self.shape and self.shape == other.shape:
            check_index(name, other._keys, "these lines", self._keys)
        mine, theirs = self._about.layout, other._about.layout
        if mine is not None and theirs is not None:
            for dim in mine.dims:
                check_index(name, theirs.labels(dim), "these lines", mine.labels(dim))
        return shape

    def _shape_with(self, other: Line, name: str) -> tuple[int, ...]:
        if not isinstance(other, Line):
            raise TypeError(f"{name} must be a Line; got {type(other).__name__}")
        self._about.x.joined(name, other._about.x, "this line")
        return self._shape_beside(name, self._beside(other).shape)

    def _beside(self, other: Line) -> Line:
        own, about = self._about, other._about
        if own is about:
            return other
        own.check_names("other", about.names)
        if own.layout is None or about.layout is None:
            return other
        pairs = zip(own.layout.dims[::-1], about.layout.dims[::-1], strict=False)
        if any(mine != theirs for mine, theirs in pairs):
            raise ValueError(
                f"other has the dimensions {about.layout.dims}, but these lines have "
                f"{own.layout.dims}; transpose the data of one to match"
            )
        return other

    def _places(self, given: ArrayLike) -> Floats:
        if (place := plain_vector(given, self._dims)) is not None:
            return place
        parts = read_per_fit("point", given, self._dims, self._about, self._keys)
        self._about.x.check("point", one_axis(parts), "the line")
        if not np.isfinite(places := _stacked(parts)).all():
            raise ValueError("point must be finite, and not masked")
        return places

    def _vectors(self, name: str, given: ArrayLike) -> Floats:
        if (vector := plain_vector(given, self._dims)) is not None and any(vector.tolist()):
            return vector
        parts = read_per_fit(name, given, self._dims, self._about, self._keys)
        one_axis(parts)
        vectors = _stacked(parts)
        if np.isinf(vectors).any() or not vectors.any(axis=-1).all():
            raise ValueError(f"{name} must be finite and not zero; got {given!r}")
        return vectors

    def _ask(
        self,
        query: Query,
        points: ArrayLike,
        y: ArrayLike,
        z: ArrayLike,
        by: Any,
        workers: int | None,
    ) -> Any:
        answers = None if by is not None else answer_small(self, query, points, y, z, None, workers)
        if answers is not None:
            return answers
        data, lone = query_data(self, self._read(points, y, z, query is Query.endpoints))
        answers = answer_rows(self, query, data, by, workers)
        if not lone or query is Query.endpoints:
            return answers
        return first_row(answers, vectors=query is Query.project)

    def _read(
        self, points: ArrayLike, y: ArrayLike = None, z: ArrayLike = None, as_set: bool = True
    ) -> Points:
        given = read_points(points, y, z, lone=True)
        if len(given.coordinates) != self._dims:
            raise ValueError(
                f"points must have {self._dims} coordinates, as the line has; "
                f"got {len(given.coordinates)}"
            )
        if as_set and not self.shape:
            refuse_contour(given)
        self._about.check_names("points", given.names)
        for reading in given.coordinates:
            self._about.x.check(reading.name, reading.axis, "the line")
        return given


def _stacked(parts: list[Reading]) -> Floats:
    return np.stack(np.broadcast_arrays(*(part.floats() for part in parts)), axis=-1)
