"""What the methods of a regression return. Pickles refer to this module by name."""

from typing import NamedTuple

from .._types import Real


class Coefficients(NamedTuple):
    slope: Real
    intercept: Real


class Interval(NamedTuple):
    low: Real
    high: Real


class ConfidenceIntervals(NamedTuple):
    slope: Interval
    intercept: Interval


class HypothesisTest(NamedTuple):
    statistic: Real  # t for one coefficient, F for both
    pvalue: Real
