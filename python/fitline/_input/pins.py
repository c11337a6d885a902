"""Points and vectors that are given once, or once for each fit, such as `through` and `toward`."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._types import Array, ArrayLike
from .axes import convert_exactly
from .columns import Data, Points, read_points
from .description import Description
from .dimensions import for_each_fit
from .reading import Reading, one_axis, read, unwrap


class Pins(NamedTuple):
    """The core checks that they are finite."""

    through: Data | None = None
    toward: Data | None = None
    toward_last: bool = False


_NONE = Pins()


def pins_for(
    data: Data, shape: tuple[int, ...], labels: Any, through: ArrayLike, toward: ArrayLike
) -> Pins:
    """For fits of that shape to that data. `labels` are as in `for_each_fit`."""
    if through is None and toward is None:
        return _NONE
    dims, description = len(data.coordinates), data.description
    point = vector = None
    if through is not None:
        parts = read_per_fit("through", through, dims, description, labels, times=True)
        for j, part in enumerate(parts):
            axis, own = (description.y, "the data") if j else (description.x, "the fit's x")
            axis.check("through", part.axis, own)
            if axis.kind:
                parts[j] = part._replace(
                    values=convert_exactly("through", part.values, data.coordinates[0].dtype)
                )
        point = per_fit_data(parts, shape)
    if isinstance(toward, str):
        if toward != "last":
            raise ValueError(f"toward must be a vector or 'last'; got {toward!r}")
        return Pins(point, toward_last=True)
    if toward is not None:
        parts = read_per_fit("toward", toward, dims, description, labels)
        one_axis(parts)
        vector = per_fit_data(parts, shape)
    return Pins(point, vector)


def plain_vector(value: ArrayLike, dims: int) -> Array | None:
    """One finite vector of bare numbers, in a tenth of `read_per_fit`'s time. None for all else."""
    items = value.tolist() if type(value) is np.ndarray and value.shape == (dims,) else value
    if type(items) not in (tuple, list) or len(items) != dims:
        return None
    if type(value) is np.ndarray and value.dtype.kind not in "fiu":
        return None
    is_plain = all(type(item) in (float, int) and abs(item) < 2**63 for item in items)
    return np.array(items, float) if is_plain else None


def read_per_fit(
    name: str, value: ArrayLike, dims: int | None, description: Description, labels: Any = None,
    *, times: bool = False,
) -> list[Reading]:  # fmt: skip
    """The coordinates of (..., d), a frame, or a tuple such as (0, ys, 0) or (date, 1)."""
    points = None
    if isinstance(value, tuple | list) and len(value) in (2, 3):
        parts = [unwrap(name, part) for part in value]
        if any(part.values.ndim == 0 for part in parts):  # then each keeps its own type
            points = Points([read(name, p, times=times and j == 0) for j, p in enumerate(parts)])
    if points is None:
        whole = value if hasattr(type(value), "columns") else unwrap(name, value)
        if (
            isinstance(whole, Reading)
            and whole.values.dtype == object
            and whole.values.shape[-1:] == (2,)
        ):
            points = Points([read(name, whole.part(j), times=times and j == 0) for j in (0, 1)])
        else:
            points = read_points(whole, name=name, times=times, lone=True)
    if len(points.coordinates) not in ((dims,) if dims else (2, 3)):
        raise ValueError(
            f"{name} must have {dims or '2 or 3'} coordinates; got {len(points.coordinates)}"
        )
    description.check_names(name, points.names)
    return [for_each_fit(part, description.layout, labels) for part in points.coordinates]


def per_fit_data(parts: list[Reading], shape: tuple[int, ...]) -> Data:
    """With one row, or with a row for each of the fits."""
    name = parts[0].name
    if any(part.mask is not None and part.mask.any() for part in parts):
        raise ValueError(f"{name} must be finite, but is masked")
    columns = tuple(_flat(name, part.values, shape) for part in parts)
    rows = math.prod(shape) if any(column.ndim for column in columns) else 1
    return Data(columns, (name,) * len(parts), (rows,))


def _flat(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(values, shape).reshape(math.prod(shape)) if values.ndim else values
    except ValueError:
        raise ValueError(
            f"{name} must be given once, or once for each of the fits, which have shape {shape}; "
            f"got leading shape {values.shape}"
        ) from None
