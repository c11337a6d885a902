import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fitline
from clouds import cloud


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(ax):
    """The coordinates of each labelled line or set of points, as rows."""
    ax.figure.canvas.draw()
    return {
        line.get_label(): np.transpose(
            line.get_data_3d() if ax.name == "3d" else line.get_xydata().T
        )
        for line in ax.lines
    }


@pytest.mark.parametrize("dims", [2, 3])
def test_a_line_spans_its_points(dims):
    points = cloud(50, dims, offset=5e6)
    line = fitline.fit(points)
    ax = fitline.plot(line, points)
    assert_allclose(drawn(ax)["points"], points)
    assert_allclose(drawn(ax)["line"][:2], line.endpoints(points), rtol=1e-15)
    if dims == 2:
        assert ax.get_aspect() == 1
    else:
        scales = np.ptp([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()], axis=1) / ax.get_box_aspect()
        assert_allclose(scales, scales[0], rtol=1e-6)
    assert fitline.plot(line, ax=ax) is ax


def test_outliers_are_drawn_apart():
    points = np.vstack([cloud(50, 2, noise=0), [[5, 9], [-7, 3]]])
    for line in (fitline.ransac(points, threshold=0.1), fitline.fit_robust(points, loss="huber")):
        shown = drawn(fitline.plot(line, *points.T))
        assert_allclose(shown["outliers"], points[50:])
        assert np.abs(shown["line"][:2]).max() <= 1


def test_huge_inputs_are_thinned():
    points = cloud(100_000)
    shown = drawn(fitline.plot(fitline.fit(points, by=fitline.Neighbors(k=5)), points))
    assert (len(shown["points"]), len(shown["lines"])) == (20_000, 3 * 2_000)


def test_many_fits_span_their_own_rows():
    x, labels = np.arange(10.0), np.repeat(["a", "b"], 5)
    for fits in (fitline.fit(x, 2 * x, by=labels), fitline.regress(x, 2 * x, by=labels)):
        assert_allclose(
            drawn(fitline.plot(fits, x, 2 * x, by=labels))["lines"][[0, 1, 3, 4], 1],
            [0, 8, 10, 18],
            atol=1e-14,
        )


@pytest.mark.parametrize("kind", ["f8", "M8[D]", "m8[h]"])
def test_regressions_have_bands_and_error_bars(kind):
    x, y = np.arange(10).astype(kind), cloud(10, 2)[:, 1]
    sx = 0.1 if kind == "f8" else np.timedelta64(20, "m")
    for fit, errors, labels in [
        (fitline.regress(x, y), (), ["points", "line", "95% confidence", "95% prediction"]),
        (fitline.york(x, y, sx, 0.1), (sx, 0.1), ["points", "line", "95% confidence"]),
    ]:
        ax = fitline.plot(fit, x, y, *errors)
        assert [text.get_text() for text in ax.get_legend().get_texts()] == labels
        assert len(ax.containers) == bool(errors)
        assert_allclose(drawn(ax)["line"][[0, -1], 1], fit.predict(x)[[0, -1]])
        assert_allclose(drawn(ax)["line"][[0, -1], 0], drawn(ax)["points"][[0, -1], 0], atol=1e-9)


def test_a_3d_line_needs_3d_axes():
    with pytest.raises(ValueError, match="projection='3d'"):
        fitline.plot(fitline.fit(cloud(5)), ax=plt.gca())


def test_axes_that_are_shared_or_in_use_stay_the_caller_s():
    points = cloud(9, 2)
    for ax in plt.subplots(1, 2, sharex=True, sharey=True)[1]:
        assert "line" in drawn(fitline.plot(fitline.fit(points), points, ax=ax))
    hours = pd.date_range("2020-01-01 09:00", periods=4, freq="h", tz="Asia/Tokyo")
    fit = fitline.regress(hours, [1, 3, 4, 7])
    assert fitline.plot(fit, hours, [1, 3, 4, 7]).get_xlabel() == "x (UTC)"
    ax = plt.figure().add_subplot(xlabel="local time")
    ax.plot(hours, [1, 3, 4, 7])
    fitline.plot(fit, hours, [1, 3, 4, 7], ax=ax).figure.canvas.draw()
    assert ax.get_xlabel() == "local time"
    assert any("11:00" in label.get_text() for label in ax.get_xticklabels())


@pytest.mark.parametrize("dims", [2, 3])
def test_a_meeting_has_its_region(dims):
    points = np.stack([cloud(9, dims, seed=seed) for seed in range(3)])
    lines = fitline.fit_with_errors(points, sigma=0.01)
    vertex = fitline.meet(lines)
    ring = fitline.plot(vertex, ax=fitline.plot(lines, points)).lines[-1]
    offsets = np.transpose(getattr(ring, "get_data_3d", ring.get_data)())[:60] - vertex.point
    sizes = (offsets @ np.linalg.inv(vertex.covariance) * offsets).sum(axis=1)
    np.testing.assert_allclose(sizes, {2: 5.991, 3: 7.815}[dims], rtol=1e-4)


@pytest.mark.parametrize("search", [fitline.find_lines, fitline.split_lines])
def test_found_lines_have_the_colours_of_their_points(search):
    t = np.arange(1.0, 21)
    points = np.vstack([np.column_stack([t, 0 * t]), [[5, 50]], np.column_stack([0 * t, t])])
    found = search(points, threshold=0.1)
    strays, *groups, first, second = fitline.plot(found, points).lines
    assert strays.get_xydata().tolist() == [[5, 50]]
    assert first.get_color() != second.get_color()
    for i, (group, line) in enumerate(zip(groups, (first, second), strict=True)):
        assert group.get_color() == line.get_color()
        assert (group.get_xydata() == points[found.labels == i]).all()
        assert (line.get_xydata()[:2] == found.ends[i]).all()


def test_a_rank_regression_has_no_bands():
    x = np.arange(9.0)
    fit = fitline.theil_sen(x, 2 * x + 1)
    for ax in (fitline.plot(fit, x, 2 * x + 1), fitline.plot(fit)):
        places, heights = ax.lines[-1].get_data()
        np.testing.assert_allclose(
            [heights, places + places[::-1]], [2 * places + 1, 0 * places + 8]
        )
        assert not ax.collections
