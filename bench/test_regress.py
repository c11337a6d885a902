"""One regression. The error is the slope's, relatively."""

import numpy as np
import scipy.stats
import york

import fitline
from clouds import cloud
from races import OURS, exact_slope, race


@race(
    "regress, {n:,} points",
    ["polyfit", "linregress"],
    [{"n": n, "target": 10} for n in (10, 1000, 10**5, 10**7)],
)
def test_regress(n):
    x, y = cloud(n, 2, offset=1e3).T.copy()
    exact = exact_slope(x, y)
    return {
        OURS: lambda: fitline.regress(x, y).slope,
        "polyfit": lambda: np.polyfit(x, y, 1)[0],
        "linregress": lambda: scipy.stats.linregress(x, y).slope,
    }, lambda slope: abs(slope / exact - 1)


@race("york, {n:,} points", ["york"], [{"n": 10}, {"n": 10_000, "target": 2}, {"n": 10**6}])
def test_york(n):
    rng = np.random.default_rng(0)
    sx, sy = rng.uniform(0.05, 0.5, (2, n))
    true_x = rng.uniform(0, 10, n)
    x, y = true_x + sx * rng.normal(size=n), 1.5 * true_x + sy * rng.normal(size=n)
    exact = np.longdouble(1.5)
    for _ in range(30):  # York's iteration, in extended precision
        w = 1 / (sy**2 + (exact * sx) ** 2)
        u, v = x - np.average(x, weights=w), y - np.average(y, weights=w)
        beta = w * w * (u * sy**2 + exact * v * sx**2)
        exact = (beta * v).sum() / (beta * u).sum()
    return {
        OURS: lambda: fitline.york(x, y, sx, sy).slope,
        "york": lambda: york.fit(x, y, sx, sy, check_autocorrelation=False).slope,
    }, lambda slope: abs(slope / exact - 1)


@race(
    "york, 50,000 sets of 9 points, {kind}",
    ["our weighted regress"],
    [{"kind": "errors in both", "target": 0.125}, {"kind": "exact x", "target": 0.5}],
)
def test_york_stack(kind):
    rng = np.random.default_rng(0)
    sx, sy = rng.uniform(0.05, 0.5, (2, 50_000, 9))
    sx = sx if kind == "errors in both" else 0
    true_x, weights = rng.uniform(0, 10, sy.shape), sy**-2
    x, y = true_x + sx * rng.normal(size=sy.shape), 1.5 * true_x + sy * rng.normal(size=sy.shape)
    return {
        OURS: lambda: fitline.york(x, y, sx, sy).slope,
        "our weighted regress": lambda: fitline.regress(x, y, weights=weights).slope,
    }, None
