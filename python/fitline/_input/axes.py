"""What the numbers of a column mean: nothing more, a unit, or times.

Times reach the core as integer ticks, so no digit is lost. Units are compared, never converted.
"""

import contextlib
import datetime
from typing import Any, NamedTuple

import numpy as np

from .._types import Array

_NANOSECONDS = {
    "W": 604_800e9, "D": 86_400e9, "h": 3_600e9, "m": 60e9, "s": 1e9,
    "ms": 1e6, "us": 1e3, "ns": 1.0, "ps": 1e-3, "fs": 1e-6, "as": 1e-9,
}  # fmt: skip
_DAYS_IN_A_YEAR = {"noleap": 365, "all_leap": 366, "360_day": 360}
_KINDS = {"M": "dates (datetime64)", "m": "durations (timedelta64)", "": "plain numbers"}


class Axis(NamedTuple):
    """The lengths of time are in nanoseconds."""

    kind: str = ""  # "M" for dates, "m" for durations, "" for numbers
    tick: float = 1.0  # of the stored unit
    per: float = 1.0  # of the unit that the slope is per
    per_name: str = ""
    zoned: bool | None = None  # None for NumPy's dates, which may be UTC or local
    unit: str = ""
    calendar: str = ""  # cftime's name for one other than NumPy's

    def check(self, name: str, other: Axis, own: str) -> None:
        """Refuse the argument `name` unless it lies on this axis, which is that of `own`."""
        if other.kind != self.kind:
            raise TypeError(
                f"{name} must be {_KINDS[self.kind]}, as {own} is; got {_KINDS[other.kind]}"
            )
        if self.zoned is not None and other.zoned == (not self.zoned):
            raise TypeError(
                f"{name} {'lacks' if self.zoned else 'has'} a time zone, unlike {own}; "
                "give both one, or neither"
            )
        if other.calendar != self.calendar:
            raise TypeError(
                f"{name} has the calendar {other.calendar or 'standard'}, but {own} has "
                f"{self.calendar or 'standard'}; convert one, as xarray's convert_calendar does"
            )
        if other.unit and other.unit != self.unit:
            raise ValueError(
                f"{name} is in {other.unit}, but {own} is in {self.unit}; convert one with .to()"
                if self.unit
                else f"{name} is in {other.unit}, but {own} has no unit; pass plain numbers"
            )

    def joined(self, name: str, other: Axis, own: str) -> Axis:
        """The axis that both lie on. A bare number takes the other's unit."""
        if other is self:
            return self
        zoned = other.zoned if self.zoned is None else self.zoned
        both = self._replace(unit=self.unit or other.unit, zoned=zoned)
        both.check(name, other, own)
        return both

    @property
    def year(self) -> float:
        return _DAYS_IN_A_YEAR.get(self.calendar, 365.25) * _NANOSECONDS["D"]

    def with_per(self, per: Any) -> Axis:
        if not self.kind and per is not None:
            raise ValueError(
                "per applies only where x holds times. For epoch nanoseconds, pass "
                "x.view('datetime64[ns]')"
            )
        if per is None:
            return self
        if isinstance(per, str) and per in _NANOSECONDS:
            return self._replace(per=_NANOSECONDS[per], per_name=per)
        if isinstance(per, str) and per == "Y":
            return self._replace(per=self.year, per_name=per)
        if isinstance(per, datetime.timedelta | np.timedelta64):
            span = in_fixed_units("per", np.asarray(np.timedelta64(getattr(per, "asm8", per))))
            if (length := int(span.view(np.int64)) * time_axis(span.dtype).tick) > 0:
                return self._replace(per=length, per_name=str(per))
        raise ValueError(
            f"per must be one of 'Y', {', '.join(map(repr, _NANOSECONDS))}, or a positive "
            f"timedelta; got {per!r}"
        )

    def to_times(self, x: Array) -> Array:
        """Numbers of `per` units as the nearest times, in nanoseconds where those reach."""
        if not self.kind:
            return x
        unit = "ns" if np.nanmax(np.abs(x), initial=0) * self.per < 2**62 else "s"
        return np.round(x * (self.per / _NANOSECONDS[unit])).astype(f"{self.kind}8[{unit}]")


PLAIN = Axis()


def time_axis(dtype: np.dtype[Any], said: Axis = PLAIN) -> Axis:
    """For times in fixed units, with a slope per second, and the zone and calendar of `said`."""
    unit, count = np.datetime_data(dtype)
    return Axis(dtype.kind, _NANOSECONDS[unit] * count, 1e9, "s", said.zoned, "", said.calendar)


def in_fixed_units(name: str, times: Array) -> Array:
    """The times, in days if they counted months or years, whose lengths vary."""
    if np.datetime_data(times.dtype)[0] in _NANOSECONDS:
        return times
    if times.dtype.kind == "M":
        return times.astype("datetime64[D]")
    raise TypeError(
        f"{name} has dtype {times.dtype}, whose unit has no fixed length; convert it to days"
    )


def convert_exactly(name: str, times: Array, dtype: np.dtype[Any]) -> Array:
    with contextlib.suppress(OverflowError):
        converted = times.astype(dtype)
        if np.array_equal(converted.astype(times.dtype), times, equal_nan=True):
            return converted
    raise ValueError(
        f"{name} has times that {dtype} cannot hold exactly; give all the same resolution"
    )
