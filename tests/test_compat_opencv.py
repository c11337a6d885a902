"""`compat.fitLine`, beside OpenCV's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from clouds import angle, cloud
from fitline import compat

cv2 = pytest.importorskip("cv2")

# OpenCV's default C and loss for each distance type.
LOSSES = {
    "DIST_L2": (1, lambda r, c: r**2),
    "DIST_L1": (1, lambda r, c: r),
    "DIST_L12": (1, lambda r, c: np.sqrt(1 + r**2 / 2) - 1),
    "DIST_FAIR": (1.3998, lambda r, c: r / c - np.log1p(r / c)),
    "DIST_WELSCH": (2.9846, lambda r, c: 1 - np.exp(-((r / c) ** 2))),
    "DIST_HUBER": (1.345, lambda r, c: np.where(r < c, r**2 / 2, c * (r - c / 2))),
}


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_fitline_gives_opencv_s_shape_type_and_signs(dims, dtype):
    for seed in range(300):
        points = cloud(30, dims, scale=100, offset=0.5, seed=seed).astype(dtype)
        expected = cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01)
        for shaped in (points, points[:, None], points[None]):
            line = compat.fitLine(shaped, compat.DIST_L2, 0, 0.01, 0.01)
            assert (line.shape, line.dtype) == (expected.shape, expected.dtype)
            assert_allclose(line, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("end", [(0, 5), (0, -5), (-5, 0), (5, -5), (0, 0, -5), (0, -5, 0)])
def test_fitline_s_signs_along_the_axes(end):
    points = np.array([np.zeros(len(end)), end], "f4")
    assert_allclose(compat.fitLine(points, 2, 0, 0, 0), cv2.fitLine(points, 2, 0, 0, 0), atol=1e-6)


@pytest.mark.parametrize("chain", [cv2.CHAIN_APPROX_NONE, cv2.CHAIN_APPROX_SIMPLE])
def test_fitline_on_upright_shapes(chain):
    """Callers divide by vx, which OpenCV never makes 0, and rely on the sign of vy."""
    rng = np.random.default_rng(0)
    for left, top, width in rng.integers(1, 15, (200, 3)).tolist():
        image = cv2.rectangle(np.zeros((70, 40), "u1"), (left, top), (left + width, 55), 255, -1)
        contour = cv2.findContours(image, cv2.RETR_EXTERNAL, chain)[0][0]
        line = compat.fitLine(contour, cv2.DIST_L2, 0, 0.01, 0.01)
        assert_allclose(line, cv2.fitLine(contour, cv2.DIST_L2, 0, 0.01, 0.01), rtol=1e-6)


def test_fitline_fills_its_output():
    points = cloud(9, 2)
    out, expected = np.zeros((2, 4, 1), "f4")
    assert compat.fitLine(points, 2, 0, 0, 0, line=out) is out
    cv2.fitLine(points.astype("f4"), 2, 0, 0, 0, line=expected)
    assert_allclose(out, expected, rtol=1e-5)
    assert_allclose(compat.fitLine(points, 7, -1, 0, 0), compat.fitLine(points, 7, 0, 0, 0))


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("dims", [2, 3])
def test_fitline_s_distance_types(name, dims):
    assert getattr(compat, name) == getattr(cv2, name)
    points = cloud(300, dims, noise=0.005, scale=100).astype("f4")
    points[:30] += np.random.default_rng(0).uniform(0, 30, (30, dims))
    default, rho = LOSSES[name]

    def loss(line, c):
        offsets = points - line[dims:]
        along = offsets @ line[:dims] / (line[:dims] @ line[:dims])
        return rho(np.linalg.norm(offsets - along[:, None] * line[:dims], axis=1), c).sum()

    for param in (0, 2):
        line, expected = (
            call(points, getattr(cv2, name), param, 1e-4, 1e-4)[:, 0].astype(float)
            for call in (compat.fitLine, cv2.fitLine)
        )
        assert angle(line[:dims], expected[:dims]) < 1e-3
        # OpenCV keeps the iterate with the least sum of distances, which is not its loss's minimum.
        assert loss(line, param or default) <= loss(expected, param or default) * (1 + 1e-6)


def test_fitline_keeps_map_coordinates_and_refuses_nonsense():
    points = cloud(50, offset=5e6)
    line = compat.fitLine(points, compat.DIST_L2, 0, 0.01, 0.01)
    assert line.dtype == np.float64
    assert_allclose(line[3:, 0], points.mean(axis=0), rtol=1e-15)
    out = np.empty((6, 1))
    assert compat.fitLine(points, compat.DIST_L2, 0, 0.01, 0.01, out) is out
    assert_array_equal(out, line)
    for bad, kind, message in [
        (np.ones((5, 3)), 2, "coincident"),
        (points * np.nan, 7, "NaN"),
        (points, 3, "distType"),
        (points.T, 2, "shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            compat.fitLine(bad, kind, 0, 0.01, 0.01)
