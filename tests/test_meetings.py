"""A line's covariance and polar form, and where lines cross and meet."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares

import fitline
from clouds import cloud
from fitline import FitError, Line, Segments, Status, fit, fit_with_errors, meet

FITS = {
    "fit": fit,
    "through": lambda p: fit(p, through=p[..., 0, :] + 0.01),
    "l1, turned": lambda p: fitline.fit_robust(p, loss="l1", toward=-fit(p).direction),
    "ransac": lambda p: fitline.ransac(p, threshold=0.05),
    "errors": lambda p: fit_with_errors(p, sigma=0.01 + abs(np.sin(99 * p)) / 50),
}


def propagated(figure, *lines):
    """The covariance of figure(*lines), from central differences."""
    total = 0
    for i, line in enumerate(lines):
        state, slopes = np.append(line.point, line.direction), []
        for step in 1e-6 * np.eye(len(state)):
            ends = (Line.along(*np.split(state + sign * step, 2)) for sign in (1, -1))
            after, before = (np.array(figure(*lines[:i], end, *lines[i + 1 :])) for end in ends)
            slopes.append((after - before) / 2e-6)
        total = total + np.transpose(slopes) @ line.covariance @ slopes
    return total


def assert_covariances(got, expected):
    assert_allclose(got, expected, rtol=0, atol=1e-6 * abs(expected).max())


def tracks(shape, dims, n=6, seed=0):
    """Noisy points on lines that fan out from (1, 2, 3)."""
    rng = np.random.default_rng(seed)
    directions = rng.normal(size=(*shape, 1, dims))
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    along = np.linspace(1, 3, n)[:, None] * rng.uniform(1, 3, (*shape, 1, 1))
    return along * directions + rng.normal(0, 0.01, (*shape, n, dims)) + np.arange(1, dims + 1)


@pytest.mark.parametrize("call", FITS)
@pytest.mark.parametrize("dims", [2, 3])
def test_covariances_follow_from_the_line_s(call, dims):
    line = FITS[call](cloud(20, dims, offset=2))
    covariance, axes = line.covariance, line.axes
    assert_array_equal(covariance, covariance.T)
    assert_allclose(np.diag(axes @ covariance[dims:, dims:] @ axes.T)[1:], line.direction_stderr**2)
    assert_allclose(covariance @ np.tile(line.direction, 2), 0, atol=1e-18)

    place, normal = np.full(dims, 4.0), np.arange(1.0, dims + 1)
    crossing = line.crossing(place, normal)
    assert_allclose(
        [line.distance(crossing.point), (crossing.point - place) @ normal], 0, atol=1e-13
    )
    assert_covariances(
        crossing.covariance, propagated(lambda a: a.crossing(place, normal).point, line)
    )
    if dims == 2:
        assert_covariances(line.polar_covariance, propagated(lambda a: a.polar, line))
        other = fit(cloud(9, 2, seed=5))
        corner = line.intersection(other)
        assert_allclose([line.distance(corner.point), other.distance(corner.point)], 0, atol=1e-13)
        assert_covariances(
            corner.covariance, propagated(lambda a, b: a.intersection(b).point, line, other)
        )
        assert_allclose(meet([line, other]).point, corner.point)
        assert_covariances(meet([line, other]).covariance, corner.covariance)


@pytest.mark.parametrize(
    "call",
    [
        fitline.regress,
        lambda x, y: fitline.regress(x, -9 * y, method="orthogonal", errors="jackknife"),
        lambda x, y: fitline.regress(x, y, method="x_on_y", through=(0, 0)),
        lambda x, y: fitline.york(x, y, 0.01 * x, 0.02),
    ],
)
def test_a_regression_as_a_line(call):
    x, y = cloud(15, 2, offset=3).T
    regression = call(x, y)
    line = regression.line
    assert type(line) is Line
    assert (line.count, line.status) == (15, Status.OK)
    assert_allclose(line.distance(x, regression.predict(x)), 0, atol=1e-14)

    def coefficients(a):
        return a.direction[1] / a.direction[0], a.crossing([0, 0], [1, 0]).point[1]

    assert_covariances(propagated(coefficients, line), regression.covariance)


def test_a_regression_s_line_has_its_spreads_and_keys():
    points, labels = cloud(30, 2), np.arange(30) % 3
    lines = fitline.regress(*points.T, by=labels).line
    assert_array_equal(lines.keys, [0, 1, 2])
    offsets = (points[::3] - lines.point[0]) @ lines.axes[0].T
    assert_allclose(lines.spread[0], np.sqrt(np.mean(offsets**2, axis=0)))
    assert_allclose(fitline.regress(*points.T, method="orthogonal").line.spread, fit(points).spread)


@given(*[st.integers(-9, 9)] * 4)
def test_polar_form_and_signed_distance(x, y, run, rise):
    rise += run == rise == 0
    line, turned = (Line.along([x, y], [sign * run, sign * rise]) for sign in (1, -1))
    rho, theta = line.polar
    assert (rho >= 0, -np.pi < theta <= np.pi, turned.polar) == (True, True, (rho, theta))
    assert_allclose(line.at([-5, 5]) @ [np.cos(theta), np.sin(theta)], rho, atol=1e-13)
    left = np.array([x - rise, y + run])
    assert line.signed_distance(left) == pytest.approx(np.hypot(run, rise))
    assert_allclose(turned.signed_distance([left, left]), -np.hypot(run, rise))


def test_figures_of_the_plane_are_refused_in_space():
    line = fit(cloud(9))
    assert not hasattr(line, "polar")
    assert not hasattr(line, "polar_covariance")
    with pytest.raises(ValueError, match="use meet"):
        line.intersection(line)
    with pytest.raises(ValueError, match="no sides"):
        line.signed_distance(cloud(9))


def generalised_meeting(lines, weighed):
    """The point of least chi² by SciPy, and the inverse of the normal matrix there."""
    across = lines.axes[:, 1:]

    def residuals(point):
        offsets = across @ (point - lines.point)[..., None]
        t = ((point - lines.point) * lines.direction).sum(1)[:, None, None]
        carry = np.concatenate([across, t * across], axis=2)
        root = np.linalg.cholesky(carry @ lines.covariance @ carry.swapaxes(1, 2))
        return (np.linalg.solve(root, offsets) if weighed else offsets).ravel()

    start = np.arange(1.0, across.shape[-1] + 1)
    found = least_squares(residuals, start, "3-point", xtol=1e-15, ftol=None, gtol=None)
    return found.x, np.linalg.inv(found.jac.T @ found.jac)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("count", [3, 8, 150])
def test_meet_is_generalised_least_squares(dims, count):
    points = tracks((count,), dims)
    for lines in (FITS["errors"](points), fit(points)):
        vertex, (point, covariance) = meet(lines), generalised_meeting(lines, True)
        assert_allclose(vertex.point, point, atol=1e-4 * np.sqrt(covariance.max()))
        assert (vertex.count, vertex.rms) == (
            count,
            pytest.approx(np.sqrt(np.mean(lines.distance(vertex.point) ** 2))),
        )
        caution = 1 if hasattr(lines, "chi2") else (count * (dims - 1) / dims) ** (3 / 4**2)
        assert_allclose(vertex.covariance, caution * covariance, atol=1e-2 * covariance.max())

    bare = Line.along(lines.point, lines.direction)
    point, inverse = generalised_meeting(lines, False)
    scatter = (bare.distance(point) ** 2).sum() / (count * (dims - 1) - dims)
    for vertex in (meet(bare), meet([bare[0], *lines[1:]])):
        assert_allclose(vertex.point, point)
        assert_allclose(vertex.covariance, scatter * inverse)


@pytest.mark.parametrize("dims", [2, 3])
def test_many_meetings(dims):
    lines = FITS["errors"](tracks((11, 5), dims))
    flat = FITS["errors"](tracks((11, 5), dims).reshape(55, 6, dims))
    shuffle, labels = np.random.default_rng(0).permutation(55), np.repeat(list("abcdefghijk"), 5)
    one_by_one = [meet(event) for event in lines]
    for vertices in (
        meet(lines),
        meet([lines[:, i] for i in range(5)]),
        meet(flat, by=Segments(np.arange(0, 56, 5))),
        meet(flat[shuffle], by=pd.Series(labels[shuffle])),
    ):
        assert_allclose(vertices.point, [vertex.point for vertex in one_by_one], atol=1e-6)
        assert_allclose(
            vertices.covariance, [vertex.covariance for vertex in one_by_one], rtol=1e-4
        )
    table = pd.DataFrame(vertices.to_dict())
    assert table.key.tolist() == list("abcdefghijk")
    assert_array_equal(table.covariance_xy, vertices.covariance[:, 0, 1])

    ragged = meet(flat, by=Segments([0, 0, 1, 3, 55]))
    assert ragged.status.tolist() == [Status.TOO_FEW, Status.TOO_FEW, Status.OK, Status.OK]
    assert_allclose(ragged.point[2:], [meet(flat[1:3]).point, meet(flat[3:]).point])


def test_meetings_keep_named_dimensions():
    events = xr.DataArray(
        tracks((4, 3), 3),
        {"event": [5, 6, 7, 8], "track": list("abc")},
        ("event", "track", "hit", "axis"),
    )
    lines = fit(events)
    assert dict(meet(lines).to_xarray().sizes) == {"event": 4}
    assert lines.crossing([0, 0, 0], [0, 0, 1]).to_xarray().point_x.dims == ("event", "track")
    with pytest.raises(ValueError, match="align"):
        meet([lines[:, 0], lines[::-1, 1]])


def test_failed_fits_are_left_out_and_exact_lines_prevail():
    points = tracks((5,), 2)
    points[0] = 0
    lines = fit(points)
    assert_allclose(meet(lines).point, meet(lines[1:]).point)
    assert meet(lines).count == 4
    assert lines.crossing([0, 0], [1, 0]).status.tolist() == [Status.COINCIDENT, 0, 0, 0, 0]
    assert lines[1].intersection(lines[:1]).status == [Status.COINCIDENT]
    with pytest.raises(FitError, match="too few lines"):
        meet(lines[:2])

    points[0] = np.arange(2, 8)[:, None] * [3, 4] + [1, 2]
    assert fit(points[0]).distance(meet(fit(points)).point) < 1e-13
    exact = np.arange(6)[:, None] * np.array([[[1, 2]], [[3, -1]], [[0, 1]]]) + [1, 2]
    assert_allclose(meet(fit(exact)).point, [1, 2])


@pytest.mark.parametrize("direction", [[1, 0], [3, 7], [0, 0, 1], [1, 2, 3], [1, 1, 1e-8]])
def test_parallel_lines(direction):
    dims = len(direction)
    starts = np.random.default_rng(0).integers(-9, 9, (2, 3, 1, dims))
    points = starts + np.arange(5)[:, None] * np.array(direction, float)
    points[1] = tracks((3,), dims, 5)
    lines = (
        fit(points)
        if direction[-1] != 1e-8
        else Line.along(points[:, :, 0], np.where([[[0]], [[1]]], starts[:, :, 0], direction))
    )
    normal = np.array([direction[1], -direction[0], 0][:dims]) if direction[0] else [1, 0, 0]
    many = [meet(lines), lines[:, 0].crossing(points[0, 0, 0], normal)]
    many += [lines[:, 0].intersection(lines[:, 1])] if dims == 2 else []
    for meetings in many:
        assert meetings.status.tolist() == [Status.PARALLEL, Status.OK]
        assert np.isnan(meetings.point).all(axis=1).tolist() == [True, False]
        assert np.isnan(meetings.covariance[0]).all()
    with pytest.raises(FitError, match="3 lines are parallel"):
        meet(lines[0])
    with pytest.raises(FitError, match="lies in it"):
        lines[0, 0].crossing(points[0, 0, 0], normal)


@pytest.mark.parametrize("dims", [2, 3])
def test_map_coordinates_and_far_scales_change_nothing(dims):
    points, offset = (
        np.round(tracks((4,), dims) * 2**12) / 2**12,
        np.array([612_344, 5_432_108, 249])[:dims],
    )
    normal, sigma = np.ones(dims), [0.01, 0.02, 0.03][:dims]
    for call in (fit, lambda p: fit_with_errors(p, sigma=sigma)):
        near, far = ([call(track + shift) for track in points] for shift in (0, offset))
        pairs = [
            (meet(near), meet(far)),
            (near[0].crossing(0 * offset, normal), far[0].crossing(offset, normal)),
        ]
        pairs += [(near[0].intersection(near[1]), far[0].intersection(far[1]))] if dims == 2 else []
        for here, there in pairs:
            assert (
                abs(there.point - offset - here.point) <= np.spacing(offset * 2.0) + 1e-13
            ).all()
            assert_allclose(there.covariance, here.covariance, rtol=1e-9)
    for scale in (2.0**-900, 2.0**900):
        assert_allclose(
            meet(fit(points * scale)).point / scale, meet(fit(points)).point, rtol=1e-12
        )


def test_nearly_parallel_lines_keep_their_digits():
    rise = 1 + 2.0**-30
    lines = Line.along([[0, 0, 0], [0, -1, 0]], [[1, 1, 0], [1, rise, 0]])
    exact = float(1 / (Fraction(rise) - 1))
    assert_allclose(meet(lines).point, [exact, exact, 0], rtol=1e-6, atol=1e-6)


def test_planes_broadcast_against_lines():
    lines, heights = fit(tracks((5,), 3)), np.array([[0.0], [7]])
    crossings = lines.crossing((0, 0, heights), [0, 0, 2])
    assert crossings.shape == (2, 5)
    assert_array_equal(crossings.point[..., 2], np.repeat(heights, 5, axis=1))
    assert_allclose(crossings[1, 3].covariance, lines[3].crossing([0, 0, 7], [0, 0, 1]).covariance)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a.crossing([0, 0, 0], [0, 0, 0]), "normal must be finite and not zero"),
        (lambda a: a.crossing([0, np.nan, 0], [0, 0, 1]), "point must be finite"),
        (lambda a: a.crossing([0, 0], [0, 1]), "3 coordinates"),
        (lambda a: a.crossing(np.zeros((2, 3)), [0, 0, 1]), "broadcast"),
        (lambda a: a.intersection(3), "must be a Line"),
        (lambda a: meet(a.point), "list of Lines"),
        (lambda a: meet([]), "list of Lines"),
        (lambda a: meet(a[0]), "too few lines"),
        (lambda a: meet([a[0], fit(cloud(5, 2))]), "number of coordinates"),
        (lambda a: meet([a, a[:2]]), "shape"),
        (lambda a: meet(list(a), by=[0] * 5), "one call"),
        (lambda a: meet(a, by=[0, 1]), "label"),
        (lambda a: meet(a, by=fitline.Rolling(2)), "labels or Segments"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(fit(tracks((5,), 3)))


@pytest.mark.parametrize(("count", "spread"), [(20, 0.01), (50, 0.02), (10, 0.005)])
def test_a_narrow_bundle_s_vertex_is_not_drawn_toward_its_hits(count, spread):
    rng, sigma = np.random.default_rng(0), [0.05, 0.05, 0]
    slopes = rng.normal([0, 0, 1], [spread, spread, 0], (1500, count, 1, 3))
    hits = np.linspace(10, 40, 4)[:, None] * slopes + rng.normal(0, sigma, (1500, count, 4, 3))
    vertices = meet(fit_with_errors(hits, sigma=sigma))
    assert np.mean(vertices.point[:, 2] ** 2 < 1.96**2 * vertices.covariance[:, 2, 2]) > 0.91
    assert (vertices.status == Status.OK).all()


def test_axes_of_very_different_scales_are_not_parallel():
    frequency = np.linspace(4e14, 8e14, 8)
    line = fitline.regress(frequency, 4e-15 * frequency - 2).line
    assert line.crossing([0, 0], [0, 1]).point[0] == pytest.approx(5e14)


def test_what_the_data_says_is_heard():
    assert not hasattr(fitline.regress(pd.date_range("2020", periods=3), [1, 2, 4]), "line")
    frame = pd.DataFrame(cloud(8, 2), columns=["x", "y"])
    lines = fit(frame, by=list("aabbccdd"))
    events = pd.DataFrame({"run": 1, "event": [1, 1, 2, 2]}, list("abcd"))
    assert meet(lines, by=events).count.tolist() == [2, 2]
    for call in (
        lambda: meet(lines, by=events[::-1]),
        lambda: meet(lines, by=events.event[::-1]),
        lambda: meet([fit(cloud(5, 2)), fit(frame), fit(frame[["y", "x"]])]),
        lambda: Line.along(frame, frame[["y", "x"]]),
        lambda: fit_with_errors(frame, covariance=pd.DataFrame(np.eye(2), ["y", "x"], ["x", "y"])),
    ):
        with pytest.raises(ValueError, match="by position"):
            call()


def test_a_point_beyond_the_range_of_a_double_is_none():
    lines = fitline.Line.along([[[0, 0], [0, 1e300]]], [[[1, 0], [1, -1e-10]]])
    for meeting in (fitline.meet(lines), lines[:, 0].intersection(lines[:, 1])):
        assert meeting.status.tolist() == [fitline.Status.PARALLEL]
        assert np.isnan(meeting.point).all()
