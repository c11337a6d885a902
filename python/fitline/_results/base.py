"""What all results share: records from the core, indexing, pickling and printing."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from .. import _core
from .._input.columns import Data
from .._input.labels import owners_by_key, owners_of
from .._input.selections import Neighbors, Rolling, Segments
from .._types import Array, Count, Floats, Real, StatusCode
from .status import Status, report

FORMAT_VERSION = 1
STATUS_CODES = 16  # column 0 of a record is count * STATUS_CODES + status

_Result = TypeVar("_Result", bound="Result")


class Query:
    """The core's `Query`. Plain integers, since looking up an enum member would show."""

    DISTANCE, COORDINATE, PROJECT, AT, ENDPOINTS, PREDICT, RESIDUAL, BAND, WEIGHTED_BAND = range(9)
    SCALARS = (DISTANCE, COORDINATE, PREDICT, RESIDUAL)  # the others give `dims` numbers a row


def plain(value: Any) -> Real:
    """A Python float for one fit, and the array for many."""
    return value if value.ndim else float(value)


def figure(compute: Callable[[_Result], Any]) -> Callable[[_Result], Real]:
    """For derived figures: one that is undefined or too large is NaN or inf, with no warning."""

    @functools.wraps(compute)
    def read(self: _Result) -> Real:
        with np.errstate(all="ignore"):
            return plain(compute(self))

    return read


def check_format(state: dict[str, Any]) -> None:
    if state["format"] > FORMAT_VERSION:
        raise ValueError(
            f"this pickle has format {state['format']}, from a later fitline; upgrade to read it"
        )


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


class Result(_core.Stored):
    """One fit, or many along the leading axes of `_records`."""

    __slots__ = ()

    _SHOWN: ClassVar[tuple[str, ...]]  # by repr
    _TABULATED: ClassVar[tuple[str, ...]]  # by to_dict

    def __init__(self) -> None:
        raise TypeError(
            f"a {type(self).__name__} is the result of a fit, and cannot be built directly"
        )

    @classmethod
    def _of(cls, records: Floats, keys: Any = None) -> Self:
        self = cls.__new__(cls)
        self._records = frozen(records)
        self._keys = frozen(keys) if isinstance(keys, np.ndarray) else keys
        return self

    def _reported(self) -> Self:
        """Raise or warn if this is a single fit that did not turn out well."""
        if self._records.ndim == 1 and self._records.item(0) % STATUS_CODES:
            report(self.status, self.count)
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the fits: () for one."""
        return tuple(self._records.shape[:-1])

    @property
    def keys(self) -> Any:
        """With `by=labels`, the label of each fit; else None."""
        return self._keys

    @property
    def count(self) -> Count:
        """The number of points in the fit."""
        if self._records.ndim == 1:
            return int(self._records.item(0)) // STATUS_CODES
        return self._records[..., 0].astype(np.int64) // STATUS_CODES

    @property
    def status(self) -> StatusCode:
        """How the fit turned out: a `Status`, or for many fits an array of their values."""
        if self._records.ndim == 1:
            return Status(int(self._records.item(0)) % STATUS_CODES)
        return self._records[..., 0].astype(np.int64).astype(np.uint8) & (STATUS_CODES - 1)

    def to_dict(self) -> dict[str, Array]:
        """Flat columns with a row for each fit, ready for a DataFrame."""
        columns = {}
        if self._keys is not None:
            tuple_key = isinstance(self._keys, tuple)
            columns["key"] = (
                np.fromiter([self._keys], object) if tuple_key else np.array(self._keys, ndmin=1)
            )
        for name in self._TABULATED:
            values = np.asarray(getattr(self, name))
            if values.shape == self.shape:
                columns[name] = values.flatten()
                continue
            for j in range(values.shape[-1]):
                suffix = j if name in ("spread", "direction_stderr") else "xyz"[j]
                columns[f"{name}_{suffix}"] = values[..., j].flatten()
        return columns

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if self._records.ndim == 1:
            raise TypeError("a single fit has no length, and cannot be indexed")
        return len(self._records)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: Any) -> Self:
        """The fits at a position, a slice, a mask or a list of positions."""
        len(self)
        if isinstance(index, str):
            raise TypeError(
                f"fits are indexed by position or mask, as in fits[fits.keys == {index!r}]"
            )
        index = index if isinstance(index, tuple) else (index,)
        index = tuple(np.asarray(i) if hasattr(i, "to_numpy") else i for i in index)
        records = self._records[(*index, slice(None))]
        part = self._of(
            records.copy() if records.ndim == 1 else records,
            None if self._keys is None else self._keys[index],
        )
        part._inherit(self, index)
        return part

    def _inherit(self, whole: Self, index: tuple[Any, ...]) -> None:
        """Take over what `whole` holds beside its records, for the fits at `index`."""

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, "records": self._records, "keys": self._keys}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        keys = state["keys"]
        self._records = frozen(np.asarray(state["records"], np.float64))
        self._keys = frozen(keys) if isinstance(keys, np.ndarray) else keys

    def __repr__(self) -> str:
        if self.shape:
            counts = np.bincount(self.status.ravel())
            tally = ", ".join(f"{n} {Status(code).name}" for code, n in enumerate(counts) if n)
            return (
                f"<{type(self).__name__}: fits of shape {self.shape}{', ' if tally else ''}{tally}>"
            )
        fields = ", ".join(f"{name}={_format(getattr(self, name))}" for name in self._SHOWN)
        return f"{type(self).__name__}({fields}, count={self.count}, status={self.status.name})"

    def _evaluate(
        self,
        query: int,
        dims: int,
        data: Data,
        by: Any,
        ticks: tuple[float, float, float] = (1.0, 1.0, 1.0),
    ) -> Floats:
        """The answers, with a leading shape of (*stack, rows), or (*fits, 2) for endpoints."""
        owners = None
        if by is not None:
            owners = self._owners(by, data)
        elif self.shape:
            try:
                stack = np.broadcast_shapes(self.shape, data.shape[:-1])
            except ValueError:
                raise ValueError(
                    f"the fits have shape {self.shape}, which does not broadcast against the stack "
                    f"of {data.names[0]}, of shape {data.shape[:-1]}"
                ) from None
            data = data._replace(shape=(*stack, data.shape[-1]))
        flat = _core.evaluate(query, self._records, dims, data, owners, ticks, 0)
        shape = data.shape
        if query == Query.ENDPOINTS:
            shape = (*(shape[:-1] if by is None else self.shape), 2)
        return flat.reshape(shape if query in Query.SCALARS else (*shape, dims))

    def _owners(self, by: Any, data: Data) -> Array:
        """The position of the fit that each row belongs to, or -1."""
        if len(self.shape) != 1 or len(data.shape) != 1:
            raise ValueError("by needs one set of rows, and fits that were made with by")
        if isinstance(by, Rolling | Neighbors):
            if data.shape != self.shape:
                raise ValueError(
                    f"{type(by).__name__} pairs each fit with one row, but there are "
                    f"{len(self)} fits "
                    f"and {data.shape[0]} rows"
                )
            return np.arange(len(self))
        if isinstance(by, Segments):
            by._plan(data)
            if len(by.offsets) - 1 != len(self):
                raise ValueError(
                    f"by has {len(by.offsets) - 1} segments, but there are {len(self)} fits"
                )
            return owners_of(by.offsets, None, data.shape[0])
        if self._keys is None:
            raise ValueError("by holds labels, but these fits were not made with labels")
        return owners_by_key(by, data.shape[0], self._keys)


def _format(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(map(_format, value.tolist()))}]"
    return f"{value:.10g}" if isinstance(value, float) else repr(value)
