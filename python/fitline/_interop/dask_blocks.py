"""The columns of a call as Dask arrays whose blocks match, and a task for each block."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._input.columns import Data, Points, gather
from .._input.reading import Reading, read


def is_lazy(data: Data) -> bool:
    if data.weights is not None and type(data.weights) is not np.ndarray:
        return True
    return set(map(type, data.coordinates)) != {np.ndarray}


def block_tasks(data: Data, job: Callable[[Data], Any], *, times: bool) -> Any:
    """An array with a delayed job(block) for each block, of shape (*stack, rows)."""
    import dask
    import dask.array as da

    given = [*data.coordinates, *data.masks, *([] if data.weights is None else [data.weights])]
    if not all(hasattr(array, "chunks") or isinstance(array, np.ndarray) for array in given):
        raise TypeError("of Dask's collections, only arrays can be fitted; call .to_dask_array()")
    arrays, grid = _align([da.asanyarray(array) for array in given], data.shape)
    # Optimised one by one, the columns would each evaluate a source that they share.
    parts = [np.broadcast_to(array.to_delayed(optimize_graph=False), grid).flat for array in arrays]
    outline = data._replace(coordinates=(), masks=(), weights=None, row_index=None)
    run = _BlockJob(outline, len(data.masks), job, times)
    tasks = (
        dask.delayed(run)(number, *blocks) for number, blocks in enumerate(zip(*parts, strict=True))
    )
    return np.fromiter(tasks, object).reshape(grid)


class _BlockJob:
    """Takes a block through the door, beside what the whole arrays said about themselves."""

    def __init__(self, outline: Data, masks: int, job: Callable[[Data], Any], times: bool) -> None:
        self.outline, self.masks, self.job, self.times = outline, masks, job, times

    def __call__(self, number: int, *blocks: Any) -> Any:
        try:
            return self.job(self._data(blocks))
        except ValueError as error:
            raise ValueError(f"in block {number} of the Dask array, {error}") from None

    def _data(self, blocks: tuple[Any, ...]) -> Data:
        whole, dims = self.outline, len(self.outline.names)
        about = whole.description

        def described(name: str, block: Any, axis: Any, times: bool = False) -> Reading:
            reading = read(name, block, times=times)
            known = axis._replace(kind=reading.axis.kind)
            return reading._replace(axis=reading.axis.joined(name, known, "its block"))

        columns = [
            described(name, blocks[j], about.y if j else about.x, self.times and j == 0)
            for j, name in enumerate(whole.names)
        ]
        weights = [
            described("weights", block, about.weights) for block in blocks[dims + self.masks :]
        ]
        data = gather(
            Points(columns, about.names), weights[0] if weights else None, whole.nan_policy.name
        )
        return data._replace(
            masks=(*data.masks, *map(np.asarray, blocks[dims : dims + self.masks]))
        )


def _align(arrays: list[Any], whole: tuple[int, ...]) -> tuple[list[Any], tuple[int, ...]]:
    """Rechunk so that the blocks broadcast as the arrays do. Dask's broadcasting drops masks."""
    if any(map(math.isnan, whole)):
        if len(whole) == 1 and len({array.numblocks for array in arrays if array.ndim}) == 1:
            return arrays, arrays[0].numblocks
        raise ValueError("the Dask arrays have unknown chunk sizes; call .compute_chunk_sizes()")

    # The largest array has the last word, so that it is the others that move.
    chunks = [(length,) for length in whole]
    for array in sorted(arrays, key=lambda array: (array.size, array.npartitions)):
        ndim = array.ndim
        if len(whole) > 1 and ndim and array.numblocks[-1] > 1:  # a set must lie in one block
            array = array.rechunk(dict.fromkeys(range(ndim - 1), "auto") | {ndim - 1: -1})
        for axis in range(-ndim, 0):
            if array.shape[axis] == whole[axis]:
                chunks[axis] = array.chunks[axis]
    aligned = [
        array.rechunk(
            {axis: chunks[axis - array.ndim] for axis, n in enumerate(array.shape) if n != 1}
        )
        for array in arrays
    ]
    return aligned, tuple(map(len, chunks))
