import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

import fitline
from clouds import cloud
from fitline import Neighbors, Status


def shaped(kind, dims, n=6000):
    rng = np.random.default_rng(1)
    points = rng.uniform(-1, 1, (n, dims))
    if kind == "tripod":
        points *= 10 ** rng.uniform(-3, 0, (n, 1))
    if kind == "flat":
        points[:, -1] = 0
    if kind == "collinear":
        points = points[:, :1] * np.arange(1, dims + 1)
    if kind == "outliers":
        points[:50] *= 10 ** rng.uniform(1, 9, (50, 1))
    if kind == "duplicates":
        points = points[rng.integers(0, 300, n) ** 2 // 300]
    return points


def assert_same_sets(lines, expected):
    assert_array_equal(lines.count, expected.count)
    assert_allclose(lines.centroid, expected.centroid, rtol=1e-13, atol=1e-15)
    assert_allclose(lines.spread[:, 0], expected.spread[:, 0], rtol=1e-12)


def listed(lists):
    return Neighbors(
        indices=np.concatenate(lists).astype(int), offsets=np.cumsum([0, *map(len, lists)])
    )


kinds = pytest.mark.parametrize(
    "kind", ["even", "tripod", "flat", "collinear", "outliers", "duplicates"]
)


@kinds
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("k", [2, 16, 150])
def test_the_k_nearest_are_those_of_scipy(kind, dims, k):
    points = shaped(kind, dims)
    for at in (None, 3 * cloud(500, dims, noise=1)):
        indices = KDTree(points).query(points if at is None else at, k)[1]
        assert_same_sets(
            fitline.fit(points, by=Neighbors(k=k, at=at)),
            fitline.fit(points, by=Neighbors(indices=indices)),
        )


@kinds
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("radius", [0.03, 0.5])
def test_the_points_within_a_radius_are_those_of_scipy(kind, dims, radius):
    points = shaped(kind, dims, 3000)
    for at in (None, cloud(500, dims, noise=1)):
        lists = KDTree(points).query_ball_point(points if at is None else at, radius)
        assert_same_sets(
            fitline.fit(points, by=Neighbors(radius=radius, at=at)),
            fitline.fit(points, by=listed(lists)),
        )


def test_given_indices_are_plain_sets():
    points = cloud(100)
    indices = np.random.default_rng(0).integers(0, 100, (30, 12))
    for view in (
        indices,
        indices.astype("u4"),
        indices.astype("i2"),
        np.asfortranarray(indices, "i4")[:, 1:],
        indices.astype("u8"),
    ):
        assert_array_equal(
            fitline.fit(points, by=Neighbors(indices=view)).axes, fitline.fit(points[view]).axes
        )


def test_lidar_at_map_coordinates(lidar):
    points = lidar.xyz
    tree, sample = KDTree(points), np.arange(0, len(points), 37)
    distances, indices = tree.query(points[sample], 17)
    untied = distances[:, 16] > distances[:, 15]
    nearest = fitline.fit(points, by=Neighbors(k=16))[sample[untied]]
    assert_same_sets(nearest, fitline.fit(points[indices[untied, :16]]))
    within = fitline.fit(points, by=Neighbors(radius=0.6))[sample]
    assert_same_sets(
        within, fitline.fit(points, by=listed(tree.query_ball_point(points[sample], 0.6)))
    )


def test_the_radius_is_inclusive():
    grid = np.indices((20, 20)).reshape(2, -1).T
    assert fitline.fit(grid, by=Neighbors(radius=5)).count[210] == 81


@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**-12, 2.0**1000])
def test_any_unit(unit):
    points = cloud(2000, noise=0.02, offset=100)
    for by, scaled in [
        (Neighbors(k=9), Neighbors(k=9)),
        (Neighbors(radius=0.1), Neighbors(radius=0.1 * unit)),
    ]:
        assert_allclose(
            fitline.fit(points * unit, by=scaled).linearity,
            fitline.fit(points, by=by).linearity,
            rtol=1e-11,
        )


def test_integers_that_doubles_cannot_hold():
    points = (cloud(500) * 3000).astype(int)
    by = Neighbors(radius=100)
    assert_allclose(
        fitline.fit(points + 2**62, by=by).spread, fitline.fit(points, by=by).spread, atol=1e-12
    )


@pytest.mark.parametrize("options", [{"k": 10}, {"radius": 0.1}])
def test_rows_that_are_left_out_are_nobody_s_neighbours(options):
    points = cloud(900)
    weights = np.arange(900) % 3 * 1.5
    kept = weights > 0
    expected = fitline.fit(points[kept], weights=weights[kept], by=Neighbors(**options))
    spoiled = np.where(kept[:, None], points, np.nan)
    for lines, status in [
        (fitline.fit(points, weights=weights, by=Neighbors(**options)), Status.TOO_FEW),
        (
            fitline.fit(
                spoiled, weights=weights + ~kept, by=Neighbors(**options), nan_policy="omit"
            ),
            Status.TOO_FEW,
        ),
        (
            fitline.fit(
                spoiled, weights=weights + ~kept, by=Neighbors(**options), nan_policy="propagate"
            ),
            Status.NONFINITE,
        ),
    ]:
        assert_same_sets(lines[kept], expected)
        assert (lines.status[~kept] == status).all()
    with pytest.raises(ValueError, match="row 0"):
        fitline.fit(spoiled, by=Neighbors(**options))


def test_an_isolated_point_is_too_few():
    lines = fitline.fit([[0, 0], [1, 0], [9, 9]], by=Neighbors(radius=2))
    assert lines.status.tolist() == [Status.OK, Status.OK, Status.TOO_FEW]


def test_a_radius_that_takes_in_the_whole_cloud():
    points = cloud(300_000)
    lines = fitline.fit(points, by=Neighbors(radius=1e300))
    assert (lines.count == 300_000).all()
    assert_allclose(lines.direction[::1000], np.tile(fitline.fit(points).direction, (300, 1)))


def test_a_cloud_of_one_repeated_point():
    for by in (Neighbors(k=16), Neighbors(radius=1)):
        assert (fitline.fit(np.ones((300_000, 3)), by=by).status == Status.COINCIDENT).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "or else indices"),
        ({"k": 3, "indices": [[0, 1]]}, "or else indices"),
        ({"k": 11}, "k must be at most the number of points, 10"),
        ({"k": 0}, "k must be at least"),
        ({"radius": 0}, "radius must be positive"),
        ({"radius": np.nan}, "radius must be positive"),
        ({"indices": [[0, 1], [10, 2]]}, "indices holds 10.*out of range"),
        ({"indices": [[-1, 0]]}, "indices holds -1"),
        ({"indices": [0, 1]}, "come with offsets"),
        ({"indices": [0, 1], "offsets": [0, 3]}, "offsets is out of range"),
        ({"k": 3, "at": np.zeros((4, 2))}, r"at must have shape \(m, 3\)"),
        ({"k": 3, "at": [[0, 0, np.nan]]}, "at has a NaN"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        fitline.fit(cloud(10), by=Neighbors(**options))


def test_more_points_than_the_index_holds():
    with pytest.raises(ValueError, match="at most 2147483647 points"):
        fitline.fit(np.broadcast_to([0.0, 0, 0], (2**31, 3)), by=Neighbors(k=3))


def test_a_majority_of_sentinels():
    points, by = cloud(300), Neighbors(k=5)
    lines = fitline.fit(np.vstack([points, np.full((700, 3), -1.797e308)]), by=by)
    assert_same_sets(lines[:300], fitline.fit(points, by=by))


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize(("k", "radius"), [(8, 0.1), (100, 0.3), (5, 10), (2000, 0.2), (4, 1e-9)])
def test_k_within_a_radius_and_the_padded_lists_of_a_tree(dims, k, radius):
    points, places = np.split(np.random.default_rng(k).random((1000, dims)) ** 2, [900])
    for at in (None, places):
        _, lists = KDTree(points).query(
            points if at is None else at, k, distance_upper_bound=radius
        )
        lines = fitline.fit(points, by=Neighbors(k=k, radius=radius, at=at))
        assert (lines.count == (lists < 900).sum(axis=1)).all()
        for padded in (lists, lists.astype("u4"), np.where(lists < 900, lists, -1).astype("i4")):
            given = fitline.fit(points, by=Neighbors(indices=padded), toward="last")
            assert (given.status == lines.status).all()
            assert_allclose(given.spread, lines.spread, atol=1e-14)
        assert_allclose(
            lines.point[-1],
            points[lists[-1][lists[-1] < 900]].mean(axis=0) if lines.count[-1] > 1 else np.nan,
        )


@pytest.mark.parametrize("row", [[0, -1, 2, 3], [0, 9, 2, 3], [0, 1, 2, 10], [0, 1, 2, -2]])
def test_padding_belongs_at_the_end(row):
    with pytest.raises(ValueError, match="out of range"):
        fitline.fit(cloud(9), by=Neighbors(indices=[row]))
