"""The result of `fit`."""

import math
import operator
import sys
from types import EllipsisType
from typing import Any, ClassVar, Final, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._input.arrays import as_floats
from .._input.columns import Columns
from .._types import ArrayLike, Floats, Real
from .base import Query, Result, figure, plain
from .vectors import Vector, cross, dot, join, length, split, step

_Part: TypeAlias = tuple[EllipsisType, slice]


class Layout(NamedTuple):
    """Indexes into a record: the core's `LineColumns`."""

    dims: int
    through: bool
    direction: _Part
    spread: _Part
    centroid: _Part
    normal: _Part
    point: _Part
    end: int


def _layout(dims: int, through: bool) -> Layout:
    def part(number: int) -> _Part:
        return ..., slice(1 + number * dims, 1 + (number + 1) * dims)

    parts = dims + 1  # without `through`; only 3D has a normal
    point = part(parts if through else 2)
    return Layout(
        dims, through, part(0), part(1), part(2), part(3), point, 1 + (parts + through) * dims
    )


LAYOUTS = {layout.end: layout for layout in (_layout(d, t) for d in (2, 3) for t in (False, True))}


class Line(Result):
    """A fitted line in 2D or 3D, or many of them along the leading axes of every field.

    Methods that take points accept them as `fit` does, and give an answer for each row. Many
    lines broadcast against a stack of points, or match rows through the `by` that made them.
    """

    __module__ = "fitline"
    __slots__ = ()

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

    @classmethod
    def _along(cls, point: list[float], vector: list[float], unit: float) -> "Line":
        """A line that was not fitted, for the sake of its methods. Its step is vector / unit."""
        direction = [component / unit for component in vector]
        unknown = [math.nan] * len(point)
        line = cls.__new__(cls)
        line._records = np.array([0.0, *direction, *unknown, *point, *unknown * (len(point) - 2)])
        return line

    @property
    def _layout(self) -> Layout:
        return LAYOUTS[self._records.shape[-1]]

    direction: Final[Floats] = vars(_core.Stored)["_direction"]

    @property
    def point(self) -> Floats:
        """A point on the line: the centroid, or `through`."""
        return self._records[self._layout.point]

    @property
    def centroid(self) -> Floats:
        """The centre of mass."""
        return self._records[self._layout.centroid]

    @property
    def spread(self) -> Floats:
        """The RMS distance from `point` along each of `axes`, descending."""
        return self._records[self._layout.spread]

    @property
    def rms(self) -> Real:
        """The root mean square distance of the points from the line."""
        return length(split(self.spread)[1:])

    @property
    @figure
    def linearity(self) -> Real:
        """1 − spread[1]² / spread[0]²: 1 for points on a line, and 0 for a disc."""
        ratio = self.spread[..., 1] / self.spread[..., 0]
        ratio *= ratio
        return 1 - ratio

    @property
    def moment(self) -> Real:
        """b = point × direction, so that the line is r × direction = b. A scalar in 2D."""
        moment = cross(split(self.point), split(self.direction))
        return moment[0] if len(moment) == 1 else join(moment)

    @property
    def axes(self) -> Floats:
        """The principal axes, as right-handed rows, from `direction` to the best plane's normal."""
        return join(self._axes(), 2)

    @property
    @figure
    def q_eigenvalues(self) -> Floats:
        """The eigenvalues of `q` along `axes`, ascending. The first is rms²."""
        return join(_sums_of_other_squares(split(self.spread)))

    @property
    @figure
    def q(self) -> Floats:
        """The non-linearity form: a·Q·a is the mean squared distance to the line along unit a."""
        size = self.spread[..., :1]
        values = _sums_of_other_squares(split(self.spread / size))
        columns = list(zip(*self._axes(), strict=True))
        form = [[dot(values, list(map(operator.mul, a, b))) for b in columns] for a in columns]
        size = size[..., None]
        return np.where(size == 0, 0.0, join(form, 2) * size * size)

    @property
    @figure
    def direction_stderr(self) -> Floats:
        """The standard error of the direction toward each of the other axes, in radians."""
        dof = np.asarray(self.count - (1 if self._layout.through else 2))[..., None]
        ratio = self.spread[..., 1:] / self.spread[..., :1]
        return np.where(dof > 0, ratio / (1 - ratio * ratio) / np.sqrt(dof), np.nan)

    def distance(
        self, points: ArrayLike, y: ArrayLike = None, z: ArrayLike = None, /, *, by: Any = None
    ) -> Real:
        """The distance of each point from the line."""
        return self._ask(Query.DISTANCE, points, y, z, by)

    def coordinate(
        self, points: ArrayLike, y: ArrayLike = None, z: ArrayLike = None, /, *, by: Any = None
    ) -> Real:
        """How far along the line each point lies, from `point` toward `direction`."""
        return self._ask(Query.COORDINATE, points, y, z, by)

    def project(
        self, points: ArrayLike, y: ArrayLike = None, z: ArrayLike = None, /, *, by: Any = None
    ) -> Floats:
        """The nearest place on the line to each point."""
        places: Floats = self._ask(Query.PROJECT, points, y, z, by)
        return places

    def endpoints(
        self, points: ArrayLike, y: ArrayLike = None, z: ArrayLike = None, /, *, by: Any = None
    ) -> Floats:
        """The ends of the segment that covers the points' projections, with shape (..., 2, d).

        Rows that are masked or not finite are left out.
        """
        ends: Floats = self._ask(Query.ENDPOINTS, points, y, z, by)
        return ends

    def at(self, t: ArrayLike, *, by: Any = None) -> Floats:
        """The places `point + t * direction`. The last axis of `t` counts places on each line."""
        dims = self._layout.dims
        if by is None:
            places = _core.evaluate_small(Query.AT, self._records, dims, t, None, None)
            if places is not None:
                return places
        lone = np.ndim(t) == 0
        columns = Columns()
        columns.add("t", [t] if lone else t)
        places = self._evaluate(Query.AT, dims, columns.finish(), by)
        return places[..., 0, :] if lone else places

    def angle_to(self, other: "Line | ArrayLike", *, directed: bool = False) -> Real:
        """The angle to another line or a vector, in radians.

        It runs from 0 to π/2, or with `directed`, which minds the signs, from 0 to π.
        """
        vector = other.direction if isinstance(other, Line) else self._vector("other", other)
        a, b = self._beside(vector)
        normal, cosine = cross(a, b), dot(a, b)
        sine = dot(normal, normal) ** 0.5
        return plain(np.arctan2(sine, cosine if directed else abs(cosine)))

    def closest_points(self, other: "Line") -> tuple[Floats, Floats]:
        """The place on this line and the place on `other` that are nearest to each other.

        For parallel lines, these are `point` and its projection on `other`.
        """
        if not isinstance(other, Line):
            raise TypeError(f"other must be a Line; got {type(other).__name__}")
        a, b = self._beside(other.direction)
        gap = step(split(other.point), -1.0, split(self.point))
        normal = cross(a, b)
        sine2 = dot(normal, normal)
        askew = sine2 > (4 * sys.float_info.epsilon) ** 2
        t = askew * dot(cross(gap, b), normal) / (sine2 + (1 - askew))
        there = step(split(other.point), -dot(step(gap, -t, a), b), b)
        return join(step(split(self.point), t, a)), join(there)

    def _axes(self) -> list[Vector]:
        direction = split(self.direction)
        if len(direction) == 2:
            return [direction, [0.0 - direction[1], direction[0]]]
        normal = split(self._records[self._layout.normal])
        return [direction, cross(normal, direction), normal]

    def _vector(self, name: str, value: ArrayLike) -> Floats:
        """Vectors of this line's dimension, scaled so that their products stay in range."""
        vector = as_floats(name, value)
        if vector.shape[-1:] != (self._layout.dims,):
            raise ValueError(
                f"{name} must be a vector of {self._layout.dims} components; "
                f"got shape {vector.shape}"
            )
        size = np.abs(vector).max(axis=-1, keepdims=True)
        if (size == 0).any() or np.isinf(size).any():
            raise ValueError(f"{name} must be finite and not zero; got {value!r}")
        return np.asarray(vector / size)

    def _beside(self, other: Floats) -> tuple[Vector, Vector]:
        """The components of `direction` and of other directions, which must broadcast."""
        own = self.direction
        try:
            if other.shape != own.shape:
                np.broadcast_shapes(other.shape, own.shape)
        except ValueError:
            raise ValueError(
                f"other has directions of shape {other.shape}, which do not broadcast against "
                f"this line's, of shape {own.shape}"
            ) from None
        return split(own), split(other)

    def _ask(self, query: int, points: ArrayLike, y: ArrayLike, z: ArrayLike, by: Any) -> Any:
        layout = self._layout
        if by is None:
            answer = _core.evaluate_small(query, self._records, layout.dims, points, y, z)
            if answer is not None:
                return answer
        lone = y is None and np.ndim(points) == 1
        columns = Columns()
        columns.add_points(np.asanyarray(points)[None] if lone else points, y, z)
        if len(columns.arrays) != layout.dims:
            raise ValueError(
                f"points must have {layout.dims} coordinates, as the line has; "
                f"got {len(columns.arrays)}"
            )
        answer = self._evaluate(query, layout.dims, columns.finish(), by)
        if not lone or query == Query.ENDPOINTS:
            return answer
        return answer[..., 0, :] if query == Query.PROJECT else plain(answer[..., 0])


def _sums_of_other_squares(spread: Vector) -> Vector:
    """For each axis. Taking its own square from the total would lose the small ones."""
    return [
        dot(others, others) for others in (spread[:j] + spread[j + 1 :] for j in range(len(spread)))
    ]
