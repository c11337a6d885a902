"""Stacks, labels, segments and windows give what a loop of single fits gives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from fitline import Rolling, Segments, Status
from peers import pl

# Each takes rows of (x, y, z, weight, ...) and the options that choose among them.
CALLS = {
    "fit": lambda p, **o: fitline.fit(p[..., :3], **o),
    "fit 2D, weights, last": lambda p, **o: fitline.fit(
        p[..., :2], weights=p[..., 3], toward="last", **o
    ),
    "fit through": lambda p, **o: fitline.fit(p[..., :3], through=(1, 2, 3), **o),
    "regress": lambda p, **o: fitline.regress(p[..., 0], p[..., 1], **o),
    "deming": lambda p, **o: fitline.regress(
        p[..., 0], p[..., 1], method="deming", variance_ratio=2, weights=p[..., 3], **o
    ),
    "jackknife": lambda p, **o: fitline.regress(
        p[..., 0], p[..., 1], errors="jackknife", through=(0, 1), **o
    ),
    "york": lambda p, **o: fitline.york(p[..., 0], p[..., 1], p[..., 3], 0.7, rho=0.2, **o),
    "theil_sen": lambda p, **o: fitline.theil_sen(p[..., 0], p[..., 1], **o),
    "passing_bablok": lambda p, **o: fitline.passing_bablok(p[..., 0], p[..., 1], level=0.8, **o),
    "weighted Deming": lambda p, **o: fitline.regress(
        p[..., 0] + 9, p[..., 1] + 9, method="weighted_deming", **o
    ),
    "ar1": lambda p, **o: fitline.regress(
        p[..., 0], p[..., 1], errors="ar1", weights=p[..., 3], **o
    ),
    "errors": lambda p, **o: fitline.fit_with_errors(
        p[..., :3], sigma=p[..., 3:] * [0.04, 0.05, 0.06], **o
    ),
    "exact x": lambda p, **o: fitline.fit_with_errors(
        p[..., :2], sigma=(0, p[..., 3]), toward="last", **o
    ),
    "shared errors": lambda p, **o: fitline.fit_with_errors(
        p[..., :3], sigma=[0.05, 0.02, 0.1], through=(0, 0, 0), **o
    ),
}
ROBUST_CALLS = {
    "robust": lambda p, **o: fitline.fit_robust(p[..., :3], weights=p[..., 3], toward="last", **o),
    "ransac": lambda p, **o: fitline.ransac(p[..., :2], threshold=0.3, **o),
}
ALL_CALLS = CALLS | ROBUST_CALLS


def rows(n, seed=0):
    return np.column_stack(
        [cloud(n, noise=0.05, seed=seed), np.random.default_rng(seed).uniform(0.5, 2, n)]
    )


def assert_alike(one_of_many, single):
    for name, column in single.to_dict().items():
        assert_allclose(one_of_many.to_dict()[name], column, rtol=1e-7, atol=1e-13, err_msg=name)
    for name in ("inliers", "weights"):
        if hasattr(single, name):
            assert_allclose(getattr(one_of_many, name), getattr(single, name))


@pytest.mark.parametrize("call", ALL_CALLS)
@pytest.mark.parametrize("n", [4, 16, 65])
def test_stacks_with_any_strides(call, n):
    stack = rows(n * 36).reshape(n, 6, 6, 4).transpose(2, 1, 0, 3)[::-2]
    fits = ALL_CALLS[call](stack)
    assert (fits.shape, len(fits)) == ((3, 6), 3)
    for index in np.ndindex(3, 6):
        assert_alike(fits[index], ALL_CALLS[call](stack[index]))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("n", [2, 3, 7, 8, 9, 64])
def test_a_stack_s_layout_does_not_change_a_bit(dtype, dims, n):
    stack = cloud(n * 19, dims).reshape(19, n, dims).astype(dtype)
    expected = fitline.fit(np.asfortranarray(stack))
    for lines in (fitline.fit(stack), fitline.fit(*np.moveaxis(stack, -1, 0).copy())):
        assert_array_equal(lines.axes, expected.axes)


def test_one_time_axis_against_a_stack_of_series():
    t, series = np.arange(20), np.random.default_rng(0).normal(size=(4, 5, 20))
    expected = np.polyfit(t, series.reshape(-1, 20).T, 1)[0].reshape(4, 5)
    fits = fitline.regress(t, series)
    assert_allclose(fits.slope, expected)
    assert_allclose(fits.predict(t) + fits.residuals(t, series), series)
    assert_allclose(fits.prediction_band(t).low[2, 3], fits[2, 3].prediction_band(t).low)
    assert fits.confidence_band(3).high.shape == (4, 5)


@pytest.mark.parametrize("call", ALL_CALLS)
def test_labels_and_segments(call):
    sizes = [5, 70, 6, 3000, 64, 9, 11, 12, 13, 14, 65, 8]
    data = rows(sum(sizes))
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(12) * 3 - 9, sizes))
    order = np.argsort(labels, kind="stable")
    shuffled = ALL_CALLS[call](data, by=labels)
    in_order = ALL_CALLS[call](data[order], by=labels[order])
    segments = ALL_CALLS[call](data[order], by=Segments(np.cumsum([0, *sizes])))
    assert_array_equal(shuffled.keys, np.unique(labels))
    for i, key in enumerate(in_order.keys):
        for fits in (shuffled, in_order, segments):
            assert_alike(fits[i], ALL_CALLS[call](data[labels == key]))


CODES = np.array([2, 0, 1, 2, -1, 0, 1, 2, 0, 1, -1, 1])


def spelled(names, missing):
    return [missing if code < 0 else names[code] for code in CODES]


LABELS = {
    "floats": (np.array(spelled([-0.5, 0.0, 1e300], np.nan)), [-0.5, 0, 1e300]),
    "huge": (np.ma.masked_equal(spelled([-(2**63), 5, 2**63 - 1], 9), 9), [-(2**63), 5, 2**63 - 1]),
    "text and None": (spelled("abc", None), list("abc")),
    "text and NaN": (spelled("abc", np.nan), list("abc")),
    "masked text": (
        np.ma.array(spelled(["a", "bb", "oak tree"], ""), mask=CODES < 0),
        ["a", "bb", "oak tree"],
    ),
    "dates": (
        np.array(spelled(["2020", "2021", "2022"], "NaT"), "M8[Y]"),
        np.arange("2020", "2023", dtype="M8[Y]"),
    ),
    "pandas text": (pd.Series(spelled("abc", None), dtype="string"), list("abc")),
    "pandas objects": (pd.Series(spelled("abc", pd.NA), dtype=object), list("abc")),
    "pandas integers": (
        pd.Series(spelled([2**60, 2**60 + 1, 2**60 + 2], None), dtype="Int64"),
        2**60 + np.arange(3),
    ),
    "pandas categories": (
        pd.Categorical(spelled("abc", None), categories=list("czba")),
        list("abc"),
    ),
    "ordered categories": (
        pd.Categorical(spelled("cab", None), list("cab"), ordered=True),
        list("cab"),
    ),
    "arrow dictionary": (pa.chunked_array([spelled("abc", None)]).dictionary_encode(), list("abc")),
    "arrow integers": (
        pa.array(spelled([2**60, 2**60 + 1, 2**60 + 2], None)),
        2**60 + np.arange(3),
    ),
    "polars text": (pl.Series(spelled("abc", None)), list("abc")),
    "polars categories": (pl.Series(spelled("abc", None), dtype=pl.Categorical), list("abc")),
    "polars integers": (
        pl.Series(spelled([2**60, 2**60 + 1, 2**60 + 2], None)),
        2**60 + np.arange(3),
    ),
}


@pytest.mark.parametrize("kind", LABELS)
def test_kinds_of_label(kind):
    labels, keys = LABELS[kind]
    points = cloud(12)
    lines = fitline.fit(points, by=labels)
    assert_array_equal(lines.keys, keys)
    assert_allclose(lines.centroid, [points[code == CODES].mean(axis=0) for code in range(3)])
    expected = [
        np.nan if code < 0 else lines[code].distance(point)
        for code, point in zip(CODES, points, strict=True)
    ]
    assert_allclose(lines.distance(points, by=labels), expected)


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i4", "i8", "u8", "?"])
@pytest.mark.parametrize("spacing", ["dense", "sparse"])
def test_integer_labels_at_the_ends_of_their_range(dtype, spacing):
    low, high = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    values = np.array([high, high - 1, low if spacing == "sparse" else high], dtype)
    labels = np.tile(values, 200)
    lines = fitline.fit(cloud(600), by=labels)
    assert_array_equal([lines.keys, lines.count], np.unique(labels, return_counts=True))
    assert lines.keys.dtype == labels.dtype


def test_many_sparse_labels():
    rng = np.random.default_rng(0)
    labels = rng.choice(rng.integers(-(2**62), 2**62, 30_000), 600_000)
    x, y = cloud(600_000, 2).T
    fits = fitline.regress(x, y, by=labels)
    expected = pd.Series(y).groupby(labels).mean()
    assert_array_equal(fits.keys, expected.index)
    assert_allclose(fits.centroid[:, 1], expected, atol=1e-15)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("window", "min_count"), [(4, None), (50, 7), (129, 100), (1500, 5), (10**12, 9)]
)
def test_windows(call, window, min_count):
    data = rows(2100 if call not in ("york", "jackknife") else 300)
    data[[20, 21, 150], 0] = np.nan
    fits = CALLS[call](data, by=Rolling(window, min_count), nan_policy="omit")
    assert len(fits) == len(data)
    for end in [*range(30), *range(30, len(data), 97), len(data) - 1]:
        part = data[max(0, end + 1 - window) : end + 1]
        usable = np.isfinite(part[:, 0]).sum()
        assert fits.count[end] == usable
        if usable < (min_count or window):
            assert fits.status[end] == Status.TOO_FEW
        else:
            assert_alike(fits[end], CALLS[call](part, nan_policy="omit"))


def test_a_nan_spoils_just_its_windows():
    y = np.arange(3000.0)
    y[1000] = np.nan
    for window in (3, 1300):
        status = fitline.regress(
            np.arange(3000), y, by=Rolling(window, 2), nan_policy="propagate"
        ).status
        assert_array_equal(
            np.flatnonzero(status == Status.NONFINITE), np.arange(1000, 1000 + window)
        )


@pytest.mark.parametrize("call", ["fit", "regress", "deming", "york", "robust", "ransac"])
def test_a_bad_group_marks_only_itself(call):
    data = rows(40)
    data[1:5] = data[1]
    data[7, 0] = np.inf
    offsets = [0, 0, 1, 5, 10, 40]
    fits = ALL_CALLS[call](data, by=Segments(offsets), nan_policy="propagate")
    assert list(fits.status) == [
        Status.TOO_FEW,
        Status.TOO_FEW,
        Status.COINCIDENT,
        Status.NONFINITE,
        Status.OK,
    ]
    assert np.isnan(fits.slope[:4] if hasattr(fits, "slope") else fits.direction[:4]).all()
    assert_alike(fits[4], ALL_CALLS[call](data[10:]))


@pytest.mark.parametrize("call", ALL_CALLS)
def test_no_fits_at_all(call):
    for fits in (
        ALL_CALLS[call](np.empty((0, 5, 4))),
        ALL_CALLS[call](np.empty((0, 4)), by=np.empty(0, int)),
    ):
        assert len(fits) == 0
        assert pd.DataFrame(fits.to_dict()).empty


def test_indexing_and_tables():
    points, labels = cloud(30), np.repeat(["a", "b", "c"], 10)
    lines = fitline.fit(points, by=labels)
    assert lines[-1].keys == "c"
    assert lines[lines.keys != "b"].keys.tolist() == lines[[0, 2]].keys.tolist() == ["a", "c"]
    assert_array_equal(lines[1:].direction, [line.direction for line in lines][1:])
    table = pd.DataFrame(lines.to_dict())
    assert table["key"].tolist() == ["a", "b", "c"]
    assert_array_equal(table[["direction_x", "direction_y", "direction_z"]], lines.direction)
    assert len(lines[table["count"] == 10]) == 3
    with pytest.raises(IndexError):
        lines[0, 0]
    with pytest.raises(TypeError, match="single fit"):
        lines[0][0]


def test_methods_work_per_fit():
    stack = cloud(60).reshape(6, 10, 3)
    flat, labels = stack.reshape(-1, 3), np.repeat(np.arange(6), 10)
    lines, grouped = fitline.fit(stack), fitline.fit(flat, by=labels)
    for method in ("distance", "project", "coordinate", "endpoints"):
        expected = np.array(
            [getattr(line, method)(points) for line, points in zip(lines, stack, strict=True)]
        )
        assert_allclose(getattr(lines, method)(stack), expected, atol=1e-15)
        for by in (labels, Segments(np.arange(0, 61, 10))):
            assert_allclose(
                getattr(grouped, method)(flat, by=by).reshape(expected.shape), expected, atol=1e-15
            )
    windows = fitline.fit(flat, by=Rolling(5))
    assert windows.distance(flat, by=Rolling(5))[9] == pytest.approx(windows[9].distance(flat[9]))
    with pytest.raises(TypeError, match="keys such as"):
        grouped.distance(flat, by=labels.astype(str))
    assert lines.distance(flat).shape == (6, 60)
    assert np.isnan(grouped[1:].distance(flat, by=labels)).tolist() == (labels == 0).tolist()
    assert_allclose(lines.angle_to(lines[0])[3], lines[3].angle_to(lines[0]))
    fits = fitline.regress(*flat.T[:2], by=labels)
    assert_allclose(
        fits.prediction_band(flat[:, 0], by=labels).high[20:30],
        fits[2].prediction_band(flat[20:30, 0]).high,
    )


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (lambda: Segments([0, 5, 3]), r"in order.*offsets\[2\] = 3"),
        (lambda: Segments([-1, 5]), "negative"),
        (lambda: Segments([0, 11]), "out of range"),
        (lambda: Segments([]), "shape"),
        (lambda: np.zeros(9, int), r"one label for each of the 10 rows.*\(9,\)"),
        (lambda: "stem", "one label for each"),
        (lambda: Rolling(1), "window must be at least 2"),
        (lambda: Rolling(3, 4), "min_count must be at most"),
    ],
)
def test_bad_selections(by, message):
    with pytest.raises(ValueError, match=message):
        fitline.fit(cloud(10), by=by())


def test_a_result_too_large_for_memory():
    for count in (10**13, 10**17):
        with pytest.raises(MemoryError):
            fitline.fit(np.broadcast_to(np.eye(3, dtype="i1"), (count, 3, 3)))
