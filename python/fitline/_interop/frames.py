"""Columns of pandas, Polars and Arrow, none of which is imported here."""

import datetime
from typing import Any

import numpy as np

from .._types import Array

FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")

# Nullable 64-bit integers keep all their digits as int64, with the lowest value for "missing".
# This dtype tells the core so.
NULLABLE_INTEGERS = np.dtype("V8")
MISSING = -(2**63)

_MOST_ROWS_TO_TRY = 50_000
_LIBRARIES: dict[type, str] = {}


def library_of(value: object) -> str:
    """Which library that needs special care defines the value's class, or a base of it."""
    kind = type(value)
    if kind not in _LIBRARIES:
        names = (base.__module__.partition(".")[0] for base in kind.__mro__)
        _LIBRARIES[kind] = next((n for n in names if n in (*FRAME_LIBRARIES, "dask", "torch")), "")
    return _LIBRARIES[kind]


def is_frame(value: Any) -> bool:
    return library_of(value) in FRAME_LIBRARIES and hasattr(type(value), "columns")


def frame_columns(frame: Any) -> list[tuple[Any, Any]]:
    """Each column's name and values. Taken apart, they keep their dtypes and their memory."""
    library = library_of(frame)
    if library == "pandas":
        return list(frame.items())
    if library == "pyarrow":
        return list(zip(frame.column_names, frame.columns, strict=True))
    if not hasattr(frame, "get_columns"):
        raise TypeError("a lazy frame holds no data yet; call .collect() on it")
    return [(column.name, column) for column in frame.get_columns()]


def plain_view(value: Any) -> Any:
    """The array of plain numbers that a column or frame wraps, where it has one; else `value`."""
    library = library_of(value)
    if library == "pandas":
        if getattr(value, "ndim", None) == 2:
            return _frame_view(value)
        dtype = getattr(value, "dtype", None)
        return value.values if isinstance(dtype, np.dtype) and dtype.kind in "fiu" else value
    if (
        library == "polars"
        and hasattr(value, "has_nulls")
        and value.dtype.is_float()
        and not value.has_nulls()
    ):
        return value.to_numpy()
    return value


def _frame_view(frame: Any) -> Any:
    """Taking a pandas frame apart costs 30 µs, so a small one is first asked for one array.

    Of mixed columns that is a copy, which may have lost digits. Two copies share no memory.
    """
    rows, columns = frame.shape
    if rows > _MOST_ROWS_TO_TRY or columns > 3:
        return frame
    values = frame.values
    return (
        values
        if values.dtype.kind in "fiu" and np.may_share_memory(values, frame.values)
        else frame
    )


def plain_points(points: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    """`plain_view` of the arguments of `fit`."""
    library = library_of(points)
    if (
        library == "polars"
        and y is z is None
        and hasattr(points, "get_columns")
        and 2 <= points.width <= 3
    ):
        points, y, z = (*points.get_columns(), None)[:3]
    return plain_view(points), y if y is None else plain_view(y), z if z is None else plain_view(z)


def column_values(name: str, column: Any) -> Array:
    """A column as an array, with NaN, NaT or MISSING for its nulls."""
    library = library_of(column)
    if library == "pandas":
        return _from_pandas(name, column)
    if library == "polars" and hasattr(column, "fill_null"):
        if column.has_nulls() and str(column.dtype) in ("Int64", "UInt64"):
            return _nullable(name, column.fill_null(0).to_numpy(), column.is_null().to_numpy())
        return np.asarray(column.to_numpy())
    if library == "pyarrow" and hasattr(column, "fill_null"):
        column = _decoded(column)
        if column.null_count and str(column.type) in ("int64", "uint64"):
            return _nullable(name, np.asarray(column.fill_null(0)), np.asarray(column.is_null()))
    return np.asarray(column)


def _from_pandas(name: str, column: Any) -> Array:
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype):
        return np.asarray(column.values)
    kind = getattr(dtype, "kind", "O")
    if kind in "mM":  # with a time zone, this gives UTC
        unit = getattr(dtype, "unit", None) or getattr(column.dtype.pyarrow_dtype, "unit", "D")
        return np.asarray(column.to_numpy(dtype=f"{kind}8[{unit}]", na_value=None))
    if kind not in "fiub" or not hasattr(dtype, "numpy_dtype"):
        return np.asarray(column)
    plain, missing = column.dtype.numpy_dtype, np.asarray(column.isna())
    if not missing.any():
        return np.asarray(column.to_numpy(dtype=plain))
    if kind in "iu" and plain.itemsize == 8:
        return _nullable(name, column.to_numpy(dtype=plain, na_value=0), missing)
    return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))


def _nullable(name: str, integers: Array, missing: Array) -> Array:
    if integers.max() > -MISSING - 1:
        raise ValueError(
            f"{name} has both nulls and integers above 2**63 - 1; drop the nulls first"
        )
    return np.where(missing, MISSING, integers.view(np.int64)).view(NULLABLE_INTEGERS)


def _decoded(column: Any) -> Any:
    """An Arrow column without its dictionary, whose nulls NumPy would fill with values."""
    return column.cast(column.type.value_type) if hasattr(column.type, "index_type") else column


def column_codes(labels: Any) -> tuple[Array, Array, bool] | None:
    """Codes (-1 for null), the labels that they stand for, and whether those are in order already.

    None for a column that NumPy can hold as it is.
    """
    library = library_of(labels)
    if library == "pandas" and not isinstance(labels.dtype, np.dtype):
        if hasattr(labels.dtype, "categories"):
            codes = np.asarray(getattr(labels, "cat", labels).codes)
            return codes, np.asarray(labels.dtype.categories), labels.dtype.ordered
        codes, names = labels.factorize()
        return codes, np.asarray(names), False
    if library == "polars" and (labels.has_nulls() or not labels.dtype.is_numeric()):
        names = labels.drop_nulls().unique().sort()
        codes = labels.replace_strict(names, np.arange(len(names)), default=-1, return_dtype=int)
        return codes.to_numpy(), names.to_numpy(), True
    if library == "pyarrow":
        labels = _decoded(labels)
        encoded = (
            labels.combine_chunks() if hasattr(labels, "chunks") else labels
        ).dictionary_encode()
        return np.asarray(encoded.indices.fill_null(-1)), np.asarray(encoded.dictionary), False
    return None


def is_zoned(times: Any) -> bool | None:
    """Whether dates carry a time zone. None for NumPy's, which may be UTC or local."""
    if isinstance(times, list | tuple):
        return is_zoned(times[0]) if times else None
    if isinstance(times, datetime.datetime):
        return times.tzinfo is not None if times == times else None  # NaT has no say
    kind = getattr(times, "dtype", getattr(times, "type", None))
    if library_of(times) not in FRAME_LIBRARIES or kind is None or str(kind) == "object":
        return None
    kind = getattr(kind, "pyarrow_dtype", kind)
    return (getattr(kind, "tz", None) or getattr(kind, "time_zone", None)) is not None
