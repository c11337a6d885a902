"""One call to the core: the data, which rows go into which fit, and what pins the lines."""

from typing import Any, NamedTuple

from .._core import Route
from .._types import Array, ArrayLike
from .axes import PLAIN
from .columns import Data
from .labels import group
from .options import worker_count
from .pins import Pins, pins_for
from .selections import Plan, Selection

_WHOLE_SETS = Plan(Route.sets, fits=0)


class Request(NamedTuple):
    data: Data
    plan: Plan
    pins: Pins
    workers: int
    shape: tuple[int, ...]  # of the fits
    keys: Array | None


def make_request(
    data: Data,
    by: Any,
    workers: Any,
    *,
    through: ArrayLike,
    toward: ArrayLike = None,
) -> Request:
    threads = worker_count(workers)
    if len(data.shape) > 1:
        _check_stack(data, by)
    keys = None
    if by is None:
        plan = _WHOLE_SETS
    elif isinstance(by, Selection):
        plan = by._plan(data)
    else:
        (keys, offsets, order), axis = group(by, data, threads)
        if axis is not PLAIN:
            data = data._replace(description=data.description._replace(keys=axis))
        plan = Plan(Route.segments, len(keys), offsets, order)
    shape = data.shape[:-1] if by is None else (plan.fits,)
    labels = data.row_index if plan.fit_for_each_row else keys
    return Request(data, plan, pins_for(data, shape, labels, through, toward), threads, shape, keys)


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
