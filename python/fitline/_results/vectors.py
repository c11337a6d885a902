"""Vector algebra on components: Python floats for one line, and arrays for many.

NumPy is slow both on one short vector and along a last axis of length 3.
"""

import functools
import math
import operator
from typing import Any, TypeAlias

import numpy as np

from .._types import Floats

Vector: TypeAlias = list[Any]


def split(vectors: Floats) -> Vector:
    if vectors.ndim == 1:
        return list(vectors.tolist())
    return [vectors[..., j] for j in range(vectors.shape[-1])]


def join(components: list[Any], axes: int = 1) -> Floats:
    """The reverse of `split`. With two `axes`, the components are rows of components."""
    array = np.array(components, np.float64)
    return array if array.ndim == axes else np.moveaxis(array, range(axes), range(-axes, 0))


def dot(a: Vector, b: Vector) -> Any:
    return functools.reduce(operator.add, map(operator.mul, a, b))


def cross(a: Vector, b: Vector) -> Vector:
    """a × b, which in 2D has one component."""
    if len(a) == 2:
        return [a[0] * b[1] - a[1] * b[0]]
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def length(vector: Vector) -> Any:
    if isinstance(vector[0], float):
        return math.hypot(*vector)
    return functools.reduce(np.hypot, vector[1:], np.abs(vector[0]))


def step(start: Vector, t: Any, direction: Vector) -> Vector:
    return [origin + t * component for origin, component in zip(start, direction, strict=True)]
