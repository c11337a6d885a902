"""Arrays of Python objects, as numbers or times."""

import datetime
import numbers
from typing import Any

import numpy as np

from .._types import MISSING, NULLABLE_INTEGERS, Array
from .axes import PLAIN, Axis, convert_exactly

_DURATIONS = (datetime.timedelta, np.timedelta64)
_DATES = (datetime.date, np.datetime64)


def is_missing(item: Any) -> bool:
    """None, NaN, NaT, pandas' NA, or a tuple with one of those."""
    if isinstance(item, tuple):
        return any(map(is_missing, item))
    if item is None or type(item).__name__ == "NAType":
        return True
    return getattr(item, "ndim", 0) == 0 and (item != item) in (True, np.True_)


def is_time(kind: type) -> bool:
    return (
        issubclass(kind, _DATES + _DURATIONS)
        or kind.__name__ == "Period"
        or hasattr(kind, "calendar")
    )


def from_objects(name: str, objects: Array) -> tuple[Array, Axis]:
    """The numbers or times, and the zone and calendar of dates."""
    items = [None if is_missing(item) else item for item in objects.flat]
    kinds = set(map(type, items)) - {type(None)}
    if any(map(is_time, kinds or set(map(type, objects.flat)))):
        times, axis = _times(name, items, kinds)
        return times.reshape(objects.shape), axis
    return _numbers(name, items, kinds).reshape(objects.shape), PLAIN


def _numbers(name: str, items: list[Any], kinds: set[type]) -> Array:
    if kinds and all(issubclass(kind, numbers.Integral) for kind in kinds):
        integers = np.array([MISSING if item is None else item for item in items])
        if None not in items and integers.dtype.kind in "iu":
            return integers
        if integers.dtype == np.int64:
            return integers.view(NULLABLE_INTEGERS)
        raise ValueError(
            f"{name} has integers that int64 cannot hold; subtract an offset, or pass floats"
        )
    for kind in kinds:
        if not issubclass(kind, numbers.Number | np.bool_) or issubclass(
            kind, complex | np.complexfloating
        ):
            what = "text" if issubclass(kind, str | bytes) else f"an object of type {kind.__name__}"
            raise TypeError(
                f"{name} must hold real numbers; got {what}: convert it to numbers first"
            )
    try:
        return np.array(items, np.float64)
    except OverflowError as error:
        raise ValueError(f"{name} holds a number that is too large for float64") from error


def _times(name: str, items: list[Any], kinds: set[type]) -> tuple[Array, Axis]:
    spans = {issubclass(kind, _DURATIONS) for kind in kinds}
    if len(spans) > 1 or not all(map(is_time, kinds)):
        raise TypeError(f"{name} mixes dates, durations or numbers; give all as one kind")
    code = "m8" if True in spans else "M8"
    # A period stands for its start, and NumPy's dates do not say whether they have a zone.
    zones = {
        getattr(i, "tzinfo", None) is not None
        for i in items
        if not isinstance(i, np.generic | None)
    }
    if len(zones) > 1:
        raise TypeError(f"{name} has dates with a time zone and without; give all one, or none")
    calendars = {_calendar(item) for item in items if item is not None}
    if len(calendars) > 1:
        raise TypeError(f"{name} has dates of several calendars; convert them to one")
    by_dtype: dict[np.dtype[Any], dict[int, Any]] = {}
    for position, item in enumerate(items):
        if item is not None:
            scalar = _scalar(item)
            by_dtype.setdefault(scalar.dtype, {})[position] = scalar
    times = np.full(len(items), "NaT", np.result_type(*by_dtype or [f"{code}[s]"]))
    for scalars in by_dtype.values():  # NumPy would let the coarser ones overflow
        times[list(scalars)] = convert_exactly(name, np.array(list(scalars.values())), times.dtype)
    zoned = zones.pop() if zones and code == "M8" else None
    return times, Axis(zoned=zoned, calendar=calendars.pop() if calendars else "")


def _calendar(item: Any) -> str:
    name: str = getattr(item, "calendar", "")
    return "" if name in ("standard", "proleptic_gregorian") else name


def _scalar(item: Any) -> Any:
    if hasattr(item, "calendar"):  # cftime's dates count from 1970 in their own calendar
        epoch = item.replace(year=1970, month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
        return np.datetime64(0, "us") + np.timedelta64(item - epoch)
    item = getattr(item, "start_time", item)
    if hasattr(item, "to_numpy"):  # pandas' scalars have nanoseconds
        return item.to_numpy()
    if getattr(item, "tzinfo", None) is not None:
        item = item.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.timedelta64(item) if isinstance(item, _DURATIONS) else np.datetime64(item)
