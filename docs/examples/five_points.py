"""The regressions of five points (Stony Brook, MAT 331), and the orthogonal fit's saddle.

python five_points.py picture.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import fitline

x, y = [0, 0.5, 1, 5, 6], [0.25, 2, 4, 8, 10]
span = np.array([-1, 7])
figure, (whole, corner) = plt.subplots(1, 2, figsize=(9, 4.6), layout="constrained")
for ax in (whole, corner):
    for method in ("y_on_x", "reduced_major_axis", "orthogonal", "x_on_y"):
        fit = fitline.regress(x, y, method=method)
        ax.plot(span, fit.predict(span), linewidth=1.2, label=f"{method}: {fit.slope:.3f}")
    saddle = fitline.regress(x, y, method="orthogonal").saddle
    ax.plot(
        span, saddle.slope * span + saddle.intercept, "k--", label=f"saddle: {saddle.slope:.3f}"
    )
    ax.plot(x, y, "ko")
    ax.set(xlabel="x", ylabel="y", aspect="equal")
whole.set(xlim=(-2.5, 9.5), ylim=(-1, 11), title="All lines cross at the centroid")
corner.set(xlim=(5.3, 6.5), ylim=(9.1, 10.3), title="Near the last point")
corner.legend(title="slope", loc="lower right", fontsize=8)
figure.savefig(sys.argv[1])
