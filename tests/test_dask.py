import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import angle, cloud
from exact import check_line, check_regression


@pytest.fixture(scope="module", autouse=True)
def client():
    if "WINEPREFIX" in os.environ:  # the cluster's clock hangs under Wine, so Dask's threads serve
        yield None
        return
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="1GB",
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster) as connection,
    ):
        yield connection


POINTS = cloud(3000, noise=1e-9, offset=5e6)
WEIGHTS = np.linspace(1, 2, 3000)


def test_one_set_keeps_the_accuracy():
    lazy = da.from_array(POINTS, chunks=(130, 2))
    check_line(fitline.fit(lazy), POINTS)
    check_line(fitline.fit(lazy, weights=WEIGHTS, through=POINTS[0]), POINTS, WEIGHTS, POINTS[0])
    x, y = POINTS.T[:2]
    fit = fitline.regress(x, lazy[:, 1], weights=da.from_array(WEIGHTS, chunks=700))
    check_regression(fit, x, y, WEIGHTS)


def test_filtered_masked_and_timed_rows():
    lazy, kept = da.from_array(POINTS, chunks=(500, 3)), WEIGHTS > 1.5
    check_line(fitline.fit(lazy[da.from_array(kept, chunks=500)]), POINTS[kept])
    check_line(fitline.fit(da.ma.masked_array(lazy, np.tile(~kept[:, None], 3))), POINTS[kept])
    times = np.datetime64("2020-01-01", "ns") + np.arange(3000)
    assert fitline.regress(
        da.from_array(times, chunks=700), np.arange(3000)
    ).slope == pytest.approx(1e9)


@pytest.mark.parametrize("chunks", [(4, 7, 10, 3), (15, 20, 4, 1)])
def test_a_stack_is_mapped_block_by_block(chunks):
    stack = cloud(3000).reshape(15, 20, 10, 3)
    lazy = da.from_array(stack, chunks=chunks)
    assert_allclose(
        fitline.fit(lazy, toward="last").direction, fitline.fit(stack, toward="last").direction
    )
    options = {"errors": "jackknife", "through": (1, 1), "weights": WEIGHTS[:10]}
    fits, expected = (fitline.regress(np.arange(10), s[..., 0], **options) for s in (lazy, stack))
    assert_allclose(fits.slope_stderr, expected.slope_stderr)


@pytest.mark.slow
def test_4_gb_on_two_workers_of_1_gb():
    t = da.arange(170_000_000, chunks=1_000_000, dtype=float)
    points = t.map_blocks(
        lambda block: block[:, None] * [2, 3, 6] + 5e6,
        new_axis=1,
        chunks=(1_000_000, 3),
        dtype=float,
    )
    assert points.nbytes > 4e9
    line = fitline.fit(points)
    assert line.count == 170_000_000
    assert angle(line.direction, np.array([2, 3, 6]) / 7) < 32 * 2.0**-52


def test_what_this_route_lacks_is_refused_by_name():
    lazy = da.from_array(POINTS, chunks=(500, 3))
    x, y = lazy[:, 0], lazy[:, 1]
    for call, message in [
        (lambda: fitline.fit(lazy, by=fitline.Rolling(3)), "by=Rolling needs all the rows"),
        (lambda: fitline.fit(lazy, by=np.zeros(5)), "one label for each"),
        (lambda: fitline.fit(lazy, toward="last"), "toward='last'"),
        (lambda: fitline.regress(x, y, errors="jackknife"), "jackknife"),
        (lambda: fitline.regress(x, y[1:]), "lengths"),
        (lambda: fitline.york(x, y, 1, 1), r"x has 6 chunks of rows; call .rechunk"),
        (lambda: fitline.fit_robust(lazy), "fit_robust needs all the rows"),
        (
            lambda: fitline.fit(da.where(da.arange(3000)[:, None] == 1003, np.nan, lazy)),
            "block 2.*row 3",
        ),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_other_arguments_keep_their_masks_and_types():
    series = da.from_array(np.arange(4.0) * np.ones((6, 1)), chunks=(2, 2))
    x = np.ma.masked_equal([0, 1, 2, -999], -999)
    assert_allclose(fitline.regress(x, series, weights=2).slope, np.ones(6))
    days = pd.date_range("2024-01-01", periods=4, tz="Europe/Berlin")
    assert_allclose(fitline.regress(days, series, per="D").slope, np.ones(6))


def assert_same_fits(got, expected):
    assert got.shape == expected.shape
    for name, column in expected.to_dict().items():
        if column.dtype.kind == "f":
            assert_allclose(got.to_dict()[name], column, rtol=1e-8, atol=1e-12, err_msg=name)
        else:
            assert_array_equal(got.to_dict()[name], column)


CUBE = xr.DataArray(
    cloud(24 * 20, 2, noise=0.3)[:, 0].reshape(24, 4, 5),
    {"time": pd.date_range("2020", periods=24, freq="MS"), "lat": [1, 2, 3, 4]},
    ("time", "lat", "lon"),
).where(lambda cube: cube > -0.9)


@pytest.mark.parametrize("chunks", [{"time": 5}, {"time": 1, "lat": 3}, {"lon": 2}, {}])
def test_a_cube_with_any_chunking(chunks):
    options = {"per": "Y", "nan_policy": "omit"}
    lazy, expected = CUBE.chunk(chunks), fitline.regress(CUBE.time, CUBE, **options)
    fits = fitline.regress(lazy.time, lazy, **options)
    assert_same_fits(fits, expected)
    xr.testing.assert_allclose(fits.to_xarray(), expected.to_xarray())
    assert_allclose(
        fits.residuals(lazy.time, lazy), expected.residuals(CUBE.time, CUBE), atol=1e-12
    )
    assert_same_fits(fitline.regress(CUBE.time.values, lazy.data, axis=0, **options), expected)


def test_fits_that_need_rows_take_whole_sets():
    stack = cloud(600).reshape(6, 5, 20, 3)
    days = np.arange(20).astype("M8[D]")
    calls = [
        lambda p: fitline.york(p[..., 0], p[..., 1], abs(p[..., 2]), 0.1),
        lambda p: fitline.fit_robust(p),
        lambda p: fitline.ransac(p, threshold=0.03),
        lambda p: fitline.regress(days, p[..., 1], by=fitline.Rolling("5D")),
        lambda p: fitline.fit(p[0, 0], by=fitline.Rolling(5)),
    ]
    for call in calls:
        fits, expected = call(da.from_array(stack, (4, 2, 20, 3))), call(stack)
        assert_same_fits(fits, expected)
        for name in ("weights", "inliers"):
            assert_array_equal(getattr(fits, name, 0), getattr(expected, name, 0))
        with pytest.raises(ValueError, match="rechunk"):
            call(da.from_array(stack, (6, 5, 7, 3)))
    with pytest.raises(ValueError, match=r"chunk\(\{'time': -1\}\)"):
        fitline.york(CUBE.time, CUBE.chunk(time=5), 0, 1)
    with pytest.raises(ValueError, match="rechunk"):
        fitline.regress(
            np.arange(1000), da.ones((10**6, 1000), chunks=(10**6, 10)), errors="jackknife"
        )


TABLE = pd.DataFrame(cloud(900, noise=0.1), columns=list("xyz")).assign(
    site=np.repeat(["c", "a", None, "b", "d"], 180), year=np.arange(900) % 3, weight=WEIGHTS[:900]
)


@pytest.mark.parametrize("keys", [None, "site", "year", ["site", "year"]])
def test_a_dask_dataframe(keys):
    def fits(table):
        table = table[table.z < 0.5]
        by = None if keys is None else table[keys]
        return (
            fitline.regress(table.x, table.y, weights=table.weight, by=by),
            fitline.fit(table[["x", "y", "z"]], by=by),
        )

    for got, expected in zip(fits(dd.from_pandas(TABLE, 7)), fits(TABLE), strict=True):
        assert_same_fits(got, expected)
    with pytest.raises(TypeError, match="y must have the same partitions"):
        fitline.regress(dd.from_pandas(TABLE, 7).x, TABLE.y)


def test_what_a_dask_dataframe_says():
    table = dd.from_pandas(pd.DataFrame({"x": np.arange(6.0), "y": [0, 2, 4, 6, np.nan, 10]}), 2)
    assert fitline.regress(table.x, table.y, weights=2, nan_policy="omit").slope == pytest.approx(2)
    with pytest.raises(ValueError, match=r"partition 1.*row 1"):
        fitline.regress(table.x, table.y)
    with pytest.raises(TypeError, match="Rolling needs all the rows"):
        fitline.regress(table.x, table.y, by=fitline.Rolling(3))


def test_wide_shallow_chunks_are_recut():
    cube = np.ma.masked_greater(np.random.default_rng(0).normal(size=(37, 2, 140_000)), 2)
    x = np.arange(37)
    with dask.config.set(scheduler="threads"):
        got = fitline.regress(x, da.from_array(cube, (3, -1, -1), asarray=False), axis=0)
    expected = fitline.regress(x, cube, axis=0)
    assert_array_equal(got.count, expected.count)
    assert_allclose(got.slope, expected.slope, atol=1e-15)


def test_labels_beside_dask_arrays():
    x, y = (da.from_array(TABLE[name].to_numpy(), 130) for name in "xy")
    years = TABLE.year.to_numpy()
    for lazy, labels in [
        (da.from_array(years, 400), years),
        (xr.DataArray(years).chunk(200), years),
        (TABLE.site, TABLE.site),
        (TABLE[["site", "year"]], TABLE[["site", "year"]]),
    ]:
        assert_same_fits(
            fitline.regress(x, y, by=lazy), fitline.regress(TABLE.x, TABLE.y, by=labels)
        )


def note_load(folder, number):
    with (folder / "loads").open("a") as log:
        log.write(f"{number}\n")


def assert_each_loaded_once(folder, count):
    assert sorted(map(int, (folder / "loads").read_text().split())) == list(range(count))


@pytest.mark.slow
def test_a_cube_of_4_gb_chunked_by_time(tmp_path):
    slopes = np.linspace(-1, 1, 1440, dtype="f4")

    def load(number):
        note_load(tmp_path, number)
        days = np.arange(10 * number, 10 * number + 10, dtype="f4")
        return np.ones((720, 1), "f4") * slopes * days[:, None, None]

    chunks = [da.from_delayed(dask.delayed(load)(i), (10, 720, 1440), "f4") for i in range(100)]
    cube = xr.DataArray(
        da.concatenate(chunks),
        {"time": pd.date_range("2000", periods=1000)},
        ("time", "lat", "lon"),
    )
    assert cube.nbytes > 4e9
    trend = fitline.regress(cube.time, cube, per="D")
    assert (trend.count == 1000).all()
    assert_allclose(trend.slope, np.broadcast_to(slopes, (720, 1440)), atol=1e-7)
    assert_each_loaded_once(tmp_path, 100)


@pytest.mark.slow
def test_a_table_of_4_gb_with_100_000_groups(tmp_path):
    def load(number):
        note_load(tmp_path, number)
        rng = np.random.default_rng(number)
        x, key = rng.random(1_700_000), rng.integers(0, 100_000, 1_700_000)
        return pd.DataFrame({"x": x, "y": key * x, "key": key})

    table = dd.from_map(load, range(100), meta={"x": float, "y": float, "key": int})
    fits = fitline.regress(table.x, table.y, by=table.key)
    assert fits.count.sum() * 24 > 4e9
    assert_allclose(fits.slope, np.arange(100_000), rtol=1e-13)
    assert_each_loaded_once(tmp_path, 100)
