"""The errors of points in 2D or 3D, as columns beside their coordinates."""

import numpy as np

from .._interop.frames import is_frame
from .._types import ArrayLike
from .columns import Data, Points, gather, read_points, refuse_contour
from .description import Description
from .reading import Reading, one_axis, read, unwrap


def data_with_errors(
    points: Points, sigma: ArrayLike, covariance: ArrayLike, nan_policy: str
) -> Data:
    """Its other columns are "sigma[j]" or "covariance[j, k]"."""
    if (sigma is None) == (covariance is None):
        raise TypeError("give exactly one of sigma and covariance; without errors, use fit")
    refuse_contour(points)
    axis, dims = one_axis(points.coordinates), len(points.coordinates)
    if covariance is None:
        name, errors = "sigma", _deviations(sigma, dims)
    else:
        name, errors = "covariance", _matrices(covariance, dims)
    Description(names=points.names).check_names(name, errors.names)
    axis.check(
        name if covariance is None else "the root of covariance",
        one_axis(errors.coordinates),
        "the data",
    )
    rows = points.coordinates[0].values.shape
    columns = [_for_each_row(name, column, rows) for column in errors.coordinates]
    data = gather(points, None, nan_policy, others=columns)
    return data._replace(description=data.description._replace(x=axis, y=axis))


def _deviations(sigma: ArrayLike, dims: int) -> Points:
    if _is_columns(sigma, dims):
        errors = Points([read("sigma", part, lazy=True) for part in sigma])
    elif not is_frame(type(sigma)) and (sigma := unwrap("sigma", sigma)).values.ndim == 0:
        errors = Points([read("sigma", sigma)] * dims)
    else:
        errors = read_points(sigma, name="sigma", lone=True, lazy=True)
    if len(errors.coordinates) != dims:
        raise ValueError(
            f"sigma must have {dims} coordinates, as the points have; got {len(errors.coordinates)}"
        )
    named = [part._replace(name=f"sigma[{j}]") for j, part in enumerate(errors.coordinates)]
    return errors._replace(coordinates=named)


def _is_columns(sigma: ArrayLike, dims: int) -> bool:
    """Whether it has an item for each coordinate, as (sx, sy, 0) has. Nested lists are rows."""
    if not isinstance(sigma, tuple | list) or len(sigma) > 3:
        return False
    shapes = [unwrap("sigma", part).values.shape for part in sigma]
    if () in shapes:
        return True
    if all(isinstance(part, tuple | list) for part in sigma) or len(sigma) != dims:
        return False
    if isinstance(sigma, list) and shapes[0][-1] == dims:
        raise ValueError(
            "sigma could list rows or columns; pass an array of rows, or a tuple of columns"
        )
    return True


def _matrices(covariance: ArrayLike, dims: int) -> Points:
    whole = read("covariance", covariance, lazy=True)
    if whole.values.shape[-2:] != (dims, dims):
        raise ValueError(
            f"covariance must have shape ({dims}, {dims}) or (..., n, {dims}, {dims}); "
            f"got {whole.values.shape}"
        )
    if whole.axis.unit and hasattr(covariance, "__abs__"):  # only its library can take the root
        quantity = covariance.data if isinstance(covariance, np.ma.MaskedArray) else covariance
        whole = whole._replace(axis=unwrap("covariance", abs(quantity) ** 0.5).axis)
    entries = [
        whole.part(k).part(j)._replace(name=f"covariance[{j}, {k}]")
        for j in range(dims)
        for k in range(dims)
    ]
    *_, row_names, names = (None, None, *whole.indexes)
    if row_names is not None and names is not None:
        Description(names=names).check_names("the rows of covariance", row_names)
    return Points(entries, () if names is None else names)


def _for_each_row(name: str, column: Reading, rows: tuple[int, ...]) -> Reading:
    """One row of errors serves all the rows of its set."""
    shape = column.values.shape
    if column.dims or shape[-1:] in ((), rows[-1:]):
        return column
    if shape[-1] == 1:
        return column.reshaped(lambda array: np.broadcast_to(array, (*shape[:-1], rows[-1])))
    if shape == rows[:-1]:
        raise ValueError(
            f"{name} has an entry for each set, and none for the rows; pass "
            f"np.expand_dims({name}, {len(shape)})"
        )
    return column
