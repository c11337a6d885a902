"""Per-point methods: which fit each row belongs to, and the core's answer for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._input.columns import Data, Points, gather
from .._input.keys import Keys, owners_by_key
from .._input.labels import owners_of
from .._input.options import worker_count
from .._input.reading import Reading
from .._input.rolling import Rolling
from .._input.selections import Neighbors, Segments
from .._types import Array, Floats, Real
from .base import Result


def axis_as_fitted(fits: Result, readings: Sequence[Reading]) -> int:
    """The `axis` of the fit, for arrays that are laid out as its data was. Else the last."""
    axis = fits._about.rows_axis
    if axis == -1:
        return -1
    shape = max((reading.values.shape for reading in readings), key=len)
    # Names outrank positions, unless all they name is the rows.
    stack_dims = set(fits._about.layout.dims[: len(shape) - 1] if fits._about.layout else ())
    named = any(len(r.dims) > 1 or stack_dims.intersection(r.dims) for r in readings)
    if named or len(shape) < 2 or not -len(shape) <= axis < len(shape):
        return -1
    stack = tuple(np.delete(shape, axis))
    return axis if fits.shape in (stack, (*stack, shape[axis])) else -1


def query_data(fits: Result, points: Points, weights: Sequence[Reading] = ()) -> tuple[Data, bool]:
    """The rows that a method is asked about, and whether they are one lone point for each fit."""
    layout, readings = fits._about.layout, points.coordinates
    stack = () if layout is None else layout.dims
    lone = all(r.values.ndim == 0 or (r.dims and set(r.dims) <= set(stack)) for r in readings)
    if lone:
        readings = [r if r.dims else r.reshaped(np.atleast_1d) for r in readings]
    data = gather(
        Points(readings),
        others=weights,
        axis=axis_as_fitted(fits, [*readings, *weights]),
        fits=layout,
    )
    if weights:  # the core takes them as one more coordinate
        data = data._replace(
            coordinates=(*data.coordinates, *data.others.values()),
            names=(*data.names, *data.others),
        )
    return data, lone


def answer_rows(
    fits: Result,
    query: _core.Query,
    data: Data,
    by: Any,
    workers: int | None = None,
    *,
    quantile: Real = None,
    tick: float = 0.0,
    replicates: int = 1,
) -> Floats:
    """The answers, with a leading shape of (*stack, rows), or (*fits, 2) for endpoints."""
    threads = worker_count(workers)
    if isinstance(by, Rolling) and (
        len(fits.shape) > 1 or (data.naming and data.naming.dims[-1] is None)
    ):
        return _answer_windows(
            fits, query, data, threads, quantile=quantile, tick=tick, replicates=replicates
        )
    owners = None if by is None else owners_for(fits, by, data, threads)
    if by is None and fits.shape:
        stack = fits._shape_beside(f"the stack of {data.names[0]}", data.shape[:-1])
        data = data._replace(shape=(*stack, data.shape[-1]))
    quantile = None if quantile is None else np.asarray(quantile)
    return _core.answer(
        fits,
        query,
        data,
        owners=owners,
        quantile=quantile,
        tick=tick,
        workers=threads,
        replicates=replicates,
    )


def _answer_windows(
    fits: Result, query: _core.Query, data: Data, workers: int, **options: Any
) -> Floats:
    """Each row is the one row of its own fit. Named dimensions have arranged that already."""
    if data.naming and data.naming.dims[-1] is None:
        return answer_rows(fits, query, data, None, workers or None, **options)
    coordinates, masks = (
        [array[..., None] for array in arrays] for arrays in (data.coordinates, data.masks)
    )
    paired = Data(tuple(coordinates), data.names, (*data.shape, 1), masks=tuple(masks))
    answers = answer_rows(fits, query, paired, None, workers or None, **options)
    return answers if query is _core.Query.endpoints else answers.squeeze(len(fits.shape))


def first_row(answers: Floats, vectors: bool) -> Any:
    """For a lone point, which was asked about as one row."""
    answer = answers[..., 0, :] if vectors else answers[..., 0]
    return answer if answer.ndim else float(answer)


def owners_for(fits: Result, by: Any, data: Data, workers: int = 0) -> Array:
    """The position of the fit that each row belongs to, or -1."""
    if len(fits.shape) != 1 or len(data.shape) != 1:
        raise ValueError("by needs one set of rows, and fits that were made with by")
    if (owners := fits._owners(by, data)) is not None:
        return owners
    if isinstance(by, Rolling | Neighbors):
        if data.shape != fits.shape:
            raise ValueError(
                f"{type(by).__name__} pairs each fit with one row, but there are "
                f"{len(fits)} fits "
                f"and {data.shape[0]} rows"
            )
        return np.arange(len(fits))
    if isinstance(by, Segments):
        by._plan(data, workers)
        if len(by.offsets) - 1 != len(fits):
            raise ValueError(
                f"by has {len(by.offsets) - 1} segments, but there are {len(fits)} fits"
            )
        return owners_of(by.offsets, None, data.shape[0])
    if fits._keys is None:
        raise ValueError("by holds labels, but these fits were not made with labels")
    return owners_by_key(by, data, Keys(fits._keys, fits._about.keys), workers)
