"""SciPy's distributions, imported on first use. Infinite degrees of freedom give the normal."""

import functools
from typing import Any

import numpy as np

from .._types import Floats, Real


@functools.cache
def _special() -> Any:
    import scipy.special

    return scipy.special


def t_quantile(dof: Real, level: float) -> Floats:
    """The t that `level` of the distribution lies within."""
    if isinstance(dof, float):
        return np.array(-_special().stdtrit(dof, (1 - level) / 2))
    distinct, position = np.unique(dof, return_inverse=True)  # the inverse is slow, and dofs repeat
    quantiles: Floats = -_special().stdtrit(distinct, (1 - level) / 2)
    return quantiles[position].reshape(dof.shape)


def t_pvalue(dof: Real, t: Real) -> Real:
    """Two-sided."""
    return 2 * _plain(_special().stdtr(dof, -abs(t)))


def f2_pvalue(dof: Real, f: Real) -> Real:
    """The upper tail of F(2, dof), which has a closed form."""
    with np.errstate(all="ignore"):
        return _plain(np.exp(np.where(np.isinf(dof), -f, -dof / 2 * np.log1p(2 * f / dof))))


def chi2_pvalue(dof: Real, chi2: Real) -> Real:
    return _plain(np.where(dof > 0, _special().chdtrc(dof, chi2), np.nan))


def _plain(value: Any) -> Real:
    return value if value.ndim else float(value)
