"""The result of `theil_sen` and `passing_bablok`."""

from typing import Final, Self

import numpy as np

from .._core import Figure, Status
from .._types import Array, Floats, Real
from .base import field
from .base_regression import BaseRegression
from .status import FitError
from .summary import summarise_ranks
from .tuples import ConfidenceIntervals, intervals_from


class RankRegression(BaseRegression):
    """A line from the slopes between pairs of points. `intercept` is the median of y − slope·x."""

    __module__ = "fitline"
    __slots__ = ()
    _KINDS = ("theil_sen", "passing_bablok")
    _SHOWN = ("method", "slope", "intercept", "tau")
    _TABULATED = ("slope", "intercept", "s", "tau", "pvalue", "count", "status")

    s: Final[Real] = field(Figure.s, "Mann and Kendall's S: the rising pairs less the falling.")
    tau: Final[Real] = field(Figure.tau, "Kendall's tau-b.")
    pvalue: Final[Real] = field(
        Figure.kendall_pvalue,
        "Of the two-sided Mann-Kendall test, with the corrections for ties and continuity.",
    )
    _limits: Final[Floats] = field(Figure.limits)
    _mean_x: Final[Real] = field(Figure.mean_x)

    @property
    def level(self) -> float:
        """That of `confint`."""
        return self._about.level

    def confint(self, level: float | None = None) -> ConfidenceIntervals:
        """Intervals for the slope and the intercept, each as (low, high), at the fit's `level`."""
        if level is not None and level != self.level:
            raise ValueError(
                f"the limits were taken at level={self.level}; pass level={level} to the fit"
            )
        return intervals_from(self._limits)

    def summary(self) -> str:
        """The fit and its statistics, as a table to print."""
        return summarise_ranks(self)

    def _reported(self) -> Self:
        if not self.shape and self.status is Status.TOO_FEW and self.count >= 2:
            raise FitError(f"too few points: no season has two of the {self.count} usable rows")
        return super()._reported()

    def _figures(self) -> dict[str, Array]:
        limits = {
            f"{name}_{end}": np.asarray(values)
            for name, interval in self.confint()._asdict().items()
            for end, values in interval._asdict().items()
        }
        return super()._figures() | limits
