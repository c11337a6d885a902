"""`plot`: a result and its data, with Matplotlib."""

from typing import TYPE_CHECKING, Any

from .._results.base_regression import BaseRegression
from .._results.found_lines import FoundLines
from .._results.line import Line
from .._results.meeting import Meeting
from .._types import ArrayLike
from .found_lines import draw_found
from .lines import draw_lines
from .meetings import draw_meetings
from .regressions import draw_regressions
from .style import style_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    result: Line | BaseRegression | Meeting,
    *data: ArrayLike,
    by: Any = None,
    ax: Axes | None = None,
) -> "Axes":  # noqa: UP037, as inspect.signature evaluates it
    """Draw a result with its data, and return the Axes.

    Parameters
    ----------
    result
        A line, a regression, a meeting, or many of one of them. At most 2,000 are drawn.
    data
        What was fitted: points or columns for a line; x and y for a regression, and then sx and
        sy for error bars. A meeting takes none. At most 20,000 rows are drawn.
    by
        The labels or `Segments` of the fit, so that each line spans its own points. Lines that
        were found need none: each has its own colour, and runs between its `ends`.
    ax
        The Axes to draw on, which for a 3D line must be 3D. By default, a new figure.
    """
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("plot needs Matplotlib: pip install matplotlib") from error
    if not isinstance(result, Line | BaseRegression | Meeting):
        raise TypeError(
            f"result must be a Line, a Regression or a Meeting; got {type(result).__name__}"
        )

    if isinstance(result, Meeting) and data:
        raise TypeError("a Meeting takes no data; plot its lines first, and pass their ax")
    solid = result._dims == 3
    if ax is None:
        ax = plt.figure(layout="constrained").add_subplot(projection="3d" if solid else None)
    elif solid != (ax.name == "3d"):
        raise ValueError(
            f"ax must {'' if solid else 'not '}be made with projection='3d' for this result"
        )
    in_use = ax.has_data() or ax.xaxis.have_units()  # then its scales and labels are the caller's
    if isinstance(result, FoundLines):
        draw_found(ax, result, data)
    elif isinstance(result, Line):
        draw_lines(ax, result, data, by)
    elif isinstance(result, Meeting):
        draw_meetings(ax, result)
    else:
        draw_regressions(ax, result, data, by)
    if not in_use:
        style_axes(ax, result)
    entries = {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if entries:
        ax.legend(entries.values(), entries.keys(), loc="upper left" if solid else "best")
    return ax
