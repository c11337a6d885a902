"""The oracle: moments in exact arithmetic, and the promised bounds on the error against them."""

from fractions import Fraction

import mpmath
import numpy as np

EPS = 2.0**-52
mp = mpmath.mp.clone()
mp.dps = 120


def _integers(values):
    """Python integers and their common denominator."""
    values = np.asarray(values)
    if values.dtype.kind in "mM":
        values = values.astype(np.int64)
    if values.dtype.kind != "f":
        return [int(v) for v in values.tolist()], 1
    ratios = [v.as_integer_ratio() for v in values.tolist()]
    denominator = max(d for _, d in ratios)
    return [n * (denominator // d) for n, d in ratios], denominator


def _real(fraction):
    return mp.mpf(fraction.numerator) / fraction.denominator


class Exact:
    """The centroid and covariance of columns, about `through` if it is given."""

    def __init__(self, columns, weights=None, through=None):
        scaled = [_integers(column) for column in columns]
        self.count = len(scaled[0][0])
        w, w_denominator = ([1] * self.count, 1) if weights is None else _integers(weights)
        total = sum(w)
        self.weight = Fraction(total, w_denominator)
        self.dof = self.count - (2 if through is None else 1)
        self.mean = [
            Fraction(sum(map(int.__mul__, w, c, strict=True)), total * d) for c, d in scaled
        ]
        self.point = self.mean if through is None else [Fraction(t) for t in through]
        self.covariance = [
            [
                Fraction(sum(map(lambda u, p, q: u * p * q, w, a, b, strict=True)), total * da * db)
                - self.mean[i] * self.mean[j]
                + (self.mean[i] - self.point[i]) * (self.mean[j] - self.point[j])
                for j, (b, db) in enumerate(scaled)
            ]
            for i, (a, da) in enumerate(scaled)
        ]

    def principal_axes(self):
        """The spreads, descending, and the direction."""
        matrix = mp.matrix([[_real(c) for c in row] for row in self.covariance])
        size = mp.mnorm(matrix, 1)
        values, vectors = mp.eigsy(matrix / size)
        return [mp.sqrt(max(v, 0) * size) for v in values][::-1], vectors[:, len(values) - 1]


def line_errors(line, exact):
    """Each error of a single `Line`, as a fraction of what the accuracy table allows."""
    spread, direction = exact.principal_axes()
    got = mp.matrix(line.direction.tolist())
    angle = min(mp.norm(got - direction), mp.norm(got + direction))
    rms = mp.norm(mp.matrix(spread[1:]))
    floor = 8 * EPS * spread[0]
    return {
        "direction": angle * (1 - (spread[1] / spread[0]) ** 2) / (32 * EPS),
        "rms": abs(line.rms - rms) / (1e-10 * rms + floor),
        "spread": max(
            abs(a - b) / (1e-10 * b + floor) for a, b in zip(line.spread, spread, strict=True)
        ),
        "centroid": max(
            abs(_real(Fraction(c) - m)) / (2 * np.spacing(abs(c)) + floor)
            for c, m in zip(line.centroid.tolist(), exact.mean, strict=True)
        ),
    }


def regression_errors(fit, exact):
    """The same for a single y-on-x `Regression`."""
    (xx, xy), (_, yy) = exact.covariance
    sd_x, sd_y = mp.sqrt(_real(xx)), mp.sqrt(_real(yy))
    errors = {
        "slope": abs(fit.slope - _real(xy / xx)) / (32 * EPS * sd_y / sd_x)
        if yy
        else abs(fit.slope) * 1e300
    }
    if exact.dof > 0 and yy:
        mean_weight = _real(exact.weight / exact.count)
        std = mp.sqrt(_real((yy - xy * xy / xx) * exact.count / exact.dof))
        allowed = 1e-10 * std + 16 * EPS * sd_y
        errors["residual_std"] = abs(fit.residual_std / mp.sqrt(mean_weight) - std) / allowed
        errors["slope_stderr"] = abs(fit.slope_stderr * sd_x * mp.sqrt(exact.count) - std) / allowed
    return errors


def _assert_within(errors):
    assert all(error <= 1 for error in errors.values()), {k: float(v) for k, v in errors.items()}


def check_line(line, points, weights=None, through=None):
    exact = Exact(np.asarray(points).T, weights, through)
    assert line.count == exact.count
    _assert_within(line_errors(line, exact))


def check_regression(fit, x, y, weights=None, through=None):
    exact = Exact([x, y], weights, through)
    assert fit.count == exact.count
    _assert_within(regression_errors(fit, exact))
