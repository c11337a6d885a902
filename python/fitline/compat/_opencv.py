"""cv2.fitLine."""

from .._core import Loss, opencv_line
from .._fit import fit
from .._input.arrays import as_array
from .._input.options import positive
from .._results.status import FitError
from .._types import Array, ArrayLike

DIST_L1 = 1
DIST_L2 = 2
DIST_L12 = 4
DIST_FAIR = 5
DIST_WELSCH = 6
DIST_HUBER = 7

# Each type's loss, and the constant C that OpenCV uses for param=0 (None if it has no C).
_LOSSES = {
    DIST_L1: (Loss.l1, None),
    DIST_L12: (Loss.l12, None),
    DIST_FAIR: (Loss.fair, 1.3998),
    DIST_WELSCH: (Loss.welsch, 2.9846),
    DIST_HUBER: (Loss.huber, 1.345),
}
_TOLERANCE = 1e-4


def fitLine(
    points: ArrayLike,
    distType: int,
    param: float,
    reps: float,
    aeps: float,
    line: Array | None = None,
) -> Array:
    """Fit a line as `cv2.fitLine` does, and return the column (vx, vy[, vz], x0, y0[, z0]).

    The result is float32, or float64 for float64 points. `param` is the loss's constant C in the
    units of the points, or 0 for the usual one. The iteration stops when a step moves the line by
    1e-4 of C, or by `reps` or `aeps` if that is less.
    """
    loss: Loss | None
    if distType == DIST_L2:
        loss, scale, tolerance = None, 0.0, 0.0
    else:
        loss, scale, tolerance = _robust_options(distType, param, reps, aeps)
    result = opencv_line(points, loss, scale, tolerance)
    if result is None:
        result = opencv_line(_as_rows(points), loss, scale, tolerance)
    if result is None:
        fit(_as_rows(points))  # raises with the reason, if the points are at fault
        raise FitError(f"too few points lie within reach of any line for param={param}")
    if line is not None and line.dtype == result.dtype and line.size == result.size:
        line[...] = result.reshape(line.shape)
        return line
    return result


def _robust_options(
    dist_type: int, param: float, reps: float, aeps: float
) -> tuple[Loss, float, float]:
    if dist_type not in _LOSSES:
        raise ValueError(
            "distType must be DIST_L2, DIST_L1, DIST_L12, DIST_FAIR, DIST_WELSCH or DIST_HUBER; "
            f"got {dist_type!r}"
        )
    loss, constant = _LOSSES[dist_type]
    scale = 1.0 if constant is None or param == 0 else positive("param", param) / constant
    return loss, scale, min(_TOLERANCE, reps / scale if reps > 0 else 1, aeps if aeps > 0 else 1)


def _as_rows(points: ArrayLike) -> Array:
    array, mask = as_array("points", points)
    is_vector = array.ndim == 2 or (array.ndim == 3 and 1 in array.shape[:2])
    if not is_vector or array.shape[-1] not in (2, 3):
        raise ValueError(
            f"points must have shape (n, d), (n, 1, d) or (1, n, d), with d 2 or 3; "
            f"got {array.shape}"
        )
    rows = array.reshape(-1, array.shape[-1])
    return rows if mask is None else rows[~mask.reshape(rows.shape).any(axis=1)]
