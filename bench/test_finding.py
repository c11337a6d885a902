"""All the lines of a cloud, and the walls of laser scans."""

import itertools

import cv2
import numpy as np
import skimage.measure

import fitline
import scenes
from races import OURS, race, reference_folder


def one_by_one(find, points, count):
    for _ in range(count):
        points = points[~find(points)]
    return points


@race(
    "find_lines, four lines in 200 noise points",
    ["scikit-image", "scikit-image, stopping early"],
    [{"target": 200, "against": "scikit-image"}],
)
def test_synthetic():
    points = scenes.event(reference_folder(), "synthetic_c")[:, :3].copy()
    options = {"residual_threshold": 0.4, "max_trials": 1000, "rng": 0}

    def inliers(left, **stop):
        return skimage.measure.ransac(left, skimage.measure.LineModelND, 2, **options, **stop)[1]

    return {
        OURS: lambda: fitline.find_lines(points, threshold=0.4).labels,
        "scikit-image": lambda: one_by_one(inliers, points, 4),
        "scikit-image, stopping early": lambda: one_by_one(
            lambda left: inliers(left, stop_probability=0.999), points, 4
        ),
    }, None


@race(
    "find_lines, 100 lines of 100 points in {dims}D",
    ["our ransac"],
    [{"dims": dims, "target": 100} for dims in (2, 3)],
)
def test_a_hundred_lines(dims):
    points, _ = scenes.segments(100, 100, dims, noise=1e-4)

    def inliers(left):
        return fitline.ransac(left, threshold=4e-4).inliers

    return {
        OURS: lambda: fitline.find_lines(points, threshold=4e-4).labels,
        "our ransac": lambda: one_by_one(inliers, points, 100),
    }, None


@race(
    "find_lines, {count:,} lines of 100 points in {dims}D, max_gap={max_gap}",
    [],
    [
        {"count": count, "dims": dims, "max_gap": max_gap}
        for dims, max_gap in ((3, None), (2, None), (2, 0.002))
        for count in (100, 1000, 10_000)
    ],
)
def test_growth(count, dims, max_gap):
    points, _ = scenes.segments(count, 100, dims, length=0.005, noise=1e-6)
    return {OURS: lambda: fitline.find_lines(points, threshold=4e-6, max_gap=max_gap).labels}, None


def polygon_and_lines(scan):
    """A corner's row is found by its bits, which is the quickest way that we know."""
    corners = cv2.approxPolyDP(scan, 0.18, True)
    rows = np.sort((scan.view("i8") == corners.view("i8")[:, 0, 0]).argmax(axis=0)).tolist()
    pieces = [scan[first:end] for first, end in itertools.pairwise(rows)]
    pieces.append(np.concatenate([scan[rows[-1] :], scan[: rows[0]]]))
    return [cv2.fitLine(piece, cv2.DIST_L2, 0, 0.01, 0.01) for piece in pieces]


@race(
    "split_lines, {count:,} scans of 360 points",
    ["OpenCV"],
    [{"count": 1, "target": 2}, {"count": 1000, "target": 5}],
)
def test_scans(count):
    scans = scenes.simulated_scans(reference_folder())[0].astype("f4")
    scans = np.tile(scans, (50, 1, 1)) if count > 1 else scans[10:11]
    given = scans if count > 1 else scans[0]

    def ours():
        walls = fitline.split_lines(given, threshold=0.12, closed=True)
        return walls.point, walls.direction

    return {OURS: ours, "OpenCV": lambda: [polygon_and_lines(scan) for scan in scans]}, None
