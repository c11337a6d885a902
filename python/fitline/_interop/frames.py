"""Frames and columns of pandas, Polars and Arrow, through Narwhals.

Narwhals takes tens of microseconds a column, so plain numbers are first asked for directly.
"""

import sys
from typing import Any

import numpy as np

from .. import _core
from .._types import MISSING, NULLABLE_INTEGERS, Array
from .libraries import FRAME_LIBRARIES, library_of


def is_frame(kind: type) -> bool:
    return library_of(kind) in FRAME_LIBRARIES and hasattr(kind, "columns")


def row_index(value: Any) -> Any:
    """The index of a pandas Series or DataFrame; else None."""
    kind = type(value)
    return value.index if library_of(kind) == "pandas" and hasattr(kind, "loc") else None


def plain_view(column: Any) -> Any:
    """The array of plain numbers that a column wraps; else `column`."""
    library = library_of(type(column))
    if library == "pandas":
        dtype = column.dtype if hasattr(type(column), "dtype") else None
        return column.values if isinstance(dtype, np.dtype) and dtype.kind in "fiu" else column
    if library == "polars" and hasattr(column, "has_nulls"):
        return column.to_numpy() if column.dtype.is_float() and not column.has_nulls() else column
    return column


def frame_columns(name: str, frame: Any) -> list[tuple[Any, Any]]:
    """Each column's name and values. Taken apart, they keep their dtypes and their memory."""
    if hasattr(type(frame), "collect"):
        raise TypeError(f"{name} is a lazy frame, which holds no data yet; call .collect() on it")
    if library_of(type(frame)) == "pandas":  # where names may repeat, which Narwhals refuses
        return list(frame.items())
    columns = frame.columns if hasattr(frame, "column_names") else frame.get_columns()
    return list(zip(getattr(frame, "column_names", frame.columns), columns, strict=True))


def key_columns(labels: Any) -> list[tuple[Any, Any]] | None:
    """The named parts of a frame, a MultiIndex or a struct. None for a single column."""
    if is_frame(type(labels)):
        return frame_columns("by", labels)
    if hasattr(labels, "levels"):
        from_codes = sys.modules["pandas"].Categorical.from_codes
        parts = zip(labels.names, labels.codes, labels.levels, strict=True)
        return [(name, from_codes(codes, level)) for name, codes, level in parts]
    if isinstance(plain_view(labels), np.ndarray) or (series := _series(labels)) is None:
        return None
    fields = [field.name for field in getattr(series.dtype, "fields", ())]
    return [(name, series.struct.field(name).to_native()) for name in fields] or None


def column_values(column: Any) -> tuple[Any, bool | None]:
    """A column with NaN, NaT, None or MISSING for its nulls, and whether its dates have a zone."""
    series = None if isinstance(view := plain_view(column), np.ndarray) else _series(column)
    if series is None:
        return view if view is not column else np.array(_python_value(column), object), None
    import narwhals.stable.v2 as nw

    dtype = series.dtype
    zoned = (
        getattr(dtype, "time_zone", None) is not None if dtype in (nw.Datetime, nw.Date) else None
    )
    nulls = series.is_null().to_numpy() if dtype != nw.Object and series.null_count() else None
    present = series if nulls is None else series.drop_nulls()
    if dtype in (nw.Int128, nw.UInt128):
        values = np.array(present.to_list(), object)
    elif isinstance(dtype, nw.Datetime) and zoned:  # on Windows, Arrow knows no zone, not even UTC
        values = present.cast(nw.Int64).to_numpy().view(f"M8[{dtype.time_unit}]")
    else:
        values = present.to_numpy()
    if dtype in (nw.List, nw.Array) and values.dtype == object:
        values = np.array([np.asarray(row) for row in values])
    return values if nulls is None else _with_gaps(values, nulls), zoned


def column_codes(labels: Any, workers: int) -> tuple[Array, Array, bool, bool | None] | None:
    """Codes (-1 for null), the labels that they stand for, whether those are in order already, and
    whether they have a zone. None where NumPy can hold the labels as they are.
    """
    if (text := _arrow_text(labels)) is not None and (found := _core.number_texts(text, workers)):
        return found[0], np.array(found[1], object), True, None
    if library_of(type(labels)) == "pandas":  # its own encoding is several times faster
        if not hasattr(labels, "factorize") or isinstance(plain_view(labels), np.ndarray):
            return None
        if hasattr(labels.dtype, "categories"):
            codes, names = np.asarray(getattr(labels, "cat", labels).codes), labels.dtype.categories
        else:
            codes, names = labels.factorize()
        zoned = False if names.dtype.kind == "M" and isinstance(names.dtype, np.dtype) else None
        return codes, np.asarray(names), getattr(labels.dtype, "ordered", False), zoned
    import narwhals.stable.v2 as nw

    series = _series(labels)
    if series is None:
        return None
    if series.dtype not in (nw.Categorical, nw.Enum) and not (
        series.dtype.is_integer() and series.null_count()
    ):
        return None
    names = series.drop_nulls().unique().sort()
    codes = series.replace_strict(
        names.to_list(), range(len(names)), default=-1, return_dtype=nw.Int64()
    )
    return codes.to_numpy(), names.to_numpy(), series.dtype != nw.Categorical, None


def _arrow_text(labels: Any) -> Any:
    """An Arrow stream of the labels, if they may be text and lie in Arrow's memory already."""
    if library_of(type(labels)) == "pandas":
        array = getattr(labels, "array", labels)
        in_arrow = getattr(getattr(array, "dtype", None), "storage", None) == "pyarrow"
        return array.__arrow_array__() if in_arrow else None
    import narwhals.stable.v2 as nw

    series = _series(labels)
    return series.to_native() if series is not None and series.dtype == nw.String else None


def _series(column: Any) -> Any:
    """A Narwhals Series, or None for a scalar."""
    import narwhals.stable.v2 as nw

    library = library_of(type(column))
    if library == "pandas" and hasattr(column, "isna"):
        column = sys.modules[library].Series(column, copy=False)
        if hasattr(column.dtype, "freq"):  # a period stands for its start
            column = column.dt.start_time
    elif library == "pyarrow" and hasattr(column, "null_count"):
        column = (
            column if hasattr(column, "chunks") else sys.modules[library].chunked_array([column])
        )
        if hasattr(column.type, "index_type"):
            column = column.cast(column.type.value_type)
    series = nw.from_native(column, series_only=True, pass_through=True)
    return None if series is column else series


def _python_value(scalar: Any) -> Any:
    return scalar.as_py() if library_of(type(scalar)) == "pyarrow" else scalar


def _with_gaps(values: Array, nulls: Array) -> Array:
    shape, kind = (len(nulls), *values.shape[1:]), values.dtype.kind
    if kind in "iu" and values.itemsize == 8 and values.max(initial=0) < -MISSING:
        whole = np.full(shape, MISSING)
        whole[~nulls] = values
        return whole.view(NULLABLE_INTEGERS)
    exact = kind in "fb" or (kind in "iu" and values.itemsize < 8)
    whole = np.full(shape, None, values.dtype if kind in "mM" else float if exact else object)
    whole[~nulls] = values
    return whole
