"""The result of `fit`."""

import math
from typing import Any, ClassVar, Final

import numpy as np

from .. import _core
from .._core import Figure, Query, answer_small
from .._input.arrays import as_floats
from .._input.columns import Columns
from .._types import ArrayLike, Floats, Real
from .base import Result, field
from .rows import answer_rows, first_row


class Line(Result):
    """A fitted line in 2D or 3D, or many of them along the leading axes of every field.

    Methods that take points accept them as `fit` does, and give an answer for each row. Many
    lines broadcast against a stack of points, or match rows through the `by` that made them.
    `workers` is as in `fit`.
    """

    __module__ = "fitline"
    __slots__ = ()

    _KIND: ClassVar[str] = "line"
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

    @staticmethod
    def along(point: ArrayLike, direction: ArrayLike) -> "Line":
        """A line that was not fitted, or many for arrays of shape (..., d). Its statistics are NaN.

        Examples
        --------
        >>> import fitline
        >>> fitline.Line.along([0, 0], [3, 0]).distance([5, 2])
        2.0
        """
        places, vectors = as_floats("point", point), as_floats("direction", direction)
        if places.shape[-1:] not in ((2,), (3,)) or vectors.shape[-1:] != places.shape[-1:]:
            raise ValueError(
                f"point and direction must both have 2 or 3 components; got shapes {places.shape} "
                f"and {vectors.shape}"
            )
        if places.ndim == vectors.ndim == 1:
            return _core.along(Line, places, vectors, ())
        places, vectors = np.broadcast_arrays(places, vectors)
        *shape, dims = places.shape
        flat = math.prod(shape), dims
        return _core.along(Line, places.reshape(flat), vectors.reshape(flat), tuple(shape))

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
        lone = np.ndim(t) == 0
        columns = Columns()
        columns.add("t", [t] if lone else t)
        places = answer_rows(self, Query.at, columns.finish(), by, workers)
        return places[..., 0, :] if lone else places

    def angle_to(self, other: "Line | ArrayLike", *, directed: bool = False) -> Real:
        """The angle to another line or a vector, in radians.

        It runs from 0 to π/2, or with `directed`, which minds the signs, from 0 to π.
        """
        vector = other.direction if isinstance(other, Line) else _nonzero_vectors("other", other)
        if vector.shape[-1:] != (self._dims,):
            raise ValueError(
                f"other must be a vector of {self._dims} components; got shape {vector.shape}"
            )
        figure = Figure.directed_angle if directed else Figure.angle
        return _core.compute(
            self, figure, self._shape_beside("other", vector.shape[:-1]), vector=vector
        )

    def closest_points(self, other: "Line") -> tuple[Floats, Floats]:
        """The place on this line and the place on `other` that are nearest to each other.

        For parallel lines, these are `point` and its projection on `other`.
        """
        if not isinstance(other, Line):
            raise TypeError(f"other must be a Line; got {type(other).__name__}")
        shape = self._shape_beside("other", other.shape)
        places = _core.compute(self, Figure.closest_points, shape, other=other)
        return places[..., 0, :], places[..., 1, :]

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
        lone = y is None and np.ndim(points) == 1
        columns = Columns()
        columns.add_points(np.asanyarray(points)[None] if lone else points, y, z)
        if len(columns.arrays) != self._dims:
            raise ValueError(
                f"points must have {self._dims} coordinates, as the line has; "
                f"got {len(columns.arrays)}"
            )
        answers = answer_rows(self, query, columns.finish(), by, workers)
        if not lone or query is Query.endpoints:
            return answers
        return first_row(answers, vectors=query is Query.project)


def _nonzero_vectors(name: str, value: ArrayLike) -> Floats:
    vectors = as_floats(name, value)
    if vectors.ndim and (np.isinf(vectors).any() or not vectors.any(axis=-1).all()):
        raise ValueError(f"{name} must be finite and not zero; got {value!r}")
    return vectors
