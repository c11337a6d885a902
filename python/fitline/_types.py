"""Type names that the modules share."""

from typing import Any, Literal

import numpy as np

type Array = np.ndarray[Any, np.dtype[Any]]
type Floats = np.ndarray[Any, np.dtype[np.float64]]

# An array, a list, a pandas or Polars object, a tensor: no protocol covers them all.
type ArrayLike = Any

# A float, an int or a Status for one fit, and an array of them for many. Which it is depends on
# the shape of the data, which a type checker cannot see, and a union would reject both uses.
type Real = Any
type Count = Any
type StatusCode = Any

type NanPolicy = Literal["raise", "omit", "propagate"]
type Method = Literal[
    "y_on_x", "x_on_y", "orthogonal", "deming", "reduced_major_axis", "weighted_deming"
]
type Loss = Literal["tukey", "huber", "cauchy", "l1", "l12", "fair", "welsch"]

# Nullable 64-bit integers keep all their digits as int64, with the lowest value for "missing".
# This dtype tells the core so.
NULLABLE_INTEGERS = np.dtype([("integer_or_missing", np.int64)])
MISSING = -(2**63)
