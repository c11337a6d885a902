"""Data that could lead a robust fit astray: rounded values, repeated points, bands of pixels."""

import numpy as np
import pytest

import fitline
from clouds import cloud


def slope(line):
    return line.direction[..., 1] / line.direction[..., 0]


@pytest.mark.parametrize("step", [0.1, 0.5, 1, 60])
@pytest.mark.parametrize("strays", [0, 8])
def test_rounding_is_noise_whatever_the_step_of_x(step, strays):
    i = np.arange(100)
    y = np.round(0.013 * i + 0.1)
    y[5 : 5 + 12 * strays : 12] = np.random.default_rng(0).uniform(5, 9, strays)
    line = fitline.fit_robust(i * step, y)
    assert slope(line) * step == pytest.approx(0.013, rel=0.1)
    assert line.count == 100 - strays
    assert line.direction_stderr > 0


def test_rounded_noisy_readings_at_irregular_x():
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 200, 200))
    y = np.round(19.5 + 0.006 * x + rng.normal(0, 0.2, (300, 200)))
    assert (slope(fitline.fit_robust(x, y)) > 0).all()
    z = np.full(200, 3)
    assert (slope(fitline.fit_robust(x, y, z)) > 0).all()


def test_three_evenly_spaced_levels_are_rounding():
    y = np.round(np.random.default_rng(0).normal(20, 0.4, 200))
    assert fitline.fit_robust(np.arange(200) / 7, y.astype("f4") / 10).count == 200


@pytest.mark.parametrize("step", [1, 60])
@pytest.mark.parametrize("rise", [0, 0.5])
def test_dropouts_are_outliers_whatever_the_step_of_x(step, rise):
    x = np.arange(100) * step
    good = np.arange(100) % 10 != 3
    line = fitline.fit_robust(x, rise * x + np.where(good, 20, 0.3))
    assert ((line.weights > 0) == good).all()


@pytest.mark.parametrize("n", [20, 200, 5000])
@pytest.mark.parametrize("places", [[[9, -4]], [[9, -4], [-3, 7]]])
@pytest.mark.parametrize("share", [0.4, 0.7])
def test_a_repeated_point_does_not_capture_the_line(n, places, share):
    """A scanner reports each missing return as one and the same point."""
    points = np.random.default_rng(0).normal(size=(40, n, 2)) * 0.02
    points[..., 0] += np.linspace(-1, 1, n)
    missing = np.arange(n) % 10 < 10 * share
    points[:, missing] = np.resize(places, (missing.sum(), 2))
    assert np.mean(fitline.fit_robust(points).angle_to([1, 0]) > np.radians(3)) < 0.06


def test_a_repeated_point_on_the_line_does_not_shrink_the_scale():
    points = cloud(100, 2)
    line = fitline.fit_robust(np.vstack([points, np.tile(fitline.fit(points).point, (400, 1))]))
    assert line.scale == pytest.approx(0.01, rel=0.25)


@pytest.mark.parametrize(("width", "threshold"), [(2, 0.6), (3, 1.1), (4, 1.6)])
@pytest.mark.parametrize("strays", [0, 20])
def test_ransac_finds_a_line_that_holds_every_pixel(width, threshold, strays):
    band = [[i, j] for i in range(30) for j in range(width)]
    for seed in range(10):
        points = np.vstack([band, np.random.default_rng(seed).uniform(10, 40, (strays, 2))])
        assert fitline.ransac(points, threshold=threshold, rng=seed).count == 30 * width


@pytest.mark.parametrize("n", [8, 30, 90, 1000, 5000])
@pytest.mark.parametrize("dims", [2, 3])
def test_ransac_holds_as_many_points_as_least_squares(n, dims):
    points = np.stack([cloud(n, dims, noise=0.05, seed=seed) for seed in range(100)])
    lines = fitline.ransac(points, threshold=0.08)
    held = (fitline.fit(points).distance(points) <= 0.08).sum(axis=1)
    assert (lines.count >= held).all()
    of_inliers = lines.angle_to(fitline.fit(points, weights=lines.inliers)) < 1e-12
    assert (of_inliers | (lines.angle_to(fitline.fit(points)) < 1e-12)).all()
    assert (lines.inliers == (lines.distance(points) <= 0.08)).all()
