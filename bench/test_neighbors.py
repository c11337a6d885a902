"""A line at every point, the search included. The error is the median one of the linearity.

pgeof gets its best case: float32, shifted to the origin beforehand. It defines linearity from the
spreads and not their squares, so its answer is converted before the error is taken.
"""

import numpy as np
import pgeof
from scipy.spatial import KDTree

import fitline
from races import OURS, lidar_points, race, tripod_scan

CLOUDS = {"lidar": lidar_points, "tripod scan": lambda: tripod_scan(700_000)}
SAMPLE = slice(None, None, 701)


def prepare(cloud):
    points = CLOUDS[cloud]()
    return points, (points - points.mean(axis=0)).astype("float32"), KDTree(points)


def linearity_error(points, neighbours):
    exact = np.full(len(neighbours), np.nan)
    for i, rows in enumerate(neighbours):
        if len(rows) > 2:
            spread = np.linalg.svd(points[rows] - points[rows].mean(axis=0), compute_uv=False)
            exact[i] = 1 - (spread[1] / spread[0]) ** 2

    def error(answer):
        linearity = answer if answer.ndim == 1 else 1 - (1 - answer[:, 0]) ** 2
        return np.nanmedian(np.abs(linearity[SAMPLE] - exact))

    return error


@race(
    "given 16 neighbours, {cloud}", ["pgeof"], [{"cloud": cloud, "target": 3} for cloud in CLOUDS]
)
def test_indices(cloud):
    points, shifted, tree = prepare(cloud)
    indices = tree.query(points, 16, workers=-1)[1].astype("uint32")
    offsets = np.arange(0, indices.size + 1, 16, dtype="uint32")
    return {
        OURS: lambda: fitline.fit(points, by=fitline.Neighbors(indices=indices)).linearity,
        "pgeof": lambda: pgeof.compute_features(shifted, indices.ravel(), offsets),
    }, linearity_error(points, indices[SAMPLE])


@race("16 nearest, {cloud}", ["pgeof"], [{"cloud": cloud, "target": 2} for cloud in CLOUDS])
def test_nearest(cloud):
    points, shifted, tree = prepare(cloud)
    offsets = np.arange(0, 16 * len(points) + 1, 16, dtype="uint32")
    return {
        OURS: lambda: fitline.fit(points, by=fitline.Neighbors(k=16)).linearity,
        "pgeof": lambda: pgeof.compute_features(
            shifted, pgeof.knn_search(shifted, shifted, 16)[0].ravel(), offsets
        ),
    }, linearity_error(points, tree.query(points[SAMPLE], 16)[1])


@race(
    "within {radius} m, {cloud}",
    ["pgeof"],
    [
        {"cloud": "lidar", "radius": 0.6, "target": 3},
        {"cloud": "tripod scan", "radius": 0.1, "target": 3},
    ],
)
def test_radius(cloud, radius):
    points, shifted, tree = prepare(cloud)
    return {
        OURS: lambda: fitline.fit(points, by=fitline.Neighbors(radius=radius)).linearity,
        "pgeof": lambda: pgeof.compute_features_selected(
            shifted, radius, 50_000, [pgeof.EFeatureID.Linearity]
        ),
    }, linearity_error(points, tree.query_ball_point(points[SAMPLE], radius))
