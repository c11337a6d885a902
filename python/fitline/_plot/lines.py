"""Lines with their points."""

from typing import Any

import numpy as np

from .._core import Query
from .._input.columns import Data, gather
from .._results.line import Line
from .._results.robust_lines import RansacLine, RobustLine
from .._results.rows import answer_rows, owners_for
from .._types import Array, ArrayLike
from .marks import draw_points, draw_segments, sample_rows


def draw_lines(ax: Any, line: Line, arguments: tuple[ArrayLike, ...], by: Any) -> None:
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
        sample, rows = sample_rows(data)
        draw_points(ax, sample, None if inliers is None else inliers.flat[rows])
        if inliers is not None:
            data = data._replace(masks=(*data.masks, ~inliers))
        if matched:
            ends = answer_rows(line, Query.endpoints, data, by)
    draw_segments(ax, [ends[..., j] for j in range(dims)])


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
