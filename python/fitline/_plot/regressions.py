"""Regressions with their data and bands."""

import math
from typing import Any

import numpy as np

from .._core import form_of
from .._input.axes import Axis
from .._input.columns import Data, Points, gather, read_column
from .._input.reading import Reading
from .._results.base_regression import BaseRegression
from .._results.ranks import RankRegression
from .._results.regression import Regression
from .._results.rows import axis_as_fitted, owners_for
from .._types import Array, ArrayLike
from .marks import (
    LINE_COLOR,
    MOST_LINES,
    MOST_POINTS,
    POINT_COLOR,
    draw_points,
    draw_segments,
    sample_rows,
)


def draw_regressions(
    ax: Any, fit: BaseRegression, arguments: tuple[ArrayLike, ...], by: Any
) -> None:
    if len(arguments) not in (0, 2, 4):
        raise TypeError(f"data must be x and y, or x, y, sx and sy; got {len(arguments)} arguments")
    x_axis = fit._about.x
    # x is handled in the fit's own units, and turned back into times to be drawn.
    middle = np.asarray(fit._mean_x if isinstance(fit, RankRegression) else fit.centroid[..., 0])
    ends = middle[..., None] + math.sqrt(3) * np.asarray(fit._spread_x)[..., None] * [-1, 1]
    if arguments:
        readings = [fit._read_x(arguments[0]), fit._read_y(arguments[1])]
        errors = [
            read_column(name, given, times=name == "sx")
            for name, given in zip(("sx", "sy"), arguments[2:], strict=False)
        ]
        for error, own in zip(errors, readings, strict=False):
            Axis(unit=own.axis.unit).check(error.name, Axis(unit=error.axis.unit), own.name)
        data = gather(
            Points(readings),
            others=errors,
            axis=axis_as_fitted(fit, readings),
            fits=fit._about.layout,
        )
        ticks = [reading.axis.tick for reading in (readings[0], *errors[:1])]
        _draw_measurements(
            ax, data._replace(coordinates=(*data.coordinates, *data.others.values())), x_axis, ticks
        )
        if by is not None or data.shape[:-1] == fit.shape:
            x = np.broadcast_to(Reading("x", data.coordinates[0]).floats(), data.shape)
            for mask in data.masks:
                x = np.where(mask, np.nan, x)
            ends = _ranges(x * (ticks[0] / x_axis.per), fit, data, by)

    places = ends if fit.shape else np.linspace(ends[0], ends[1], 200)
    at = Reading("x", x_axis.to_times(places), None, x_axis)
    shown = at.values if x_axis.kind == "M" else places
    if x_axis.calendar:
        shown = 1970 + places * (x_axis.per / x_axis.year)
    if fit.shape:
        draw_segments(ax, [shown, fit.predict(at)])
    else:
        ax.plot(shown, fit.predict(at), color=LINE_COLOR, label="line", zorder=3)
        if not isinstance(fit, Regression):
            return
        style = {"color": LINE_COLOR, "linewidth": 0}
        ax.fill_between(
            shown, *fit.confidence_band(at), alpha=0.25, label="95% confidence", **style
        )
        if fit.method == "y_on_x" and not form_of(fit)["weighted"]:
            ax.fill_between(
                shown, *fit.prediction_band(at), alpha=0.08, label="95% prediction", **style
            )


def _draw_measurements(ax: Any, data: Data, x_axis: Axis, ticks: list[float]) -> None:
    """`ticks` are those of x and of sx."""
    (x, y, *errors), _ = sample_rows(
        data, MOST_POINTS if len(data.coordinates) == 2 else MOST_LINES
    )
    if x_axis.calendar:  # NumPy's dates would be wrong for it, so it is drawn in years
        x = 1970 + Reading("x", x).floats() * (ticks[0] / x_axis.year)
        errors[:1] = [sx * (ticks[1] / x_axis.year) for sx in errors[:1]]
        x_axis = Axis()
    if x_axis.kind == "m":
        x = x * (ticks[0] / x_axis.per)
    if errors and x_axis.kind:
        errors[0] = errors[0] * ticks[1]
        errors[0] = (
            errors[0].astype("timedelta64[ns]") if x_axis.kind == "M" else errors[0] / x_axis.per
        )
    if errors:
        ax.errorbar(x, y, errors[1], errors[0], fmt="none", ecolor=POINT_COLOR, elinewidth=0.8)
    draw_points(ax, [x, y])


def _ranges(x: Array, fit: BaseRegression, data: Data, by: Any) -> Array:
    """The least and greatest x of each fit's rows, as (..., 2)."""
    if by is None:
        return np.stack([np.fmin.reduce(x, -1), np.fmax.reduce(x, -1)], -1)
    ranges = np.full((len(fit) + 1, 2), np.nan)
    owners = owners_for(fit, by, data)
    np.fmin.at(ranges[:, 0], owners, x)
    np.fmax.at(ranges[:, 1], owners, x)
    return ranges[:-1]
