"""Against other people's published answers."""

from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fitline
from clouds import angle


def assert_printed(value, text, *, digits=15):
    """`value` rounds to `text`, or agrees with it to that many significant digits."""
    last_place = 10.0 ** Decimal(text).as_tuple().exponent
    assert abs(value - float(text)) <= max(0.51 * last_place, 10.0**-digits * abs(float(text)))


def test_the_course_s_five_points():
    # Stony Brook, MAT 331. Its figures come from arithmetic with ten digits.
    x, y = [0, 0.5, 1, 5, 6], [0.25, 2, 4, 8, 10]
    y_on_x, x_on_y = fitline.regress(x, y), fitline.regress(x, y, method="x_on_y")
    for fit, slope, intercept in [
        (y_on_x, "1.431451613", "1.271370968"),
        (x_on_y.inverse(), "0.6677953348", "-0.738807374"),
        (x_on_y, "1.497464789", "1.106338028"),
    ]:
        assert_printed(fit.slope, slope)
        assert_printed(fit.intercept, intercept)
    assert_printed(y_on_x.rss, "2.929334677")


def test_pearson_s_points_with_york_s_weights():
    # Pearson 1901; York 1966; answers from Williamson, York and others 2004, and Cantrell 2008.
    x = [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4]
    y = [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5]
    sx = np.array([1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1]) ** -0.5
    sy = np.array([1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500]) ** -0.5
    fit, scaled = fitline.york(x, y, sx, sy), fitline.york(x, y, sx, sy, errors="scaled")
    for value, text in [
        (fit.slope, "-0.48053340745"), (fit.intercept, "5.47991022403"), (fit.mswd, "1.48329"),
        (fit.slope_stderr, "0.057985"), (fit.intercept_stderr, "0.29497"),
        (scaled.slope_stderr, "0.070620"), (scaled.intercept_stderr, "0.359"),
    ]:  # fmt: skip
        assert_printed(value, text)


@pytest.mark.parametrize("name", ["lin7", "lin11", "lin20", "lin2d1", "lin2d3", "lin2d11"])
def test_nist_line_pairs(reference, name):
    data, published = reference.case(f"nist_ats/{name}")
    line = fitline.fit(data["x"], data["y"], data["z"])
    # NIST's answer is for the decimal values, which doubles hold to half an ulp.
    resolution = np.spacing(np.abs(line.point).max())
    assert_allclose(line.point, np.array(published["point"], float), rtol=0, atol=2 * resolution)
    assert (
        angle(line.direction, np.array(published["direction"], float))
        < 1e-15 + resolution / line.spread[0]
    )


@pytest.mark.parametrize("name", ["Norris", "NoInt1", "NoInt2"])
def test_nist_certified_values(reference, name):
    data, published = reference.case(f"nist_strd/{name}")
    fit = fitline.regress(data["x"], data["y"], through=None if name == "Norris" else (0, 0))
    f = fit.test(slope=0).statistic ** 2
    got = {
        "slope": fit.slope, "slope_se": fit.slope_stderr, "intercept": fit.intercept,
        "intercept_se": fit.intercept_stderr, "residual_sd": fit.residual_std, "r2": fit.r_squared,
        "ss_residual": fit.rss, "F": f, "ss_regression": f * fit.residual_std**2,
    }  # fmt: skip
    for key, text in published.items():
        assert got[key] == pytest.approx(float(text), rel=1e-12, abs=0), key


def vectors(steps):
    dec, inc = np.radians(steps["dec"]), np.radians(steps["inc"])
    return steps["moment"][:, None] * np.stack(
        [np.cos(inc) * np.cos(dec), np.cos(inc) * np.sin(dec), np.sin(inc)], -1
    )


def dec_inc_mad(line):
    x, y, z = -line.direction.T  # from the last step to the first
    return np.degrees(
        [np.arctan2(y, x) % (2 * np.pi), np.arcsin(z), np.arctan(line.rms / line.spread[..., 0])]
    )


def test_the_worked_palaeomagnetic_example(reference):
    steps, published = reference.case("pmag/eba24a")
    line = fitline.fit(
        vectors(steps[(steps["step"] >= 2.5) & (steps["step"] <= 70)]), toward="last"
    )
    for value, key in zip(dec_inc_mad(line), ("dec", "inc", "mad"), strict=True):
        assert_printed(value, published[key])


def test_127_palaeomagnetic_fits_in_one_call(reference):
    steps = reference.table("pmag/cromwell2013_steps.csv")
    published = reference.table("pmag/cromwell2013_published.csv")
    lines = fitline.fit(vectors(steps), by=steps["fit"], toward="last")
    assert len(lines) == 127
    assert lines.keys.tolist() == published["fit"].tolist()
    difference = dec_inc_mad(lines) - [published[key] for key in ("dec", "inc", "mad")]
    assert np.abs((difference + 180) % 360 - 180).max() <= 0.051


@pytest.mark.parametrize("data_set", ["ceres_set1", "ceres_set3"])
@pytest.mark.parametrize("variant", ["correlated", "rho_zero", "fixed_point"])
def test_york_with_correlated_errors(reference, data_set, variant):
    name = f"york/{data_set}/{variant}"
    data, published = reference.case(name)
    through = reference.expected[name].get("fixed_point")
    fit = fitline.york(
        data["x"], data["y"], data["sx"], data["sy"],
        rho=0 if variant == "rho_zero" else data["rho"],
        through=through and [float(value) for value in through],
    )  # fmt: skip
    for key, text in published.items():
        assert getattr(fit, key) == pytest.approx(float(text), rel=1e-12), key


def test_york_from_covariances(reference):
    data, published = reference.case("york/amen2012")
    sx, sy = np.sqrt(data["var_x"]), np.sqrt(data["var_y"])
    fit = fitline.york(data["x"], data["y"], sx, sy, rho=data["cov_xy"] / sx / sy, errors="scaled")
    got = [fit.intercept, fit.slope, fit.intercept_stderr, fit.slope_stderr, fit.mswd**0.5]
    assert_allclose(got, [float(text) for text in published.values()], rtol=1e-11)


def test_york_on_an_isochron_with_rho_near_1(reference):
    data, _ = reference.case("york/pbpb_connelly2017")
    recomputed = reference.expected["york/pbpb_connelly2017"]["recomputed"]
    fit = fitline.york(data["x"], data["y"], data["sx"], data["sy"], rho=data["rho"])
    got = [fit.slope, fit.intercept, fit.chi2, fit.slope_stderr, fit.covariance[0, 1]]
    assert_allclose(
        got,
        [recomputed[key] for key in ("slope", "intercept", "chi2", "slope_se", "cov")],
        rtol=1e-10,
    )


@pytest.mark.parametrize("data_set", ["mcr_TD15", "mcr_TD9"])
@pytest.mark.parametrize("method", ["LinReg", "WLinReg", "Deming.1", "Deming.121"])
def test_mcr(reference, data_set, method):
    data, published = reference.case(f"deming/{data_set}/{method}")
    options = {"weights": data["x"] ** -2} if method == "WLinReg" else {}
    if method.startswith("Deming"):
        ratio = 1 / reference.expected[f"deming/{data_set}/{method}"]["var_x_over_var_y"]
        options = {"method": "deming", "variance_ratio": ratio, "errors": "jackknife"}
    fit = fitline.regress(data["x"], data["y"], **options)
    for name, limits in zip(("Slope", "Intercept"), fit.confint(), strict=True):
        assert getattr(fit, name.lower()) == pytest.approx(float(published[name]), rel=1e-10, abs=0)
        expected = [float(published[name + side]) for side in "LU"]
        assert_allclose(limits, expected, rtol=0, atol=1e-6 * (expected[1] - expected[0]))


@pytest.mark.parametrize("example", ["mod2ex1", "mod2ex5"])
@pytest.mark.parametrize(
    ("name", "method"), [("OLS", "y_on_x"), ("MA", "orthogonal"), ("SMA", "reduced_major_axis")]
)
def test_lmodel2(reference, example, name, method):
    data, published = reference.case(f"model2/{example}/{name}")
    fit = fitline.regress(data["x"], data["y"], method=method)
    slope, intercept = fit.confint()
    got = {
        "slope": fit.slope,
        "intercept": fit.intercept,
        "slope_lo": slope.low,
        "slope_hi": slope.high,
    }
    if name == "SMA" and fit.pvalue > 0.05:  # the sign is in doubt, which lmodel2 does not mind
        assert slope.high == pytest.approx(-slope.low)
        del got["slope_hi" if fit.slope < 0 else "slope_lo"]
    if name == "OLS":
        got |= {"intercept_lo": intercept.low, "intercept_hi": intercept.high}
    for key, value in got.items():
        if published[key] is None:
            assert np.isnan(value)
        else:
            assert_printed(value, published[key], digits=7)


def test_ransac_finds_three_particle_tracks(reference):
    data, published = reference.case("tracks/attpc_a")
    left = np.column_stack([data["x"], data["y"], data["z"]])
    tracks = []
    while len(left) >= 20 and (track := fitline.ransac(left, threshold=12)).count >= 20:
        tracks.append(track)
        left = left[~track.inliers]
    assert len(tracks) == published["number_of_tracks"]
    assert len(left) < 0.1 * len(data)
    assert min(track.linearity for track in tracks) > 0.98
