import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
from numpy.testing import assert_allclose

import fitline
from clouds import cloud
from exact import check_regression
from fitline import FitError, Status

METHODS = [
    {"method": "y_on_x"},
    {"method": "x_on_y"},
    {"method": "orthogonal"},
    {"method": "deming", "variance_ratio": 4.0},
    {"method": "reduced_major_axis"},
]
each_method = pytest.mark.parametrize("options", METHODS, ids=lambda options: options["method"])

RNG = np.random.default_rng(0)
X = RNG.uniform(2, 9, 25)
Y = 3 - 1.7 * X + RNG.normal(size=25)
WEIGHTS = RNG.uniform(0.1, 5, 25)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("through", [None, (0, 0)])
def test_y_on_x_agrees_with_statsmodels(weights, through):
    def design(x):
        return x[:, None] if through else np.column_stack([x, np.ones_like(x)])

    fit = fitline.regress(X, Y, weights=weights, through=through)
    peer = sm.WLS(Y, design(X), weights=1.0 if weights is None else weights).fit()
    k = len(peer.params)
    assert_allclose([fit.slope, fit.intercept][:k], peer.params)
    assert_allclose([fit.slope_stderr, fit.intercept_stderr][:k], peer.bse)
    assert_allclose(fit.covariance[:k, :k], peer.cov_params())
    assert_allclose(fit.confint(0.9)[:k], peer.conf_int(0.1))
    assert_allclose(fit.residuals(X, Y), peer.resid)
    assert_allclose(
        [fit.rss, fit.residual_std**2, fit.variance_mle, fit.r_squared, fit.pvalue, fit.dof],
        [peer.ssr, peer.scale, peer.ssr / 25, peer.rsquared, peer.pvalues[0], peer.df_resid],
    )
    new, new_weights = np.array([-3.0, 4, 20]), np.array([1, 2, 0.5])
    prediction = peer.get_prediction(design(new), weights=new_weights)
    assert_allclose(fit.predict(new), prediction.predicted_mean)
    assert_allclose(fit.confidence_band(new, 0.9), prediction.conf_int(alpha=0.1).T)
    assert_allclose(fit.prediction_band(new, weights=new_weights), prediction.conf_int(obs=True).T)
    if not through:
        joint = peer.f_test("x1 = -1.6, const = 2")
        assert_allclose(fit.test(slope=-1.6, intercept=2), [joint.fvalue, joint.pvalue])
        assert_allclose(fit.test(intercept=2).pvalue, peer.t_test("const = 2").pvalue)


def test_the_slopes_are_those_of_their_definitions():
    def slope(**options):
        return fitline.regress(X, Y, **options).slope

    def major_axis(x, y):
        dx, dy = np.linalg.eigh(np.cov(x, y))[1][:, 1]
        return dy / dx

    assert slope(method="x_on_y") == pytest.approx(1 / np.polyfit(Y, X, 1)[0], rel=1e-13)
    assert slope(method="orthogonal") == pytest.approx(major_axis(X, Y), rel=1e-13)
    assert slope(method="deming", variance_ratio=9) == pytest.approx(
        3 * major_axis(X, Y / 3), rel=1e-13
    )
    assert slope(method="reduced_major_axis") == pytest.approx(-Y.std() / X.std(), rel=1e-13)
    assert slope(method="deming", variance_ratio=1e300) == pytest.approx(slope())
    assert slope(method="deming", variance_ratio=1e-300) == pytest.approx(slope(method="x_on_y"))


def test_rss_is_what_the_method_minimises():
    orthogonal = fitline.regress(X, Y, method="orthogonal")
    assert orthogonal.rss == pytest.approx(np.sum(fitline.fit(X, Y).distance(X, Y) ** 2))
    assert fitline.regress(X, Y, method="x_on_y").rss == pytest.approx(fitline.regress(Y, X).rss)


def test_the_saddle_is_the_other_critical_line():
    def squares(slope, intercept):
        return np.sum((Y - slope * X - intercept) ** 2) / (1 + slope**2)

    fit = fitline.regress(X, Y, method="orthogonal")
    slope, intercept = fit.saddle
    assert slope * fit.slope == pytest.approx(-1)
    assert squares(slope + 1e-30j, intercept).imag / 1e-30 == pytest.approx(0, abs=1e-10)
    assert squares(slope, intercept + 1e-30j).imag / 1e-30 == pytest.approx(0, abs=1e-10)


@each_method
@pytest.mark.parametrize("through", [None, (1.0, 2.0)])
def test_the_inverse_is_the_fit_with_the_axes_swapped(options, through):
    swapped = options | {
        "method": {"y_on_x": "x_on_y", "x_on_y": "y_on_x"}.get(options["method"], options["method"])
    }
    if "variance_ratio" in options:
        swapped["variance_ratio"] = 1 / options["variance_ratio"]
    inverse = fitline.regress(X, Y, weights=WEIGHTS, through=through, **options).inverse()
    expected = fitline.regress(Y, X, weights=WEIGHTS, through=through and through[::-1], **swapped)
    for name, column in expected.to_dict().items():
        assert_allclose(inverse.to_dict()[name], column, rtol=1e-11, err_msg=name)
    assert_allclose(inverse.confint(), expected.confint(), rtol=1e-11)


@each_method
@pytest.mark.parametrize("errors", ["analytic", "jackknife"])
def test_the_test_agrees_with_the_interval(options, errors):
    fit = fitline.regress(X, Y, errors=errors, **options)
    for name, limits in fit.confint(0.9)._asdict().items():
        assert_allclose(fit.test(**{name: limits}).pvalue, 0.1)


def simulate(method, rng, shape):
    """Data under the method's own error model, about y = 1.5 x + 2."""
    true_x = rng.normal(5, 2, shape)
    sx, sy = {
        "y_on_x": (0, 1), "x_on_y": (0.6, 0), "orthogonal": (0.6, 0.6), "deming": (0.4, 0.8),
        "reduced_major_axis": (0.6, 0.9),
    }[method]  # fmt: skip
    return true_x + sx * rng.normal(size=shape), 1.5 * true_x + 2 + sy * rng.normal(size=shape)


@each_method
@pytest.mark.parametrize("errors", ["analytic", "jackknife"])
def test_95_percent_intervals_cover_the_truth(options, errors):
    x, y = simulate(options["method"], np.random.default_rng(1), (8000, 30))
    fits = fitline.regress(x, y, errors=errors, **options)
    intervals = [*fits.confint(), fits.confidence_band(5.0)]  # at the mean, only its error counts
    for (low, high), truth in zip(intervals, (1.5, 2, 9.5), strict=True):
        assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.95, abs=0.012)
    assert np.mean(fits.test(slope=1.5, intercept=2).pvalue > 0.05) == pytest.approx(
        0.95, abs=0.015
    )


@each_method
@pytest.mark.parametrize(
    "case", ["plain", "weights", "through", "far x", "far y", "three", "heavy"]
)
def test_the_jackknife_is_that_of_n_refits(options, case):
    x, y, weights = (
        X.copy(),
        Y.copy(),
        WEIGHTS.copy() if case in ("weights", "heavy") else np.ones(25),
    )
    if case == "far x":
        x[3], y[3] = 1e9, -1e9
    if case == "far y":
        y[3] = 1e7
    if case == "heavy":
        weights[3] = 1e14
    n = 3 if case == "three" else 25
    options = options | {"through": (1, 1) if case == "through" else None}
    fit = fitline.regress(x[:n], y[:n], weights=weights[:n], errors="jackknife", **options)
    refits = fitline.regress(x[:n], y[:n], weights=weights[:n] * (1 - np.eye(n)), **options)
    assert_allclose(
        fit.covariance, np.cov(refits.slope, refits.intercept, bias=True) * (n - 1), rtol=1e-6
    )


def test_the_jackknife_of_a_large_near_perfect_fit():
    x, y = cloud(100_000, 2, noise=1e-12).T
    fit = fitline.regress(x, y, method="orthogonal", errors="jackknife")
    assert fit.slope_stderr == pytest.approx(fitline.regress(x, y).slope_stderr, rel=0.02, abs=0)


def test_a_near_perfect_fit_keeps_its_standard_error():
    x, y = cloud(50, 2, noise=1e-11).T
    fit = fitline.regress(x, y)
    check_regression(fit, x, y)
    assert scipy.stats.linregress(x, y).stderr != pytest.approx(fit.slope_stderr, rel=0.5, abs=0)


@each_method
@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_statistics_do_not_depend_on_the_unit(options, scale):
    for errors in ("analytic", "jackknife"):
        fit, scaled = (fitline.regress(X * s, Y * s, errors=errors, **options) for s in (1, scale))
        assert_allclose(scaled.confint().slope, fit.confint().slope, rtol=1e-11)
        assert_allclose(
            np.divide(scaled.confint().intercept, scale), fit.confint().intercept, rtol=1e-11
        )
        assert scaled.residual_std / scale == pytest.approx(fit.residual_std)


@each_method
def test_two_points_leave_the_statistics_undefined(options):
    for errors in ("analytic", "jackknife"):
        fit = fitline.regress([1, 3], [2, 8], errors=errors, **options)
        assert (fit.slope, fit.intercept, fit.dof) == (3, -1, 0)
        assert np.isnan(
            [
                fit.slope_stderr,
                fit.intercept_stderr,
                fit.pvalue,
                fit.residual_std,
                *fit.confint().slope,
            ]
        ).all()


@each_method
def test_a_perfect_fit_has_intervals_of_no_width(options):
    assert fitline.regress([0, 1, 2, 3], [1, 3, 5, 7], **options).confint() == ((2, 2), (1, 1))


def test_uncorrelated_points():
    x, tall, square = [1, -1, 1, -1], [2, 2, -2, -2], [1, 1, -1, -1]
    assert fitline.regress(x, tall).slope == 0
    assert fitline.regress(tall, x, method="orthogonal").slope == 0
    for method in ("x_on_y", "orthogonal"):
        with pytest.raises(FitError, match="vertical"):
            fitline.regress(x, tall, method=method)
    for method in ("orthogonal", "reduced_major_axis"):
        with pytest.warns(fitline.AmbiguousFitWarning):
            assert fitline.regress(x, square, method=method).status is Status.DISC
    with pytest.raises(FitError, match="vertical"):
        fitline.regress(x, tall).inverse()
    assert fitline.regress(x, [tall, x]).inverse().status.tolist() == [Status.VERTICAL, Status.OK]


def test_limits_that_take_in_the_vertical_are_unbounded():
    fit = fitline.regress([0, 1, 2, 3], [0, 3, -1, 2], method="x_on_y")
    assert fit.confint().slope == (-np.inf, np.inf)


def test_what_has_no_meaning_raises():
    fit = fitline.regress(X, Y, method="deming", variance_ratio=2)
    with pytest.raises(ValueError, match="saddle has no meaning"):
        _ = fit.saddle
    assert not hasattr(fit, "saddle")
    with pytest.raises(ValueError, match="prediction_band has no meaning"):
        fit.prediction_band(X)
    with pytest.raises(ValueError, match="level"):
        fit.confint(95)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ols"}, "method must be one of 'y_on_x'"),
        ({"method": "deming"}, "needs variance_ratio"),
        ({"variance_ratio": 2}, "variance_ratio applies only"),
        ({"method": "deming", "variance_ratio": 0}, "variance_ratio must be positive"),
        ({"errors": "scaled"}, "errors must be one of"),
        ({"per": "D"}, "per applies only"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        fitline.regress(X, Y, **options)


def test_the_summary_shows_the_figures():
    fit = fitline.regress(X, Y)
    for value in (fit.slope, fit.intercept_stderr, fit.confint().slope.low, fit.r):
        assert f"{value:.7g}" in fit.summary()
    assert "and 5 more" in fitline.regress(X, Y, by=fitline.Rolling(5)).summary()


@each_method
def test_the_jackknife_of_an_exact_line(options):
    x = np.arange(400_000)
    assert fitline.regress(x, 3 * x, errors="jackknife", **options).slope_stderr < 1e-18


def test_slopes_between_extreme_units():
    x = np.arange(8.0)
    assert fitline.regress(x * 1e-300, x * 0 + 1e40).slope == 0
    assert fitline.regress(x * 1e-200, x * 1e100 + 1e110).slope == pytest.approx(1e300, rel=1e-5)
