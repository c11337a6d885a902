"""Arrays of Python objects, as numbers or times."""

import datetime
import numbers
from typing import Any

import numpy as np

from .._interop.frames import MISSING, NULLABLE_INTEGERS
from .._types import Array

_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


def is_missing(item: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    if item is None or type(item).__name__ == "NAType":
        return True
    return not isinstance(item, np.ndarray) and bool(item != item)


def from_objects(name: str, objects: Array) -> Array:
    items = [None if is_missing(item) else item for item in objects.flat]
    kinds = set(map(type, items)) - {type(None)}
    if not kinds and any(type(item).__name__ == "NaTType" for item in objects.flat):
        return np.full(objects.shape, "NaT", "M8[s]")
    if kinds and all(issubclass(kind, _TIMES) for kind in kinds):
        spans = issubclass(kinds.pop(), datetime.timedelta | np.timedelta64)
        return np.array([_time(item) for item in items], "m8" if spans else "M8").reshape(
            objects.shape
        )
    if kinds and all(issubclass(kind, numbers.Integral) for kind in kinds):
        integers = np.array([MISSING if item is None else item for item in items]).reshape(
            objects.shape
        )
        if integers.dtype.kind in "iu":
            return integers.view(NULLABLE_INTEGERS) if None in items else integers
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


def rounds_integers(items: Any, array: Array) -> bool:
    """Whether NumPy, in making `array` of a list, may have rounded huge integers to floats."""
    if not isinstance(items, list | tuple) or array.dtype != np.float64 or array.ndim != 1:
        return False
    return int in map(type, items) and bool((np.abs(array) >= 2**53).any())


def _time(item: Any) -> Any:
    if hasattr(item, "to_numpy"):  # pandas' scalars have nanoseconds
        return item.to_numpy()
    if getattr(item, "tzinfo", None) is not None:
        return item.astimezone(datetime.UTC).replace(tzinfo=None)
    return item
