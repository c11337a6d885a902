"""A regression as a table to print."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import Status, form_of

if TYPE_CHECKING:
    from .regression import Regression

_MOST_ROWS = 20


def summarise(fit: "Regression", level: float) -> str:
    intervals, form = fit.confint(level), form_of(fit)
    title = f"{fit.method} regression, {form['errors']} errors"
    if fit.method == "deming":
        title += f", variance ratio {form['variance_ratio']:g}"
    if fit._about.x.kind:
        title += f", slope per {fit._about.x.per_name}"
    limits = [f"{100 * level:g}% low", f"{100 * level:g}% high"]
    if fit.shape:
        return "\n".join([title, *_many(fit, intervals.slope, limits)])
    table: list[list[Any]] = [
        ["", "estimate", "stderr", *limits],
        ["slope", fit.slope, fit.slope_stderr, *intervals.slope],
        ["intercept", fit.intercept, fit.intercept_stderr, *intervals.intercept],
    ]
    names = ["count", "dof", "r", "r_squared", "pvalue"]
    names += ["chi2", "mswd", "chi2_pvalue"] if fit.method == "york" else ["rss", "residual_std"]
    figures = [[name, getattr(fit, name)] for name in names] + [["status", fit.status.name]]
    return "\n".join([title, *_align(table + figures)])


def _many(fits: "Regression", slope_interval: Any, limits: list[str]) -> list[str]:
    total = int(np.prod(fits.shape))
    columns = [
        range(total) if fits.keys is None else _labels(fits.keys),
        *map(np.ravel, (fits.slope, *slope_interval, fits.intercept, fits.r, fits.count)),
        [Status(code).name for code in fits.status.ravel()[:_MOST_ROWS]],
    ]
    header = ["fit", "slope", *limits, "intercept", "r", "count", "status"]
    lines = _align([header, *map(list, zip(*columns, strict=False))])
    return lines + ([f"... and {total - _MOST_ROWS} more"] if total > _MOST_ROWS else [])


def _labels(keys: Any) -> Any:
    return [", ".join(map(str, key)) for key in keys[:_MOST_ROWS]] if keys.dtype.names else keys


def _align(rows: list[list[Any]]) -> list[str]:
    cells = [
        [f"{cell:.7g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    ]
    width = max(len(row[0]) for row in cells)
    return [row[0].ljust(width) + "".join(cell.rjust(15) for cell in row[1:]) for row in cells]
