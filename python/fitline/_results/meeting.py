"""The result of `meet`, `Line.crossing` and `Line.intersection`."""

from typing import Final, Self

from .._core import Figure, Status
from .._types import Floats, Real
from .base import Result, field
from .status import FitError


class Meeting(Result):
    """A point where lines meet, or many along the leading axes of every field.

    `count` is the number of its lines. Its `status` is PARALLEL where there is no one point.
    """

    __module__ = "fitline"
    __slots__ = ()
    _KINDS = ("meeting",)
    _SHOWN = ("point",)
    _TABULATED = ("point", "covariance", "rms", "count", "status")

    point: Final[Floats] = field(Figure.point, "The place, with shape (..., d).")
    covariance: Final[Floats] = field(Figure.covariance, "That of `point`, as (..., d, d).")
    rms: Final[Real] = field(Figure.rms, "The RMS distance of the lines from `point`.")

    def _reported(self) -> Self:
        if self.shape or self.status is Status.OK:
            return self
        if self.status is Status.PARALLEL:
            raise FitError(
                "the line is parallel to the plane, or lies in it"
                if self.count == 1
                else f"the {self.count} lines are parallel, so they do not meet in one point"
            )
        if self.status in (Status.DISC, Status.BALL, Status.NOT_CONVERGED):
            return super()._reported()
        raise FitError(
            f"too few lines can be used: the status is {self.status.name}, and a failed fit has "
            "no line"
        )
