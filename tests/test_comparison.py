"""Weighted Deming regression, `bias`, `predict_x`, and errors for serial correlation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

import fitline
from fitline import regress


def proportional(n, seed=0, cv=0.05):
    rng = np.random.default_rng(seed)
    truth = 10 ** rng.uniform(0, 2, n)
    return truth * rng.lognormal(0, cv, n), (1.1 * truth + 0.2) * rng.lognormal(0, cv, n)


def linnet(x, y, ratio):
    """(slope, intercept), with the error variance of x over that of y as `ratio`."""
    weights = np.ones(len(x))
    for _ in range(25):
        (u, p), (_, q) = np.cov(x, y, aweights=weights)
        slope = (ratio * q - u + np.hypot(ratio * q - u, 2 * ratio**0.5 * p)) / (2 * ratio * p)
        intercept = np.average(y - slope * x, weights=weights)
        miss = (y - intercept - slope * x) / (1 + ratio * slope**2)
        weights = (x + ratio * slope * miss + ratio * (y - miss)) ** -2.0
    return slope, intercept


@pytest.mark.parametrize("ratio", ["1", "1.21"])
def test_weighted_deming_and_its_bias_against_mcr(reference, ratio):
    name = f"comparison/creatinine/weighted_deming.{ratio}"
    data, expected = reference.case(name)[0], reference.expected[name]["mcr"]
    x, y = (pd.to_numeric(data[column], errors="coerce") for column in "xy")
    fit = regress(
        x, y, method="weighted_deming", variance_ratio=1 / float(ratio), nan_policy="omit"
    )
    got = {
        name: getattr(fit, name)
        for name in ("slope", "intercept", "slope_stderr", "intercept_stderr")
    }
    got |= dict(zip(("slope_ci", "intercept_ci"), fit.confint(), strict=True))
    got |= dict(zip(("bias", "bias_low", "bias_high"), fit.bias(expected["levels"]), strict=True))
    for key, value in got.items():
        assert_allclose(value, expected[key], atol=1e-6, err_msg=key)  # mcr stops at 1e-6


@pytest.mark.parametrize(("n", "cv"), [(4, 0.05), (30, 0.2), (500, 0.001), (500, 0.05), (900, 0.3)])
def test_the_jackknife_redoes_the_weights(n, cv):
    x, y = proportional(n, n, cv)
    fit = regress(x, y, method="weighted_deming", variance_ratio=2)
    replicates = [linnet(np.delete(x, i), np.delete(y, i), 0.5) for i in range(n)]
    assert_allclose([fit.slope, fit.intercept], linnet(x, y, 0.5), rtol=1e-10)
    assert_allclose(fit.covariance, np.cov(np.transpose(replicates)) * (n - 1) ** 2 / n, rtol=1e-6)
    swapped = regress(y, x, method="weighted_deming", variance_ratio=0.5)
    assert fit.inverse().slope == pytest.approx(swapped.slope)
    for scale in (2.0**-900, 2.0**900):
        far = regress(x * scale, y * scale, method="weighted_deming", variance_ratio=2)
        assert_allclose(far.confint(), np.multiply(fit.confint(), [[1], [scale]]), rtol=1e-8)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [1, 2, 0, 4]}, "x must be positive, but is not in row 2"),
        ({"y": [[1, 2, 3, 4], [1, -2, 3, 4]]}, "y must be positive, but is not in row 1 of set 1"),
        ({"weights": [1, 2, 3, 4]}, "its own weights"),
        ({"through": (0, 0)}, "no weights, through"),
        ({"x": pd.date_range("2020", periods=4)}, "times"),
        ({"errors": "ar1"}, "only to method='y_on_x'"),
    ],
)
def test_what_weighted_deming_refuses(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        regress(**{"x": [1, 2, 3, 4], "y": [1, 2, 3, 5], "method": "weighted_deming"} | change)


@pytest.mark.parametrize("method", ["y_on_x", "orthogonal", "reduced_major_axis"])
def test_bias_is_the_band_less_x(method):
    fit, at = regress(*proportional(20), method=method), np.array([1.0, 50])
    assert_allclose(
        fit.bias(at, 0.9), np.array([fit.predict(at), *fit.confidence_band(at, 0.9)]) - at
    )
    assert isinstance(fit.bias(3).estimate, float)
    x = 2.0**40 + np.arange(9)
    assert regress(x, x + 2.0**-10).bias(2.0**40 + 100).estimate == 2.0**-10


@pytest.mark.parametrize(
    "options", [{}, {"through": (0, 1)}, {"errors": "jackknife"}, {"weights": np.arange(1, 13)}]
)
@pytest.mark.parametrize("slope", [2, -0.3])
def test_predict_x_inverts_the_prediction_band(options, slope):
    x = np.arange(12.0)
    fit = regress(x, 1 + slope * x + np.random.default_rng(0).normal(0, 0.3, 12), **options)
    y, weight = fit.predict([-3, 5, 30]), 3 if "weights" in options else None
    for replicates in (1, 4):
        estimate, low, high = fit.predict_x(y, 0.9, replicates, weights=weight)
        assert_allclose(estimate, [-3, 5, 30])
        bands = [
            fit.prediction_band(end, 0.9, weights=replicates * (weight or 1)) for end in (low, high)
        ]
        assert_allclose([bands[0][slope > 0], bands[1][slope < 0]], [y, y])


def test_predict_x_where_it_cannot_say():
    x = np.arange(8)
    fits = regress(x, [[1, 3, 2, 1, 3, 2, 1, 3], x % 2 + 5 * x])
    estimate, low, high = fits.predict_x(2)
    assert (np.isfinite(estimate).all(), low[0], high[0], np.isfinite(low[1])) == (
        True,
        -np.inf,
        np.inf,
        True,
    )
    assert np.isnan(fits.predict_x(np.nan)).all()
    with pytest.raises(ValueError, match="pass weights"):
        regress(x, x**2, weights=x + 1).predict_x(3)
    with pytest.raises(ValueError, match="y_on_x"):
        regress(x, x**2, method="orthogonal").predict_x(3)
    with pytest.raises(ValueError, match="replicates"):
        fits.predict_x(3, replicates=0)


def red_noise(shape, rho, seed=0):
    white = np.random.default_rng(seed).normal(size=(*shape[:-1], shape[-1] + 100))
    return signal.lfilter([1], [1, -rho], white)[..., 100:]


def test_ar1_errors_follow_the_effective_sample_size():
    x, y = np.arange(200), red_noise((200,), 0.6)
    plain, fit = regress(x, y), regress(x, y, errors="ar1")
    residuals = plain.residuals(x, y)
    rho = (200 * (residuals[1:] @ residuals[:-1]) / (residuals @ residuals) + 2) / 195
    size = 200 * (1 - rho) / (1 + rho)
    assert fit.slope == plain.slope
    assert fit.slope_stderr == pytest.approx(plain.slope_stderr * np.sqrt(198 / (size - 2)))
    assert fit.pvalue == pytest.approx(2 * stats.t.sf(abs(fit.slope / fit.slope_stderr), size))
    shuffle = np.random.default_rng(0).permutation(200)
    assert_allclose(regress(x[shuffle], y[shuffle], errors="ar1").confint(), fit.confint())
    assert np.isnan(regress(x[:19], y[:19], errors="ar1").slope_stderr)
    with pytest.raises(ValueError, match="ar1"):
        regress(x, y, errors="ar1", by=fitline.Neighbors(k=3))


@pytest.mark.parametrize("through", [None, (0, 0)])
def test_ar1_at_any_scale(through):
    x, y, weights = np.arange(50.0), red_noise((50,), 0.6), np.linspace(1, 2, 50)
    scales = [
        (1, 1, 1),
        (1, 1e150, 1),
        (1, 1e-300, 1e250),
        (1e-80, 1e80, 1),
        (1e300, 1e300, 1e-250),
    ]
    fits = [
        regress(x * a, y * b, weights=weights * c, errors="ar1", through=through)
        for a, b, c in scales
    ]
    assert_allclose([fit.pvalue for fit in fits], fits[0].pvalue, rtol=1e-10)


def test_red_noise_has_no_trend():
    x, y = np.arange(100), red_noise((4000, 100), 0.6)
    assert np.mean(regress(x, y).pvalue < 0.05) > 0.3
    assert 0.03 < np.mean(regress(x, y, errors="ar1").pvalue < 0.05) < 0.07
