"""The result of `fit_with_errors`."""

from typing import Final

from .._core import Figure
from .._interop.distributions import chi2_pvalue
from .._types import Count, Real
from .base import field
from .line import Line


class LineWithErrors(Line):
    """The result of `fit_with_errors`. `rms` and `spread` are those of the unweighted points."""

    __module__ = "fitline"
    __slots__ = ()
    _KINDS = ("line_with_errors",)
    _SHOWN = ("point", "direction", "mswd")
    _TABULATED = (*Line._TABULATED, "chi2", "dof", "mswd", "chi2_pvalue")

    chi2: Final[Real] = field(
        Figure.rss, "The sum of the points' squared distances from the line, in their own errors."
    )
    dof: Final[Count] = field(Figure.dof, "d − 1 for each point beyond those that fix a line.")
    mswd: Final[Real] = field(
        Figure.mswd, "chi2 / dof. It is near 1 if the errors account for the scatter."
    )

    @property
    def chi2_pvalue(self) -> Real:
        """The chance of this much scatter or more, if the errors account for it."""
        return chi2_pvalue(self.dof, self.chi2)
