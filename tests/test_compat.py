"""Each adapter, beside the call that it replaces."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import skimage.measure
import skspatial.objects
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats.tests import test_correlation as correlation_tests
from scipy.stats.tests import test_stats as scipy_tests

from clouds import angle, cloud
from fitline import compat


@pytest.mark.parametrize(
    ("adapter", "peer"),
    [
        (compat.linregress, scipy.stats.linregress),
        (compat.best_fit, skspatial.objects.Line.best_fit),
        *(
            (getattr(compat.LineModelND, name), getattr(skimage.measure.LineModelND, name))
            for name in (
                "__init__",
                "from_estimate",
                "estimate",
                "residuals",
                "predict",
                "predict_x",
                "predict_y",
            )
        ),
    ],
)
def test_the_arguments_are_the_peer_s(adapter, peer):
    def arguments(function):
        return [(p.name, p.kind) for p in inspect.signature(function).parameters.values()]

    assert arguments(adapter) == arguments(peer)


def assert_same_regression(x, y, **options):
    result, expected = compat.linregress(x, y, **options), scipy.stats.linregress(x, y, **options)
    assert len(result) == 5
    for name in (*expected._fields, "intercept_stderr"):
        assert np.shape(getattr(result, name)) == np.shape(getattr(expected, name))
        assert_allclose(getattr(result, name), getattr(expected, name), rtol=1e-9)


@pytest.mark.parametrize("axis", [0, 1, -1, None, (0, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("nan_policy", ["omit", "propagate"])
def test_linregress_over_axes(axis, keepdims, nan_policy):
    x, y = np.random.default_rng(0).normal(size=(2, 6, 5, 7))
    y[1, 2, 3] = np.nan
    assert_same_regression(x, y, axis=axis, keepdims=keepdims, nan_policy=nan_policy)
    if axis is not None:
        assert_same_regression(
            x[:, :1] if axis in (0, -1) else x,
            np.ma.masked_invalid(y),
            axis=axis,
            keepdims=keepdims,
        )


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_linregress_alternatives(alternative):
    assert_same_regression(
        *cloud(20, 2, noise=1).T.tolist(), alternative=alternative, keepdims=True
    )


def test_linregress_results_pickle_and_small_samples_warn():
    result = compat.linregress([0, 1, 2], [0, 1, 3])
    assert pickle.loads(pickle.dumps(result))._asdict() == result._asdict()
    assert result._replace(slope=2).intercept_stderr == result.intercept_stderr
    huge = pd.Series([2**60, 2**60 + 100, None, 2**60 + 300], dtype="Int64")
    assert compat.linregress(huge, [1, 3, 5, 7], nan_policy="omit").slope == pytest.approx(0.02)
    for sample in ([], [1]):
        with pytest.warns(RuntimeWarning, match="fewer than 2"):
            assert np.isnan(compat.linregress(sample, sample)).all()


def run_on_numpy(test):
    """Most of SciPy's tests take the array library."""
    test(*[np] * len(inspect.signature(test).parameters))


# docs/migrating.md gives the reason for each.
SCIPY_DIFFERENCES = {
    "test_empty_input": "the warning is a RuntimeWarning, not SciPy's private subclass of it",
    "test_regress_alternative": "the message for an unknown alternative has other words",
    "test_identical_x": "a constant x raises, where SciPy gives NaN",
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            name,
            marks=[pytest.mark.xfail(reason=SCIPY_DIFFERENCES[name])]
            if name in SCIPY_DIFFERENCES
            else [],
        )
        for name, test in vars(scipy_tests.TestRegression).items()
        if name.startswith("test") and set(inspect.signature(test).parameters) <= {"self", "xp"}
    ],
)
def test_scipy_s_own_tests(name, monkeypatch):
    monkeypatch.setattr(scipy.stats, "linregress", compat.linregress)
    monkeypatch.setattr(scipy_tests, "LinregressResult", compat.LinregressResult, raising=False)
    run_on_numpy(getattr(scipy_tests.TestRegression(), name))


@pytest.mark.parametrize("dims", [2, 3])
def test_line_model(dims):
    points = cloud(40, dims, offset=3)
    model, expected = (
        kind.from_estimate(points) for kind in (compat.LineModelND, skimage.measure.LineModelND)
    )
    assert_allclose(model.origin, expected.origin)
    assert angle(model.direction, expected.direction) < 1e-14
    assert_allclose(model.residuals(points), expected.residuals(points))
    x = np.arange(1.0, 5)
    assert_allclose(model.predict(x, axis=dims - 1), expected.predict(x, axis=dims - 1))
    assert_allclose(
        [model.predict_x(x), model.predict_y(x)], [expected.predict_x(x), expected.predict_y(x)]
    )
    for pair in (points[:2], points[1::-1]):
        assert_allclose(
            compat.LineModelND.from_estimate(pair).direction,
            skimage.measure.LineModelND.from_estimate(pair).direction,
        )


def test_line_model_by_hand_and_in_failure():
    model = compat.LineModelND((0, 0, 0), (0, 0, 2))
    assert_allclose(model.residuals(np.array([[3, 4, 9]])), [5])
    assert_allclose(model.residuals([[3, 4]], params=([0, 0], [1, 0])), [4])
    with pytest.raises(ValueError, match="parallel"):
        model.predict_y([1])
    failed = compat.LineModelND.from_estimate(np.ones((3, 2)))
    assert not failed
    assert "coincident" in str(failed)
    assert [compat.LineModelND().estimate(points) for points in (cloud(1), cloud(2))] == [
        False,
        True,
    ]


@pytest.mark.parametrize("dims", [2, 3])
def test_line_model_inside_scikit_image_s_ransac(dims):
    points = np.vstack([cloud(100, dims), cloud(40, dims, noise=1), np.ones((10, dims))])
    points[::9] = np.nan
    (model, inliers), (expected, expected_inliers) = (
        skimage.measure.ransac(points, kind, 2, 0.03, rng=0)
        for kind in (compat.LineModelND, skimage.measure.LineModelND)
    )
    assert isinstance(model, compat.LineModelND)
    assert_array_equal(inliers, expected_inliers)
    assert angle(model.direction, expected.direction) < 1e-14


@pytest.mark.parametrize("dims", [2, 3])
def test_best_fit(dims):
    points = skspatial.objects.Points(cloud(40, dims, offset=3))
    line, error = compat.best_fit(points, return_error=True, full_matrices=False)
    expected, expected_error = skspatial.objects.Line.best_fit(points, return_error=True)
    assert type(line) is skspatial.objects.Line
    assert line.is_close(expected, abs_tol=1e-12)
    assert error == pytest.approx(expected_error)
    for call in (compat.best_fit, skspatial.objects.Line.best_fit):
        for arguments in ([[[1, 1], [1, 1]]], [points, 100]):
            with pytest.raises(ValueError, match="must not be concurrent"):
                call(*arguments)


def test_scipy_s_own_test_of_theilslopes(monkeypatch):
    monkeypatch.setattr(scipy.stats, "theilslopes", compat.theilslopes)
    run_on_numpy(correlation_tests.TestTheilslopes().test_theilslopes)


@pytest.mark.parametrize("method", ["joint", "separate"])
@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("nan_policy", ["omit", "propagate"])
@pytest.mark.parametrize("has_x", [False, True])
def test_theilslopes_as_scipy_s(method, axis, nan_policy, has_x):
    x, y = np.round(np.random.default_rng(0).normal(size=(2, 9, 14)), 1)
    y[2, 3] = np.nan
    arguments = y, x if has_x else None, 0.1, method
    for keepdims in (False, True):
        options = {"axis": axis, "nan_policy": nan_policy, "keepdims": keepdims}
        got, expected = (
            f(*arguments, **options) for f in (compat.theilslopes, scipy.stats.theilslopes)
        )
        assert np.shape(got) == np.shape(expected)
        assert_allclose(got, expected, atol=1e-14)


def test_theilslopes_warns_as_scipy_does():
    for y, x, message in (([0, 1], [0, 0], "identical"), ([1], [1], "fewer than 2")):
        with pytest.warns(RuntimeWarning, match=message):
            assert np.isnan(compat.theilslopes(y, x)).all()
