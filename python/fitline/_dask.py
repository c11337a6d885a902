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

from ._data import Columns, check_points_shape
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
        options["method"], options["variance_ratio"], options["errors"], through, clock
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
        import dask.array as da

        if by is not None:
            raise ValueError(
                "by does not work with Dask arrays; fit each block with by, or use a stack"
            )
        Columns().finish(None, nan_policy)
        if len(coordinates) == 3 and coordinates[1] is None and coordinates[2] is not None:
            raise TypeError("z was given without y")
        arrays = [da.asanyarray(array) for array in coordinates if array is not None]
        self.packed = len(arrays) == 1
        if self.packed:
            check_points_shape("points", arrays[0].shape)
            arrays[0] = arrays[0].rechunk({-1: -1})
        self.weighted = weights is not None
        if self.weighted:
            arrays.append(da.asanyarray(weights))
        self.arrays = self._align(arrays)
        self.stack = self.arrays[0].ndim > 1 + self.packed
        self.options = {"nan_policy": nan_policy, "workers": worker_count(workers) or 1}
        self.times = times

    def _align(self, arrays: list[Any]) -> list[Any]:
        import dask.array as da

        shapes = [array.shape for array in arrays]
        chunks = arrays[0].chunks
        if self.packed:
            shapes[0], chunks = shapes[0][:-1], chunks[:-1]
        if any(math.isnan(length) for shape in shapes for length in shape):
            if len(arrays) == 1 and len(shapes[0]) == 1:
                return arrays
            raise ValueError(
                "the Dask arrays have unknown chunk sizes; call .compute_chunk_sizes()"
            )
        if len({shape[-1] for shape in shapes if shape}) != 1:
            raise ValueError(
                f"the rows have shapes {shapes}: their lengths (the last axis) must be the same"
            )
        shape = np.broadcast_shapes(*shapes)
        tails = [
            array.shape[-1:] if self.packed and i == 0 else () for i, array in enumerate(arrays)
        ]
        arrays = [
            da.broadcast_to(array, shape + tail) for array, tail in zip(arrays, tails, strict=True)
        ]
        # Follow the largest array, so that it is the others that move.
        leader = max(
            range(len(arrays)), key=lambda i: (math.prod(shapes[i]), arrays[i].npartitions)
        )
        chunks = arrays[leader].chunks[: len(shape)]
        if len(shape) > 1 and len(chunks[-1]) > 1:  # each set must lie in one block
            chunks = (
                arrays[leader]
                .rechunk(dict.fromkeys(range(len(shape) - 1), "auto") | {len(shape) - 1: -1})
                .chunks[: len(shape)]
            )
        return [array.rechunk(chunks + tail) for array, tail in zip(arrays, tails, strict=True)]

    def _tasks(self, function: Callable[..., Any]) -> list[Any]:
        import dask

        blocks = zip(*(array.to_delayed().ravel() for array in self.arrays), strict=True)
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
        grid = np.empty(self.arrays[0].numblocks[: -1 - self.packed], object)
        for index, records in zip(
            np.ndindex(grid.shape), dask.compute(*self._tasks(task)), strict=True
        ):
            grid[index] = records
        return np.block(grid[..., None].tolist())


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
