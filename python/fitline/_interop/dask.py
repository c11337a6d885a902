"""`fit` and `regress` on Dask arrays, which are never gathered in one place.

One set is reduced through `Moments`, in a tree. A stack is fitted block by block.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._core import with_records
from .._input.columns import Columns, policy_of
from .._input.model import regression_model
from .._input.options import worker_count
from .._input.request import Request, make_request
from .._input.times import clock_for, in_fixed_units
from .._moments import Moments
from .._results.line import Line
from .._results.regression import Regression
from .._solve import solve_lines, solve_regressions
from .._types import ArrayLike, NanPolicy
from .dask_blocks import Chunks

_BRANCHES = 8
_Fits = TypeVar("_Fits", Line, Regression)


class LazyFit:
    """The options that `fit` and `regress` share, for Dask arrays."""

    def __init__(
        self, through: ArrayLike, by: Any, nan_policy: NanPolicy, workers: int | None
    ) -> None:
        if by is not None:
            raise ValueError(
                "by does not work with Dask arrays; fit each block with by, or use a stack"
            )
        policy_of(nan_policy)
        self.through = _same_for_all("through", through)
        self.nan_policy = nan_policy
        self.workers = worker_count(workers) or 1  # Dask already runs a task on each core

    def fit(self, chunks: Chunks, toward: ArrayLike) -> Line:
        if len(chunks.grid) > 1:
            return self._map(
                chunks, solve_lines, times=False, toward=_same_for_all("toward", toward)
            )
        if isinstance(toward, str):
            raise ValueError(
                f"toward={toward!r} does not work with one set in a Dask array; pass a vector"
            )
        return self._reduce(chunks).fit(through=self.through, toward=toward)

    def regress(
        self, chunks: Chunks, method: Any, variance_ratio: Any, errors: Any, per: Any
    ) -> Regression:
        clock = clock_for(in_fixed_units("x", np.empty(0, chunks.x_dtype)).dtype, per)
        model = regression_model(method, variance_ratio, errors, clock)
        if len(chunks.grid) > 1:
            solve = functools.partial(solve_regressions, model=model)
            return self._map(chunks, solve, times=True)
        if errors == "jackknife":
            raise ValueError("errors='jackknife' does not work with one set in a Dask array")
        moments = self._reduce(chunks)
        return moments.regress(
            method=method, variance_ratio=variance_ratio, per=per, through=self.through
        )

    def _reduce(self, chunks: Chunks) -> Moments:
        import dask

        parts = chunks.tasks(self._measure)
        while len(parts) > 1:
            branches = (parts[i : i + _BRANCHES] for i in range(0, len(parts), _BRANCHES))
            parts = [dask.delayed(functools.reduce)(operator.add, branch) for branch in branches]
        moments: Moments = parts[0].compute()
        return moments

    def _measure(self, coordinates: list[Any], weights: Any) -> Moments:
        return Moments(
            *coordinates, weights=weights, nan_policy=self.nan_policy, workers=self.workers
        )

    def _map(
        self,
        chunks: Chunks,
        solve: Callable[[Request], _Fits],
        *,
        times: bool,
        toward: ArrayLike = None,
    ) -> _Fits:
        import dask

        blocks: list[_Fits] = dask.compute(
            *chunks.tasks(functools.partial(self._solve, solve, times, toward))
        )
        grid = np.fromiter((block._records for block in blocks), object).reshape(chunks.grid)
        return with_records(blocks[0], np.block(grid.tolist()))

    def _solve(
        self,
        solve: Callable[[Request], Any],
        times: bool,
        toward: ArrayLike,
        coordinates: list[Any],
        weights: Any,
    ) -> Any:
        columns = Columns()
        columns.add_points(*coordinates, times=times)
        data = columns.finish(weights, self.nan_policy)
        return solve(make_request(data, None, self.workers, through=self.through, toward=toward))


def _same_for_all(name: str, value: ArrayLike) -> ArrayLike:
    if np.ndim(value) > 1:
        raise ValueError(f"with Dask arrays, {name} must be the same for all fits")
    return value
