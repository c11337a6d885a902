"""The result of `find_lines` and `split_lines`."""

from typing import Any, Self

import numpy as np

from .._input.columns import Data
from .._input.reading import read
from .._types import Array, Floats
from .base import frozen
from .line import Line
from .pickles import State, expect


class FoundLines(Line):
    """Many lines, each the `fit` of its own rows. With many sets, `keys` names each line's set.

    Methods that take points match them to the lines through `by=found.labels`.
    """

    __module__ = "fitline"
    __slots__ = ("_chosen", "_ends", "_labels")

    _ends: Floats
    # A part of a result renumbers its labels only when they are read, so that a loop over the
    # lines stays linear. Until then, it has the whole's labels and its own lines' positions there.
    _labels: Array
    _chosen: Array | None

    @property
    def labels(self) -> Array:
        """For each row of the input, the position of its line, or -1."""
        if self._chosen is None:
            return self._labels
        positions = self._chosen.ravel()
        renumbered = np.full(max(self._labels.max(initial=0), positions.max(initial=0)) + 2, -1)
        renumbered[positions] = np.arange(len(positions))
        return frozen(renumbered[self._labels])

    @property
    def ends(self) -> Floats:
        """The ends of the stretch that each line's rows cover, along `direction`: (m, 2, d)."""
        return self._ends

    def _hold(self, labels: Array, ends: Floats, positions: Array | None = None) -> Self:
        self._labels, self._ends, self._chosen = labels, ends, positions
        return self

    def _inherit(self, whole: Self, index: tuple[Any, ...]) -> None:
        positions = whole._chosen
        if positions is None and isinstance(index[0], int) and len(index) == 1:
            chosen = np.array(index[0] % len(whole))
        else:
            chosen = np.asarray((np.arange(len(whole)) if positions is None else positions)[index])
        self._hold(whole._labels, frozen(whole._ends[(*index, slice(None), slice(None))]), chosen)

    def _owners(self, by: Any, data: Data) -> Array:
        reading = read("by", by)
        labels = (
            reading.values if reading.mask is None else np.where(reading.mask, -1, reading.values)
        )
        if (
            labels.dtype.kind not in "iu"
            or labels.shape != data.shape
            or labels.max(initial=-1) >= len(self)
        ):
            raise ValueError("by must hold the position of each row's line, or -1, as labels does")
        return np.ascontiguousarray(labels, np.int64)

    def _figures(self) -> dict[str, Array]:
        ends = {
            f"{name}_{'xyz'[j]}": self._ends[..., end, j]
            for end, name in enumerate(("start", "end"))
            for j in range(self._dims)
        }
        return super()._figures() | ends

    def __getstate__(self) -> State:
        return super().__getstate__() | {"labels": self.labels, "ends": self._ends}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        labels, ends = state["labels"], state["ends"]
        expect(ends.shape == (*self.shape, 2, self._dims), "it lacks the ends of each line")
        expect(
            labels.dtype.kind == "i" and ((labels >= -1) & (labels < np.prod(self.shape))).all(),
            "its labels name lines that it lacks",
        )
        self._hold(frozen(labels), frozen(ends))
