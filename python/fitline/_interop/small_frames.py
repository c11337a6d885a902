"""Small frames and columns of plain numbers, as the arrays that the core's fast route takes."""

from typing import Any

import numpy as np

from .frames import plain_view, row_index
from .libraries import library_of

_MOST_ROWS_TO_TRY = 50_000


def plain_views(*columns: Any) -> Any:
    """Their `plain_view`s. If indexes differ, the columns, which the fast route then declines."""
    views, first = [], None
    for column in columns:
        view = column if column is None else plain_view(column)
        if view is not column and (index := row_index(column)) is not None:
            if first is not None and index is not first and not index.equals(first):
                return columns
            first = index
        views.append(view)
    return views


def plain_points(points: Any, y: Any, z: Any, weights: Any) -> tuple[Any, Any]:
    """The same for the arguments of `fit`, and the names of a frame's columns or None."""
    kind = type(points)
    library = library_of(kind)
    if not (library and y is z is None and hasattr(kind, "columns")):
        return plain_views(points, y, z, weights), None
    if library == "polars" and hasattr(kind, "get_columns") and 2 <= points.width <= 3:
        return plain_views(*(*points.get_columns(), None)[:3], weights), points.columns
    if (
        library == "pandas"
        and len(names := points.columns) <= 3
        and len(index := points.index) <= _MOST_ROWS_TO_TRY
    ):
        # Of mixed columns this is a copy, which may have lost digits. Two copies share no memory.
        values = points.values
        if np.may_share_memory(values, points.values) and (
            not hasattr(weights, "loc") or index.equals(weights.index)
        ):
            return (values, None, None, plain_view(weights)), names
    return (points, y, z, weights), None
