"""The results of `fit_robust` and `ransac`."""

from typing import Any, Final, Self

import numpy as np

from .._core import Figure
from .._types import Array, Floats, Real
from .base import field, frozen
from .line import Line
from .pickles import State, expect


class LineWithRows(Line):
    """A line with a value for each row of the input."""

    __slots__ = ("_offsets", "_order", "_rows")
    _rows: Array
    # With `by`, fit i has the rows at places offsets[i] to offsets[i + 1] of the order.
    _offsets: Array | None
    _order: Array | None

    def _hold(self, rows: Array, offsets: Array | None = None, order: Array | None = None) -> Self:
        self._rows, self._offsets, self._order = frozen(rows), offsets, order
        return self

    def _inherit(self, whole: Self, index: tuple[Any, ...]) -> None:
        if whole._offsets is None:
            self._hold(whole._rows[(*index, slice(None))])
            return
        starts, ends = whole._offsets[:-1][index].ravel(), whole._offsets[1:][index].ravel()
        offsets = np.append(0, np.cumsum(ends - starts))
        places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)
        rows, order = np.unique(
            places if whole._order is None else whole._order[places], return_inverse=True
        )
        self._hold(whole._rows[rows], *((offsets, order) if self.shape else ()))

    def __getstate__(self) -> State:
        return super().__getstate__() | {
            "rows": self._rows,
            "offsets": self._offsets,
            "order": self._order,
        }

    def _restore(self, state: State) -> None:
        super()._restore(state)
        rows, offsets, order = state["rows"], state["offsets"], state["order"]
        if offsets is None:
            expect(rows.ndim and rows.shape[:-1] == self.shape, "it lacks rows for each fit")
        else:
            places = len(rows if order is None else order)
            steps = np.diff(offsets, prepend=0, append=places)
            expect(
                self.shape == (len(offsets) - 1,) and (steps >= 0).all(),
                "its groups do not divide its rows",
            )
        self._hold(rows, offsets, order)


class RobustLine(LineWithRows):
    """The result of `fit_robust`: the `Line` that `fit` gives with these `weights`.

    Its `direction_stderr` is by Huber's sandwich.
    """

    __module__ = "fitline"
    __slots__ = ()

    _KINDS = ("robust_line",)
    _SHOWN = ("point", "direction", "scale")
    _TABULATED = (*Line._TABULATED, "scale")

    scale: Final[Real] = field(
        Figure.scale,
        "The standard deviation of the inliers' noise, along each axis across the line.",
    )

    @property
    def weights(self) -> Floats:
        """Each row's final weight: its own, times a factor from 1 down to 0 for an outlier."""
        return self._rows


class RansacLine(LineWithRows):
    """The result of `ransac`: the `Line` that `fit` gives for its `inliers`.

    Where the line of all the points has more inliers than any such line, it is that one.
    Its `direction_stderr` is by Huber's sandwich.
    """

    __module__ = "fitline"
    __slots__ = ()

    _KINDS = ("ransac_line",)

    @property
    def inliers(self) -> Array:
        """For each row, whether it lies within the threshold of this line."""
        return self._rows
