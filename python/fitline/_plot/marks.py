"""Points and segments, thinned to what a picture can show."""

import math
from typing import Any

import numpy as np

from .._input.columns import Data
from .._input.reading import Reading
from .._types import Array

MOST_POINTS = 20_000
MOST_LINES = 2_000
POINT_COLOR, LINE_COLOR, OUTLIER_COLOR = "tab:blue", "tab:red", "darkgray"


def thinning(count: int, most: int) -> Array:
    """Positions of at most `most` items. They are random, since a stride can alias a scan."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def sample_rows(data: Data, most: int = MOST_POINTS) -> tuple[list[Array], Array]:
    """Flat columns of some unmasked rows, and the positions of those rows."""
    rows = thinning(math.prod(data.shape), most)
    for mask in data.masks:
        rows = rows[~np.broadcast_to(mask, data.shape).flat[rows]]
    columns = [np.broadcast_to(column, data.shape).flat[rows] for column in data.coordinates]
    return [c if c.dtype.kind == "M" else Reading("", c).floats() for c in columns], rows


def marker_size(count: int) -> float:
    return float(np.clip(60 / math.sqrt(count + 1), 1, 5))


def draw_points(ax: Any, columns: list[Array], inliers: Array | None = None) -> None:
    size = marker_size(len(columns[0]))
    kinds: list[tuple[Any, str, str]] = [(slice(None), "points", POINT_COLOR)]
    if inliers is not None:
        kinds = [(~inliers, "outliers", OUTLIER_COLOR), (inliers, "inliers", POINT_COLOR)]
    for rows, label, color in kinds:
        chosen = (column[rows] for column in columns)
        ax.plot(*chosen, "o", color=color, label=label, markersize=size, markeredgewidth=0)


def segment_path(ends: list[Array]) -> list[Array]:
    """Segments, given each coordinate as (m, 2), as one path with gaps."""
    path = [end[:, [0, 1, 1]] for end in ends]
    path[-1][:, 2] = np.nan
    return [coordinate.ravel() for coordinate in path]


def draw_segments(ax: Any, ends: list[Array]) -> None:
    """Each coordinate is given as (..., 2)."""
    ends = [end.reshape(-1, 2) for end in np.broadcast_arrays(*ends)]
    chosen = thinning(len(ends[0]), MOST_LINES)
    path = segment_path([end[chosen] for end in ends])
    label = "line" if len(chosen) == 1 else "lines"
    width = 1.8 if len(chosen) < 50 else 0.7
    ax.plot(*path, color=LINE_COLOR, label=label, linewidth=width, zorder=3)
