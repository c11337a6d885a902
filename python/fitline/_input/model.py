"""The options of a regression, checked."""

import math
from typing import Any, NamedTuple

from .options import choice, positive
from .times import NUMBERS, Clock

METHODS = ("y_on_x", "x_on_y", "orthogonal", "deming", "reduced_major_axis")


class Model(NamedTuple):
    """What a `Regression` knows beside its records."""

    method: str = "y_on_x"
    errors: str = "analytic"
    variance_ratio: float = 1.0
    through: bool = False
    clock: Clock = NUMBERS

    @property
    def settings(self) -> tuple[int, float, float, bool]:
        """The core's `RegressionOptions`."""
        return (
            METHODS.index(self.method),
            math.sqrt(self.variance_ratio),
            self.clock.ticks,
            self.errors == "jackknife",
        )


def regression_model(
    method: Any, variance_ratio: Any, errors: Any, through: bool, clock: Clock
) -> Model:
    choice("method", method, METHODS)
    choice("errors", errors, ("analytic", "jackknife"))
    if method == "deming" and variance_ratio is None:
        raise ValueError(
            "method='deming' needs variance_ratio, the error variance of y over that of x; "
            "for a ratio of 1, use method='orthogonal'"
        )
    if method != "deming" and variance_ratio is not None:
        raise ValueError(f"variance_ratio applies only to method='deming'; got method={method!r}")
    ratio = 1.0 if variance_ratio is None else positive("variance_ratio", variance_ratio)
    return Model(method, errors, ratio, through, clock)
