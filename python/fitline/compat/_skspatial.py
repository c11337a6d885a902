"""skspatial.objects.Line.best_fit."""

import math
from typing import Any

import numpy as np

from .._fit import fit
from .._input.options import number
from .._results.status import FitError
from .._types import ArrayLike


def best_fit(
    points: ArrayLike, tol: float | None = None, return_error: bool = False, **kwargs: Any
) -> Any:
    """The scikit-spatial Line nearest to 2D or 3D points.

    With `return_error`, also the sum of the squared distances. Points whose largest singular value
    is at most `tol` are refused. The options of `numpy.linalg.svd` are accepted and ignored.
    """
    from skspatial.objects import Line, Points

    if unknown := kwargs.keys() - {"full_matrices", "compute_uv", "hermitian"}:
        raise TypeError(f"best_fit got unexpected arguments: {', '.join(sorted(unknown))}")
    if type(points) is Points:
        points = np.asarray(points)  # for the fast route
    try:
        line = fit(points)
    except FitError as error:
        raise FitError(f"The points must not be concurrent: {error}") from None
    if line.shape:
        raise ValueError(
            f"points must have shape (n, 2) or (n, 3); got a stack of shape {line.shape}"
        )
    if tol is not None and line.spread[0] * math.sqrt(line.count) <= number(
        "tol", tol, line._about.x
    ):
        raise FitError(f"The points must not be concurrent: they are, to within tol={tol}")
    result = Line(line.point.copy(), line.direction.copy())
    return (result, line.rms * line.rms * line.count) if return_error else result
