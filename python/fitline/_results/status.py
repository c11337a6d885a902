"""What happens when there is no good line."""

import sys
import warnings

from .._core import Status


class FitError(ValueError):
    """The points determine no line."""

    __module__ = "fitline"


class AmbiguousFitWarning(UserWarning):
    """Many lines fit equally well, and the result is one of them."""

    __module__ = "fitline"


class ConvergenceWarning(UserWarning):
    """An iteration reached its limit, and the result is the best line that it found."""

    __module__ = "fitline"


def report(status: Status, count: int) -> None:
    """Raise or warn for the status of a single fit."""
    if status is Status.TOO_FEW:
        raise FitError(
            f"too few points: a line needs 2, or 1 with through, and {count} can be used"
        )
    if status is Status.COINCIDENT:
        raise FitError(f"the {count} points are coincident, so no line is better than another")
    if status is Status.VERTICAL:
        raise FitError(
            "the line is vertical and has no slope (x is constant, or does not vary with y); "
            "fitline.fit(x, y) can represent it"
        )
    if status is Status.NO_ERRORS:
        raise FitError(
            "the errors, such as sx and sy, are zero in every row; use fit or regress for points "
            "without errors"
        )
    if status is Status.DISC or status is Status.BALL:
        _warn(
            f"the points are spread like a {status.name.lower()}, so many lines fit equally "
            "well; this is one of them",
            AmbiguousFitWarning,
        )
    elif status is Status.NOT_CONVERGED:
        _warn("the fit did not converge; this is the best line found", ConvergenceWarning)


def _warn(message: str, category: type[Warning]) -> None:
    """Warn at the first line outside this package."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith("fitline."):
        level += 1
    warnings.warn(message, category, stacklevel=level)
