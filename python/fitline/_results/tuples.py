"""What the methods of results return. Pickles refer to this module by name."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Floats, Real


class Coefficients(NamedTuple):
    slope: Real
    intercept: Real


class Polar(NamedTuple):
    rho: Real
    theta: Real


class Interval(NamedTuple):
    low: Real
    high: Real


class ConfidenceIntervals(NamedTuple):
    slope: Interval
    intercept: Interval


class HypothesisTest(NamedTuple):
    statistic: Real  # t for one coefficient, F for both
    pvalue: Real


def unstack(values: Floats) -> Any:
    """The entries of the last axis: floats, or arrays."""
    return values.tolist() if values.ndim == 1 else tuple(np.moveaxis(values, -1, 0))
