"""The results of `regress` and `york`."""

from typing import Any, ClassVar, Final, Self

import numpy as np

from .. import _core
from .._core import Figure, Query
from .._input.axes import PLAIN, Axis
from .._input.dimensions import check_indexes, for_each_fit
from .._input.model import check_comparable
from .._input.options import integer, probability
from .._input.reading import read
from .._interop.distributions import chi2_pvalue, f2_pvalue, t_pvalue, t_quantile
from .._types import ArrayLike, Count, Floats, Real
from .base import field
from .base_regression import BaseRegression
from .line import Line
from .summary import summarise
from .tuples import (
    Coefficients,
    ConfidenceIntervals,
    Estimate,
    HypothesisTest,
    Interval,
    intervals_from,
    unstack,
)


class Regression(BaseRegression):
    """A line y = slope·x + intercept with its statistics, or many along the leading axes."""

    __module__ = "fitline"
    __slots__ = ()

    _KINDS: ClassVar[tuple[str, ...]] = ("regression",)
    _SHOWN: ClassVar[tuple[str, ...]] = ("method", "slope", "intercept", "r")
    _TABULATED: ClassVar[tuple[str, ...]] = (
        "slope", "intercept", "slope_stderr", "intercept_stderr", "r", "r_squared", "pvalue",
        "rss", "residual_std", "centroid", "count", "dof", "status",
    )  # fmt: skip

    slope_stderr: Final[Real] = field(Figure.slope_stderr, "The standard error of the slope.")
    intercept_stderr: Final[Real] = field(
        Figure.intercept_stderr, "The standard error of the intercept."
    )
    covariance: Final[Floats] = field(
        Figure.covariance, "The 2×2 covariance of (slope, intercept), in that order."
    )
    r: Final[Real] = field(
        Figure.r, "Pearson's correlation. With `through`, it is taken about that point."
    )
    r_squared: Final[Real] = field(Figure.r_squared, "The square of `r`.")
    dof: Final[Count] = field(
        Figure.dof, "The degrees of freedom: `count` less 2, or less 1 with `through`."
    )
    rss: Final[Real] = field(Figure.rss, "The weighted sum of squares that the method minimises.")
    residual_std: Final[Real] = field(
        Figure.residual_std, "sqrt(rss / dof), the root of the unbiased variance."
    )
    variance_mle: Final[Real] = field(
        Figure.variance_mle, "rss / count, the maximum-likelihood variance."
    )

    _saddle: Final[Floats] = field(Figure.saddle)
    _relation_t: Final[Real] = field(Figure.relation_t)
    _interval_dof: Final[Real] = field(Figure.interval_dof)
    _joint_dof: Final[Real] = field(Figure.joint_dof)

    @property
    def pvalue(self) -> Real:
        """The two-sided p-value for no linear relation."""
        return t_pvalue(self._interval_dof, self._relation_t)

    @property
    def saddle(self) -> Coefficients:
        """For "orthogonal": the other critical line, which crosses the best at a right angle."""
        return Coefficients(*unstack(self._saddle))

    @property
    def line(self) -> Line:
        """The same line as a `Line`, with the same covariance."""
        about = self._about
        if about.x.kind:
            raise _core.NoMeaningError("a Line has no axis of times; fit x as plain numbers")
        if about.x.unit != about.y.unit and about.x.unit and about.y.unit:
            raise _core.NoMeaningError(
                f"a Line has one unit, but x is in {about.x.unit} and y in {about.y.unit}; convert "
                "one, or fit plain numbers"
            )
        axis = Axis(unit=about.x.unit or about.y.unit)
        line = self._derived(Line, Figure.line, self.shape)
        return line._described(about._replace(x=axis, y=axis), self._keys)

    def confint(self, level: float = 0.95) -> ConfidenceIntervals:
        """Confidence intervals for the slope and the intercept, each as (low, high)."""
        quantile = np.asarray(self._quantile(level))
        return intervals_from(_core.compute(self, Figure.limits, self.shape, quantile=quantile))

    def confidence_band(
        self, x: ArrayLike, level: float = 0.95, *, by: Any = None, workers: int | None = None
    ) -> Interval:
        """The confidence interval for the line's y at each `x`, as (low, high)."""
        return Interval(
            *unstack(self._ask(Query.confidence_band, x, None, self._quantile(level), by, workers))
        )

    def prediction_band(
        self,
        x: ArrayLike,
        level: float = 0.95,
        *,
        weights: ArrayLike = None,
        by: Any = None,
        workers: int | None = None,
    ) -> Interval:
        """The interval for a new y at each `x`, as (low, high). Only for "y_on_x".

        `weights` are those of the new points, on the scale of the fit's. After a weighted fit
        they must be given.
        """
        _check_weights(weights)
        return Interval(
            *unstack(
                self._ask(Query.prediction_band, x, weights, self._quantile(level), by, workers)
            )
        )

    def bias(
        self, x: ArrayLike, level: float = 0.95, *, by: Any = None, workers: int | None = None
    ) -> Estimate:
        """predict(x) − x with its confidence limits: how far y reads above x at that level."""
        check_comparable("for bias, y", self._about)
        return Estimate(
            *unstack(self._ask(Query.bias, x, None, self._quantile(level), by, workers))
        )

    def predict_x(
        self,
        y: ArrayLike,
        level: float = 0.95,
        replicates: int = 1,
        *,
        weights: ArrayLike = None,
        by: Any = None,
        workers: int | None = None,
    ) -> Estimate:
        """The x behind each new reading `y`, which is the mean of `replicates`, with its limits.

        Only for "y_on_x". Where the slope could be 0, the limits are infinite. `weights` are as in
        `prediction_band`. A time comes back as a number of `per` units.
        """
        _check_weights(weights)
        count = integer("replicates", replicates, 1)
        return Estimate(
            *unstack(
                self._ask(Query.predict_x, y, weights, self._quantile(level), by, workers, count)
            )
        )

    def test(self, *, slope: ArrayLike = None, intercept: ArrayLike = None) -> HypothesisTest:
        """Test that the true line has this slope, this intercept, or both (a joint test).

        `test(slope=1, intercept=0)` asks whether two methods of measurement agree.
        """
        given = {"slope": slope, "intercept": intercept}
        about = self._about
        readings = [
            for_each_fit(read(name, value), about.layout, self._keys)
            for name, value in given.items()
            if value is not None
        ]
        check_indexes(readings)
        for reading in readings:
            if reading.name == "intercept":
                about.y.check("intercept", reading.axis, "the fit's y")
            else:
                PLAIN.check("slope", reading.axis, "the fit's slope")
        values = {reading.name: reading.floats() for reading in readings}
        if not values:
            raise TypeError("test needs slope, intercept or both")
        shape = self._shape_beside(" and ".join(values), np.broadcast(*values.values()).shape)
        if len(values) == 2:
            f = _core.compute(self, Figure.joint_f, shape, **values)
            return HypothesisTest(f, f2_pvalue(self._joint_dof, f))
        t = _core.compute(
            self, Figure.intercept_t if slope is None else Figure.slope_t, shape, **values
        )
        return HypothesisTest(t, t_pvalue(self._interval_dof, t))

    def inverse(self) -> Self:
        """The same line as x = slope·y + intercept: the fit with the two axes swapped.

        A time comes back as a number of `per` units.
        """
        about = self._about
        swapped = about._replace(x=about.y, y=Axis(unit=about.x.unit), names=())
        inverse = self._derived(type(self), Figure.inverse, self.shape)._described(
            swapped, self._keys
        )
        return inverse._reported() if not self.shape and self.slope == 0 else inverse

    def summary(self, level: float = 0.95) -> str:
        """The fit and its statistics, as a table to print."""
        return summarise(self, level)

    def _quantile(self, level: float) -> Real:
        return t_quantile(self._interval_dof, probability("level", level))


class YorkRegression(Regression):
    """The result of `york`. `rss` is `chi2`, and `r` is that of the unweighted points.

    Its standard errors and covariance are those of York and others (2004). Its intervals, bands
    and tests add Fuller's second-order term, which matters where the errors rival the spread.
    """

    __module__ = "fitline"
    __slots__ = ()

    _KINDS = ("york",)
    _SHOWN = ("slope", "intercept", "mswd")
    _TABULATED = (*Regression._TABULATED, "chi2", "mswd", "chi2_pvalue")

    chi2: Final[Real] = field(
        Figure.rss, "The sum of the squared residuals, each over its variance."
    )
    mswd: Final[Real] = field(
        Figure.mswd, "chi2 / dof. It is near 1 if the errors account for the scatter."
    )

    @property
    def chi2_pvalue(self) -> Real:
        """The chance of this much scatter or more, if the errors account for it."""
        return chi2_pvalue(self.dof, self.chi2)


def _check_weights(weights: ArrayLike) -> None:
    if weights is not None and (read("weights", weights).floats() <= 0).any():
        raise ValueError("weights must be positive")
