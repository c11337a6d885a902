"""Fast, accurate straight-line fits in 2D and 3D."""

from . import compat
from ._config import __version__, show_config
from ._eigh import eigh
from ._fit import fit
from ._line import Line
from ._moments import Moments
from ._plot import plot
from ._regress import regress, york
from ._regression import Regression, YorkRegression
from ._robust import fit_robust, ransac
from ._robust_lines import RansacLine, RobustLine
from ._selections import Neighbors, Rolling, Segments
from ._status import AmbiguousFitWarning, ConvergenceWarning, FitError, Status

__all__ = [
    "AmbiguousFitWarning",
    "ConvergenceWarning",
    "FitError",
    "Line",
    "Moments",
    "Neighbors",
    "RansacLine",
    "Regression",
    "RobustLine",
    "Rolling",
    "Segments",
    "Status",
    "YorkRegression",
    "__version__",
    "compat",
    "eigh",
    "fit",
    "fit_robust",
    "plot",
    "ransac",
    "regress",
    "show_config",
    "york",
]
