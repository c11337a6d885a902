"""Tracks in a cloud, and the walls of a laser scan: python finding.py [picture.png]"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import fitline

rng = np.random.default_rng(3)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")

starts, runs = rng.uniform(0, 10, (7, 1, 2)), rng.normal(0, 3, (7, 1, 2))
tracks = starts + rng.uniform(-1, 1, (7, 70, 1)) * runs + rng.normal(0, 0.03, (7, 70, 2))
cloud = np.vstack([*tracks, rng.uniform(-2, 12, (400, 2))])
fitline.plot(fitline.find_lines(cloud, threshold=0.1, max_gap=1), cloud, ax=left)

corners = np.array([[0, 0], [9, 0], [9, 4], [6, 4], [5, 7], [0, 6], [0, 0]])
steps = np.linspace(0, 6, 360, endpoint=False)
scan = np.column_stack([np.interp(steps, range(7), column) for column in corners.T])
scan += rng.normal(0, 0.03, scan.shape)
scan[::25] = rng.uniform(1, 4, (15, 2))
fitline.plot(fitline.split_lines(scan, threshold=0.1, closed=True), scan, ax=right)

left.set(title="find_lines")
right.set(title="split_lines")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "finding.png", dpi=100)
