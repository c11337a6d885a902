"""Small fits in a compiled loop, against the same loop in Python."""

import numba
import numpy as np

import fitline
from clouds import cloud
from races import OURS, race


def directions(stack):
    out = np.empty((len(stack), stack.shape[2]))
    for i in range(len(stack)):
        out[i] = fitline.fit(stack[i]).direction
    return out


@race(
    "in Numba, 1,000 fits of 16 points in {dims}D",
    ["our Python call"],
    [{"dims": dims, "target": 3.33} for dims in (3, 2)],
)
def test_numba(dims):
    stack = cloud(16_000)[:, :dims].reshape(-1, 16, dims).copy()
    compiled = numba.njit(directions)
    return {OURS: lambda: compiled(stack), "our Python call": lambda: directions(stack)}, None
