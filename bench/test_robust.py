"""Points with 30% of outliers. The error is the angle to the clean points' line."""

import cv2
import numpy as np
import skimage.measure

import fitline
from clouds import angle, cloud
from races import OURS, exact_direction, race


def contaminated(n=100_000):
    rng = np.random.default_rng(1)
    clean = cloud(
        n * 7 // 10, noise=2e-3, scale=500
    )  # the noise is 1, as OpenCV's constants assume
    exact = exact_direction(clean)
    points = rng.permutation(np.vstack([clean, rng.uniform(-500, 500, (n - len(clean), 3))]))
    return points, lambda answer: angle(np.ravel(answer)[:3], exact)


@race(
    "fit_robust, Huber, {n:,} points",
    ["OpenCV"],
    [{"n": 30, "target": 3}, {"n": 100_000, "target": 10}],
)
def test_huber(n):
    points, error = contaminated(n)
    single = points.astype("float32")
    return {
        OURS: lambda: fitline.fit_robust(points, loss="huber").direction,
        "OpenCV": lambda: cv2.fitLine(single, cv2.DIST_HUBER, 0, 0.01, 0.01),
    }, error


@race("ransac, 100,000 points", ["scikit-image"], [{"target": 30}])
def test_ransac():
    points, error = contaminated()
    options = {
        "min_samples": 2,
        "residual_threshold": 4,
        "max_trials": 10_000,
        "stop_probability": 0.999,
        "rng": 0,
    }
    return {
        OURS: lambda: fitline.ransac(points, threshold=4).direction,
        "scikit-image": lambda: (
            skimage.measure.ransac(points, skimage.measure.LineModelND, **options)[0].direction
        ),
    }, error
