"""Many rows in interleaved groups are never sorted whole. Each group must equal its own fit."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from exact import check_line, check_regression

ROWS = 270_001
RNG = np.random.default_rng(0)
POINTS = cloud(ROWS, noise=1e-9, offset=5e6)
DRAWS = RNG.integers(0, 2**31, ROWS)
LABELS = {
    "five": DRAWS % 5,
    "negative, with holes": (DRAWS % 7 * 30 - 100).astype("i1"),
    "the widest span": DRAWS % 2048,
    "one more": DRAWS % 2049,
    "many, with holes": (DRAWS % 9000 * 7 - 500).astype("i4"),
    "many, and a giant": np.where(DRAWS % 3, 77, DRAWS % 9001),
    "many texts, with gaps": np.array([*map(str, range(5000)), None], object)[DRAWS % 5001],
    "a few, far apart": DRAWS % 3 * 9999,
    "a late stranger": np.append(DRAWS[1:] % 3, 10**9),
    "about 2**63": (DRAWS % 4).astype("u8") + np.uint64(2**63 - 2),
    "both ends of the type": np.array([0, 1, 2**64 - 1], "u8")[DRAWS % 3],
    "text, with gaps": np.array(["b", "a", None], object)[DRAWS % 3],
}


@pytest.mark.parametrize("name", LABELS)
def test_the_groups_are_those_of_a_sort(name):
    labels, weights = LABELS[name], DRAWS % 11
    lines = fitline.fit(POINTS, by=labels, weights=weights)
    by_rows = fitline.fit(POINTS, by=labels, weights=weights, toward="last")
    assert_array_equal(lines.keys, by_rows.keys, strict=True)
    assert_array_equal(lines.count, by_rows.count)
    assert_allclose(lines.centroid, by_rows.centroid, rtol=1e-15)
    assert_allclose(abs(lines.direction), abs(by_rows.direction), atol=1e-14)
    assert pickle.dumps(lines) == pickle.dumps(
        fitline.fit(POINTS, by=labels, weights=weights, workers=1)
    )


@pytest.mark.parametrize("groups", [80, 1500, 9000])
@pytest.mark.parametrize("scale", [1, 1e-290, 1e290])
def test_against_exact_arithmetic(groups, scale):
    points, labels = POINTS * scale, DRAWS % groups
    x, y = points.T[:2]
    own = labels == 3
    check_line(fitline.fit(points, by=labels)[3], points[own])
    check_line(fitline.Moments(points, by=labels).fit()[3], points[own])
    check_regression(fitline.regress(x, y, by=labels)[3], x[own], y[own])


@pytest.mark.parametrize("name", ["five", "many, with holes"])
def test_a_nan_spoils_only_its_group(name):
    x, y = POINTS.T[:2].copy()
    labels = LABELS[name]
    y[100_000] = np.nan
    fits = fitline.regress(x, y, by=labels, nan_policy="propagate")
    assert fits.keys[fits.status != 0].tolist() == [labels[100_000]]
    assert fitline.regress(x, y, by=labels, nan_policy="omit").count.sum() == ROWS - 1
    with pytest.raises(ValueError, match="row 100000"):
        fitline.regress(x, y, by=labels)


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f4", "i8", "g"])
def test_buckets_copy_any_type_and_a_mask(dtype):
    labels, values = LABELS["many, with holes"], (DRAWS[:, None] // [3, 1009] % 200).astype(dtype)
    x, y = np.ma.masked_less(values, 9).T
    fits, by_rows = (fitline.fit(x, y, by=labels, toward=toward) for toward in (None, "last"))
    assert_array_equal(fits.count, by_rows.count)
    assert_allclose(fits.spread, by_rows.spread, rtol=1e-13)
