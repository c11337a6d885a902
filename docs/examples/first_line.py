"""Fit a line to noisy points at map coordinates."""

import numpy as np

import fitline

rng = np.random.default_rng(0)
along = rng.uniform(0, 20, (1000, 1)) * np.array([2, 3, 6]) / 7
points = np.array([612_344, 5_432_108, 249]) + along + rng.normal(0, 0.001, (1000, 3))

line = fitline.fit(points)
np.set_printoptions(precision=6, suppress=True)
print("point    ", line.point)
print("direction", line.direction)
print(f"rms       {1000 * line.rms:.2f} mm")
