"""Many fits in one call. The error is the worst among the first thousand fits."""

import duckdb
import numpy as np
import polars as pl

import fitline
from clouds import angle, cloud
from races import OURS, exact_direction, exact_slope, numpy_stack, race


@race(
    "{fits:,} fits of {n:,} points",
    ["NumPy"],
    [
        {"fits": 3_200_000 // n // 100 * 100, "n": n, "target": 30 if n == 15 else None}
        for n in (3, 15, 64, 100, 1000)
    ],
)
def test_stacks(fits, n):
    stack = cloud(fits * n, noise=0.01).reshape(fits, n, 3)
    stack[:, :2] += [[-1], [1]]  # no set is near a disc
    exact = exact_direction(stack[:1000])

    return {
        OURS: lambda: fitline.fit(stack).direction,
        "NumPy": lambda: numpy_stack(stack),
    }, lambda answer: angle(answer[:1000], exact).max()


def slopes_by_bincount(x, y, labels):
    n, sx, sy, sxx, sxy = (np.bincount(labels, w) for w in (None, x, y, x * x, x * y))
    return (n * sxy - sx * sy) / (n * sxx - sx * sx)


@race(
    "5,000,000 rows in 100,000 groups, {order}",
    ["DuckDB", "DuckDB on the frame", "Polars", "bincount"],
    [
        {"order": "sorted", "target": 8, "against": "DuckDB"},
        {"order": "shuffled", "target": 3, "against": "DuckDB"},
    ],
)
def test_groups(order):
    x, y = cloud(5_000_000, 2, offset=1e3).T.copy()
    labels = np.random.default_rng(0).integers(0, 100_000, len(x))
    if order == "sorted":
        labels.sort()
    frame = pl.DataFrame({"x": x, "y": y, "label": labels})
    database = duckdb.connect()
    database.register("frame", frame)
    database.execute("create table rows as select * from frame")
    first = np.flatnonzero(labels < 1000)
    exact = [
        exact_slope(x[rows], y[rows])
        for rows in (first[labels[first] == label] for label in range(1000))
    ]

    def error(answer):
        slopes = (
            answer
            if isinstance(answer, np.ndarray)
            else np.asarray(answer["slope"])[np.argsort(answer["label"])]
        )
        return np.abs(slopes[:1000] / exact - 1).max()

    query = "select label, regr_slope(y, x) as slope from rows group by label"
    return {
        OURS: lambda: fitline.regress(x, y, by=labels).slope,
        "DuckDB": lambda: database.execute(query).fetchnumpy(),
        "DuckDB on the frame": lambda: database.execute(
            query.replace("rows", "frame")
        ).fetchnumpy(),
        "Polars": lambda: frame.group_by("label").agg(slope=pl.cov("x", "y") / pl.col("x").var()),
        "bincount": lambda: slopes_by_bincount(x, y, labels),
    }, error


@race(
    "trends of a float32 cube, {times} times first, {gaps:.0%} gaps",
    ["a matrix product"],
    [
        {"times": times, "gaps": gaps, "target": 0.165 if gaps else 0.33}
        for times, gaps in ((40, 0), (480, 0), (480, 0.1))
    ],
)
def test_cube(times, gaps):
    rng, x = np.random.default_rng(0), np.arange(times, dtype="f4")
    cube = rng.standard_normal((times, 40_000_000 // times // 360, 360), "f4")
    gappy = np.where(rng.random(cube.shape, "f4") < gaps, np.nan, cube) if gaps else cube
    lever = (x - x.mean()) / (times * x.var())
    return {
        OURS: lambda: fitline.regress(x, gappy, axis=0, nan_policy="omit").slope,
        "a matrix product": lambda: lever @ cube.reshape(times, -1),
    }, None


@race("1,300 rows in 10 groups", ["bincount"], [{"target": 1.5}])
def test_few_rows():
    x, y = cloud(1300, 2).T.copy()
    labels = np.random.default_rng(0).integers(0, 10, len(x))
    return {
        OURS: lambda: fitline.regress(x, y, by=labels).slope,
        "bincount": lambda: slopes_by_bincount(x, y, labels),
    }, None


@race(
    "rolling slope, 5,000,000 rows, window {window:,}",
    ["Polars"],
    [{"window": window, "target": 2} for window in (5, 100, 5000)],
)
def test_rolling(window):
    x, y = cloud(5_000_000, 2, offset=1e3).T.copy()
    frame = pl.DataFrame({"x": x, "y": y})
    slope = pl.rolling_cov("x", "y", window_size=window) / pl.col("x").rolling_var(window)
    exact = exact_slope(
        *(np.lib.stride_tricks.sliding_window_view(c, window)[:1000] for c in (x, y))
    )
    return {
        OURS: lambda: fitline.regress(x, y, by=fitline.Rolling(window)).slope,
        "Polars": lambda: frame.select(slope).to_series(),
    }, lambda slopes: np.abs(np.asarray(slopes)[window - 1 :][:1000] / exact - 1).max()
