"""From a request to a result: the last step of the calls, of `Moments` and of Dask alike."""

from . import _core
from ._input.model import Model
from ._input.request import Request
from ._input.toward import check_toward
from ._results.line import Line
from ._results.regression import Regression
from ._types import ArrayLike


def solve_lines(request: Request, toward: ArrayLike) -> Line:
    vectors = None if toward is None else check_toward(toward, request)
    records = _core.fit(request)
    if toward is not None:
        _core.orient(request, records, vectors)
    return Line._of(request.arrange(records), request.keys)._reported()


def solve_regressions(request: Request, model: Model) -> Regression:
    records = _core.regress(request, model.settings)
    return Regression._of_model(request.arrange(records), request.keys, model)._reported()
