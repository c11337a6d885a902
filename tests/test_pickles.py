"""What a release stored opens in every later one.

`pickles/format_N.pickle` holds objects and the values that they had. Never rewrite one. To add a
file for a new format version, run this module.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from fitline._results.base import FORMAT_VERSION

FOLDER = Path(__file__).with_name("pickles")


def specimens():
    points = cloud(12, offset=5e6)
    x, y = points.T[:2]
    labels = np.tile(["a", "b"], 6)
    times = np.datetime64("2024-01-01", "ns") + np.arange(12)
    return {
        "line": fitline.fit(points),
        "lines through": fitline.fit(x, y, through=(5e6, 5e6), by=labels),
        "regression": fitline.regress(x, y),
        "rolling": fitline.regress(x, y, by=fitline.Rolling(4)),
        "deming": fitline.regress(
            times, y, per="ms", method="deming", variance_ratio=2, errors="jackknife"
        ),
        "york": fitline.york(x, y, 0.1, 0.2, errors="scaled"),
        "robust": fitline.fit_robust(points, by=labels),
        "ransac": fitline.ransac(points, threshold=0.02),
        "moments": fitline.Moments(points * 1e200, weights=x).update(points[:2] * 1e200),
        "moments of times": fitline.Moments(times, y),
    }


def figures(name, stored):
    """Everything that the object can say, as plain lists."""
    if isinstance(stored, fitline.Moments):
        stored = stored.regress() if "times" in name else stored.fit()
    values = stored.to_dict()
    for field in ("axes", "centroid", "covariance", "weights", "inliers"):
        if hasattr(stored, field):
            values[field] = getattr(stored, field)
    if hasattr(stored, "weights"):
        values["weights of the first"] = stored[0].weights
    return {field: np.asarray(value).tolist() for field, value in values.items()}


def assert_figures(name, stored, expected):
    got = figures(name, stored)
    for field, value in expected.items():
        if field == "key":
            assert_array_equal(got[field], value)
        else:
            assert_allclose(got[field], value, rtol=1e-9, err_msg=f"{name}: {field}")


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_round_trip(protocol):
    for name, original in specimens().items():
        restored = pickle.loads(pickle.dumps(original, protocol))
        assert type(restored) is type(original)
        assert repr(restored) == repr(original)
        assert_figures(name, restored, figures(name, original))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_pickles_open(version):
    for name, (stored, expected) in pickle.loads(
        (FOLDER / f"format_{version}.pickle").read_bytes()
    ).items():
        assert_figures(name, stored, expected)


def test_a_later_format_is_refused():
    for original in specimens().values():
        with pytest.raises(ValueError, match="later fitline"):
            original.__setstate__(original.__getstate__() | {"format": FORMAT_VERSION + 1})


if __name__ == "__main__":
    with (FOLDER / f"format_{FORMAT_VERSION}.pickle").open("xb") as file:
        pickle.dump({name: (s, figures(name, s)) for name, s in specimens().items()}, file, 4)
