"""Fast, accurate straight-line fits in 2D and 3D."""

from . import compat
from ._config import __version__, get_include, show_config
from ._core import Status
from ._eigh import eigh
from ._finding import find_lines, split_lines
from ._fit import fit, fit_with_errors
from ._input.rolling import Rolling
from ._input.selections import Neighbors, Segments
from ._meet import meet
from ._moments import Moments
from ._plot import plot
from ._ranks import passing_bablok, theil_sen
from ._regress import regress, york
from ._results.found_lines import FoundLines
from ._results.line import Line
from ._results.line_with_errors import LineWithErrors
from ._results.meeting import Meeting
from ._results.ranks import RankRegression
from ._results.regression import Regression, YorkRegression
from ._results.robust_lines import RansacLine, RobustLine
from ._results.status import AmbiguousFitWarning, ConvergenceWarning, FitError
from ._robust import fit_robust, ransac

__all__ = [
    "AmbiguousFitWarning",
    "ConvergenceWarning",
    "FitError",
    "FoundLines",
    "Line",
    "LineWithErrors",
    "Meeting",
    "Moments",
    "Neighbors",
    "RankRegression",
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
    "find_lines",
    "fit",
    "fit_robust",
    "fit_with_errors",
    "get_include",
    "meet",
    "passing_bablok",
    "plot",
    "ransac",
    "regress",
    "show_config",
    "split_lines",
    "theil_sen",
    "york",
]
