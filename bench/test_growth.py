"""Time and peak memory at the sizes of the other benchmarks, and at ten times those. Linux only."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest

import fitline
from clouds import cloud
from races import OURS, tripod_scan


def stack(factor):
    points = cloud(3_200_000 * factor).reshape(-1, 16, 3)
    return lambda: fitline.fit(points).direction


def regressions(by):
    def prepare(factor):
        x, y = cloud(5_000_000 * factor, 2).T.copy()
        selection = by(np.random.default_rng(0).integers(0, 100_000 * factor, len(x)))
        return lambda: fitline.regress(x, y, by=selection).slope

    return prepare


def neighbourhoods(**options):
    def prepare(factor):
        tile = tripod_scan(700_000)
        points = np.concatenate([tile + np.array([300 * i, 0, 0]) for i in range(factor)])
        return lambda: fitline.fit(points, by=fitline.Neighbors(**options)).linearity

    return prepare


JOBS = {
    "200,000 fits of 16 points": stack,
    "5,000,000 rows, sorted labels": regressions(np.sort),
    "5,000,000 rows, shuffled labels": regressions(np.asarray),
    "5,000,000 rows, window 100": regressions(lambda _: fitline.Rolling(100)),
    "700,000 points, 16 nearest": neighbourhoods(k=16),
    "700,000 points, within 0.1 m": neighbourhoods(radius=0.1),
}


def peak_growth(call):
    def peak():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    call()
    return peak() - before


@pytest.mark.parametrize("factor", [1, 10])
@pytest.mark.parametrize("job", JOBS)
def test_growth(benchmark, job, factor):
    call = JOBS[job](factor)
    memory = peak_growth(call)
    benchmark.group = job + ", growing"
    name = OURS if factor == 1 else "at 10x the size"
    benchmark.extra_info.update(
        name=name, memory=memory, error=None, target=None, against=None, topic="growth"
    )
    benchmark(call)
