"""The columns of a call as Dask arrays whose blocks match, and a task for each block."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._input.axes import PLAIN, Axis
from .._input.columns import Data, Points, gather
from .._input.reading import Reading, read

LABELS = "by"  # among a Data's other columns, the one whose blocks are passed on as they are


Chunks = list[tuple[int, ...]]

MANY_SETS = 30_000  # from here up, the Moments of a block weigh on a worker's memory
_TILE_SETS = 2**17
_TILE_ROWS = 32  # of float32, about as large as their Moments


def whole_sets(chunks: Chunks) -> Chunks:
    return [*chunks[:-1], (sum(chunks[-1]),)]


def tiles(chunks: Chunks) -> Chunks:
    """Wide, shallow blocks have Moments larger than themselves, so cut them narrower and deeper."""
    *stack, rows = chunks
    sets = math.prod(map(max, stack))
    if sets < MANY_SETS:
        return chunks
    for axis, lengths in enumerate(stack):
        others = sets // max(lengths)
        step = max(_TILE_SETS // others, 1)
        stack[axis] = tuple(min(step, n - i) for n in lengths for i in range(0, n, step))
        sets = others * max(stack[axis])
    joined = [0]
    for length in rows:
        joined[-1:] = [joined[-1] + length] if joined[-1] < _TILE_ROWS else [joined[-1], length]
    return [*stack, tuple(joined)]


def is_lazy(data: Data) -> bool:
    for array in (*data.coordinates, data.weights, *data.others.values()):
        if type(array) is not np.ndarray and array is not None:
            return True
    return False


class Blocks:
    """`grid` is the shape of the blocks, (*stack, rows). `split` names an array with split rows."""

    def __init__(self, data: Data, times: bool, recut: Callable[[Chunks], Chunks] = list) -> None:
        import dask.array as da

        weights = {} if data.weights is None else {"weights": data.weights}
        named = {**weights, **data.others}
        given = [*data.coordinates, *named.values(), *data.masks]
        arrays = [
            da.from_array(a, -1, name=False, asarray=False) if isinstance(a, np.ndarray) else a
            for a in given
        ]
        names = zip((*data.names, *named), arrays, strict=False)
        self.split = next((name for name, a in names if a.numblocks[-1:] > (1,)), "the mask")
        self._arrays, self.grid = _align(arrays, data.shape, recut)
        self.sets_in_a_block = math.prod(data.shape[:-1]) / max(math.prod(self.grid[:-1]), 1)
        self._outline = Data(
            (),
            data.names,
            (),
            nan_policy=data.nan_policy,
            description=data.description._replace(layout=None),
        )
        self._named, self._times = tuple(named), times

    def tasks(self, job: Callable[[Data], Any]) -> Any:
        """An array of shape `grid`, with a delayed job(block) for each block."""
        import dask

        # Optimised one by one, the columns would each evaluate a source that they share.
        parts = [
            np.broadcast_to(array.to_delayed(optimize_graph=False), self.grid).flat
            for array in self._arrays
        ]
        run = dask.delayed(_BlockJob(self._outline, self._named, self._times, job))
        tasks = (run(number, *blocks) for number, blocks in enumerate(zip(*parts, strict=True)))
        return np.fromiter(tasks, object).reshape(self.grid)


class _BlockJob:
    """Takes a block through the door, beside what the whole arrays said about themselves."""

    def __init__(
        self, outline: Data, named: tuple[str, ...], times: bool, job: Callable[[Data], Any]
    ) -> None:
        self.outline, self.named, self.times, self.job = outline, named, times, job

    def __call__(self, number: int, *blocks: Any) -> Any:
        try:
            return self.job(self._data(blocks))
        except ValueError as error:
            raise type(error)(f"in block {number} of the Dask array, {error}") from None

    def _data(self, blocks: tuple[Any, ...]) -> Data:
        whole, dims = self.outline, len(self.outline.names)
        about = whole.description
        columns = [
            _described(name, blocks[j], about.y if j else about.x, self.times and j == 0)
            for j, name in enumerate(whole.names)
        ]
        named = dict(zip(self.named, blocks[dims:], strict=False))
        labels = {LABELS: named.pop(LABELS)} if LABELS in named else {}
        weights = (
            _described("weights", named.pop("weights"), about.weights)
            if "weights" in named
            else None
        )
        others = [_described(name, block, PLAIN) for name, block in named.items()]
        data = gather(Points(columns, about.names), weights, whole.nan_policy.name, others=others)
        masks = map(np.asarray, blocks[dims + len(self.named) :])
        # Only the whole could tell whether a block of one row is a column laid on its side.
        description = data.description._replace(rows_axis=len(data.shape) - 1)
        return data._replace(
            masks=(*data.masks, *masks), others={**data.others, **labels}, description=description
        )


def _described(name: str, block: Any, axis: Axis, times: bool = False) -> Reading:
    reading = read(name, block, times=times)
    return reading if axis == PLAIN else reading._replace(axis=axis)


def _align(
    arrays: list[Any], whole: tuple[int, ...], recut: Callable[[Chunks], Chunks]
) -> tuple[list[Any], tuple[int, ...]]:
    """Rechunk so that the blocks broadcast as the arrays do. Dask's broadcasting drops masks."""
    if any(map(math.isnan, whole)):
        if len(whole) == 1 and len({array.numblocks for array in arrays if array.ndim}) == 1:
            return arrays, arrays[0].numblocks
        raise ValueError("the Dask arrays have unknown chunk sizes; call .compute_chunk_sizes()")

    # The largest array has the last word, so that it is the others that move.
    chunks: Chunks = [(length,) for length in whole]
    for array in sorted(arrays, key=lambda array: (array.size, array.npartitions)):
        for axis in range(-array.ndim, 0):
            if array.shape[axis] == whole[axis]:
                chunks[axis] = array.chunks[axis]
    chunks = recut(chunks)
    aligned = [
        array.rechunk(
            {axis: chunks[axis - array.ndim] for axis, n in enumerate(array.shape) if n != 1},
            method="tasks",
        )
        for array in arrays
    ]
    return aligned, tuple(map(len, chunks))
