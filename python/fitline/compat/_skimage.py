"""skimage.measure.LineModelND."""

import math
from typing import Any, NoReturn, Self

import numpy as np

from .._fit import fit
from .._input.description import NOTHING, Description
from .._input.reading import read
from .._results.line import Line
from .._results.status import FitError
from .._types import ArrayLike, Floats


class FailedEstimation:
    """What `from_estimate` returns where there is no line. It is false, and prints the reason."""

    def __init__(self, message: str) -> None:
        self.message = message

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return self.message

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a failed estimation has no {name}: {self.__dict__.get('message')}")


class LineModelND:
    """The line `origin + t * direction` in 2D or 3D, as a model for `skimage.measure.ransac`."""

    _about = NOTHING

    def __init__(self, origin: ArrayLike = None, direction: ArrayLike = None) -> None:
        if (origin is None) != (direction is None):
            raise TypeError("LineModelND needs both origin and direction, or neither")
        self.origin: Any = None
        self.direction: Any = None
        if origin is None:
            return
        place, vector = read("origin", origin), read("direction", direction)
        self.origin, self.direction = place.floats().copy(), vector.floats().copy()
        self._about = Description(place.axis, place.axis)
        if self.origin.shape != self.direction.shape:
            raise ValueError(
                f"origin and direction must have the same length; got shapes {self.origin.shape} "
                f"and {self.direction.shape}"
            )

    @property
    def params(self) -> tuple[Any, Any]:
        return self.origin, self.direction

    @classmethod
    def from_estimate(cls, data: ArrayLike) -> Self | FailedEstimation:
        """The line nearest to (n, d) points, or a false object if they determine none."""
        model = cls()
        try:
            model._fit(data)
        except FitError as error:
            return FailedEstimation(f"LineModelND: {error}")
        return model

    def estimate(self, data: ArrayLike) -> bool:
        """Fit this model in place, and return whether the points determine a line."""
        try:
            self._fit(data)
        except FitError:
            return False
        return True

    def residuals(self, data: ArrayLike, params: Any = None) -> Floats:
        """The distance of each point from the line."""
        line = self._line(params)
        distances: Floats = line.distance(data)
        _check_rows(np.ndim(distances) == 1)
        return distances

    def predict(self, x: ArrayLike, axis: int = 0, params: Any = None) -> Floats:
        """The places on the line whose coordinate along `axis` is x."""
        line = self._line(params)
        if (step := line.direction[axis]) == 0:
            raise ValueError(
                f"the line does not move along axis {axis}: it is parallel to its planes"
            )
        reading = read("x", x)
        line._about.x.check("x", reading.axis, "the line")
        t = reading.floats() - line.point[axis]
        t *= 1 / step
        return line.at(t)

    def predict_x(self, y: ArrayLike, params: Any = None) -> Floats:
        return self.predict(y, 1, params)[..., 0]

    def predict_y(self, x: ArrayLike, params: Any = None) -> Floats:
        return self.predict(x, 0, params)[..., 1]

    def _fit(self, data: ArrayLike) -> None:
        line = fit(data, nan_policy="propagate")
        _check_rows(not line.shape)
        if math.isnan(line.direction[0]):
            raise FitError("the points are not all finite")
        self.origin, self.direction = line.point.copy(), line.direction.copy()
        self._about = line._about
        if (
            line.count == 2 == len(data)
        ):  # there scikit-image's direction runs from the first to the second
            first, second = line.coordinate(data).tolist()
            if second < first:
                self.direction = -self.direction

    def _line(self, params: Any) -> Line:
        model = self if params is None else LineModelND(*params)
        if model.origin is None:
            raise ValueError("this model has no line yet; use from_estimate")
        return Line.along(model.origin, model.direction)._described(model._about)


def _check_rows(one_set: bool) -> None:
    if not one_set:
        raise ValueError("data must be one set of points, of shape (n, 2) or (n, 3)")
