"""cv2.fitLine."""

import numpy as np

from .._core import Loss, opencv_line
from .._fit import fit
from .._input.axes import PLAIN, Axis
from .._input.options import number, positive
from .._input.reading import Reading, read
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
    result = None
    if distType == DIST_L2:
        result = opencv_line(points, None, 0.0, 0.0)
    elif type(points) is np.ndarray:
        result = opencv_line(points, *_options(distType, param, reps, aeps, PLAIN))
    if result is None:
        rows = _as_rows(points)
        result = opencv_line(rows.values, *_options(distType, param, reps, aeps, rows.axis))
        if result is None:
            fit(rows)  # raises with the reason, if the points are at fault
            raise FitError(f"too few points lie within reach of any line for param={param}")
    if line is None:
        return result
    if not isinstance(line, np.ndarray):
        raise TypeError(f"line must be a NumPy array to fill; got {type(line).__name__}")
    if line.dtype.kind != "f" or line.size != result.size:
        return result
    line[...] = result.reshape(line.shape)
    return line


def _options(
    dist_type: int, param: float, reps: float, aeps: float, axis: Axis
) -> tuple[Loss | None, float, float]:
    if dist_type == DIST_L2:
        return None, 0.0, 0.0
    if dist_type not in _LOSSES:
        raise ValueError(
            "distType must be DIST_L2, DIST_L1, DIST_L12, DIST_FAIR, DIST_WELSCH or DIST_HUBER; "
            f"got {dist_type!r}"
        )
    loss, constant = _LOSSES[dist_type]
    param, reps, aeps = (
        number("param", param, axis),
        number("reps", reps, axis),
        number("aeps", aeps),
    )
    scale = 1.0 if constant is None or param <= 0 else positive("param", param) / constant
    return loss, scale, min(_TOLERANCE, reps / scale if reps > 0 else 1, aeps if aeps > 0 else 1)


def _as_rows(points: ArrayLike) -> Reading:
    reading = read("points", points)
    shape = reading.values.shape
    if not (len(shape) == 2 or (len(shape) == 3 and 1 in shape[:2])) or shape[-1] not in (2, 3):
        raise ValueError(
            f"points must have shape (n, d), (n, 1, d) or (1, n, d), with d 2 or 3; got {shape}"
        )
    rows = reading.reshaped(lambda array: array.reshape(-1, shape[-1]))
    values = rows.values if rows.mask is None else rows.values[~rows.mask.any(axis=1)]
    return Reading("points", values, None, rows.axis)
