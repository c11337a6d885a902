import itertools

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import angle, cloud
from exact import check_line
from fitline import FitError, Status

# Each loss as a function of distance / scale.
RHO = {
    "tukey": lambda u: 1 - np.maximum(1 - (u / 4.685) ** 2, 0) ** 3,
    "huber": lambda u: np.where(u < 1.345, u**2 / 2, 1.345 * (u - 1.345 / 2)),
    "cauchy": lambda u: np.log1p((u / 2.3849) ** 2),
    "l1": lambda u: u,
    "l12": lambda u: np.sqrt(1 + u**2 / 2),
    "fair": lambda u: u / 1.3998 - np.log1p(u / 1.3998),
    "welsch": lambda u: 1 - np.exp(-((u / 2.9846) ** 2)),
}


def contaminated(kind, dims, seed, clean=600, outliers=400):
    """Points, and which of them are clean."""
    rng = np.random.default_rng(seed + 1000)
    bad = rng.uniform(-1, 1, (outliers, dims))
    if kind == "cluster":
        bad = bad * 0.01 + 30 * rng.normal(size=dims)
    if kind == "sentinel":
        bad[:] = -1e300
    order = rng.permutation(clean + outliers)
    return np.vstack([cloud(clean, dims, noise=2e-3, seed=seed), bad])[order], order < clean


@pytest.mark.parametrize("kind", ["scattered", "cluster"])
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize(
    ("offset", "scale"),
    [(0, 1), (5e6, 1), (0, 1e-6), (0, 1e6), (5e6, 1e-6), (0, 1e-300), (0, 1e300)],
)
def test_40_percent_outliers(kind, dims, offset, scale):
    for seed in range(10):
        points, clean = contaminated(kind, dims, seed)
        points = points * scale + offset
        truth = fitline.fit(points[clean])
        robust = fitline.fit_robust(points)
        for line in (robust, fitline.ransac(points, threshold=7e-3 * scale)):
            assert line.status is Status.OK
            assert angle(line.direction, truth.direction) < 5e-4
        assert robust.scale == pytest.approx(2e-3 * scale, rel=0.15, abs=0)


@pytest.mark.parametrize("n", [10, 1000, 50_000])
def test_sentinel_values_as_outliers(n):
    points, clean = contaminated("sentinel", 3, 0, clean=n * 6 // 10, outliers=n * 4 // 10)
    assert not fitline.fit_robust(points).weights[~clean].any()
    assert_array_equal(fitline.ransac(points, threshold=0.02).inliers, clean)


@pytest.mark.parametrize("loss", RHO)
@pytest.mark.parametrize("dims", [2, 3])
def test_no_nearby_line_has_a_lower_loss(loss, dims):
    points, _ = contaminated("scattered", dims, 0, clean=150, outliers=40)
    line = fitline.fit_robust(points, loss=loss)
    assert line.status is Status.OK
    across = line.axes[1:] * 1e-3

    def cost(move):
        direction = line.direction + move[: dims - 1] @ across
        offsets = points - line.point - move[dims - 1 :] @ across
        offsets -= np.outer(offsets @ direction, direction) / (direction @ direction)
        return RHO[loss](np.linalg.norm(offsets, axis=1) / line.scale).sum()

    start = np.zeros(2 * dims - 2)
    assert cost(start) <= scipy.optimize.minimize(cost, start, method="Powell").fun * (1 + 1e-6)
    kept = line.weights > 0
    check_line(line, points[kept], line.weights[kept])


@pytest.mark.parametrize("loss", RHO)
def test_the_result_does_not_depend_on_units_or_offset(loss):
    points, _ = contaminated("scattered", 3, 0, outliers=100)
    line, moved = (fitline.fit_robust(p, loss=loss) for p in (points, points * 1e3 + 5e6))
    assert angle(line.direction, moved.direction) < 1e-8
    assert moved.scale == pytest.approx(line.scale * 1e3, rel=1e-6)


@pytest.mark.parametrize("n", [3, 6, 12, 40, 64, 65, 120])
def test_l1_reaches_the_optimum_of_all_pairs(n):
    a, b = np.array(list(itertools.combinations(range(n), 2))).T
    for seed in range(25):
        points = cloud(n, 2, noise=0.1, seed=seed)
        points[: n // 3] += np.random.default_rng(seed).normal(size=(n // 3, 2))
        normals = (points[a] - points[b])[:, ::-1] * [1, -1]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        best = (
            np.abs(normals @ points.T - np.sum(normals * points[a], axis=1)[:, None])
            .sum(axis=1)
            .min()
        )
        assert fitline.fit_robust(points, loss="l1").distance(points).sum() <= best * (1 + 1e-4)


@pytest.mark.parametrize("loss", ["tukey", "huber", "l1"])
@pytest.mark.parametrize("dims", [2, 3])
def test_direction_stderr_matches_a_simulation(loss, dims):
    rng = np.random.default_rng(0)
    points = np.linspace(-1, 1, 200)[:, None] * np.eye(dims)[0] + 0.01 * rng.normal(
        size=(1500, 200, dims)
    )
    points[:, ::10, 1:] *= 20
    lines = fitline.fit_robust(points, loss=loss)
    assert np.median(lines.direction_stderr) == pytest.approx(lines.direction[:, 1].std(), rel=0.12)


@pytest.mark.parametrize("loss", RHO)
def test_points_with_no_noise(loss):
    points = cloud(50, noise=0)
    line = fitline.fit_robust(points, loss=loss)
    assert line.status is Status.OK
    assert angle(line.direction, fitline.fit(points).direction) < 1e-14


def test_a_majority_of_duplicates():
    points = np.array([[1, 1]] * 12 + [[2, 2], [3, 3], [4, 4], [5, 5], [9, 0], [0, 7]])
    for line in (fitline.fit_robust(points), fitline.ransac(points, threshold=0.1)):
        assert_allclose(line.direction, [0.5**0.5] * 2)
        assert line.count == 16


def test_the_options_of_fit():
    points, clean = contaminated("cluster", 3, 0)
    truth = fitline.fit(points[clean])
    points[0] = np.nan
    for call in (fitline.fit_robust, lambda *a, **o: fitline.ransac(*a, threshold=0.01, **o)):
        line = call(*points.T, through=truth.at(5), toward=-truth.direction, nan_policy="omit")
        assert_array_equal(line.point, truth.at(5))
        assert np.linalg.norm(line.direction + truth.direction) < 5e-4
        first, last = truth.coordinate(points[1:][clean[1:]][[0, -1]])
        assert (call(points, toward="last", nan_policy="omit").direction @ truth.direction > 0) == (
            last > first
        )
        assert call(points, nan_policy="propagate").status is Status.NONFINITE


def test_integers_that_doubles_cannot_hold():
    points = np.round(contaminated("cluster", 3, 0)[0] * 1e4).astype(int)
    line, moved = fitline.fit_robust(points), fitline.fit_robust(points + 2**62)
    assert angle(moved.direction, line.direction) < 1e-9
    assert_allclose(moved.point, line.point + 2**62, rtol=1e-15)


def test_indexing_keeps_the_rows_of_the_chosen_fits():
    labels = np.tile([2, 0, 1], 20)
    lines = fitline.fit_robust(cloud(60), by=labels)
    assert_array_equal(lines[[2, 0]].weights, lines.weights[labels != 1])
    assert_array_equal(lines[[2, 0]][0].weights, lines.weights[labels == 2])
    assert lines[:0].weights.size == 0


def test_weights_are_inverse_variances():
    rng = np.random.default_rng(0)
    noise = rng.choice([0.001, 0.05], 2000)
    x, y = rng.uniform(-1, 1, 2000), noise * rng.normal(size=2000)
    line = fitline.fit_robust(x, y, weights=noise**-2)
    assert np.mean(line.weights * noise**2 > 0.3) > 0.98


def test_inliers_belong_to_the_line_returned():
    for seed in range(20):
        points = cloud(2000, noise=0.05, offset=5e6, seed=seed)
        line = fitline.ransac(points, threshold=0.06, rng=seed)
        assert_array_equal(line.inliers, line.distance(points) <= 0.06)
        plain = fitline.fit(points)
        is_plain = np.array_equal(line.inliers, plain.distance(points) <= 0.06)
        assert_allclose(
            line.q, (plain if is_plain else fitline.fit(points[line.inliers])).q, rtol=1e-12
        )


def test_ransac_finds_a_small_minority():
    points, clean = contaminated("scattered", 3, 0, clean=60, outliers=940)
    assert fitline.ransac(points, threshold=0.01).inliers[clean].all()


def test_ransac_is_seeded():
    points = cloud(300, noise=1)

    def direction(rng):
        return fitline.ransac(points, threshold=0.5, confidence=0.5, rng=rng).direction.tolist()

    assert direction(5) == direction(5) == direction(np.random.default_rng(5))
    assert len({tuple(direction(seed)) for seed in range(10)}) > 1


def test_no_consensus_is_never_a_made_up_line():
    points = cloud(50, noise=1)
    with pytest.raises(FitError, match="no consensus"):
        fitline.ransac(points, threshold=1e-9)
    many = fitline.ransac(points[None], threshold=1e-9)
    assert many.status[0] == Status.TOO_FEW
    assert np.isnan(many.direction).all()
    assert not many.inliers.any()
    with pytest.raises(FitError, match="coincident"):
        fitline.ransac(np.ones((9, 2)), threshold=1)


def test_running_out_of_trials_is_reported():
    with pytest.warns(fitline.ConvergenceWarning):
        assert (
            fitline.ransac(cloud(500, noise=1), threshold=0.3, max_trials=5).status
            is Status.NOT_CONVERGED
        )


def test_running_out_of_steps_is_reported():
    # On a near-perfect ring, each step turns the line by next to nothing.
    turns = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    ring = np.column_stack([1.0001 * np.cos(turns), np.sin(turns)]) @ [[0.8, 0.6], [-0.6, 0.8]]
    with pytest.warns(fitline.ConvergenceWarning):
        assert fitline.fit_robust(ring, scale=0.3).status is Status.NOT_CONVERGED


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (
            fitline.fit_robust,
            {"loss": "l2"},
            "'tukey', 'huber', 'cauchy', 'l1', 'l12', 'fair', 'welsch'",
        ),
        (fitline.fit_robust, {"scale": 0}, "scale must be positive"),
        (fitline.fit_robust, {"by": fitline.Rolling(3)}, "by must be labels or Segments"),
        (fitline.ransac, {"threshold": -1}, "threshold must be positive"),
        (fitline.ransac, {"threshold": 1, "confidence": 1}, "confidence"),
        (fitline.ransac, {"threshold": 1, "max_trials": 0}, "max_trials"),
    ],
)
def test_bad_options(call, options, message):
    with pytest.raises(ValueError, match=message):
        call(cloud(10), **options)


@pytest.mark.parametrize("loss", ["tukey", "huber"])
def test_rounded_coordinates_are_noise_and_not_outliers(loss):
    x = np.arange(1000)
    y = np.round(0.001 * x + np.random.default_rng(0).normal(0.5, 0.3, 1000))  # 78% are 1
    line = fitline.fit_robust(x, y, loss=loss)
    assert line.count == 1000
    assert line.direction[1] == pytest.approx(fitline.fit(x, y).direction[1], rel=0.25)
    assert fitline.fit_robust([0, 1, 2, 3, 4], [0, 1.1, 2, 2.9, 4], loss=loss).count == 5


def test_exact_points_among_scattered_outliers():
    points = np.vstack([cloud(600, noise=0), np.random.default_rng(5).uniform(-1, 1, (400, 3))])
    assert angle(fitline.fit_robust(points).direction, fitline.fit(points[:600]).direction) < 1e-14


@pytest.mark.parametrize("light", [1e-2, 1e-12])
@pytest.mark.parametrize("n", [40, 4000])
def test_a_majority_of_light_rows_does_not_outvote_the_heavy_ones(light, n):
    good = cloud(n, 2)
    points = np.vstack([good, np.random.default_rng(1).uniform(2, 4, (n * 3 // 2, 2))])
    line = fitline.fit_robust(points, weights=np.where(np.arange(len(points)) < n, 1, light))
    assert angle(line.direction, fitline.fit(good).direction) < 3e-3


def test_a_few_heavy_outliers_do_not_win():
    points, clean = contaminated("cluster", 3, 0, outliers=60)
    assert not fitline.fit_robust(points, weights=np.where(clean, 1, 1e9)).weights[~clean].any()


@pytest.mark.parametrize("n", [4, 5, 6, 7, 10])
def test_small_clean_sets_mostly_keep_all_their_points(n):
    lines = fitline.fit_robust(
        np.linspace(0, 1, n), 0.01 * np.random.default_rng(0).normal(size=(2000, n))
    )
    assert np.mean(lines.count < n) < 0.1


def test_regularly_placed_sentinels():
    points = cloud(630, 2)
    expected = fitline.fit(points[np.arange(630) % 10 > 0]).direction
    points[::10, 1] = -1.797e308
    for line in (fitline.fit_robust(points), fitline.ransac(points, threshold=0.05)):
        assert angle(line.direction, expected) < 1e-3
