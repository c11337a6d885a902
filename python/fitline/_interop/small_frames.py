"""Small frames and columns of plain numbers, as the arrays that the core's fast route takes."""

from typing import Any

from .frames import plain_view, row_index
from .libraries import library_of


def plain_views(*columns: Any) -> Any:
    """Their `plain_view`s. If indexes differ, the columns, which the fast route then declines."""
    views, first = [], None
    for column in columns:
        view = column if column is None else plain_view(column)
        if view is not column and (index := row_index(column)) is not None:
            if first is not None and not index.equals(first):
                return columns
            first = index
        views.append(view)
    return views


def plain_points(points: Any, y: Any, z: Any, weights: Any) -> tuple[Any, Any]:
    """The same for the arguments of `fit`, and the names of a frame's columns or None."""
    kind, names = type(points), None
    if y is z is None and library_of(kind) == "polars" and hasattr(kind, "get_columns"):
        if 2 <= points.width <= 3:
            names, (points, y, z) = points.columns, (*points.get_columns(), None)[:3]
    elif library_of(kind) == "pandas" and hasattr(kind, "columns"):
        names = points.columns
    return plain_views(points, y, z, weights), names
