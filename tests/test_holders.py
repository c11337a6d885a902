"""Every container, as every argument of every public call.

The result is that of clean arrays, or a TypeError or ValueError that names the argument and a cure.
"""

import inspect
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import fitline
import holders
from fitline import Line, Moments, Neighbors, Segments, compat, fit, regress

ROWS = np.arange(12.0)
X = ROWS + 1
Y = np.array([1.0, 3, 2, 5, 4, 7, 9, 8, 8, 11, 13, 12])
Z = Y[::-1] % 5 + ROWS // 2
POINTS = np.column_stack([X, Y, Z])
ONES, TWOS = ROWS % 3 + 1, ROWS % 2 + 1
VECTOR, ONE = np.array([1.0, 2, 4]), np.array(2.0)

# Each call's arguments take their clean values by name. A name that ends in "0" is an argument of
# the fit that a method is called on.
CLEAN = {
    "points": POINTS, "data": POINTS, "x": X, "y": Y, "z": Z, "t": X, "weights": ONES, "by": TWOS,
    "sx": ONES, "sy": TWOS, "rho": ROWS * 0, "through": VECTOR, "toward": -VECTOR, "point": VECTOR,
    "direction": VECTOR, "other": VECTOR, "origin": VECTOR, "at": POINTS[:4], "threshold": ONE,
    "scale": ONE, "radius": ONE * 2, "variance_ratio": ONE, "slope": ONE, "intercept": ONE,
    "sigma": POINTS % 3 + 1, "covariance": np.eye(3) * ONES[:, None, None], "normal": VECTOR,
    "max_gap": ONE * 4, "along": VECTOR, "seasons": TWOS,
    "param": ONE, "tol": ONE, "matrices": POINTS.reshape(4, 3, 3),
    "offsets": np.array([0, 5, 12]), "indices": np.arange(12).reshape(3, 4),
    "on": X, "within": TWOS, "points0": POINTS, "x0": X, "y0": Y, "weights0": ONES, "by0": TWOS,
}  # fmt: skip
LENGTHS = {"points", "data", "x", "y", "z", "t", "sx", "sy", "through", "point", "origin", "at",
           "threshold", "scale", "radius", "intercept", "param", "tol", "sigma",
           "max_gap"}  # fmt: skip
FOR_EACH_ROW = {
    "seasons",
    "points",
    "x",
    "y",
    "z",
    "weights",
    "by",
    "sx",
    "sy",
    "rho",
    "on",
    "within",
    "sigma",
}


def drawn(ax):
    lines = [np.ravel(getattr(line, "get_data_3d", line.get_data)()) for line in ax.lines]
    return np.concatenate(lines)


CALLS = {
    "fit": lambda points, weights, through, toward: fit(
        points, weights=weights, through=through, toward=toward
    ),
    "fit columns": lambda x, y, z, by: fit(x, y, z, by=by),
    "segments": lambda points, offsets: fit(points, by=Segments(offsets)),
    "lists": lambda points, indices: fit(points, by=Neighbors(indices=indices)),
    "neighbours": lambda points, radius, at: fit(points, by=Neighbors(radius=radius, at=at)),
    "rolling": lambda x, y, on, within: regress(x, y, by=fitline.Rolling(5, on=on, within=within)),
    "regress": lambda x, y, weights: regress(x, y, weights=weights),
    "deming": lambda x, y, variance_ratio, by: regress(
        x, y, method="deming", variance_ratio=variance_ratio, by=by
    ),
    "york": lambda x, y, sx, sy, rho, by: fitline.york(x, y, sx, sy, rho=rho, by=by),
    "fit_robust": lambda points, scale, weights, through: fitline.fit_robust(
        points, scale=scale, weights=weights, through=through
    ),
    "ransac": lambda points, threshold, toward, by: fitline.ransac(
        points, threshold=threshold, toward=toward, by=by
    ),
    "sigma": lambda points, sigma, through, by: fitline.fit_with_errors(
        points, sigma=sigma, through=through, by=by
    ),
    "covariance": lambda points, covariance: fitline.fit_with_errors(points, covariance=covariance),
    "crossing": lambda points0, point, normal: fit(points0).crossing(point, normal),
    "meet": lambda by: fitline.meet(Line.along(POINTS, POINTS[::-1] % 3 + 1), by=by),
    "signed_distance": lambda x0, y0, x, y: fit(x0, y0).signed_distance(x, y),
    "find_lines": lambda points, threshold, max_gap, along, weights: fitline.find_lines(
        points,
        threshold=threshold,
        max_gap=max_gap,
        min_count=4,
        along=along,
        max_angle=1.5,
        weights=weights,
    ),
    "split_lines": lambda x, y, threshold, by: fitline.split_lines(
        x, y, threshold=threshold, by=by
    ),
    "theil_sen": lambda x, y, seasons: fitline.theil_sen(x, y, seasons=seasons),
    "passing_bablok": lambda x, y, by: fitline.passing_bablok(x, y, by=by),
    "weighted_deming": lambda x, y: regress(x, y, method="weighted_deming"),
    "bias": lambda x0, y0, x: regress(x0, y0).bias(x),
    "predict_x": lambda x0, y0, y: regress(x0, y0).predict_x(y),
    "theilslopes": lambda x, y: compat.theilslopes(y, x),
    "eigh": lambda matrices: fitline.eigh(matrices).eigenvalues,
    "Moments": lambda points, weights, through, toward: Moments(points, weights=weights).fit(
        through=through, toward=toward
    ),
    "update": lambda x0, y0, x, y: Moments(x0, y0).update(x, y).regress(),
    "along": lambda point, direction: Line.along(point, direction),
    "distance": lambda points0, by0, points, by: fit(points0, by=by0).distance(points, by=by),
    "coordinate": lambda points0, x, y, z: fit(points0).coordinate(x, y, z),
    "project": lambda points0, points: fit(points0).project(points),
    "endpoints": lambda points0, points: fit(points0).endpoints(points),
    "at": lambda points0, t: fit(points0).at(t),
    "angle_to": lambda points0, other: fit(points0).angle_to(other),
    "predict": lambda x0, y0, by0, x, by: regress(x0, y0, by=by0).predict(x, by=by),
    "residuals": lambda x0, y0, x, y: regress(x0, y0).residuals(x, y),
    "confidence_band": lambda x0, y0, x: regress(x0, y0).confidence_band(x),
    "prediction_band": lambda x0, y0, weights0, x, weights: regress(
        x0, y0, weights=weights0
    ).prediction_band(x, weights=weights),
    "test": lambda x0, y0, slope, intercept: regress(x0, y0).test(slope=slope, intercept=intercept),
    "plot a line": lambda points0, points: drawn(fitline.plot(fit(points0), points)),
    "plot a regression": lambda x0, y0, x, y, sx, sy: drawn(
        fitline.plot(regress(x0, y0), x, y, sx, sy)
    ),
    "fitLine": lambda points, param: compat.fitLine(points, compat.DIST_HUBER, param, 0, 0),
    "linregress": lambda x, y: compat.linregress(x, y),
    "from_estimate": lambda data: getattr(
        compat.LineModelND.from_estimate(data), "direction", np.nan
    ),
    "LineModelND": lambda origin, direction, data: compat.LineModelND(origin, direction).residuals(
        data
    ),
    "LineModelND.predict": lambda points0, x: compat.LineModelND.from_estimate(points0).predict(x),
    "best_fit": lambda points, tol: compat.best_fit(points, tol).direction,
}
TAKE_DASK = {"fit": ("points", "weights"), "regress": ("x", "y", "weights")}
CURES = (
    r"(; |: )(pass|call|convert|align|give|put|select|to group|fit each)|must (be|hold|have|not)"
)

pytestmark = pytest.mark.filterwarnings("ignore:.*masked element")


def arguments_of(call):
    return list(inspect.signature(CALLS[call]).parameters)


def cases(table, names=CLEAN):
    return pytest.mark.parametrize(
        ("holder", "call"),
        [
            (holder, call)
            for holder, (ndims, _) in table.items()
            for call in CALLS
            if any(CLEAN[name].ndim in ndims for name in arguments_of(call) if name in names)
        ],
    )


def each_argument(call, ndims, names=CLEAN):
    given = [name for name in arguments_of(call) if not name.endswith("0")]
    return [name for name in given if CLEAN[name].ndim in ndims and name in names]


def outcome(call, **changed):
    try:
        result = CALLS[call](
            **{name: changed.get(name, CLEAN[name]) for name in arguments_of(call)}
        )
    except (TypeError, ValueError) as error:
        return error
    finally:
        plt.close("all")
    columns = result.to_dict().values() if hasattr(result, "to_dict") else [result]
    return np.concatenate([np.ravel(np.asarray(column, float)) for column in columns])


def assert_refused(error, *names):
    assert isinstance(error, Exception), f"{names} was taken"
    # The adapters' `data` is the core's `points`.
    assert re.search(rf"\b({'|'.join(names).replace('data', 'data|points')})\b", str(error)), (
        names,
        error,
    )
    assert re.search(CURES, str(error)), error


def assert_same(got, expected, name):
    assert not isinstance(got, Exception), (name, got)
    assert_allclose(got, expected, rtol=1e-6, atol=1e-9, err_msg=name)


@cases(holders.PLAIN)
def test_a_container_changes_nothing(holder, call):
    ndims, make = holders.PLAIN[holder]
    expected = outcome(call)
    for name in each_argument(call, ndims):
        got = outcome(call, **{name: make(CLEAN[name])})
        lazy = holder == "Dask" and name not in TAKE_DASK.get(call, ())
        if isinstance(got, Exception) and (lazy or name in ("offsets", "indices")):
            assert_refused(got, name, "by")
        else:
            assert_same(got, expected, name)


@pytest.mark.parametrize("kind", ["masked", "null"])
@pytest.mark.parametrize("call", CALLS)
def test_a_missing_value_is_never_fitted(kind, call):
    table = holders.MASKED if kind == "masked" else holders.NULLABLE
    for holder, (ndims, make) in table.items():
        for name in each_argument(call, ndims):
            clean = CLEAN[name]
            gaps = np.zeros(clean.shape, bool)
            gaps[1] = True
            got = outcome(call, **{name: make(np.where(gaps, holders.RUBBISH, clean), gaps)})
            model = np.where(gaps, np.nan, clean)
            expected = outcome(
                call, **{name: np.ma.array(model, mask=gaps) if kind == "masked" else model}
            )
            if isinstance(expected, Exception) or (isinstance(got, Exception) and holder == "Dask"):
                assert isinstance(got, Exception), (holder, name)
            else:
                assert_same(got, expected, f"{holder}: {name}")


@cases(holders.WITH_UNITS)
def test_units_are_compared(holder, call):
    make = holders.WITH_UNITS[holder][1]
    lengths = [name for name in arguments_of(call) if name.removesuffix("0") in LENGTHS]
    metres = {name: make(CLEAN[name], "m") for name in lengths}
    expected = outcome(call)
    assert_same(outcome(call, **metres), expected, "one unit throughout")
    for name in each_argument(call, holders.ANY):
        got = outcome(call, **metres | {name: make(CLEAN[name], "cm")})
        two_axes = call in (
            "regress",
            "rolling",
            "deming",
            "linregress",
            "theil_sen",
            "theilslopes",
        )
        relative = name in (
            "weights",
            "by",
            "on",
            "within",
            "toward",
            "direction",
            "other",
            "normal",
            "seasons",
            "along",
            "matrices",
        )
        if (relative and f"{name}0" not in arguments_of(call)) or (
            name in lengths and (two_axes or len(lengths) == 1)
        ):
            assert_same(got, expected, name)
        else:
            assert_refused(got, name, *lengths)


@cases(holders.INDEXED, FOR_EACH_ROW)
def test_indexes_are_compared(holder, call):
    ndims, make = holders.INDEXED[holder]
    names = each_argument(call, ndims, FOR_EACH_ROW)
    index = np.arange(12) * 10
    aligned = {name: make(CLEAN[name], index) for name in names}
    assert_same(outcome(call, **aligned), outcome(call), "one index throughout")
    for name in names if len(names) > 1 else ():
        error = outcome(call, **aligned | {name: make(CLEAN[name][::-1], index[::-1])})
        assert_refused(error, name)
        assert re.search(r"align them.*\.to_numpy\(\)", str(error))
