"""`axis`, xarray in and out, calendars, several keys, and the Moments of many sets."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from exact import check_regression
from fitline import Moments, regress
from peers import pl

VALUES = cloud(36 * 20, 2, noise=0.3)[:, 0].reshape(36, 4, 5)


def cube_in(calendar):
    time = xr.date_range(
        "1990", periods=36, freq="MS", calendar=calendar, use_cftime=calendar != "standard"
    )
    coords = {"time": time, "lat": ("lat", [1.0, 2, 3, 4], {"units": "degrees_north"}), "depth": 5}
    return xr.DataArray(VALUES, coords, ("time", "lat", "lon")).assign_coords(
        area=(("lon", "lat"), VALUES[0].T)
    )


CUBE = cube_in("standard")


@pytest.mark.parametrize("axis", [0, 1, 2, -2])
def test_a_position(axis):
    y, weights = np.moveaxis(VALUES, 0, axis), np.arange(1, 37)
    expected = regress(weights, np.moveaxis(VALUES, 0, -1), weights=weights)
    fits = regress(weights, y, axis=axis, weights=weights)
    assert_array_equal(fits.slope, expected.slope)
    assert_array_equal(
        fits.residuals(weights, y), expected.residuals(weights, np.moveaxis(y, axis, -1))
    )
    assert_allclose(
        fitline.york(weights, y, 0, y * 0 + 1, axis=axis).slope,
        regress(weights, y, axis=axis).slope,
    )
    assert_array_equal(
        regress(xr.DataArray(weights, dims="t"), y, axis=axis, weights=weights).slope,
        expected.slope,
    )


@pytest.mark.parametrize(
    ("calendar", "days"),
    [
        ("standard", 365.25),
        ("noleap", 365),
        ("360_day", 360),
        ("all_leap", 366),
        ("julian", 365.25),
        ("proleptic_gregorian", 365.25),
    ],
)
@pytest.mark.parametrize("order", [("time", "lat", "lon"), ("lon", "time", "lat")])
def test_a_trend_map_agrees_with_xarray_s_polyfit(calendar, days, order):
    cube = cube_in(calendar).transpose(*order).where(lambda c: c > -0.9)
    fits = regress(cube.time, cube, per="Y", nan_policy="omit")
    fits = pickle.loads(pickle.dumps(fits))
    trend, plain = fits.to_xarray(), cube.drop_vars("area").polyfit("time", 1).polyfit_coefficients
    elapsed = np.array([(t - cube.indexes["time"][0]).days for t in cube.indexes["time"]])
    by_day = cube.assign_coords(time=elapsed).polyfit("time", 1).polyfit_coefficients
    assert_allclose(trend.slope, by_day.sel(degree=1) * days, rtol=1e-8)
    ratio = (trend.slope / plain.sel(degree=1)).values  # xarray's own unit of time varies
    assert_allclose(ratio, ratio[0, 0], rtol=1e-7)
    assert trend.slope.dims == tuple(dim for dim in order if dim != "time")
    xr.testing.assert_identical(
        trend.coords.to_dataset(), cube.isel(time=0, drop=True).coords.to_dataset()
    )
    assert list(trend) == list(fits.to_dict())
    assert_allclose(fits.predict(cube.time[3]), xr.polyval(cube.time, plain)[3], atol=1e-9)
    xr.testing.assert_identical(
        fits[1, 2:].to_xarray(),
        trend.isel(dict(zip(trend.slope.dims, [1, slice(2, None)], strict=True))),
    )


def test_calendars_are_not_mixed():
    noleap, other = cube_in("noleap")[:, 0, 0], cube_in("360_day")[:, 0, 0]
    fit = regress(noleap.time, noleap)
    for call in (
        lambda: fit.predict(other.time),
        lambda: fit.predict(np.datetime64("2000")),
        lambda: Moments(noleap.time, noleap) + Moments(other.time, other),
        lambda: regress([noleap.time.item(0), other.time.item(1)], [0, 1]),
    ):
        with pytest.raises(TypeError, match="calendar"):
            call()
    assert regress(other.time, other, by=fitline.Rolling("60D")).count.max() == 2
    ax = fitline.plot(fit, noleap.time, noleap)
    assert_allclose([line.get_xdata()[0] for line in ax.lines], 1990)
    plt.close(ax.figure)


def test_a_name():
    expected = regress(VALUES.T**2, VALUES.T)
    for axis in ("time", 0):
        assert_array_equal(regress(CUBE**2, CUBE.T, axis=axis).slope, expected.slope.T)
    assert regress(np.arange(4), CUBE[:4], axis="lat").to_xarray().slope.dims == ("time", "lon")
    with pytest.raises(ValueError, match=r"'tme' is not a dimension.*'time', 'lat', 'lon'"):
        regress(CUBE.time, CUBE, axis="tme")
    with pytest.raises(ValueError, match="no names"):
        regress(np.arange(36), VALUES, axis="time")
    with pytest.raises(ValueError, match="out of range"):
        regress(np.arange(36), VALUES, axis=3)


def test_other_results_as_datasets():
    assert fitline.fit(cloud(9)).to_xarray().direction_x.shape == ()
    assert fitline.fit(cloud(60).reshape(2, 3, 10, 3)).to_xarray().rms.dims == ("dim_0", "dim_1")
    series = CUBE[:, 0, 0]
    by_month = regress(series.time, series, by=series.time.dt.month)
    assert_array_equal(
        pickle.loads(pickle.dumps(by_month)).to_xarray().sel(key=3).slope, by_month.slope[2]
    )


RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(cloud(400, 2, noise=0.2), columns=["x", "y"]).assign(
    site=RNG.choice(["oak", "ash", None], 400),
    year=RNG.choice([1999, 2005, -(2**40)], 400),
    day=RNG.choice(pd.date_range("2020", periods=2), 400),
)
KEYS = FRAME[["site", "year", "day"]]
SEVERAL = {
    "pandas": KEYS,
    "a MultiIndex": pd.MultiIndex.from_frame(KEYS),
    "Polars": pl.from_pandas(KEYS),
    "a Polars struct": pl.from_pandas(KEYS).to_struct(),
    "Arrow": pa.table(KEYS),
    "an Arrow struct": pa.table(KEYS).to_struct_array(),
    "a structured array": KEYS.to_records(index=False),
}


@pytest.mark.parametrize("holder", SEVERAL)
def test_several_keys(holder):
    x, y = FRAME.x, FRAME.y
    fits = pickle.loads(pickle.dumps(regress(x, y, by=SEVERAL[holder])))
    groups = FRAME.groupby(list(KEYS))
    expected = (
        groups[["x", "y"]].apply(lambda g: g.x.cov(g.y) / g.x.var()).reset_index(name="slope")
    )
    got = pd.DataFrame(fits.to_dict())[list(expected)]
    pd.testing.assert_frame_equal(got, expected, check_dtype=False)
    assert_array_equal(fits.to_xarray().year, expected.year)
    assert fits[1].to_dict()["site"] == ["ash"]
    assert "ash, 1999" in fits.summary()
    residuals = regress(x, y, by=groups.ngroup()).residuals(x, y, by=groups.ngroup())
    assert_allclose(fits.residuals(x, y, by=SEVERAL[holder]), residuals)
    some = FRAME[FRAME.year > 0]
    assert_allclose(
        fits.residuals(some.x, some.y, by=some[["year", "day", "site"]]), residuals[some.index]
    )
    with pytest.raises(ValueError, match="by has the columns"):
        fits.predict(x, by=FRAME.site)


def test_keys_whose_product_is_vast():
    keys = (
        pd.DataFrame(RNG.integers(-3000, 3000, (2500, 7)))
        .add_prefix("k")
        .rename(columns={"k0": "r"})
    )
    keys = pd.concat([keys, keys], ignore_index=True)
    table = pd.DataFrame(regress(*cloud(5000, 2).T, by=keys).to_dict())
    assert_array_equal(table.iloc[:, :7], keys.groupby(list(keys)).size().index.to_frame())
    assert table.columns[0] == "key_r"


def test_moments_of_a_stack():
    total = Moments(nan_policy="omit")
    for start in range(0, 36, 5):
        part = CUBE[start : start + 5]
        total = pickle.loads(pickle.dumps(total.update(part.time, part)))
    expected = regress(CUBE.time, CUBE, per="Y")
    xr.testing.assert_allclose(total.regress(per="Y").to_xarray(), expected.to_xarray())
    assert (total.shape, total.keys, total.count.tolist()) == ((4, 5), None, [[36] * 5] * 4)
    assert_allclose(total.centroid, regress(CUBE.time, CUBE).centroid)
    stack = cloud(600).reshape(6, 100, 3)
    halves = Moments(stack[:, :2]) + Moments(stack[:, 2:].swapaxes(0, 1), axis=0)
    assert_allclose(halves.q, fitline.fit(stack).q, atol=1e-15)
    assert_allclose(
        halves.fit(through=stack[:, 0]).direction, fitline.fit(stack, through=stack[:, 0]).direction
    )
    for other, message in [
        (lambda: Moments(CUBE.time, CUBE[:, :2]), r"stack of shape \(2, 5\)"),
        (lambda: Moments(CUBE.time, CUBE[:, ::-1]), "index of 'lat'"),
        (lambda: Moments(CUBE.time, CUBE[:, 0, 0]), "one set of points"),
    ]:
        with pytest.raises(ValueError, match=message):
            total + other()


@pytest.mark.parametrize("keys", ["site", "day", ["site", "year"]])
def test_moments_of_groups_add_by_key(keys):
    frame = FRAME.sort_values(["year", "day"])
    parts = [frame[start : start + 37] for start in range(0, 440, 37)]
    total = sum(pickle.loads(pickle.dumps(Moments(p.x, p.y, by=p[keys]))) for p in parts)
    expected = regress(frame.x, frame.y, by=frame[keys])
    pd.testing.assert_frame_equal(
        pd.DataFrame(total.regress().to_dict()), pd.DataFrame(expected.to_dict())
    )
    assert_array_equal(total.keys, expected.keys)
    assert_allclose(
        total.regress().predict(frame.x, by=frame[keys]), expected.predict(frame.x, by=frame[keys])
    )
    with pytest.raises((TypeError, ValueError), match="by"):
        total.update(frame.x, frame.y, by=frame.year)


def test_moments_of_groups_keep_every_digit_through_many_chunks():
    n = 6000
    x = 1_700_000_000_000_000_007 + 1000 * np.arange(n)
    y, labels = cloud(n, 2, noise=1e-9, offset=5e6)[:, 0], np.arange(n) % 3
    total = Moments()
    for rows in np.split(np.arange(n), 1000):
        total.update(x[rows], y[rows], by=labels[rows])
    for label, fit in enumerate(total.regress()):
        check_regression(fit, x[labels == label], y[labels == label])


@pytest.mark.parametrize("rows", [3, 4])
def test_bare_arrays_are_laid_out_as_the_data_was(rows):
    x = np.arange(float(rows))
    bare = np.outer(x, [1, 2, 5]) + np.array([0, 10, 20])
    cube = xr.DataArray(bare, {"t": x}, ("t", "p"))
    for data, axis in [((x, bare), 0), ((cube.t, bare), 0), ((cube.t, cube), -1)]:
        fits = fitline.regress(*data, axis=axis)
        for query in [(x, bare), (cube.t, bare), data]:
            assert_allclose(fits.residuals(*query), np.zeros((3, rows)), atol=1e-13)
        assert fits.prediction_band(cube.t, weights=bare + 1)[0].shape == (3, rows)
        moments = pickle.loads(pickle.dumps(fitline.Moments(*data, axis=axis)))
        assert_allclose(moments.update(x, bare).regress().slope, [1, 2, 5])
    waiting = pickle.loads(pickle.dumps(fitline.Moments(axis=0)))
    assert_allclose(waiting.update(x, bare).regress().slope, [1, 2, 5])
    turned = fitline.regress(cube.t, cube).residuals(cube.t, cube.T)
    assert_allclose(turned, np.zeros((3, rows)), atol=1e-13)


def test_a_stacked_grid_unstacks():
    slopes = xr.DataArray([[1, 2, 3], [4, 5, 6.0]], {"lat": [0, 9], "lon": [1, 2, 3]})
    cube = (slopes * xr.DataArray(np.arange(4), dims="t")).stack(p=["lat", "lon"])
    fits = pickle.loads(pickle.dumps(fitline.regress(cube.t, cube)))
    xr.testing.assert_allclose(fits.to_xarray().slope.unstack("p"), slopes)
    assert fits[4].to_xarray().lat == 9


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(9, 3, 6), (65, 17), (131, 5, 67), (70, 3, 2, 40)])
def test_a_cube_with_time_first_has_the_bits_of_one_with_time_last(dtype, shape):
    rng = np.random.default_rng(0)
    x, y, weights = (rng.normal(3, 1, size=shape).astype(dtype) for _ in range(3))
    gappy = np.where(rng.random(shape) < 0.1, np.nan, y)
    time = np.arange(shape[0])
    for given, options in [
        ((time, y), {}),
        ((x, y), {"through": (0, 0)}),
        ((time, y[::-1, ..., 1:]), {}),
        ((time, gappy), {"nan_policy": "omit"}),
        ((time, gappy), {"nan_policy": "propagate"}),
        ((time, np.ma.masked_invalid(gappy), abs(weights)), {}),
    ]:
        first = regress(*given[:2], weights=(*given, None)[2], axis=0, **options)
        moved = [np.moveaxis(array, 0, -1).copy() for array in given]
        last = regress(*moved[:2], weights=(*moved, None)[2], **options)
        np.testing.assert_equal(first.to_dict(), last.to_dict())
    y[5].flat[-1] = np.nan
    with pytest.raises(ValueError, match=rf"row 5 of set \(?{shape[1] - 1}\b"):
        regress(time, y, axis=0)
