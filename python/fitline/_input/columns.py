"""The columns of a call, checked and ready for the core."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from .._core import NanPolicy
from .._interop.frames import frame_columns, is_frame
from .._types import Array, ArrayLike
from .arrays import as_array
from .options import by_name, choice
from .times import in_fixed_units

_POLICIES: dict[str, NanPolicy] = by_name(*NanPolicy)


def policy_of(nan_policy: object) -> NanPolicy:
    return choice("nan_policy", nan_policy, _POLICIES)


class Data(NamedTuple):
    """Arrays that broadcast to `shape`, which is (*stack, rows)."""

    coordinates: tuple[Array, ...]
    names: tuple[str, ...]
    shape: tuple[int, ...]
    weights: Array | None = None
    masks: tuple[Array, ...] = ()
    nan_policy: NanPolicy = NanPolicy.propagate
    others: Mapping[str, Array] = MappingProxyType({})  # columns that one solver reads


class Columns:
    """Collects the arrays of a call."""

    __slots__ = ("arrays", "masks", "names", "shape")

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self.masks: list[Array] = []
        self.names: list[str] = []
        self.shape: tuple[int, ...] = ()

    def add(
        self, name: str, value: ArrayLike, *, times: bool = False, scalar: bool = False
    ) -> None:
        """Add a column of shape (..., n), or a number for every row if `scalar` allows."""
        if type(value) is not np.ndarray and is_frame(value):
            raise TypeError(
                f"{name} is a DataFrame; pass one of its columns, or {name}.to_numpy().T for a fit "
                "to each column"
            )
        array, mask = as_array(name, value, times=times)
        if array.shape != self.shape and not (scalar and array.ndim == 0):
            self._broadcast(name, array.shape)
        self.arrays.append(in_fixed_units(name, array) if times else array)
        self.names.append(name)
        if mask is not None:
            self.masks.append(mask)
        if not self.shape:
            raise ValueError(f"{name} must have shape (n,) or (..., n); got a single number")

    def add_points(
        self,
        points: ArrayLike,
        y: ArrayLike = None,
        z: ArrayLike = None,
        *,
        name: str = "points",
        times: bool = False,
    ) -> None:
        """Add points of shape (..., n, d), a DataFrame, or separate columns."""
        if y is not None:
            self._add_columns(("x", "y", "z"), (points, y) if z is None else (points, y, z), times)
            return
        if z is not None:
            raise TypeError("z was given without y")
        if type(points) is not np.ndarray and is_frame(points):
            columns = frame_columns(points)
            if len(columns) not in (2, 3):
                raise ValueError(
                    f"{name} must have 2 or 3 columns; got a frame of {len(columns)}: select the "
                    "coordinates, as in frame[['x', 'y', 'z']]"
                )
            names = [f"column {label!r} of {name}" for label, _ in columns]
            self._add_columns(names, [column for _, column in columns], times)
            return
        array, mask = as_array(name, points)
        check_points_shape(name, array.shape)
        axes = range(array.shape[-1])
        self.shape = array.shape[:-1]
        self.arrays = [array[..., j] for j in axes]
        self.names = [name] * len(axes)
        if mask is not None:
            self.masks = [mask[..., j] for j in axes]

    def beside(self, name: str, value: ArrayLike, *, times: bool = False) -> Array:
        """A column that is not a coordinate, or a number for every row."""
        self.add(name, value, times=times, scalar=True)
        self.names.pop()
        return self.arrays.pop()

    def finish(self, weights: ArrayLike = None, nan_policy: str = "propagate") -> Data:
        policy = policy_of(nan_policy)
        if weights is not None:
            weights = self.beside("weights", weights)
        return Data(
            tuple(self.arrays), tuple(self.names), self.shape, weights, tuple(self.masks), policy
        )

    def _add_columns(self, names: Sequence[str], columns: Sequence[ArrayLike], times: bool) -> None:
        for j, column in enumerate(columns):
            self.add(names[j], column, times=times and j == 0 and len(columns) == 2)

    def _broadcast(self, name: str, shape: tuple[int, ...]) -> None:
        if not self.shape:
            self.shape = shape
            return
        mismatch = (
            f"{name} has shape {shape}, but the rows of {self.names[0]} have shape {self.shape}"
        )
        if shape[-1:] != self.shape[-1:]:
            cure = (
                "; flatten a column with .ravel()" if (1,) in (shape[-1:], self.shape[-1:]) else ""
            )
            raise ValueError(f"{mismatch}: their lengths (the last axis) must be the same{cure}")
        try:
            self.shape = np.broadcast_shapes(self.shape, shape)
        except ValueError:
            raise ValueError(f"{mismatch}: the leading axes must broadcast") from None


def check_points_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) >= 2 and shape[-1] in (2, 3):
        return
    cure = ""
    if len(shape) == 2 and shape[0] in (2, 3):
        cure = f": if each row is a coordinate, pass {name}.T"
    elif len(shape) == 1 and name == "points":
        cure = ": pass the other coordinates as further columns, as in fit(x, y)"
    raise ValueError(f"{name} must have shape (n, 2), (n, 3) or (..., n, d); got {shape}{cure}")


def refuse_contour(shape: tuple[int, ...]) -> None:
    if len(shape) == 3 and shape[1] == 1:
        raise ValueError(
            f"points has shape {shape}, a stack of single points; for an OpenCV contour, pass "
            f"points.reshape(-1, {shape[2]})"
        )


def points_data(
    points: ArrayLike, y: ArrayLike, z: ArrayLike, weights: ArrayLike, nan_policy: str
) -> Data:
    columns = Columns()
    columns.add_points(points, y, z)
    if y is None:
        refuse_contour((*columns.shape, len(columns.arrays)))
    return columns.finish(weights, nan_policy)


def xy_columns(x: ArrayLike, y: ArrayLike) -> Columns:
    columns = Columns()
    columns.add("x", x, times=True)
    columns.add("y", y)
    return columns
