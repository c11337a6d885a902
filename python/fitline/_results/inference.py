"""The uncertainty of a slope, by the theory that suits each method.

`Spreads` are RMS values about the point that the line passes through. In their terms the y-on-x
slope is explained / x, and r is explained / y.
"""

from typing import Any, NamedTuple

import numpy as np

from .._input.model import Model


class Spreads(NamedTuple):
    x: Any
    explained: Any  # the part of y's that follows x, with the sign of the correlation
    unexplained: Any

    @property
    def y(self) -> Any:
        return np.hypot(self.explained, self.unexplained)

    def correlation_t(self, root_dof: Any) -> Any:
        """Student's t for the hypothesis of no correlation."""
        return self.explained / self.unexplained * root_dof

    def about(self, slope: Any) -> Any:
        """The spread of the vertical residuals from a line of that slope."""
        return np.hypot(self.unexplained, slope * self.x - self.explained)


class Symmetric:
    """A slope that is distributed about its estimate: y on x, York, and the jackknife."""

    def __init__(self, slope: Any, stderr: Any) -> None:
        self.slope = slope
        self.stderr = stderr

    def margins(self, quantile: Any) -> tuple[Any, Any]:
        """How far the confidence limits lie below and above the slope."""
        return quantile * self.stderr, quantile * self.stderr

    def statistic(self, hypothesis: Any) -> Any:
        """The t statistic whose test agrees with `margins`."""
        return (self.slope - hypothesis) / self.stderr

    def _by_sign(self, inward: Any, outward: Any) -> tuple[Any, Any]:
        rising = self.slope >= 0
        return np.where(rising, inward, outward), np.where(rising, outward, inward)


class Reciprocal(Symmetric):
    """x on y: it is 1 / slope that has Student's distribution."""

    def __init__(self, slope: Any, spreads: Spreads, root_dof: Any) -> None:
        super().__init__(slope, np.abs(slope / spreads.correlation_t(root_dof)))

    def margins(self, quantile: Any) -> tuple[Any, Any]:
        margin = quantile * self.stderr
        relative = margin / np.abs(self.slope)
        inward, outward = margin / (1 + relative), margin / (1 - relative)
        return _unless_vertical(relative, *self._by_sign(inward, outward))

    def statistic(self, hypothesis: Any) -> Any:
        return super().statistic(hypothesis) * np.abs(self.slope / hypothesis)


class MajorAxis(Symmetric):
    """Orthogonal and Deming: the angle has symmetric limits (Jolicoeur, as in lmodel2)."""

    def __init__(self, slope: Any, spreads: Spreads, root_dof: Any, variance_ratio: float) -> None:
        self.error_ratio = np.sqrt(variance_ratio)
        size = np.maximum(spreads.x * self.error_ratio, spreads.y)
        x, y = spreads.x * self.error_ratio / size, spreads.y / size
        gap = np.hypot((x - y) * (x + y), 2 * x * spreads.explained / size)  # of the eigenvalues
        self.angle_stderr = x * (spreads.unexplained / size) / gap / root_dof
        self.secant = np.hypot(1, slope / self.error_ratio)
        super().__init__(slope, self.angle_stderr * self.secant * self.secant * self.error_ratio)

    def margins(self, quantile: Any) -> tuple[Any, Any]:
        sine = quantile * self.angle_stderr  # above 1, no direction is excluded, and this is NaN
        cosine = np.sqrt(1 - sine * sine)
        margin = quantile * self.stderr / cosine
        turn = sine / cosine * self.slope / self.error_ratio
        return _unless_vertical(np.abs(turn), margin / (1 + turn), margin / (1 - turn))

    def statistic(self, hypothesis: Any) -> Any:
        return (
            super().statistic(hypothesis) * self.secant / np.hypot(1, hypothesis / self.error_ratio)
        )


class StandardMajorAxis(Symmetric):
    """The reduced major axis: Pitman's exact limits for a ratio of correlated spreads."""

    def __init__(self, slope: Any, spreads: Spreads, root_dof: Any) -> None:
        self.correlation_t = spreads.correlation_t(root_dof)
        super().__init__(slope, spreads.unexplained / spreads.x / root_dof)

    def margins(self, quantile: Any) -> tuple[Any, Any]:
        margin = quantile * self.stderr
        relative = np.where(margin == 0, 0.0, margin / np.abs(self.slope))
        skew = relative / (1 + np.hypot(1, relative))
        return self._by_sign(margin * (1 - skew), margin * (1 + skew))

    def statistic(self, hypothesis: Any) -> Any:
        # The slope takes its sign from the correlation, so that is what a test of the sign tests.
        same_sign = np.sign(hypothesis) == np.sign(self.slope)
        ratio_t = super().statistic(hypothesis) * (self.slope + hypothesis) / (2 * hypothesis)
        return np.where(same_sign, ratio_t, self.correlation_t)


def _unless_vertical(reach: Any, below: Any, above: Any) -> tuple[Any, Any]:
    """Limits that take in the vertical (`reach` >= 1) bound the slope on neither side."""
    return np.where(reach >= 1, np.inf, below), np.where(reach >= 1, np.inf, above)


def analytic_slope(model: Model, slope: Any, spreads: Spreads, root_dof: Any) -> Symmetric:
    if model.method == "y_on_x":
        return Symmetric(slope, spreads.unexplained / spreads.x / root_dof)
    if model.method == "x_on_y":
        return Reciprocal(slope, spreads, root_dof)
    if model.method == "reduced_major_axis":
        return StandardMajorAxis(slope, spreads, root_dof)
    return MajorAxis(slope, spreads, root_dof, model.variance_ratio)


def minimised_spread(model: Model, slope: Any, spreads: Spreads) -> Any:
    """The RMS of the residuals that the method minimises."""
    if model.method == "y_on_x":
        return spreads.unexplained
    if model.method == "x_on_y":
        return spreads.unexplained / spreads.y * spreads.x
    if model.method == "reduced_major_axis":
        return spreads.about(slope) / np.sqrt(2)
    return spreads.about(slope) / np.hypot(1, slope / np.sqrt(model.variance_ratio))
