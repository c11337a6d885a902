"""`fit_with_errors`, against published lines, York's, and chi² computed afresh."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fitline
from clouds import angle, cloud
from fitline import AmbiguousFitWarning, FitError, Neighbors, Rolling, Status, fit_with_errors


def chi2_along(directions, points, covariance, through=None):
    """The least chi² of any line along each of the directions."""
    across = np.linalg.svd(np.atleast_2d(directions)[:, None])[2][:, None, 1:]
    weights = np.linalg.inv(across @ covariance @ across.swapaxes(-1, -2))
    offsets = across @ (points - (points.mean(0) if through is None else through))[..., None]
    if through is None:
        offsets = offsets - np.linalg.solve(weights.sum(1), (weights @ offsets).sum(1))[:, None]
    return (offsets * (weights @ offsets)).sum((1, 2, 3))


def hemisphere(count, dims):
    steps = np.arange(count) + 0.5
    if dims == 2:
        return np.column_stack([np.cos(steps * np.pi / count), np.sin(steps * np.pi / count)])
    height, turn = steps / count, steps * np.pi * (3 - 5**0.5)
    reach = np.sqrt(1 - height**2)
    return np.column_stack([reach * np.cos(turn), reach * np.sin(turn), height])


def noisy(rng, n, dims, size, decades=1):
    """Points of a random line, with errors of random shapes."""
    turns = np.linalg.qr(rng.normal(size=(n, dims, dims)))[0]
    roots = turns * size * 10 ** rng.uniform(-decades, 0, (n, 1, dims))
    points = cloud(n, dims, noise=0, seed=rng.integers(2**32))
    return points + (roots @ rng.normal(size=(n, dims, 1)))[..., 0], roots @ roots.swapaxes(1, 2)


def assert_same_lines(a, b, rtol=1e-7):
    for name in ("point", "direction", "chi2", "spread", "covariance"):
        got, expected = getattr(a, name), getattr(b, name)
        assert_allclose(got, expected, rtol=0, atol=rtol * np.nanmax(abs(expected)), err_msg=name)


@pytest.mark.parametrize(("dims", "sets"), [(2, 200), (3, 400)])
def test_no_direction_of_a_dense_scan_is_better(dims, sets):
    rng, directions = np.random.default_rng(dims), hemisphere(2000, dims)
    for case in range(sets):
        n = rng.choice([3, 4, 5, 8, 12, 70], p=[0.2, 0.2, 0.2, 0.2, 0.18, 0.02])
        size = rng.choice([0.01, 0.1, 0.5, 2])
        points, covariance = noisy(rng, n, dims, size, rng.choice([0.5, 1, 2]))
        if case % 3 == 0:  # errors that do not account for the scatter
            points = rng.normal(size=points.shape)
        through = points[0] + 0.1 if case % 4 == 0 else None
        line = fit_with_errors(points, covariance=covariance, through=through)
        assert line.status is Status.OK
        assert line.chi2 == pytest.approx(
            chi2_along(line.direction, points, covariance, through)[0]
        )
        near = line.direction + rng.normal(size=(100, dims)) * np.logspace(-5, -1, 100)[:, None]
        others = chi2_along(np.vstack([directions, near]), points, covariance, through)
        assert line.chi2 <= others.min() * (1 + 1e-9), case


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("n", [3, 7, 200])
@pytest.mark.parametrize("through", [False, True])
@pytest.mark.parametrize("kind", ["sigma", "exact", "correlated", "singular"])
def test_the_closed_forms_agree_with_the_search(dims, n, through, kind):
    points = cloud(n, dims, noise=0.05, offset=3, seed=n)
    root = np.diag([0.02, 0 if kind == "exact" else 0.1, 0.05][:dims])
    if kind in ("correlated", "singular"):
        root = np.random.default_rng(0).normal(0, 0.05, (dims, dims - (kind == "singular")))
    options = {"through": points[0] + 0.01 if through else None}
    shared = fit_with_errors(points, covariance=root @ root.T, **options)
    unequal = 1 + 1e-13 * (np.arange(n) % 2)[:, None]
    each = root @ root.T * unequal[..., None]
    assert shared.chi2 == pytest.approx(chi2_along(shared.direction, points, each, **options)[0])
    assert_same_lines(fit_with_errors(points, covariance=each, **options), shared)
    if kind in ("sigma", "exact"):
        for sigma in (root.diagonal(), root.diagonal() * unequal):
            assert_same_lines(fit_with_errors(points, sigma=sigma, **options), shared)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("n", [5, 100])
def test_round_errors_give_the_weighted_fit(dims, n):
    points, sigma = cloud(n, dims), np.random.default_rng(0).uniform(0.005, 0.02, (n, 1))
    line = fit_with_errors(points, sigma=np.repeat(sigma, dims, axis=1))
    plain = fitline.fit(points, weights=sigma[:, 0] ** -2)
    assert_allclose([line.point, line.direction], [plain.point, plain.direction], atol=1e-12)
    assert line.chi2 == pytest.approx((plain.distance(points) ** 2 / sigma[:, 0] ** 2).sum())
    assert line.rms == pytest.approx(np.sqrt(np.mean(line.distance(points) ** 2)))
    assert_allclose(line.spread, np.sqrt(np.mean(((points - line.point) @ line.axes.T) ** 2, 0)))
    assert (line.dof, line.mswd) == ((dims - 1) * (n - 2), pytest.approx(line.chi2 / line.dof))


@pytest.mark.parametrize("n", [4, 100])
@pytest.mark.parametrize("exact", range(3))
def test_an_exact_coordinate_gives_two_weighted_regressions(n, exact):
    points, sigma = cloud(n), np.random.default_rng(0).uniform(0.005, 0.02, (n, 3))
    sigma[:, exact] = 0
    line = fit_with_errors(points, sigma=sigma)
    crossing = line.crossing(np.full(3, 5), np.eye(3)[exact])
    chi2, expected = 0, np.zeros((3, 3))
    for j in {0, 1, 2} - {exact}:
        design = np.column_stack([np.ones(n), points[:, exact] - 5]) / sigma[:, [j]]
        (height, _), (rss,), *_ = np.linalg.lstsq(design, points[:, j] / sigma[:, j], rcond=None)
        assert crossing.point[j] == pytest.approx(height)
        chi2, expected[j, j] = chi2 + rss, np.linalg.inv(design.T @ design)[0, 0]
    assert (line.chi2, crossing.point[exact]) == (pytest.approx(chi2), 5)
    assert_allclose(crossing.covariance, expected, atol=1e-9 * expected.max())


@pytest.mark.parametrize("n", [6, 300])
@pytest.mark.parametrize("errors", ["absolute", "scaled"])
def test_in_2d_it_is_york_s_line(n, errors):
    points, covariance = noisy(np.random.default_rng(n), n, 2, 0.05)
    sx, sy = np.sqrt(covariance[:, [0, 1], [0, 1]]).T
    york = fitline.york(*points.T, sx, sy, rho=covariance[:, 0, 1] / sx / sy, errors=errors)
    line = fit_with_errors(points, covariance=covariance, errors=errors)
    assert_allclose([line.point, line.direction], [york.centroid, york.line.direction], atol=1e-12)
    assert_allclose(line.covariance, york.line.covariance, rtol=1e-8)
    assert_allclose([line.chi2, line.chi2_pvalue], [york.chi2, york.chi2_pvalue])


def test_pearson_s_points_with_york_s_weights():
    x = [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4]
    y = [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5]
    weights = [
        [1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1],
        [1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500],
    ]
    line = fit_with_errors(x, y, sigma=np.transpose(weights) ** -0.5)
    crossing, (run, rise) = line.crossing([0, 0], [1, 0]), line.direction
    assert_allclose([rise / run, crossing.point[1]], [-0.48053340745, 5.47991022403], rtol=1e-11)
    errors = [line.direction_stderr[0] / run**2, crossing.covariance[1, 1] ** 0.5]
    assert_allclose([*errors, line.mswd], [0.057985, 0.29497, 1.48329], rtol=1e-5)


@pytest.mark.parametrize("name", ["ceres_set1", "ceres_set3"])
def test_published_lines_with_correlated_errors(reference, name):
    data, published = reference.case(f"york/{name}/correlated")
    shared = data["rho"] * data["sx"] * data["sy"]
    covariance = np.moveaxis([[data["sx"] ** 2, shared], [shared, data["sy"] ** 2]], -1, 0)
    line = fit_with_errors(data["x"], data["y"], covariance=covariance)
    got = [line.direction[1] / line.direction[0], line.crossing([0, 0], [1, 0]).point[1]]
    assert_allclose(got, [float(published[key]) for key in ("slope", "intercept")], rtol=1e-10)


def test_a_3d_isochron(reference):
    data, _ = reference.case("york/isochron3d_UPb4")
    expected = reference.expected["york/isochron3d_UPb4"]["recomputed"]
    one, sigma = np.ones(len(data)), np.column_stack([data["sx"], data["sy"], data["sz"]])
    xy, xz, yz = data["rxy"], data["rxz"], data["ryz"]
    rho = np.moveaxis([[one, xy, xz], [xy, one, yz], [xz, yz, one]], -1, 0)
    line = fit_with_errors(
        data["x"], data["y"], data["z"], covariance=rho * sigma[:, None] * sigma[..., None]
    )

    # y = a + b x and z = A + B x, and their derivatives by the point and the direction.
    (x, y, z), (run, b, big_b) = line.point, line.direction / [1, *line.direction[[0, 0]]]
    by_slopes = np.array([[-b, 1, 0], [-big_b, 0, 1]])
    jacobian = np.block([[by_slopes, -x * by_slopes / run], [0 * by_slopes, by_slopes / run]])[
        [0, 2, 1, 3]
    ]
    assert_allclose([y - b * x, b, z - big_b * x, big_b], expected["par"], rtol=1e-8)
    assert_allclose(jacobian @ line.covariance @ jacobian.T, expected["cov"], rtol=1e-6)
    for key in ("chi2", "dof", "mswd", "chi2_pvalue"):
        assert getattr(line, key) == pytest.approx(expected[key], rel=1e-10)


def test_the_stored_crossings_of_telescope_tracks(reference):
    data = reference.table("tracks/fei4_tracks.csv")
    hits = np.moveaxis(
        [[data[f"{axis}_dut_{i}"] for i in (1, 2, 3)] for axis in "xyz"], (0, 2), (2, 0)
    )
    lines = fitline.fit(hits)
    stored = {
        name: np.column_stack([data[f"{name}_{j}"] for j in range(3)])
        for name in ("offset", "slope")
    }
    assert angle(lines.direction, stored["slope"]).max() < 1e-12
    assert_allclose(lines.crossing([0, 0, 0], [0, 0, 1]).point, stored["offset"], atol=1e-8)
    crossings = fit_with_errors(hits, sigma=50).crossing([0, 0, 0], [0, 0, 1])
    assert_allclose(crossings.point, stored["offset"], atol=1e-8)


def test_it_is_not_turned_by_a_poor_coordinate():
    rng, direction = np.random.default_rng(0), np.array([2, 1, 2]) / 3
    points = np.linspace(-10, 10, 20_000)[:, None] * direction + rng.normal(
        0, [0.2, 0.2, 3], (20_000, 3)
    )
    assert np.degrees(fitline.fit(points).angle_to(direction)) > 5
    assert np.degrees(fit_with_errors(points, sigma=[0.2, 0.2, 3]).angle_to(direction)) < 0.5


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("n", [3, 10])
def test_chi2_has_its_distribution(dims, n):
    rng = np.random.default_rng(0)
    points, covariance = map(
        np.array, zip(*(noisy(rng, n, dims, 0.01) for _ in range(1500)), strict=True)
    )
    assert (
        stats.kstest(fit_with_errors(points, covariance=covariance).chi2_pvalue, "uniform").pvalue
        > 0.001
    )


@given(st.integers(0, 2**32), st.sampled_from([2, 3]), st.sampled_from([4, 9, 80]), st.booleans())
def test_the_line_follows_a_linear_map(seed, dims, n, shared):
    rng = np.random.default_rng(seed)
    points, covariance = noisy(rng, n, dims, 0.03)
    covariance = covariance[0] if shared else covariance
    matrix = np.linalg.qr(rng.normal(size=(dims, dims)))[0] * 10 ** rng.uniform(-6, 6, (dims, 1))
    line = fit_with_errors(points, covariance=covariance)
    mapped = fit_with_errors(points @ matrix.T, covariance=matrix @ covariance @ matrix.T)
    back = np.linalg.solve(matrix, mapped.direction)
    assert angle(back / np.linalg.norm(back), line.direction) < 1e-9
    assert_allclose(np.linalg.solve(matrix, mapped.point), line.point, atol=1e-9)
    assert mapped.chi2 == pytest.approx(line.chi2, rel=1e-7)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("rows", ["shared", 6, 90])
@pytest.mark.parametrize("exact", [False, True])
def test_any_scale_and_offset(dims, rows, exact):
    n = 6 if rows == "shared" else rows
    points = np.round(cloud(n, dims) * 2**16)
    sigma = np.random.default_rng(0).uniform(300, 900, dims if rows == "shared" else (n, dims))
    sigma[..., 0] *= not exact
    line = fit_with_errors(points, sigma=sigma)
    for scale, offset in ((2.0**-900, 0), (2.0**900, 0), (1, 2**40), (1, np.int64(2**62))):
        moved = fit_with_errors(points.astype(int) * scale + offset, sigma=sigma * scale)
        assert_allclose(moved.direction, line.direction, atol=1e-11)
        assert_allclose([moved.chi2, moved.rms / scale], [line.chi2, line.rms], rtol=1e-9)
        assert_allclose(moved.direction_stderr, line.direction_stderr, rtol=1e-8)
    for factor in (1e-100, 1e100):
        scaled = fit_with_errors(points, sigma=sigma * factor, errors="scaled")
        assert_allclose(scaled.covariance, line.covariance * line.mswd, rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("n", [5, 80])
def test_exact_lines_exact_points_and_useless_points(dims, n):
    sigma = np.random.default_rng(0).uniform(0.1, 0.2, (n, dims))
    for direction in [*np.eye(dims), np.arange(1.0, dims + 1)]:
        for errors in (
            sigma,
            sigma[0],
            sigma * (np.arange(dims) > 0),
            sigma[0] * (np.arange(dims) > 0),
        ):
            line = fit_with_errors(np.arange(n)[:, None] * direction + 7, sigma=errors)
            assert line.angle_to(direction) < 1e-14
            assert line.chi2 < 1e-12

    points = cloud(n, dims, noise=0.1)
    for tiny in (0, 1e-9):
        pinned = fit_with_errors(points, sigma=np.vstack([np.full(dims, tiny), sigma[1:]]))
        held = fit_with_errors(points[1:], sigma=sigma[1:], through=points[0])
        assert_allclose([*pinned.direction, pinned.chi2], [*held.direction, held.chi2], rtol=1e-7)
    useless = fit_with_errors(
        np.vstack([points, np.full(dims, 1e9)]), sigma=np.vstack([sigma, np.full(dims, 1e30)])
    )
    assert_allclose(useless.direction, fit_with_errors(points, sigma=sigma).direction, rtol=1e-8)


def test_toward_turns_the_covariance_too():
    points, covariance = noisy(np.random.default_rng(0), 9, 3, 0.05)
    line = fit_with_errors(points, covariance=covariance)
    turned = fit_with_errors(points, covariance=covariance, toward=-line.direction)
    signs = np.repeat([1, -1], 3)
    assert_array_equal(turned.direction, -line.direction)
    assert_allclose(turned.covariance, line.covariance * np.outer(signs, signs))


@pytest.mark.parametrize("sigma", [[1, 1, 1], np.ones((4, 3)) * [[1], [1], [1], [1 + 1e-15]]])
def test_statuses(sigma):
    square = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0.0]]) * 9
    stack = np.stack([cloud(4, scale=50), square, square * 0, square * np.nan])
    lines = fit_with_errors(stack, sigma=sigma, nan_policy="propagate")
    assert lines.status.tolist() == [Status.OK, Status.DISC, Status.COINCIDENT, Status.NONFINITE]
    assert np.isnan(lines.direction[2:]).all()
    with pytest.warns(AmbiguousFitWarning):
        fit_with_errors(square, sigma=sigma)
    with pytest.raises(FitError, match="zero in every row"):
        fit_with_errors(square, sigma=np.multiply(sigma, 0))
    two = fit_with_errors(square[:2], sigma=np.multiply(sigma, [[0.1], [0.2]] * 2)[:2])
    assert (two.chi2, two.dof, np.isnan(two.mswd), np.isfinite(two.covariance).all()) == (
        0,
        0,
        True,
        True,
    )


@pytest.mark.parametrize("n", [9, 3000])
@pytest.mark.parametrize(
    "matrix",
    [
        np.diag([1, -1, 1]),
        [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]],
        [[1, 2, 0], [2, 1, 0], [0, 0, 1]],
        [[0, 0.1, 0], [0.1, 1, 0], [0, 0, 1]],
        [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]],
    ],
)
def test_a_bad_covariance_names_its_row(n, matrix):
    covariance = np.tile(np.eye(3), (2, n, 1, 1))
    covariance[1, n - 2] = matrix
    with pytest.raises(
        ValueError, match=f"symmetric and positive semi-definite.* row {n - 2} of set 1"
    ):
        fit_with_errors(cloud(n), covariance=covariance)
    with pytest.raises(ValueError, match="semi-definite"):
        fit_with_errors(cloud(n), covariance=matrix)
    masked = np.ma.array(cloud(n), mask=np.arange(3 * n) // 3 == n - 2)
    assert fit_with_errors(masked, covariance=covariance[1] / 100).count == n - 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"sigma": 1, "covariance": np.eye(3)}, "exactly one"),
        ({"sigma": [1, 1]}, "3 coordinates"),
        ({"sigma": [1, -1, 1]}, "negative"),
        ({"sigma": [1, np.nan, 1]}, "sigma has a NaN"),
        ({"sigma": np.ones((4, 3))}, "lengths"),
        ({"sigma": np.ones((2, 3))}, "expand_dims"),
        ({"covariance": np.eye(2)}, r"shape \(3, 3\)"),
        ({"sigma": 1, "errors": "analytic"}, "absolute"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit_with_errors(cloud(10).reshape(2, 5, 3), **options)


def test_the_shapes_of_sigma():
    stack, sigma = (
        cloud(60).reshape(10, 6, 3),
        np.random.default_rng(0).uniform(0.01, 0.02, (10, 1, 3)),
    )
    lines = fit_with_errors(stack, sigma=sigma)
    for i in range(10):
        assert_same_lines(lines[i], fit_with_errors(stack[i], sigma=sigma[i, 0]))
    assert_same_lines(fit_with_errors(da.from_array(stack, (3, 6, 3)), sigma=sigma), lines)
    assert_same_lines(fit_with_errors(stack, sigma=0.01), fit_with_errors(stack, sigma=[0.01] * 3))
    sx = np.linspace(0.01, 0.02, 6)
    expected = fit_with_errors(stack, sigma=np.column_stack([sx, sx, 0 * sx]))
    assert_same_lines(fit_with_errors(stack, sigma=(sx, sx, 0)), expected)


def test_shared_errors_work_with_every_selection():
    points, sigma = cloud(50), [0.01, 0.02, 0.03]
    for by, rows in (
        (Rolling(8), np.arange(13, 21)),
        (Neighbors(k=30), np.argsort(np.linalg.norm(points - points[20], axis=1))[:30]),
    ):
        assert_same_lines(
            fit_with_errors(points, sigma=sigma, by=by)[20],
            fit_with_errors(points[rows], sigma=sigma),
        )
    with pytest.raises(ValueError, match="pass indices"):
        fit_with_errors(points, sigma=abs(points), by=Neighbors(k=5))


def test_a_tuple_holds_columns():
    sigma = np.random.default_rng(0).uniform(0.01, 0.1, (3, 3))
    assert_same_lines(
        fit_with_errors(cloud(3), sigma=tuple(sigma.T)),
        fit_with_errors(cloud(3), sigma=sigma.tolist()),
    )
    with pytest.raises(ValueError, match="rows or columns"):
        fit_with_errors(cloud(3), sigma=list(sigma))


@pytest.mark.parametrize("unmeasured", [1e4, 1e6, 1e12])
@pytest.mark.parametrize("sz", [0, 1e-6])
def test_strips_that_each_measure_one_coordinate(unmeasured, sz):
    points = np.arange(9)[:, None] * [0.1, 0.2, 1] + np.random.default_rng(0).normal(
        0, [0.01, 0.01, 0], (9, 3)
    )
    sigma = np.tile([unmeasured, unmeasured, sz], (9, 1))
    sigma[::3, 0] = sigma[1::3, 1] = 0.01
    line = fit_with_errors(points, sigma=sigma)
    parts = [fitline.regress(points[j::3, 2], points[j::3, j]) for j in (0, 1)]
    assert_allclose(
        line.direction[:2] / line.direction[2], [part.slope for part in parts], rtol=1e-7
    )
    assert line.chi2 == pytest.approx(sum(part.rss for part in parts) / 0.01**2)


@pytest.mark.parametrize("seed", range(12))
def test_some_exact_coordinates_in_some_rows(seed):
    rng = np.random.default_rng(seed)
    sigma = np.full((6, 3), 0.1)
    sigma[0, :2] = sigma[1 + seed % 5, seed % 3] = 0
    points = np.arange(6)[:, None] * [1, 2, 3] + rng.normal(0, sigma)
    line, covariance = (
        fit_with_errors(points, sigma=sigma),
        np.eye(3) * (sigma[:, None] ** 2 + 1e-12),
    )
    near = line.direction + rng.normal(size=(500, 3)) * np.logspace(-4, 0, 500)[:, None]
    assert line.chi2 == pytest.approx(chi2_along(line.direction, points, covariance)[0], rel=1e-4)
    assert line.chi2 <= chi2_along(near, points, covariance).min() * (1 + 1e-4)


def test_mostly_exact_points_beside_one_that_was_hardly_measured():
    points = np.array([[0, 0]] * 5 + [[1e300, 0], [1, 1]])
    line = fitline.fit_with_errors(points, sigma=points)
    assert_allclose([*line.direction, line.chi2], [0.5**0.5, 0.5**0.5, 1])


def test_errors_that_defeat_the_search_never_pass_for_a_line():
    points = np.array([[5e-324, 0.1, 3], [1e-3, 3, 100], [100, 2, 1e300]])
    x, y = np.array([[[2, 1e-300, 5e-324]], [[5e-324, 1e30, 1e30]]])
    lines = fitline.fit_with_errors(points, sigma=points, by=fitline.Rolling(3, 2))
    assert np.isfinite(lines.direction[lines.status == fitline.Status.OK]).all()
    fit = fitline.york(x, y, x, y)[0]
    assert np.isnan(fit.slope) == (fit.status is fitline.Status.NOT_CONVERGED)
