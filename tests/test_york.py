import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

import fitline
from clouds import cloud
from fitline import FitError, Status

RNG = np.random.default_rng(0)
X, Y = (cloud(30, 2, noise=0.1, offset=3, seed=3)).T
SX, SY = RNG.uniform(0.03, 0.2, (2, 30))
RHO = RNG.uniform(-0.9, 0.9, 30)


def scan(x, y, sx, sy, rho):
    """The least chi2 over a dense set of angles."""
    angles = np.linspace(0, np.pi, 6001)[:, None] + 1e-7
    c, s = np.cos(angles), np.sin(angles)
    weights = 1 / ((c * sy) ** 2 + (s * sx) ** 2 - 2 * s * c * rho * sx * sy)
    r = c * y - s * x
    r -= np.average(r, axis=1, weights=weights, keepdims=True)
    return (weights * r**2).sum(axis=1).min()


@pytest.mark.parametrize(("span", "most_rho"), [(30, 0), (30, 0.999), (1000, 0.9)])
def test_chi2_is_no_worse_than_a_dense_scan(span, most_rho):
    rng = np.random.default_rng(span)
    sx, sy = 8 * span ** -rng.random((2, 500, 6))
    rho = most_rho * rng.choice([-1, 1, 0.3], (500, 6))
    true_x = rng.uniform(0, 10, (500, 6))
    x = true_x + sx * rng.normal(size=sx.shape)
    y = np.tan(rng.uniform(-1.5, 1.5, (500, 1))) * true_x + sy * rng.normal(size=sx.shape)
    fits = fitline.york(x, y, sx, sy, rho=rho)
    variances = sy**2 + (fits.slope[:, None] * sx) ** 2 - 2 * fits.slope[:, None] * rho * sx * sy
    assert_allclose(fits.chi2, (fits.residuals(x, y) ** 2 / variances).sum(axis=1), rtol=1e-8)
    assert (
        fits.chi2 <= np.array(list(map(scan, x, y, sx, sy, rho, strict=True))) * (1 + 1e-9)
    ).all()


@pytest.mark.parametrize("n", [30, 5000, 200_000])
def test_special_errors_give_the_regressions(n):
    x, y = cloud(n, 2, noise=0.1, offset=1e6).T
    errors = np.random.default_rng(0).uniform(0.5, 2, n)
    for sx, sy, options in [
        (0, errors, {}),
        (errors, 0, {"method": "x_on_y"}),
        (errors, 2 * errors, {"method": "deming", "variance_ratio": 4}),
    ]:
        fit = fitline.york(x, y, sx, sy, errors="scaled")
        expected = fitline.regress(x, y, weights=errors**-2, **options)
        assert fit.slope == pytest.approx(expected.slope, rel=1e-13)
        assert_allclose(fit.predict(x[:3]), expected.predict(x[:3]), rtol=1e-15)
        if not options:
            assert_allclose(fit.covariance, expected.covariance, rtol=1e-10)


def test_an_exact_point_acts_as_through():
    sx, sy = SX.copy(), SY.copy()
    sx[0] = sy[0] = 0
    fit = fitline.york(X, Y, sx, sy)
    expected = fitline.york(X[1:], Y[1:], SX[1:], SY[1:], through=(X[0], Y[0]))
    assert_allclose(
        [fit.slope, fit.intercept, fit.chi2, fit.slope_stderr],
        [expected.slope, expected.intercept, expected.chi2, expected.slope_stderr],
        rtol=1e-10,
    )


@pytest.mark.parametrize(
    ("unit_x", "unit_y"), [(1e-12, 1), (1e300, 1e300), (1e-300, 1e-290), (1, 1e-200)]
)
def test_units_and_steepness_do_not_matter(unit_x, unit_y):
    fit = fitline.york(X, Y, SX, SY, rho=RHO)
    scaled = fitline.york(X * unit_x, Y * unit_y, SX * unit_x, SY * unit_y, rho=RHO)
    got = [scaled.slope * unit_x / unit_y, scaled.intercept_stderr / unit_y, scaled.chi2]
    assert_allclose(got, [fit.slope, fit.intercept_stderr, fit.chi2], rtol=1e-12)


def test_the_inverse_is_the_fit_with_the_axes_swapped():
    inverse, expected = (
        fitline.york(X, Y, SX, SY, rho=RHO).inverse(),
        fitline.york(Y, X, SY, SX, rho=RHO),
    )
    for name, column in expected.to_dict().items():
        assert_allclose(inverse.to_dict()[name], column, rtol=1e-10, err_msg=name)


def test_points_on_a_line():
    for slope in (1, -1, 0, 0.3, 1e9):
        fit = fitline.york(X, slope * X, SX, SY)
        assert fit.slope == pytest.approx(slope, rel=1e-14, abs=1e-15)
        assert fit.chi2 < 1e-25


@pytest.mark.parametrize("errors", ["absolute", "scaled"])
def test_95_percent_intervals_cover_the_truth(errors):
    rng = np.random.default_rng(2)
    u, v = rng.normal(size=(2, 6000, 30))
    true_x = np.linspace(1, 5, 30)
    x, y = true_x + SX * u, 1.5 * true_x + 2 + SY * (RHO * u + np.sqrt(1 - RHO**2) * v)
    claimed = 1 if errors == "absolute" else 7
    fits = fitline.york(x, y, claimed * SX, claimed * SY, rho=RHO, errors=errors)
    for (low, high), truth in zip(fits.confint(), (1.5, 2), strict=True):
        assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.95, abs=0.012)
    assert np.mean(fits.test(slope=1.5, intercept=2).pvalue > 0.05) == pytest.approx(
        0.95, abs=0.012
    )
    assert_allclose(fits.chi2_pvalue, scipy.stats.chi2.sf(fits.mswd * 28, 28))


def test_rows_that_are_left_out():
    sx = np.where(np.arange(30) == 4, np.nan, SX)
    expected = fitline.york(*(np.delete(column, 4) for column in (X, Y, SX, SY)))
    for fit in (
        fitline.york(X, Y, sx, SY, nan_policy="omit"),
        fitline.york(X, Y, np.ma.masked_invalid(sx), SY),
    ):
        assert_allclose(
            [fit.slope, fit.chi2, fit.r, fit.count], [expected.slope, expected.chi2, expected.r, 29]
        )
    assert fitline.york(X, Y, sx, SY, nan_policy="propagate").status is Status.NONFINITE


def test_two_points_have_absolute_errors_only():
    fit = fitline.york([0, 1], [0, 2], 0, 0.1)
    assert fit.slope_stderr == pytest.approx(0.1 * np.sqrt(2))
    assert np.isnan(
        [
            fit.mswd,
            fit.chi2_pvalue,
            fitline.york([0, 1], [0, 2], 0, 0.1, errors="scaled").slope_stderr,
        ]
    ).all()


def test_no_single_best_slope():
    for x in ([1, 1, 1, 1], [1, -1, 1, -1]):
        with pytest.raises(FitError, match="vertical"):
            fitline.york(x, [2, 2, -2, -2], 1, 1)
    with pytest.warns(fitline.AmbiguousFitWarning):
        fitline.york([1, -1, 1, -1], [1, 1, -1, -1], 1, 1)


@pytest.mark.parametrize(
    ("sx", "sy", "options", "message"),
    [
        ([1, -1, 1], 1, {}, "sx must not be negative.*row 1"),
        (1, -1, {}, "sy must not be negative"),
        (1, 1, {"rho": [0, 0, 1.01]}, "rho must lie between -1 and 1.*row 2"),
        (0, 0, {}, "sx and sy, are zero"),
        ([1, 1], 1, {}, r"sx has shape \(2,\)"),
        (1, [1, np.nan, 1], {}, "sy has a NaN"),
        (1, 1, {"errors": "analytic"}, "errors must be one of 'absolute'"),
    ],
)
def test_bad_errors(sx, sy, options, message):
    with pytest.raises(ValueError, match=message):
        fitline.york([0, 1, 2], [0, 1, 3], sx, sy, **options)


@pytest.mark.parametrize("far", [1e6, 1e14, 9.97e36, 1e300])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_far_point_with_a_matching_error_hardly_counts(far, axis):
    columns = [np.append(column, column[0]) for column in (X, Y, SX, SY)]
    columns[axis][-1] = columns[2 + axis][-1] = far
    fit, expected = fitline.york(*columns), fitline.york(X, Y, SX, SY)
    assert_allclose(
        [fit.slope, fit.intercept, fit.chi2 - 1],
        [expected.slope, expected.intercept, expected.chi2],
        rtol=1e-13 + 1 / far,
    )


@pytest.mark.parametrize("tiny", [1e-20, 1e-70, 1e-300])
def test_a_tiny_error_is_as_good_as_none(tiny):
    first = np.arange(30) == 0
    for errors in (lambda e: (e, SY), lambda e: (np.where(first, e, SX), np.where(first, e, SY))):
        fit, expected = fitline.york(X, Y, *errors(tiny)), fitline.york(X, Y, *errors(0))
        assert_allclose(
            [fit.slope, fit.slope_stderr, fit.chi2],
            [expected.slope, expected.slope_stderr, expected.chi2],
            rtol=1e-11,
        )


@pytest.mark.parametrize("exact", ["", "x", "y"])
@pytest.mark.parametrize("through", [None, (5e5, 1)])
@pytest.mark.parametrize(("noise", "rho"), [(1e-7, 0), (0.1, 0), (0.1, 0.6), (2, -0.3)])
def test_sets_side_by_side_agree_with_each_alone(exact, through, noise, rho):
    rng = np.random.default_rng(0)
    sx, sy = noise * rng.uniform(0.3, 3, (2, 41, 7))
    sx, sy = (0 * sx if exact == "x" else sx), (0 * sy if exact == "y" else sy)
    true_x, slopes = rng.uniform(0, 10, sy.shape), np.geomspace(0.1, 1e3, 41)[:, None]
    x, y = 5e5 + true_x + rng.normal(0, sx), 1 + slopes * true_x + rng.normal(0, sy)
    y[3, 0] = np.nan
    options = {"rho": rho, "through": through, "nan_policy": "omit"}
    fits = fitline.york(x, y, sx, sy, **options)
    for i, fit in enumerate(fits):
        alone = fitline.york(x[i], y[i], sx[i], sy[i], **options)
        assert (fit.count, fit.status) == (alone.count, alone.status)
        assert_allclose([fit.slope, *fit.centroid], [alone.slope, *alone.centroid], rtol=1e-12)
        assert_allclose([fit.slope_stderr, fit.r], [alone.slope_stderr, alone.r], rtol=1e-10)
        assert_allclose(fit.confidence_band(x[i]), alone.confidence_band(x[i]), rtol=1e-9)
        assert fit.chi2 == pytest.approx(alone.chi2, rel=1e-12 * slopes[i, 0] / noise)


@pytest.mark.parametrize("share", [0, 1])
def test_a_far_and_doubtful_first_row_costs_a_stack_no_digits(share):
    x, y = np.array([[1e9, 0.1, 1.2, 2.3, 3.1, 4.7], [2e9, 1.3, 3.3, 5.7, 7.1, 10.5]])
    sy = np.array([300, 0.1, 0.1, 0.1, 0.1, 0.1])
    alone, fits = fitline.york(x, y, share * sy, sy), fitline.york([x, x], [y, y], share * sy, sy)
    lines = fitline.fit_with_errors([x, x], [y, y], sigma=(share * sy, sy))
    assert_allclose([*fits.chi2, *lines.chi2], alone.chi2, rtol=1e-11)
    assert_allclose(fits.intercept, alone.intercept, rtol=1e-12)
