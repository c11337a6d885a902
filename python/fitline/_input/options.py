"""Checks of scalar options."""

import math
import numbers
from typing import Any


def choice(name: str, value: object, choices: tuple[str, ...]) -> int:
    """The position of `value` among `choices`, which is its code in the core."""
    if isinstance(value, str) and value in choices:
        return choices.index(value)
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def integer(name: str, value: Any, least: int) -> int:
    """A whole number of at least `least`, capped where no array could be that long."""
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral):
        raise TypeError(f"{name} must be an integer; got {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}; got {value}")
    return min(int(value), 2**62)


def positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, float | numbers.Real):
        raise TypeError(f"{name} must be a number; got {value!r}")
    if not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be positive and finite; got {value}")
    return float(value)


def probability(name: str, value: Any) -> float:
    if positive(name, value) >= 1:
        raise ValueError(f"{name} must lie between 0 and 1, as 0.95 does; got {value}")
    return float(value)


def worker_count(workers: Any) -> int:
    """The core's code for `workers`, in which 0 means all."""
    if workers is None:
        return 0
    if isinstance(workers, int) and workers < 1:
        raise ValueError(f"workers must be at least 1, or None for all CPUs; got {workers}")
    return min(integer("workers", workers, 1), 4096)
