"""The arrays of a call, as Dask arrays whose blocks match."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._input.arrays import as_array
from .._input.columns import check_points_shape, refuse_contour
from .._types import ArrayLike
from .frames import frame_columns, is_frame

# Takes a block of each coordinate array, and the block of weights or None.
BlockJob = Callable[[list[Any], Any], Any]


def is_lazy(*arrays: object) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and any(isinstance(array, module.Array) for array in arrays)


class Chunks:
    """`grid` is the shape of the blocks: (*stack, rows)."""

    def __init__(self, points: ArrayLike, y: ArrayLike, z: ArrayLike, weights: ArrayLike) -> None:
        if y is None and z is not None:
            raise TypeError("z was given without y")
        given = [array for array in (points, y, z) if array is not None]
        if y is None and is_frame(points):
            given = [column for _, column in frame_columns(points)]
        arrays = [_lazy(name, array) for name, array in zip("xyz", given, strict=False)]
        shapes = [array.shape for array in arrays]
        self._packed = len(arrays) == 1
        if self._packed:
            check_points_shape("points", shapes[0])
            refuse_contour(shapes[0])
            arrays, shapes = [arrays[0].rechunk({-1: -1})], [shapes[0][:-1]]
        self._coordinates = len(arrays)
        if weights is not None:
            arrays.append(_lazy("weights", weights))
            shapes.append(arrays[-1].shape)
        self.x_dtype = arrays[0].dtype
        self._arrays, self.grid = _align(arrays, shapes)

    def tasks(self, job: BlockJob) -> list[Any]:
        """A delayed job for each block, in C order."""
        import dask

        grids = [np.asarray(array.to_delayed()) for array in self._arrays]
        if self._packed:
            grids[0] = grids[0][..., 0]
        blocks = zip(*(np.broadcast_to(grid, self.grid).flat for grid in grids), strict=True)
        count = self._coordinates
        return [
            dask.delayed(_fit_block)(job, number, list(block[:count]), *block[count:])
            for number, block in enumerate(blocks)
        ]


def _fit_block(job: BlockJob, number: int, coordinates: list[Any], weights: Any = None) -> Any:
    try:
        return job(coordinates, weights)
    except ValueError as error:
        raise ValueError(f"in block {number} of the Dask array, {error}") from None


def _lazy(name: str, value: ArrayLike) -> Any:
    import dask.array as da

    if is_lazy(value):
        return value
    array, mask = as_array(name, value, times=True)
    if array.dtype.kind == "V":
        raise TypeError(
            f"beside a Dask array, {name} cannot be 64-bit integers with nulls; pass a masked array"
        )
    return da.from_array(array if mask is None else np.ma.array(array, mask=mask), asarray=False)


def _align(arrays: list[Any], shapes: list[Any]) -> tuple[list[Any], tuple[int, ...]]:
    """Rechunk so that the blocks broadcast as the `shapes` do. Dask's broadcasting drops masks."""
    if any(math.isnan(length) for shape in shapes for length in shape):
        if len(arrays) == 1 and len(shapes[0]) == 1:
            return arrays, arrays[0].numblocks[:1]
        raise ValueError("the Dask arrays have unknown chunk sizes; call .compute_chunk_sizes()")
    if len({shape[-1] for shape in shapes if shape}) != 1:
        raise ValueError(
            f"the rows have shapes {shapes}: their lengths (the last axis) must be the same"
        )
    whole = np.broadcast_shapes(*shapes)

    # The largest array has the last word, so that it is the others that move.
    chunks = [(length,) for length in whole]
    pairs = list(zip(arrays, shapes, strict=True))
    for array, shape in sorted(pairs, key=lambda pair: (math.prod(pair[1]), pair[0].npartitions)):
        rows = len(shape) - 1
        if len(whole) > 1 and shape and array.numblocks[rows] > 1:  # a set must lie in one block
            array = array.rechunk(dict.fromkeys(range(rows), "auto") | {rows: -1})
        for axis, length in enumerate(shape):
            if length == whole[axis - len(shape)]:
                chunks[axis - len(shape)] = array.chunks[axis]
    aligned = [
        array.rechunk({axis: chunks[axis - len(shape)] for axis, n in enumerate(shape) if n != 1})
        for array, shape in pairs
    ]
    return aligned, tuple(map(len, chunks))
