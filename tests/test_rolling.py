"""Windows by a span, within groups, centred and along a stack, beside pandas and single fits."""

import datetime
import pickle

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from fitline import Rolling, Status, regress
from peers import pl
from test_many import CALLS, assert_alike, rows


def table(n, seed=0):
    """Times with ties, bursts and long gaps, in three interleaved groups."""
    rng = np.random.default_rng(seed)
    steps = rng.choice([0, 0, 1, 1, 2, 7, 900], n, p=[0.3, 0.2, 0.2, 0.2, 0.06, 0.038, 0.002])
    x, y = cloud(n, 2, noise=0.3, seed=seed).T
    times = pd.Timestamp("2020", tz="Europe/Berlin") + pd.to_timedelta(np.cumsum(steps), "h")
    return pd.DataFrame({"t": times, "x": x, "y": y, "g": rng.choice(list("abc"), n)})


@pytest.mark.parametrize("window", [4, 9, 130, 700, "3h", "2D", "11D", "90D"])
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
def test_windows_agree_with_pandas(window, center, grouped):
    frame = table(40_000 if window in (9, "2D") else 5000)
    frame.loc[::17, ["x", "y"]] = np.nan
    on = frame.t if isinstance(window, str) else None
    by = Rolling(window, 3, on=on, within=frame.g if grouped else None, center=center)
    fits = regress(frame.x, frame.y, by=by, nan_policy="omit")
    for _, part in frame.groupby("g") if grouped else [(None, frame)]:
        series = part.set_index("t")
        rolling = series.x.rolling(window, min_periods=0, center=center)
        counts = rolling.count().to_numpy()
        assert_array_equal(fits.count[part.index], counts)
        expected = np.where(counts >= 3, rolling.cov(series.y) / rolling.var(), np.nan)
        assert_allclose(fits.slope[part.index], expected, rtol=1e-6, atol=1e-8)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), max_size=70),
    st.sampled_from([0.5, 1, 2, 2.5, 3, 7, 10**30, 1e300]),
    st.booleans(),
    st.sampled_from(["i1", "u2", "f4", ">f8", "huge"]),
)
def test_a_span_holds_the_rows_that_it_says(steps, span, center, dtype):
    step, labels = np.array(steps, int).reshape(-1, 2).T
    t, row = np.cumsum(step) // 2, np.arange(len(steps))
    on = t + 2**62 + 1 if dtype == "huge" else t.astype(dtype)
    lines = fitline.fit(row, 2.0**-row, by=Rolling(span, on=on, within=labels, center=center))
    lag = (t[:, None] - t).astype(float)
    inside = (
        (-span / 2 <= lag) & (lag < span / 2) if center else (lag < span) & (row <= row[:, None])
    )
    inside &= labels[:, None] == labels
    assert_array_equal(lines.count, inside.sum(axis=1))
    enough = lines.count > 1
    assert_allclose(lines.centroid[enough, 0], (inside @ row)[enough] / lines.count[enough])


@pytest.mark.parametrize("call", CALLS)
def test_every_solver_along_a_stack_and_within_groups(call):
    stack, labels, t = rows(3 * 90).reshape(3, 90, 4), np.arange(90) % 2, np.arange(90) ** 1.2
    fits = CALLS[call](stack, by=Rolling(40, 4, on=t, within=labels, center=True))
    assert fits.shape == (3, 90)
    for series, row in [(0, 0), (0, 33), (1, 1), (2, 50), (2, 89)]:
        chosen = (labels == labels[row]) & (t > t[row] - 20) & (t <= t[row] + 20)
        assert_alike(fits[series, row], CALLS[call](stack[series, chosen]))


@pytest.mark.parametrize("window", [5, 1500])
def test_a_stack_gives_each_series_own_windows(window):
    x, y = np.arange(3000), cloud(3000).T
    fits = regress(x, y, by=Rolling(window))
    for series in range(3):
        alone = regress(x, y[series], by=Rolling(window))
        assert_allclose(fits.slope[series], alone.slope, rtol=1e-9)
        assert_allclose(
            fits.residuals(x, y, by=Rolling(window))[series],
            alone.residuals(x, y[series], by=Rolling(window)), atol=1e-13,
        )  # fmt: skip
    time_first = regress(x, y.T, axis=0, by=Rolling(window))
    assert_array_equal(time_first.slope, fits.slope)
    assert_array_equal(
        time_first.residuals(x, y.T, by=Rolling(window)), fits.residuals(x, y, by=Rolling(window))
    )


def test_windows_of_a_data_array_keep_its_coordinates():
    times = pd.date_range("2020", periods=40)
    cube = xr.DataArray(cloud(40), {"time": times, "site": list("abc")}, ("time", "site"))
    fits = regress(cube.time, cube, by=Rolling("7D"), per="D")
    expected = regress(np.arange(40), cube.values.T, by=Rolling(7, 1))
    xr.testing.assert_allclose(fits.to_xarray().slope, cube.T.copy(data=expected.slope))
    assert_allclose(
        fits.predict(cube.time, by=Rolling("7D")), expected.predict(np.arange(40), by=Rolling(7))
    )


def test_a_spike_leaves_no_trace():
    t = np.cumsum(np.random.default_rng(0).integers(1, 4, 5000))
    y = 0.5 * t
    y[[100, 2000]] = 3e15, -1e200
    for span in (20, 2000):
        slopes = regress(t, y, by=Rolling(span, on=t)).slope
        assert_allclose(slopes[t >= t[2000] + span], 0.5, rtol=1e-14)


def test_the_expanding_window():
    frame = table(3000)
    fits = regress(frame.x, frame.y, by=Rolling(len(frame), 2, within=frame.g))
    last = frame.groupby("g").tail(1).sort_values("g").index
    assert_allclose(fits.slope[last], regress(frame.x, frame.y, by=frame.g).slope, rtol=1e-13)


@pytest.mark.parametrize(
    "window",
    [
        "1D12h",
        "36h",
        "2160 min",
        datetime.timedelta(hours=36),
        np.timedelta64(36, "h"),
        pd.Timedelta("36h"),
        pd.offsets.Hour(36),
    ],
)
def test_ways_to_write_a_duration(window):
    frame = table(300)
    expected = regress(
        frame.x, frame.y, by=Rolling(36, on=(frame.t - frame.t[0]) / pd.Timedelta("1h"))
    )
    for on in (
        frame.t,
        pl.from_pandas(frame.t.dt.as_unit("ms")),
        frame.t.dt.tz_convert(None).to_numpy().astype("M8[h]"),
        frame.t - frame.t[0],
    ):
        by = pickle.loads(pickle.dumps(Rolling(window, on=on)))
        assert_array_equal(regress(frame.x, frame.y, by=by).count, expected.count)
    assert_array_equal(regress(frame.t, frame.y, by=Rolling(window)).count, expected.count)
    days = np.arange(5).astype("M8[D]")
    assert_array_equal(regress(days, np.arange(5), by=Rolling(window)).count, [1, 2, 2, 2, 2])


def test_a_missing_time_follows_nan_policy():
    frame = table(200)
    gone = np.isin(np.arange(200), [0, 50, 51, 199])
    kept = frame[~gone]
    expected = regress(kept.x, kept.y, by=Rolling("9h", on=kept.t, within=kept.g))
    by = Rolling("9h", on=frame.t.mask(gone), within=frame.g)
    masked = Rolling(
        "9h", on=np.ma.array(frame.t.dt.tz_convert(None).to_numpy(), mask=gone), within=frame.g
    )
    unlabelled = Rolling("9h", on=frame.t, within=frame.g.mask(gone))
    with pytest.raises(ValueError, match=r"on has a NaN.*row (0|50|51|199)\b"):
        regress(frame.x, frame.y, by=by)
    for selection, policy, status in [
        (by, "omit", Status.TOO_FEW),
        (by, "propagate", Status.NONFINITE),
        (masked, "raise", Status.TOO_FEW),
        (unlabelled, "raise", Status.TOO_FEW),
    ]:
        fits = regress(frame.x, frame.y, by=selection, nan_policy=policy)
        assert_allclose(fits.slope[~gone], expected.slope, rtol=1e-9)
        assert (fits.status[gone] == status).all()


X = np.arange(6.0)
DAYS = X.astype("i8").astype("M8[D]")


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (lambda: Rolling(2, on=[0, 1, 3, 2, 5, 4]), "on must be sorted, but falls at row 3"),
        (
            lambda: Rolling(2, on=[5, 5, 6, 4, 1, 6], within=[0, 1] * 3),
            "each group, but falls at row 3",
        ),
        (lambda: Rolling("2D"), "x holds no times; pass on="),
        (lambda: Rolling("2D", on=X), "window must be a number"),
        (lambda: Rolling(2, on=DAYS), "window must be a duration"),
        (lambda: Rolling(2.5), "window must be an integer"),
        (lambda: Rolling(0, on=X), "window must be positive"),
        (lambda: Rolling("0D"), "window must be positive"),
        *(
            (lambda text=text: Rolling(text), "not a fixed duration")
            for text in ("1M", "3m", "-2D", "1.5D", "", "30")
        ),
        (lambda: Rolling(2, on=X[1:]), "one value for each row"),
        (lambda: Rolling(2, within=X[1:]), "within must have one label for each"),
        (lambda: Rolling(2, on="time"), "not their names"),
        (lambda: Rolling(2, center="yes"), "center"),
        (lambda: Rolling(2 * u.km, on=X * u.m), "window is in km"),
        (lambda: Rolling(2, on=pd.Series(X, X + 1)), "index of on"),
        (lambda: Rolling(2, within=pd.Series(X, X + 1)), "index of within"),
    ],
)
def test_bad_windows(by, message):
    with pytest.raises((TypeError, ValueError), match=message):
        regress(pd.Series(X), X, by=by())
