"""Threads, processes, memory and interrupts."""

import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fitline
from clouds import cloud
from fitline import Neighbors, Rolling, Segments, _core
from processes import measures_the_process, run_python

POINTS = cloud(1_200_000, offset=5e6)
X, Y = POINTS.T[:2]
RNG = np.random.default_rng(0)
ERRORS = RNG.uniform(0.01, 0.1, len(X))
LABELS = RNG.integers(0, 5000, len(X))
TICKS = np.cumsum(LABELS)
LATTICE = RNG.integers(0, 40, (60_000, 3))  # full of ties
ONE_GIANT = Segments([*range(0, 3000, 10), *range(1_100_000, 1_200_000, 77)])

JOBS = {
    "a few interleaved groups": lambda **o: fitline.fit(POINTS, by=LABELS % 300, **o),
    "a cube": lambda **o: fitline.regress(X[:100], Y.copy().reshape(100, 60, 200), axis=0, **o),
    "short York sets": lambda **o: fitline.york(
        *(c[:90_000].reshape(-1, 9) for c in (X, Y, ERRORS, ERRORS[::-1])), **o
    ),
    "one set": lambda **o: fitline.fit(POINTS, **o),
    "weights": lambda **o: fitline.regress(X, Y, weights=ERRORS, **o),
    "stack": lambda **o: fitline.fit(POINTS.reshape(-1, 12, 3), **o),
    "labels": lambda **o: fitline.fit(POINTS, by=LABELS, toward="last", **o),
    "one giant group": lambda **o: fitline.fit(POINTS, by=ONE_GIANT, **o),
    "windows": lambda **o: fitline.regress(X, Y, by=Rolling(3000), **o),
    "spans within groups": lambda **o: fitline.fit(
        POINTS, by=Rolling(3e5, on=TICKS, within=LABELS % 7), **o
    ),
    "windows along a stack": lambda **o: fitline.fit(
        POINTS.reshape(30, -1, 3), by=Rolling(9, center=True), **o
    ),
    "two keys": lambda **o: fitline.regress(
        X, Y, by=np.rec.fromarrays([LABELS, LABELS[::-1] % 9]), **o
    ),
    "moments of groups": lambda **o: fitline.Moments(POINTS, by=LABELS, **o).fit(),
    "nearest": lambda **o: fitline.fit(LATTICE, by=Neighbors(k=10), **o),
    "radius": lambda **o: fitline.fit(LATTICE, by=Neighbors(radius=4), **o),
    "jackknife": lambda **o: fitline.regress(X, Y, errors="jackknife", **o),
    "york": lambda **o: fitline.york(X, Y, ERRORS, 0.03, by=ONE_GIANT, **o),
    "errors": lambda **o: fitline.fit_with_errors(
        POINTS, sigma=(ERRORS, 0.02, 0.03), by=ONE_GIANT, **o
    ),
    "meet": lambda **o: fitline.meet(
        fitline.fit(LATTICE.reshape(-1, 5, 3)), by=LABELS[:12_000], **o
    ),
    "find_lines": lambda **o: fitline.find_lines(
        POINTS[:60_000].reshape(-1, 200, 3), threshold=0.03, **o
    ),
    "split_lines": lambda **o: fitline.split_lines(
        LATTICE, threshold=3, by=LABELS[:60_000] % 99, **o
    ),
    "theil_sen": lambda **o: fitline.theil_sen(X[:150_000], Y[:150_000], **o),
    "passing_bablok": lambda **o: fitline.passing_bablok(
        *LATTICE.T[:2], by=LABELS[:60_000] % 220, **o
    ),
    "weighted Deming": lambda **o: fitline.regress(
        *(LATTICE.T[:2] + LATTICE.T[2] + 1), method="weighted_deming", **o
    ),
    "robust": lambda **o: fitline.fit_robust(POINTS, by=ONE_GIANT, **o),
    "ransac": lambda **o: fitline.ransac(POINTS, threshold=0.03, **o),
    "eigh": lambda **o: fitline.eigh(POINTS.reshape(-1, 3, 3), **o),
    "endpoints": lambda **o: fitline.fit(POINTS[:9]).endpoints(POINTS, **o),
    "band": lambda **o: fitline.regress(X, Y, by=LABELS).confidence_band(X, by=LABELS, **o),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_same_bits_for_any_workers(job):
    assert len({pickle.dumps(JOBS[job](workers=workers)) for workers in (1, 2, 7, None)}) == 1


def test_calls_from_several_threads_at_once():
    def bits(job):
        return pickle.dumps(JOBS[job]())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(bits, JOBS)) == list(map(bits, JOBS))


def test_the_gil_is_released():
    rows = np.broadcast_to(np.float32(1), (200_000_000, 2))
    worker = threading.Thread(target=fitline.Moments, args=(rows,), kwargs={"workers": 1})
    worker.start()
    turns = 0
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fit_in_a_forked_child_after_a_threaded_fit():
    exit_status = run_python("""
        import os
        points = np.random.default_rng(0).random((2_000_000, 3))
        before = fitline.fit(points, workers=4).rms
        if os.fork() == 0:
            os._exit(fitline.fit(points, workers=4).rms != before)
        print(os.wait()[1])
    """)
    assert exit_status == "0"


def test_omp_num_threads_caps_the_workers():
    assert run_python("fitline.show_config()", OMP_NUM_THREADS="1").split()[-1] == "1"


def test_scipy_is_imported_only_when_needed():
    code = """
        import sys
        fit = fitline.regress([0, 1, 2], [0, 1, 3])
        fit.slope, fit.slope_stderr
        heavy = {"scipy", "pandas", "matplotlib", "dask", "narwhals", "numba", "xarray"}
        print(heavy & set(sys.modules), end="")
        fit.pvalue
        print("scipy" in sys.modules)
    """
    assert run_python(code) == "set()True"


@measures_the_process
def test_memory_beyond_the_input():
    growth = run_python("""
        def peak():
            return int(next(l for l in open("/proc/self/status") if "VmHWM" in l).split()[1]) / 1024

        import pandas as pd
        p = np.random.default_rng(0).random((6_000_000, 3))
        x, y, z = p.T
        held = [np.asfortranarray(p), p.astype("f4"), p.astype("f2"), p.astype(">f8"), p[::-1],
                np.ma.masked_less(p, 0.1), p.view("i8"), pd.DataFrame(p).astype({0: "f4"})]
        times = p.view("M8[ns]")[:, 0]
        open("/proc/self/clear_refs", "w").write("5")
        before = peak()
        for points in held:
            fitline.fit(points, weights=z, nan_policy="omit").endpoints(points)
            fitline.fit(points)
        fitline.regress(times, y, errors="jackknife")
        fitline.york(x, x, y, z)
        print(peak() - before)
    """)
    assert float(growth) < 16


@measures_the_process
@pytest.mark.parametrize(
    "call",
    [
        "fitline.fit(endless)",
        "fitline.fit(np.broadcast_to(p, (10**5, *p.shape)))",
        "fitline.york(p[:, 0], p[:, 1], 1, p[:, 2], by=fitline.Rolling(10**5))",
        "fitline.york(*p.T[:2], 1, 1, by=fitline.Rolling(1e5, on=np.arange(len(p)), center=True))",
        "fitline.regress(p[:500, 0], np.broadcast_to(cube, (9999, *cube.shape)), axis=1)",
        "fitline.fit_with_errors(p, sigma=p**4)",
        "fitline.find_lines(np.broadcast_to(p, (20, *p.shape)), threshold=1e-3)",
        "fitline.split_lines(np.broadcast_to(p, (50, *p.shape)), threshold=0.3)",
        "fitline.theil_sen(*np.tile(p, (8, 1)).T[:2])",
        "fitline.Moments(np.broadcast_to(p, (10**5, *p.shape)))",
        "fitline.fit(p, by=fitline.Neighbors(k=10**5))",
        "fitline.fit(p, by=fitline.Neighbors(radius=0.5))",
        "fitline.ransac(p, threshold=1e-9, max_trials=10**9)",
        "fitline.ransac(p[:20_000].reshape(2, -1, 3), threshold=1e-9, max_trials=10**9)",
    ],
)
def test_ctrl_c_stops_a_long_call(call):
    delay = run_python(f"""
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        p = np.random.default_rng(0).random((500_000, 3))
        cube = p.reshape(500, -1)
        endless = np.broadcast_to(p[0], (10**14, 3))
        fitline.theil_sen([0, 1], [0, 1])  # so that the signal cannot land in SciPy's import
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.monotonic()
        try:
            {call}
        except KeyboardInterrupt:
            print(time.monotonic() - start - 0.3)
    """)
    assert float(delay) < 1


@pytest.mark.slow
def test_more_than_2_to_the_31_points():
    count = 2**31 + 12_345
    line = fitline.fit(np.broadcast_to(np.array([3, 4], "i1"), (count, 2)), through=(0, 0))
    assert line.count == count
    assert_allclose([*line.direction, *line.spread], [0.6, 0.8, 5, 0], atol=1e-14)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [s for s in _core.SUPPORTED_INSTRUCTION_SETS if s != _core.INSTRUCTION_SET]
)
def test_the_other_instruction_sets(name):
    assert (
        name
        in run_python("fitline.show_config()", FITLINE_SIMD=name).splitlines()[-2].split("(")[0]
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-qn2", "-p", "no:cacheprovider",
         "-m", "not slow and not interop"],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"FITLINE_SIMD": name}, capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stdout[-4000:]
