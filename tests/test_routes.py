"""Small calls on plain arrays skip Python's checks. They must end as the general route does."""

import contextlib
import inspect
import pickle
import pydoc
import typing
import warnings
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fitline
from clouds import cloud
from fitline import _core, _types
from test_odd_input import odd_arrays

FAST_ROUTES = {
    "fitline._input.columns.plain_data": lambda *_: None,
    "fitline.fit": fitline.fit.__wrapped__,
    "fitline.regress": fitline.regress.__wrapped__,
    "fitline._fit._fit_small": lambda *_: None,
    "fitline._regress._small_regressor": lambda *_: lambda *_: None,
    "fitline._moments.update_small": lambda *_: None,
    "fitline._results.line.answer_small": lambda *_: None,
    "fitline._results.base_regression.answer_small": lambda *_: None,
}


def outcome(call):
    """The bits of the result or the error, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
            result = result.to_dict() if hasattr(result, "to_dict") else np.asarray(result)
        except (TypeError, ValueError) as error:
            result = type(error), str(error)
    return pickle.dumps(result), [str(warning.message) for warning in caught]


def assert_routes_agree(call):
    fast = outcome(call)
    with contextlib.ExitStack() as patches:
        for name, declines in FAST_ROUTES.items():
            patches.enter_context(mock.patch(name, declines))
        general = outcome(call)
    assert fast == general, (pickle.loads(fast[0]), pickle.loads(general[0]))


def mostly(good, *bad):
    return st.sampled_from([*good] * 5 + [*bad])


@st.composite
def points(draw):
    if draw(st.integers(0, 2)) == 0:
        return draw(odd_arrays())
    values = cloud(
        draw(st.integers(1, 40)), draw(st.integers(2, 3)), scale=100, seed=draw(st.integers(0, 9))
    )
    values = values.astype(draw(st.sampled_from(["f8", "f4", "i8", ">i2", "g"])))
    return np.ma.masked_greater(values, 50) if draw(st.booleans()) else values


def vectors(dims):
    good = [None, None, (1, 2, 3)[:dims], [0.5, -1, 2][:dims], np.arange(dims, dtype="f4")]
    huge, spoilt = (2**60 + 1, 1, 0)[:dims], (np.nan, 1, 0)[:dims]
    return mostly(
        good, huge, spoilt, (0,) * dims, (1,) * (5 - dims), (True,) * dims, "last", "up", 3
    )


@st.composite
def options(draw, rows):
    ramp = np.arange(rows)
    return {
        "weights": draw(
            mostly([None, None, ramp, ramp + 0.5], ramp - 1, ramp[1:], ramp * np.nan, 2.0)
        ),
        "nan_policy": draw(mostly(["raise", "omit", "propagate"], "skip", None)),
        "workers": draw(mostly([None, 1, 3], 0, True, 1.0, 2**70)),
    }


def labels(rows):
    cycle = np.arange(rows) % 3
    good = [None] * 4 + [cycle, np.sort(cycle).astype("u1"), -cycle.astype("i2"), cycle * 10**12]
    huge = cycle.astype("u8") + np.uint64(2**63)
    return mostly(good, huge, cycle.astype(">i4"), cycle[1:], cycle > 0, cycle[None])


@settings(max_examples=600)
@given(points(), st.data())
def test_fit(p, data):
    dims = min(max(p.shape[-1], 2), 3)
    chosen = data.draw(options(p.shape[-2]))
    chosen |= {"through": data.draw(vectors(dims)), "toward": data.draw(vectors(dims))}
    chosen["by"] = data.draw(labels(p.shape[-2]))
    arguments = [p] if data.draw(st.booleans()) else list(np.moveaxis(p, -1, 0))[:3]
    assert_routes_agree(lambda: fitline.fit(*arguments, **chosen))


@settings(max_examples=600)
@given(points(), st.data())
def test_regress(p, data):
    x, y = p[..., 0], p[..., -1]
    chosen = data.draw(options(p.shape[-2])) | {"through": data.draw(vectors(2))}
    chosen["by"] = data.draw(labels(p.shape[-2]))
    models = [
        {},
        {"method": "orthogonal"},
        {"method": "deming", "variance_ratio": 2},
        {"errors": "jackknife"},
    ]
    chosen |= data.draw(
        mostly(models, {"method": "deming"}, {"variance_ratio": 2}, {"per": "D"}, {"method": []})
    )
    if x.dtype == "i8" and data.draw(st.booleans()):
        x = x.astype(data.draw(st.sampled_from(["M8[s]", "m8[D]", "M8[M]", "m8[Y]"])))
    assert_routes_agree(lambda: fitline.regress(x, y, **chosen))


@settings(max_examples=300)
@given(points(), st.data())
def test_update(p, data):
    chosen = data.draw(options(p.shape[-2]))
    start = cloud(5, data.draw(st.integers(2, 3)))
    arguments = [p] if data.draw(st.booleans()) else list(np.moveaxis(p, -1, 0))[:3]
    assert_routes_agree(lambda: fitline.Moments(start).update(*arguments, **chosen).fit())


@settings(max_examples=300)
@given(points(), mostly([None, 2], 0, "all"))
def test_per_point_methods(p, workers):
    line, fit = fitline.fit(cloud(9, min(max(p.shape[-1], 2), 3))), fitline.regress(*cloud(9, 2).T)
    x, y = p[..., 0], p[..., -1]
    for method in (line.distance, line.coordinate, line.project, line.endpoints):
        assert_routes_agree(lambda method=method: method(p, workers=workers))
        assert_routes_agree(lambda method=method: method(x, y, workers=workers))
    for method in (line.at, fit.predict, fit.confidence_band, fit.prediction_band):
        assert_routes_agree(lambda method=method: method(x, workers=workers))
    assert_routes_agree(lambda: fit.residuals(x, y, workers=workers))
    assert_routes_agree(lambda: fit.prediction_band(x, weights=y, workers=workers))


STACK = cloud(19 * 12, noise=0.1, offset=1e3).reshape(19, 12, 3)
X, Y = STACK[..., 0], STACK[..., 1]


@pytest.mark.parametrize(
    "fits",
    [
        fitline.fit(STACK),
        fitline.fit(X, Y, through=(0, 0)),
        fitline.fit_robust(STACK),
        fitline.york(X, Y, 0.1, 0.2),
        fitline.regress(X, Y, errors="jackknife"),
        fitline.regress(X, Y, method="orthogonal"),
        fitline.regress(X, Y, method="reduced_major_axis"),
        fitline.regress(X[0], Y[0], by=fitline.Rolling(4)),
    ],
    ids=repr,
)
def test_a_figure_has_the_same_bits_alone_as_among_others(fits):
    fields = [
        name
        for name in dir(type(fits))
        if isinstance(getattr(type(fits), name), property) and name[0] != "_"
    ]
    readers = [
        lambda f, name=name: getattr(f, name)
        for name in fields
        if name not in ("keys", "saddle", "polar", "line")
    ]
    if isinstance(fits, fitline.Line):
        readers.append(lambda f: f.angle_to(fits[0]))
        readers.append(lambda f: f.closest_points(fits[0])[1])
        readers.append(lambda f: f.polar.theta)
        readers.append(lambda f: f.crossing(f.point + 1, f.axes.sum(axis=-2)).covariance)
    else:
        readers.append(lambda f: f.line.covariance)
        readers.append(lambda f: f.confint().intercept.low)
        readers.append(lambda f: f.test(slope=1, intercept=0).statistic)
    for read in readers:
        with contextlib.suppress(_core.NoMeaningError):
            assert_array_equal(read(fits), [read(fit) for fit in fits])


@pytest.mark.parametrize("name", ["NanPolicy", "Method", "Loss"])
def test_the_type_hints_list_the_core_s_choices(name):
    assert typing.get_args(getattr(_types, name).__value__) == tuple(
        getattr(_core, name).__members__
    )


@pytest.mark.parametrize("function", [fitline.fit, fitline.regress])
def test_a_shortcut_passes_for_its_function(function):
    assert pickle.loads(pickle.dumps(function)) is function
    assert inspect.signature(function).parameters["nan_policy"].default == "raise"
    assert f"{function.__name__}(" in pydoc.plain(pydoc.render_doc(function))
    assert "Examples" in pydoc.render_doc(function)
    for arguments, keywords in [((), {}), ((X[0],) * 4, {}), ((X[0], Y[0]), {"weight": X[0]})]:
        with pytest.raises(TypeError, match="argument"):
            function(*arguments, **keywords)
