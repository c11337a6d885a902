"""A race is one job, run by fitline and by each peer in turn."""

import functools
import itertools
import os
from pathlib import Path

import numpy as np
import pytest

OURS = "fitline"


def race(title, peers, cases=({},)):
    """Make a benchmark from prepare(**case), which returns {contender: call} and error(answer).

    A case's "target" is the least ratio wanted, to the peer that "against" names or else to the
    fastest. The title is formatted with the case.
    """

    def decorate(prepare):
        @functools.lru_cache(1)
        def prepared(number):
            case = cases[number]
            return prepare(**{key: case[key] for key in case.keys() - {"target", "against"}})

        entries = list(itertools.product(range(len(cases)), [OURS, *peers]))
        ids = [f"{title.format(**cases[number])}: {name}" for number, name in entries]

        @pytest.mark.parametrize(("number", "name"), entries, ids=ids)
        def test(benchmark, number, name):
            calls, error = prepared(number)
            case = cases[number]
            answer = calls[name]()
            benchmark.group = title.format(**case)
            benchmark.extra_info.update(
                name=name,
                error=None if error is None or answer is None else float(error(answer)),
                target=case.get("target"),
                against=case.get("against"),
                topic=prepare.__module__.removeprefix("test_"),
            )
            del answer
            benchmark(calls[name])
            if (number, name) == entries[-1]:
                prepared.cache_clear()

        return test

    return decorate


def exact_direction(points):
    """The direction, from a covariance in extended precision. `points` may be a stack."""
    centred = points - points.mean(axis=-2, keepdims=True, dtype=np.longdouble)
    centred -= centred.mean(axis=-2, keepdims=True)
    columns = np.moveaxis(centred, -1, 0).copy()  # contiguous, so that NumPy sums pairwise
    covariance = np.moveaxis(
        [[(a * b).sum(-1) for a in columns] for b in columns], (0, 1), (-2, -1)
    )
    direction = np.linalg.eigh(covariance.astype(float))[1][..., -1].astype(np.longdouble)
    for _ in range(20):
        direction = (covariance @ direction[..., None])[..., 0]
        direction /= np.sqrt((direction**2).sum(-1, keepdims=True))
    return direction


def exact_slope(x, y):
    x, y = (c - c.mean(axis=-1, keepdims=True, dtype=np.longdouble) for c in (x, y))
    return (x * y).sum(-1) / (x * x).sum(-1)


def numpy_stack(stack):
    centred = stack - stack.mean(axis=1, keepdims=True)
    return np.linalg.eigh(np.swapaxes(centred, 1, 2) @ centred)[1][..., -1]


def reference_folder():
    folder = os.environ.get("FITLINE_REFERENCE_DATA")
    if not folder:
        pytest.skip("FITLINE_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder)


def lidar_points():
    import laspy

    return np.ascontiguousarray(laspy.read(reference_folder() / "lidar" / "ahn4_powerline.laz").xyz)


def tripod_scan(n):
    """Ground and walls as a scanner sees them: the density falls ten-thousandfold with range."""
    rng = np.random.default_rng(0)
    reach, azimuth = 10 ** rng.uniform(0, 2, n), np.sort(rng.uniform(0, 2 * np.pi, n))
    height = np.where(rng.random(n) < 0.2, rng.uniform(0, 0.1, n) * reach, 0)
    reach = np.where(height > 0, 2 ** np.round(np.log2(reach)), reach)
    points = np.column_stack([reach * np.cos(azimuth), reach * np.sin(azimuth), height])
    return points + rng.normal(0, 0.002, (n, 3)) + [120_000, 480_000, 0]
