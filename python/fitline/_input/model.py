"""The options of a regression, checked."""

from typing import Any, NamedTuple

from .._core import Errors, Method
from .axes import Axis
from .description import Description
from .options import by_name, choice, positive

_METHODS = by_name(*Method)
_ERRORS = by_name(Errors.analytic, Errors.jackknife)
_GIVEN_ERRORS = by_name(Errors.absolute, Errors.scaled)


class Model(NamedTuple):
    x: Axis
    errors: Errors
    method: Method = Method.y_on_x
    variance_ratio: float = 1.0


def regression_model(method: Any, variance_ratio: Any, errors: Any, data: Description) -> Model:
    chosen, theory = choice("method", method, _METHODS), choice("errors", errors, _ERRORS)
    if method == "deming" and variance_ratio is None:
        raise ValueError(
            "method='deming' needs variance_ratio, the error variance of y over that of x; "
            "for a ratio of 1, use method='orthogonal'"
        )
    if method != "deming" and variance_ratio is not None:
        raise ValueError(f"variance_ratio applies only to method='deming'; got method={method!r}")
    ratio = 1.0 if variance_ratio is None else positive("variance_ratio", variance_ratio)
    if method == "orthogonal" and data.x.unit and data.y.unit:
        data.x.check("with method='orthogonal', y", data.y, "x")
    return Model(data.x, theory, chosen, ratio)


def given_errors(errors: Any) -> Errors:
    return choice("errors", errors, _GIVEN_ERRORS)


def york_model(errors: Any, data: Description) -> Model:
    return Model(data.x, given_errors(errors))
