"""`Rolling`: windows of a number of rows, or of a span of a sorted column."""

import datetime
import re
from typing import Any

import numpy as np

from .._core import Route
from .._types import Array, ArrayLike
from .axes import Axis
from .columns import Data, read_column
from .labels import group
from .options import integer, positive
from .reading import Reading, check_index, read
from .selections import Plan, Selection

_UNITS = {"W": "W", "w": "W", "D": "D", "d": "D", "h": "h", "H": "h", "min": "m",
          "s": "s", "ms": "ms", "us": "us", "ns": "ns"}  # fmt: skip


class Rolling(Selection):
    """One fit for each row, in the input's order, to the window that ends there.

    Parameters
    ----------
    window
        A number of rows or, with `on`, a span of that column: the rows so far in (t − window, t].
        A duration is a timedelta, or text such as "30D" or "1h30min". With no `on`, it is a span of
        a regression's x.
    min_count
        A window with fewer usable rows is TOO_FEW. By default, one that counts rows must be full.
    on
        A column that is sorted within each group. A missing value follows `nan_policy`.
    within
        Labels, as for `by`. No window crosses a group.
    center
        Centre each window on its row, as pandas does. A span is then (t − window/2, t + window/2].
    """

    __module__ = "fitline"
    __slots__ = ("center", "min_count", "on", "window", "within")
    center: bool
    min_count: int
    on: ArrayLike
    window: Any
    within: ArrayLike

    def __init__(
        self, window: Any, min_count: int | None = None, *, on: ArrayLike = None,
        within: ArrayLike = None, center: bool = False,
    ) -> None:  # fmt: skip
        least = 1 if min_count is None else integer("min_count", min_count, 1)
        if not isinstance(center, bool | np.bool_):
            raise TypeError(f"center must be True or False; got {center!r}")
        if isinstance(on, str) or isinstance(within, str):
            raise TypeError("on and within take columns, and not their names; pass frame[name]")
        window = getattr(window, "freqstr", window)  # of pandas' offsets
        if _is_duration(window):
            _duration(window)
        elif on is not None:
            positive("window", window, None if type(window) is int else read("window", window).axis)
        else:
            window = integer("window", window, 2)
            least = window if min_count is None else least
            if least > window:
                raise ValueError(f"min_count must be at most the window, {window}; got {min_count}")
        self._set(window=window, min_count=least, on=on, within=within, center=bool(center))

    def __repr__(self) -> str:
        given = [f", {name}=..." for name in ("on", "within") if getattr(self, name) is not None]
        centre = ", center=True" if self.center else ""
        return f"Rolling({self.window!r}, min_count={self.min_count}{''.join(given)}{centre})"

    def _plan(self, data: Data, workers: int) -> Plan:
        offsets = order = column = None
        window, extra = self.window, 0.0
        if self.within is not None:
            (_, offsets, order), _ = group(self.within, data, workers, "within")
        if self.on is not None or type(window) is not int:
            on = self._sorted_column(data)
            window, extra = self._span(on.axis)
            column, offsets, order = _without_masked(on, offsets, order)
        return Plan(
            Route.rolling, data.shape[-1], offsets, order, window, self.min_count,
            center=self.center, on=column, extra_span=extra,
        )  # fmt: skip

    def _sorted_column(self, data: Data) -> Reading:
        if self.on is not None:
            on = read_column("on", self.on, times=True)
        elif data.description.x.kind:
            x = data.coordinates[0]
            on = Reading(
                "x", x.reshape(-1) if x.size == x.shape[-1] else x, None, data.description.x
            )
        else:
            raise TypeError(f"window={self.window!r} is a duration, and x holds no times; pass on=")
        if on.values.shape != data.shape[-1:]:
            raise ValueError(
                f"the column that the windows span must have shape {data.shape[-1:]}; got "
                f"{on.values.shape}: pass on= with one value for each row"
            )
        for index in on.indexes:
            check_index("on", index, data.names[0], data.row_index)
        return on

    def _span(self, on: Axis) -> tuple[int, float]:
        """In the column's stored unit, as a whole number and the rest."""
        if _is_duration(self.window) != bool(on.kind):
            wanted = "a duration, such as '30D'" if on.kind else "a number"
            raise TypeError(f"window must be {wanted} for this column; got {self.window!r}")
        if on.kind:
            span = _duration(self.window)
            whole, rest = divmod(
                int(span.values.view(np.int64)) * _attoseconds(span.axis), _attoseconds(on)
            )
            return min(whole, 2**63 - 1), rest / _attoseconds(on)
        if isinstance(self.window, int | np.integer) and self.window < 2**63:
            return int(self.window), 0.0
        return 0, positive("window", self.window, on)


def _attoseconds(axis: Axis) -> int:
    return int(axis.tick) * 10**9 if axis.tick >= 1 else round(axis.tick * 1e9)


def _is_duration(window: Any) -> bool:
    return isinstance(window, str | datetime.timedelta | np.timedelta64)


def _duration(window: Any) -> Reading:
    span = window
    if isinstance(window, str):
        terms = re.findall(r"(\d+|\W|^(?=[A-Za-z])) ?([A-Za-z]*)", window.strip())
        if not terms or not all(
            unit in _UNITS and (count or "1").isdigit() for count, unit in terms
        ):
            raise ValueError(
                f"window={window!r} is not a fixed duration; write whole numbers of W, D, h, min, "
                "s, ms, us or ns, as in '30D', or pass a timedelta"
            )
        span = np.sum([np.array(int(n or 1), f"m8[{_UNITS[unit]}]") for n, unit in terms])
    reading = read("window", span, times=True)
    if not reading.floats() > 0:
        raise ValueError(f"window must be positive; got {window!r}")
    return reading


def _without_masked(
    on: Reading, offsets: Array | None, order: Array | None
) -> tuple[Array, Array | None, Array | None]:
    """A masked row moves before the first group, and so into no window."""
    if on.mask is None or not on.mask.any():
        return on.values, offsets, order
    rows = len(on.values)
    order = np.arange(rows) if order is None else order
    offsets = np.array([0, rows]) if offsets is None else offsets
    masked = np.broadcast_to(on.mask, (rows,))[order]
    kept_before = np.append(0, np.cumsum(~masked))
    return on.values, kept_before[offsets] + masked.sum(), np.append(order[masked], order[~masked])
