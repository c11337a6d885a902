"""What all results share: fields from the core, indexing, pickling and printing."""

import itertools
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Final, Self

import numpy as np

from .. import _core
from .._core import Figure, Status
from .._input.columns import Data
from .._input.description import NOTHING, Description
from .._input.dimensions import for_each_fit
from .._input.reading import unwrap
from .._interop.xarray import to_dataset
from .._types import Array, Count, Floats, StatusCode
from .pickles import State, expect, reading, restore_records, state_of_records, upgraded
from .status import report

if TYPE_CHECKING:
    import xarray


def field(figure: Figure, doc: str | None = None) -> Any:
    """A property that the core computes, with no Python in between."""
    return property(_core.field_reader(figure), doc=doc)


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


class Result(_core.Stored):
    """One fit, or many along the leading axes of every field."""

    __slots__ = ()

    _KINDS: ClassVar[tuple[str, ...]]  # the core's names for what it may hold
    _SHOWN: ClassVar[tuple[str, ...]]  # by repr
    _TABULATED: ClassVar[tuple[str, ...]]  # by to_dict

    shape: Final[tuple[int, ...]] = vars(_core.Stored)["_shape"]
    count: Final[Count] = field(Figure.count, "The number of points in the fit.")
    status: Final[StatusCode] = field(
        Figure.status,
        "How the fit turned out: a `Status`, or for many fits an array of their values.",
    )
    centroid: Final[Floats] = field(
        Figure.centroid, "The weighted mean. A time is given in units of `per`."
    )

    def __init__(self) -> None:
        raise TypeError(
            f"a {type(self).__name__} is the result of a fit, and cannot be built directly"
        )

    @property
    def _about(self) -> Description:
        return self._description or NOTHING

    def _described(self, description: Description, keys: Any = None) -> Self:
        self._description = description
        self._keys = frozen(keys) if isinstance(keys, np.ndarray) else keys
        return self

    def _reported(self) -> Self:
        """Raise or warn if this is a single fit that did not turn out well."""
        if not self.shape and self.status:
            report(self.status, self.count)
        return self

    def _shape_beside(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The shape of a figure that takes an argument of that shape."""
        own = self.shape
        try:
            return own if not shape or shape == own else np.broadcast_shapes(own, shape)
        except ValueError:
            raise ValueError(
                f"the fits have shape {own}, which does not broadcast against {name}, "
                f"of shape {shape}"
            ) from None

    def _derived[T: Result](
        self, kind: type[T], figure: Figure, shape: tuple[int, ...], **arguments: Any
    ) -> T:
        """A figure that is a result itself, with the description and keys that still apply."""
        result = _core.derived(kind, self, figure, _core.compute(self, figure, shape, **arguments))
        if shape == self.shape:
            return result._described(self._about, self._keys)
        return result._described(self._about._replace(layout=None, keys=()))

    @property
    def keys(self) -> Any:
        """With `by=labels`, the label of each fit; for several keys, a structured array."""
        return self._keys

    def to_dict(self) -> dict[str, Array]:
        """Flat columns with a row for each fit, ready for a DataFrame."""
        figures = self._figures()
        return self._key_columns(figures) | {
            name: values.flatten() for name, values in figures.items()
        }

    def to_xarray(self) -> "xarray.Dataset":  # noqa: UP037, as inspect.signature evaluates it
        """The figures of `to_dict`, on the other dimensions and the coordinates of the input."""
        figures = self._figures()
        return to_dataset(figures, self.shape, self._about.layout, self._key_columns(figures))

    def _key_columns(self, taken: Container[str]) -> dict[str, Array]:
        keys = self._keys
        if keys is None:
            return {}
        column = np.fromiter([keys], object) if isinstance(keys, tuple) else np.array(keys, ndmin=1)
        columns = {name: column[name].copy() for name in column.dtype.names or ()} or {
            "key": column
        }
        return {f"key_{name}" if name in taken else name: c for name, c in columns.items()}

    def _figures(self) -> dict[str, Array]:
        columns = {}
        for name in self._TABULATED:
            values = np.asarray(getattr(self, name))
            if values.shape == self.shape:
                columns[name] = values
                continue
            if values.ndim == len(self.shape) + 2:  # a symmetric matrix
                for j, k in itertools.combinations_with_replacement(range(values.shape[-1]), 2):
                    columns[f"{name}_{'xyz'[j]}{'xyz'[k]}"] = values[..., j, k]
                continue
            for j in range(values.shape[-1]):
                suffix = j if name in ("spread", "direction_stderr") else "xyz"[j]
                columns[f"{name}_{suffix}"] = values[..., j]
        return columns

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single fit has no length, and cannot be indexed")
        return self.shape[0]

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
        about = self._about
        index = tuple(self._positions(i) if hasattr(i, "to_numpy") else i for i in index)
        part = _core.with_records(self, self._records[(*index, slice(None))])
        if about.layout is not None:
            about = about._replace(layout=about.layout.at(index))
        part._described(about, None if self._keys is None else self._keys[index])
        part._inherit(self, index)
        return part

    def _positions(self, index: Any) -> Array:
        reading = unwrap("the mask", index)
        if reading.values.dtype == bool:
            reading = for_each_fit(reading, self._about.layout, self._keys)
        return reading.values

    def _inherit(self, whole: Self, index: tuple[Any, ...]) -> None:
        """Take over what `whole` holds beside its records, for the fits at `index`."""

    def _owners(self, by: Any, data: Data) -> Array | None:
        """The position of each row's fit, where `by` is not the one that made the fits."""
        return None

    def __getstate__(self) -> State:
        return state_of_records(self) | {"keys": self._keys, "description": self._about.state()}

    def __setstate__(self, state: State) -> None:
        with reading(state):
            self._restore(upgraded(state, self._KINDS[0]))

    def _restore(self, state: State) -> None:
        expect(state["form"]["kind"] in self._KINDS, "it holds another kind of fit")
        about, form = Description.from_state(state["description"]), state["form"]
        expect((about.x.tick, about.x.per) == (form["tick"], form["per"]), "its x has two scales")
        restore_records(self, state)
        keys = state["keys"]
        expect(
            about.layout is None or len(about.layout.dims) == len(self.shape),
            "it lacks a name for each dimension",
        )
        expect(
            keys is None or not self.shape or keys.shape == self.shape,
            "it lacks a key for each fit",
        )
        self._described(about, keys)

    def __repr__(self) -> str:
        if self.shape:
            counts = np.bincount(self.status.ravel())
            tally = ", ".join(f"{n} {Status(code).name}" for code, n in enumerate(counts) if n)
            return (
                f"<{type(self).__name__}: fits of shape {self.shape}{', ' if tally else ''}{tally}>"
            )
        fields = ", ".join(f"{name}={_format(getattr(self, name))}" for name in self._SHOWN)
        return f"{type(self).__name__}({fields}, count={self.count}, status={self.status.name})"


def _format(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(map(_format, value.tolist()))}]"
    return f"{value:.10g}" if isinstance(value, float) else repr(value)
