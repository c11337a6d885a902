"""`find_lines` and `split_lines`: all the lines in a cloud, or along a scan."""

import math
from typing import Any

import numpy as np

from . import _core
from ._input.columns import Data, places_data
from ._input.labels import structured
from ._input.options import integer, positive
from ._input.request import Request
from ._input.search import cone_of, request_for_rows, seed_of
from ._results.found_lines import FoundLines
from ._shortcut import tries_first
from ._types import Array, ArrayLike, Floats, NanPolicy


def find_lines(
    points: ArrayLike,
    y: ArrayLike = None,
    z: ArrayLike = None,
    /,
    *,
    threshold: float,
    min_count: int | None = None,
    max_gap: float | None = None,
    max_lines: int | None = None,
    along: ArrayLike = None,
    max_angle: float | None = None,
    rng: int | np.random.Generator | None = 0,
    weights: ArrayLike = None,
    toward: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> FoundLines:
    """Find all the lines among points in no order, the most populous first.

    Each point goes to its nearest line, if that is within `threshold`.

    Parameters
    ----------
    threshold
        The greatest distance of a point from its line. About three times the noise is best.
    min_count
        Keep the lines with at least this many points. By default, keep those that have more than
        chance would give.
    max_gap
        End a line where its points are further apart than this, along it.
    max_lines
        Keep at most this many lines in each set.
    along, max_angle, rng
        As in `ransac`.
    weights
        Weights for each line's fit. A row of weight 0 is left out.
    points, y, z, toward, nan_policy, workers
        As in `fit`.
    by
        Labels or `Segments`, to search each group on its own.

    Examples
    --------
    >>> import fitline
    >>> cross = [[t, 0] for t in range(1, 9)] + [[0, t] for t in range(1, 8)]
    >>> fitline.find_lines(cross, threshold=0.01).labels
    array([0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1])
    """
    data = places_data(points, y, z, weights, nan_policy)
    search = (
        positive("threshold", threshold, data.description.x),
        0 if min_count is None else integer("min_count", min_count, 2),
        _gap(max_gap, data),
        0 if max_lines is None else integer("max_lines", max_lines, 1),
        cone_of(along, max_angle, data),
        seed_of(rng),
    )
    request = request_for_rows("find_lines", data, by, workers, None, toward)
    return _found(request, *_core.find_lines(FoundLines, request, *search))


@tries_first(
    _core.small_splitter(FoundLines), "threshold", "min_count", "max_gap", "closed", "workers"
)
def split_lines(
    points: ArrayLike,
    y: ArrayLike = None,
    z: ArrayLike = None,
    /,
    *,
    threshold: float,
    min_count: int = 2,
    max_gap: float | None = None,
    closed: bool = False,
    weights: ArrayLike = None,
    toward: ArrayLike = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> FoundLines:
    """Split points in order, such as a laser scan or a contour, into straight pieces.

    Each piece is a run of rows. A stray point gets the label -1, and does not break its piece.

    Parameters
    ----------
    threshold
        The greatest distance of a point from its piece. About three times the noise is best.
    min_count
        Drop the pieces with fewer points.
    max_gap
        End a piece where its successive points are further apart than this.
    closed
        The first row follows the last, so a piece may wrap around.
    points, y, z, weights, toward, by, nan_policy, workers
        As in `find_lines`.

    Examples
    --------
    >>> import fitline
    >>> corner = [[0, 0], [1, 0], [2, 9], [3, 0], [4, 0], [5, 0], [6, 1], [6, 2], [6, 3]]
    >>> fitline.split_lines(corner, threshold=0.1).labels
    array([ 0,  0, -1,  0,  0,  0,  1,  1,  1])
    """
    data = places_data(points, y, z, weights, nan_policy)
    if not isinstance(closed, bool | np.bool_):
        raise TypeError(f"closed must be True or False; got {closed!r}")
    split = (
        positive("threshold", threshold, data.description.x),
        integer("min_count", min_count, 2),
        _gap(max_gap, data),
        bool(closed),
    )
    request = request_for_rows("split_lines", data, by, workers, None, toward)
    return _found(request, *_core.split_lines(FoundLines, request, *split))


def _gap(max_gap: Any, data: Data) -> float:
    return math.inf if max_gap is None else positive("max_gap", max_gap, data.description.x)


def _found(
    request: Request, lines: FoundLines, labels: Array, ends: Floats, sets: Array
) -> FoundLines:
    about, keys = request.data.description, None
    if request.keys is not None:
        keys = request.keys[sets]
    elif request.shape:
        keys = _places_in_stack(request, sets)
    about = about if about.layout is None else about._replace(layout=None)
    return lines._hold(labels, ends)._described(about, keys)


def _places_in_stack(request: Request, sets: Array) -> Array:
    """Each line's position along each axis of the sets, or that axis's coordinate there."""
    layout, columns = request.data.description.layout, {}
    for axis, positions in enumerate(
        np.unravel_index(sets, request.shape) if sets.size else [sets] * len(request.shape)
    ):
        name = f"dim_{axis}" if layout is None else layout.dims[axis]
        labels = None if layout is None else layout.labels(name)
        columns[str(name)] = positions if labels is None else labels[positions]
    return structured(columns) if len(columns) > 1 else next(iter(columns.values()))
