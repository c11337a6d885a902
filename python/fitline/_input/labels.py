"""From a label for each row to groups of rows."""

from typing import NamedTuple

import numpy as np

from .. import _core
from .._interop.frames import column_codes, is_frame, row_index
from .._interop.libraries import FRAME_LIBRARIES, library_of
from .._types import MISSING, NULLABLE_INTEGERS, Array, ArrayLike
from .axes import PLAIN, Axis, convert_exactly
from .columns import Data
from .objects import is_missing, is_time
from .reading import Reading, check_index, read, unwrap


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


def group(labels: ArrayLike, data: Data, workers: int) -> tuple[Groups, Axis]:
    """Sort the rows by label, leaving out those whose label is missing. Also the labels' axis."""
    reading, names, ordered = _encode(labels)
    codes = reading.values
    if codes.shape != data.shape or (names is not None and names.ndim != 1):
        raise ValueError(
            f"by must have one label for each of the {data.shape[-1]} rows, or be Segments, "
            f"Rolling or Neighbors; got shape {codes.shape}. To group by several columns, join "
            "them into one first, as pandas' groupby(...).ngroup() does"
        )
    for index in reading.indexes:
        check_index("by", index, data.names[0], data.row_index)
    if names is None:
        return _group_integers(codes, workers), reading.axis
    present = np.flatnonzero(~_is_missing(names))
    keys, ranks = (names[present], np.arange(len(present))) if ordered else _rank(names[present])
    recode = np.full(len(names) + 1, -1, np.int32 if len(names) < 2**31 else np.int64)
    recode[present] = ranks  # the last entry serves the code -1
    used, offsets, order = _group_integers(recode[codes], workers)
    start = int(len(used) > 0 and used[0] < 0)  # the rows with no label come first
    return Groups(keys[used[start:]], offsets[start:], order), reading.axis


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


def _encode(labels: ArrayLike) -> tuple[Reading, Array | None, bool]:
    """Codes, their labels and whether those are in order. Integers are their own codes."""
    kind = type(labels)
    if (
        library_of(kind) in FRAME_LIBRARIES
        and not is_frame(kind)
        and (coded := column_codes(labels))
    ):
        codes, names, ordered, zoned = coded
        axis = PLAIN if zoned is None else Axis(zoned=zoned)
        return Reading("by", codes, None, axis, (), (row_index(labels),)), names, ordered
    reading = Reading("by", labels) if kind is np.ndarray else unwrap("by", labels)
    array, mask = reading.values, reading.mask
    if not isinstance(array, np.ndarray):
        raise TypeError("by cannot be a Dask array; call .compute() on it")
    if isinstance(labels, list | tuple) and array.dtype.kind in "US":
        array = np.asarray(labels, dtype=object)  # or NumPy would turn a NaN into "nan"
    if array.ndim != 1 or (array.dtype.kind in "iu" and array.dtype.isnative and mask is None):
        return reading, None, False
    if array.dtype == NULLABLE_INTEGERS:
        array = array.view(np.int64)
        mask = array == MISSING
    codes, names = _number(array)
    return (
        reading._replace(values=codes if mask is None else np.where(mask, -1, codes)),
        names,
        False,
    )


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


def owners_by_key(labels: ArrayLike, data: Data, keys: Array, axis: Axis, workers: int) -> Array:
    """The position of each row's label among `keys`, which lie on `axis`, or -1."""
    groups, given_axis = group(labels, data, workers)
    owners = owners_of(groups.offsets, groups.order, data.shape[0])
    found = groups.keys
    if not len(keys) or not len(found):
        return np.full_like(owners, -1)
    if is_time(type(keys[0])) or axis.unit or given_axis.unit:
        own = read("the keys", Reading("the keys", keys, None, axis), times=True)
        given = read("by", Reading("by", found, None, given_axis), times=True)
        own.axis.check("by", given.axis, "the fits' keys")
        dtype = np.result_type(own.values, given.values)
        keys, found = (convert_exactly("by", reading.values, dtype) for reading in (own, given))
    if np.array_equal(found, keys):
        return owners
    position = {key: i for i, key in enumerate(keys)}
    recode = np.array([*(position.get(key, -1) for key in found), -1])
    if recode.max() < 0 and type(keys[0]) is not type(found[0]):
        raise TypeError(
            f"by has labels such as {found[0]!r}, but the fits have keys such as {keys[0]!r}"
        )
    return np.asarray(recode[owners])
