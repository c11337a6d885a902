"""The options and checks that the robust fits and the searches for lines share."""

import functools
import math
from typing import Any

import numpy as np

from .._core import MOST_HELD_POINTS
from .._types import ArrayLike
from .columns import Data
from .options import positive
from .pins import read_per_fit
from .reading import one_axis
from .request import Request, make_request, refuse_overlaps


def seed_of(rng: Any) -> int:
    return _remembered_seed(rng) if isinstance(rng, int) else _draw_seed(rng)


def _draw_seed(rng: Any) -> int:
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except TypeError, ValueError:
        raise TypeError(
            f"rng must be a seed of 0 or more, or a numpy.random.Generator; got {rng!r}"
        ) from None


_remembered_seed = functools.lru_cache(_draw_seed)  # making a Generator costs more than a small fit


def request_for_rows(
    name: str, data: Data, by: Any, workers: int | None, through: ArrayLike, toward: ArrayLike
) -> Request:
    refuse_overlaps(by, f"{name} gives each row one result")
    if by is None and data.shape[-1] > MOST_HELD_POINTS:  # before a result for each is made
        raise ValueError(
            f"{name} takes at most {MOST_HELD_POINTS} points a fit; got {data.shape[-1]}"
        )
    return make_request(data, by, workers, through, toward)


def cone_of(along: ArrayLike, max_angle: Any, data: Data) -> tuple[list[float], float] | None:
    """The core checks the vector's values."""
    if along is None and max_angle is None:
        return None
    if along is None or max_angle is None:
        raise TypeError("along and max_angle go together: a direction, and how far from it")
    parts = read_per_fit("along", along, len(data.coordinates), data.description)
    one_axis(parts)
    if any(part.values.ndim for part in parts):
        raise ValueError("along must be one vector for all the fits")
    if (angle := positive("max_angle", max_angle)) > math.pi / 2:
        raise ValueError(f"max_angle must be in radians, and at most pi / 2; got {max_angle}")
    return [*(float(part.floats()) for part in parts), 0.0][:3], angle
