"""One line, and the eigensolver. The error is the direction's, in radians."""

import cv2
import numba
import numpy as np
from skimage.measure import LineModelND
from skspatial.objects import Line

import fitline
from clouds import angle, cloud
from races import OURS, exact_direction, race


@numba.njit(fastmath=True)
def numba_loop(points):
    """Two passes and LAPACK, as one would write it."""
    n = len(points)
    mx = my = mz = xx = xy = xz = yy = yz = zz = 0.0
    for i in range(n):
        mx, my, mz = mx + points[i, 0], my + points[i, 1], mz + points[i, 2]
    for i in range(n):
        x, y, z = points[i, 0] - mx / n, points[i, 1] - my / n, points[i, 2] - mz / n
        xx, xy, xz = xx + x * x, xy + x * y, xz + x * z
        yy, yz, zz = yy + y * y, yz + y * z, zz + z * z
    return np.linalg.eigh(np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]))[1][:, 2]


@numba.njit(fastmath=True, parallel=True)
def threaded_sum(values):
    return values.sum()


def numpy_eigh(points):
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1][:, -1]


def direction_error(points):
    exact = exact_direction(points)
    return lambda answer: angle(np.ravel(answer)[:3], exact)


def case(n, target, dtype="float64", shape="fat"):
    return {"n": n, "dtype": dtype, "shape": shape, "target": target, "against": "OpenCV"}


@race(
    "fit, {n:,} {dtype} points, {shape}",
    ["OpenCV", "NumPy eigh", "NumPy SVD", "scikit-spatial", "scikit-image", "Numba loop"],
    [
        *(
            case(n, target, shape=shape)
            for n, target in [(10, 1.5), (1000, 2), (100_000, 3.5)]
            for shape in ("fat", "thin")
        ),
        case(100_000, 3.5, shape="on the map"),
        case(10_000_000, 5, "float32"),
        case(10_000_000, 3.5),
    ],
)
def test_fit(n, dtype, shape):
    options = {
        "fat": {"noise": 0.1},
        "thin": {"noise": 1e-9},
        "on the map": {"scale": 10, "offset": 5e5},
    }
    p = cloud(n, **options[shape]).astype(dtype)
    single = p.astype("float32")  # OpenCV's best case
    fit, fit_line = fitline.fit, cv2.fitLine
    return {
        OURS: lambda: fit(p).direction,
        "OpenCV": lambda: fit_line(single, 2, 0, 0.01, 0.01),
        "NumPy eigh": lambda: numpy_eigh(p),
        "NumPy SVD": lambda: np.linalg.svd(p - p.mean(axis=0), full_matrices=False)[2][0],
        "scikit-spatial": lambda: Line.best_fit(p, tol=0, full_matrices=False).direction,
        "scikit-image": lambda: LineModelND.from_estimate(p).direction,
        "Numba loop": lambda: numba_loop(p),
    }, direction_error(p)


@race("fit, 10,000,000 float64 points, against memory", ["threaded read"], [{"target": 0.9}])
def test_memory_speed():
    p = cloud(10_000_000)
    flat = p.ravel()
    return {
        OURS: lambda: fitline.fit(p).direction,
        "threaded read": lambda: threaded_sum(flat),
    }, None


@race(
    "fit, 10,000,000 points, {kind}",
    ["our plain fit"],
    [{"kind": kind, "target": 0.625} for kind in ("with weights", "with gaps")],
)
def test_chosen_rows(kind):
    plain, rng = cloud(10_000_000), np.random.default_rng(0)
    if kind == "with weights":
        points, options = plain, {"weights": rng.uniform(0.5, 2, len(plain))}
    else:
        points = np.where(rng.random((len(plain), 1)) < 0.05, np.nan, plain)
        options = {"nan_policy": "omit"}
    return {
        OURS: lambda: fitline.fit(points, **options).direction,
        "our plain fit": lambda: fitline.fit(plain).direction,
    }, None


@race("Moments.update, 10 points", ["our fit"], [{"target": 0.5}])
def test_update():
    points = cloud(10)
    moments = fitline.Moments(points)
    return {
        OURS: lambda: moments.update(points),
        "our fit": lambda: fitline.fit(points).point,
    }, None


@race("eigh, 200,000 matrices", ["NumPy"], [{"target": 30}])
def test_eigh():
    a = np.random.default_rng(0).normal(size=(200_000, 3, 3))
    a += np.swapaxes(a, 1, 2)

    def residual(answer):
        values, vectors = answer
        return (
            np.abs(a @ vectors - vectors * values[:, None]).max(axis=(1, 2))
            / np.abs(values).max(axis=1)
        ).max()

    return {OURS: lambda: fitline.eigh(a), "NumPy": lambda: np.linalg.eigh(a)}, residual
