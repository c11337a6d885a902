"""SciPy's distributions, imported on first use. Infinite degrees of freedom give the normal."""

import functools
from typing import Any

import numpy as np

from .._types import Real


@functools.cache
def _special() -> Any:
    import scipy.special

    return scipy.special


@functools.cache
def _of_floats() -> Any:
    """The same functions, without the microsecond that a ufunc takes."""
    from scipy.special import cython_special

    return cython_special


@functools.lru_cache
def _one_t_quantile(dof: float, level: float) -> float:
    return -float(_of_floats().stdtrit(dof, (1 - level) / 2))


def t_quantile(dof: Real, level: float) -> Real:
    """The t that `level` of the distribution lies within."""
    if isinstance(dof, float):
        return _one_t_quantile(dof, level)
    distinct, position = np.unique(dof, return_inverse=True)  # the inverse is slow, and dofs repeat
    return -_special().stdtrit(distinct, (1 - level) / 2)[position].reshape(dof.shape)


def normal_quantile(level: float) -> float:
    return _one_t_quantile(np.inf, level)


def t_pvalue(dof: Real, t: Real) -> Real:
    """Two-sided."""
    return 2 * (_of_floats() if isinstance(t, float) else _special()).stdtr(dof, -abs(t))


def f2_pvalue(dof: Real, f: Real) -> Real:
    """The upper tail of F(2, dof), which has a closed form."""
    with np.errstate(all="ignore"):
        return _plain(np.exp(np.where(np.isinf(dof), -f, -dof / 2 * np.log1p(2 * f / dof))))


def chi2_pvalue(dof: Real, chi2: Real) -> Real:
    if isinstance(chi2, float):
        return _of_floats().chdtrc(dof, chi2) if dof > 0 else np.nan
    return _plain(np.where(dof > 0, _special().chdtrc(dof, chi2), np.nan))


def chi2_quantile(dof: int, level: float) -> float:
    return float(_special().chdtri(dof, 1 - level))


def _plain(value: Any) -> Real:
    return value if value.ndim else float(value)
