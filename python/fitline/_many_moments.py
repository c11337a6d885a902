"""The moments of a stack, or of labelled groups, as a value that never changes."""

import functools
import math
from typing import NamedTuple

import numpy as np

from . import _core
from ._input.axes import Axis
from ._input.keys import Keys, unite
from ._input.request import Request
from ._results.pickles import State, expect


class Part(NamedTuple):
    table: _core.MomentsTable
    keys: Keys | None  # None for a stack
    points: int

    def plus(self, other: Part) -> Part:
        keys = own_places = other_places = None
        size = len(self.table.rows)
        if self.keys is not None and other.keys is not None:
            keys, own_places, other_places = unite(self.keys, other.keys)
            size = len(keys.values)
        return Part(
            self.table.plus(other.table, size, own_places, other_places),
            keys,
            self.points + other.points,
        )


class ManyMoments:
    """Each part has over twice the points of the next, which keeps the rounding at log n.

    Each also has its own keys, so a chunk costs by its own groups and not by all of them.
    """

    def __init__(self, parts: tuple[Part, ...], stack: tuple[int, ...] | None) -> None:
        self.parts, self.stack = parts, stack
        self.dims = parts[0].table.dims

    @classmethod
    def measure(cls, request: Request) -> ManyMoments:
        table = _core.measure_table(request, math.prod(request.shape))
        keys = None if request.keys is None else Keys(request.keys, request.data.description.keys)
        return cls(
            (Part(table, keys, math.prod(request.data.shape)),),
            request.shape if keys is None else None,
        )

    def plus(self, other: ManyMoments) -> ManyMoments:
        if self.dims != other.dims:
            raise ValueError(f"these Moments are of {self.dims}D points; got {other.dims}D points")
        if (own := self.parts[0].keys) is not None and (later := other.parts[0].keys) is not None:
            unite(
                Keys(own.values[:1], own.axes), Keys(later.values[:1], later.axes)
            )  # or refuse now
        kept: list[Part] = []
        for part in sorted(self.parts + other.parts, key=lambda part: -part.points):
            while kept and kept[-1].points <= 2 * part.points:
                part = kept.pop().plus(part)
            kept.append(part)
        return ManyMoments(tuple(kept), self.stack)

    @functools.cached_property
    def total(self) -> Part:
        return functools.reduce(lambda later, part: part.plus(later), reversed(self.parts))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.total.table.rows),) if self.stack is None else self.stack

    def state(self) -> State:
        parts = [
            {
                "rows": table.rows,
                "weighted": table.weighted,
                "keys": keys and keys.values,
                "axes": keys and [axis._asdict() for axis in keys.axes],
                "points": points,
            }
            for table, keys, points in self.parts
        ]
        return {"dims": self.dims, "stack": self.stack, "tables": parts}

    @classmethod
    def from_state(cls, state: State) -> ManyMoments:
        stack = None if state["stack"] is None else tuple(map(int, state["stack"]))
        parts = []
        for part in state["tables"]:
            rows = np.require(part["rows"], np.float64, ["C", "A"])
            keys = None
            if stack is None:
                keys = Keys(np.asarray(part["keys"]), tuple(Axis(**axis) for axis in part["axes"]))
            table = _core.MomentsTable(state["dims"], rows, bool(part["weighted"]))
            sets = len(keys.values) if keys else math.prod(stack or ())
            expect(
                rows.ndim == 2 and len(rows) == sets == len(table.counts()),
                "it lacks a row for each set",
            )
            parts.append(Part(table, keys, int(part["points"])))
        return cls(tuple(parts), stack)
