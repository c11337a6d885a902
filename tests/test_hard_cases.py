import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fitline
from exact import EPS
from hard_cases import CASES


def case(name):
    return CASES[name]["input"], CASES[name]["expected"]


def check(line, expected, order=slice(None)):
    assert line.status.name == expected["status"].upper()
    floor = 8 * EPS * line.spread[0]
    assert_allclose(line.centroid, np.array(expected["centroid"])[order], rtol=2 * EPS, atol=floor)
    assert_allclose(line.rms, expected["rms_distance"], rtol=1e-10, atol=floor)
    if "eigenvalues" in expected:
        assert_allclose(line.spread, np.sqrt(expected["eigenvalues"]), rtol=1e-10, atol=floor)
    if expected["direction"] is not None:
        direction = np.array(expected["direction"])[order]
        assert np.linalg.norm(line.direction - direction) <= 32 * EPS / line.linearity


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name]["kind"] == "tls"])
def test_lines_in_any_order_of_rows_and_axes(name):
    given, expected = case(name)
    points = np.array(given["points"])
    for order in map(list, itertools.permutations(range(3))):
        for shift in range(len(points)):
            check(fitline.fit(np.roll(points, shift, axis=0)[:, order]), expected, order)


def test_bad_groups_mark_only_themselves():
    given, expected = case("batch_disc_ball_identical_good")
    offsets = np.cumsum([0, *map(len, given["groups"])])
    lines = fitline.fit(np.concatenate(given["groups"]), by=fitline.Segments(offsets))
    for line, answer in zip(lines, expected, strict=True):
        check(line, answer)
    assert abs(lines.direction[0] @ [2, -2, 1]) < 1e-14  # in the disc's plane
    assert np.isnan(lines.direction[2]).all()


def test_robust_fits_with_duplicates_and_no_noise():
    given, expected = case("robust_duplicates_zero_scale")
    for seed in range(20):
        line = fitline.ransac(given["points"], threshold=given["threshold"], rng=seed)
        check(line, expected)
        assert np.flatnonzero(line.inliers).tolist() == expected["inliers"]
    for loss in ("tukey", "huber", "cauchy", "l12", "fair", "welsch"):
        line = fitline.fit_robust(given["points"], loss=loss)
        check(line, expected)
        assert line.scale == 0
        assert np.flatnonzero(line.weights).tolist() == expected["inliers"]


def check_ols(fit, expected):
    got = {
        "slope": fit.slope, "intercept": fit.intercept, "x_mean": fit.centroid[0],
        "y_mean": fit.centroid[1], "rss": fit.rss, "slope_se": fit.slope_stderr,
        "intercept_se": fit.intercept_stderr, "r": fit.r,
    }  # fmt: skip
    for name, value in expected.items():
        assert_allclose(got[name], np.nan if value is None else value, rtol=1e-13, err_msg=name)


def test_constant_x():
    given, expected = case("constant_x")
    x, y = given["x"], given["y"]
    for method in ("y_on_x", "x_on_y", "orthogonal", "reduced_major_axis"):
        with pytest.raises(fitline.FitError, match=r"vertical.*fitline\.fit"):
            fitline.regress(x, y, method=method)
    check_ols(fitline.regress(y, x), expected["x_on_y"])
    check(fitline.fit(x, y), expected["orthogonal"])


def test_two_points_have_no_standard_errors():
    given, expected = case("two_points_no_stderr")
    check_ols(fitline.regress(given["x"], given["y"]), expected)


def test_masked_rows_are_skipped_whatever_they_hold():
    given, expected = case("masked_nan_and_fill")
    check_ols(fitline.regress(given["x"], np.ma.array(given["y"], mask=given["mask"])), expected)
    check_ols(fitline.regress(given["x"], given["y"], weights=~np.array(given["mask"])), expected)


def test_a_spike_leaves_no_trace():
    given, expected = case("rolling_spike_leaves")
    slopes = fitline.regress(given["x"], given["y"], by=fitline.Rolling(given["window"])).slope
    assert_allclose(slopes, [np.nan] * 3 + expected["slopes"], rtol=1e-14)


def test_epoch_nanoseconds():
    given, expected = case("epoch_ns_int64")
    x = np.array(given["x"])
    for fit, times in [
        (fitline.regress(x, given["y"]), x),
        (fitline.regress(x.view("M8[ns]"), given["y"], per="ns"), x.view("M8[ns]")),
    ]:
        check_ols(fit, expected)
        exact = expected["y_mean"] + expected["slope"] * (x - 1700000000123456964)
        assert_allclose(fit.predict(times), exact, rtol=1e-13)


def test_shallow_deming_slopes_do_not_cancel():
    given, expected = case("deming_shallow")
    for ratio, answer in zip(given["variance_ratios_y_over_x"], expected, strict=True):
        check_ols(
            fitline.regress(given["x"], given["y"], method="deming", variance_ratio=ratio), answer
        )


def test_york_finds_the_lower_of_two_minima():
    given, expected = case("york_two_minima")
    fit = fitline.york(given["x"], given["y"], given["sx"], given["sy"])
    assert_allclose(
        [fit.slope, fit.intercept, fit.chi2],
        [expected[k] for k in ("slope", "intercept", "chi2")],
        rtol=1e-12,
    )
