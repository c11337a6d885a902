"""From a label for each row to groups of rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._interop.frames import column_codes, key_columns, row_index
from .._interop.libraries import FRAME_LIBRARIES, library_of
from .._types import MISSING, NULLABLE_INTEGERS, Array, ArrayLike
from .axes import PLAIN, Axis
from .columns import Data
from .objects import is_missing
from .reading import Reading, check_index, in_memory, unwrap
from .selections import Plan

_FEWEST_INTERLEAVED_ROWS = 1 << 17  # fewer stay in cache, however they are read


class Groups(NamedTuple):
    keys: Array  # the distinct labels, sorted; for several columns, a structured array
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


class _Coded(NamedTuple):
    codes: Array  # in the order of the labels, and -1 for a missing one
    keys: Array | None  # None where integers are their own codes

    def at(self, rows: Array) -> Array:
        return self.codes[rows] if self.keys is None else self.keys[self.codes[rows]]


def group(
    labels: ArrayLike, data: Data, workers: int, name: str = "by"
) -> tuple[Groups, tuple[Axis, ...]]:
    """Sort the rows by label, leaving out those whose label is missing. Also the labels' axes."""
    columns = _key_columns(labels)
    if not columns:
        coded, axes = _read_one(name, labels, data, workers)
        return _group_coded(coded, workers), axes
    names = [name if isinstance(name, str) else f"key_{j}" for j, (name, _) in enumerate(columns)]
    if len(set(names)) < len(names):
        raise ValueError(f"{name} has several columns of one name, {names}; rename them")
    parts, axes = zip(*(_read(name, column, data, workers) for _, column in columns), strict=True)
    return _group_several(names, parts, workers), axes


def plan_for(
    labels: ArrayLike, data: Data, workers: int, needs_rows: bool
) -> tuple[Plan, Array, tuple[Axis, ...]]:
    """With the keys and their axes. Unless a fit `needs_rows`, they may be left unsorted."""
    if needs_rows or data.shape[-1] < _FEWEST_INTERLEAVED_ROWS or _key_columns(labels):
        groups, axes = group(labels, data, workers)
    else:
        coded, axes = _read_one("by", labels, data, workers)
        if (used := _core.interleaved_keys(coded.codes, workers)) is not None:
            used = used if coded.keys is None else used[used >= 0]
            keys = used.astype(coded.codes.dtype) if coded.keys is None else coded.keys[used]
            return Plan(_core.Route.labels, len(keys), indices=coded.codes, keys=used), keys, axes
        groups = _group_coded(coded, workers)
    keys, offsets, order = groups
    return Plan(_core.Route.segments, len(keys), offsets, order), keys, axes


def _key_columns(labels: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(labels, np.ndarray) and labels.dtype.names:
        return [(field, labels[field]) for field in labels.dtype.names]
    is_frame = type(labels) is not np.ndarray and library_of(type(labels)) in FRAME_LIBRARIES
    return key_columns(labels) if is_frame else None


def _read_one(
    name: str, labels: ArrayLike, data: Data, workers: int
) -> tuple[_Coded, tuple[Axis, ...]]:
    coded, axis = _read(name, labels, data, workers)
    return coded, () if axis is PLAIN else (axis,)


def _read(name: str, labels: ArrayLike, data: Data, workers: int) -> tuple[_Coded, Axis]:
    reading, names, ordered = _encode(name, labels, workers)
    codes = reading.values
    if codes.shape != data.shape[-1:] or (names is not None and names.ndim != 1):
        raise ValueError(
            f"{name} must have one label for each of the {data.shape[-1]} rows; got shape "
            f"{codes.shape}. For several keys, pass a frame or a structured array"
        )
    for index in reading.indexes:
        check_index(name, index, data.names[0], data.row_index)
    if names is None:
        return _Coded(codes, None), reading.axis
    present = np.flatnonzero(~_is_missing(names))
    if ordered and len(present) == len(names):
        return _Coded(codes, names), reading.axis
    keys, ranks = (names[present], np.arange(len(present))) if ordered else _rank(names[present])
    recode = np.full(len(names) + 1, -1, np.int32 if len(names) < 2**31 else np.int64)
    recode[present] = ranks  # the last entry serves the code -1
    return _Coded(recode.take(codes), keys), reading.axis


def _group_coded(coded: _Coded, workers: int) -> Groups:
    used, offsets, order = groups = _group_integers(coded.codes, workers)
    if coded.keys is None:
        return groups
    start = int(len(used) > 0 and used[0] < 0)  # the rows with no label come first
    return Groups(coded.keys[used[start:]], offsets[start:], order)


def _group_several(names: list[str], parts: Sequence[_Coded], workers: int) -> Groups:
    """Each row's codes are the digits of one number."""
    rows = len(parts[0].codes)
    number, size, missing = np.zeros(rows, np.int32), 1, None
    for part in parts if rows else ():
        digits, low, high = part.codes, int(part.codes.min()), int(part.codes.max())
        if part.keys is not None and low < 0:
            missing = digits < 0 if missing is None else missing | (digits < 0)
        if high - low > 2 * rows or not -(2**31) <= low <= high < 2**31:
            digits, low, high = _dense(digits, workers)
        if size * (high - low + 1) >= 2**62:
            number, _, last = _dense(number, workers)
            size = last + 1
        size *= high - low + 1
        number = number.astype(np.int32 if size < 2**31 else np.int64, copy=False)
        number *= high - low + 1
        np.add(number, digits, out=number, casting="unsafe")
        number -= low
    if missing is not None:
        number[missing] = -1
    used, offsets, order = _group_integers(number, workers)
    offsets = offsets[int(len(used) > 0 and used[0] < 0) :]
    firsts = offsets[:-1] if order is None else order[offsets[:-1]]
    return Groups(
        structured({name: part.at(firsts) for name, part in zip(names, parts, strict=True)}),
        offsets,
        order,
    )


def structured(columns: dict[str, Array]) -> Array:
    rows = len(next(iter(columns.values())))
    table = np.empty(rows, [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return table


def _dense(integers: Array, workers: int) -> tuple[Array, int, int]:
    """Their ranks, and the least and greatest of those."""
    keys, offsets, order = _group_integers(integers, workers)
    return owners_of(offsets, order, len(integers)), 0, len(keys) - 1


def _group_integers(labels: Array, workers: int) -> Groups:
    found = _core.group_integers(labels, workers)
    if found is not None:
        return Groups(
            found["keys"].astype(labels.dtype, copy=False), found["offsets"], found["order"]
        )
    codes, names = _number(labels, workers)  # sparse labels become dense ones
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


def _encode(name: str, labels: Any, workers: int) -> tuple[Reading, Array | None, bool]:
    """Codes, their labels and whether those are in order. Integers are their own codes."""
    kind = type(labels)
    if library_of(kind) in FRAME_LIBRARIES and (coded := column_codes(labels, workers)):
        codes, names, ordered, zoned = coded
        axis = PLAIN if zoned is None else Axis(zoned=zoned)
        return Reading(name, codes, None, axis, (), (row_index(labels),)), names, ordered
    reading = Reading(name, labels) if kind is np.ndarray else in_memory(unwrap(name, labels))
    array, mask = reading.values, reading.mask
    if isinstance(labels, list | tuple) and array.dtype.kind in "US":
        array = np.asarray(labels, dtype=object)  # or NumPy would turn a NaN into "nan"
    if array.ndim != 1 or (array.dtype.kind in "iu" and array.dtype.isnative and mask is None):
        return reading, None, False
    if array.dtype == NULLABLE_INTEGERS:
        array = array.view(np.int64)
        mask = array == MISSING
    codes, names = _number(array, workers)
    return (
        reading._replace(values=codes if mask is None else np.where(mask, -1, codes)),
        names,
        False,
    )


def _number(labels: Array, workers: int) -> tuple[Array, Array]:
    if labels.dtype.kind not in "OT":
        numbered = _core.number_items(labels, workers)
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
