"""A regression's answers for rows of x: predictions, residuals and bands."""

from typing import Any

import numpy as np

from .. import _core
from .._input.columns import Columns
from .._input.times import tick_of
from .._types import ArrayLike, Real
from .base import Query, Result, plain
from .estimates import Column, Estimates, Uncertainty


def ask(fits: Result, query: int, x: ArrayLike, other: ArrayLike, by: Any) -> Real:
    """The core's answers. `other` is y for residuals, and the weights for a weighted band."""
    clock = fits._model.clock
    if by is None and not clock.kind:
        answer = _core.evaluate_small(query, fits._records, 2, x, other, None)
        if answer is not None:
            return answer
    lone = np.ndim(x) == 0
    columns = Columns()
    columns.add("x", [x] if lone else x, times=True)
    clock.check("x", columns.arrays[0], x)
    if query == Query.RESIDUAL:
        columns.add("y", [other] if lone else other)
    if query == Query.WEIGHTED_BAND:
        columns.add("weights", other, scalar=True)
    ticks = (clock.tick, tick_of(columns.arrays[0].dtype), clock.per)
    answer = fits._evaluate(query, 2, columns.finish(), by, ticks)
    if not lone:
        return answer
    return plain(answer[..., 0]) if query in Query.SCALARS else answer[..., 0, :]


def band_of(fit: Estimates, errors: Uncertainty, quantile: Any, noise: Any = 0.0) -> Result:
    """The fit with the margins of its band, as the core's `BandColumns` lays them out."""
    columns = [
        0.0,
        *map(fit._column, (Column.SLOPE, Column.ANCHOR_X, Column.ANCHOR_X_LOW, Column.ANCHOR_Y)),
        *errors.slope.margins(quantile),
        fit._column(Column.ANCHOR_Y_LOW),
        quantile * errors.height_stderr,
        errors.waist,
        quantile * noise,
    ]
    many = fit.shape or np.ndim(quantile)
    band = Result._of(
        np.stack(np.broadcast_arrays(*columns), -1) if many else np.array(columns), fit._keys
    )
    band._model = fit._model
    return band


def slope_margins(band: Result) -> tuple[Any, Any]:
    return band._records[..., 5], band._records[..., 6]


def intercept_limits(band: Result) -> tuple[Real, Real]:
    kind = band._model.clock.kind
    limits = ask(band, Query.BAND, np.zeros(1, f"{kind}8[s]" if kind else float), None, None)
    return plain(limits[..., 0, 0]), plain(limits[..., 0, 1])
