"""Matches the keys of two groupings: of a query with those of the fits, or of two Moments."""

from typing import NamedTuple

import numpy as np

from .._types import Array, ArrayLike
from .axes import PLAIN, Axis, convert_exactly
from .columns import Data
from .labels import group, owners_of, structured
from .objects import is_time
from .reading import Reading, read


class Keys(NamedTuple):
    values: Array
    axes: tuple[Axis, ...]  # as in a Description

    def columns(self) -> dict[str, Reading]:
        names = self.values.dtype.names or ("",)
        axes = self.axes or (PLAIN,) * len(names)
        return {
            name: Reading("by", self.values[name] if name else self.values, None, axis)
            for name, axis in zip(names, axes, strict=True)
        }


def unite(own: Keys, other: Keys) -> tuple[Keys, Array | None, Array | None]:
    """All the keys, and the places among them of each one's. None stands for the same places."""
    if not len(own.values) or not len(other.values):
        return own if len(own.values) else other, None, None
    if other.values.dtype.names and own.values.dtype == object:  # tuples
        other = Keys(np.fromiter(other.values.tolist(), object), ())
    mine, theirs = own.columns(), other.columns()
    if mine.keys() != theirs.keys():
        raise ValueError(
            f"by has the columns {[n for n in theirs if n]}, but the keys have "
            f"{[n for n in mine if n]}; pass labels of the same kind as before"
        )
    joined = {name: _join(column, theirs[name]) for name, column in mine.items()}
    axes = tuple(column.axis for column in joined.values())
    count = len(own.values)
    if all(
        np.array_equal(column.values[:count], column.values[count:]) for column in joined.values()
    ):
        return own, None, None
    both = (
        joined[""].values if "" in joined else structured({n: c.values for n, c in joined.items()})
    )
    (keys, offsets, order), _ = group(both, Data((), ("by",), both.shape), 1)
    places = owners_of(offsets, order, len(both))
    return Keys(keys, axes), places[:count], places[count:]


def owners_by_key(labels: ArrayLike, data: Data, keys: Keys, workers: int) -> Array:
    """The position of each row's label among `keys`, or -1."""
    (found, offsets, order), axes = group(labels, data, workers)
    owners = owners_of(offsets, order, data.shape[0])
    united, own_places, found_places = unite(keys, Keys(found, axes))
    if own_places is None:
        return owners if len(keys.values) else np.full_like(owners, -1)
    positions = np.full(len(united.values), -1)
    positions[own_places] = np.arange(len(own_places))
    return np.asarray(np.append(positions[found_places], -1)[owners])


def _join(own: Reading, other: Reading) -> Reading:
    """One column after the other, in a dtype that holds both."""
    a, b = own.values, other.values
    if is_time(type(a[0])) or is_time(type(b[0])) or own.axis.unit or other.axis.unit:
        own, other = (read("by", column, times=True) for column in (own, other))
        own.axis.check("by", other.axis, "the keys")
        if a.dtype != object or b.dtype != object:
            dtype = np.result_type(own.values, other.values)
            a, b = (convert_exactly("by", column.values, dtype) for column in (own, other))
    elif len({isinstance(key, str | bytes) for key in (a[0], b[0])}) > 1:
        raise TypeError(f"by has labels such as {b[0]!r}, but there are keys such as {a[0]!r}")
    rounds = a.dtype.kind in "iu" and b.dtype.kind in "iu" and np.result_type(a, b).kind == "f"
    return own._replace(values=np.concatenate([a, b], dtype=object if rounds else None))
