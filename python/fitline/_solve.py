"""From a request to a result: the last step of the calls, of `Moments` and of Dask alike."""

import math

from . import _core
from ._line import Line
from ._model import METHODS, Model
from ._orient import check_toward, orient
from ._regression import Regression
from ._request import Request
from ._types import ArrayLike


def solve_lines(request: Request, toward: ArrayLike) -> Line:
    vectors = None if toward is None else check_toward(toward, request)
    records = _core.fit(request)
    if toward is not None:
        orient(records, vectors, request)
    return Line._of(request.arrange(records), request.keys)._reported()


def solve_regressions(request: Request, model: Model) -> Regression:
    records = _core.regress(
        request,
        METHODS.index(model.method),
        math.sqrt(model.variance_ratio),
        model.clock.ticks,
        model.errors == "jackknife",
    )
    return Regression._of_model(request.arrange(records), request.keys, model)._reported()
