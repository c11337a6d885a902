"""One call to the core: the data, which rows go into which fit, and `through`."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._types import Array, ArrayLike
from .arrays import as_array
from .columns import Data
from .labels import group
from .options import worker_count
from .selections import Kind, Neighbors, Plan, Rolling, Segments
from .times import Clock, clock_for, convert_exactly, in_fixed_units

_WHOLE_SETS = Plan()
_SELECTIONS = (Segments, Rolling, Neighbors)


class Request(NamedTuple):
    """The core reads the first four fields by position."""

    data: Data
    plan: Plan
    through: Data | None
    workers: int
    shape: tuple[int, ...]  # of the fits
    keys: Array | None

    def arrange(self, records: Array) -> Array:
        """The core's (fits, columns) array, with the fits in their own shape."""
        return records.reshape(*self.shape, records.shape[1])


def make_request(
    data: Data, by: Any, through: ArrayLike, workers: Any, clock: Clock | None = None
) -> Request:
    threads = worker_count(workers)
    if len(data.shape) > 1:
        _check_stack(data, by)
    keys = None
    if by is None:
        plan, shape = _WHOLE_SETS, data.shape[:-1]
    else:
        if isinstance(by, _SELECTIONS):
            plan = by._plan(data)
        else:
            keys, offsets, order = group(by, data.shape[-1], threads)
            plan = Plan(Kind.SEGMENTS, offsets=offsets, rows=order)
        shape = (_count_fits(plan, data),)
    anchor = None if through is None else _through_data(through, data, shape, clock)
    return Request(data, plan, anchor, threads, shape, keys)


def stored_request(like: Data, state: Array, through: ArrayLike) -> Request:
    """A request to solve saved moments. `like` has their columns' dtypes, and no rows."""
    return make_request(like, None, through, 1)._replace(plan=Plan(Kind.STORED, state=state))


def refuse_search(by: object, what: str) -> None:
    if isinstance(by, Neighbors) and by.indices is None:
        raise ValueError(
            f"{what} does not work with Neighbors(k=) or Neighbors(radius=); pass indices"
        )


def _check_stack(data: Data, by: object) -> None:
    if data.shape[-1] == 1 and data.names[0] == "x":
        raise ValueError(
            f"x has shape {data.shape}, a stack of single points; flatten each column with .ravel()"
        )
    if by is not None:
        raise ValueError(
            f"by works on one set of rows, but the data is a stack of shape {data.shape[:-1]}; "
            "fit each set in turn, or flatten the stack and label its rows"
        )


def _count_fits(plan: Plan, data: Data) -> int:
    if plan.offsets is not None:
        return len(plan.offsets) - 1
    if plan.rows is not None:
        return len(plan.rows)
    return (plan.queries or data).shape[-1]


def per_fit(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    """One value for all fits, or one for each, as a flat array with one for each."""
    try:
        return np.broadcast_to(values, shape).reshape(math.prod(shape))
    except ValueError:
        raise ValueError(
            f"{name} must be given once, or once for each of the fits, which have shape {shape}; "
            f"got leading shape {values.shape}"
        ) from None


def _through_data(
    through: ArrayLike, data: Data, shape: tuple[int, ...], clock: Clock | None
) -> Data:
    dims = 3 if len(data.columns) == 3 else 2
    clock = clock or clock_for(data.columns[0].dtype, None)
    if isinstance(through, tuple | list) and len(through) == dims and np.ndim(through[-1]) == 0:
        parts = list(through)  # each keeps its own type
    else:
        points = np.asanyarray(through)
        if points.shape[-1:] != (dims,):
            raise ValueError(
                f"through must be a point of {dims} coordinates; got shape {points.shape}"
            )
        parts = [points[..., j] for j in range(dims)]

    columns = []
    for j, part in enumerate(parts):
        column, mask = as_array("through", part, times=j == 0)
        if j == 0:
            clock.check("the x of through", column, part)
        if j == 0 and clock.kind:
            column = convert_exactly(
                "through", in_fixed_units("through", column), data.columns[0].dtype
            )
        if not np.isfinite(column).all() or (mask is not None and mask.any()):
            raise ValueError(f"through must be finite; got {through!r}")
        columns.append(column if column.ndim == 0 else per_fit("through", column, shape))
    return Data(tuple(columns), None, (), (math.prod(shape),), 0, ("through",) * dims)
