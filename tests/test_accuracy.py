"""The accuracy table, against exact arithmetic, by every route."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fitline
from clouds import awkward, awkward_weights, cloud
from exact import check_line, check_regression

pytestmark = pytest.mark.filterwarnings("ignore::fitline.AmbiguousFitWarning")

# Around the widths of a vector, a lane, a sample, a run, a block and a chunk.
SIZES = [2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 63, 64, 65, 95, 96, 97, 127, 128, 129, 257]
LARGE_SIZES = [2047, 2048, 2049, 8191, 8192, 8193, 32769]


def check_both(points, weights=None):
    check_line(fitline.fit(points, weights=weights), points, weights)
    x, y = points.T[:2]
    check_regression(fitline.regress(x, y, weights=weights), x, y, weights)


@pytest.mark.parametrize("n", SIZES + LARGE_SIZES)
@pytest.mark.parametrize("dims", [2, 3])
def test_sizes(n, dims):
    check_both(cloud(n, dims, noise=1e-7, offset=5e6, seed=n))


@pytest.mark.parametrize("offset", [0, 1e3, 5e6, 1e9, 1e13])
@pytest.mark.parametrize("noise", [1, 1e-2, 1e-4, 1e-6, 1e-9, 1e-12, 0])
def test_offsets_and_thinness(offset, noise):
    for n in (12, 700):
        check_both(cloud(n, noise=noise, offset=offset, seed=n))


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-40, 1e-30, 1e30, 1e40, 1e160, 1e300])
def test_scales(scale):
    for n in (10, 9000):
        check_both(cloud(n, noise=1e-6, offset=10, scale=scale))


@pytest.mark.parametrize("scales", [(1e-150, 1e150), (1e300, 1), (1e-300, 1e-5)])
def test_x_and_y_on_different_scales(scales):
    check_both(cloud(50, 2, noise=1e-8, offset=3) * scales)


def test_blocks_on_different_scales():
    check_both(
        np.concatenate([cloud(9000, scale=s, seed=i) for i, s in enumerate([1e-200, 0, 1e-190])])
    )


@pytest.mark.parametrize("order", ["sorted", "reversed", "far first", "far last"])
def test_row_orders(order):
    points = cloud(9000, noise=1e-9, offset=100)
    points = points[np.argsort(points[:, 0])]
    if order.startswith("far"):
        points[0] += 1e9 * (points[0] - points[-1])
    check_both(points[::-1] if order in ("reversed", "far last") else points)


@pytest.mark.parametrize(
    "dtype", ["f2", "f4", "g", ">f8", ">f4", "i1", "u1", "i2", ">u2", "i4", "u4", "i8", "u8"]
)
def test_dtypes(dtype):
    check_both((cloud(300, noise=0.05) * 50 + 64).astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "base"), [("i8", 2**62), ("i8", -(2**63)), ("u8", 2**64 - 5000), ("g", 2**60)]
)
def test_values_that_doubles_cannot_hold(dtype, base):
    points = (cloud(3000) * 1000 + 2000).astype(dtype) + np.array(base).astype(dtype)
    check_both(points)
    check_line(fitline.fit(points.reshape(100, 30, 3))[7], points[210:240])
    check_line(fitline.fit(points, by=fitline.Rolling(30))[239], points[210:240])


def test_two_values_repeated_do_not_add_up_their_rounding():
    check_both(np.tile([[0.1, 0.7, 0.3], [-0.7, 0.2, 0.3], [0.3, -0.1, 0.9]], (11000, 1)))


def by_every_route(points, weights, through, rng):
    """The same set, fitted alone, in a stack, as a group, as a window and from chunks."""
    n = len(points)
    others = rng.integers(0, n, rng.integers(0, 200))
    rows = np.concatenate([others, np.arange(n)])
    shuffle = rng.permutation(len(rows))
    labels = (np.arange(len(rows)) >= len(others)).astype(int)
    moments = fitline.Moments()
    stacked, labelled = fitline.Moments(np.empty((3, 0, points.shape[1]))), fitline.Moments()

    def weights_at(index):
        return None if weights is None else weights[index]

    for chunk in np.array_split(np.arange(n), rng.integers(1, min(n, 200) + 1)):
        moments.update(points[chunk], weights=weights_at(chunk))
        copies = np.tile(chunk, (3, 1))
        stacked.update(points[copies], weights=weights_at(copies))
    for chunk in np.array_split(shuffle, rng.integers(1, min(n, 50) + 1)):
        labelled.update(points[rows[chunk]], weights=weights_at(rows[chunk]), by=labels[chunk])
    last = np.flatnonzero(labels[shuffle])[-1]
    span = fitline.Rolling(len(rows), on=np.arange(len(rows)) // 3, within=labels[shuffle])

    def routes(call):
        def of(index, **options):
            return call(points[index], weights=weights_at(index), through=through, **options)

        yield of(np.arange(n))
        yield of(np.tile(np.arange(n), (9, 1)))[4]
        yield of(rows[shuffle], by=labels[shuffle])[-1]
        yield of(rows, by=fitline.Rolling(n))[-1]
        yield of(rows[shuffle], by=span)[last]
        yield of(rows, by=fitline.Rolling(n, center=True))[len(others) + n // 2]
        yield of(np.arange(n), by=fitline.Neighbors(k=n, at=points[:1]))[0]

    def from_chunks(method):
        yield method(moments, through=through)
        yield method(stacked, through=through)[1]
        yield method(labelled, through=through)[-1]

    lines = [*routes(fitline.fit), *from_chunks(fitline.Moments.fit)]
    if points.shape[1] == 3 or np.ptp(points[:, 0]) == 0:
        return lines, []
    regressions = routes(lambda p, **options: fitline.regress(p[..., 0], p[..., 1], **options))
    return lines, [*regressions, *from_chunks(fitline.Moments.regress)]


@settings(max_examples=250)
@given(st.integers(0, 2**32), st.sampled_from([*SIZES, 1300]), st.sampled_from([2, 3]))
def test_awkward_points_by_every_route(seed, n, dims):
    rng = np.random.default_rng(seed)
    points = awkward(rng, n, dims)
    weights = awkward_weights(rng, n) if np.abs(np.log10(np.abs(points).max())) < 100 else None
    assume(np.ptp(points, axis=0).any())
    through = points[-1] * rng.choice([1, 0]) if rng.random() < 0.2 else None
    lines, regressions = by_every_route(points, weights, through, rng)
    for line in lines:
        check_line(line, points, weights, through)
    for regression in regressions:
        check_regression(regression, *points.T, weights, through)


def test_streaming_a_point_at_a_time():
    points = cloud(20_000, noise=1e-11, offset=1e3)
    moments = fitline.Moments()
    for point in points:
        moments += fitline.Moments(point[None])
    check_line(moments.fit(), points)


@pytest.mark.parametrize("window", [2, 5, 127, 128, 129, 700, 1153, 5000])
def test_windows_after_a_spike(window):
    points = np.cumsum(cloud(12_000, noise=1e-10) + 1e-3, axis=0) + 5e6
    points[[100, 4000]] = [[3e15], [1e300]]
    lines = fitline.fit(points, by=fitline.Rolling(window))
    for end in (window + 100, 4000 + window, 4001 + window, 11_999):
        check_line(lines[end], points[end - window + 1 : end + 1])


def test_ball_neighbourhoods_made_of_merged_nodes():
    points = cloud(5000, noise=1e-9, offset=5e6)
    lines = fitline.fit(points, by=fitline.Neighbors(radius=0.4))
    for i in (0, 1, 2):
        check_line(lines[i], points[np.linalg.norm(points - points[i], axis=1) <= 0.4])


def test_many_small_corrections_to_a_window_s_slope_add_up():
    x = np.append([-1, 1], np.linspace(-1, 1, 126))
    y = np.append([-1, 1], 2 * x[2:])
    for light in np.geomspace(1e-17, 1e-14, 30):
        weights = np.append([1, 1], np.full(126, light))
        check_regression(
            fitline.regress(x, y, weights=weights, by=fitline.Rolling(128))[-1], x, y, weights
        )


@pytest.mark.parametrize("heavy", [1, 1e8, 1e16])
def test_huge_integers_a_few_units_apart(heavy):
    points = 1_700_000_000_000_000_126 + np.array([[0, 0], [1, 3], [2, 1], [0, 2], [2, 2]])
    weights = np.array([heavy, 1, 1, 0.7 * heavy, 1])
    for through in (None, points[1].tolist()):
        moments = sum(fitline.Moments(points[[i]], weights=weights[[i]]) for i in range(5))
        options = {"weights": weights, "through": through}
        for fit in (
            moments.regress(through=through),
            fitline.regress(*points.T, **options),
            fitline.regress(*points.T, by=fitline.Rolling(5), **options)[-1],
        ):
            check_regression(fit, *points.T, weights, through)
        check_line(moments.fit(through=through), points, weights, through)
    assert fitline.fit(points, through=(0.1, 0.2)).point.tolist() == [0.1, 0.2]
    check_line(
        (fitline.Moments(points) + fitline.Moments([[0, 1]])).fit(), np.vstack([points, [0, 1]])
    )


def test_light_rows_after_heavy_ones_in_a_window():
    x, y = cloud(128, 2, noise=1).T
    for heavy in np.geomspace(1e14, 1e18, 40):
        for second in (1, 127):
            weights = np.where(np.isin(np.arange(128), [0, second]), heavy, 1)
            check_regression(
                fitline.regress(x, y, weights=weights, by=fitline.Rolling(128))[-1], x, y, weights
            )
