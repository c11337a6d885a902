"""The columns of a call, checked against each other and ready for the core."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from .._core import NanPolicy
from .._interop.frames import frame_columns, is_frame, row_index
from .._types import Array, ArrayLike
from .axes import PLAIN
from .description import NOTHING, Description
from .dimensions import Layout, Naming, align, check_indexes, rows_last
from .options import by_name, choice
from .reading import Reading, is_plain, one_axis, read

_POLICIES: dict[str, NanPolicy] = by_name(*NanPolicy)


def policy_of(nan_policy: object) -> NanPolicy:
    return choice("nan_policy", nan_policy, _POLICIES)


class Data(NamedTuple):
    """Arrays that broadcast to `shape`, which is (*stack, rows)."""

    coordinates: tuple[Array, ...]
    names: tuple[str, ...]  # for messages
    shape: tuple[int, ...]
    weights: Array | None = None
    masks: tuple[Array, ...] = ()
    nan_policy: NanPolicy = NanPolicy.propagate
    others: Mapping[str, Array] = MappingProxyType({})  # columns that one solver reads
    description: Description = NOTHING
    row_index: Any = None
    naming: Naming | None = None


class Points(NamedTuple):
    coordinates: list[Reading]
    names: Sequence[Any] = ()  # that the data gives them


def read_column(name: str, value: ArrayLike, *, times: bool = False, lazy: bool = False) -> Reading:
    if type(value) is not np.ndarray and is_frame(type(value)):
        raise TypeError(
            f"{name} is a DataFrame; pass one of its columns, or {name}.to_numpy().T for a fit to "
            "each column"
        )
    return read(name, value, times=times, lazy=lazy)


def read_xy(x: ArrayLike, y: ArrayLike, *, lazy: bool = False) -> Points:
    return Points([read_column("x", x, times=True, lazy=lazy), read_column("y", y, lazy=lazy)])


def read_points(
    points: ArrayLike, y: ArrayLike = None, z: ArrayLike = None, *, name: str = "points",
    times: bool = False, lazy: bool = False, lone: bool = False,
) -> Points:  # fmt: skip
    """From (..., n, d), a frame, or separate columns. If `lone`, also from one point, as (d,)."""
    if y is not None:
        x = read_column("x", points, times=times and z is None, lazy=lazy)
        rest = {"y": y} if z is None else {"y": y, "z": z}
        return Points([x, *(read_column(k, column, lazy=lazy) for k, column in rest.items())])
    if z is not None:
        raise TypeError("z was given without y")
    if type(points) is not np.ndarray and is_frame(type(points)):
        columns = frame_columns(name, points)
        if len(columns) not in (2, 3):
            raise ValueError(
                f"{name} must have 2 or 3 columns; got a frame of {len(columns)}: select the "
                "coordinates, as in frame[['x', 'y', 'z']]"
            )
        timed, indexes = times and len(columns) == 2, (row_index(points),)
        readings = [
            read(f"column {label!r} of {name}", column, times=timed and j == 0)._replace(
                indexes=indexes
            )
            for j, (label, column) in enumerate(columns)
        ]
        return Points(readings, [label for label, _ in columns])
    whole = read(name, points, lazy=lazy)
    shape = whole.values.shape
    if len(shape) < (1 if lone else 2) or shape[-1] not in (2, 3):
        cure = ""
        if len(shape) == 2 and shape[0] in (2, 3):
            cure = f": if each row is a coordinate, pass {name}.T"
        elif len(shape) == 1 and not lone:
            cure = ": pass the other coordinates as further columns, as in fit(x, y)"
        raise ValueError(f"{name} must have shape (n, 2), (n, 3) or (..., n, d); got {shape}{cure}")
    names = whole.indexes[-1] if whole.indexes else None
    return Points([whole.part(j) for j in range(shape[-1])], () if names is None else names)


def refuse_contour(points: Points) -> None:
    shape = (*points.coordinates[0].values.shape, len(points.coordinates))
    if len(shape) == 3 and shape[1] == 1 and points.coordinates[0].name == "points":
        raise ValueError(
            f"points has shape {shape}, a stack of single points; for an OpenCV contour, pass "
            f"points.reshape(-1, {shape[2]})"
        )


def gather(
    points: Points, weights: ArrayLike = None, nan_policy: str = "propagate", *,
    others: Sequence[Reading] = (), axis: Any = -1,
    fits: Layout | None = None, lazy: bool = False,
) -> Data:  # fmt: skip
    """Weights and `others` may be one number for all rows. A query is aligned to its `fits`."""
    policy = policy_of(nan_policy)
    readings, dims = list(points.coordinates), len(points.coordinates)
    if weights is not None:
        readings.append(read_column("weights", weights, lazy=lazy))
    leaders = len(readings)
    readings += others
    naming = None
    if any(reading.dims for reading in readings):
        readings, naming = align(readings, leaders, axis, fits)
    elif axis != -1:
        readings = rows_last(readings, axis)
    names, arrays, masks, axes, _, indexes, _ = zip(*readings, strict=True)
    description, index = NOTHING, None
    if naming or any(indexes) or len(points.names) or axes != (PLAIN,) * len(axes) or axis != -1:
        check_indexes(readings)
        index = next((own[-1] for own in indexes if own and own[-1] is not None), None)
        x, y = [one_axis(readings[:3])] * 2 if dims == 3 else (axes[0], axes[dims - 1])
        description = Description(
            x, y, PLAIN if weights is None else axes[dims], (), points.names,
            naming and naming.layout(), naming.rows_axis if naming else int(axis),
        )  # fmt: skip
    return Data(
        arrays[:dims],
        names[:dims],
        _common_shape(names, arrays, dims),
        None if weights is None else arrays[dims],
        tuple([mask for mask in masks if mask is not None]),
        policy,
        dict(zip(names[leaders:], arrays[leaders:], strict=True)) if others else {},
        description,
        index,
        naming,
    )


def plain_data(first: Any, y: Any, z: Any, weights: Any, nan_policy: str) -> Data | None:
    """As `gather`, in a third of the time, for plain arrays of one shape. None for all else."""
    if not is_plain(first) or z is not None:
        return None
    shape = first.shape
    columns: Sequence[Array]
    names: tuple[str, ...]
    if y is not None:
        if not (shape and is_plain(y) and y.shape == shape):
            return None
        columns, names = (first, y), ("x", "y")
    elif len(shape) > 1 and 1 < shape[-1] < 4 and shape[-2] != 1:
        columns, names = [first[..., j] for j in range(shape[-1])], ("points",) * shape[-1]
        shape = shape[:-1]
    else:
        return None
    if weights is not None and not (is_plain(weights) and weights.shape == shape):
        return None
    return Data(tuple(columns), names, shape, weights, (), policy_of(nan_policy))


def places_data(
    first: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    weights: ArrayLike,
    nan_policy: str,
    *,
    lazy: bool = False,
) -> Data:
    """For a line, whose coordinates share one axis."""
    if (data := plain_data(first, y, z, weights, nan_policy)) is not None:
        return data
    points = read_points(first, y, z, lazy=lazy)
    refuse_contour(points)
    data = gather(points, weights, nan_policy, lazy=lazy)
    if data.description is NOTHING:
        return data
    axis = one_axis(points.coordinates)
    return data._replace(description=data.description._replace(x=axis, y=axis))


def xy_data(x: ArrayLike, y: ArrayLike, weights: ArrayLike, nan_policy: str, axis: Any) -> Data:
    """For a regression. The arrays may be Dask's."""
    data = None if y is None or axis != -1 else plain_data(x, y, None, weights, nan_policy)
    return data or gather(read_xy(x, y, lazy=True), weights, nan_policy, axis=axis, lazy=True)


def with_per(data: Data, per: Any) -> Data:
    """For a regression whose slope is per that length of time."""
    about = data.description
    return (
        data if per is None else data._replace(description=about._replace(x=about.x.with_per(per)))
    )


def _common_shape(names: Sequence[str], arrays: Sequence[Array], dims: int) -> tuple[int, ...]:
    whole: tuple[int, ...] = arrays[0].shape
    for j, array in enumerate(arrays):
        shape = array.shape
        if not shape and j < dims:
            raise ValueError(f"{names[j]} must have shape (n,) or (..., n); got a single number")
        if (
            shape == whole or not shape or str(shape) == str(whole)
        ):  # Dask may give NaN for a length
            continue
        mismatch = f"{names[j]} has shape {shape}, but the rows of {names[0]} have shape {whole}"
        if any(map(math.isnan, shape + whole)):
            raise ValueError(f"{mismatch}: call .compute_chunk_sizes() on the Dask arrays")
        if shape[-1] != whole[-1]:
            cure = "; flatten a column with .ravel()" if 1 in (shape[-1], whole[-1]) else ""
            raise ValueError(f"{mismatch}: their lengths (the last axis) must be the same{cure}")
        try:
            whole = np.broadcast_shapes(whole, shape)
        except ValueError:
            raise ValueError(f"{mismatch}: the leading axes must broadcast") from None
    return whole
