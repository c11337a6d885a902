"""Arguments with named dimensions are aligned by name, and their indexes must agree."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .reading import Reading, check_index


class Layout(NamedTuple):
    """The names of the dimensions of many fits, and (dims, values, attrs) of their coordinates."""

    dims: tuple[Any, ...]
    coords: Mapping[Any, tuple[tuple[Any, ...], Array, dict[Any, Any]]]
    levels: tuple[tuple[Any, tuple[Any, ...]], ...] = ()  # (dim, names) of each MultiIndex

    def labels(self, dim: Any) -> Array | None:
        return self.coords[dim][1] if dim in self.coords else None

    def without_last(self) -> Layout:
        last = self.dims[-1:]
        coords = {
            name: coord for name, coord in self.coords.items() if not set(last) & set(coord[0])
        }
        return Layout(self.dims[:-1], coords, tuple(own for own in self.levels if own[:1] != last))

    def at(self, index: tuple[Any, ...]) -> Layout | None:
        """That of fits[index]. None where NumPy's indexing mixes the dimensions."""
        if len(self.dims) > 1 and not all(isinstance(i, int | np.integer | slice) for i in index):
            return None
        if len(index) > len(self.dims) or any(i is None or np.ndim(i) > 1 for i in index):
            return None
        chosen = dict(zip(self.dims, index, strict=False))

        def kept(dims: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(d for d in dims if not isinstance(chosen.get(d), int | np.integer))

        coords = {
            name: (kept(dims), values[tuple(chosen.get(d, slice(None)) for d in dims)], attrs)
            for name, (dims, values, attrs) in self.coords.items()
        }
        levels = tuple(level for level in self.levels if kept(level[:1]))
        return Layout(kept(self.dims), coords, levels)


def in_order(reading: Reading, dims: Sequence[Any]) -> Reading:
    """With a dimension for each of `dims`, of length 1 where it has none of that name."""
    own = reading.dims
    turn = [own.index(dim) for dim in dims if dim in own]
    spread = tuple(slice(None) if dim in own else None for dim in dims)
    indexes = dict(zip(own, reading.indexes, strict=False))
    turned = reading.reshaped(lambda array: array.transpose(turn)[spread])
    return turned._replace(indexes=tuple(map(indexes.get, dims)))


def check_indexes(readings: Sequence[Reading]) -> None:
    """For arguments whose dimensions pair up from the last, as in broadcasting."""
    known: dict[int, tuple[str, Any]] = {}
    for reading in readings:
        for position, index in enumerate(reversed(reading.indexes)):
            if index is not None:
                check_index(reading.name, index, *known.setdefault(position, (reading.name, index)))


def rows_last(readings: list[Reading], axis: Any) -> list[Reading]:
    """For arguments with no names, whose rows lie along that axis. A 1-D one runs along it."""
    ndim = max(reading.values.ndim for reading in readings)
    position = _position(axis, range(ndim), "the arrays have no names; pass a position")

    def turn(array: Array) -> Array:
        return np.moveaxis(array[(None,) * (ndim - array.ndim)], position, -1)

    return [r if r.values.ndim <= 1 else r.reshaped(turn) for r in readings]


def _position(axis: Any, dims: Sequence[Any], unknown: str) -> int:
    if isinstance(axis, bool) or not isinstance(axis, int | np.integer):
        raise ValueError(f"axis={axis!r} is not a dimension: {unknown}")
    if not -len(dims) <= axis < len(dims):
        raise ValueError(f"axis={axis} is out of range for data of {len(dims)} dimensions")
    return int(axis)


class Naming(NamedTuple):
    """The dimensions of aligned arguments, with the rows' last, and their coordinates."""

    dims: tuple[Any, ...]
    coords: Mapping[Any, Any]
    rows_axis: int  # where the rows lay in the fullest argument

    def layout(self, *, with_rows: bool = False) -> Layout:
        dims = self.dims if with_rows else self.dims[:-1]
        coords = {
            name: (coord.dims, coord.values.copy(), dict(coord.attrs))
            for name, coord in self.coords.items()
            if set(coord.dims) <= set(dims)
        }
        names = {
            dim: tuple(self.coords[dim].to_index().names)
            for dim in dims
            if dim in coords and coords[dim][1].dtype == object
        }
        return Layout(dims, coords, tuple(item for item in names.items() if len(item[1]) > 1))


def align(
    readings: list[Reading], leaders: int, axis: Any = -1, fits: Layout | None = None
) -> tuple[list[Reading], Naming]:
    """Arguments of which some have names, with the rows last.

    By default the first `leaders` say which dimension holds the rows. A query follows its `fits`.
    """
    fullest = max((reading.dims for reading in readings), key=len)
    stack = () if fits is None else fits.dims
    known = list(dict.fromkeys(dim for reading in readings for dim in reading.dims))
    rows_axis = -1
    if axis in known:
        rows = axis
    elif axis == -1:
        rows = _rows_dimension(readings[:leaders], readings, stack)
    elif len(fullest) == 1 and any(reading.values.ndim > 1 for reading in readings):
        readings, rows = rows_last(readings, axis), fullest[0]  # it counts the bare arrays' axes
        rows_axis = int(axis)
    else:
        rows = fullest[_position(axis, fullest, f"the data has {known}")]
    if rows in fullest[:-1]:
        rows_axis = fullest.index(rows)
    model = (*stack, rows) if fullest == (rows,) and rows not in stack else fullest
    named = [_with_dims(reading, model, rows) for reading in readings]
    others = dict.fromkeys(dim for r in (fullest, *(r.dims for r in named)) for dim in r)
    dims = (*(dim for dim in others if dim != rows and dim not in stack), *stack)

    lengths: dict[Any, int] = {}
    for reading in named:
        for dim, length in zip(reading.dims, reading.values.shape, strict=True):
            if lengths.setdefault(dim, length) != length:
                raise ValueError(
                    f"{reading.name} has length {length} along {dim!r}, but another argument has "
                    f"{lengths[dim]}; align them first"
                )
    aligned = [_along_rows(in_order(r, (*dims, rows)), lengths.get(rows, 1)) for r in named]
    if fits is not None:
        own = Reading("the fits", np.empty(0), indexes=(*map(fits.labels, stack), None))
        check_indexes([own, *aligned])
    coords = {name: coord for r in reversed(readings) for name, coord in r.coords.items()}
    return aligned, Naming((*dims, rows), coords, rows_axis)


def _rows_dimension(leaders: list[Reading], readings: list[Reading], stack: tuple[Any, ...]) -> Any:
    """None for a query that has one value for each fit."""
    for reading in leaders:
        if len(reading.dims) == 1 and reading.dims[0] not in stack:
            return reading.dims[0]
    free = {
        dim: length
        for reading in reversed(readings)
        for dim, length in zip(reading.dims, reading.values.shape, strict=False)
        if dim not in stack
    }
    if (bare := leaders[0]).values.ndim == 1 and not bare.dims:
        matches = [dim for dim, length in free.items() if length == len(bare.values)]
        if len(matches) > 1:
            raise ValueError(
                f"{bare.name} could run along any of the dimensions {matches}; pass "
                "axis= with the one that is meant"
            )
        if matches:
            return matches[0]
    return next((dim for r in readings for dim in reversed(r.dims) if dim in free), None)


def _with_dims(reading: Reading, model: tuple[Any, ...], rows: Any) -> Reading:
    """A bare array runs along the rows, or else is laid out as the dimensions of `model`."""
    ndim = reading.values.ndim
    if reading.dims or ndim == 0:
        return reading
    if ndim == 1:
        return reading._replace(dims=(rows,))
    free = (name for i in itertools.count() if (name := f"dim_{i}") not in model)
    unnamed = itertools.islice(free, max(ndim - len(model), 0))
    return reading._replace(dims=(*unnamed, *model)[-ndim:])


def _along_rows(reading: Reading, rows: int) -> Reading:
    if reading.values.shape[-1] == rows:
        return reading
    spread = reading.reshaped(lambda array: np.broadcast_to(array, (*array.shape[:-1], rows)))
    return spread._replace(indexes=reading.indexes)


def for_each_fit(reading: Reading, layout: Layout | None, labels: Any) -> Reading:
    """An argument with a value for each fit. `labels` are the fits' keys, or their rows' index."""
    if layout is not None and reading.dims:
        reading = in_order(
            reading, (*(d for d in reading.dims if d not in layout.dims), *layout.dims)
        )
        own = Reading("the fits", np.empty(0), indexes=tuple(map(layout.labels, layout.dims)))
        check_indexes([own, reading])
    elif len(reading.indexes) == 1 and np.ndim(labels) == 1:
        index = reading.indexes[0]
        # pandas' default index says nothing of keys.
        if type(index).__name__ != "RangeIndex" or (index.start, index.step) != (0, 1):
            check_index(reading.name, index, "the fits", labels)
    return reading
