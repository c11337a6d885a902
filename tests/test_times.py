import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import fitline
from peers import pl

SECONDS = np.array([0, 3600, 7200, 90_000, 198_000])
TIMES = np.datetime64("2024-03-30T12:00:00") + SECONDS.astype("m8[s]")
Y = np.array([1.0, 1.5, 1.4, 4.0, 9.0])
PLAIN = fitline.regress(TIMES.astype("i8"), Y)
ZONED = pd.DatetimeIndex(TIMES, tz="UTC").tz_convert("Europe/Berlin")  # across a change of clocks

HOLDERS = {
    "s": TIMES,
    "h": TIMES.astype("M8[h]"),
    "10ms": TIMES.astype("M8[10ms]"),
    "ns": TIMES.astype("M8[ns]"),
    "big-endian": TIMES.astype(">M8[us]"),
    "datetimes": TIMES.tolist(),
    "zoned datetimes": list(ZONED.to_pydatetime()),
    "timestamps": list(ZONED),
    "pandas index": ZONED,
    "pandas series": pd.Series(ZONED),
    "pandas on arrow": pd.Series(pd.arrays.ArrowExtensionArray(pa.array(ZONED))),
    "polars": pl.from_pandas(pd.Series(ZONED.as_unit("us"))),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_the_slope_is_per_second_whatever_holds_the_times(holder):
    fit = fitline.regress(HOLDERS[holder], Y)
    assert np.isnan(fit.predict(pd.NaT))
    for name, column in PLAIN.to_dict().items():
        assert_allclose(fit.to_dict()[name], column, rtol=1e-12, err_msg=name)
    for other in (TIMES, HOLDERS["h"], HOLDERS["ns"], HOLDERS[holder]):
        assert_allclose(fit.predict(other), PLAIN.predict(TIMES.astype("i8")), rtol=1e-14)


@pytest.mark.parametrize(
    "per", ["D", datetime.timedelta(days=1), np.timedelta64(24, "h"), pd.Timedelta(days=1)]
)
def test_per(per):
    days = TIMES.astype("i8") / 86400
    for method in ("y_on_x", "orthogonal"):
        for errors in ("analytic", "jackknife"):
            fit = fitline.regress(TIMES, Y, per=per, method=method, errors=errors)
            expected = fitline.regress(days, Y, method=method, errors=errors)
            assert_allclose(fit.confint(), expected.confint(), rtol=1e-9)
            assert_allclose(fit.confidence_band(TIMES), expected.confidence_band(days), rtol=1e-9)


def test_durations_and_months():
    assert fitline.regress(TIMES - TIMES[0], Y).intercept == pytest.approx(
        fitline.regress(SECONDS, Y).intercept
    )
    months = np.arange("2024-01", "2024-04", dtype="M8[M]")
    assert fitline.regress(months, [0, 31, 60], per="D").slope == pytest.approx(1)


def test_predicting_at_another_resolution_loses_no_digit():
    ticks = 1_700_000_000_000_001 + np.arange(4)
    fit = fitline.regress(ticks.view("M8[us]"), [0, 1000, 2000, 3000])
    assert fit.predict(np.datetime64(int(ticks[0]) * 1000 + 7, "ns")) == pytest.approx(7, abs=1e-9)
    assert fit.predict(pd.Timestamp(int(ticks[0]) * 1000 + 7, tz="UTC")) == pytest.approx(
        7, abs=1e-9
    )


def test_nullable_epoch_nanoseconds_lose_no_digit():
    x = [1_700_000_000_000_000_001, None, 1_700_000_000_000_000_003, 1_700_000_000_000_000_004]
    for column in (
        pd.Series(x, dtype="Int64"),
        pl.Series(x, dtype=pl.UInt64),
        pa.array(x),
        x,
    ):
        assert fitline.regress(column, [1, 0, 3, 4], nan_policy="omit").slope == pytest.approx(1)


def test_nat_follows_nan_policy():
    times = pd.Series(ZONED).where(np.arange(5) != 2)
    for column in (times, list(times)):
        with pytest.raises(ValueError, match=r"x has a NaN.*row 2"):
            fitline.regress(column, Y)
        assert fitline.regress(column, Y, nan_policy="omit").count == 4
        assert np.isnan(fitline.regress(column, Y, nan_policy="propagate").slope)


def test_through_york_and_moments_take_times():
    fit = fitline.regress(TIMES, Y, through=(ZONED[0], 1))
    assert fit.slope == pytest.approx(fitline.regress(SECONDS, Y, through=(0, 1)).slope)
    fit = fitline.york(TIMES, Y, np.timedelta64(2, "h"), 0.3)
    assert fit.slope_stderr == pytest.approx(fitline.york(SECONDS, Y, 7200, 0.3).slope_stderr)
    moments = fitline.Moments(HOLDERS["ns"][:2], Y[:2]).update(TIMES[2:], Y[2:])
    assert moments.regress().slope == pytest.approx(PLAIN.slope)
    assert_allclose(moments.centroid, PLAIN.centroid)


def test_numbers_and_times_are_not_mixed():
    with pytest.raises(TypeError, match="x must be dates"):
        fitline.regress(TIMES, Y).predict(SECONDS)
    for holder in ("zoned datetimes", "pandas index", "pandas on arrow", "polars"):
        with pytest.raises(TypeError, match="x lacks a time zone"):
            fitline.regress(HOLDERS[holder], Y).predict(pd.Timestamp("2024-04-01"))
        with pytest.raises(TypeError, match="x has a time zone"):
            fitline.regress(pd.Series(TIMES), Y).predict(HOLDERS[holder])
    with pytest.raises(TypeError, match="x must be plain numbers"):
        PLAIN.predict(TIMES)
    with pytest.raises(TypeError, match="y must hold real numbers"):
        fitline.regress(Y, TIMES)
    with pytest.raises(TypeError, match="sx must be a timedelta"):
        fitline.york(TIMES, Y, 1, 1)
    with pytest.raises(TypeError, match="through must be dates"):
        fitline.regress(TIMES, Y, through=(0, 0))
    with pytest.raises(ValueError, match="per must be one of"):
        fitline.regress(TIMES, Y, per="M")
