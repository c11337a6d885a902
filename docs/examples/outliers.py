"""A line through outliers at map coordinates, and a regression with its bands.

python outliers.py picture.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import fitline

rng = np.random.default_rng(0)
wire = rng.uniform(-5, 5, (300, 1)) * [0.8, 0.3, 0.5] + rng.normal(0, 0.12, (300, 3))
points = np.vstack([wire, rng.uniform(-4, 4, (200, 3))]) + np.array([612_345, 5_432_105, 250])
x = np.linspace(0, 10, 25)
y = 0.8 * x + rng.normal(size=25)

figure = plt.figure(figsize=(9, 3.8), layout="constrained")
fitline.plot(fitline.fit_robust(points), points, ax=figure.add_subplot(121, projection="3d"))
fitline.plot(fitline.regress(x, y), x, y, ax=figure.add_subplot(122))
figure.savefig(sys.argv[1])
