"""What the results of all regressions share."""

from typing import Any, Final

from .. import _core
from .._core import Figure, Query, answer_small
from .._input.columns import Points, read_column
from .._input.description import NOTHING
from .._input.reading import Reading
from .._types import ArrayLike, Real
from .base import Result, field
from .rows import answer_rows, first_row, query_data


class BaseRegression(Result):
    """A line y = slope·x + intercept, or many along the leading axes.

    Methods that take x give an answer for each row, the last axis. Many fits broadcast against
    the other axes, or match rows through the `by` that made them. `workers` is as in `fit`.
    """

    __slots__ = ()

    method: Final[str] = vars(_core.Stored)["_method"]
    slope: Final[Real] = field(
        Figure.slope, "The slope of y = slope·x + intercept. With times as x, it is per `per`."
    )
    intercept: Final[Real] = field(
        Figure.intercept, "The line's y at x = 0. With dates as x, that is at the Unix epoch."
    )
    _spread_x: Final[Real] = field(Figure.spread_x)

    def predict(self, x: ArrayLike, *, by: Any = None, workers: int | None = None) -> Real:
        """The line's y at `x`. It works from the centroid, so it is exact far from the origin."""
        return self._ask(Query.predict, x, None, None, by, workers)

    def residuals(
        self, x: ArrayLike, y: ArrayLike, *, by: Any = None, workers: int | None = None
    ) -> Real:
        """y − predict(x): vertical residuals, whatever the method."""
        return self._ask(Query.residual, x, y, None, by, workers)

    def _read_x(self, x: ArrayLike) -> Reading:
        reading = read_column("x", x, times=True)
        self._about.x.check("x", reading.axis, "the fit's x")
        return reading

    def _read_y(self, y: ArrayLike) -> Reading:
        reading = read_column("y", y)
        self._about.y.check("y", reading.axis, "the fit's y")
        return reading

    def _ask(
        self,
        query: Query,
        x: ArrayLike,
        other: ArrayLike,
        quantile: Real,
        by: Any,
        workers: int | None,
        replicates: int = 1,
    ) -> Real:
        """`other` is y for residuals, and else the new points' weights. predict_x has y as `x`."""
        about = self._description or NOTHING
        if by is None and not about.x.kind and replicates == 1:
            answers = answer_small(self, query, x, other, None, quantile, workers)
            if answers is not None:
                return answers
        columns, weights = [self._read_y(x) if query is Query.predict_x else self._read_x(x)], []
        if query is Query.residual:
            columns.append(self._read_y(other))
        elif other is not None:
            weights.append(read_column("weights", other))
            about.weights.check("weights", weights[0].axis, "the fit's weights")
        data, lone = query_data(self, Points(columns), weights)
        tick = 0.0 if query is Query.predict_x else columns[0].axis.tick
        answers = answer_rows(
            self, query, data, by, workers, quantile=quantile, tick=tick, replicates=replicates
        )
        return first_row(answers, vectors=quantile is not None) if lone else answers
