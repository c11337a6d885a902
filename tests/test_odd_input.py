"""Odd arrays at every public function give the answer for a clean copy, or a named error."""

import warnings

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal

import fitline
from clouds import cloud
from exact import check_line
from fitline import Neighbors, Rolling, Segments, compat

DTYPES = ["f8", "f8", "f4", "f2", ">f8", ">f2", "i1", "u2", ">i4", "?", "c8", "U2", "O"]
VALUES = [0, 1, -1, 2, 3, 0.1, 1e-3, 100, 1e30, 1e300, -1e-300, 5e-324, np.nan, np.inf, -np.inf]


@st.composite
def odd_arrays(draw):
    rows = draw(st.sampled_from([0, 1, 2, 3, 7, 8, 9, 17, 70]))
    shape = draw(
        st.sampled_from(
            [(rows, 2), (rows, 3)] * 4
            + [(rows, 1), (rows, 4), (9, rows, 3), (2, 0, rows, 2), (rows, 3, 3)]
        )
    )
    values = draw(
        hnp.arrays(
            float,
            shape,
            elements=st.sampled_from(VALUES[: draw(st.sampled_from([2, 8, 12, 15]))]),
            fill=st.nothing() if rows < 9 else None,
        )
    )
    with np.errstate(all="ignore"):
        array = values.astype(draw(st.sampled_from(DTYPES)))
    layout = draw(
        st.sampled_from(["plain", "fortran", "reversed", "gaps", "unaligned", "broadcast"])
    )
    if layout == "fortran":
        return np.asfortranarray(array)
    if layout == "reversed":
        return np.flip(array)
    if layout == "gaps":
        return np.repeat(array, 3, axis=-1)[..., ::3]
    if layout == "unaligned" and array.dtype != object:
        return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(shape)
    return np.broadcast_to(array[:1], shape) if layout == "broadcast" else array


LINE = fitline.fit(cloud(9))
REGRESSION = fitline.regress(*cloud(9, 2).T)


def each(call):
    def selections(p, **options):
        n = p.shape[-2]
        for by in (
            None,
            np.arange(n) % 2,
            Segments([0, 0, n // 2, n]),
            Rolling(3, 2),
            Neighbors(k=2),
            Neighbors(radius=1.5),
            Neighbors(k=3, radius=1.5),
        ):
            yield lambda by=by: call(p, by=by, **options)

    return selections


def once(call):
    return lambda p, **options: [lambda: call(p, **options)]


CALLS = [
    each(fitline.fit),
    each(
        lambda p, **o: fitline.fit(
            p, weights=p[..., -1], through=[0] * p.shape[-1], toward="last", **o
        )
    ),
    each(lambda p, **o: fitline.regress(p[..., 0], p[..., -1], **o)),
    each(
        lambda p, **o: fitline.regress(
            p[..., 0], p[..., -1], method="orthogonal", errors="jackknife", **o
        )
    ),
    each(lambda p, **o: fitline.york(p[..., 0], p[..., -1], p[..., 0], p[..., -1], **o)),
    each(lambda p, **o: fitline.york(p[..., 0], p[..., -1], 1, 0.5, rho=-1, **o)),
    each(lambda p, **o: fitline.fit_with_errors(p, sigma=p, **o)),
    each(lambda p, **o: fitline.fit_with_errors(p, sigma=np.arange(p.shape[-1]), **o)),
    once(lambda p, **o: fitline.fit_with_errors(cloud(p.shape[0]), covariance=p, **o)),
    once(lambda p, **o: fitline.meet(fitline.fit(p, by=Rolling(3), **o))),
    once(lambda p, **o: LINE.crossing(p, p)),
    each(lambda p, **o: fitline.find_lines(p, threshold=0.5, min_count=2, max_gap=2, **o)),
    each(lambda p, **o: fitline.find_lines(p, threshold=1e-3, weights=p[..., 0], **o)),
    each(lambda p, **o: fitline.split_lines(p, threshold=0.5, closed=True, **o)),
    each(lambda p, **o: fitline.split_lines(p, threshold=2, max_gap=3, weights=p[..., 0], **o)),
    each(lambda p, **o: fitline.theil_sen(p[..., 0], p[..., -1], **o)),
    each(lambda p, **o: fitline.passing_bablok(p[..., 0], p[..., -1], **o)),
    once(lambda p, **o: fitline.theil_sen(np.resize(p, 300), np.resize(p[::-1], 301)[1:], **o)),
    once(lambda p, **o: fitline.passing_bablok(np.resize(p, 300), np.resize(p, 302)[2:], **o)),
    each(lambda p, **o: fitline.regress(p[..., 0], p[..., -1], method="weighted_deming", **o)),
    each(lambda p, **o: fitline.regress(p[..., 0], p[..., -1], errors="ar1", **o)),
    once(lambda p, **o: [*REGRESSION.bias(p), *REGRESSION.predict_x(p)]),
    once(lambda p, **o: compat.theilslopes(p[..., 0], p[..., -1], **o)),
    each(fitline.fit_robust),
    each(lambda p, **o: fitline.fit_robust(p, loss="l1", weights=p[..., 0], **o)),
    each(
        lambda p, **o: fitline.fit_robust(p, loss="welsch", scale=1, through=[1] * p.shape[-1], **o)
    ),
    each(lambda p, **o: fitline.ransac(p, threshold=0.5, max_trials=50, **o)),
    once(lambda p, **o: (fitline.Moments(p, **o) + fitline.Moments(p[:1], **o)).fit()),
    once(lambda p, **o: fitline.eigh(p).eigenvalues),
    once(lambda p, **o: [LINE.distance(p), LINE.coordinate(p)]),
    once(lambda p, **o: [LINE.project(p), LINE.at(p[..., 0])]),
    once(lambda p, **o: LINE.endpoints(p)),
    once(lambda p, **o: LINE.angle_to(p)),
    once(lambda p, **o: [REGRESSION.residuals(p, p), *REGRESSION.prediction_band(p)]),
    once(lambda p, **o: compat.fitLine(p, compat.DIST_HUBER, 0, 0, 0)[: p.shape[-1]].astype("f4")),
    once(lambda p, **o: compat.linregress(p[..., 0], p[..., -1], **o)),
    once(lambda p, **o: getattr(compat.LineModelND.from_estimate(p), "direction", np.nan)),
    once(lambda p, **o: np.asarray(compat.best_fit(p).direction)),
]


def outcome(call):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = call()
            return result.to_dict() if hasattr(result, "to_dict") else {"values": result}
    except (ValueError, TypeError) as error:
        return error


@settings(max_examples=400)
@given(odd_arrays(), st.sampled_from(["raise", "omit", "propagate"]))
def test_every_function(array, nan_policy):
    untouched = array.tobytes()
    real = array.dtype.kind not in "cU"
    clean = np.array(array, float, order="C") if real else array
    for calls in CALLS:
        for call, clean_call in zip(
            calls(array, nan_policy=nan_policy), calls(clean, nan_policy=nan_policy), strict=True
        ):
            got, expected = outcome(call), outcome(clean_call)
            if isinstance(expected, Exception):
                assert (type(got), str(got)[:20]) == (type(expected), str(expected)[:20])
                assert len(str(got).split()) > 4, repr(got)
                continue
            assert real
            for name, values in expected.items():
                assert_array_equal(got[name], values, err_msg=name)
            if "status" in expected:  # a fit that says it is fine has a line
                line = expected.get("slope", expected.get("direction_x", expected.get("point_x")))
                assert not np.isnan(line[expected["status"] == 0]).any()
    assert array.tobytes() == untouched


@given(odd_arrays())
def test_a_fit_that_is_given_is_right(array):
    result = outcome(lambda: {"line": fitline.fit(array, nan_policy="omit")})
    if isinstance(result, dict) and array.ndim == 2:
        points = np.array(array, float)
        points = points[np.isfinite(points).all(axis=1)]
        if np.ptp(points, axis=0).max() >= 1e-300:
            check_line(result["values"]["line"], points)
