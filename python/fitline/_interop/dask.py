"""`fit` and `regress` on Dask arrays, which are never gathered in one place.

One set is reduced through `Moments`, in a tree. A stack is fitted block by block.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._core import with_records
from .._input.columns import Data, with_per
from .._input.model import regression_model
from .._input.options import worker_count
from .._input.reading import unwrap
from .._input.request import make_request
from .._moments import Moments
from .._results.line import Line
from .._results.regression import Regression
from .._solve import solve_lines, solve_regressions
from .._types import ArrayLike
from .dask_blocks import block_tasks

_BRANCHES = 8
_Fits = TypeVar("_Fits", Line, Regression)


class LazyFit:
    """The options that `fit` and `regress` share, for Dask arrays."""

    def __init__(self, data: Data, through: ArrayLike, by: Any, workers: int | None) -> None:
        if by is not None:
            raise ValueError(
                "by does not work with Dask arrays; fit each block with by, or use a stack"
            )
        self.data = data
        self.through = _same_for_all("through", through)
        self.workers = worker_count(workers) or 1  # Dask already runs a task on each core

    def fit(self, toward: ArrayLike) -> Line:
        if len(self.data.shape) > 1:
            solve = functools.partial(
                _fit_block, self.workers, self.through, _same_for_all("toward", toward)
            )
            return self._map(solve, times=False)
        if isinstance(toward, str):
            raise ValueError(
                f"toward={toward!r} does not work with one set in a Dask array; pass a vector"
            )
        return self._reduce(times=False).fit(through=self.through, toward=toward)

    def regress(self, method: Any, variance_ratio: Any, errors: Any, per: Any) -> Regression:
        options = (method, variance_ratio, errors)
        regression_model(*options, self.data.description)  # refuses before any block is loaded
        if len(self.data.shape) > 1:
            return self._map(
                functools.partial(_regress_block, self.workers, self.through, options, per),
                times=True,
            )
        if errors == "jackknife":
            raise ValueError("errors='jackknife' does not work with one set in a Dask array")
        return self._reduce(times=True).regress(
            method=method, variance_ratio=variance_ratio, per=per, through=self.through
        )

    def _reduce(self, *, times: bool) -> Moments:
        import dask

        parts = list(
            block_tasks(self.data, functools.partial(_measure_block, self.workers), times=times)
        )
        while len(parts) > 1:
            branches = (parts[i : i + _BRANCHES] for i in range(0, len(parts), _BRANCHES))
            parts = [dask.delayed(functools.reduce)(operator.add, branch) for branch in branches]
        moments: Moments = parts[0].compute()
        return moments

    def _map(self, solve: Callable[[Data], _Fits], *, times: bool) -> _Fits:
        import dask

        tasks = block_tasks(self.data, solve, times=times)
        blocks: list[_Fits] = dask.compute(*tasks.flat)
        grid = np.fromiter((block._records for block in blocks), object).reshape(tasks.shape)
        about = blocks[0]._about._replace(layout=self.data.description.layout)
        return with_records(blocks[0], np.block(grid.tolist()))._described(about)


def _measure_block(workers: int, data: Data) -> Moments:
    return Moments()._add(data, workers)


def _fit_block(workers: int, through: ArrayLike, toward: ArrayLike, data: Data) -> Line:
    return solve_lines(make_request(data, None, workers, through=through, toward=toward))


def _regress_block(
    workers: int, through: ArrayLike, options: tuple[Any, Any, Any], per: Any, data: Data
) -> Regression:
    data = with_per(data, per)
    model = regression_model(*options, data.description)
    return solve_regressions(make_request(data, None, workers, through=through), model)


def _same_for_all(name: str, value: ArrayLike) -> ArrayLike:
    parts = value if isinstance(value, tuple | list) else [value]
    if any(unwrap(name, part).values.ndim > (part is value) for part in parts):
        raise ValueError(f"with Dask arrays, {name} must be the same for all fits")
    return value
