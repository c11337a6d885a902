"""The quick part of the study in calibration.py, and that tests agree with intervals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import fitline
from calibration import cases, run
from fitline import FitError, Status

TRIALS = 2000
MARGIN = 3 * np.sqrt(0.09 * 0.91 / TRIALS)  # three standard errors of a measured coverage
QUICK = [case for case in cases((3, 4, 6, 10, 30)) if case.weights == case.through]


@pytest.mark.parametrize("figure", dict.fromkeys(case.figure for case in QUICK))
def test_intervals_cover_and_are_not_too_wide(figure):
    for case in QUICK:
        if case.figure == figure and case.method not in ("cauchy", "fair", "l12"):
            coverage, width = run(case, TRIALS)
            published = figure == "theil_sen, slope" and case.n < 5  # Sen's formula falls short
            assert coverage >= 0.91 - MARGIN or published, case
            assert case.n < 30 or width <= 1.3 * (1 + 3 / np.sqrt(TRIALS)), case


def tracks(count, n, noise):
    points = np.random.default_rng(0).normal(size=(count, n, len(noise))) * noise
    points[..., 0] += np.linspace(-1, 1, n)
    return points


@pytest.mark.parametrize(
    ("call", "n", "noise"),
    [
        *((fitline.fit, n, [0.01, 0.01, z]) for n in (3, 4, 6, 10) for z in (0.01, 0.001)),
        (fitline.fit_robust, 200, [0.5, 0.5]),
        (fitline.fit_robust, 200, [0.01, 0.01, 0.001]),
        (lambda p: fitline.ransac(p, threshold=0.015), 200, [0.01, 0.01]),
        (lambda p: fitline.ransac(p, threshold=0.02), 200, [0.01, 0.01]),
    ],
)
def test_the_direction_s_error(call, n, noise):
    lines = call(tracks(4000 if n < 100 else 1500, n, noise))
    covered = abs(lines.axes[:, 1:, 0]) <= stats.t.ppf(0.975, n - 2) * lines.direction_stderr
    assert covered.mean(axis=0).min() > 0.91


def test_robust_errors_among_outliers():
    points = tracks(1500, 100, [0.01, 0.01, 0.01])
    points[:, ::4] = np.random.default_rng(1).uniform(-1, 1, (1500, 25, 3))
    for lines in (fitline.fit_robust(points), fitline.ransac(points, threshold=0.03)):
        ratios = abs(lines.axes[:, 1:, 0]) / (1.99 * lines.direction_stderr)
        assert (ratios <= 1).mean(axis=0).min() > 0.91
        assert np.quantile(ratios, 0.95, axis=0).min() > 1 / 1.3


def test_york_where_the_errors_exceed_the_spread():
    true, dx, dy = np.random.default_rng(0).normal(size=(3, 1500, 200))
    low, high = fitline.york(true + 1.5 * dx, 1.5 * true + 1.5 * dy, 1.5, 1.5).confint().slope
    assert np.mean((low < 1.5) & (high > 1.5)) > 0.91


def test_york_s_limits_turn_with_the_axes():
    rng = np.random.default_rng(0)
    true, sx, sy = np.linspace(0, 5, 20), *rng.uniform(0.3, 1, (2, 20))
    x, y = true + sx * rng.normal(size=20), 2 * true + sy * rng.normal(size=20)
    fit, swapped = fitline.york(x, y, sx, sy, rho=0.3), fitline.york(y, x, sy, sx, rho=0.3)
    assert_allclose(fit.inverse().confint(), swapped.confint(), rtol=1e-9)
    assert_allclose(np.reciprocal(fit.confint().slope[::-1]), swapped.confint().slope, rtol=1e-9)


@pytest.mark.parametrize(
    "method", ["y_on_x", "x_on_y", "orthogonal", "deming", "reduced_major_axis", "york"]
)
@pytest.mark.parametrize("signal", [0, 0.5, 2])
def test_a_test_rejects_exactly_where_its_interval_excludes(method, signal):
    x, y, true = np.random.default_rng(0).normal(size=(3, 1000, 15))
    x, y = x + signal * true + 1, y - signal * true
    if method == "york":
        fits = fitline.york(x, y, 1, 1)
    else:
        fits = fitline.regress(
            x, y, method=method, variance_ratio=3 if method == "deming" else None
        )
    for level in (0.5, 0.95):
        for name, (low, high) in fits.confint(level)._asdict().items():
            for hypothesis in (-30, -2, -1, -0.2, 0, 0.2, 1, 30):
                pvalue = fits.test(**{name: hypothesis}).pvalue
                assert np.isfinite(pvalue).all()
                excluded = (low > hypothesis) | (high < hypothesis)
                assert ((pvalue < 1 - level) == excluded).all(), (name, level, hypothesis)


def test_a_prediction_band_needs_the_new_point_s_weight():
    x, y, weights = [0, 1, 2, 3], [10, 180, 150, 390], np.array([0.5, 1, 1, 1.5])
    for fit in (
        fitline.regress(x, y, weights=weights),
        fitline.Moments(x, y, weights=weights).regress(),
    ):
        with pytest.raises(ValueError, match="pass weights"):
            fit.prediction_band(np.array([1.5]))
        scaled = fitline.regress(x, y, weights=1e-4 * weights).prediction_band(1.5, weights=1e-4)
        assert_allclose(fit.prediction_band(1.5, weights=1), scaled)
    chosen = fitline.regress(x, y, weights=weights > 0.5)
    assert_allclose(chosen.prediction_band(1.5), fitline.regress(x[1:], y[1:]).prediction_band(1.5))


def test_one_york_group_without_errors_spares_the_others():
    y, sy = [1, 2, 3.1, 4, 5, 6.2], np.repeat([0.1, 0], 3)
    fits = fitline.york(np.arange(6), y, 0, sy, by=sy == 0)
    assert fits.slope[0] == pytest.approx(1.05)
    assert fits.status.tolist() == [Status.OK, Status.NO_ERRORS]
    with pytest.raises(FitError, match="zero in every row"):
        fitline.york(np.arange(6), y, 0, 0)
