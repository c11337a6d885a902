"""The scales and labels of fresh axes."""

import math
from typing import Any

import numpy as np

from .._results.base_regression import BaseRegression
from .._results.line import Line
from .._results.meeting import Meeting


def style_axes(ax: Any, result: Line | BaseRegression | Meeting) -> None:
    if ax.name == "3d":
        _make_cube(ax)
        return
    x, y = result._about.x, result._about.y
    x_unit = x.per_name if x.kind == "m" else "UTC" if x.zoned else x.unit
    x_unit = f"{x.calendar} year" if x.calendar else x_unit
    ax.set_xlabel(ax.get_xlabel() or (f"x ({x_unit})" if x_unit else "x"))
    ax.set_ylabel(ax.get_ylabel() or (f"y ({y.unit})" if y.unit else "y"))
    if isinstance(result, Line | Meeting):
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
