"""`theil_sen` and `passing_bablok`, against rationals, SciPy and published answers."""

import itertools
import math
from fractions import Fraction

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fitline
from fitline import FitError, Status, passing_bablok, theil_sen

Z = stats.norm.ppf(0.975)
KINDS = [
    "smooth",
    "ties",
    "few levels",
    "two x",
    "collinear",
    "thirds",
    "flat",
    "falling",
    "wild",
    "decimals",
]


def series(kind, n, seed=0):
    rng = np.random.default_rng(seed)
    x, noise = rng.uniform(0, 10, n), rng.normal(size=n)
    whole = rng.permutation(n) * 1.0
    return {
        "smooth": (x, x + noise),
        "ties": (np.round(3 * x), np.round(3 * x + 4 * noise)),
        "few levels": (whole, np.round(noise / 2 + whole / n)),
        "two x": (np.arange(n) % 2 * 1.0, np.round(noise, 1)),
        "collinear": (x, 0.1 * x + 0.3),
        "thirds": (3 * whole, whole + (noise > 1)),
        "flat": (x, np.where(noise > 1.5, noise, 2.0)),
        "falling": (np.round(x, 1), np.round(noise - x, 1)),
        "wild": (np.exp(9 * noise), rng.standard_cauchy(n) * 1e-9),
        "decimals": (np.round(x / 5, 2), np.round(x / 5 + noise / 10, 2)),
    }[kind]


def differences(x, y, seasons=None):
    points = zip(
        map(Fraction, x.tolist()),
        map(Fraction, y.tolist()),
        np.zeros(len(x)) if seasons is None else seasons,
        strict=True,
    )
    return [
        (b[0] - a[0], b[1] - a[1]) for a, b in itertools.combinations(points, 2) if a[2] == b[2]
    ]


def median(values, shift=0):
    return (values[(len(values) - 1) // 2 + shift] + values[len(values) // 2 + shift]) / 2


def assert_close(got, exact):
    assert_allclose(got, np.array(exact, float), rtol=1e-15, atol=0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [7, 40, 256, 257])
def test_both_against_rationals(kind, n):
    x, y = series(kind, n, n)
    pairs = differences(x, y)
    slopes = sorted((rise / run for run, rise in pairs if run), key=lambda s: (float(s), s))
    fit = theil_sen(x, y)
    assert_close(fit.slope, median(slopes))
    assert fit.s == sum((slope > 0) - (slope < 0) for slope in slopes)
    residuals = sorted(
        Fraction(b) - Fraction(fit.slope) * Fraction(a) for a, b in zip(x, y, strict=True)
    )
    assert fit.intercept == pytest.approx(
        float(median(residuals)), abs=1e-14 * np.median(abs(y) + abs(fit.slope * x))
    )

    sign = -1 if fit.s < 0 else 1
    kept = [sign * slope for slope in slopes[::sign] if abs(sign * slope + 1) > 1e-12]
    kept += [math.inf] * sum(1 for run, rise in pairs if rise and not run)
    shift, total = sum(slope < -1 for slope in kept), len(kept)
    least = math.ceil((total - round(Z * math.sqrt(n * (n - 1) * (2 * n + 5) / 18))) / 2)
    beyond = [*kept, *[math.inf] * shift]
    middle = (beyond[(total - 1) // 2 + shift] + beyond[total // 2 + shift]) / 2
    fit = passing_bablok(x[None], y)[0]
    if middle == math.inf:
        assert fit.status is Status.VERTICAL
        return
    limits = (
        [beyond[least - 1 + shift], beyond[total - least + shift]]
        if least > 0
        else [-math.inf, math.inf]
    )
    assert_close(
        [fit.slope, *fit.confint().slope], [sign * value for value in (middle, *limits[::sign])]
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [3, 4, 20, 256, 257, 1500])
def test_against_scipy(kind, n):
    x, y = series(kind, n, n + 1)
    for level in (0.95, 0.5):
        fit, expected = theil_sen(x, y, level=level), stats.theilslopes(y, x, level, "joint")
        assert_allclose([fit.slope, *fit.confint().slope], np.delete(expected, 1), rtol=2e-15)
    if np.ptp(y):
        tau, pvalue = stats.kendalltau(x, y, method="asymptotic")
        assert fit.tau == pytest.approx(tau)
        if fit.s and pvalue > 1e-300:  # SciPy's has no continuity correction
            z = stats.norm.isf(pvalue / 2) * (1 - 1 / abs(fit.s))
            assert fit.pvalue == pytest.approx(2 * stats.norm.sf(z), rel=1e-8)


@given(
    st.integers(0, 2**32),
    st.sampled_from(KINDS),
    st.integers(2, 700),
    st.sampled_from([1, 3, 12, 200]),
)
def test_seasons_pool_their_own_pairs(seed, kind, n, period):
    x, y = series(kind, n, seed)
    seasons = np.random.default_rng(seed).integers(0, period, n)
    run, rise = x - x[:, None], y - y[:, None]
    used = (run > 0) & (seasons == seasons[:, None])
    fit = theil_sen(x[None], y, seasons=seasons)[0]
    assert (fit.status is Status.OK) == used.any()
    if used.any():
        assert_allclose(
            fit.slope,
            np.median(rise[used] / run[used]),
            rtol=2e-15,
            atol=1e-15 * abs(np.array(fit.confint().slope)).min(),
        )
        assert fit.s == np.sign(rise[used]).sum()


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_series_has_half_its_slopes_on_each_side(kind):
    """SciPy's Kendall tau counts the slopes on each side of a value."""
    x, y = series(kind, 70_000)
    fit = theil_sen(x, y)
    assert fit.tau == pytest.approx(stats.kendalltau(x, y).statistic, abs=1e-12)
    gap = 1e-9 * (abs(fit.slope) + 1e-3 * np.median(abs(y)) / np.median(x) + 1e-15)
    sides = [stats.kendalltau(x, y - (fit.slope + side * gap) * x).statistic for side in (-1, 1)]
    assert sides[0] >= 0 >= sides[1]
    assert theil_sen(x, y, workers=1).confint() == fit.confint()


@pytest.mark.parametrize("name", ["maxau", "nottem"])
def test_the_r_package_trend(reference, name):
    data, _ = reference.case(f"trends/{name}")
    fit, expected = theil_sen(data["x"], data["y"]), reference.expected[f"trends/{name}"]["trend"]
    got = [fit.slope, *fit.confint().slope, fit.s, fit.tau, fit.pvalue]
    assert_allclose(
        got,
        [
            expected["slope"],
            *expected["slope_ci"],
            expected["S"],
            expected["tau"],
            expected["pvalue"],
        ],
        rtol=1e-12,
    )


def test_the_seasonal_kendall_test(reference):
    data, published = reference.case("trends/nottem/seasonal")
    fit = theil_sen(data["x"], data["y"], seasons=data["x"] % 12)
    assert (fit.s, round(fit.pvalue, 5)) == (published["S"], published["pvalue"])
    assert 12 * fit.slope == pytest.approx(published["slope_per_year"])


@pytest.mark.parametrize("name", ["creatinine", "arsenate", "mcr_td75"])
def test_passing_bablok_against_mcr(reference, name):
    data, _ = reference.case(f"comparison/{name}/passing_bablok")
    expected = reference.expected[f"comparison/{name}/passing_bablok"]["mcr"]
    x, y = (pd.to_numeric(data[column], errors="coerce") for column in "xy")
    fit = passing_bablok(x, y, nan_policy="omit")
    assert_allclose(
        [fit.slope, *fit.confint().slope], [expected["slope"], *expected["slope_ci"]], rtol=2e-4
    )
    assert_allclose(
        [fit.intercept, *fit.confint().intercept],
        [expected["intercept"], *expected["intercept_ci"]],
        rtol=2e-3,
    )


@pytest.mark.parametrize("n", [30, 300])
def test_epoch_nanoseconds_lose_nothing(n):
    rng = np.random.default_rng(n)
    bursts = 1_700_000_000_000_000_000 + rng.integers(0, 3, n) * 10**17
    x = bursts + rng.integers(0, 500, n)
    y = (x - bursts) * 0.5 + rng.normal(size=n)
    for seasons in (None, bursts):
        pairs = differences(x, y, seasons)
        slopes = sorted((rise / run for run, rise in pairs if run), key=float)
        fit = theil_sen(x.view("M8[ns]"), y, per="ns", seasons=seasons)
        assert_close(fit.slope, median(slopes))
        assert fit.s == sum((slope > 0) - (slope < 0) for slope in slopes)
    near = theil_sen((x - bursts + 2**62).view("M8[ns]"), y, per="us")
    plain = theil_sen(x - bursts, y)
    assert near.slope == pytest.approx(1000 * plain.slope, rel=1e-15)
    assert near.predict(np.datetime64(2**62 + 7, "ns")) == pytest.approx(
        plain.predict(7), rel=1e-12
    )


@pytest.mark.parametrize("n", [30, 300])
def test_any_scale_and_sentinels(n):
    x, y = series("smooth", n)
    for fit_of in (theil_sen, passing_bablok):
        expected = fit_of(x, y)
        for scale in (2.0**-1000, 2.0**1000):
            fit = fit_of(x * scale, y * scale)
            assert_allclose(
                fit.confint(), np.multiply(expected.confint(), [[1], [scale]]), rtol=1e-13
            )
    far, vast = (theil_sen(x, np.where(np.arange(n) % 7, y, size)) for size in (1e9, 1.7e308))
    assert_allclose(vast.confint().slope, far.confint().slope)
    assert vast.intercept == pytest.approx(far.intercept)


@pytest.mark.parametrize("n", [6, 30, 300])
def test_passing_bablok_has_the_same_slope_in_any_unit(n):
    rng = np.random.default_rng(n)
    x = rng.integers(50, 150, (50, n))
    y = x + rng.integers(-15, 16, x.shape)
    expected = passing_bablok(x, y)
    for unit in (10, 18.016):
        fits = passing_bablok(x / unit, y / unit)
        assert_allclose(fits.slope, expected.slope, rtol=1e-12)
        assert_allclose(fits.confint().slope, expected.confint().slope, rtol=1e-12)


def assert_calibrated(fits, intercept):
    low, high = fits.confint().intercept
    assert np.mean((low <= intercept) & (intercept <= high)) >= 0.91
    assert np.median(high - low) / 2 <= 1.3 * np.quantile(abs(fits.intercept - intercept), 0.95)


@pytest.mark.parametrize("start", [-3, -2, -0.5])
def test_passing_bablok_s_intercept_where_x_spans_zero(start):
    noise = np.random.default_rng(0).normal(0, 0.3, (2, 3000, 40))
    assert_calibrated(passing_bablok(*(np.linspace(start, start + 6, 40) + noise)), 0)


@pytest.mark.parametrize("start", [0, -60])
@pytest.mark.parametrize("amplitude", [0, 3])
def test_the_intercept_s_limits_see_through_the_seasons(start, amplitude):
    month = np.arange(120) + start
    y = amplitude * np.sin(month * np.pi / 6) + np.random.default_rng(0).normal(size=(3000, 120))
    assert_calibrated(theil_sen(month, y, seasons=month % 12), 0)


def test_an_outlier_in_x_leaves_the_intercept_s_limits():
    x = np.arange(1.0, 31)
    y = np.append(x + 1 + np.random.default_rng(0).normal(size=30), 5)
    near, *far = (theil_sen(np.append(x, last), y).confint().intercept for last in (40, 9999, 1e20))
    assert_allclose(far, [near, near], atol=0.1)


def test_cubes_masks_and_dask():
    rng = np.random.default_rng(0)
    time = pd.date_range("2001", periods=48, freq="MS")
    values = np.where(rng.random((48, 3, 4)) < 0.1, np.nan, rng.normal(size=(48, 3, 4)))
    cube = xr.DataArray(values, {"time": time, "lat": [1, 2, 3]}, ("time", "lat", "lon"))
    options = {"per": "Y", "seasons": time.month, "level": 0.9}
    expected = theil_sen(time, values, axis=0, nan_policy="omit", **options)
    kept = np.isfinite(values[:, 1, 2])
    alone = theil_sen(time[kept], values[kept, 1, 2], **options | {"seasons": time.month[kept]})
    assert alone.confint() == expected[1, 2].confint()
    for fits in (
        theil_sen(time, np.ma.masked_invalid(values), axis=0, **options),
        theil_sen(time, da.from_array(values, (20, 2, 2)), axis=0, nan_policy="omit", **options),
        theil_sen(
            cube.time,
            cube.chunk(lat=1),
            nan_policy="omit",
            **options | {"seasons": cube.time.dt.month},
        ),
    ):
        assert fits.level == 0.9
        for name, column in expected.to_dict().items():
            assert_array_equal(fits.to_dict()[name], column)
    assert fits.to_xarray().slope_low.dims == ("lat", "lon")
    assert theil_sen([1, 2, 3, 4], [1, 2, 9, 4], seasons=["a", "a", None, "a"]).count == 3


def test_statuses_and_methods():
    x = np.array([[1, 2, 3], [1, 1, 1], [1, 1, 1], [1, np.nan, 3]])
    y = np.array([[1, 3, 5], [1, 2, 3], [2, 2, 2], [1, 2, 3]])
    for fit_of in (theil_sen, passing_bablok):
        fits = fit_of(x, y, nan_policy="propagate")
        assert fits.status.tolist() == [
            Status.OK,
            Status.VERTICAL,
            Status.COINCIDENT,
            Status.NONFINITE,
        ]
        assert_array_equal(fits.predict([10])[:, 0], [19, np.nan, np.nan, np.nan])
        assert "VERTICAL" in fits.summary()
        assert fits[0].residuals([0], [0]) == [1]
        assert fits[0].summary().startswith(fit_of.__name__)
        assert not any(hasattr(fits, name) for name in ("r", "slope_stderr", "centroid", "rss"))
        with pytest.raises(FitError, match="too few"):
            fit_of([1], [1])
        with pytest.raises(ValueError, match=r"pass level=0\.9 to the fit"):
            fits.confint(0.9)
        with pytest.raises(ValueError, match="level must lie"):
            fit_of(x[0], y[0], level=95.0)
        with pytest.raises(ValueError, match="pass indices"):
            fit_of(x[0], y[0], by=fitline.Neighbors(k=2))
    with pytest.raises(FitError, match="no season has two"):
        theil_sen(x[0], y[0], seasons=[1, 2, 3])
    level = theil_sen([1, 2, 3], [5, 5, 5])
    assert (level.slope, level.s, level.pvalue) == (0, 0, 1)
    with pytest.raises(TypeError, match="times"):
        passing_bablok(pd.date_range("2020", periods=3), [1, 2, 3])
