"""`plot`: a result and its data, with Matplotlib."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core import Query, form_of
from ._input.axes import Axis
from ._input.columns import Data, Points, gather, read_column
from ._input.reading import Reading
from ._results.line import Line
from ._results.regression import Regression
from ._results.robust_lines import RansacLine, RobustLine
from ._results.rows import answer_rows, axis_as_fitted, owners_for
from ._types import Array, ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 20_000
MOST_LINES = 2_000
_POINT_COLOR, _LINE_COLOR, _OUTLIER_COLOR = "tab:blue", "tab:red", "darkgray"


def plot(
    result: Line | Regression, *data: ArrayLike, by: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw a result with its data, and return the Axes.

    Parameters
    ----------
    result
        A line, a regression, or many of either. At most 2,000 are drawn.
    data
        What was fitted: points or columns for a line; x and y for a regression, and then sx and
        sy for error bars. At most 20,000 rows are drawn.
    by
        The labels or `Segments` of the fit, so that each line spans its own points.
    ax
        The Axes to draw on, which for a 3D line must be 3D. By default, a new figure.
    """
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("plot needs Matplotlib: pip install matplotlib") from error
    if not isinstance(result, Line | Regression):
        raise TypeError(f"result must be a Line or a Regression; got {type(result).__name__}")

    solid = isinstance(result, Line) and result.direction.shape[-1] == 3
    if ax is None:
        ax = plt.figure(layout="constrained").add_subplot(projection="3d" if solid else None)
    elif solid != (ax.name == "3d"):
        raise ValueError(
            f"ax must {'' if solid else 'not '}be made with projection='3d' for this result"
        )
    in_use = ax.has_data() or ax.xaxis.have_units()  # then its scales and labels are the caller's
    if isinstance(result, Line):
        _draw_lines(ax, result, data, by)
    else:
        _draw_regressions(ax, result, data, by)
    if not in_use:
        _style(ax, result)
    entries = {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    ax.legend(entries.values(), entries.keys(), loc="upper left" if solid else "best")
    return ax


def _thinning(count: int, most: int) -> Array:
    """Positions of at most `most` items. They are random, since a stride can alias a scan."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def _sample(data: Data, most: int = MOST_POINTS) -> tuple[list[Array], Array]:
    """Flat columns of some unmasked rows, and the positions of those rows."""
    rows = _thinning(math.prod(data.shape), most)
    for mask in data.masks:
        rows = rows[~np.broadcast_to(mask, data.shape).flat[rows]]
    columns = [np.broadcast_to(column, data.shape).flat[rows] for column in data.coordinates]
    return [c if c.dtype.kind == "M" else Reading("", c).floats() for c in columns], rows


def _draw_points(ax: Any, columns: list[Array], inliers: Array | None = None) -> None:
    size = np.clip(60 / math.sqrt(len(columns[0]) + 1), 1, 5)
    kinds: list[tuple[Any, str, str]] = [(slice(None), "points", _POINT_COLOR)]
    if inliers is not None:
        kinds = [(~inliers, "outliers", _OUTLIER_COLOR), (inliers, "inliers", _POINT_COLOR)]
    for rows, label, color in kinds:
        chosen = (column[rows] for column in columns)
        ax.plot(*chosen, "o", color=color, label=label, markersize=size, markeredgewidth=0)


def _draw_segments(ax: Any, ends: list[Array]) -> None:
    """Draw segments, given each coordinate as (..., 2), as one path with gaps."""
    ends = [end.reshape(-1, 2) for end in np.broadcast_arrays(*ends)]
    chosen = _thinning(len(ends[0]), MOST_LINES)
    path = [end[chosen][:, [0, 1, 1]] for end in ends]
    path[-1][:, 2] = np.nan
    label = "line" if len(chosen) == 1 else "lines"
    width = 1.8 if len(chosen) < 50 else 0.7
    ax.plot(*(p.ravel() for p in path), color=_LINE_COLOR, label=label, linewidth=width, zorder=3)


def _draw_lines(ax: Any, line: Line, arguments: tuple[ArrayLike, ...], by: Any) -> None:
    if len(arguments) > 3:
        raise TypeError(f"data must be points, or 2 or 3 columns; got {len(arguments)} arguments")
    dims = line.direction.shape[-1]
    # Evenly spread points reach sqrt(3) times their RMS from their centre.
    middle = line.coordinate(line.centroid[..., None, :])
    reach = (
        np.sqrt(3 * np.maximum(1 - (middle / line.spread[..., :1]) ** 2, 0)) * line.spread[..., :1]
    )
    ends = line.at(middle + reach * [-1, 1])
    if arguments:
        data = gather(line._read(*arguments), fits=line._about.layout)
        matched = by is not None or data.shape[:-1] == line.shape
        inliers = _inliers(line, data, by, matched)
        sample, rows = _sample(data)
        _draw_points(ax, sample, None if inliers is None else inliers.flat[rows])
        if inliers is not None:
            data = data._replace(masks=(*data.masks, ~inliers))
        if matched:
            ends = answer_rows(line, Query.endpoints, data, by)
    _draw_segments(ax, [ends[..., j] for j in range(dims)])


def _style(ax: Any, result: Line | Regression) -> None:
    if ax.name == "3d":
        _make_cube(ax)
        return
    x, y = result._about.x, result._about.y
    x_unit = x.per_name if x.kind == "m" else "UTC" if x.zoned else x.unit
    x_unit = f"{x.calendar} year" if x.calendar else x_unit
    ax.set_xlabel(ax.get_xlabel() or (f"x ({x_unit})" if x_unit else "x"))
    ax.set_ylabel(ax.get_ylabel() or (f"y ({y.unit})" if y.unit else "y"))
    if isinstance(result, Line):
        shared = ax.get_shared_x_axes(), ax.get_shared_y_axes()
        both = all(len(group.get_siblings(ax)) > 1 for group in shared)
        ax.set(aspect="equal", adjustable="box" if both else "datalim")
    elif x.kind == "M" and not x.calendar:
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))


def _make_cube(ax: Any) -> None:
    """Equal scales in 3D, where Matplotlib's own "equal" does not outlast autoscaling."""
    ax.autoscale()
    limits = np.array([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()])
    limits = limits.mean(axis=1, keepdims=True) + np.ptp(limits, axis=1).max() * np.array(
        [-0.5, 0.5]
    )
    ax.set(xlim=limits[0], ylim=limits[1], zlim=limits[2])
    ax.set_box_aspect((1, 1, 1), zoom=0.88)
    ax.locator_params(nbins=4)
    # Matplotlib would print the offset of map coordinates over the axis's label.
    for name, (low, high) in zip("xyz", limits, strict=True):
        origin = (
            round(low, -math.ceil(math.log10(high - low))) if abs(low) > 1e3 * (high - low) else 0
        )
        axis = getattr(ax, f"{name}axis")
        axis.set_major_formatter(lambda value, _, origin=origin: f"{value - origin:g}")
        axis.set_label_text(
            f"{name} {'−' if origin > 0 else '+'} {abs(origin):.15g}" if origin else name
        )


def _inliers(line: Line, data: Data, by: Any, matched: bool) -> Array | None:
    if isinstance(line, RansacLine) and line.inliers.shape == data.shape:
        return line.inliers
    if not (isinstance(line, RobustLine) and matched):
        return None
    limit = 3 * np.asarray(line.scale)
    limit = limit[..., None] if by is None else limit[owners_for(line, by, data)]
    distance = answer_rows(line, Query.distance, data, by)
    return np.asarray(
        distance <= limit + 16 * np.finfo(float).eps * np.nanmax(line.spread, initial=0)
    )


def _draw_regressions(ax: Any, fit: Regression, arguments: tuple[ArrayLike, ...], by: Any) -> None:
    if len(arguments) not in (0, 2, 4):
        raise TypeError(f"data must be x and y, or x, y, sx and sy; got {len(arguments)} arguments")
    x_axis = fit._about.x
    # x is handled in the fit's own units, and turned back into times to be drawn.
    ends = fit.centroid[..., :1] + math.sqrt(3) * np.asarray(fit._spread_x)[..., None] * [-1, 1]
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
        _draw_segments(ax, [shown, fit.predict(at)])
    else:
        ax.plot(shown, fit.predict(at), color=_LINE_COLOR, label="line", zorder=3)
        style = {"color": _LINE_COLOR, "linewidth": 0}
        ax.fill_between(
            shown, *fit.confidence_band(at), alpha=0.25, label="95% confidence", **style
        )
        if fit.method == "y_on_x" and not form_of(fit)["weighted"]:
            ax.fill_between(
                shown, *fit.prediction_band(at), alpha=0.08, label="95% prediction", **style
            )


def _draw_measurements(ax: Any, data: Data, x_axis: Axis, ticks: list[float]) -> None:
    """`ticks` are those of x and of sx."""
    (x, y, *errors), _ = _sample(data, MOST_POINTS if len(data.coordinates) == 2 else MOST_LINES)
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
        ax.errorbar(x, y, errors[1], errors[0], fmt="none", ecolor=_POINT_COLOR, elinewidth=0.8)
    _draw_points(ax, [x, y])


def _ranges(x: Array, fit: Regression, data: Data, by: Any) -> Array:
    """The least and greatest x of each fit's rows, as (..., 2)."""
    if by is None:
        return np.stack([np.fmin.reduce(x, -1), np.fmax.reduce(x, -1)], -1)
    ranges = np.full((len(fit) + 1, 2), np.nan)
    owners = owners_for(fit, by, data)
    np.fmin.at(ranges[:, 0], owners, x)
    np.fmax.at(ranges[:, 1], owners, x)
    return ranges[:-1]
