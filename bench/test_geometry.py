"""Tracks with errors, carried to a plane and to a vertex, with their covariances."""

import numpy as np
import odrpack
from scipy.optimize import least_squares

import fitline
from races import OURS, race


def hits(count, n, sigma):
    rng = np.random.default_rng(0)
    z = np.linspace(10, 40, n)[:, None] + rng.normal(0, 0.1, (count, n, 1))
    slopes = rng.normal(0, 0.3, (count, 1, 3))
    slopes[..., 2] = 1
    return z * slopes + rng.normal(size=(count, n, 3)) * sigma


def numpy_tracks(points, sigma):
    """Two weighted regressions on z, each with its covariance, carried to z = 0."""
    z = points[..., 2].copy()
    place, covariance = np.zeros((len(z), 3)), np.zeros((len(z), 3, 3))
    for j in (0, 1):
        w = np.broadcast_to(1 / sigma[..., j] ** 2, z.shape)
        total = np.einsum("ij->i", w)
        mean_z, mean = (np.einsum("ij,ij->i", w, column) / total for column in (z, points[..., j]))
        lever, rest = z - mean_z[:, None], points[..., j] - mean[:, None]
        squares = np.einsum("ij,ij,ij->i", w, lever, lever)
        slope = np.einsum("ij,ij,ij->i", w, lever, rest) / squares
        place[:, j] = mean - slope * mean_z
        covariance[:, j, j] = 1 / total + mean_z**2 / squares
    return place, covariance


@race(
    "200,000 four-hit tracks to a plane, {errors}",
    ["NumPy"],
    [{"errors": errors, "target": 5} for errors in ("one sigma", "a sigma for each hit")],
)
def test_tracks(errors):
    sigma = np.array([0.02, 0.05, 0])
    if errors != "one sigma":
        sigma = sigma * np.random.default_rng(1).uniform(0.5, 2, (200_000, 4, 3))
    points = hits(200_000, 4, sigma)

    def ours():
        crossing = fitline.fit_with_errors(points, sigma=sigma).crossing([0, 0, 0], [0, 0, 1])
        return crossing.point, crossing.covariance

    exact = numpy_tracks(points.astype(np.longdouble), sigma)[0]
    return {OURS: ours, "NumPy": lambda: numpy_tracks(points, sigma)}, lambda answer: abs(
        answer[0] - exact
    ).max()


@race(
    "200 tracks of {n} hits, a covariance for each",
    ["least_squares", "odrpack"],
    [{"n": n, "target": 50} for n in (6, 40)],
)
def test_full_covariances(n):
    rng = np.random.default_rng(1)
    # odrpack has no correlation between z and the others, so here it solves an easier problem.
    roots = np.linalg.qr(rng.normal(size=(200, n, 3, 3)))[0] * rng.uniform(
        0.02, 0.2, (200, n, 1, 3)
    )
    covariance = roots @ roots.swapaxes(-1, -2)
    points = hits(200, n, 0) + (roots @ rng.normal(size=(200, n, 3, 1)))[..., 0]

    def start(track):
        return np.polyfit(track[:, 2], track[:, :2], 1).ravel()

    def by_least_squares(track, matrices):
        def residuals(line):
            across = np.array([[1, 0, -line[0]], [0, 1, -line[1]]])
            root = np.linalg.cholesky(across @ matrices @ across.T)
            return np.linalg.solve(root, (track @ across.T - line[2:])[..., None]).ravel()

        return least_squares(residuals, start(track), method="lm").x

    def by_odrpack(track, matrices):
        return odrpack.odr_fit(
            lambda z, line: line[:2, None] * z + line[2:, None],
            track[:, 2].copy(), track[:, :2].T.copy(), start(track), weight_x=1 / matrices[:, 2, 2],
            weight_y=np.moveaxis(np.linalg.inv(matrices[:, :2, :2]), 0, -1).copy(),
        ).beta  # fmt: skip

    def ours():
        lines = fitline.fit_with_errors(points, covariance=covariance)
        return lines.direction, lines.covariance

    return {
        OURS: ours,
        "least_squares": lambda: list(map(by_least_squares, points, covariance, strict=True)),
        "odrpack": lambda: list(map(by_odrpack, points, covariance, strict=True)),
    }, None


def numpy_vertices(point, direction, axes, covariance):
    weights = np.eye(3) - direction[..., None] * direction[..., None, :]
    for round_ in range(1 if covariance is None else 3):
        inverse = np.linalg.inv(weights.sum(1))
        vertex = np.einsum("eij,ej->ei", inverse, np.einsum("elij,elj->ei", weights, point))
        if covariance is not None and round_ < 2:
            t = np.einsum("eli,eli->el", vertex[:, None] - point, direction)[..., None, None]
            carry = np.concatenate([axes, t * axes], axis=-1)
            variance = carry @ covariance @ carry.swapaxes(-1, -2)
            weights = axes.swapaxes(-1, -2) @ np.linalg.inv(variance) @ axes
    return vertex, inverse


@race(
    "50,000 vertices of 4 tracks, {weights}",
    ["NumPy"],
    [{"weights": weights, "target": 10} for weights in ("by their covariances", "equal weights")],
)
def test_meet(weights):
    sigma = [0.02, 0.05, 0]
    lines = fitline.fit_with_errors(hits(200_000, 4, sigma).reshape(-1, 4, 4, 3), sigma=sigma)
    given = [
        lines.point.copy(),
        lines.direction.copy(),
        lines.axes[..., 1:, :].copy(),
        lines.covariance,
    ]
    if weights == "equal weights":
        lines, given[-1] = fitline.Line.along(*given[:2]), None

    def ours():
        vertices = fitline.meet(lines)
        return vertices.point, vertices.covariance

    return {OURS: ours, "NumPy": lambda: numpy_vertices(*given)}, None
