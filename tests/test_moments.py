import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fitline
from clouds import cloud
from exact import check_line
from fitline import FitError, Moments, Status


def test_chunks_add_up_in_any_way():
    points = cloud(1000, noise=1e-9, offset=5e6)
    parts = [Moments(chunk) for chunk in np.split(points, [0, 1, 3, 3, 700])]
    for total in (sum(parts), sum(reversed(parts), Moments())):
        check_line(total.fit(), points)
        assert_allclose(total.centroid, fitline.fit(points).centroid, rtol=1e-15)
        assert_allclose(total.q, fitline.fit(points).q, atol=1e-15)
    assert [part.count for part in parts] == [0, 1, 2, 0, 697, 300]


def test_a_copy_is_independent():
    moments = Moments(cloud(10))
    copy.copy(moments).update(cloud(5))
    assert moments.count == 10


def test_the_options_of_fit_and_regress():
    x, y = cloud(50, 2).T
    moments = Moments(x[:20], y[:20], weights=np.full(20, 2)).update(x[20:], y[20:])
    weights = np.where(np.arange(50) < 20, 2, 1)
    options = {"method": "deming", "variance_ratio": 3, "through": (1, 2)}
    assert_allclose(
        moments.regress(**options).confint(),
        fitline.regress(x, y, weights=weights, **options).confint(),
    )
    assert_allclose(
        moments.fit(toward=(-1, 0)).direction,
        fitline.fit(x, y, weights=weights, toward=(-1, 0)).direction,
    )


def test_nan_policy_is_remembered():
    points = [[0, 0], [1, np.nan], [2, 2]]
    assert Moments(nan_policy="omit").update(points).count == 2
    assert (
        Moments(points, nan_policy="propagate") + Moments(cloud(5, 2))
    ).fit().status is Status.NONFINITE
    moments = Moments(cloud(5, 2))
    with pytest.raises(ValueError, match="row 1"):
        moments.update(points)
    assert moments.count == 5


def test_what_moments_cannot_do():
    flat, solid = Moments(cloud(5, 2)), Moments(cloud(5))
    for call, error, message in [
        (Moments().fit, FitError, "empty"),
        (lambda: flat + solid, ValueError, "2D points; got 3D"),
        (solid.regress, ValueError, "needs 2D"),
        (lambda: flat.regress(errors="jackknife"), ValueError, "jackknife"),
        (lambda: flat.fit(toward="last"), ValueError, "toward='last'"),
        (lambda: Moments(cloud(5), by=fitline.Rolling(3)), TypeError, "label"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_stack_takes_one_more_row_of_each_set():
    y = np.array([[0, 1, 2], [0, 3, 6]])
    moments = Moments([0, 1], y[:, :2]).update([2], y[:, 2:])
    assert moments.count.tolist() == [3, 3]
    assert moments.regress().predict([1, 2]).tolist() == [[1, 2], [3, 6]]
