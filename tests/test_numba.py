"""`fit`, `regress` and `Moments` in compiled code, against the same calls from Python."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from fitline import Moments, Status
from processes import run_python

numba = pytest.importorskip("numba")
njit = numba.njit

POINTS = cloud(40) + 5e6
WEIGHTS = np.linspace(0, 2, 40)
LINE_FIELDS = "point direction centroid spread rms linearity axes q direction_stderr covariance"
REGRESSION_FIELDS = (
    "slope intercept slope_stderr intercept_stderr r r_squared residual_std rss dof centroid "
    "covariance"
)


@njit
def fit(points, weights=None):
    return fitline.fit(points, weights=weights)


@njit
def regress(x, y, weights=None):
    return fitline.regress(x, y, weights=weights)


def assert_same(got, expected):
    assert type(got) is type(expected)
    assert pickle.dumps(got) == pickle.dumps(expected)


@pytest.mark.parametrize(
    "points",
    [
        POINTS,
        POINTS[::-1, :2],
        np.asfortranarray(cloud(40), "f4"),
        (cloud(40) * 1000).astype("i8") + 2**60,
        np.broadcast_to((abs(cloud(40)) * 9).astype("u1"), (40, 3)),
    ],
    ids=["float64", "a view", "float32", "huge integers", "read-only bytes"],
)
def test_the_same_bits_as_in_python(points):
    assert_same(fit(points), fitline.fit(points))
    assert_same(fit(points, WEIGHTS), fitline.fit(points, weights=WEIGHTS))
    x, y = points.T[:2]
    assert_array_equal(regress(x, y).confint(), fitline.regress(x, y).confint())
    assert_array_equal(
        regress(x, y, WEIGHTS).confint(), fitline.regress(x, y, weights=WEIGHTS).confint()
    )


def test_columns_masks_and_gaps():
    @njit
    def fits(x, y, z, weigh):
        weights = x > x[0] if weigh else None
        return fitline.fit(x, y, z, nan_policy="omit"), fitline.fit(x, y, weights=weights)

    x, y, z = POINTS.T.copy()
    z[3] = np.nan
    for weigh in (False, True):
        spatial, plane = fits(x, y, z, weigh)
        assert_same(spatial, fitline.fit(x, y, z, nan_policy="omit"))
        assert_same(plane, fitline.fit(x, y, weights=x > x[0] if weigh else None))


@pytest.mark.parametrize(
    ("call", "names", "widths"),
    [("fit(p)", LINE_FIELDS, (2, 3)), ("regress(p[:, 0], p[:, 1])", REGRESSION_FIELDS, (2,))],
    ids=["fit", "regress"],
)
def test_every_field(call, names, widths):
    fields = ", ".join(f"result.{name}" for name in [*names.split(), "count", "status"])
    scope = {"fitline": fitline}
    exec(f"def read(p):\n    result = fitline.{call}\n    return {fields}", scope)
    compiled = njit(scope["read"])
    for width in widths:
        points = POINTS[:, :width].copy()
        for got, expected in zip(compiled(points), scope["read"](points), strict=True):
            assert type(got) is type(expected)
            assert_array_equal(got, expected, strict=True)


def test_prange_with_a_status_for_each_set_and_one_shared_moments():
    @njit(parallel=True)
    def each(stack):
        directions, statuses = np.empty((len(stack), 3)), np.empty(len(stack), np.int64)
        moments = Moments()
        for i in numba.prange(len(stack)):
            line = fitline.fit(stack[i])
            directions[i], statuses[i] = line.direction, line.status.value
            if line.status == Status.OK:
                moments.update(stack[i])
        return directions, statuses, moments

    stack = cloud(32_000).reshape(-1, 16, 3)
    stack[0], stack[1, 5, 1] = 7, np.nan
    directions, statuses, moments = each(stack)
    expected = fitline.fit(stack, nan_policy="propagate")
    assert_allclose(directions, expected.direction, atol=1e-13)
    assert statuses[:3].tolist() == [Status.COINCIDENT, Status.NONFINITE, Status.OK]
    assert moments.count == 32_000 - 32
    assert_allclose(moments.fit().spread, fitline.fit(stack[2:].reshape(-1, 3)).spread, rtol=1e-10)


def test_running_moments():
    @njit
    def run(points, weights):
        total = Moments(points[:10], weights=weights[:10], nan_policy="omit")
        for row in range(10, 30):
            total.update(points[row : row + 1], weights=weights[row : row + 1])
        total += Moments(points[30:, 0], points[30:, 1], weights=weights[30:])
        return total.count, total.centroid, total.fit().direction, total.regress().slope

    points = POINTS[:, :2].copy()
    points[15] = np.nan
    line = fitline.fit(points, weights=WEIGHTS, nan_policy="omit")
    slope = fitline.regress(*points.T, weights=WEIGHTS, nan_policy="omit").slope
    for got, expected in zip(
        run(points, WEIGHTS), (38, line.centroid, line.direction, slope), strict=True
    ):
        assert_allclose(got, expected, rtol=1e-13)


def test_moments_from_python_receive_the_points():
    @njit(nogil=True)
    def feed(moments, points):
        return moments.update(points).count

    moments = Moments(POINTS[:10])
    assert feed(moments, POINTS[10:]) == moments.count == 40
    assert_allclose(moments.fit().spread, fitline.fit(POINTS).spread, rtol=1e-10)
    with pytest.raises(ValueError, match="as many coordinates"):
        feed(moments, POINTS[:, :2].copy())
    assert moments.count == 40
    for other in (Moments(POINTS.reshape(2, 20, 3)), Moments(np.arange(2).view("M8[s]"), [1, 2])):
        with pytest.raises(TypeError, match="one set, without times or units"):
            feed(other, POINTS)


def test_moments_from_python_are_shared_however_they_arrive():
    @njit
    def steps(both, points):
        for row in range(len(points)):
            both[0].update(points[row : row + 1])
            yield both[1].count, both[1].centroid

    moments = Moments(nan_policy="propagate")
    running = steps((moments, moments), POINTS)
    count, centroid = next(running)
    assert count == moments.count == 1
    assert_array_equal(centroid, POINTS[0])
    moments.update(POINTS)
    assert next(running)[0] == pickle.loads(pickle.dumps(moments)).count == 42
    assert njit(lambda m, p: m.update(p))(moments, POINTS) is moments
    with pytest.raises(numba.UnsupportedError, match="as an argument"):
        njit(lambda: moments.count)()


def test_weights_in_a_try_block_never_pass_for_z():
    @njit
    def guarded(x, y, weights):
        try:
            return fitline.fit(x, y, weights=weights).rms
        except Exception:
            return np.nan

    x, y = POINTS.T[:2]
    assert guarded(x, y, WEIGHTS) == fitline.fit(x, y, weights=WEIGHTS).rms


def test_too_few_points_are_a_status():
    for count in (0, 1):
        assert fit(POINTS[:count]).status is Status.TOO_FEW
    assert regress(np.ones(40), WEIGHTS).status is Status.VERTICAL


@pytest.mark.parametrize(
    ("points", "weights", "message"),
    [
        (np.ones((40, 4)), WEIGHTS, r"shape \(n, 2\) or \(n, 3\)"),
        (np.ones((40, 1)), WEIGHTS, r"shape \(n, 2\) or \(n, 3\)"),
        (POINTS, WEIGHTS[1:], "same length"),
        (POINTS, -WEIGHTS, "must not be negative"),
    ],
)
def test_a_wrong_call_raises(points, weights, message):
    with pytest.raises(ValueError, match=message):
        fit(points, weights)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: fitline.fit(p * 1j), "array of real numbers"),
        (lambda p: fitline.fit(p.reshape(2, 20, 3)), "2-D array"),
        (lambda p: fitline.fit(p, nan_policy="raise"), "status NONFINITE"),
        (lambda p: fitline.fit(p, through=p[0]), "unexpected keyword argument 'through'"),
    ],
)
def test_what_compiled_code_lacks_is_refused(call, message):
    with pytest.raises(numba.TypingError, match=message):
        njit(call)(POINTS)


def test_numba_s_cache_works_in_a_later_process_and_nothing_leaks(tmp_path):
    (tmp_path / "cached.py").write_text(
        "import fitline, numba\n"
        "@numba.njit(cache=True)\n"
        "def run(given, p):\n"
        "    return given.update(p) + fitline.Moments(p), fitline.fit(p).direction[0]\n"
    )
    code = f"""
        import sys
        assert "numba" not in sys.modules
        sys.path.append({str(tmp_path)!r})
        from cached import run
        from numba.core.runtime import rtsys
        total, cosine = run(fitline.Moments(), np.array([[0, 0], [3, 4]]))
        memory = rtsys.get_allocation_stats()
        print(total.count, round(cosine, 9), len(run.stats.cache_hits), memory.alloc - memory.free)
    """
    assert [run_python(code, NUMBA_NRT_STATS="1") for _ in range(2)] == ["4 0.6 0 0", "4 0.6 1 0"]
