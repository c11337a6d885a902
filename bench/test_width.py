"""Every public function and method, over dtypes, layouts and options, at sizes not tuned to.

Each is raced against the fastest peer that we know, or plain NumPy. The goal is 2x from 1,000
points up, and no slower below.
"""

from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import polars as pl
import scipy.special
import scipy.stats
import skimage.measure
import skspatial.objects
import york

import fitline
from clouds import cloud
from fitline import compat
from races import OURS, numpy_stack, race

SIZES = [13, 170, 1300, 37_000, 1_700_000]
ROLLING_SLOPE = pl.rolling_cov("column_0", "column_1", window_size=7) / pl.col(
    "column_0"
).rolling_var(7)


def opencv(points):
    return cv2.fitLine(np.ascontiguousarray(points, "float32"), 2, 0, 0.01, 0.01)


def numpy_line(points, weights=None, through=None):
    centred = points - (np.average(points, axis=0, weights=weights) if through is None else through)
    return np.linalg.eigh((centred if weights is None else centred * weights[:, None]).T @ centred)[
        1
    ][:, -1]


def numpy_slope(x, y, weights=None):
    dx = x - np.average(x, weights=weights) if weights is not None else x - x.mean()
    wx = dx if weights is None else dx * weights
    return wx @ (y - y.mean()) / (wx @ dx)


def numpy_deming(x, y):
    dx, dy = x - x.mean(), y - y.mean()
    gap, xy = dy @ dy - 2 * (dx @ dx), dx @ dy
    return (gap + np.sqrt(gap * gap + 8 * xy * xy)) / (2 * xy)


def numpy_jackknife(x, y):
    n, dx, dy = len(x), x - x.mean(), y - y.mean()
    slopes = (dx @ dy - dx * dy * (n / (n - 1))) / (dx @ dx - dx * dx * (n / (n - 1)))
    return np.sqrt(n - 1) * slopes.std()


def numpy_band(d, x, extra):
    half = (
        scipy.special.stdtrit(d.n - 2, 0.975)
        * d.s
        * np.sqrt(extra + 1 / d.n + (x - d.mean_x) ** 2 / d.sxx)
    )
    height = d.slope * x + d.intercept
    return height - half, height + half


def numpy_endpoints(d):
    t = (d.p - d.point) @ d.direction
    return d.point + np.outer([t.min(), t.max()], d.direction)


def numpy_angle(a, b):
    return np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.abs((a * b).sum(axis=-1)))


def numpy_crossing(point, direction, covariance, height):
    t = ((height - point[..., 2]) / direction[..., 2])[..., None]
    onto = np.eye(3) - (direction / direction[..., 2:])[..., None] * [0, 0, 1]
    jacobian = np.concatenate([onto, t[..., None] * onto], axis=-1)
    return point + t * direction, jacobian @ covariance @ jacobian.mT


def numpy_ar1(x, y):
    dx = x - x.mean()
    residuals = (y - y.mean() - dx @ y / (dx @ dx) * dx)[np.argsort(x, kind="stable")]
    squares = residuals @ residuals
    rho = residuals[1:] @ residuals[:-1] / squares
    return np.sqrt(squares / (len(x) * (1 - rho) / (1 + rho) - 2) / (dx @ dx))


def numpy_fieller(d, y):
    reach2 = (scipy.special.stdtrit(d.n - 2, 0.975) * d.s) ** 2
    rise, square = y - (d.slope * d.mean_x + d.intercept), d.slope**2 - reach2 / d.sxx
    half = np.sqrt(reach2 * (square * (1 + 1 / d.n) + rise**2 / d.sxx)) / square
    middle = d.mean_x + d.slope * rise / square
    return d.mean_x + rise / d.slope, middle - half, middle + half


def numpy_groups(x, y, labels):
    counts = np.bincount(labels)
    dx, dy = (column - (np.bincount(labels, column) / counts)[labels] for column in (x, y))
    return np.bincount(labels, dx * dy) / np.bincount(labels, dx * dx)


def inputs(n):
    rng = np.random.default_rng(n)
    d = SimpleNamespace(
        n=n, p=cloud(n, noise=0.03, scale=100, offset=2, seed=n), w=rng.uniform(0.5, 2, n)
    )
    d.x, d.y, d.z = d.p.T.copy()
    d.single, d.flat, d.fortran = d.p.astype("f4"), d.p[:, :2].astype("f4"), np.asfortranarray(d.p)
    d.contour, d.small, d.longs = d.flat.astype("i4")[:, None], d.p.astype("i2"), d.p.astype("i8")
    records = np.zeros(n, [("x", "i4"), ("y", "i4"), ("z", "i4"), ("rest", "V22")])
    records["x"], records["y"], records["z"] = d.p.T
    d.las = records["x"], records["y"], records["z"]
    d.gappy = np.where(rng.random((n, 1)) < 0.1, np.nan, d.p)
    d.masked, d.gappy_y = np.ma.masked_invalid(d.gappy), d.gappy[:, 1].copy()
    d.pandas, d.polars = pd.DataFrame(d.p), pl.DataFrame(d.p)
    d.series = pd.Series(d.x), pd.Series(d.y)
    d.times = np.datetime64("2024-01-01", "ns") + (np.arange(n) * 1_000_000_007).astype("m8[ns]")
    d.rough = np.where(rng.random((n, 1)) < 0.2, rng.uniform(0, 300, (n, 3)), d.p).astype("f4")
    d.rough_flat = d.rough[:, :2].copy()
    d.stack, d.labels = d.p[: n // 10 * 10].reshape(-1, 10, 3), rng.integers(0, n // 30 + 2, n)
    d.lines = fitline.fit(d.stack if n >= 20 else d.p)
    d.matrices = rng.normal(size=(max(n // 10, 1), 3, 3))
    d.line, d.fit = fitline.fit(d.p), fitline.regress(d.x, d.y)
    d.covariances = d.lines.covariance
    d.flat_line = fitline.fit(d.flat)
    d.flat_point, d.normal = d.flat_line.point, d.flat_line.axes[1]
    d.point, d.direction, d.slope, d.intercept = (
        d.line.point,
        d.line.direction,
        d.fit.slope,
        d.fit.intercept,
    )
    d.s, d.mean_x, d.sxx = d.fit.residual_std, d.x.mean(), n * d.x.var()
    d.model, d.peer_model = (
        compat.LineModelND.from_estimate(d.p),
        skimage.measure.LineModelND.from_estimate(d.p),
    )
    return d


def robust_adapter(kind, points):
    return (
        lambda d: compat.fitLine(getattr(d, points), kind, 0, 0.01, 0.01),
        lambda d: cv2.fitLine(getattr(d, points), kind, 0, 0.01, 0.01),
    )


def finite_rows(points):
    return points.compress(np.isfinite(points @ np.ones(3)), axis=0)


fit, regress = fitline.fit, fitline.regress
JOBS = {
    "fit float32": (
        lambda d: fit(d.single).direction,
        lambda d: cv2.fitLine(d.single, 2, 0, 0.01, 0.01),
    ),
    "fit 2D float32": (
        lambda d: fit(d.flat).direction,
        lambda d: cv2.fitLine(d.flat, 2, 0, 0.01, 0.01),
    ),
    "fit Fortran order": (lambda d: fit(d.fortran).direction, lambda d: opencv(d.fortran)),
    "fit int16": (lambda d: fit(d.small).direction, lambda d: opencv(d.small)),
    "fit int64": (lambda d: fit(d.longs).direction, lambda d: opencv(d.longs)),
    "fit strided int32 columns": (
        lambda d: fit(*d.las).direction,
        lambda d: opencv(np.column_stack(d.las)),
    ),
    "fit pandas": (lambda d: fit(d.pandas).direction, lambda d: opencv(d.pandas.to_numpy())),
    "fit Polars": (lambda d: fit(d.polars).direction, lambda d: opencv(d.polars.to_numpy())),
    "fit weights": (lambda d: fit(d.p, weights=d.w).direction, lambda d: numpy_line(d.p, d.w)),
    "fit through": (
        lambda d: fit(d.p, through=d.point).direction,
        lambda d: numpy_line(d.p, through=d.point),
    ),
    "fit toward": (
        lambda d: fit(d.p, toward="last").direction,
        lambda d: (a := opencv(d.p)[:3, 0]) * np.sign(a @ (d.p[-1] - d.p[0])),
    ),
    "fit omit": (
        lambda d: fit(d.gappy, nan_policy="omit").direction,
        lambda d: opencv(finite_rows(d.gappy)),
    ),
    "fit masked": (
        lambda d: fit(d.masked).direction,
        lambda d: opencv(d.masked.data.compress(~d.masked.mask.any(axis=1), axis=0)),
    ),
    "Moments": (
        lambda d: fitline.Moments(d.p),
        lambda d: (m := d.p.mean(axis=0), (c := d.p - m).T @ c),
    ),
    "eigh of n/10": (lambda d: fitline.eigh(d.matrices), lambda d: np.linalg.eigh(d.matrices)),
    "distance": (
        lambda d: d.line.distance(d.p),
        lambda d: np.linalg.norm(np.cross(d.p - d.point, d.direction), axis=1),
    ),
    "coordinate": (lambda d: d.line.coordinate(d.p), lambda d: (d.p - d.point) @ d.direction),
    "project": (
        lambda d: d.line.project(d.p),
        lambda d: d.point + np.outer((d.p - d.point) @ d.direction, d.direction),
    ),
    "at": (lambda d: d.line.at(d.x), lambda d: d.point + d.x[:, None] * d.direction),
    "endpoints": (lambda d: d.line.endpoints(d.p), numpy_endpoints),
    "angle_to, n/10 lines": (
        lambda d: d.lines.angle_to(d.lines),
        lambda d: numpy_angle(d.lines.direction, d.lines.direction),
    ),
    "signed_distance": (
        lambda d: d.flat_line.signed_distance(d.flat),
        lambda d: (d.flat - d.flat_point) @ d.normal,
    ),
    "crossing and its covariance, n/10 lines": (
        lambda d: d.lines.crossing((0, 0, 5), (0, 0, 1)).covariance,
        lambda d: numpy_crossing(d.lines.point, d.lines.direction, d.covariances, 5),
    ),
    "fit_with_errors, one sigma": (
        lambda d: fitline.fit_with_errors(d.p, sigma=(1, 2, 3)).direction,
        lambda d: numpy_line(d.p / (1, 2, 3)) * (1, 2, 3),
    ),
    "regress ar1": (
        lambda d: regress(d.x, d.y, errors="ar1").slope_stderr,
        lambda d: numpy_ar1(d.x, d.y),
    ),
    "predict_x": (lambda d: d.fit.predict_x(d.y), lambda d: numpy_fieller(d, d.y)),
    "bias": (lambda d: d.fit.bias(d.x), lambda d: [end - d.x for end in numpy_band(d, d.x, 0)]),
    "fit n/10 sets": (lambda d: fit(d.stack).direction, lambda d: numpy_stack(d.stack)),
    "regress by labels": (
        lambda d: regress(d.x, d.y, by=d.labels).slope,
        lambda d: numpy_groups(d.x, d.y, d.labels),
    ),
    "regress rolling": (
        lambda d: regress(d.x, d.y, by=fitline.Rolling(7)).slope,
        lambda d: d.polars.select(ROLLING_SLOPE),
    ),
    "regress": (lambda d: regress(d.x, d.y).slope, lambda d: numpy_slope(d.x, d.y)),
    "regress weights": (
        lambda d: regress(d.x, d.y, weights=d.w).slope,
        lambda d: numpy_slope(d.x, d.y, d.w),
    ),
    "regress omit": (
        lambda d: regress(d.x, d.gappy_y, nan_policy="omit").slope,
        lambda d: numpy_slope(d.x[kept := np.isfinite(d.gappy_y)], d.gappy_y[kept]),
    ),
    "regress times": (
        lambda d: regress(d.times, d.y).slope,
        lambda d: numpy_slope((d.times - d.times[0]) / np.timedelta64(1, "s"), d.y),
    ),
    "regress pandas": (
        lambda d: regress(*d.series).slope,
        lambda d: numpy_slope(*(s.to_numpy() for s in d.series)),
    ),
    "regress Deming": (
        lambda d: regress(d.x, d.y, method="deming", variance_ratio=2).slope,
        lambda d: numpy_deming(d.x, d.y),
    ),
    "regress jackknife": (
        lambda d: regress(d.x, d.y, errors="jackknife").slope_stderr,
        lambda d: numpy_jackknife(d.x, d.y),
    ),
    "regress and confint": (
        lambda d: regress(d.x, d.y).confint(),
        lambda d: scipy.stats.linregress(d.x, d.y).stderr * scipy.special.stdtrit(d.n - 2, 0.975),
    ),
    "york": (
        lambda d: fitline.york(d.x, d.y, d.w, 3).slope,
        lambda d: york.fit(d.x, d.y, d.w, 3, check_autocorrelation=False).slope,
    ),
    "predict": (lambda d: d.fit.predict(d.x), lambda d: d.slope * d.x + d.intercept),
    "residuals": (
        lambda d: d.fit.residuals(d.x, d.y),
        lambda d: d.y - (d.slope * d.x + d.intercept),
    ),
    "confidence_band": (lambda d: d.fit.confidence_band(d.x), lambda d: numpy_band(d, d.x, 0)),
    "prediction_band": (lambda d: d.fit.prediction_band(d.x), lambda d: numpy_band(d, d.x, 1)),
    "fit_robust": (
        lambda d: fitline.fit_robust(d.rough).direction,
        lambda d: cv2.fitLine(d.rough, cv2.DIST_WELSCH, 0, 0.01, 0.01),
    ),
    "ransac": (
        lambda d: fitline.ransac(d.rough, threshold=10).direction,
        lambda d: skimage.measure.ransac(
            d.rough, skimage.measure.LineModelND, 2, 10, stop_probability=0.999, rng=0
        ),
    ),
    "fitLine L2": robust_adapter(cv2.DIST_L2, "single"),
    "fitLine L2, contour": robust_adapter(cv2.DIST_L2, "contour"),
    **{
        f"fitLine {name}, {dims}": robust_adapter(getattr(cv2, f"DIST_{name}"), points)
        for name in ("L1", "L12", "FAIR", "WELSCH", "HUBER")
        for dims, points in (("2D", "rough_flat"), ("3D", "rough"))
    },
    "linregress": (
        lambda d: compat.linregress(d.x, d.y),
        lambda d: scipy.stats.linregress(d.x, d.y),
    ),
    "LineModelND.from_estimate": (
        lambda d: compat.LineModelND.from_estimate(d.p),
        lambda d: skimage.measure.LineModelND.from_estimate(d.p),
    ),
    "LineModelND.residuals": (
        lambda d: d.model.residuals(d.p),
        lambda d: d.peer_model.residuals(d.p),
    ),
    "LineModelND.predict": (lambda d: d.model.predict(d.x), lambda d: d.peer_model.predict(d.x)),
    "best_fit": (
        lambda d: compat.best_fit(d.p),
        lambda d: skspatial.objects.Line.best_fit(d.p, full_matrices=False),
    ),
}
_INPUTS = {}


@race(
    "{job}, {n:,} points",
    ["peer"],
    [{"job": job, "n": n, "target": 2 if n >= 1000 else 1} for n in SIZES for job in JOBS],
)
def test_width(job, n):
    if n not in _INPUTS:
        _INPUTS.clear()
        _INPUTS[n] = inputs(n)
    d, (ours, peer) = _INPUTS[n], JOBS[job]
    return {OURS: lambda: ours(d), "peer": lambda: peer(d)}, None
