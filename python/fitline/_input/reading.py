"""The door that every argument goes through: its numbers, and all that it says about them."""

import sys
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from .._interop.frames import column_values, frame_columns, is_frame, row_index
from .._interop.libraries import FRAME_LIBRARIES, library_of
from .._types import MISSING, NULLABLE_INTEGERS, Array, ArrayLike, Floats
from .axes import PLAIN, Axis, in_fixed_units, time_axis
from .objects import from_objects, is_time

_CURES = {
    "c": "pass its .real and .imag as two columns",
    "M": "only the x of a regression or of Moments can be times",
    "m": "divide it by a unit, such as numpy.timedelta64(1, 's')",
    "V": "pass its fields as separate columns",
}


class Reading(NamedTuple):
    """One argument. Its values share its memory where they can."""

    name: str
    values: Array
    mask: Array | None = None
    axis: Axis = PLAIN
    dims: tuple[Any, ...] = ()  # a name for each dimension, or none at all
    indexes: tuple[Any, ...] = ()  # a pandas Index or None for each dimension, or none at all
    coords: Mapping[Any, Any] = MappingProxyType({})  # of a DataArray

    def part(self, j: int) -> Reading:
        """Entry j along the last dimension."""
        name, values, mask, axis, dims, indexes, coords = self
        mask = None if mask is None else mask[..., j]
        return Reading(name, values[..., j], mask, axis, dims[:-1], indexes[:-1], coords)

    def reshaped(self, change: Any) -> Reading:
        """With change(array) done to the values and the mask, which ends all names."""
        mask = None if self.mask is None else change(self.mask)
        return Reading(self.name, change(self.values), mask, self.axis)

    def floats(self) -> Floats:
        """As float64. Times become their ticks, and what is missing or masked becomes NaN."""
        values = self.values
        if values.dtype.kind in "mMV":
            ticks = values.view(np.int64) if values.dtype.kind == "V" else values.astype(np.int64)
            values = np.where(ticks == MISSING, np.nan, ticks)
        values = np.asarray(values, np.float64, order="C")
        return values if self.mask is None else np.where(self.mask, np.nan, values)


def is_plain(value: Any) -> bool:
    """Whether it is an array of real numbers that says nothing more."""
    return type(value) is np.ndarray and value.dtype.char in "dflqihbBHILQeg?"


def read(name: str, value: ArrayLike, *, times: bool = False, lazy: bool = False) -> Reading:
    """Real numbers or, if allowed, times. If allowed, the values may stay a Dask array."""
    if is_plain(value):
        return Reading(name, value)
    if type(value) is float:
        return Reading(name, np.array(value))
    reading = unwrap(name, value)
    if not isinstance(reading.values, np.ndarray):
        reading = _still_lazy(reading, lazy)
    values, axis = reading.values, reading.axis
    if not isinstance(values, np.ndarray) and not (times and values.dtype.kind in "mM"):
        return reading  # its blocks come through this door in turn
    if values.dtype == object:
        if reading.mask is not None:
            values = np.where(reading.mask, np.array(None), values)
        values, said = from_objects(name, values)
        axis = said if axis is PLAIN else axis
    elif values.dtype.isbuiltin == 2 and np.can_cast(values.dtype, np.float32):
        values = values.astype(np.float32)  # bfloat16 and the 8-bit floats, exactly
    kind = values.dtype.kind
    if times and kind in "mM":
        values = in_fixed_units(name, values)
        axis = time_axis(values.dtype, axis)
    elif (kind not in "fiub" and values.dtype != NULLABLE_INTEGERS) or values.dtype.isbuiltin == 2:
        what = "complex numbers" if kind == "c" else "text" if kind in "UST" else "values"
        raise TypeError(
            f"{name} must hold real numbers; got {what} of dtype {values.dtype}: "
            + _CURES.get(kind, "convert it to numbers first")
        )
    return (
        reading
        if values is reading.values and axis is reading.axis
        else reading._replace(values=values, axis=axis)
    )


def unwrap(name: str, value: ArrayLike) -> Reading:
    """As `read`, but the values may be of any dtype."""
    if type(value) is Reading:
        return value
    library = library_of(type(value))
    if library in FRAME_LIBRARIES and is_frame(type(value)):
        labels, columns = zip(*frame_columns(name, value) or [(0, [])], strict=True)
        rows = _stacked(name, columns).reshaped(np.transpose)
        return rows._replace(indexes=(row_index(value), labels))
    if library == "xarray" and hasattr(type(value), "data"):
        return _from_xarray(name, value)
    if library == "pint" and hasattr(value, "magnitude"):
        return unwrap(name, value.magnitude)._replace(axis=Axis(unit=f"{value.units:~D}"))
    if library == "dask":
        return Reading(name, value)
    if isinstance(value, list | tuple) and any(map(_says_more, set(map(type, value)))):
        return _stacked(name, value)
    try:
        if library in FRAME_LIBRARIES:
            values, zoned = column_values(value)
            index = row_index(value)
            indexes = () if index is None else (index, *[None] * (values.ndim - 1))
            return Reading(
                name, values, None, PLAIN if zoned is None else Axis(zoned=zoned), (), indexes
            )
        return _from_numpy(name, _from_torch(value) if library == "torch" else value)
    except ValueError as error:
        raise _ragged(name) from error
    except (TypeError, RuntimeError) as error:
        raise TypeError(f"{name} cannot be read as an array: {error}") from error


def check_index(name: str, index: Any, own: str, own_index: Any) -> None:
    """Refuse two indexes of one dimension that differ. Either may be None, or an array."""
    if index is None or own_index is None or index is own_index:
        return
    both = hasattr(index, "equals") and hasattr(own_index, "equals")
    if not (index.equals(own_index) if both else np.array_equal(index, own_index)):
        raise ValueError(
            f"the index of {name} differs from that of {own}; align them first, or pass "
            ".to_numpy() to pair them by position"
        )


def one_axis(readings: Sequence[Reading]) -> Axis:
    """The axis that all of them lie on."""
    axis, own = readings[0].axis, readings[0].name
    for reading in readings[1:]:
        own = own if axis.unit or axis.zoned is not None else reading.name
        axis = axis.joined(reading.name, reading.axis, own if own != reading.name else "the rest")
    return axis


def in_memory(reading: Reading) -> Reading:
    """A DataArray loads its values where they are needed, as it does for NumPy. Dask does not."""
    return reading if isinstance(reading.values, np.ndarray) else _still_lazy(reading, False)


def _still_lazy(reading: Reading, allowed: bool) -> Reading:
    name, values, mask, *_ = reading
    if allowed and hasattr(values, "chunks"):
        return reading
    if not reading.dims:
        cure = (
            ", or give fit or regress all their columns from one Dask DataFrame" if allowed else ""
        )
        raise TypeError(f"{name} cannot be a Dask collection here; call .compute() on it{cure}")
    values, mask = sys.modules["dask"].compute(values, mask)
    loaded = unwrap(name, values)
    return reading._replace(values=loaded.values, mask=loaded.mask if mask is None else mask)


def _from_numpy(name: str, value: Any) -> Reading:
    if isinstance(value, list | tuple) and np.datetime64 in set(map(type, value)):
        value = np.array(value, object)  # or dates of several resolutions could overflow
    array = np.asanyarray(value)
    if type(array) is np.ndarray:
        return Reading(name, array)
    mask = getattr(array, "mask", None)
    inner = array.data if isinstance(array.data, np.ndarray) else array
    units = (getattr(holder, key, None) for holder in (array, inner) for key in ("unit", "units"))
    unit = next((str(unit) for unit in units if unit is not None), "")
    masks = isinstance(mask, np.ndarray) or mask is np.True_
    return Reading(
        name,
        np.asarray(array),
        np.asarray(mask) if masks else None,
        Axis(unit=unit) if unit else PLAIN,
    )


def _from_torch(tensor: Any) -> Any:
    narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return tensor.detach().float() if narrow else tensor.detach()


def _from_xarray(name: str, array: Any) -> Reading:
    reading = unwrap(name, array.data)
    mask = reading.mask
    for key in {"_FillValue", "missing_value"} & array.attrs.keys():  # a file that was not decoded
        mask = np.isin(reading.values, array.attrs[key]) | (False if mask is None else mask)
    indexes = tuple(map(getattr(array, "indexes", {}).get, array.dims))
    return Reading(
        name, reading.values, mask, reading.axis, array.dims, indexes, getattr(array, "coords", {})
    )


def _says_more(kind: type) -> bool:
    """Whether NumPy would drop something of such an item in a list."""
    if issubclass(kind, np.ndarray):
        return kind is not np.ndarray
    return not is_time(kind) and hasattr(kind, "shape") and bool(library_of(kind))


def _stacked(name: str, items: Sequence[Any]) -> Reading:
    parts = [unwrap(f"item {i} of {name}", item) for i, item in enumerate(items)]
    first = parts[0]
    if any(part.values.shape != first.values.shape or part.dims != first.dims for part in parts):
        raise _ragged(name)
    for part in parts:
        for index, own_index in zip(part.indexes, first.indexes, strict=False):
            check_index(part.name, index, first.name, own_index)
    if any(part.values.dtype == NULLABLE_INTEGERS for part in parts):
        parts = [part._replace(values=part.floats()) for part in parts]
    mask = None
    if any(part.mask is not None for part in parts):
        nothing = np.zeros(first.values.shape, bool)
        mask = np.stack([nothing if part.mask is None else part.mask for part in parts])
    values = np.array([part.values for part in parts])
    return Reading(
        name, values, mask, one_axis(parts), (), first.indexes and (None, *first.indexes)
    )


def _ragged(name: str) -> ValueError:
    return ValueError(
        f"{name} is not a rectangular array; for sets of unequal length, concatenate them and pass "
        "by=Segments(offsets)"
    )
