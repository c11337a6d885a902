"""SciPy's distributions, imported on first use. Infinite degrees of freedom give the normal."""

from typing import Any

import numpy as np


def t_quantile(dof: Any, level: float) -> Any:
    """The t that `level` of the distribution lies within."""
    from scipy.special import stdtrit

    if np.ndim(dof) == 0:
        return -stdtrit(dof, (1 - level) / 2)
    distinct, position = np.unique(dof, return_inverse=True)  # the inverse is slow, and dofs repeat
    return -stdtrit(distinct, (1 - level) / 2)[position].reshape(np.shape(dof))


def t_below(dof: Any, t: Any) -> Any:
    from scipy.special import stdtr

    return stdtr(dof, t)


def t_pvalue(dof: Any, t: Any) -> Any:
    return 2 * t_below(dof, -np.abs(t))


def f2_pvalue(dof: Any, f: Any) -> Any:
    """The upper tail of F(2, dof), which has a closed form."""
    return np.exp(np.where(np.isinf(dof), -f, -dof / 2 * np.log1p(2 * f / dof)))


def chi2_pvalue(dof: Any, chi2: Any) -> Any:
    from scipy.special import chdtrc

    return np.where(dof > 0, chdtrc(dof, chi2), np.nan)
