"""Times as x. They reach the core as integer ticks, so no digit is lost."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from .._interop.frames import is_zoned
from .._types import Array
from .arrays import to_floats

_NANOSECONDS = {
    "W": 604_800e9, "D": 86_400e9, "h": 3_600e9, "m": 60e9, "s": 1e9,
    "ms": 1e6, "us": 1e3, "ns": 1.0, "ps": 1e-3, "fs": 1e-6, "as": 1e-9,
}  # fmt: skip


class Clock(NamedTuple):
    """How a fit's x is measured. The lengths are in nanoseconds."""

    kind: str = ""  # "M" for dates, "m" for durations, "" for plain numbers
    tick: float = 1.0  # of the stored unit
    per: float = 1.0  # of the unit that the slope is per
    per_name: str = ""
    zoned: bool | None = None  # as `is_zoned`

    def check(self, name: str, x: Array, given: Any) -> None:
        """Refuse an x of another kind than the fit's. `given` is what the array was made from."""
        if self.zoned is not None and kind_of(x) == "M" and is_zoned(given) == (not self.zoned):
            raise TypeError(
                f"{name} {'lacks' if self.zoned else 'has'} a time zone, unlike the fit's x; "
                "give both one, or neither"
            )
        if kind_of(x) != self.kind:
            wanted = {
                "M": "dates (datetime64)",
                "m": "durations (timedelta64)",
                "": "plain numbers",
            }
            raise TypeError(
                f"{name} must be {wanted[self.kind]}, as the fit's x is; got {wanted[kind_of(x)]}"
            )

    def to_times(self, x: Array) -> Array:
        """Numbers of `per` units as the nearest times, in nanoseconds where those reach."""
        if not self.kind:
            return x
        unit = "ns" if np.nanmax(np.abs(x), initial=0) * self.per < 2**62 else "s"
        return np.round(x * (self.per / _NANOSECONDS[unit])).astype(f"{self.kind}8[{unit}]")

    def errors_in_ticks(self, sx: Array) -> Array:
        """York's `sx`, in the stored unit of x."""
        if sx.dtype.kind == "m":
            return np.asarray(to_floats(sx) * (tick_of(sx.dtype) / self.tick))
        if self.kind and (sx.dtype.kind == "M" or sx.any()):
            raise TypeError("with times as x, sx must be a timedelta, or 0; a number has no unit")
        return sx


NUMBERS = Clock()


def kind_of(x: Array) -> str:
    return x.dtype.kind if x.dtype.kind in "mM" else ""


def tick_of(dtype: np.dtype[Any]) -> float:
    if dtype.kind not in "mM":
        return 1.0
    unit, count = np.datetime_data(dtype)
    return _NANOSECONDS[unit] * count


def in_fixed_units(name: str, x: Array) -> Array:
    """`x`, in days if it counted months or years, whose lengths vary."""
    if not kind_of(x) or np.datetime_data(x.dtype)[0] in _NANOSECONDS:
        return x
    if x.dtype.kind == "M":
        return x.astype("datetime64[D]")
    raise TypeError(
        f"{name} has dtype {x.dtype}, whose unit has no fixed length; convert it to days"
    )


def clock_for(dtype: np.dtype[Any], per: Any, given: Any = None) -> Clock:
    if dtype.kind not in "mM":
        if per is not None:
            raise ValueError(
                f"per applies only where x holds times; x has dtype {dtype}. For epoch "
                "nanoseconds, pass x.view('datetime64[ns]')"
            )
        return NUMBERS
    per = "s" if per is None else per
    zoned = is_zoned(given) if dtype.kind == "M" else None
    if isinstance(per, str) and per in _NANOSECONDS:
        return Clock(dtype.kind, tick_of(dtype), _NANOSECONDS[per], per, zoned)
    if isinstance(per, datetime.timedelta | np.timedelta64):
        span = in_fixed_units("per", np.asarray(np.timedelta64(getattr(per, "asm8", per))))
        if (length := int(span.view(np.int64)) * tick_of(span.dtype)) > 0:
            return Clock(dtype.kind, tick_of(dtype), length, str(per), zoned)
    raise ValueError(
        f"per must be one of {', '.join(map(repr, _NANOSECONDS))}, or a positive timedelta "
        f"(for a year, timedelta(days=365.25)); got {per!r}"
    )


def convert_exactly(name: str, times: Array, dtype: np.dtype[Any]) -> Array:
    converted = times.astype(dtype)
    if not np.array_equal(converted.astype(times.dtype), times, equal_nan=True):
        raise ValueError(
            f"{name} has times that {dtype} cannot hold exactly; give both the same resolution"
        )
    return converted
