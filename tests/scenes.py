"""Seeded scenes with many lines, and the reference scans and contours as points."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def segments(count, n, dims, *, length=0.5, noise=1e-3, clutter=0, seed=0):
    """Points of random segments in the unit box, and of uniform clutter, with their labels."""
    rng = np.random.default_rng(seed)
    directions = rng.normal(size=(count, 1, dims))
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    points = (
        rng.random((count, 1, dims)) + length * rng.uniform(-0.5, 0.5, (count, n, 1)) * directions
    )
    points = (points + rng.normal(0, noise, points.shape)).reshape(-1, dims)
    points = np.vstack([points, rng.random((clutter, dims))])
    order = rng.permutation(len(points))
    return points[order], np.append(np.repeat(np.arange(count), n), np.full(clutter, -1))[order]


def staggered(count, dims, apart, shift, noise=0.25, seed=0):
    """Parallel tracks of 60 points and length 100, each `apart` from the last and `shift` ahead."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(count), 60)
    points = rng.normal(0, noise, (len(labels), dims))
    points[:, 0] += rng.uniform(0, 100, len(labels)) + shift * labels
    points[:, 1] += apart * labels
    return points @ np.linalg.qr(rng.normal(size=(dims, dims)))[0], labels


def agreement(labels, truth):
    """The share of rows that are right, where lines are paired with true ones as well as can be."""
    table = np.zeros((labels.max() + 2, truth.max() + 2))
    np.add.at(table, (labels, truth), 1)
    return (table[:-1, :-1][linear_sum_assignment(-table[:-1, :-1])].sum() + table[-1, -1]) / len(
        truth
    )


def _columns(folder, name):
    return np.loadtxt(folder / name, delimiter=",", skiprows=1)


def event(folder, name):
    return _columns(folder, f"tracks/{name}.csv")


def simulated_scans(folder):
    """Points of shape (20, 360, 2), and the wall of each."""
    _, bearing, reach, wall = _columns(folder, "scans/ple_sim_scans.csv").T.reshape(4, 20, 360)
    return np.stack([reach * np.cos(bearing), reach * np.sin(bearing)], -1), wall.astype(int)


def real_scans(folder):
    """Points of shape (91, 180, 2), with NaN for no return."""
    reach, bearing = (
        _columns(folder, "scans/intel_scans.csv")[:, 1:],
        np.radians(np.arange(-90, 90)),
    )
    reach[reach > 80] = np.nan
    return np.stack([reach * np.cos(bearing), reach * np.sin(bearing)], -1)


def polygon_labels(cv2, points, threshold):
    """The side of approxPolyDP's closed polygon that each row is on."""
    single = points.astype("f4")
    corners = cv2.approxPolyDP(single, threshold, True)
    rows = np.sort((single == corners).all(axis=-1).argmax(axis=1))
    return np.searchsorted(rows, np.arange(len(points)), "right") % len(rows)
