"""A regression as a table to print."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import Status, form_of

if TYPE_CHECKING:
    from .base_regression import BaseRegression
    from .ranks import RankRegression
    from .regression import Regression

_MOST_ROWS = 20


def summarise(fit: Regression, level: float) -> str:
    form = form_of(fit)
    title = f"{fit.method} regression, {form['errors']} errors"
    if "deming" in fit.method:
        title += f", variance ratio {form['variance_ratio']:g}"
    names = ["count", "dof", "r", "r_squared", "pvalue"]
    names += ["chi2", "mswd", "chi2_pvalue"] if fit.method == "york" else ["rss", "residual_std"]
    return _table(fit, title, level, fit.confint(level), names, "r")


def summarise_ranks(fit: RankRegression) -> str:
    names = ["count", "s", "tau", "pvalue"]
    return _table(fit, f"{fit.method} regression", fit.level, fit.confint(), names, "tau")


def _table(
    fit: BaseRegression, title: str, level: float, intervals: Any, names: list[str], strength: str
) -> str:
    """`strength` names the one figure of the relation that many fits show."""
    if fit._about.x.kind:
        title += f", slope per {fit._about.x.per_name}"
    limits = [f"{100 * level:g}% low", f"{100 * level:g}% high"]
    if fit.shape:
        return "\n".join([title, *_many(fit, intervals.slope, limits, strength)])

    errors = ["stderr"] if hasattr(fit, "slope_stderr") else []
    table: list[list[Any]] = [["", "estimate", *errors, *limits]]
    for name, interval in intervals._asdict().items():
        table.append(
            [name, getattr(fit, name), *(getattr(fit, f"{name}_{e}") for e in errors), *interval]
        )
    figures = [[name, getattr(fit, name)] for name in names] + [["status", fit.status.name]]
    return "\n".join([title, *_align(table + figures)])


def _many(fits: BaseRegression, slope_interval: Any, limits: list[str], strength: str) -> list[str]:
    total = int(np.prod(fits.shape))
    columns = [
        range(total) if fits.keys is None else _labels(fits.keys),
        *map(
            np.ravel,
            (fits.slope, *slope_interval, fits.intercept, getattr(fits, strength), fits.count),
        ),
        [Status(code).name for code in fits.status.ravel()[:_MOST_ROWS]],
    ]
    header = ["fit", "slope", *limits, "intercept", strength, "count", "status"]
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
