"""Replacements for other libraries' line fits: change the import and nothing else."""

from ._opencv import DIST_FAIR, DIST_HUBER, DIST_L1, DIST_L2, DIST_L12, DIST_WELSCH, fitLine
from ._scipy import LinregressResult, TheilslopesResult, linregress, theilslopes
from ._skimage import LineModelND
from ._skspatial import best_fit

__all__ = [
    "DIST_FAIR",
    "DIST_HUBER",
    "DIST_L1",
    "DIST_L2",
    "DIST_L12",
    "DIST_WELSCH",
    "LineModelND",
    "LinregressResult",
    "TheilslopesResult",
    "best_fit",
    "fitLine",
    "linregress",
    "theilslopes",
]
