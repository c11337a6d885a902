"""`through` and `toward`: what a line is pinned to."""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array, ArrayLike, Floats
from .arrays import as_array, as_floats
from .columns import Data
from .times import Clock, clock_for, convert_exactly, in_fixed_units


class Pins(NamedTuple):
    """The core checks that they are finite."""

    through: Data | None = None
    toward: Floats | None = None  # of shape (d,) or (fits, d)
    toward_last: bool = False


_NONE = Pins()


def pins_for(
    data: Data,
    shape: tuple[int, ...],
    through: ArrayLike,
    toward: ArrayLike,
    clock: Clock | None = None,
) -> Pins:
    """For fits of that shape to that data."""
    if through is None and toward is None:
        return _NONE
    point = None if through is None else _through_data(through, data, shape, clock)
    if isinstance(toward, str):
        if toward != "last":
            raise ValueError(f"toward must be a vector or 'last'; got {toward!r}")
        return Pins(point, toward_last=True)
    return Pins(
        point, None if toward is None else _toward_vectors(toward, len(data.coordinates), shape)
    )


def _toward_vectors(toward: ArrayLike, dims: int, shape: tuple[int, ...]) -> Floats:
    vectors = as_floats("toward", toward)
    if vectors.shape[-1:] != (dims,):
        raise ValueError(f"toward must be a vector of {dims} components; got shape {vectors.shape}")
    if vectors.ndim == 1:
        return vectors
    return np.stack([_per_fit("toward", vectors[..., j], shape) for j in range(dims)], -1)


def _per_fit(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    """One value for all fits, or one for each, as a flat array with one for each."""
    try:
        return np.broadcast_to(values, shape).reshape(math.prod(shape))
    except ValueError:
        raise ValueError(
            f"{name} must be given once, or once for each of the fits, which have shape {shape}; "
            f"got leading shape {values.shape}"
        ) from None


def _through_data(
    through: ArrayLike, data: Data, shape: tuple[int, ...], clock: Clock | None
) -> Data:
    dims = len(data.coordinates)
    clock = clock or clock_for(data.coordinates[0].dtype, None)
    if isinstance(through, tuple | list) and len(through) == dims and np.ndim(through[-1]) == 0:
        parts = list(through)  # each keeps its own type
    else:
        points = np.asanyarray(through)
        if points.shape[-1:] != (dims,):
            raise ValueError(
                f"through must be a point of {dims} coordinates; got shape {points.shape}"
            )
        parts = [points[..., j] for j in range(dims)]

    columns = []
    for j, part in enumerate(parts):
        column, mask = as_array("through", part, times=j == 0)
        if j == 0:
            clock.check("the x of through", column, part)
        if j == 0 and clock.kind:
            column = convert_exactly(
                "through", in_fixed_units("through", column), data.coordinates[0].dtype
            )
        if mask is not None and mask.any():
            raise ValueError(f"through must be finite; got {through!r}")
        columns.append(column if column.ndim == 0 else _per_fit("through", column, shape))
    return Data(
        tuple(columns),
        ("through",) * dims,
        (math.prod(shape) if any(c.ndim for c in columns) else 1,),
    )
