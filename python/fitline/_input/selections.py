"""The values of `by=` that are not labels."""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._core import Route
from .._types import Array, ArrayLike
from .axes import PLAIN
from .columns import Data, gather, read_points
from .options import integer, positive
from .reading import one_axis, read


class Plan(NamedTuple):
    """One of the core's selections, with the fields that its route uses."""

    route: Route
    fits: int
    offsets: Array | None = None
    indices: Array | None = None
    window: int = 0
    min_count: int = 0
    k: int = 0
    radius: float | None = None
    at: Data | None = None
    center: bool = False
    on: Array | None = None
    extra_span: float = 0.0
    keys: Array | None = None

    @property
    def fit_for_each_row(self) -> bool:
        return self.route >= Route.rolling and self.at is None


class Selection:
    """Its fields are checked together when it is made, so they cannot be changed."""

    __slots__ = ()

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")

    __delattr__ = __setattr__

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        type(self).__init__(self, **state[1])

    def _plan(self, data: Data, workers: int) -> Plan:
        raise NotImplementedError


class Segments(Selection):
    """Fit i takes rows `offsets[i]` up to `offsets[i + 1]`: m + 1 offsets give m fits."""

    __module__ = "fitline"
    __slots__ = ("offsets",)
    offsets: Array

    def __init__(self, offsets: ArrayLike) -> None:
        self._set(offsets=_checked_offsets(offsets))

    def __repr__(self) -> str:
        return f"Segments({self.offsets!r})"

    def _plan(self, data: Data, workers: int) -> Plan:
        _check_end(self.offsets, data.shape[-1], "rows")
        return Plan(Route.segments, len(self.offsets) - 1, offsets=self.offsets)


class Neighbors(Selection):
    """One fit for each point, to its neighbours. A point is its own neighbour.

    Give `k`, `radius` or both, or else `indices`.

    Parameters
    ----------
    k
        Take the k nearest points.
    radius
        Take the points at this distance or less. With `k`, take the k nearest of those.
    indices
        Take these rows: an (m, k) array, or a flat one that `offsets` divides. A row of the
        array may be padded at its end with -1, or with the number of points.
    at
        With `k` or `radius`: fit at these (m, d) places instead of at the points.
    """

    __module__ = "fitline"
    __slots__ = ("at", "indices", "k", "offsets", "radius")
    at: ArrayLike
    indices: Array | None
    k: int | None
    offsets: Array | None
    radius: Any

    def __init__(
        self,
        k: int | None = None,
        *,
        radius: float | None = None,
        indices: ArrayLike = None,
        offsets: ArrayLike = None,
        at: ArrayLike = None,
    ) -> None:
        if (k is None and radius is None) == (indices is None):
            raise ValueError("Neighbors takes k, radius or both, or else indices")
        if indices is None and offsets is not None:
            raise ValueError("offsets divides indices, and has no meaning with k or radius")
        if indices is not None and at is not None:
            raise ValueError("at has no meaning with indices, which already name the neighbours")
        if radius is not None:  # one with a unit is kept as it is, for the points to be checked by
            axis = read("radius", radius).axis
            length = positive("radius", radius, axis)
            radius = radius if axis.unit else length
        self._set(
            k=None if k is None else integer("k", k, 1),
            radius=radius,
            indices=None if indices is None else _integers("indices", indices),
            offsets=None if offsets is None else _checked_offsets(offsets),
            at=at,
        )
        if self.indices is not None and self.indices.ndim != (2 if offsets is None else 1):
            raise ValueError(
                "indices must have shape (m, k), or be flat and come with offsets; "
                f"got shape {self.indices.shape}"
            )
        if self.indices is not None and self.offsets is not None:
            _check_end(self.offsets, len(self.indices), "indices")

    def __repr__(self) -> str:
        given = (
            name
            for name in ("k", "radius", "indices", "offsets", "at")
            if getattr(self, name) is not None
        )
        return f"Neighbors({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"

    def _plan(self, data: Data, workers: int) -> Plan:
        if self.offsets is not None:
            return Plan(
                Route.segments, len(self.offsets) - 1, offsets=self.offsets, indices=self.indices
            )
        if self.indices is not None:
            return Plan(Route.lists, len(self.indices), indices=self.indices)
        at = None if self.at is None else self._queries(data)
        fits = (at or data).shape[-1]
        radius = (
            None if self.radius is None else positive("radius", self.radius, data.description.x)
        )
        route = Route.within if self.k is None else Route.nearest
        return Plan(route, fits, k=self.k or 0, radius=radius, at=at)

    def _queries(self, data: Data) -> Data:
        points, dims = read_points(self.at, name="at", lone=True), len(data.coordinates)
        shape = (*points.coordinates[0].values.shape, len(points.coordinates))
        if len(shape) > 2 or shape[-1] != dims:
            raise ValueError(f"at must have shape (m, {dims}), like the points; got {shape}")
        data.description.check_names("at", points.names)
        data.description.x.check("at", one_axis(points.coordinates), "the data")
        rows = [reading.reshaped(np.atleast_1d) for reading in points.coordinates]
        return gather(points._replace(coordinates=rows))._replace(nan_policy=data.nan_policy)


def _integers(name: str, value: ArrayLike) -> Array:
    """A read-only integer array of a type that the core indexes with."""
    nested = isinstance(value, list | tuple) or (
        getattr(value, "dtype", None) == np.dtype(object) and np.ndim(value) == 1
    )
    if (
        nested
        and len(value)
        and isinstance(next(iter(value)), list | tuple | np.ndarray)
        and (isinstance(value, np.ndarray) or len(set(map(np.size, value))) > 1)
    ):
        raise ValueError(
            f"{name} holds lists of unequal length; pad them with -1, or concatenate them, and "
            "pass offsets"
        )
    _, array, mask, axis, *_ = read(name, value)
    PLAIN.check(name, axis, "a row's number")
    if array.dtype.kind == "V":
        array = array.view(np.int64)  # a missing value is then out of range
    if array.size > 0 and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers; got dtype {array.dtype}")
    if mask is not None and mask.any():
        raise ValueError(f"{name} must not have masked values")
    usable = array.dtype.kind in "iu" and array.itemsize >= 4 and array.dtype.isnative
    integers = array.view() if usable else array.astype(np.int64)
    integers.flags.writeable = False
    return integers


def _checked_offsets(value: ArrayLike) -> Array:
    offsets = _integers("offsets", value).astype(np.int64)
    if offsets.ndim != 1 or offsets.size == 0:
        raise ValueError(f"offsets must have shape (m + 1,) for m fits; got {offsets.shape}")
    if offsets[0] < 0:
        raise ValueError(f"offsets must not be negative; got {offsets[0]}")
    if (falls := np.flatnonzero(offsets[1:] < offsets[:-1])).size > 0:
        i = falls[0]
        raise ValueError(
            f"offsets must be in order, but offsets[{i + 1}] = {offsets[i + 1]} "
            f"follows {offsets[i]}"
        )
    offsets.flags.writeable = False
    return offsets


def _check_end(offsets: Array, count: int, what: str) -> None:
    if offsets[-1] > count:
        raise ValueError(
            f"offsets is out of range: it ends at {offsets[-1]}, but there are {count} {what}"
        )
