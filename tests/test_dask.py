import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import fitline
from clouds import angle, cloud
from exact import check_line, check_regression


@pytest.fixture(scope="module", autouse=True)
def client():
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
        (lambda: fitline.fit(lazy, by=np.zeros(3000)), "by does not work"),
        (lambda: fitline.fit(lazy, toward="last"), "toward='last'"),
        (lambda: fitline.regress(x, y, errors="jackknife"), "jackknife"),
        (lambda: fitline.regress(x, y[1:]), "lengths"),
        (lambda: fitline.york(x, y, 1, 1), "x is a Dask"),
        (lambda: fitline.fit_robust(lazy), "points is a Dask"),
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
