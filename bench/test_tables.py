"""Windows and keys on a long table of 2,000,000 rows."""

import functools

import numpy as np
import polars as pl

import fitline
from races import OURS, race

ROWS = 2_000_000
X, Y = pl.col("x"), pl.col("y")


@functools.cache
def table():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, ROWS))
    hours = np.cumsum(rng.exponential(1, ROWS))
    return pl.DataFrame(
        {
            "x": x,
            "y": x + noise,
            "t": (hours * 3600e6).astype("M8[us]"),
            "in turn": np.arange(ROWS) % 1500,
            "at random": rng.integers(0, 1500, ROWS),
            "year": rng.integers(1990, 2020, ROWS),
        }
    )


@race(
    "rolling slopes within 1,500 groups, {order}",
    ["Polars"],
    [{"order": order, "target": 3} for order in ("in turn", "at random")],
)
def test_within(order):
    frame = table()
    slope = (pl.rolling_cov(X, Y, window_size=30) / X.rolling_var(30)).over(order)
    x, y, labels = frame["x"], frame["y"], frame[order]
    return {
        OURS: lambda: fitline.regress(x, y, by=fitline.Rolling(30, within=labels)).slope,
        "Polars": lambda: frame.select(slope),
    }, None


@race(
    "rolling slopes over {days} days",
    ["Polars", "pandas"],
    [{"days": days, "target": 3} for days in (1, 30, 3000)],
)
def test_by_time(days):
    frame, span = table(), f"{days}D"
    series = frame.select("t", "x", "y").to_pandas().set_index("t")

    def mean(column):
        return column.rolling_mean_by("t", span.lower())

    slope = (mean(X * Y) - mean(X) * mean(Y)) / X.rolling_var_by("t", span.lower(), ddof=0)
    x, y, t = frame["x"], frame["y"], frame["t"]
    return {
        OURS: lambda: fitline.regress(x, y, by=fitline.Rolling(span, on=t)).slope,
        "Polars": lambda: frame.select(slope),
        "pandas": lambda: series.x.rolling(span).cov(series.y) / series.x.rolling(span).var(),
    }, None


@race("45,000 groups by two keys", ["Polars"], [{"target": 2}])
def test_two_keys():
    frame, keys = table(), ["at random", "year"]
    return {
        OURS: lambda: fitline.regress(frame["x"], frame["y"], by=frame[keys]).slope,
        "Polars": lambda: frame.group_by(keys).agg(pl.cov(X, Y) / X.var()),
    }, None


@race(
    "{groups:,} shuffled groups, labelled by {kind}",
    ["Polars"],
    [
        {"groups": 5, "kind": "integers", "target": 3},
        {"groups": 5, "kind": "text", "target": 2},
        {"groups": 1500, "kind": "text", "target": 2},
    ],
)
def test_labels(groups, kind):
    key = pl.col("at random") % groups
    frame = table().with_columns(key=pl.format("site {}", key) if kind == "text" else key)
    return {
        OURS: lambda: fitline.regress(frame["x"], frame["y"], by=frame["key"]).slope,
        "Polars": lambda: frame.group_by("key").agg(pl.cov(X, Y) / X.var()),
    }, None
