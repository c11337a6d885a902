"""From data in memory to a result: the last step of the calls, and of Dask's blocks."""

from typing import Any

from . import _core
from ._input.columns import Data, with_per
from ._input.model import given_errors, regression_model, york_model
from ._input.request import make_request
from ._results.line import Line
from ._results.line_with_errors import LineWithErrors
from ._results.regression import Regression, YorkRegression


def solve_lines(data: Data, by: Any, workers: Any, through: Any, toward: Any) -> Line:
    request = make_request(data, by, workers, through, toward, needs_rows=isinstance(toward, str))
    return _core.fit(Line, request)._described(request.data.description, request.keys)._reported()


def solve_with_errors(
    data: Data, by: Any, workers: Any, through: Any, toward: Any, errors: Any
) -> LineWithErrors:
    request = make_request(data, by, workers, through, toward)
    matrices = "sigma[0]" not in data.others
    lines = _core.fit_with_errors(
        LineWithErrors, request, matrices=matrices, errors=given_errors(errors)
    )
    return lines._described(request.data.description, request.keys)._reported()


def solve_regressions(
    data: Data,
    by: Any,
    workers: Any,
    through: Any,
    method: Any,
    variance_ratio: Any,
    errors: Any,
    per: Any,
) -> Regression:
    data = with_per(data, per)
    model = regression_model(method, variance_ratio, errors, data.description)
    needs_rows = model.errors is not _core.Errors.analytic
    request = make_request(data, by, workers, through, needs_rows=needs_rows)
    fits = _core.regress(Regression, request, model)
    return fits._described(request.data.description, request.keys)._reported()


def solve_york(
    data: Data, by: Any, workers: Any, through: Any, errors: Any, per: Any
) -> YorkRegression:
    data = with_per(data, per)
    request = make_request(data, by, workers, through)
    fits = _core.york(YorkRegression, request, york_model(errors, data.description))
    return fits._described(request.data.description, request.keys)._reported()
