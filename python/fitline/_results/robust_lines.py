"""The results of `fit_robust` and `ransac`."""

from typing import Any, Self

import numpy as np

from .._input.request import Request
from .._types import Array, Floats, Real
from .base import figure, frozen, plain
from .line import Line


class LineWithRows(Line):
    """A line with a value for each row of the input, and maybe more figures for each fit."""

    __slots__ = ("_figures", "_offsets", "_order", "_rows")
    _figures: Floats
    _rows: Array
    # With `by`, fit i has the rows at places offsets[i] to offsets[i + 1] of the order.
    _offsets: Array | None
    _order: Array | None

    @classmethod
    def _of_request(cls, request: Request, records: Floats, figures: int, rows: Array) -> Self:
        """`figures` counts the columns at the end of the records that are not a `Line`'s."""
        width = records.shape[1] - figures
        records = request.arrange(records)
        self = cls._of(records[..., :width], request.keys)
        self._hold(records[..., width:], rows, request.plan.offsets, request.plan.rows)
        return self

    def _hold(
        self, figures: Floats, rows: Array, offsets: Array | None = None, order: Array | None = None
    ) -> None:
        self._figures, self._rows = frozen(figures), frozen(rows)
        self._offsets, self._order = offsets, order

    def _inherit(self, whole: Self, index: tuple[Any, ...]) -> None:
        each = (*index, slice(None))
        if whole._offsets is None:
            self._hold(whole._figures[each], whole._rows[each])
            return
        starts, ends = whole._offsets[:-1][index].ravel(), whole._offsets[1:][index].ravel()
        offsets = np.append(0, np.cumsum(ends - starts))
        places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)
        rows, order = np.unique(
            places if whole._order is None else whole._order[places], return_inverse=True
        )
        self._hold(
            whole._figures[each], whole._rows[rows], *((offsets, order) if self.shape else ())
        )

    def __getstate__(self) -> dict[str, Any]:
        own = {
            "figures": self._figures,
            "rows": self._rows,
            "offsets": self._offsets,
            "order": self._order,
        }
        return super().__getstate__() | own

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._hold(state["figures"], state["rows"], state["offsets"], state["order"])


class RobustLine(LineWithRows):
    """The result of `fit_robust`: the `Line` that `fit` gives with these `weights`."""

    __module__ = "fitline"
    __slots__ = ()

    _SHOWN = ("point", "direction", "scale")
    _TABULATED = (*Line._TABULATED, "scale")

    @property
    def weights(self) -> Floats:
        """Each row's final weight: its own, times a factor from 1 down to 0 for an outlier."""
        return self._rows

    @property
    def scale(self) -> Real:
        """The standard deviation of the inliers' noise, along each axis across the line."""
        return plain(self._figures[..., 0])

    @property
    @figure
    def direction_stderr(self) -> Floats:
        """The standard error of the direction toward each other axis, by Huber's sandwich."""
        across = self.spread[..., 1:]
        rms = np.asarray(self.rms)[..., None]
        share = np.where(rms > 0, across / rms * np.sqrt(across.shape[-1]), 1.0)
        return np.asarray(self._figures[..., 1:] * share)


class RansacLine(LineWithRows):
    """The result of `ransac`: the `Line` that `fit` gives for its `inliers`."""

    __module__ = "fitline"
    __slots__ = ()

    @property
    def inliers(self) -> Array:
        """For each row, whether it lies within the threshold of this line."""
        return self._rows
