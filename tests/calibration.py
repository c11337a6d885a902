"""How often each nominal 95% interval covers the truth, in seeded trials under its method's model.

`python tests/calibration.py` runs the whole study, and rewrites its table in docs/accuracy.md.
"""

import itertools
import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal, stats

import fitline

SIZES = (3, 4, 5, 6, 8, 10, 15, 30, 200)
SLOPE, INTERCEPT = 1.5, 2.0


class Case(NamedTuple):
    figure: str  # a row of the table
    method: str
    noise: str
    n: int
    weights: bool
    through: bool


class Outcome(NamedTuple):
    coverage: float  # of the interval that fares worst
    width: (
        float  # of the widest, over the least that would cover 95%; NaN where that has no meaning
    )


# The standard deviations along each axis, for points from -1 to 1 along the first.
LINE_NOISE = {
    "2D": (0.01, 0.01),
    "2D, thick": (0.15, 0.15),
    "round": (0.01, 0.01, 0.01),
    "3:1": (0.01, 0.01, 0.003),
    "10:1": (0.01, 0.01, 0.001),
    "round, thick": (0.15, 0.15, 0.15),
}
# The noise over the spread of the true x.
REGRESSION_NOISE = {"slight": 0.05, "strong": 0.5, "as the spread": 1.0}
ERROR_SHARES = {
    "y_on_x": (0, 1.5), "x_on_y": (1, 0), "orthogonal": (1, 1), "deming": (0.5, 1),
    "reduced_major_axis": (1, 1.5), "york": (1, 1), "york, scaled": (1, 1),
}  # fmt: skip
ERROR_FORMS = ("sigma", "exact", "covariance")
MEETINGS = tuple(
    f"{count} {call}" for count in (3, 10) for call in ("fit", "absolute", "scaled", "narrow")
)
# These take neither weights nor `through` here.
OTHER_NOISE = {
    "theil_sen, slope": ("normal", "Cauchy"), "theil_sen, intercept": ("normal", "Cauchy"),
    "passing_bablok": ("normal", "proportional"), "weighted_deming": ("proportional",),
    "ar1": ("-0.3", "0", "0.3", "0.6"),
}  # fmt: skip
LOSSES = ("tukey", "welsch", "cauchy", "huber", "fair", "l12", "l1")


def cases(sizes=SIZES):
    rows = [("fit", ["fit"], LINE_NOISE), ("fit_robust", LOSSES, LINE_NOISE)]
    rows += [(f"ransac at {sigmas} σ", [sigmas], LINE_NOISE) for sigmas in ("1.5", "2", "3", "5")]
    rows += [(f"fit_with_errors{end}", ERROR_FORMS, LINE_NOISE) for end in ("", ", scaled")]
    rows += [("meet", MEETINGS, ["2D", "round", "10:1"])]
    rows += [(method, [method], REGRESSION_NOISE) for method in ERROR_SHARES]
    rows += [("jackknife", list(ERROR_SHARES)[:5], ["slight"])]
    for figure, noises in OTHER_NOISE.items():
        for noise, n in itertools.product(noises, sizes):
            yield Case(figure, figure, noise, n, False, False)
    for figure, methods, noises in rows:
        for rest in itertools.product(methods, noises, sizes, (False, True), (False, True)):
            yield Case(figure, *rest)


def run(case, trials):
    rng = np.random.default_rng([case.n, case.weights, case.through, len(case.noise)])
    # Each point's noise is the case's, times this.
    uneven = (
        2 ** rng.uniform(-1, 1, (trials, case.n)) if case.weights else np.ones((trials, case.n))
    )
    uneven /= np.sqrt(np.mean(uneven**2, axis=1, keepdims=True))
    with warnings.catch_warnings(action="ignore"):
        if case.figure in OTHER_NOISE:
            return _others(case, rng, uneven.shape)
        if case.figure == "meet":
            return _meetings(case, rng, uneven[: max(trials // 4, 2000)])
        return (_lines if case.noise in LINE_NOISE else _regressions)(case, rng, uneven)


def _lines(case, rng, uneven):
    noise = np.array(LINE_NOISE[case.noise])
    dims, has_errors = len(noise), case.figure.startswith("fit_with_errors")
    sigma = noise * (uneven[..., None] if case.weights else 1)
    sigma[..., 0] *= case.method != "exact"
    roots = np.eye(dims) * sigma[..., None, :]
    if case.method == "covariance":
        roots = np.linalg.qr(rng.normal(size=roots.shape))[0] @ roots
    points = (roots @ rng.normal(size=(*uneven.shape, dims, 1)))[..., 0]
    points[..., 0] += np.linspace(-1, 1, case.n)
    options = {
        "weights": uneven**-2 if case.weights else None,
        "through": -1.2 * np.eye(len(noise))[0] if case.through else None,
    }
    if case.figure == "fit":
        lines = fitline.fit(points, **options)
    elif has_errors:
        given = (
            {"covariance": roots @ roots.swapaxes(-1, -2)}
            if case.method == "covariance"
            else {"sigma": sigma}
        )
        errors = "scaled" if "scaled" in case.figure else "absolute"
        lines = fitline.fit_with_errors(points, **given, errors=errors, through=options["through"])
    elif case.figure == "fit_robust":
        lines = fitline.fit_robust(points, loss=case.method, **options)
    else:
        lines = fitline.ransac(points, threshold=float(case.method) * noise[1], **options)
    dof = case.n - 2 + case.through
    if has_errors:
        dof = dof * (dims - 1) if errors == "scaled" else np.inf
    lines = lines[np.isfinite(lines.direction_stderr).all(axis=1)]
    ratios = [lines.axes[:, 1:, 0] / lines.direction_stderr]
    for x in (0, 2):
        crossings = lines.crossing(x * np.eye(dims)[0], np.eye(dims)[0])
        ratios.append(crossings.point[:, 1:] / _errors(crossings.covariance)[:, 1:])
    if dims == 2:  # the true line is (0, π/2), which is also (0, -π/2)
        rho, theta = lines.polar
        ratios.append(
            np.column_stack([rho, abs(theta) - np.pi / 2]) / _errors(lines.polar_covariance)
        )
    return _outcome(np.hstack(ratios), dof)


def _meetings(case, rng, uneven):
    """Tracks that start 1 from the origin, in random directions."""
    count, call = case.method.split()
    sigma = np.array(LINE_NOISE[case.noise]) * uneven[:, None, :, None]
    directions = rng.normal(size=(len(sigma), int(count), 1, sigma.shape[-1]))
    if call == "narrow":  # a bundle some 20 times as wide as the errors of its directions
        directions = np.eye(directions.shape[-1])[0] + directions * 0.3 / np.sqrt(case.n)
        call = "absolute"
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    points = np.linspace(1, 3, case.n)[:, None] * directions
    points += sigma * rng.normal(size=points.shape)
    through = 3.2 * directions[:, :, 0] if case.through else None
    dof = case.n - 2 + case.through
    if call == "fit":
        lines = fitline.fit(points, weights=uneven[:, None] ** -2, through=through)
    else:
        lines = fitline.fit_with_errors(points, sigma=sigma, errors=call, through=through)
        dof = lines.dof.min() if call == "scaled" else np.inf
    vertices = fitline.meet(lines)
    return _outcome(vertices.point / _errors(vertices.covariance), dof)


def _errors(covariance):
    return np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))


def _outcome(errors_over_stderrs, dof):
    ratios = np.abs(errors_over_stderrs) / stats.t.ppf(0.975, dof)
    return Outcome((ratios <= 1).mean(axis=0).min(), 1 / np.nanquantile(ratios, 0.95, axis=0).min())


def _regressions(case, rng, uneven):
    size = REGRESSION_NOISE[case.noise]
    sx, sy = (share * size * uneven for share in ERROR_SHARES[case.method])
    true_x = 3 + rng.normal(size=uneven.shape) * (
        uneven if case.method == "reduced_major_axis" else 1
    )
    u, v, new = rng.normal(size=(3, *uneven.shape))
    x, y = true_x + sx * u, SLOPE * true_x + INTERCEPT + sy * v
    through = (1, SLOPE + INTERCEPT) if case.through else None
    if case.method == "york":
        fits = fitline.york(x, y, sx, sy, through=through)
    elif case.method == "york, scaled":
        fits = fitline.york(x, y, 7 * sx, 7 * sy, errors="scaled", through=through)
    else:
        fits = fitline.regress(
            x, y, method=case.method, variance_ratio=4 if case.method == "deming" else None,
            errors="jackknife" if case.figure == "jackknife" else "analytic",
            weights=uneven**-2 if case.weights else None, through=through,
        )  # fmt: skip
    intervals = [
        (*fits.confint().slope, fits.slope, SLOPE),
        (*fits.confint().intercept, fits.intercept, INTERCEPT),
        *(
            (*fits.confidence_band(at), fits.predict(at), SLOPE * at + INTERCEPT)
            for at in (3.0, 4.5)
        ),
    ]
    if case.figure == "y_on_x":
        band = fits.prediction_band(4.0, weights=uneven[:, :1] ** -2)
        intervals.append((*band, fits.predict(4.0), SLOPE * 4 + INTERCEPT + sy[:, 0] * new[:, 0]))
    if case.figure == "y_on_x":
        reading = SLOPE * 4 + INTERCEPT + sy[:, :1] * new[:, :1] / 2
        estimate, low, high = np.squeeze(
            fits.predict_x(reading, replicates=4, weights=uneven[:, :1] ** -2)
        )
        intervals.append((low, high, estimate, 4))
    joint = [] if case.through else [fits.test(slope=SLOPE, intercept=INTERCEPT).pvalue]
    return _covered(intervals, joint)


def _others(case, rng, shape):
    x, (u, v) = np.linspace(1, 10, case.n), rng.normal(size=(2, *shape))
    slope = 1 if case.figure in ("passing_bablok", "weighted_deming") else SLOPE
    intercept = 0 if case.noise == "proportional" else INTERCEPT
    if case.figure == "ar1":
        white = rng.normal(size=(shape[0], 50 + case.n))
        noise = signal.lfilter([1], [1, -float(case.noise)], white)[:, 50:]
        fits = fitline.regress(x, slope * x + intercept + noise, errors="ar1")
    elif case.figure.startswith("theil_sen"):
        fits = fitline.theil_sen(
            x, slope * x + intercept + (u / v if case.noise == "Cauchy" else u)
        )
    else:
        size = 0.05 * x if case.noise == "proportional" else 0.3
        measured = x + size * u, slope * x + intercept + size * v
        fits = (
            fitline.passing_bablok(*measured)
            if case.figure == "passing_bablok"
            else fitline.regress(*measured, method=case.figure)
        )
    intervals = {
        name: (*limits, getattr(fits, name), truth)
        for (name, limits), truth in zip(
            fits.confint()._asdict().items(), (slope, intercept), strict=True
        )
    }
    if case.figure.startswith("theil_sen"):
        return _covered([intervals[case.figure.split()[1]]])
    if case.figure == "weighted_deming":
        estimate, low, high = fits.bias(5.0)
        intervals["bias"] = low, high, estimate, 0
    if case.figure == "ar1":
        intervals["band"] = *fits.confidence_band(5.5), fits.predict(5.5), slope * 5.5 + intercept
    return _covered(intervals.values())


def _covered(intervals, pvalues=()):
    """For (low, high, estimate, truth). Limits of NaN say that nothing can be excluded."""
    coverages = [1 - np.mean((truth < low) | (truth > high)) for low, high, _, truth in intervals]
    coverages += [1 - np.mean(pvalue < 0.05) for pvalue in pvalues]
    ratios = [
        np.nan_to_num((truth - estimate) / (np.where(truth > estimate, high, low) - estimate))
        for low, high, estimate, truth in intervals
    ]
    return Outcome(min(coverages), 1 / np.quantile(ratios, 0.95, axis=1).min())


def table(trials):
    """The least coverage at each size, and the greatest width from 30 points on."""
    lines = [f"| | {' | '.join(map(str, SIZES))} | width |", "| --- " * (len(SIZES) + 2) + "|"]
    for figure, group in itertools.groupby(cases(), key=lambda case: case.figure):
        outcomes = {case: run(case, trials if case.n < 100 else trials // 2) for case in group}
        least = (min(o.coverage for c, o in outcomes.items() if c.n == n) for n in SIZES)
        width = max(o.width for case, o in outcomes.items() if case.n >= 30)
        lines.append(f"| {figure} | {' | '.join(f'{100 * c:.0f}' for c in least)} | {width:.2f} |")
    return "\n".join(lines)


if __name__ == "__main__":
    page = Path(__file__).parents[1] / "docs" / "accuracy.md"
    marked = r"(?s)(<!-- calibration -->\n).*?(<!-- end -->)"
    page.write_text(re.sub(marked, rf"\g<1>{table(10_000)}\n\2", page.read_text()))
