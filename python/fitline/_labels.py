"""From a label for each row to groups of rows."""

from typing import NamedTuple

import numpy as np

from . import _core
from ._frames import column_codes, is_frame, library_of
from ._objects import is_missing, rounds_integers
from ._types import Array, ArrayLike


class Groups(NamedTuple):
    keys: Array  # the distinct labels, sorted
    offsets: Array  # group i is places offsets[i] to offsets[i + 1] of `order`
    order: Array | None  # row numbers; None if the rows are already in order

    def owners(self, rows: int) -> Array:
        """The group of each row, or -1."""
        owners = np.full(rows, -1)
        places = slice(self.offsets[0], self.offsets[-1]) if self.order is None else self.order
        owners[places] = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        return owners


def group(labels: ArrayLike, rows: int, workers: int) -> Groups:
    """Sort the rows by label, leaving out those whose label is missing."""
    codes, names, ordered = _encode(labels)
    if codes.shape != (rows,) or (names is not None and names.ndim != 1):
        raise ValueError(
            f"by must have one label for each of the {rows} rows, or be Segments, Rolling or "
            f"Neighbors; got shape {np.shape(labels)}. To group by several columns, join them into "
            "one first, as pandas' groupby(...).ngroup() does"
        )
    if names is None:
        offsets = _core.find_runs(codes, workers)
        if offsets is not None:
            return Groups(codes[offsets[:-1]], offsets, None)
        lowest, highest = int(codes.min()), int(codes.max())
        if highest - lowest < 2 * rows:
            groups = _sort(codes, lowest, highest - lowest + 1, workers)
            return groups._replace(keys=groups.keys.astype(codes.dtype) + codes.dtype.type(lowest))
        codes, names = _number(codes)

    present = np.flatnonzero(~_is_missing(names))
    try:
        keys, ranks = (
            (names, present) if ordered else np.unique(names[present], return_inverse=True)
        )
    except TypeError as error:
        raise TypeError(f"by has labels that cannot be sorted together: {error}") from None
    recode = np.full(len(names) + 1, -1)  # the last entry serves the code -1
    recode[present] = ranks
    codes = recode[codes]
    offsets = _core.find_runs(codes, workers)
    if offsets is not None and (rows == 0 or codes[0] >= 0):
        return Groups(keys[codes[offsets[:-1]]], offsets, None)
    groups = _sort(codes, 0, len(keys), workers)
    return groups._replace(keys=keys[groups.keys])


def _sort(codes: Array, lowest: int, span: int, workers: int) -> Groups:
    """Groups of the codes that occur within the span, keyed by code less `lowest`."""
    offsets, order = _core.sort_rows(codes, lowest % 2**64, span, workers)
    used = np.flatnonzero(offsets[1:] > offsets[:-1])
    return Groups(used, np.append(offsets[used], offsets[-1]), order[: offsets[-1]])


def _encode(labels: ArrayLike) -> tuple[Array, Array | None, bool]:
    """As `column_codes`, but integer labels are their own codes, and stand for None."""
    if library_of(labels) == "dask":
        raise TypeError("by cannot be a Dask array; call .compute() on it")
    if not is_frame(labels) and (encoded := column_codes(labels)) is not None:
        return encoded

    array = np.asarray(labels)
    if (isinstance(labels, list | tuple) and array.dtype.kind in "US") or rounds_integers(
        labels, array
    ):
        array = np.asarray(labels, dtype=object)  # or NumPy would turn a NaN into "nan"
    if array.ndim != 1:
        return array, None, False
    mask = getattr(labels, "mask", None) if isinstance(labels, np.ndarray) else None
    if array.dtype.kind in "iu" and array.dtype.isnative and mask is None:
        return array, None, False
    codes, names = _number(array)
    return codes if mask is None else np.where(mask, -1, codes), names, False


def _number(labels: Array) -> tuple[Array, Array]:
    if labels.dtype.kind not in "OT":
        codes, firsts = _core.number_items(labels)
        return codes, labels[firsts]
    items = labels.tolist()
    try:
        numbers = {label: code for code, label in enumerate(dict.fromkeys(items))}
    except TypeError as error:
        raise TypeError(f"by has labels that cannot be compared: {error}") from None
    codes = np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))
    return codes, np.fromiter(numbers, object, len(numbers))


def _is_missing(names: Array) -> Array:
    if names.dtype.kind == "O":
        return np.fromiter(map(is_missing, names), bool, len(names))
    return np.asarray(names != names)


def owners_by_key(labels: ArrayLike, rows: int, keys: Array) -> Array:
    """The position of each row's label among `keys`, or -1."""
    groups = group(labels, rows, 0)
    if np.array_equal(groups.keys, keys):
        return groups.owners(rows)
    position = {key: i for i, key in enumerate(keys)}
    recode = np.array([*(position.get(key, -1) for key in groups.keys), -1])
    if (
        recode.max() < 0
        and len(keys)
        and len(groups.keys)
        and type(keys[0]) is not type(groups.keys[0])
    ):
        raise TypeError(
            f"by has labels such as {groups.keys[0]!r}, but the fits have keys such as {keys[0]!r}"
        )
    return np.asarray(recode[groups.owners(rows)])
