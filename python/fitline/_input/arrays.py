"""Whatever holds the user's numbers, as NumPy arrays that share its memory."""

import sys

import numpy as np

from .._interop.frames import FRAME_LIBRARIES, MISSING, NULLABLE_INTEGERS, column_values, library_of
from .._types import Array, ArrayLike
from .objects import from_objects, rounds_integers


def as_array(name: str, value: ArrayLike, *, times: bool = False) -> tuple[Array, Array | None]:
    """The real numbers (or, if allowed, times) in `value`, and its mask if it has one."""
    converted = type(value) is not np.ndarray
    array, mask = _convert(name, value) if converted else (value, None)
    if array.dtype.kind == "O":
        array, converted = (
            from_objects(name, array if mask is None else np.where(mask, np.array(None), array)),
            True,
        )
    kind = array.dtype.kind
    if (
        kind in "fiub"
        or (times and kind in "mM")
        or (converted and array.dtype == NULLABLE_INTEGERS)
    ):
        return array, mask
    cures = {
        "c": "pass its .real and .imag as two columns",
        "M": "only the x of regress, york and Moments can be times",
        "m": "divide it by a unit, such as numpy.timedelta64(1, 's')",
        "V": "pass its fields as separate columns",
    }
    what = {"c": "complex numbers", "U": "text", "S": "text", "T": "text"}.get(kind, "values")
    raise TypeError(
        f"{name} must hold real numbers; got {what} of dtype {array.dtype}: "
        + cures.get(kind, "convert it to numbers first")
    )


def as_floats(name: str, value: ArrayLike) -> Array:
    """A small argument as float64, with NaN where it is masked."""
    array, mask = as_array(name, value)
    return to_floats(array) if mask is None else np.where(mask, np.nan, to_floats(array))


def to_floats(array: Array) -> Array:
    """The values of `as_array` as float64. Times become their ticks, and missing ones NaN."""
    if array.dtype.kind not in "mMV":
        return np.asarray(array, np.float64, order="C")
    ticks = array.view(np.int64) if array.dtype.kind == "V" else array.astype(np.int64)
    return np.where(ticks == MISSING, np.nan, ticks)


def _convert(name: str, value: ArrayLike) -> tuple[Array, Array | None]:
    library = library_of(value)
    if library in FRAME_LIBRARIES:
        return column_values(name, value), None
    if library == "dask":
        raise TypeError(
            f"{name} is a Dask collection. Only the points and weights of fit and regress can "
            "be, as Dask arrays; call .compute() on it"
        )
    if library == "torch":
        value = value.detach()
    if isinstance(value, np.ndarray):
        mask = getattr(value, "mask", None)
        masks = isinstance(mask, np.ndarray) or mask is np.True_
        return np.asarray(value), np.asarray(mask) if masks else None
    try:
        if _has_mask(value):
            masked = np.ma.asarray(value)
            return np.asarray(masked.data), None if masked.mask is np.ma.nomask else np.asarray(
                masked.mask
            )
        array = np.asarray(value)
        return np.asarray(value, object) if rounds_integers(value, array) else array, None
    except ValueError as error:
        raise ValueError(
            f"{name} is not a rectangular array; for sets of unequal length, concatenate them "
            "and pass by=Segments(offsets)"
        ) from error


def _has_mask(value: object) -> bool:
    if "numpy.ma" not in sys.modules:  # then nothing can be masked, and its import is slow
        return False
    items = value if isinstance(value, list | tuple) else [value]
    return any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, items)))
