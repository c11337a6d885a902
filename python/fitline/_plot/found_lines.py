"""Lines that were found, each in the colour of its points."""

import math
from typing import Any

from .._input.columns import gather
from .._results.found_lines import FoundLines
from .._types import ArrayLike
from .marks import MOST_LINES, OUTLIER_COLOR, marker_size, sample_rows, segment_path, thinning

_COLORS = [
    f"tab:{name}"
    for name in ("blue", "orange", "green", "red", "purple", "brown", "pink", "olive", "cyan")
]


def draw_found(ax: Any, found: FoundLines, arguments: tuple[ArrayLike, ...]) -> None:
    if len(arguments) > 3:
        raise TypeError(f"data must be points, or 2 or 3 columns; got {len(arguments)} arguments")
    if arguments:
        data, labels = gather(found._read(*arguments)), found.labels
        if data.shape != labels.shape:
            raise ValueError(
                f"data must have the rows that were searched, {labels.shape}; got {data.shape}"
            )
        columns, rows = sample_rows(data)
        labels = labels.flat[rows]
        groups = [(labels < 0, OUTLIER_COLOR)]
        groups += [
            ((labels >= 0) & (labels % len(_COLORS) == i), color) for i, color in enumerate(_COLORS)
        ]
        for chosen, color in groups:
            if chosen.any():
                ax.plot(
                    *(column[chosen] for column in columns),
                    "o",
                    color=color,
                    markersize=marker_size(len(rows)),
                    markeredgewidth=0,
                    alpha=0.6,
                    label="on no line" if color == OUTLIER_COLOR else None,
                )

    ends, lines = (
        found.ends.reshape(-1, 2, found._dims),
        thinning(math.prod(found.shape), MOST_LINES),
    )
    for i, color in enumerate(_COLORS):
        if (own := lines[lines % len(_COLORS) == i]).size:
            path = segment_path([ends[own, :, j] for j in range(found._dims)])
            ax.plot(*path, color=color, linewidth=1.8 if len(lines) < 50 else 0.7, zorder=3)
