"""`meet`: the point nearest to many lines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._input.columns import Data
from ._input.dimensions import for_each_fit
from ._input.reading import Reading
from ._input.request import make_request, refuse_overlaps
from ._interop.frames import row_index
from ._results.line import Line
from ._results.meeting import Meeting


def meet(lines: Line | Sequence[Line], *, by: Any = None, workers: int | None = None) -> Meeting:
    """Find the point nearest to many lines, such as a vertex, with its covariance.

    The lines are weighed by their covariances where all have one, and else equally. Failed fits
    are left out.

    Parameters
    ----------
    lines
        Many fits, whose last axis counts the lines that meet. Or a list of lines, each of which
        may be many fits of one shape.
    by
        A label for each line, or `Segments`, for a meeting of each group.
    workers
        As in `fit`.

    Raises
    ------
    FitError
        If the lines of a single meeting are parallel, or fewer than two.

    Examples
    --------
    >>> import fitline
    >>> lines = fitline.Line.along([[0, 2], [5, 0]], [[1, 0], [0, 1]])
    >>> fitline.meet(lines).point
    array([5., 2.])
    """
    refuse_overlaps(by, "meet takes each line once")
    if not isinstance(lines, Line):
        if by is not None:
            raise TypeError("by labels the fits of one result; fit the lines in one call")
        return _meet_listed(lines, workers)

    about = lines._about
    if (index := None if by is None else row_index(by)) is not None:
        for_each_fit(Reading("by", np.empty(0), indexes=(index,)), None, lines.keys)
    layout = None if about.layout is None or by is not None else about.layout.without_last()
    described = about._replace(layout=layout, keys=(), rows_axis=-1)
    index = (
        None
        if about.layout is None or not lines.shape
        else about.layout.labels(about.layout.dims[-1])
    )
    data = Data((), ("lines",), lines.shape or (1,), description=described, row_index=index)
    request = make_request(data, by, workers)
    meeting = _core.meet(Meeting, request, [lines])
    return meeting._described(request.data.description, request.keys)._reported()


def _meet_listed(lines: Any, workers: Any) -> Meeting:
    listed = list(lines) if isinstance(lines, Sequence) else []
    if not listed or not all(isinstance(line, Line) for line in listed):
        raise TypeError(f"lines must be many fits, or a list of Lines; got {lines!r:.60}")
    first, shape, about = listed[0], listed[0].shape, listed[0]._about
    for line in listed[1:]:
        about.check_names("lines", line._about.names)
        about = about._replace(
            x=about.x.joined("lines", line._about.x, "the first line"),
            names=about.names if len(about.names) else line._about.names,
        )
        first._paired(line, "lines")
        first = line if first.keys is None and first._about.layout is None else first
        if line.shape != shape:
            raise ValueError(f"lines must all have one shape; got {shape} and {line.shape}")
    parts = [_core.with_records(line, line._records[..., None, :]) for line in listed]
    request = make_request(Data((), ("lines",), (*shape, 1)), None, workers)
    keys = first.keys if shape else None
    return _core.meet(Meeting, request, parts)._described(about, keys)._reported()
