"""`fit` and `regress` on Dask arrays, which are never gathered in one place.

One set is reduced through `Moments`, in a tree. A stack is fitted block by block.
"""

import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import as_array
from ._data import Columns, check_points_shape, refuse_contour
from ._frames import frame_columns, is_frame
from ._line import Line
from ._model import regression_model
from ._moments import Moments
from ._options import worker_count
from ._regression import Regression
from ._request import Request, make_request
from ._solve import solve_lines, solve_regressions
from ._times import clock_for, in_fixed_units
from ._types import ArrayLike, Floats, NanPolicy

_BRANCHES = 8


def is_lazy(*arrays: object) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and any(isinstance(array, module.Array) for array in arrays)


def fit_lazy(
    points: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    weights: ArrayLike,
    through: ArrayLike,
    toward: ArrayLike,
    by: Any,
    nan_policy: NanPolicy,
    workers: int | None,
) -> Line:
    chunks = _Chunks([points, y, z], weights, by, nan_policy, workers, times=False)
    _refuse_per_fit(through=through, toward=toward)
    if chunks.stack:
        return Line._of(chunks.map(functools.partial(solve_lines, toward=toward), through))
    if isinstance(toward, str):
        raise ValueError(
            f"toward={toward!r} does not work with one set in a Dask array; pass a vector"
        )
    return chunks.reduce().fit(through=through, toward=toward)


def regress_lazy(
    x: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike,
    through: ArrayLike,
    by: Any,
    nan_policy: NanPolicy,
    workers: int | None,
    options: dict[str, Any],
) -> Regression:
    chunks = _Chunks([x, y], weights, by, nan_policy, workers, times=True)
    _refuse_per_fit(through=through)
    clock = clock_for(
        in_fixed_units("x", np.empty(0, chunks.arrays[0].dtype)).dtype, options["per"]
    )
    model = regression_model(
        options["method"], options["variance_ratio"], options["errors"], through is not None, clock
    )
    if chunks.stack:
        records = chunks.map(functools.partial(solve_regressions, model=model), through)
        return Regression._of_model(records, None, model)
    if model.errors == "jackknife":
        raise ValueError("errors='jackknife' does not work with one set in a Dask array")
    return chunks.reduce().regress(through=through, **options)


def _refuse_per_fit(**options: ArrayLike) -> None:
    for name, value in options.items():
        if np.ndim(value) > 1:
            raise ValueError(f"with Dask arrays, {name} must be the same for all fits")


class _Chunks:
    """The arrays of a call, cut into matching blocks."""

    def __init__(
        self,
        coordinates: list[ArrayLike],
        weights: ArrayLike,
        by: Any,
        nan_policy: NanPolicy,
        workers: int | None,
        *,
        times: bool,
    ) -> None:
        if by is not None:
            raise ValueError(
                "by does not work with Dask arrays; fit each block with by, or use a stack"
            )
        Columns().finish(None, nan_policy)
        if len(coordinates) == 3 and coordinates[1] is None and coordinates[2] is not None:
            raise TypeError("z was given without y")
        if coordinates[1] is None and is_frame(coordinates[0]):
            coordinates = [column for _, column in frame_columns(coordinates[0])]
        arrays = [
            _lazy(name, array)
            for name, array in zip("xyz", coordinates, strict=False)
            if array is not None
        ]
        self.packed = len(arrays) == 1
        if self.packed:
            check_points_shape("points", arrays[0].shape)
            refuse_contour(arrays[0].shape)
            arrays[0] = arrays[0].rechunk({-1: -1})
        self.weighted = weights is not None
        if self.weighted:
            arrays.append(_lazy("weights", weights))
        self.arrays, self.grid = self._align(arrays)
        self.stack = len(self.grid) > 1
        self.options = {"nan_policy": nan_policy, "workers": worker_count(workers) or 1}
        self.times = times

    def _align(self, arrays: list[Any]) -> tuple[list[Any], tuple[int, ...]]:
        """Arrays whose blocks broadcast against each other, and the shape of the grid of blocks."""
        shapes = [array.shape for array in arrays]
        if self.packed:
            shapes[0] = shapes[0][:-1]
        if any(math.isnan(length) for shape in shapes for length in shape):
            if len(arrays) == 1 and len(shapes[0]) == 1:
                return arrays, arrays[0].numblocks[:1]
            raise ValueError(
                "the Dask arrays have unknown chunk sizes; call .compute_chunk_sizes()"
            )
        if len({shape[-1] for shape in shapes if shape}) != 1:
            raise ValueError(
                f"the rows have shapes {shapes}: their lengths (the last axis) must be the same"
            )
        shape = np.broadcast_shapes(*shapes)

        # Follow the largest array, so that it is the others that move. A set in a stack must lie
        # in one block.
        order = sorted(
            range(len(arrays)), key=lambda i: (math.prod(shapes[i]), arrays[i].npartitions)
        )
        chunks = [(length,) for length in shape]
        for i in order:
            array, last = arrays[i], len(shapes[i]) - 1
            if len(shape) > 1 and last >= 0 and array.numblocks[last] > 1:
                array = array.rechunk(dict.fromkeys(range(last), "auto") | {last: -1})
            for axis, length in enumerate(shapes[i], -len(shapes[i])):
                chunks[axis] = (
                    array.chunks[axis + last + 1] if length == shape[axis] else chunks[axis]
                )
        aligned = [
            array.rechunk({a: chunks[a - len(own)] for a, length in enumerate(own) if length != 1})
            for array, own in zip(arrays, shapes, strict=True)
        ]
        return aligned, tuple(map(len, chunks))

    def _tasks(self, function: Callable[..., Any]) -> list[Any]:
        import dask

        grids = [np.asarray(array.to_delayed()) for array in self.arrays]
        if self.packed:
            grids[0] = grids[0][..., 0]
        blocks = zip(*(np.broadcast_to(grid, self.grid).flat for grid in grids), strict=True)
        return [dask.delayed(function)(number, *block) for number, block in enumerate(blocks)]

    def reduce(self) -> Moments:
        import dask

        parts = self._tasks(functools.partial(_measure, self.weighted, self.options))
        while len(parts) > 1:
            parts = [
                dask.delayed(_join)(*parts[i : i + _BRANCHES])
                for i in range(0, len(parts), _BRANCHES)
            ]
        moments: Moments = parts[0].compute()
        return moments

    def map(self, solve: Callable[[Request], Line | Regression], through: ArrayLike) -> Floats:
        import dask

        task = functools.partial(
            _solve_block, self.weighted, self.options, self.times, solve, through
        )
        grid = np.empty(self.grid[:-1], object)
        for index, records in zip(
            np.ndindex(grid.shape), dask.compute(*self._tasks(task)), strict=True
        ):
            grid[index] = records
        return np.block(grid[..., None].tolist())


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


def _join(*parts: Moments) -> Moments:
    return functools.reduce(operator.add, parts)


def _measure(weighted: bool, options: dict[str, Any], number: int, *blocks: Any) -> Moments:
    try:
        return Moments(
            *blocks[: len(blocks) - weighted], weights=blocks[-1] if weighted else None, **options
        )
    except ValueError as error:
        raise ValueError(f"in block {number} of the Dask array, {error}") from None


def _solve_block(
    weighted: bool,
    options: dict[str, Any],
    times: bool,
    solve: Callable[[Request], Line | Regression],
    through: ArrayLike,
    number: int,
    *blocks: Any,
) -> Floats:
    try:
        columns = Columns()
        columns.add_points(*blocks[: len(blocks) - weighted], times=times)
        data = columns.finish(blocks[-1] if weighted else None, options["nan_policy"])
        return solve(make_request(data, None, through, options["workers"]))._records
    except ValueError as error:
        raise ValueError(f"in block {number} of the Dask array, {error}") from None
