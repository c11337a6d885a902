"""What a `Moments` holds: a value that never changes, so that a reader needs no lock."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._input.axes import PLAIN, convert_exactly, time_axis
from ._input.columns import Data
from ._input.description import NOTHING, Description
from ._input.pins import Pins, pins_for
from ._input.request import make_request
from ._input.selections import Selection
from ._many_moments import ManyMoments
from ._results.pickles import State, expect
from ._types import Array, ArrayLike


class Summary(NamedTuple):
    moments: _core.Moments | ManyMoments
    time_dtype: str | None = None
    about: Description = NOTHING

    @property
    def x_dtype(self) -> np.dtype[Any]:
        return np.dtype(self.time_dtype or np.float64)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.moments.shape if isinstance(self.moments, ManyMoments) else ()

    @property
    def keys(self) -> Array | None:
        keys = self.moments.total.keys if isinstance(self.moments, ManyMoments) else None
        return keys and keys.values

    def of_chunk(self, data: Data, by: Any, workers: int) -> Summary:
        """That of the data alone, with times in this one's resolution."""
        about, (x, *rest) = data.description, data.coordinates
        if self.time_dtype and x.dtype != self.x_dtype and about.x.kind == self.x_dtype.kind:
            x = convert_exactly("x", x, self.x_dtype)
            data = data._replace(coordinates=(x, *rest))
        time_dtype = x.dtype.name if about.x.kind else None
        if by is None and len(data.shape) == 1:
            return Summary(_core.measure(data, workers), time_dtype, about)
        if isinstance(by, Selection):
            raise TypeError(
                f"Moments are added by key, so by must be labels; got {type(by).__name__}"
            )
        if self.shape and data.shape == (*self.shape, 1):  # one more row, not a column vector
            data = data._replace(description=about._replace(rows_axis=len(self.shape)))
        request = make_request(data, by, workers or None, needs_rows=False)
        return Summary(ManyMoments.measure(request), time_dtype, request.data.description)

    def plus(self, other: Summary) -> Summary:
        own, later = self.moments, other.moments
        if not (own.dims and later.dims):
            return self if own.dims else other
        total: _core.Moments | ManyMoments
        if (
            isinstance(own, ManyMoments)
            and isinstance(later, ManyMoments)
            and own.stack == later.stack
        ):
            total = own.plus(later)
        elif isinstance(own, ManyMoments) or isinstance(later, ManyMoments):
            raise ValueError(f"these Moments are of {self._sets()}; got {other._sets()}")
        else:
            total = own.plus(later)
        if other.time_dtype != self.time_dtype:
            raise TypeError(
                f"these Moments have {self.time_dtype or 'numbers'} as x; got "
                f"{other.time_dtype or 'numbers'}: convert the chunks to one dtype"
            )
        return Summary(total, self.time_dtype, self.about.joined(other.about))

    def description(self) -> Description:
        """Of the fits to it."""
        keys = self.moments.total.keys if isinstance(self.moments, ManyMoments) else None
        return self.about if keys is None else self.about._replace(keys=keys.axes)

    def pins(self, through: ArrayLike, toward: ArrayLike) -> Pins:
        dims = self.moments.dims
        like = (np.empty(0, self.x_dtype), *[np.empty(0)] * (dims - 1))
        outline = Data(like, ("x", "y", "z")[:dims], (0,), description=self.about)
        return pins_for(outline, self.shape, self.keys, through, toward)

    def state(self) -> State:
        moments = self.moments
        state = {"time_dtype": self.time_dtype, "description": self.about.state()}
        if isinstance(moments, ManyMoments):
            return state | moments.state()
        return state | {"dims": moments.dims, "parts": moments.save(), "weighted": moments.weighted}

    @classmethod
    def from_state(cls, state: State) -> Summary:
        dtype, about = state["time_dtype"], Description.from_state(state["description"])
        x = PLAIN if dtype is None else time_axis(np.dtype(dtype))
        expect(about.x[:3] == x[:3], "its x has no valid axis")
        if "tables" in state:
            return cls(ManyMoments.from_state(state), dtype, about)
        return cls(
            _core.Moments(state["dims"], state["parts"], bool(state["weighted"])), dtype, about
        )

    def _sets(self) -> str:
        if not isinstance(self.moments, ManyMoments):
            return "one set of points"
        stack = self.moments.stack
        return "labelled groups" if stack is None else f"a stack of shape {stack}"


EMPTY = Summary(_core.Moments(dims=0, parts=[], weighted=False))
