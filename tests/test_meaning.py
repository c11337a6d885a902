"""Dimension names, indexes, units and zones are kept in results, and no digit is lost."""

import ctypes
import datetime
import pickle
import platform

import astropy.units as u
import dask
import dask.array as da
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from fitline import Moments, Rolling, compat, fit, regress
from peers import pl

X, Y = np.arange(4.0), np.array([1.0, 3, 5, 7])
DAYS = pd.date_range("2020-01-01", periods=4)
ZONED = pd.date_range("2020-01-01 09:00", periods=4, freq="h", tz="Asia/Tokyo")
NAIVE = ZONED.tz_localize(None)
SLOPES = np.arange(16.0).reshape(4, 4)
CUBE = xr.DataArray(
    X[:, None, None] * SLOPES + 7, {"time": DAYS, "lat": X * 10, "lon": X}, ("time", "lat", "lon")
)


@pytest.mark.parametrize(
    "order", [("time", "lat", "lon"), ("lat", "lon", "time"), ("lon", "time", "lat")]
)
def test_dimensions_align_by_name(order):
    cube = CUBE.transpose(*order)
    expected = SLOPES if order.index("lat") < order.index("lon") else SLOPES.T
    fits = regress(cube.time, cube, per="D", weights=(CUBE + 1).transpose("lon", "lat", "time"))
    assert_allclose(fits.slope, expected, atol=1e-13)
    assert_allclose(
        regress(cube.time, cube, per="D", weights=cube.values + 1).slope, expected, atol=1e-13
    )
    fits = pickle.loads(pickle.dumps(fits))
    assert_allclose(fits.residuals(CUBE.time, CUBE.T), 0, atol=1e-13)
    assert_allclose(
        fits[1:].residuals(
            CUBE.time, cube.isel({next(d for d in order if d != "time"): [1, 2, 3]})
        ),
        0,
        atol=1e-13,
    )
    assert_allclose(fits.predict(cube.time[1]), expected + 7)
    for_each_place = xr.DataArray(DAYS.values[[2] * 4], dims="lon")
    assert_allclose(fits.predict(for_each_place), 2 * expected + 7)
    noisy = regress(cube.time, cube + xr.DataArray([1, -1, -1, 1], dims="time"), per="D")
    assert_allclose(noisy.test(slope=CUBE[1] - 7).statistic, 0, atol=1e-12)
    assert_allclose(
        compat.linregress(xr.DataArray(X, dims="time"), cube, axis=order.index("time")).slope,
        expected,
        atol=1e-13,
    )


def test_a_bare_x_runs_along_the_one_dimension_of_its_length():
    assert_allclose(regress(X, CUBE[:, :2, :3]).slope, SLOPES[:2, :3], atol=1e-14)
    with pytest.raises(ValueError, match=r"x could run along.*'time', 'lat', 'lon'"):
        regress(X, CUBE)


def test_points_with_names():
    points = xr.DataArray(cloud(30).reshape(5, 6, 3), dims=("hit", "track", "xyz"))
    weights = xr.DataArray(np.arange(1, 6), dims="hit")
    through = points.mean("hit")
    expected = fit(points.values.swapaxes(0, 1), weights=weights.values, through=through.values)
    lines = fit(points, weights=weights, through=through)
    assert_array_equal(lines.direction, expected.direction)
    assert_array_equal(lines.distance(points), expected.distance(points.values.swapaxes(0, 1)))


FRAME = pd.DataFrame(cloud(8), columns=list("xyz")).assign(stem=list("abab" * 2))
XYZ, ZYX = FRAME[["x", "y", "z"]], FRAME[["z", "y", "x"]]
MEANS = XYZ.groupby(FRAME.stem).mean()
BY_DAY = pd.Series(ZONED.repeat(2))


def test_values_for_each_fit_follow_the_keys():
    for means in (MEANS, MEANS.reset_index(drop=True)):
        assert_allclose(fit(XYZ, by=FRAME.stem, through=means).point, MEANS)
    assert_allclose(fit(cloud(36).reshape(4, 9, 3), through=(0, Y, 0)).point[:, 1], Y)
    assert_allclose(fit(cloud(36).reshape(4, 9, 3), through=(0, 0, Y)).point[:, 2], Y)


REFUSED = {
    "lost rows": (
        lambda: regress(pd.Series([1, None, 3, 4]).dropna(), pd.Series([2, 4, None, 8]).dropna()),
        "index of y",
    ),
    "other times": (lambda: regress(CUBE.time[:3], CUBE[1:]), "index of y"),
    "other lengths": (
        lambda: regress(CUBE.time, CUBE[:1].drop_vars("time")),
        "length 1 along 'time'",
    ),
    "other places": (
        lambda: regress(CUBE.time, CUBE).residuals(CUBE.time, CUBE[:, ::-1]),
        "index of y",
    ),
    "turned lines": (
        lambda: fit(CUBE.time.dt.day, CUBE).angle_to(fit(CUBE.time.dt.day, CUBE.T)),
        "transpose",
    ),
    "keys in another order": (
        lambda: fit(XYZ, by=FRAME.stem, through=MEANS[::-1]),
        "index of .*through",
    ),
    "a mask in another order": (
        lambda: fit(XYZ, by=FRAME.stem)[MEANS.x[::-1] > 0],
        "index of the mask",
    ),
    "windows in another order": (
        lambda: fit(XYZ, by=Rolling(3), toward=XYZ[::-1]),
        "index of .*toward",
    ),
    "columns in a query": (lambda: fit(XYZ).distance(ZYX), "in that order"),
    "columns in Polars": (
        lambda: fit(pl.from_pandas(XYZ)).project(pl.from_pandas(ZYX)),
        "in that order",
    ),
    "columns in through": (lambda: fit(XYZ, through=ZYX.mean()), "in that order"),
    "columns in Moments": (lambda: Moments(XYZ).update(ZYX), "in that order"),
    "a unit after none": (lambda: regress(X, Y).predict(X * u.km), "no unit; pass plain"),
    "a unit after a pickle": (
        lambda: pickle.loads(pickle.dumps(regress(X * u.m, Y))).predict(X * u.km),
        "km",
    ),
    "a unit of the inverse": (
        lambda: regress(X * u.s, Y * u.m).inverse().predict(X * u.s),
        "is in s",
    ),
    "a unit of another line": (
        lambda: fit(X * u.m, Y).closest_points(fit(X * u.cm, Y)),
        "other is in cm",
    ),
    "units in a distance": (lambda: regress(X * u.m, Y * u.cm, method="orthogonal"), "y is in cm"),
    "units in Moments.fit": (lambda: Moments(X * u.m, Y * u.cm).fit(), "y is in cm"),
    "units of weights": (
        lambda: Moments(X, Y, weights=Y * u.g) + Moments(X, Y, weights=Y * u.kg),
        "weights is in kg",
    ),
    "a unit beside Dask": (lambda: regress(X * u.m, da.from_array(Y, 2)).predict(X * u.km), "km"),
    "zones in one list": (lambda: regress([*NAIVE[:2], *ZONED[2:]], Y), "time zone"),
    "zones in Moments": (lambda: Moments(ZONED, Y).update(NAIVE, Y), "time zone"),
    "zones after Moments": (
        lambda: pickle.loads(pickle.dumps(Moments(ZONED, Y))).regress().predict(NAIVE[0]),
        "time zone",
    ),
    "zones in objects": (lambda: regress(ZONED.to_numpy(), Y).predict(NAIVE[0]), "time zone"),
    "zones in categories": (
        lambda: regress(pd.Series(ZONED).astype("category"), Y).predict(NAIVE),
        "time zone",
    ),
    "zones beside Dask": (
        lambda: regress(ZONED, da.from_array(Y, 2)).predict(NAIVE[0]),
        "time zone",
    ),
    "zones in a Dask stack": (
        lambda: regress(ZONED, da.ones((3, 4))).predict(NAIVE[0]),
        "time zone",
    ),
    "zones in through": (lambda: regress(ZONED, Y, through=(NAIVE[0], 1)), "time zone"),
    "zones in labels": (
        lambda: fit(XYZ, by=pl.from_pandas(BY_DAY)).distance(XYZ, by=NAIVE.repeat(2)),
        "time zone",
    ),
    "a day in no zone": (lambda: regress(ZONED, Y).predict(datetime.date(2020, 1, 1)), "time zone"),
    "dates among durations": (lambda: regress([DAYS[0], pd.Timedelta(1)], [0, 1]), "mixes"),
    "dates that one dtype cannot hold": (
        lambda: regress([np.datetime64("1500"), np.datetime64("2000", "ns")], [0, 1]),
        "resolution",
    ),
    "a duration as a count": (
        lambda: fitline.Neighbors(k=np.timedelta64(2, "ns")),
        "k must be an integer",
    ),
    "a duration as a length": (
        lambda: fitline.ransac(X, Y, threshold=np.timedelta64(2, "ns")),
        "threshold must hold real",
    ),
    "a contour": (lambda: fit(X, Y).endpoints(np.c_[X, Y].reshape(-1, 1, 2)), "contour"),
    "a Grouper": (lambda: fit(X, Y, by=pd.Grouper(freq="D")), "one label for each"),
    "a lazy frame": (lambda: fit(pl.from_pandas(XYZ).lazy()), "collect"),
    "a Dataset": (lambda: fit(XYZ.to_xarray()), "points cannot be read"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_would_be_misread_is_refused(case):
    call, message = REFUSED[case]
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_two_axes_may_have_two_units():
    assert regress(X * u.s, Y * u.m).predict(2 * u.s) == regress(X * u.s, Y * u.m).predict(2) == 5
    assert fitline.york(X * u.s, Y * u.m, 0, 0.1 * u.m).slope_stderr == pytest.approx(0.1 / 5**0.5)


DATES = {
    "pandas' own array": pd.Series(DAYS).unique(),
    "periods": DAYS.to_period("D"),
    "a list of periods": list(DAYS.to_period("D")),
    "categories": pd.Series(DAYS.tz_localize("UTC")).astype("category"),
    "Arrow dates with a null": pd.Series([*DAYS.date[:3], None], dtype="date32[pyarrow]"),
    "Polars dates with a null": pl.Series([*DAYS.date[:3], None]),
    "two resolutions": [datetime.date(2020, 1, 1), *DAYS[1:].as_unit("ns")],
    "objects in Dask": da.from_array(DAYS.to_pydatetime(), 2),
}


@pytest.mark.parametrize("holder", DATES)
def test_dates(holder):
    for y in (Y, [Y, Y]):
        fits = regress(DATES[holder], y, per="D", nan_policy="omit")
        assert_allclose(fits.slope, 2)
        assert_allclose(fits.predict(np.datetime64("2020-01-02T12")), 4)


def test_labels_that_are_times_match_in_any_resolution():
    points = cloud(8)
    days = DAYS.values.repeat(2)
    expected = fit(points, by=days).coordinate(points, by=days)
    assert np.isfinite(expected).all()
    for labels in (
        days.astype("M8[D]"),
        days.astype("M8[s]").tolist(),
        pl.Series(days.astype("M8[ms]")),
    ):
        assert_array_equal(fit(points, by=days).coordinate(points, by=labels), expected)
        assert_array_equal(fit(points, by=labels).coordinate(points, by=days), expected)
    in_berlin = pl.from_pandas(BY_DAY.dt.tz_convert("Europe/Berlin"))
    assert_array_equal(fit(points, by=BY_DAY).coordinate(points, by=in_berlin), expected)


def test_a_label_with_a_missing_part_is_missing():
    labels = pd.MultiIndex.from_arrays([list("aaaa"), [1, 1, np.nan, np.nan]])
    for by in (labels, labels.to_numpy(), pd.Series(labels.to_numpy())):
        assert_array_equal(regress(X, Y, by=by).count, [2])


def test_columns_of_one_dask_source_come_from_one_load():
    loads = []

    def load():
        loads.append(None)
        return np.roll(np.c_[X, Y], len(loads), 0)  # as a query without ORDER BY may

    rows = da.from_delayed(dask.delayed(load)(), (4, 2), float)
    with dask.config.set(scheduler="synchronous"):
        assert regress(rows[:, 0], rows[:, 1], weights=rows[:, 1]).slope == pytest.approx(2)
    assert len(loads) == 1


def test_methods_lose_no_digit_at_huge_integers():
    y = 1000 * np.arange(10)
    x = 1_700_000_000_000_000_007 + y
    lines = [
        fit(x, y),
        fit(x, y, through=(int(x[3]), 3000)),
        fit(x, y, by=Rolling(4))[7],
        fit([x, x], y)[1],
        fit(x.astype(np.longdouble if np.finfo(np.longdouble).nmant > 52 else np.uint64), y),
        Moments(x, y).fit(),
        fitline.fit_robust(x, y),
        fitline.ransac(x, y, threshold=1),
        fitline.Line.along((int(x[0]), 0), (1, 1)),
    ]
    for line in lines:
        line = pickle.loads(pickle.dumps(line))
        assert_allclose(line.distance(x, y), 0, atol=1e-11)
        assert_allclose(line.project(x, y)[:, 1], y, atol=1e-11)
        assert_allclose(line.endpoints(x, y)[:, 1], [0, 9000], atol=1e-11)
        level = fitline.Line.along((int(x[5]), 0), (0, 1))
        assert line.closest_points(level)[0][1] == pytest.approx(5000, abs=1e-11)
    exact_doubles = 2.0**53 + 2 * np.arange(4)
    assert_allclose(fit(exact_doubles, 2 * X).distance(exact_doubles, 2 * X), 0, atol=1e-14)


@pytest.mark.parametrize(
    ("x_scale", "y_scale"), [(1e200, 1e-200), (1e-200, 1e200), (1e150, 1e-170)]
)
def test_r_in_windows_at_far_scales(x_scale, y_scale):
    x, y = cloud(3000, 2, noise=0.3).T
    expected = regress(x, y, by=Rolling(9))
    with np.errstate(all="ignore"):
        fits = regress(x * x_scale, y * y_scale, by=Rolling(9))
    assert_allclose([fits.r, fits.pvalue], [expected.r, expected.pvalue], rtol=1e-9)


@pytest.mark.parametrize("name", ["float8_e5m2", "float8_e4m3fn", "bfloat16", "int4"])
def test_narrow_types(name):
    points = np.array([[1, 2], [2, 4], [3, 6]], getattr(ml_dtypes, name))
    assert_array_equal(fit(points).point, [2, 4])


@pytest.mark.skipif(
    platform.machine() != "x86_64" or platform.libc_ver()[0] != "glibc",
    reason="sets MXCSR through glibc",
)
def test_subnormals_where_another_library_has_set_flush_to_zero():
    halves = np.arange(2**15 - 2**10, dtype="u2").view("f2")
    singles = np.arange(600_000, dtype="u4").view("f4")
    tiny = cloud(600_000, noise=1e-9, scale=1e-300)
    level = fitline.Line.along([0, 0], [1, 0])

    def results():
        return [
            level.coordinate(-halves, halves),
            level.coordinate(singles, singles),
            fit(tiny, workers=2).spread,
        ]

    expected = results()
    assert_array_equal(expected[0], -halves)
    libm, before = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(before)
    libm.fesetenv((ctypes.c_uint32 * 8)(*before[:7], before[7] | 0x8040))
    try:
        got = results()
        still_flushing = float(np.float32(1e-40) * np.float32(1)) == 0
    finally:
        libm.fesetenv(before)
    assert still_flushing
    for values, exact in zip(got, expected, strict=True):
        assert_array_equal(values, exact)
