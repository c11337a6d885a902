"""Checks of scalar options."""

import enum
import math
import numbers
from collections.abc import Mapping
from typing import Any, TypeVar

_Choice = TypeVar("_Choice")
_Member = TypeVar("_Member", bound=enum.Enum)


def choice(name: str, value: object, choices: Mapping[str, _Choice]) -> _Choice:
    """What the text `value` stands for."""
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def by_name(*members: _Member) -> dict[str, _Member]:
    """Members of one of the core's enums, as `choices`."""
    return {member.name: member for member in members}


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
    if type(value) is float and 0 < value < 1:
        return value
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
