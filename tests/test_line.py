"""The fields and methods of `Line`, and the options of `fit`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from exact import check_line
from fitline import Status

both_dims = pytest.mark.parametrize("dims", [2, 3])


def test_q_is_the_paper_s_form_4_7():
    points = cloud(12, noise=0.3, offset=2)
    q = fitline.fit(points).q
    for a in np.random.default_rng(0).normal(size=(10, 3)):
        crosses = np.cross(points, a)
        form = (
            sum(c @ c for c in crosses) / 12 - sum(c @ d for c in crosses for d in crosses) / 12**2
        )
        assert a @ q @ a == pytest.approx(form, rel=1e-12)


def test_moment_is_the_paper_s_formula_4_5():
    points = cloud(12, noise=0.3, offset=2)
    line = fitline.fit(points)
    assert_allclose(line.moment, np.cross(points, line.direction).mean(axis=0), atol=1e-14)
    assert fitline.fit([0, 1], [2, 2]).moment == -2


@both_dims
def test_axes_and_spreads_are_those_of_the_svd(dims):
    points = cloud(200, dims, noise=0.1) * [3, 2, 1][:dims]
    line = fitline.fit(points)
    _, singular, axes = np.linalg.svd(points - points.mean(axis=0))
    assert_allclose(line.spread, singular / np.sqrt(200), rtol=1e-13)
    assert_allclose(np.abs(line.axes @ axes.T), np.eye(dims), atol=1e-13)
    assert np.linalg.det(line.axes) == pytest.approx(1)
    assert_array_equal(line.axes[0], line.direction)
    assert_allclose(line.axes @ line.q @ line.axes.T, np.diag(line.q_eigenvalues), atol=1e-14)
    assert line.q_eigenvalues[0] == pytest.approx(line.rms**2)
    assert line.linearity == pytest.approx(1 - (singular[1] / singular[0]) ** 2)


@pytest.mark.parametrize("through", [None, (0, 0, 0)])
def test_direction_stderr_matches_a_simulation(through):
    rng = np.random.default_rng(1)
    points = np.linspace(-1, 1, 40)[:, None] * [1, 0, 0] + rng.normal(size=(20_000, 40, 3)) * [
        0.1,
        0.1,
        0.02,
    ]
    lines = fitline.fit(points, through=through)
    predicted = np.sqrt((lines.direction_stderr**2).mean(axis=0))
    assert_allclose(predicted, lines.direction[:, 1:].std(axis=0), rtol=0.03)


def test_two_points_leave_no_rms_and_no_stderr():
    line = fitline.fit(cloud(2))
    assert line.rms == 0
    assert line.linearity == 1
    assert np.isnan(line.direction_stderr).all()


def test_the_sign_of_the_direction():
    points = np.array([[np.nan, 0], [0, 0], [1, -3], [2, -6], [-50, 150]])
    options = {"nan_policy": "omit", "weights": [1, 1, 1, 1, 0]}
    up = np.array([-1, 3]) / np.sqrt(10)
    assert_allclose(fitline.fit(points, **options).direction, up)
    assert_allclose(fitline.fit(points, toward=[1, 0], **options).direction, -up)
    assert_allclose(fitline.fit(points, toward="last", **options).direction, -up)
    assert_allclose(
        fitline.fit(np.stack([points] * 2), toward=[[1, 0], [0, 1]], **options).direction, [-up, up]
    )


def test_whole_weights_act_as_repeated_rows():
    points, weights = cloud(30), np.arange(30) % 4
    weighted, repeated = (
        fitline.fit(points, weights=weights),
        fitline.fit(np.repeat(points, weights, axis=0)),
    )
    assert_allclose(weighted.q, repeated.q, rtol=1e-13)
    assert weighted.count == np.count_nonzero(weights)


def test_through():
    points = cloud(30, offset=1)
    line = fitline.fit(points, through=[1, 2, 3])
    assert_array_equal(line.point, [1, 2, 3])
    assert line.rms == pytest.approx(np.sqrt(np.mean(line.distance(points) ** 2)))
    assert_allclose(fitline.fit([[3, 4]], through=(0, 0)).direction, [0.6, 0.8])
    each = fitline.fit(np.stack([points] * 11), through=points[:11])
    check_line(each[10], points, through=points[10])


@pytest.mark.parametrize(
    ("points", "status"),
    [
        ([[1, 0], [0, 1], [-1, 0], [0, -1]], Status.DISC),
        ([[1, 0, 5], [0, 1, 5], [-1, 0, 5], [0, -1, 5]], Status.DISC),
        (np.vstack([np.eye(3), -np.eye(3)]), Status.BALL),
    ],
)
def test_discs_and_balls_warn_and_give_an_optimal_line(points, status):
    with pytest.warns(fitline.AmbiguousFitWarning, match=status.name.lower()) as caught:
        line = fitline.fit(points)
    assert caught[0].filename == __file__
    assert line.status is status
    assert np.mean(line.distance(points) ** 2) == pytest.approx(np.linalg.eigvalsh(line.q)[0])


@pytest.mark.parametrize(("gap", "status"), [(5e-13, Status.DISC), (2e-12, Status.OK)])
def test_the_gap_that_makes_a_disc(gap, status):
    a = np.sqrt(1 + gap)
    assert fitline.fit([[[a, 0], [0, 1], [-a, 0], [0, -1]]]).status[0] == status


@both_dims
@pytest.mark.parametrize("n", [1, 5, 8, 2500, 140_000])
def test_per_point_methods(dims, n):
    line = fitline.fit(cloud(20, dims, offset=3))
    points = cloud(n, dims, noise=1, seed=1)
    t = (points - line.point) @ line.direction
    foot = line.point + t[:, None] * line.direction
    assert_allclose(line.coordinate(points), t, atol=1e-14)
    assert_allclose(line.project(*points.T), foot, atol=1e-14)
    assert_allclose(line.at(t), foot, atol=1e-14)
    assert_allclose(line.distance(points), np.linalg.norm(points - foot, axis=1), atol=1e-14)
    assert_allclose(line.endpoints(points), foot[[t.argmin(), t.argmax()]], atol=1e-14)


def test_methods_take_one_point():
    line = fitline.fit([[0, 0], [2, 0]])
    assert line.distance([5, 3]) == 3
    assert line.coordinate((5, 3)) == 4
    assert_array_equal(line.project([5, 3]), [5, 0])
    assert_array_equal(line.at(2), [3, 0])


def test_methods_skip_masked_rows():
    line = fitline.fit([[0, 0], [2, 0]])
    points = np.ma.masked_equal([[1, 1], [99, 1], [3, -2], [np.nan, 0]], 99)
    assert_array_equal(line.distance(points), [1, np.nan, 2, np.nan])
    assert_array_equal(line.endpoints(points), [[1, 0], [3, 0]])


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e300, 0), (1, 5e6)])
def test_distances_keep_their_digits(scale, offset):
    points = cloud(100, noise=1e-5, scale=scale, offset=offset)
    line = fitline.fit(points)
    assert np.sqrt(np.mean((line.distance(points) / line.rms) ** 2)) == pytest.approx(1, rel=1e-7)


def test_angles():
    line = fitline.fit([[0, 0, 0], [1, 0, 0]])
    assert line.angle_to([-1e200, 1e200, 0]) == pytest.approx(np.pi / 4)
    assert line.angle_to([-1, 1, 0], directed=True) == pytest.approx(3 * np.pi / 4)
    assert line.angle_to(fitline.fit([[0, 0, 0], [1, 1e-12, 0]])) == pytest.approx(
        1e-12, rel=1e-12, abs=0
    )


def test_closest_points():
    line = fitline.fit([[0, 0, 0], [2, 0, 0]])
    assert_allclose(
        line.closest_points(fitline.fit([[4, 1, 2], [5, 2, 2]])), [[3, 0, 0], [3, 0, 2]], atol=1e-15
    )
    assert_allclose(
        line.closest_points(fitline.fit([[4, 1, 2], [5, 1, 2]])), [[1, 0, 0], [1, 1, 2]]
    )
    crossing = fitline.fit([[0, 0], [1, 1]]).closest_points(fitline.fit([[4, 0], [3, 1]]))
    assert_allclose(crossing, [[2, 2], [2, 2]])


def test_results_are_immutable_and_independent_of_the_input():
    points = cloud(10)
    for line in (fitline.fit(points), fitline.fit(points[None])):
        before = line.point.copy()
        with pytest.raises(AttributeError):
            line.direction = None
        with pytest.raises(AttributeError):
            line.colour = "red"
        for field in (line.direction, line.point, line.spread):
            assert not np.shares_memory(field, points)
            with pytest.raises(ValueError, match="read-only"):
                field[0] = 0
        assert_array_equal(line.point, before)


def test_printing(capsys):
    line = fitline.fit([[0, 0], [6, 8]])
    assert repr(line) == "Line(point=[3, 4], direction=[0.6, 0.8], rms=0, count=2, status=OK)"
    assert repr(fitline.fit(np.zeros((2, 3, 2)))) == "<Line: fits of shape (2,), 2 COINCIDENT>"
    fitline.show_config()
    assert "instruction set" in capsys.readouterr().out


def test_a_line_that_was_not_fitted():
    line = fitline.Line.along([1, 2, 3], [0, 3e200, -4e200])
    assert_allclose([*line.point, *line.direction], [1, 2, 3, 0, 0.6, -0.8])
    assert (line.distance([3, 2, 3]), line.count, line.status) == (2, 0, fitline.Status.OK)
    assert np.isnan([line.rms, line.linearity, *line.direction_stderr]).all()
    lines = fitline.Line.along([0, 0], [[[1, 0], [0, 2]]])
    assert_allclose(lines.distance([3, 4]), [[4, 3]])
    for point, direction in [([0, 0], [0, 0]), ([0, np.nan], [1, 0]), ([0, 0], [1, 0, 0])]:
        with pytest.raises(ValueError, match=r"point|direction"):
            fitline.Line.along(point, direction)
