"""`find_lines` and `split_lines`, on labelled data and on scenes whose lines are known."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fitline
import scenes
from clouds import cloud
from fitline import FitError, Line, Segments, Status, find_lines, ransac, split_lines
from processes import measures_the_process, run_python
from scenes import agreement, segments

SEARCHES = pytest.mark.parametrize("search", [find_lines, split_lines])


def check_promises(found, points, threshold, weights=None, max_gap=np.inf, min_count=2):
    labels = found.labels
    assert_array_equal(np.bincount(labels[labels >= 0], minlength=len(found)), found.count)
    for i, line in enumerate(found):
        own = points[labels == i]
        plain = fitline.fit(own[None], weights=None if weights is None else weights[labels == i])[0]
        assert_allclose(line.q, plain.q, atol=1e-12 * plain.spread[0] ** 2)
        assert line.distance(own).max() <= threshold
        assert_allclose(line.ends, line.endpoints(own), rtol=1e-13, atol=1e-7 * line.spread[0])
        assert np.diff(np.sort(line.coordinate(own))).max() <= max_gap * (1 + 1e-9)
        assert line.count >= min_count


def assert_runs(labels, closed=False):
    kept = labels[labels >= 0]
    steps = np.flatnonzero(np.diff(kept) < 0)
    assert len(steps) <= closed
    runs = np.roll(kept, -(steps[0] + 1)) if len(steps) else kept
    assert (np.diff(runs) >= 0).all()
    assert not len(steps) or kept[0] == kept[-1]


def polygon(corners, n=40, noise=0.01, seed=0):
    corners = np.array(corners, float)
    t = (np.arange(n)[:, None] + 0.5) / n
    sides = corners[:-1, None] * (1 - t) + corners[1:, None] * t
    points = sides.reshape(-1, corners.shape[1])
    return points + np.random.default_rng(seed).normal(0, noise, points.shape), np.arange(
        len(points)
    ) // n


ROOM = [[0, 0], [8, 0], [9, 5], [3, 4], [0, 7], [0, 0]]


@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 3]),
    st.sampled_from([None, 0.05, 0.3]),
    st.sampled_from([None, 2, 10]),
    st.booleans(),
)
def test_the_promises_hold_in_any_scene(seed, dims, max_gap, min_count, flag):
    rng = np.random.default_rng(seed)
    points, truth = segments(
        rng.integers(1, 6),
        rng.integers(3, 50),
        dims,
        noise=0.004,
        clutter=rng.integers(40),
        seed=seed,
    )
    points += rng.choice([0, 5e6])
    weights = rng.uniform(0.1, 1, len(points)) if seed % 3 == 0 else None
    threshold = rng.choice([0.004, 0.012, 0.1])
    options = {"max_gap": max_gap, "min_count": min_count}
    limits = {name: value for name, value in options.items() if value}

    found = find_lines(points, threshold=threshold, weights=weights, **options)
    check_promises(found, points, threshold, weights, **limits)
    assert (np.diff(found.count) <= 0).all()
    if len(found) and max_gap is None:
        distances = found.distance(points)
        assert_array_equal(
            found.labels, np.where(distances.min(0) <= threshold, distances.argmin(0), -1)
        )

    order = np.lexsort((points[:, 0], np.where(truth < 0, rng.integers(0, 5, len(truth)), truth)))
    points, weights = points[order], None if weights is None else weights[order]
    pieces = split_lines(points, threshold=threshold, weights=weights, closed=flag, **limits)
    check_promises(pieces, points, threshold, weights, **limits)
    assert_runs(pieces.labels, flag)


def test_four_simulated_lines_in_noise(reference):
    data = scenes.event(reference.folder, "synthetic_c")
    for seed in range(50):
        found = find_lines(data[:, :3], threshold=0.4, rng=seed)
        assert len(found) == 4
        assert agreement(found.labels, data[:, 3].astype(int)) >= 0.97


@pytest.mark.parametrize("name", ["attpc_a", "attpc_b"])
@pytest.mark.parametrize("share", [1, 0.5])
def test_particle_tracks_against_the_hough_program(reference, name, share):
    points, lines = (
        scenes.event(reference.folder, name),
        reference.expected[f"tracks/{name}"]["hough"],
    )
    hough = Line.along(*([line[key] for line in lines] for key in ("point", "direction")))
    threshold = share * np.linalg.norm(np.ptp(points, axis=0)) / 64

    def cost(lines):
        return (np.minimum(lines.distance(points).min(axis=0), threshold) ** 2).sum()

    for seed in range(100):
        found = find_lines(points, threshold=threshold, rng=seed)
        assert len(found) == len(hough)
        worst = max(np.degrees(found.angle_to(line).min()) for line in hough)
        assert worst < 1.5 or cost(found) < cost(hough)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("kind", ["box", "blob", "plane"])
def test_pure_noise_has_no_lines(dims, kind):
    rng, with_lines = np.random.default_rng(0), []
    for n, threshold in (
        (10, 0.01),
        (30, 0.003),
        (100, 0.001),
        (100, 0.02),
        (500, 0.002),
        (500, 0.03),
    ):
        points = (
            rng.normal(0, 0.3, (100, n, dims)) if kind == "blob" else rng.random((100, n, dims))
        )
        points[..., 2:] *= kind != "plane"
        found = find_lines(
            points @ np.linalg.qr(rng.normal(size=(dims, dims)))[0], threshold=threshold
        )
        with_lines.append(len(set(found.keys)))
    assert max(with_lines) <= 5


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("n", [8, 30, 1000, 30_000])
@pytest.mark.parametrize("noise", [0, 0.001, 0.0015])
def test_one_clean_line_is_found_once(dims, n, noise):
    for points in (
        cloud(n, dims, noise=noise),
        np.arange(n)[:, None] * np.eye(dims)[0] / n
        + cloud(n, dims, noise=noise)
        - cloud(n, dims, noise=0),
    ):
        found = find_lines(points, threshold=0.003)
        assert len(found) == 1
        assert found.count[0] >= 0.75 * n


def test_clumps_are_no_lines():
    rng = np.random.default_rng(0)
    clumps = np.repeat([[0, 0], [5, 1]], 100, axis=0) + rng.normal(0, 0.01, (200, 2))
    assert len(find_lines(np.vstack([clumps, rng.uniform(0, 5, (100, 2))]), threshold=0.05)) == 0


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("shift", [0, 30, 60, 110])
def test_staggered_parallel_tracks(dims, shift):
    for seed in range(10):
        points, truth = scenes.staggered(4, dims, 2.2, shift, seed=seed)
        assert agreement(find_lines(points, threshold=1).labels, truth) > 0.97


@pytest.mark.parametrize("dims", [2, 3])
def test_a_thousand_short_lines(dims):
    points, truth = segments(1000, 30, dims, length=0.01, noise=1e-5, clutter=3000)
    found = find_lines(points, threshold=5e-5, max_gap=0.006)
    assert len(found) == pytest.approx(1000, abs=2 * (dims == 2))  # two at 3° may hide each other
    assert agreement(found.labels, truth) > 0.99


def test_max_gap_max_lines_and_min_count():
    t = np.r_[0:30, 50:70, 100:110]
    points = np.vstack(
        [np.column_stack([t, 0 * t]), np.column_stack([np.full(15, 40), np.arange(5, 20)])]
    )
    for options, counts in [
        ({}, [60, 15]),
        ({"max_gap": 5}, [30, 20, 15, 10]),
        ({"max_gap": 25}, [50, 15, 10]),
        ({"max_gap": 5, "max_lines": 2}, [30, 20]),
        ({"max_gap": 5, "min_count": 15}, [30, 20, 15]),
        ({"min_count": 55}, [60]),
        ({"min_count": 61}, []),
    ]:
        assert find_lines(points, threshold=0.1, **options).count.tolist() == counts, options
    noise = np.random.default_rng(0).random((100, 2))
    assert len(find_lines(noise, threshold=0.01, min_count=5)) > 3


@pytest.mark.parametrize("dims", [2, 3])
def test_a_cone_limits_the_direction(dims):
    up, slant = np.eye(dims)[-1], np.eye(dims)[-1] + 0.3 * np.eye(dims)[0]
    pole, strut = np.linspace(0, 1, 40)[:, None] * up + 2, np.linspace(0, 1, 300)[:, None] * slant
    points = np.vstack([pole, strut]) + np.random.default_rng(0).normal(0, 0.005, (340, dims))
    cone = {"threshold": 0.03, "along": -5 * up, "max_angle": 0.2}
    assert_array_equal(find_lines(points, **cone).labels, np.repeat([0, -1], [40, 300]))
    assert_array_equal(ransac(points, **cone).inliers, np.arange(340) < 40)
    assert ransac(points, **cone | {"max_angle": 0.4}).count == 300
    for rows in (strut, strut[[0, -1]]):
        with pytest.raises(FitError, match="within max_angle"):
            ransac(rows, **cone)


def test_simulated_scans_against_approx_poly_dp(reference):
    cv2 = pytest.importorskip("cv2")
    scans, walls = scenes.simulated_scans(reference.folder)

    def wrong(labels_of):
        return sum(
            1 - agreement(labels_of(scan), wall) for scan, wall in zip(scans, walls, strict=True)
        )

    best = min(
        wrong(lambda scan, t=t: scenes.polygon_labels(cv2, scan, t))
        for t in np.arange(0.1, 0.4, 0.02)
    )
    for threshold in (0.09, 0.12, 0.15):
        assert (
            wrong(lambda scan, t=threshold: split_lines(scan, threshold=t, closed=True).labels)
            < 0.8 * best
        )


def test_no_wall_of_a_real_scan_crosses_a_gap(reference):
    scans = scenes.real_scans(reference.folder)
    walls = split_lines(scans, threshold=0.05, max_gap=0.3, nan_policy="omit")
    labels = walls.labels
    for wall in range(len(walls)):
        assert np.linalg.norm(np.diff(scans[labels == wall], axis=0), axis=1).max() <= 0.3
    assert (labels >= 0).sum() > 0.8 * np.isfinite(scans[..., 0]).sum()


def test_tags_have_four_sides(reference):
    rows, corners = (
        reference.table("contours/apriltag_contours.csv"),
        reference.table("contours/apriltag_corners.csv"),
    )
    sides = split_lines(rows["x"], rows["y"], threshold=1.5, closed=True, by=rows["quad"])
    assert_array_equal(sides.keys, np.repeat(range(40), 4))
    ours = sides.intersection(
        Line.along(
            *(
                np.roll(v.reshape(40, 4, 2), 1, 1).reshape(-1, 2)
                for v in (sides.point, sides.direction)
            )
        )
    ).point
    theirs = np.column_stack([corners["x"], corners["y"]])
    assert (
        np.median(
            np.linalg.norm(ours.reshape(40, 4, 1, 2) - theirs.reshape(40, 1, 4, 2), axis=-1).min(
                axis=1
            )
        )
        < 0.7
    )


def test_wires_in_pieces_that_bridge_no_gap(lidar):
    points = lidar.xyz[np.asarray(lidar.classification) == 14]
    pieces = find_lines(points, threshold=0.15, max_gap=3, min_count=10)
    check_promises(pieces, points, 0.15, max_gap=3, min_count=10)
    assert pieces.count.sum() > 0.9 * len(points)


@pytest.mark.parametrize("start", [0, 1, 2, 20, 39, 130, 199])
def test_a_ring_s_pieces_wrap_wherever_it_starts(start):
    points, truth = (np.roll(values, -start, axis=0) for values in polygon(ROOM))
    sides = split_lines(points, threshold=0.05, closed=True, toward="last")
    assert (len(sides), agreement(sides.labels, truth)) == (5, 1)
    assert_runs(sides.labels, True)
    assert (
        np.linalg.norm(sides.ends[:, 1] - np.roll(sides.ends[:, 0], -1, axis=0), axis=1).max()
        < 0.25
    )


@pytest.mark.parametrize(
    "strays", [[60], [39], [40, 41], [0], [199], [10, 12, 14], [100, 101, 102], range(3, 200, 7)]
)
@pytest.mark.parametrize("max_gap", [None, 1])
@pytest.mark.parametrize("size", [3, 1e30])
def test_strays_do_not_break_a_wall(strays, max_gap, size):
    points, truth = polygon(ROOM)
    points[strays] += size * np.random.default_rng(0).uniform(0.3, 1, (len(strays), 2)) * [1, -1.5]
    truth[strays] = -1
    assert_array_equal(split_lines(points, threshold=0.05, max_gap=max_gap).labels, truth)


def test_a_path_in_space_and_a_long_straight_run():
    points, truth = polygon([[0, 0, 0], [5, 0, 1], [5, 4, 4], [0, 0, 9]], 3000, noise=1e-4)
    assert agreement(split_lines(points, threshold=1e-3).labels, truth) > 0.999
    points, _ = polygon([[0, 0], [100, 30]], 300_000)
    assert split_lines(points, threshold=0.03).count.tolist() == [pytest.approx(299_200, abs=200)]
    exact, truth = polygon(ROOM, noise=0)
    assert_array_equal(split_lines(exact, threshold=1e-12).labels, truth)


def test_a_doorway_ends_a_wall_only_with_max_gap():
    x = np.r_[0:20, 30:50] / 10
    assert len(split_lines(x, 0 * x, threshold=0.01)) == 1
    assert split_lines(x, 0 * x, threshold=0.01, max_gap=0.5).count.tolist() == [20, 20]
    assert split_lines([[0, 0], [1, 1]], threshold=0.1).count.tolist() == [2]


@SEARCHES
def test_many_sets(search):
    rooms = np.stack([polygon(ROOM[: 3 + i], 600 // (2 + i), seed=i)[0] for i in range(4)])
    alone = [search(room, threshold=0.05) for room in rooms]
    sets = np.repeat(range(4), [2, 3, 4, 5])
    labels = np.stack(
        [np.where(one.labels < 0, -1, one.labels + (sets < i).sum()) for i, one in enumerate(alone)]
    )
    flat, names = rooms.reshape(-1, 2), np.array(list("abcd"))
    mixed = np.arange(2400).reshape(4, 600).T.ravel()
    for found, keys, expected in [
        (search(rooms, threshold=0.05), sets, labels),
        (
            search(xr.DataArray(rooms, {"room": names}, ("room", "row", "axis")), threshold=0.05),
            names[sets],
            labels,
        ),
        (search(flat, threshold=0.05, by=Segments(range(0, 2401, 600))), sets, labels.ravel()),
        (
            search(flat[mixed], threshold=0.05, by=np.tile(names, 600)),
            names[sets],
            labels.ravel()[mixed],
        ),
    ]:
        assert_array_equal(found.keys, keys)
        assert_array_equal(found.labels, expected)
        assert_allclose(found.ends, np.concatenate([one.ends for one in alone]), atol=1e-12)
    table = pd.DataFrame(search(rooms.reshape(2, 2, 600, 2), threshold=0.05).to_dict())
    assert_array_equal(2 * table.dim_0 + table.dim_1, sets)
    assert_allclose(table.end_y, found.ends[:, 1, 1])

    rooms[1, 7] = np.nan
    spoilt = search(rooms, threshold=0.05, nan_policy="propagate")
    assert spoilt.status[spoilt.keys == 1].tolist() == [Status.NONFINITE]
    assert (len(spoilt), (spoilt.labels[1] == -1).all()) == (12, True)


@SEARCHES
def test_parts_of_a_result_and_its_methods(search):
    points, _ = polygon(ROOM)
    found = search(points, threshold=0.05, toward=(-1, -0.1))
    assert (found.direction @ [-1, -0.1] > 0).all()
    check_promises(found, points, 0.05)
    for part in (found[[3, 1]], pickle.loads(pickle.dumps(found[::-1][[1, 3]]))):
        assert_array_equal(
            part.labels, np.select([found.labels == 3, found.labels == 1], [0, 1], -1)
        )
        assert_array_equal(part.ends, found.ends[[3, 1]])
    assert_array_equal(found[-1].labels, np.where(found.labels == 4, 0, -1))
    assert_allclose(found.endpoints(points, by=found.labels), found.ends, atol=1e-12)
    with pytest.raises(ValueError, match="position of each row's line"):
        found.distance(points, by=found.labels + 9)


@SEARCHES
@pytest.mark.parametrize(
    "points", [np.empty((0, 2)), [[1, 2]], np.ones((9, 3)), np.empty((0, 5, 2)), np.ones((3, 4, 2))]
)
def test_no_lines_is_an_empty_result(search, points):
    found = pickle.loads(pickle.dumps(search(points, threshold=1)))
    dims = np.shape(points)[-1]
    assert (found.direction.shape, found.ends.shape) == ((0, dims), (0, 2, dims))
    assert_array_equal(found.labels, np.full(np.shape(points)[:-1], -1))
    assert len(pd.DataFrame(found.to_dict())) == 0


@SEARCHES
def test_any_scale_and_offset(search):
    points = np.round(polygon(ROOM)[0] * 1000).astype(int)
    expected = search(points, threshold=50)
    for scale, offset in ((2.0**-900, 0), (2.0**900, 0), (1, 2**40), (1, 2**62)):
        found = search(points * scale + offset, threshold=50 * scale)
        assert_array_equal(found.labels, expected.labels)
        assert_allclose(found.ends, expected.ends * scale + offset, rtol=1e-9)


@pytest.mark.parametrize(
    ("search", "options", "message"),
    [
        (find_lines, {"threshold": 0}, "threshold must be positive"),
        (split_lines, {"max_gap": -1}, "max_gap must be positive"),
        (split_lines, {"min_count": 1}, "min_count must be at least 2"),
        (split_lines, {"closed": "yes"}, "True or False"),
        (find_lines, {"max_lines": 0}, "max_lines must be at least 1"),
        (find_lines, {"along": (0, 1)}, "go together"),
        (find_lines, {"along": (0, 1), "max_angle": 10}, "radians"),
        (ransac, {"along": (0, 0), "max_angle": 1}, "not zero"),
        (ransac, {"along": (0, 0, 1), "max_angle": 1}, "2 coordinates"),
        (find_lines, {"by": fitline.Rolling(3)}, "labels or Segments"),
    ],
)
def test_bad_options(search, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        search(cloud(9, 2), **{"threshold": 1} | options)


@pytest.mark.parametrize("options", [{}, {"closed": True, "min_count": 5, "max_gap": 0.5}])
def test_the_fast_route_of_split_lines_agrees_with_the_general_one(options):
    t = np.linspace(0, 4, 200, endpoint=False)
    scan = np.c_[np.interp(t, range(5), [0, 3, 3, 0, 0]), np.interp(t, range(5), [0, 0, 2, 2, 0])]
    scan += np.random.default_rng(0).normal(0, 0.01, scan.shape)
    fast, general = (
        fitline.split_lines(points, threshold=0.04, **options) for points in (scan, scan.tolist())
    )
    assert len(fast) == 4
    np.testing.assert_equal(fast.__getstate__(), general.__getstate__())


@pytest.mark.slow
@measures_the_process
def test_a_million_points_take_under_200_bytes_each():
    lines, growth = run_python(f"""
        import sys
        sys.path.append({scenes.__file__.rpartition("/")[0]!r})
        import scenes
        def peak():
            return int(next(l for l in open("/proc/self/status") if "VmHWM" in l).split()[1]) * 1024
        points, _ = scenes.segments(10_000, 100, 3, length=0.005, noise=1e-6)
        open("/proc/self/clear_refs", "w").write("5")
        before = peak()
        print(len(fitline.find_lines(points, threshold=5e-6)), peak() - before)
    """).split()
    assert int(lines) == 10_000
    assert int(growth) < 200e6


def test_both_halves_of_a_line_whose_hole_another_line_crosses():
    rng = np.random.default_rng(3)
    starts, runs = rng.uniform(0, 10, (7, 1, 2)), rng.normal(0, 3, (7, 1, 2))
    tracks = starts + rng.uniform(-1, 1, (7, 70, 1)) * runs + rng.normal(0, 0.03, (7, 70, 2))
    points = np.vstack([*tracks, rng.uniform(-2, 12, (400, 2))])
    for max_gap in (1, 2):
        found = find_lines(points, threshold=0.1, max_gap=max_gap)
        assert (found.labels[:490] < 0).sum() <= 2  # those beyond the threshold
        assert len(found) <= 7 + (max_gap == 1)


@pytest.mark.parametrize("rise", [3, 10, 40, 170])
def test_the_steps_of_a_pixel_edge_are_one_line(rise):
    x = np.arange(400)
    assert find_lines(x, np.round(x * rise / 400), threshold=1).count.tolist() == [400]


def test_many_dashes_and_a_small_square():
    x = np.flatnonzero(np.arange(400) % 20 < 10)
    dashes = np.vstack([np.column_stack([x, 0 * x + y]) for y in (0, 30, 60)])
    assert find_lines(dashes, threshold=0.8, max_gap=3).count.tolist() == [10] * 60
    square = np.argwhere(np.pad(np.zeros((19, 19)), 1, constant_values=1))
    assert len(find_lines(square, threshold=1.5)) == 4


@pytest.mark.parametrize("copies", [3, 20])
def test_repeated_rows_are_no_evidence(copies):
    noise = np.random.default_rng(0).uniform(0, 10, (60, 100, 2))
    assert len(find_lines(np.repeat(noise, copies, axis=1), threshold=0.05)) <= 3
    assert find_lines(np.repeat(cloud(30), copies, axis=0), threshold=0.05).count == [30 * copies]


@pytest.mark.parametrize("n", [1000, 10_000, 100_000])
def test_a_densely_sampled_corner(n):
    points, truth = polygon([[0, 0], [100, 0], [100, 100]], n, noise=1)
    assert agreement(split_lines(points, threshold=3.5).labels, truth) > 0.97
