"""Data as users hold it gives the result of a clean array, or a message that names the cause."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import angle, cloud
from fitline import FitError, Status
from peers import pl

POINTS = np.round(cloud(9001) * 1000)


def assert_same(line, other):
    for field in ("direction", "centroid", "spread", "count"):
        assert_array_equal(getattr(line, field), getattr(other, field))


def records_of_34_bytes(points):
    records = np.zeros(len(points), [("x", "i4"), ("y", "i4"), ("z", "i4"), ("rest", "V22")])
    records["x"], records["y"], records["z"] = points.T
    return records["x"], records["y"], records["z"]


def unaligned(points):
    return np.frombuffer(b"\0" + points.tobytes(), offset=1).reshape(points.shape)


HOLDERS = {
    "fortran": lambda p: [np.asfortranarray(p)],
    "float32": lambda p: [p.astype("f4")],
    "float32 columns": lambda p: list(p.T.astype("f4", order="C")),
    "column views": lambda p: list(p.T),
    "negative strides": lambda p: [p[::-1, ::-1].copy()[::-1, ::-1]],
    "wider rows": lambda p: [np.hstack([p, p])[:, :3]],
    "unaligned and read-only": lambda p: [unaligned(p)],
    "big-endian": lambda p: [p.astype(">i2")],
    "34-byte records": records_of_34_bytes,
    "mixed columns": lambda p: [p[:, 0].astype("i8"), p[:, 1].astype("f2"), p[:, 2].tolist()],
    "lists": lambda p: [p.tolist()],
    "objects": lambda p: [np.vectorize(Decimal)(p)],
    "masked, with no mask": lambda p: [np.ma.array(p)],
    "pandas": lambda p: [pd.DataFrame(p).astype({0: "i4", 1: "Int64", 2: "Float32"})],
    "pandas on arrow": lambda p: [pd.DataFrame(p).convert_dtypes(dtype_backend="pyarrow")],
    "pandas columns": lambda p: [pd.Series(c) for c in p.T],
    "arrow": lambda p: [pa.table(dict(zip("xyz", p.T, strict=True)))],
    "polars": lambda p: [pl.DataFrame(p).cast({"column_0": pl.Int64})],
    "polars columns": lambda p: [pl.Series(c) for c in p.T],
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("n", [5, 300, 9001])
def test_the_holder_does_not_change_a_bit(holder, n):
    points = POINTS[:n]
    line = fitline.fit(points)
    assert_same(fitline.fit(*HOLDERS[holder](points)), line)
    assert_array_equal(line.distance(*HOLDERS[holder](points)), line.distance(points))


def test_a_memory_mapped_file(tmp_path):
    np.save(tmp_path / "points.npy", POINTS)
    assert_same(fitline.fit(np.load(tmp_path / "points.npy", mmap_mode="r")), fitline.fit(POINTS))


def test_laspy_s_arrays(lidar):
    line = fitline.fit(lidar.xyz)
    centred = lidar.xyz - lidar.xyz.mean(axis=0)
    assert line.count == 699_634
    assert angle(line.direction, np.linalg.svd(centred, full_matrices=False).Vh[0]) < 1e-12
    assert_same(fitline.fit(lidar.x, lidar.y, lidar.z), line)
    assert_allclose(fitline.fit(lidar.X, lidar.Y, lidar.Z).spread * 0.001, line.spread, rtol=1e-11)


@pytest.mark.parametrize("n", [9, 9001])
def test_ways_to_leave_rows_out(n):
    points = POINTS[:n].copy()
    gone = np.arange(n) % 4 == 1
    expected = fitline.fit(points[~gone])
    points[gone, 1] = np.resize([np.nan, np.inf, -np.inf], gone.sum())
    untouched = points.copy()
    nullable = pd.DataFrame(np.where(np.isfinite(points), points, np.nan)).astype("Int64")
    for line in [
        fitline.fit(points, nan_policy="omit"),
        fitline.fit(np.ma.masked_invalid(points)),
        fitline.fit(list(np.ma.masked_invalid(points))),
        fitline.fit(points, weights=~gone),
        fitline.fit(points, weights=np.ma.array(np.where(gone, -1, 2), mask=gone)),
        fitline.fit(POINTS[:n], weights=np.where(gone, np.nan, 1), nan_policy="omit"),
        fitline.fit(nullable, nan_policy="omit"),
        fitline.fit(
            *(c.dictionary_encode() for c in pa.table(nullable).columns), nan_policy="omit"
        ),
        fitline.fit(pl.from_pandas(nullable), nan_policy="omit"),
        fitline.fit(np.where(np.isfinite(points), points, None).tolist(), nan_policy="omit"),
    ]:
        assert line.count == expected.count
        assert_allclose(line.q, expected.q, rtol=1e-13)
    assert_array_equal(points, untouched)


def test_propagate():
    line = fitline.fit([[0, 0], [1, np.inf], [2, 2]], nan_policy="propagate")
    assert line.status is Status.NONFINITE
    assert np.isnan([*line.direction, *line.point, line.rms]).all()


def test_the_first_nan_is_named_whatever_the_threads_do():
    points = cloud(2_000_000)
    points[[700_001, 1_000_010, 1_999_999], 2] = np.nan
    with pytest.raises(ValueError, match=r"z has a NaN.* row 700001; pass nan_policy"):
        fitline.fit(*points.T)
    with pytest.raises(ValueError, match=r"points has a NaN.* row 1 of set \(70, 0\)"):
        fitline.fit(points.reshape(200, -1, 10, 3))


SMALL = POINTS[:5]


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ([SMALL.T], {}, ValueError, r"\(3, 5\).*points\.T"),
        ([SMALL[:, None, :2]], {}, ValueError, r"\(5, 1, 2\).*reshape\(-1, 2\)"),
        ([np.ones((5, 4))], {}, ValueError, r"points must have shape.*\(5, 4\)"),
        ([SMALL[:, 0]], {}, ValueError, r"\(5,\).*fit\(x, y\)"),
        ([3.0], {}, ValueError, "points must have shape"),
        ([None], {}, ValueError, "points must have shape"),
        ([[[0, 0], [1]]], {}, ValueError, "not a rectangular.*Segments"),
        ([SMALL * 1j], {}, TypeError, "points.*complex"),
        ([SMALL.astype(str)], {}, TypeError, "points.*text"),
        ([SMALL.astype(str).astype(object)], {}, TypeError, "points.*text"),
        ([SMALL.astype("i8").view("M8[s]")], {}, TypeError, "points.*datetime64"),
        ([np.zeros((5, 2), "V8")], {}, TypeError, "points.*fields"),
        ([pd.DataFrame({"x": [1, 2], "name": ["a", "b"]})], {}, TypeError, "column 'name'.*text"),
        ([pd.DataFrame(np.ones((5, 4)))], {}, ValueError, "2 or 3 columns.*select"),
        ([[1, 2, 3], [1, 2]], {}, ValueError, r"y has shape \(2,\).*x.*\(3,\)"),
        ([[1, 2], pd.DataFrame(np.eye(2))], {}, TypeError, r"y is a DataFrame.*\.T"),
        ([[1, 2, 3], [1]], {}, ValueError, r"y has shape \(1,\)"),
        ([SMALL[:, :1], SMALL[:, 1:2]], {}, ValueError, "ravel"),
        ([[1, 2], None, [1, 2]], {}, TypeError, "z was given without y"),
        ([SMALL], {"weights": [1, 2]}, ValueError, r"weights has shape \(2,\)"),
        ([SMALL], {"weights": np.array([1, 1, -1, 1, 1])}, ValueError, "weights.*negative.*row 2"),
        ([SMALL], {"weights": [1, np.nan, 1, 1, 1]}, ValueError, "weights has a NaN.*row 1"),
        ([SMALL], {"through": [0, 0]}, ValueError, "through must have 3 coordinates"),
        ([SMALL], {"through": [0, 0, np.nan]}, ValueError, "through must be finite"),
        ([SMALL], {"through": np.zeros((2, 3))}, ValueError, "through must be given once"),
        ([SMALL], {"toward": [0, 0, 0]}, ValueError, "toward.*not zero"),
        ([SMALL], {"toward": "first"}, ValueError, "toward.*'last'"),
        ([SMALL], {"nan_policy": "skip"}, ValueError, "nan_policy.*'omit'"),
        ([SMALL], {"workers": 0}, ValueError, "workers"),
        ([SMALL], {"workers": 1.5}, TypeError, "workers"),
        ([np.empty((0, 3))], {}, FitError, "too few"),
        ([SMALL[:1]], {}, FitError, "too few"),
        ([SMALL], {"weights": np.zeros(5)}, FitError, "too few"),
        ([np.full((7, 3), 0.1)], {}, FitError, "coincident"),
        ([np.full((9000, 2), 2**62 + 1)], {"weights": np.arange(9000) / 7}, FitError, "coincident"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, options, error, message):
    with pytest.raises(error, match=message):
        fitline.fit(*arguments, **options)
