"""What a release stored opens in every later one.

`pickles/format_N.pickle` holds objects and the values that they had. Never rewrite one. To add a
file for a new format version, run this module.
"""

import contextlib
import pickle
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from clouds import cloud
from fitline._results.pickles import FORMAT_VERSION

FOLDER = Path(__file__).with_name("pickles")


def specimens():
    points = cloud(12, offset=5e6)
    x, y = points.T[:2]
    labels = np.tile(["a", "b"], 6)
    times = np.datetime64("2024-01-01", "ns") + np.arange(12).astype("m8[ns]")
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
        "errors": fitline.fit_with_errors(points, sigma=abs(points % 1) / 50, errors="scaled"),
        "a regression's line": fitline.york(x, y, 0.1, 0.2).line,
        "meeting": fitline.meet(fitline.fit(points.reshape(4, 3, 3)), by=labels[:4]),
        "found": fitline.find_lines(points, threshold=0.05, min_count=3, by=labels),
        "split": fitline.split_lines(points[np.argsort(x)], threshold=0.05),
        "theil_sen": fitline.theil_sen(times, y, per="us", level=0.9, seasons=labels),
        "passing_bablok": fitline.passing_bablok(x, y, by=labels),
        "weighted Deming": fitline.regress(x, y, method="weighted_deming"),
        "ar1": fitline.regress(times, y, errors="ar1"),
        "moments": fitline.Moments(points * 1e200, weights=x).update(points[:2] * 1e200),
        "moments of groups": fitline.Moments(x, y, by=labels).update(x[:4], y[:4], by=list("ccaa")),
        "moments of a stack": fitline.Moments(points.reshape(2, 6, 3)),
        "several keys": fitline.regress(x, y, by=np.rec.fromarrays([x > 0, np.arange(12) % 2])),
        "named": fitline.regress(
            xr.DataArray(x, dims="t"), xr.DataArray(points, {"s": [4, 5, 6]}, ("t", "s"))
        ),
        "moments of times": fitline.Moments(times, y),
    }


def figures(name, stored):
    """Everything that the object can say, as plain lists."""
    if isinstance(stored, fitline.Moments):
        stored = stored.regress() if "times" in name else stored.fit()
    values = stored.to_dict()
    for field in ("axes", "centroid", "covariance", "weights", "inliers", "labels"):
        if hasattr(stored, field):
            values[field] = getattr(stored, field)
    if hasattr(stored, "weights"):
        values["weights of the first"] = stored[0].weights
    return {field: np.asarray(value).tolist() for field, value in values.items()}


def is_corrected(stored):
    """Format 1 gave `direction_stderr` too small in 3D, and after `fit_robust`."""
    line = stored.fit() if isinstance(stored, fitline.Moments) else stored
    return isinstance(line, fitline.RobustLine) or line.direction.shape[-1] == 3


def assert_figures(name, stored, expected, version=FORMAT_VERSION):
    got = figures(name, stored)
    for field, value in expected.items():
        if version == 1 and field.startswith("direction_stderr") and is_corrected(stored):
            assert np.isfinite(got[field]).all()
        elif field == "covariance" and np.isinf(value).any():
            # An overflowed sum is inf with a fused multiply-add, and may be NaN without.
            ours, theirs = (np.where(np.isinf(v), np.nan, v) for v in (got[field], value))
            assert_allclose(ours, theirs, rtol=1e-9, err_msg=name)
        elif field == "key":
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
        assert_figures(name, stored, expected, version)


def test_format_1_gives_the_corrected_errors_that_its_records_allow():
    stored, fresh = pickle.loads((FOLDER / "format_1.pickle").read_bytes()), specimens()
    assert_allclose(stored["line"][0].direction_stderr, fresh["line"].direction_stderr)
    assert_allclose(
        stored["moments"][0].fit().direction_stderr, fresh["moments"].fit().direction_stderr
    )
    # These keep the size of their errors, which only the points could correct.
    for name, rtol in (("robust", 1e-3), ("ransac", 1e-9)):
        line, old = stored[name]
        before = np.hypot(old["direction_stderr_0"], old["direction_stderr_1"])
        after = np.linalg.norm(line.direction_stderr, axis=-1)
        assert (before * (1 - rtol) <= after).all()
        assert (after <= 1.3 * before).all()


def test_a_later_format_is_refused():
    for original in specimens().values():
        with pytest.raises(ValueError, match="later fitline"):
            original.__setstate__(original.__getstate__() | {"format": FORMAT_VERSION + 1})


DAMAGE = [None, 3, -1, "text", [], {}, np.zeros(3), np.full((2, 5), np.nan), [[1e300] * 14]]


def damaged_states(state):
    for key, value in state.items():
        yield {k: v for k, v in state.items() if k != key}
        changes = [*DAMAGE, *(damaged_states(value) if isinstance(value, dict) else ())]
        if isinstance(value, np.ndarray) and value.dtype.kind in "fi":
            changes += [value[..., 1:], value[None], -value - 1, value * np.nan, value + 2**40]
        for change in changes:
            yield state | {key: change}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", specimens())
def test_a_damaged_pickle_is_refused_or_harmless(name):
    original = specimens()[name]
    refused = 0
    for state in [*DAMAGE, *damaged_states(original.__getstate__())]:
        opened = type(original).__new__(type(original))
        try:
            opened.__setstate__(state)
        except ValueError as error:
            refused += "pickle" in str(error)
            continue
        with contextlib.suppress(TypeError, ValueError, IndexError):
            repr(opened), figures(name, opened)
    assert refused > 30


def test_what_format_1_stored_beside_results():
    """Intervals, tests and selections, and the forms of result that its file lacks."""
    stored = pickle.loads((FOLDER / "format_1_others.pickle").read_bytes())
    fit = fitline.regress(*cloud(12, 2).T, method="orthogonal")
    assert_allclose(stored["confint"].slope.high, fit.confint().slope.high)
    assert stored["test"].statistic < 0 < stored["test"].pvalue < 1e-15
    assert_allclose(stored["saddle"].intercept, fit.saddle.intercept)
    for by, expected in stored["selections"]:
        assert_allclose(fitline.fit(cloud(12), by=by).direction, expected)
    for name, (result, expected) in stored["results"].items():
        assert_figures(name, result, expected, 1)


if __name__ == "__main__":
    with (FOLDER / f"format_{FORMAT_VERSION}.pickle").open("xb") as file:
        pickle.dump({name: (s, figures(name, s)) for name, s in specimens().items()}, file, 4)
