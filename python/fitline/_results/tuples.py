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


class Estimate(NamedTuple):
    estimate: Real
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


def intervals_from(limits: Floats) -> ConfidenceIntervals:
    """From (..., 2, 2)."""
    rows = limits.tolist() if limits.ndim == 2 else np.moveaxis(limits, (-2, -1), (0, 1))
    return ConfidenceIntervals._make((Interval._make(rows[0]), Interval._make(rows[1])))
