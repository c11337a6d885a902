"""Theil-Sen and Passing-Bablok, with the slope, its limits and p all read."""

import numpy as np
from scipy import stats
from skyborn.calc import mann_kendall_multidim

import fitline
from races import OURS, race


def series(*shape):
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 10, shape[-1]))
    return x, 0.3 * x + rng.standard_t(3, shape)


def read(fit):
    return fit.slope, fit.confint().slope, fit.pvalue


@race(
    "theil_sen, {n:,} points",
    ["SciPy"],
    [{"n": n, "target": target} for n, target in ((20, 30), (1000, 20), (5000, 100))],
)
def test_one_series(n):
    x, y = series(n)
    exact = stats.theilslopes(y, x).slope
    return {
        OURS: lambda: read(fitline.theil_sen(x, y)),
        "SciPy": lambda: stats.theilslopes(y, x),
    }, lambda answer: abs(answer[0] - exact)


@race(
    "theil_sen, a million points, {kind}",
    ["kendalltau alone"],
    [{"kind": kind, "target": 0.333} for kind in ("in order", "shuffled", "rounded", "collinear")],
)
def test_a_million(kind):
    x, y = series(1_000_000)
    order = slice(None) if kind == "in order" else np.random.default_rng(0).permutation(len(x))
    x, y = x[order], {"rounded": y.round(), "collinear": 0.1 * x}.get(kind, y)[order]
    return {
        OURS: lambda: read(fitline.theil_sen(x, y)),
        "kendalltau alone": lambda: stats.kendalltau(x, y),
    }, None


@race(
    "theil_sen, {count:,} series of 40, {gaps:.0%} gaps",
    ["SciPy", "skyborn"],
    [{"count": 100_000, "gaps": gaps, "target": 8, "against": "skyborn"} for gaps in (0, 0.1)],
)
def test_many_series(count, gaps):
    """The target against SciPy is 150."""
    x, y = np.arange(40.0), series(count, 40)[1]
    y[np.random.default_rng(1).random(y.shape) < gaps] = np.nan
    return {
        OURS: lambda: read(fitline.theil_sen(x, y, nan_policy="omit")),
        "SciPy": lambda: stats.theilslopes(
            y, np.broadcast_to(x, y.shape), axis=1, nan_policy="omit"
        ),
        "skyborn": lambda: mann_kendall_multidim(y, axis=1),
    }, None


@race(
    "passing_bablok, {shape}",
    ["our theil_sen"],
    [{"shape": shape, "target": 0.5} for shape in ((20,), (5000,), (1_000_000,), (100_000, 40))],
)
def test_passing_bablok(shape):
    x, y = series(*shape)
    return {
        OURS: lambda: read(fitline.passing_bablok(x, y)),
        "our theil_sen": lambda: read(fitline.theil_sen(x, y)),
    }, None
