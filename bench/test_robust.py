"""100,000 points, 30% of them outliers. The error is the angle to the clean points' line."""

import cv2
import numpy as np
import skimage.measure

import fitline
from clouds import angle, cloud
from races import OURS, exact_direction, race


def contaminated():
    rng = np.random.default_rng(1)
    clean = cloud(70_000, noise=2e-3, scale=500)  # the noise is 1, as OpenCV's constants assume
    exact = exact_direction(clean)
    points = rng.permutation(np.vstack([clean, rng.uniform(-500, 500, (30_000, 3))]))
    return points, lambda answer: angle(np.ravel(answer)[:3], exact)


@race("fit_robust, Huber, 100,000 points", ["OpenCV"], [{"target": 10}])
def test_huber():
    points, error = contaminated()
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
