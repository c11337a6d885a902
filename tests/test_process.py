"""Nothing takes the process down, or loses what it was given."""

import copy
import pickle
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fitline
from clouds import cloud
from fitline import Neighbors, Rolling, Segments
from processes import measures_the_process, run_python


@pytest.mark.parametrize(
    "call",
    [
        "fitline.fit(points)",
        "fitline.fit(np.ma.array(points))",
        "fitline.fit(points, by=fitline.Neighbors(16))",
        "fitline.fit(np.broadcast_to(points[0], (10**14, 3)))",
        "line.distance(points)",
    ],
)
def test_exit_while_a_daemon_thread_is_in_a_call(call):
    output = run_python(f"""
        import threading, time
        points = np.random.default_rng(0).normal(size=(120_000, 3)) * [3, 2, 1]
        line = fitline.fit(points)
        def loop():
            while True:
                {call}
        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        time.sleep(0.3)
        print(thread.is_alive())
    """)
    assert output == "True"


@measures_the_process
def test_every_call_runs_on_stacks_of_128_kb():
    """That is musl's default. It holds here for the calling thread, and for its helpers."""
    output = run_python("""
        import ctypes, threading
        from test_resources import JOBS, POINTS, X, Y

        libc, attributes = ctypes.CDLL(None), ctypes.create_string_buffer(128)
        libc.pthread_attr_init(attributes)
        libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(128 * 1024))
        assert libc.pthread_setattr_default_np(attributes) == 0
        threading.stack_size(128 * 1024)

        # Splits at the mean would make a tree of these thousands of levels deep.
        spread_out = np.repeat(2.0 ** np.arange(-390, 390, 0.25), 8)[:, None] * [1, 2, 3]
        def run():
            for job in JOBS.values():
                job(workers=2)
            fitline.fit([[0, 0, 1], [3, 4, 1], [6, 8, 1]]).q
            fitline.fit(POINTS * 1e200, weights=X, by=fitline.Rolling(600), through=(0, 0, 0)).axes
            fitline.fit(spread_out, by=fitline.Neighbors(k=20))
            fitline.fit(spread_out, by=fitline.Neighbors(radius=1))
            fitline.fit_robust(POINTS[:5000, :2], loss="l1")
            fitline.Moments(POINTS).fit().project(POINTS)
            fitline.regress(X, Y, method="orthogonal").confidence_band(X)
            print("done")
        threading.Thread(target=run).start()
    """)
    assert output == "done"


SELECTIONS = [
    Rolling(3, 2),
    Segments([0, 4, 9]),
    Neighbors(k=3, at=[[0, 0, 0]]),
    Neighbors(indices=[0, 1, 2, 3, 4], offsets=[0, 2, 5]),
]


@pytest.mark.parametrize("by", SELECTIONS, ids=lambda by: type(by).__name__)
def test_a_selection_cannot_be_changed_but_can_be_copied(by):
    for name in by.__slots__:
        with pytest.raises(AttributeError, match="cannot be changed"):
            setattr(by, name, 0)
        with pytest.raises(AttributeError, match="cannot be changed"):
            delattr(by, name)
    expected = fitline.fit(cloud(9), by=by).direction
    for twin in (copy.deepcopy(by), pickle.loads(pickle.dumps(by))):
        assert_array_equal(fitline.fit(cloud(9), by=twin).direction, expected)


def test_offsets_that_are_changed_by_force_are_checked_again():
    by = Segments([0, 4, 9])
    by.offsets.flags.writeable = True
    by.offsets[1] = 10**9
    with pytest.raises(ValueError, match="offsets"):
        fitline.fit(cloud(9), by=by)


def test_a_result_that_was_never_filled():
    for kind, field in [(fitline.Line, "direction"), (fitline.Regression, "slope")]:
        with pytest.raises(ValueError, match="holds no fit"):
            getattr(kind.__new__(kind), field)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_the_gil_stays_off(monkeypatch):
    monkeypatch.delenv("PYTHON_GIL", raising=False)
    code = "import sys; fitline.fit(np.eye(3)[:2]); print(sys._is_gil_enabled())"
    assert run_python(code) == "False"


def test_threads_that_share_results_and_arguments():
    points, through = cloud(400), [0.0, 0.0, 0.0]
    x, y = points.T[:2]
    line, lines = fitline.fit(points), fitline.fit(points, by=np.arange(400) % 7)
    regression, found = fitline.regress(x, y), fitline.find_lines(points, threshold=1.0)
    groups = fitline.Moments(points, by=np.arange(400) % 7)

    def read(turn):
        through[:] = [0.0] * 3  # frees the floats that another thread may be reading
        held = fitline.fit(points, through=through), lines[turn % 7], groups.fit(), found[:1]
        figures = line.axes, line.distance(points), lines.rms, regression.confint(), lines.keys
        return pickle.dumps((held, figures))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(700))) == list(map(read, range(7))) * 100


def test_threads_that_share_one_moments_lose_no_points():
    moments, points = fitline.Moments(), cloud(10)

    def feed():
        for _ in range(1000):
            moments.update(points)

    threads = [threading.Thread(target=feed) for _ in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert moments.count == 40_000
    np.testing.assert_allclose(moments.fit().spread, fitline.fit(points).spread, rtol=1e-12)
