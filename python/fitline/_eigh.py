"""`eigh`: the closed-form eigensolver on its own."""

from typing import NamedTuple

from . import _core
from ._input.options import worker_count
from ._input.reading import read
from ._types import ArrayLike, Floats


class EighResult(NamedTuple):
    eigenvalues: Floats
    eigenvectors: Floats


def eigh(matrices: ArrayLike, *, workers: int | None = None) -> EighResult:
    """Eigenvalues and eigenvectors of symmetric 2×2 or 3×3 matrices, of shape (..., d, d).

    As in `numpy.linalg.eigh`, only the lower triangle is read, the eigenvalues ascend, and the
    eigenvectors are columns. A matrix with a NaN, an infinity or a masked entry gives NaN.

    Examples
    --------
    >>> import fitline
    >>> fitline.eigh([[2, 1], [1, 2]]).eigenvalues
    array([1., 3.])
    """
    reading = read("matrices", matrices)
    array = reading.values if reading.mask is None else reading.floats()
    if array.shape[-2:] not in ((2, 2), (3, 3)):
        raise ValueError(
            f"matrices must have shape (..., 2, 2) or (..., 3, 3); got {array.shape}: "
            "numpy.linalg.eigh takes other sizes"
        )
    return EighResult(*_core.eigh(array, worker_count(workers)))
