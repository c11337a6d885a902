import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from exact import EPS


def check(matrices):
    values, vectors = fitline.eigh(matrices)
    size = np.abs(matrices).max(axis=(-2, -1), keepdims=True).astype(np.longdouble) + 1e-320
    a, v = np.asarray(matrices, np.longdouble) / size, vectors.astype(np.longdouble)

    def norm(m):
        return np.linalg.norm(m.astype(float), 2, axis=(-2, -1))

    assert (norm(a @ v - v * (values[..., None, :] / size)) <= 32 * EPS * norm(a)).all()
    assert (norm(np.swapaxes(v, -1, -2) @ v - np.eye(a.shape[-1])) <= 32 * EPS).all()
    assert (np.diff(values) >= 0).all()


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("scale", [1e-300, 1e-40, 1, 1e19, 1e40, 1e300])
def test_repeated_and_nearly_repeated_eigenvalues(dims, scale):
    rng = np.random.default_rng(0)
    shape = (5001, dims)
    values = rng.choice([0, 1, 1, -1, 2], shape) + rng.normal(size=shape) * 10.0 ** rng.integers(
        -20, 1, shape
    )
    tilt = 10.0 ** rng.choice([-200, -20, -8, 3, 3], (5001, 1, 1))
    rotations = np.linalg.qr(np.eye(dims) + tilt * rng.normal(size=(*shape, dims))).Q
    matrices = (rotations * values[:, None]) @ np.swapaxes(rotations, 1, 2)
    matrices = matrices + np.swapaxes(matrices, 1, 2)
    matrices *= 1 / np.abs(matrices).max(axis=(1, 2), keepdims=True)
    matrices *= scale
    check(matrices)
    for matrix in matrices[:50]:
        check(matrix)


def test_every_small_integer_matrix():
    entries = np.indices([5] * 6).reshape(6, -1).T - 2
    check(entries[:, [[0, 1, 3], [1, 2, 4], [3, 4, 5]]])


def test_it_reads_the_lower_triangle_of_any_layout_as_numpy_does():
    matrices = np.random.default_rng(0).normal(size=(3, 3, 5, 14)).astype("f4").T[::-2]
    result = fitline.eigh(matrices)
    assert_allclose(result.eigenvalues, np.linalg.eigvalsh(matrices.astype(float)), atol=1e-14)
    assert result.eigenvectors.shape == (7, 5, 3, 3)
    assert fitline.eigh(np.empty((4, 0, 2, 2))).eigenvalues.shape == (4, 0, 2)


def test_a_bad_matrix_spoils_only_itself():
    matrices = np.tile(np.diag([3.0, 1, 2]), (3, 1, 1))
    matrices[1, 2, 0] = np.inf
    values, vectors = fitline.eigh(matrices)
    assert_array_equal(values, [[1, 2, 3], [np.nan] * 3, [1, 2, 3]])
    assert np.isnan(vectors[1]).all()


def test_other_shapes_and_types_are_refused():
    with pytest.raises(ValueError, match=r"matrices.*\(4, 4\)"):
        fitline.eigh(np.eye(4))
    with pytest.raises(TypeError, match=r"matrices.*complex"):
        fitline.eigh(np.eye(2) * 1j)
