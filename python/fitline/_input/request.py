"""One call to the core: the data, which rows go into which fit, and what pins the lines."""

from typing import Any, NamedTuple

from .._core import Route
from .._types import Array, ArrayLike
from .columns import Data
from .labels import plan_for
from .options import worker_count
from .pins import Pins, pins_for
from .rolling import Rolling
from .selections import Neighbors, Plan, Selection

_WHOLE_SETS = Plan(Route.sets, fits=0)


class Request(NamedTuple):
    data: Data  # with the description of the fits
    plan: Plan
    pins: Pins
    workers: int
    shape: tuple[int, ...]  # of the fits
    keys: Array | None


def make_request(
    data: Data,
    by: Any,
    workers: Any,
    through: ArrayLike = None,
    toward: ArrayLike = None,
    *,
    needs_rows: bool = True,
) -> Request:
    threads = worker_count(workers)
    shape, keys, plan = data.shape[:-1], None, _WHOLE_SETS
    if shape:
        _check_stack(data, by)
    if by is not None:
        axes: tuple[Any, ...] = ()
        if isinstance(by, Selection):
            plan = by._plan(data, threads)
        else:
            plan, keys, axes = plan_for(by, data, threads, needs_rows)
        shape += (plan.fits,)
        if axes or data.naming:
            layout = (
                data.naming.layout(with_rows=True)
                if data.naming and plan.fit_for_each_row
                else None
            )
            data = data._replace(description=data.description._replace(keys=axes, layout=layout))
    labels = data.row_index if plan.fit_for_each_row else keys
    return Request(data, plan, pins_for(data, shape, labels, through, toward), threads, shape, keys)


def refuse_overlaps(by: Any, reason: str) -> None:
    if isinstance(by, Rolling | Neighbors):
        raise ValueError(f"{reason}, so by must be labels or Segments; got {type(by).__name__}")


def _check_stack(data: Data, by: object) -> None:
    if (
        data.shape[-1] == 1
        and data.names[0] == "x"
        and not data.naming
        and data.description.rows_axis == -1
    ):
        raise ValueError(
            f"x has shape {data.shape}, a stack of single points; flatten each column with .ravel()"
        )
    if by is not None and not isinstance(by, Rolling):
        raise ValueError(
            f"by works on one set of rows, but the data is a stack of shape {data.shape[:-1]}; "
            "fit each set in turn, or flatten the stack and label its rows"
        )
