"""`toward`: which way a fitted direction points."""

import numpy as np

from .._types import ArrayLike, Floats
from .arrays import as_floats
from .request import Request, per_fit
from .selections import Kind


def check_toward(toward: ArrayLike, request: Request) -> Floats | None:
    """Vectors of shape (d,) or (fits, d), or None for "last". Call it before the work starts."""
    if isinstance(toward, str):
        if toward != "last":
            raise ValueError(f"toward must be a vector or 'last'; got {toward!r}")
        if request.plan.kind in (Kind.NEAREST, Kind.WITHIN, Kind.STORED):
            raise ValueError(
                "toward='last' needs points in order, which neighbourhoods, Moments and Dask "
                "arrays do not keep; pass a vector"
            )
        return None
    dims = len(request.data.columns)
    vectors = as_floats("toward", toward)
    if vectors.shape[-1:] != (dims,):
        raise ValueError(f"toward must be a vector of {dims} components; got shape {vectors.shape}")
    if not (np.isfinite(vectors).all() and vectors.any(axis=-1).all()):
        raise ValueError(f"toward must be finite and not zero; got {toward!r}")
    if vectors.ndim == 1:
        return vectors
    return np.stack([per_fit("toward", vectors[..., j], request.shape) for j in range(dims)], -1)
