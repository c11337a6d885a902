"""Seeded inputs."""

import numpy as np


def cloud(n, dims=3, *, noise=1e-2, offset=0.0, scale=1.0, seed=0):
    """Points along a random line of length 2, in no order."""
    rng = np.random.default_rng(seed)
    direction = rng.normal(size=dims)
    along = rng.uniform(-1, 1, (n, 1)) * direction / np.linalg.norm(direction)
    return (along + noise * rng.normal(size=(n, dims)) + offset * rng.uniform(0.5, 1, dims)) * scale


def awkward(rng, n, dims):
    """Points with a random mix of the things that cost digits."""
    along = [
        lambda: rng.uniform(-1, 1, n),
        lambda: np.linspace(-1, 1, n),
        lambda: np.where(np.arange(n) % 2, 0.7, -0.3),
        lambda: rng.standard_cauchy(n),
        lambda: np.append(1e8, rng.normal(size=n - 1)),
        lambda: np.cumsum(rng.exponential(size=n) ** 6),
    ][rng.integers(6)]()
    direction = rng.normal(size=dims) * rng.choice([1, 1, 1, 1e-6, 0], dims)
    direction[rng.integers(dims)] = 1
    noise = 10.0 ** rng.choice([-20, -15, -12, -9, -6, -3, -2, -1, 0]) * rng.choice(
        [1, 1, 1e-5, 0], dims
    )
    points = along[:, None] * direction + noise * rng.normal(size=(n, dims))
    points += rng.choice([0, 0, 1, 1e3, 1e7, 1e12]) * rng.normal(size=dims)
    if rng.random() < 0.3:
        points = rng.permutation(points)
    if rng.random() < 0.25:
        points = points / np.abs(points).max() * 10.0 ** rng.choice([-270, -160, -31, 31, 160, 300])
    return points


def awkward_weights(rng, n):
    if rng.random() < 0.6:
        return None
    return 10.0 ** (rng.uniform(-1, 0, n) * rng.choice([1, 6, 30]) + rng.choice([0, 0, -200, 200]))


def angle(a, b):
    """Between two unit vectors, whatever their signs."""
    return np.minimum(np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1))
