"""Meetings with their errors."""

import itertools
import math
from typing import Any

import numpy as np

from .._interop.distributions import chi2_quantile
from .._results.meeting import Meeting
from .marks import (
    MOST_LINES,
    thinning,
)


def draw_meetings(ax: Any, meeting: Meeting) -> None:
    """In 3D, each ellipsoid is shown by its three principal sections."""
    dims = meeting._dims
    chosen = thinning(math.prod(meeting.shape), MOST_LINES)
    points = meeting.point.reshape(-1, dims)[chosen]
    ax.plot(*points.T, "+", color="black", label="meeting", zorder=4)
    covariances = meeting.covariance.reshape(-1, dims, dims)[chosen]
    known = np.isfinite(covariances).all(axis=(1, 2))
    if not known.any():
        return
    variances, axes = np.linalg.eigh(covariances[known])
    axes = axes * np.sqrt(chi2_quantile(dims, 0.95) * np.maximum(variances, 0))[:, None]
    turn = np.append(np.linspace(0, 2 * np.pi, 60), np.nan)[:, None]
    rings = [
        points[known, None]
        + np.cos(turn) * axes[:, None, :, j]
        + np.sin(turn) * axes[:, None, :, k]
        for j, k in itertools.combinations(range(dims), 2)
    ]
    ax.plot(*np.reshape(rings, (-1, dims)).T, color="black", linewidth=0.8, label="95% region")
