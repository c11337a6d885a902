"""Checks of scalar options."""

import enum
import math
import operator
from collections.abc import Mapping
from typing import Any

from .axes import PLAIN, Axis
from .reading import read


def choice[T](name: str, value: object, choices: Mapping[str, T]) -> T:
    """What the text `value` stands for."""
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def by_name[T: enum.Enum](*members: T) -> dict[str, T]:
    """Members of one of the core's enums, as `choices`."""
    return {member.name: member for member in members}


def integer(name: str, value: Any, least: int) -> int:
    """A whole number of at least `least`, capped where no array could be that long."""
    try:
        whole = operator.index(None if isinstance(value, bool) else value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name} must be an integer; got {value!r}") from None
    if whole < least:
        raise ValueError(f"{name} must be at least {least}; got {value}")
    return min(whole, 2**62)


def number(name: str, value: Any, axis: Axis | None = None) -> float:
    """One real number: a pure one, or a length along the points' `axis`."""
    if type(value) is float or (type(value) is int and value.bit_length() < 1000):
        return float(value)
    reading = read(name, value)
    if isinstance(value, bool | None) or reading.values.ndim:
        raise TypeError(f"{name} must be a number; got {value!r}")
    (axis or PLAIN).check(name, reading.axis, "what it stands for" if axis is None else "the data")
    return float(reading.floats())


def positive(name: str, value: Any, axis: Axis | None = None) -> float:
    if not 0 < (given := number(name, value, axis)) < math.inf:
        raise ValueError(f"{name} must be positive and finite; got {value}")
    return given


def probability(name: str, value: Any) -> float:
    if type(value) is float and 0 < value < 1:
        return value
    if (chance := positive(name, value)) >= 1:
        raise ValueError(f"{name} must lie between 0 and 1, as 0.95 does; got {value}")
    return chance


def worker_count(workers: Any) -> int:
    """The core's code for `workers`, in which 0 means all."""
    if workers is None:
        return 0
    if isinstance(workers, int) and workers < 1:
        raise ValueError(f"workers must be at least 1, or None for all CPUs; got {workers}")
    return min(integer("workers", workers, 1), 4096)
