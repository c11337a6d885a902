"""The options of a regression, checked."""

from typing import Any, NamedTuple

from .._core import Errors, Method, RankMethod
from .axes import Axis
from .description import Description
from .options import by_name, choice, positive

_METHODS = by_name(*Method)
_ERRORS = by_name(Errors.analytic, Errors.jackknife, Errors.ar1)
_GIVEN_ERRORS = by_name(Errors.absolute, Errors.scaled)


class Model(NamedTuple):
    x: Axis
    errors: Errors
    method: Method = Method.y_on_x
    variance_ratio: float = 1.0


class RankModel(NamedTuple):
    x: Axis
    method: RankMethod
    quantile: float


def regression_model(method: Any, variance_ratio: Any, errors: Any, data: Description) -> Model:
    chosen, theory = choice("method", method, _METHODS), choice("errors", errors, _ERRORS)
    if method == "deming" and variance_ratio is None:
        raise ValueError(
            "method='deming' needs variance_ratio, the error variance of y over that of x; "
            "for a ratio of 1, use method='orthogonal'"
        )
    if "deming" not in method and variance_ratio is not None:
        raise ValueError(
            f"variance_ratio applies only to method='deming' and 'weighted_deming'; "
            f"got method={method!r}"
        )
    if theory is Errors.ar1 and chosen is not Method.y_on_x:
        raise ValueError(f"errors='ar1' applies only to method='y_on_x'; got method={method!r}")
    if chosen is Method.weighted_deming:
        theory = Errors.jackknife
        check_comparable("with method='weighted_deming', y", data)
    ratio = 1.0 if variance_ratio is None else positive("variance_ratio", variance_ratio)
    if method == "orthogonal" and data.x.unit and data.y.unit:
        data.x.check("with method='orthogonal', y", data.y, "x")
    return Model(data.x, theory, chosen, ratio)


def check_comparable(what: str, data: Description) -> None:
    """For a figure that sets y against x, which must then be one kind of quantity."""
    if data.x.kind:
        raise TypeError(f"{what} is set against x, so x must not hold times")
    if data.x.unit and data.y.unit:
        data.x.check(what, data.y, "x")


def given_errors(errors: Any) -> Errors:
    return choice("errors", errors, _GIVEN_ERRORS)


def york_model(errors: Any, data: Description) -> Model:
    return Model(data.x, given_errors(errors))
