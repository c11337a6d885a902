"""From a label for each row to groups of rows."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._interop.frames import column_codes, is_frame, library_of
from .._types import Array, ArrayLike
from .objects import is_missing, rounds_integers


class Groups(NamedTuple):
    keys: Array  # the distinct labels, sorted
    offsets: Array  # group i is places offsets[i] to offsets[i + 1] of `order`
    order: Array | None  # row numbers; None if the rows are already in order


def owners_of(offsets: Array, order: Array | None, rows: int) -> Array:
    """The group of each row, or -1."""
    owners = np.full(rows, -1)
    places = slice(offsets[0], offsets[-1])
    owners[places if order is None else order[places]] = np.repeat(
        np.arange(len(offsets) - 1), np.diff(offsets)
    )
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
        return _group_integers(codes, workers)
    present = np.flatnonzero(~_is_missing(names))
    keys, ranks = (names[present], np.arange(len(present))) if ordered else _rank(names[present])
    recode = np.full(len(names) + 1, -1, np.int32 if len(names) < 2**31 else np.int64)
    recode[present] = ranks  # the last entry serves the code -1
    used, offsets, order = _group_integers(recode[codes], workers)
    start = int(len(used) > 0 and used[0] < 0)  # the rows with no label come first
    return Groups(keys[used[start:]], offsets[start:], order)


def _group_integers(labels: Array, workers: int) -> Groups:
    found = _core.group_integers(labels, workers)
    if found is not None:
        return Groups(
            found["keys"].astype(labels.dtype, copy=False), found["offsets"], found["order"]
        )
    codes, names = _number(labels)  # sparse labels become dense ones
    keys, ranks = _rank(names)
    return _group_integers(ranks[codes], workers)._replace(keys=keys)


def _rank(names: Array) -> tuple[Array, Array]:
    """The distinct labels in order, and the place of each of `names` among them."""
    if names.dtype.kind != "O":
        return np.unique(names, return_inverse=True)
    try:  # objects are distinct already, and Python sorts them faster than NumPy
        order = np.array(sorted(range(len(names)), key=names.tolist().__getitem__), int)
    except TypeError as error:
        raise TypeError(f"by has labels that cannot be sorted together: {error}") from None
    return names[order], np.argsort(order)


def _encode(labels: ArrayLike) -> tuple[Array, Array | None, bool]:
    """As `column_codes`, but integer labels are their own codes, and stand for None."""
    if library_of(labels) == "dask":
        raise TypeError("by cannot be a Dask array; call .compute() on it")
    if (
        type(labels) is not np.ndarray
        and not is_frame(labels)
        and (encoded := column_codes(labels)) is not None
    ):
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
        numbered = _core.number_items(labels)
        return numbered["codes"], labels[numbered["firsts"]]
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


def owners_by_key(labels: ArrayLike, rows: int, keys: Array, workers: int) -> Array:
    """The position of each row's label among `keys`, or -1."""
    groups = group(labels, rows, workers)
    owners = owners_of(groups.offsets, groups.order, rows)
    if np.array_equal(groups.keys, keys):
        return owners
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
    return np.asarray(recode[owners])
