"""A map of warming from a made-up cube of monthly sea temperatures, with land as gaps.

python trend_map.py picture.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr

import fitline

time = xr.date_range("1990-01-01", periods=360, freq="MS")
grid = xr.Dataset(coords={"time": time, "lat": np.arange(-60, 61, 2), "lon": np.arange(0, 240, 2)})
years = (grid.time - grid.time[0]) / np.timedelta64(8766, "h")
warming = 0.012 + 0.025 * np.sin(np.radians(1.5 * grid.lat)) * np.cos(np.radians(1.5 * grid.lon))
cube = 18 + years * warming + np.random.default_rng(0).normal(0, 0.5, (360, 61, 120))
cube = cube.where(np.hypot(grid.lat - 10, (grid.lon - 150) / 1.5) > 20)

trend = fitline.regress(cube.time, cube, per="Y", errors="ar1", nan_policy="omit").to_xarray()

figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
ax.set_facecolor("0.7")
trend.slope.plot(ax=ax, center=0, cbar_kwargs={"label": "°C a year"})
(trend.pvalue > 0.05).plot.contourf(
    ax=ax, levels=[0.5, 1.5], colors="none", hatches=["..."], extend="neither", add_colorbar=False
)
ax.set_title("Trend, dotted where p > 0.05")
figure.savefig(sys.argv[1])
