"""Small fits from Python's own threads. CONTRIBUTING.md says how to run this free-threaded."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fitline
from clouds import cloud
from races import OURS, race

pytestmark = pytest.mark.skipif(
    getattr(sys, "_is_gil_enabled", lambda: True)(), reason="needs a free-threaded Python"
)


def lines(count):
    points = cloud(16)
    for _ in range(count):
        line = fitline.fit(points)
        figures = line.direction, line.rms, line.status
    return figures


def regressions(count):
    x, y = cloud(16).T[:2]
    for _ in range(count):
        fit = fitline.regress(x, y)
        figures = fit.slope, fit.intercept
    return figures


@race(
    "200,000 {job.__name__} of 16 points, on two threads",
    ["one thread"],
    [{"job": job, "target": 1.6} for job in (lines, regressions)],
)
def test_two_threads(job):
    def on(threads):
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(job, [200_000 // threads] * threads))

    return {OURS: lambda: on(2), "one thread": lambda: on(1)}, None
