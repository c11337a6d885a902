"""From a request to a result: the last step of the calls, and of Dask's blocks."""

from . import _core
from ._input.model import Model
from ._input.request import Request
from ._results.line import Line
from ._results.regression import Regression


def solve_lines(request: Request) -> Line:
    return _core.fit(Line, request)._described(request.data.description, request.keys)._reported()


def solve_regressions(request: Request, model: Model) -> Regression:
    fits = _core.regress(Regression, request, model)
    return fits._described(request.data.description, request.keys)._reported()
