"""Whatever holds the user's numbers, as NumPy arrays that share its memory."""

import datetime
import numbers
import sys
from typing import Any

import numpy as np

from ._types import Array, ArrayLike

# Nullable 64-bit integers keep all their digits as int64, with the lowest value for "missing".
# This dtype tells the core so.
_NULLABLE_INTEGERS = np.dtype("V8")
_MISSING = -(2**63)


def library_of(value: object) -> str:
    """The package that defines the value's class, or that of a container that it derives from."""
    for base in type(value).__mro__:
        library = base.__module__.partition(".")[0]
        if library in ("pandas", "polars", "dask", "torch"):
            return library
    return ""


def frame_columns(value: ArrayLike) -> list[ArrayLike] | None:
    """The columns of a DataFrame. Taken apart, each keeps its dtype and its memory."""
    library = library_of(value)
    if library == "pandas" and value.ndim == 2:
        return [column for _, column in value.items()]
    if library == "polars" and hasattr(value, "get_columns"):
        return list(value.get_columns())
    return None


def as_array(name: str, value: ArrayLike, *, times: bool = False) -> tuple[Array, Array | None]:
    """The real numbers (or, if allowed, times) in `value`, and its mask if it has one."""
    mask = None
    if type(value) is not np.ndarray:
        library = library_of(value)
        if library in ("pandas", "polars") and (integers := _nullable_integers(value)) is not None:
            return integers, None
        value, mask = _convert(name, value, library)
    if value.dtype.kind == "O":
        value = _from_objects(
            name, value if mask is None else np.where(mask, np.array(None), value)
        )
        if value.dtype == _NULLABLE_INTEGERS:
            return value, mask
    kind = value.dtype.kind
    if kind in "fiub" or (times and kind in "mM"):
        return value, mask
    cures = {
        "c": "pass its .real and .imag as two columns",
        "M": "only the x of regress, york and Moments can be times",
        "m": "divide it by a unit, such as numpy.timedelta64(1, 's')",
        "V": "pass its fields as separate columns",
    }
    what = {"c": "complex numbers", "U": "text", "S": "text", "T": "text"}.get(kind, "values")
    raise TypeError(
        f"{name} must hold real numbers; got {what} of dtype {value.dtype}: "
        + cures.get(kind, "convert it to numbers first")
    )


def as_floats(name: str, value: ArrayLike) -> Array:
    """A small argument as float64, with NaN where it is masked."""
    array, mask = as_array(name, value)
    return to_floats(array) if mask is None else np.where(mask, np.nan, to_floats(array))


def to_floats(array: Array) -> Array:
    """The values of `as_array` as float64. Times become their ticks, and missing ones NaN."""
    if array.dtype.kind not in "mMV":
        return np.asarray(array, np.float64)
    ticks = array.view(np.int64) if array.dtype.kind == "V" else array.astype(np.int64)
    return np.where(ticks == _MISSING, np.nan, ticks)


def _convert(name: str, value: ArrayLike, library: str) -> tuple[Array, Array | None]:
    if library == "pandas":
        return _from_pandas(value), None
    if library == "polars" and hasattr(value, "to_numpy"):
        return value.to_numpy(), None
    if library == "dask":
        raise TypeError(
            f"{name} is a Dask collection. Only the points and weights of fit and regress can "
            "be, as Dask arrays; call .compute() on it"
        )
    if library == "torch":
        value = value.detach()
    try:
        if _has_mask(value):
            masked = np.ma.asarray(value)
            return np.asarray(masked.data), None if masked.mask is np.ma.nomask else np.asarray(
                masked.mask
            )
        return np.asarray(value), None
    except ValueError as error:
        raise ValueError(
            f"{name} is not a rectangular array; for sets of unequal length, concatenate them "
            "and pass by=Segments(offsets)"
        ) from error


def _has_mask(value: object) -> bool:
    if "numpy.ma" not in sys.modules:  # then nothing can be masked, and its import is slow
        return False
    items = value if isinstance(value, list | tuple) else [value]
    return any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, items)))


def _from_pandas(value: Any) -> Array:
    dtype = getattr(value, "dtype", None)
    array: Array
    if isinstance(dtype, np.dtype):
        array = value.values
    elif dtype is None:
        array = np.asarray(value)
    elif dtype.kind in "mM":  # with a time zone, this gives UTC
        unit = getattr(dtype, "unit", None) or getattr(dtype.pyarrow_dtype, "unit", "D")
        array = value.to_numpy(dtype=f"{dtype.kind}8[{unit}]", na_value=None)
    elif dtype.kind in "fiub" and hasattr(dtype, "numpy_dtype"):
        if dtype.kind == "f" or value.isna().any():
            array = value.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            array = value.to_numpy(dtype=dtype.numpy_dtype)
    else:
        array = np.asarray(value)
    return array


def _nullable_integers(column: Any) -> Array | None:
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) or str(dtype) not in ("Int64", "int64[pyarrow]"):
        return None
    if hasattr(column, "fill_null"):
        filled: Array = (column.fill_null(_MISSING) if column.has_nulls() else column).to_numpy()
    else:
        filled = column.to_numpy(dtype=np.int64, na_value=_MISSING)
    return filled.view(_NULLABLE_INTEGERS)


def _from_objects(name: str, objects: Array) -> Array:
    """Python numbers or times, with None (or pandas' NA and NaT) for missing ones."""
    items = [
        None if type(item).__name__ in ("NAType", "NaTType") else item for item in objects.flat
    ]
    kinds = set(map(type, items)) - {type(None)}
    if kinds and all(issubclass(kind, numbers.Integral) for kind in kinds):
        integers = np.array([_MISSING if item is None else item for item in items]).reshape(
            objects.shape
        )
        if integers.dtype == np.int64:
            return integers.view(_NULLABLE_INTEGERS) if None in items else integers
    time_kinds = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)
    if kinds and all(issubclass(kind, time_kinds) for kind in kinds):
        spans = issubclass(kinds.pop(), datetime.timedelta | np.timedelta64)
        return np.array([_time(item) for item in items], "m8" if spans else "M8").reshape(
            objects.shape
        )
    for kind in kinds:
        if not issubclass(kind, numbers.Number | np.bool_) or issubclass(
            kind, complex | np.complexfloating
        ):
            what = "text" if issubclass(kind, str | bytes) else f"an object of type {kind.__name__}"
            raise TypeError(f"{name} must hold real numbers; got {what}")
    try:
        return np.array(items, np.float64).reshape(objects.shape)
    except OverflowError as error:
        raise ValueError(f"{name} holds a number that is too large for float64") from error


def _time(item: Any) -> Any:
    if hasattr(item, "to_numpy"):  # pandas' scalars have nanoseconds
        return item.to_numpy()
    if getattr(item, "tzinfo", None) is not None:
        return item.astimezone(datetime.UTC).replace(tzinfo=None)
    return item
