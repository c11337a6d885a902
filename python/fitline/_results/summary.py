"""A regression as a table to print."""

from typing import Any

import numpy as np

from .._input.model import Model
from .estimates import Estimates
from .status import Status

_MOST_ROWS = 20


def summarise(fit: Estimates, model: Model, intervals: Any, level: float) -> str:
    title = f"{model.method} regression, {model.errors} errors"
    if model.method == "deming":
        title += f", variance ratio {model.variance_ratio:g}"
    if model.clock.kind:
        title += f", slope per {model.clock.per_name}"
    limits = [f"{100 * level:g}% low", f"{100 * level:g}% high"]
    if fit.shape:
        return "\n".join([title, *_many(fit, intervals.slope, limits)])
    table: list[list[Any]] = [
        ["", "estimate", "stderr", *limits],
        ["slope", fit.slope, fit.slope_stderr, *intervals.slope],
        ["intercept", fit.intercept, fit.intercept_stderr, *intervals.intercept],
    ]
    names = ["count", "dof", "r", "r_squared", "pvalue"]
    names += ["chi2", "mswd", "chi2_pvalue"] if model.method == "york" else ["rss", "residual_std"]
    figures = [[name, getattr(fit, name)] for name in names] + [["status", fit.status.name]]
    return "\n".join([title, *_align(table + figures)])


def _many(fits: Estimates, slope_interval: Any, limits: list[str]) -> list[str]:
    total = int(np.prod(fits.shape))
    columns = [
        range(total) if fits.keys is None else fits.keys,
        *map(np.ravel, (fits.slope, *slope_interval, fits.intercept, fits.r, fits.count)),
        [Status(code).name for code in fits.status.ravel()[:_MOST_ROWS]],
    ]
    header = ["fit", "slope", *limits, "intercept", "r", "count", "status"]
    lines = _align([header, *map(list, zip(*columns, strict=False))])
    return lines + ([f"... and {total - _MOST_ROWS} more"] if total > _MOST_ROWS else [])


def _align(rows: list[list[Any]]) -> list[str]:
    cells = [
        [f"{cell:.7g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    ]
    width = max(len(row[0]) for row in cells)
    return [row[0].ljust(width) + "".join(cell.rjust(15) for cell in row[1:]) for row in cells]
