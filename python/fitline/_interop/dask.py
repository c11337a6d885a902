"""Fits to Dask arrays, which are never gathered in one place.

Sets that lie whole in their blocks are fitted block by block. Others are reduced through `Moments`.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import with_records
from .._input.columns import Data
from .._input.labels import group, owners_of
from .._input.options import worker_count
from .._input.reading import check_index, read, unwrap
from .._input.rolling import Rolling
from .._input.selections import Selection
from .._moments import Moments
from .._results.base import Result
from .._results.robust_lines import LineWithRows
from .dask_blocks import LABELS, MANY_SETS, Blocks, tiles, whole_sets
from .libraries import library_of

_SMALL_BYTES = 2**27  # the size of chunk that Dask itself would choose


class LazyFit:
    """`options` go to a solver after (data, by, workers), or to a method of Moments."""

    def __init__(
        self, data: Data, by: Any, workers: Any, *, times: bool = False, **options: Any
    ) -> None:
        self.data, self.by, self.times, self.options = data, by, times, options
        self.workers = worker_count(workers) or 1  # Dask already runs a task on each core
        if by is not None and not isinstance(by, Rolling) and len(data.shape) > 1:
            raise ValueError(
                "by works on one set of rows, but the data is a stack; flatten it first"
            )

    def from_moments[T: Result](self, solve: Callable[..., T], method: str) -> T:
        """With Moments' method of that name, or with `solve` where the sets are whole."""
        import dask

        if isinstance(self.by, Selection):
            return self.from_rows(solve, f"by={type(self.by).__name__}")
        finish = operator.methodcaller(method, **self.options)
        if len(self.data.shape) == 1:
            fits: T = finish(self._moments())
            return fits
        if Blocks(self.data, self.times).grid[-1] == 1:
            return self.from_rows(solve, method)
        self._require_shared_pins()
        blocks = Blocks(self.data, self.times, tiles)
        tasks = blocks.tasks(functools.partial(_measure, self.workers))
        sums = (
            add_in_a_tree(list(row), blocks.sets_in_a_block)
            for row in tasks.reshape(-1, blocks.grid[-1])
        )
        fits = self._assemble(
            [dask.delayed(finish)(total) for total in sums], (*blocks.grid[:-1], 1)
        )
        return fits

    def from_rows[T: Result](
        self, solve: Callable[..., T], what: str, *, small_is_whole: bool = False
    ) -> T:
        """For a solver that needs each set's rows together. A small stack may be rechunked."""
        data, by = self.data, self.by
        if isinstance(by, Rolling) and data.weights is None and not data.others:
            data = data._replace(weights=np.array(True))  # so that no block's records are brief
        small = small_is_whole and len(data.shape) > 1 and 8 * math.prod(data.shape) <= _SMALL_BYTES
        blocks = Blocks(data, self.times, whole_sets if small else list)
        if blocks.grid[-1] > 1:
            cure = (
                f".chunk({{{data.naming.dims[-1]!r}: -1}})"
                if data.naming
                else ".rechunk({axis: -1})"
            )
            raise ValueError(
                f"{what} needs all the rows of a set in one block, but {blocks.split} has "
                f"{blocks.grid[-1]} chunks of rows; call {cure} to rechunk the axis of rows"
            )
        if math.prod(blocks.grid) > 1:
            self._require_shared_pins()
        tasks = blocks.tasks(functools.partial(solve, by=by, workers=self.workers, **self.options))
        fits: T = self._assemble(
            list(tasks.flat), (*blocks.grid, 1) if isinstance(by, Rolling) else blocks.grid
        )
        return fits

    def _moments(self) -> Moments:
        if self.by is None:
            return self._reduce(None)
        if library_of(type(self.by)) in ("dask", "xarray"):
            reading = (
                read("by", self.by, lazy=True)
                if hasattr(self.by, "divisions")
                else unwrap("by", self.by)
            )
            if not isinstance(reading.values, np.ndarray):
                for index in reading.indexes:
                    check_index("by", index, self.data.names[0], self.data.row_index)
                return self._reduce(reading.values)
        # Labels in memory are numbered once, and the blocks see only the numbers.
        (keys, offsets, order), axes = group(self.by, self.data, 0)
        numbers = np.ma.masked_less(owners_of(offsets, order, self.data.shape[0]), 0)
        return self._reduce(numbers)._with_keys(keys, axes)

    def _reduce(self, labels: Any) -> Moments:
        data = self.data
        if labels is not None:
            if str(labels.shape) != str(data.shape):
                raise ValueError(f"by must have one label for each row; got shape {labels.shape}")
            data = data._replace(others={LABELS: labels})
        tasks = Blocks(data, self.times).tasks(functools.partial(_measure, self.workers))
        total: Moments = add_in_a_tree(list(tasks), 1 if labels is None else math.inf).compute()
        return total

    def _assemble(self, tasks: list[Any], grid: tuple[int, ...]) -> Any:
        import dask

        parts = dask.compute(*tasks)
        about, naming = parts[0]._about, self.data.naming
        if naming and (self.by is None or isinstance(self.by, Rolling)):
            about = about._replace(layout=naming.layout(with_rows=self.by is not None))
        about = about._replace(rows_axis=self.data.description.rows_axis)
        if len(parts) == 1:
            return parts[0]._described(about, parts[0].keys)

        def joined(field: str) -> Any:
            return np.block(
                np.fromiter((getattr(p, field) for p in parts), object).reshape(grid).tolist()
            )

        fits = with_records(parts[0], joined("_records"))._described(about)
        return fits._hold(joined("_rows")) if isinstance(fits, LineWithRows) else fits

    def _require_shared_pins(self) -> None:
        for name in ("through", "toward"):
            value = self.options.get(name)
            parts = value if isinstance(value, tuple | list) else [value]
            if any(unwrap(name, part).values.ndim > (part is value) for part in parts):
                raise ValueError(f"with a Dask stack, {name} must be the same for all fits")


def add_in_a_tree(parts: list[Any], sets: float) -> Any:
    """The delayed sum of delayed Moments of that many sets. Large ones are added two at a time."""
    import dask

    branches = 8 if sets < MANY_SETS else 2
    while len(parts) > 1:
        parts = [
            dask.delayed(_add)(parts[i : i + branches]) for i in range(0, len(parts), branches)
        ]
    return parts[0]


def _add(parts: list[Moments]) -> Moments:
    return functools.reduce(operator.add, parts)._settled()


def _measure(workers: int, data: Data) -> Moments:
    return Moments()._add(data._replace(others={}), data.others.get(LABELS), workers)
