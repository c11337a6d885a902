"""The results of `regress` and `york`."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._input.arrays import as_floats
from .._input.options import probability
from .._input.times import NUMBERS
from .._interop.distributions import chi2_pvalue, f2_pvalue, t_pvalue, t_quantile
from .._types import ArrayLike, Real
from .base import STATUS_CODES, Query, Result, figure, plain
from .estimates import Column, Estimates, Uncertainty
from .inference import Symmetric
from .rowwise import ask, band_of, intercept_limits, slope_margins
from .status import NoMeaningError, Status
from .summary import summarise


class Interval(NamedTuple):
    low: Real
    high: Real


class ConfidenceIntervals(NamedTuple):
    slope: Interval
    intercept: Interval


class HypothesisTest(NamedTuple):
    statistic: Real  # t for one coefficient, F for both
    pvalue: Real


class Regression(Estimates):
    """A line y = slope·x + intercept with its statistics, or many along the leading axes.

    Methods that take x give an answer for each row, the last axis. Many fits broadcast against
    the other axes, or match rows through the `by` that made them.
    """

    __module__ = "fitline"
    __slots__ = ("_last_band",)
    _last_band: tuple[tuple[float, bool], Result]

    _SHOWN: ClassVar[tuple[str, ...]] = ("method", "slope", "intercept", "r")
    _TABULATED: ClassVar[tuple[str, ...]] = (
        "slope", "intercept", "slope_stderr", "intercept_stderr", "r", "r_squared", "pvalue",
        "rss", "residual_std", "centroid", "count", "dof", "status",
    )  # fmt: skip

    def predict(self, x: ArrayLike, *, by: Any = None) -> Real:
        """The line's y at `x`. It works from the centroid, so it is exact far from the origin."""
        return ask(self, Query.PREDICT, x, None, by)

    def residuals(self, x: ArrayLike, y: ArrayLike, *, by: Any = None) -> Real:
        """y − predict(x): vertical residuals, whatever the method."""
        return ask(self, Query.RESIDUAL, x, y, by)

    def confint(self, level: float = 0.95) -> ConfidenceIntervals:
        """Confidence intervals for the slope and the intercept, each as (low, high)."""
        band = self._band(level, noisy=False)
        below, above = slope_margins(band)
        slope = Interval(plain(self.slope - below), plain(self.slope + above))
        return ConfidenceIntervals(slope, Interval(*intercept_limits(band)))

    def confidence_band(self, x: ArrayLike, level: float = 0.95, *, by: Any = None) -> Interval:
        """The confidence interval for the line's y at each `x`, as (low, high)."""
        return _interval(ask(self._band(level, noisy=False), Query.BAND, x, None, by))

    def prediction_band(
        self, x: ArrayLike, level: float = 0.95, *, weights: ArrayLike = None, by: Any = None
    ) -> Interval:
        """The interval for a new y at each `x`, as (low, high). Only for "y_on_x".

        `weights` are those of the new points, on the scale of the fit's. They default to 1, so
        pass them after a weighted fit.
        """
        if self.method != "y_on_x":
            raise NoMeaningError(
                f"prediction_band has no meaning for method={self.method!r}, whose x has errors "
                "too; to predict y from an observed x, use method='y_on_x'"
            )
        if weights is not None and not (as_floats("weights", weights) > 0).all():
            raise ValueError("weights must be positive")
        query = Query.BAND if weights is None else Query.WEIGHTED_BAND
        return _interval(ask(self._band(level, noisy=True), query, x, weights, by))

    def test(self, *, slope: ArrayLike = None, intercept: ArrayLike = None) -> HypothesisTest:
        """Test that the true line has this slope, this intercept, or both (a joint test).

        `test(slope=1, intercept=0)` asks whether two methods of measurement agree.
        """
        if slope is None and intercept is None:
            raise TypeError("test needs slope, intercept or both")
        if slope is not None and intercept is not None and self._model.through:
            raise NoMeaningError("with through, the slope fixes the intercept: test one of them")
        with np.errstate(all="ignore"):
            errors = self._uncertainty()
            if slope is None:
                t = self._intercept_t(errors, as_floats("intercept", intercept))
                return HypothesisTest(plain(t), plain(t_pvalue(errors.dof, t)))
            slope = as_floats("slope", slope)
            t = errors.slope.statistic(slope)
            if intercept is None:
                return HypothesisTest(plain(t), plain(t_pvalue(errors.dof, t)))
            gap = (
                self._column(Column.ANCHOR_Y)
                - slope * self._anchor_x
                - as_floats("intercept", intercept)
            )
            gap += (self.slope - slope) * errors.waist
            f = (t**2 + (gap / errors.height_stderr) ** 2) / 2
            dof = errors.dof
            if self._model.errors == "jackknife":  # a whole covariance was estimated (Hotelling)
                f, dof = f * (dof - 1) / dof, np.where(dof > 1, dof - 1, np.nan)
            return HypothesisTest(plain(f), plain(f2_pvalue(dof, f)))

    def inverse(self) -> Self:
        """The same line as x = slope·y + intercept: the fit with the two axes swapped.

        A time comes back as a number of `per` units.
        """
        model = self._model
        with np.errstate(all="ignore"):
            records = self._swapped_records()
        level = self._column(Column.SLOPE) == 0
        tally = records[..., :1]
        vertical = np.where(
            np.arange(records.shape[-1]) == 0,
            tally - tally % STATUS_CODES + Status.VERTICAL,
            np.nan,
        )
        swapped = model._replace(
            method={"y_on_x": "x_on_y", "x_on_y": "y_on_x"}.get(model.method, model.method),
            variance_ratio=1 / model.variance_ratio,
            clock=NUMBERS,
        )
        inverse = self._of_model(np.where(level[..., None], vertical, records), self._keys, swapped)
        return inverse._reported() if level.all() else inverse

    def summary(self, level: float = 0.95) -> str:
        """The fit and its statistics, as a table to print."""
        return summarise(self, self._model, self.confint(level), level)

    def _intercept_t(self, errors: Uncertainty, hypothesis: Any) -> Any:
        """The quantile at which the intercept's confidence interval just reaches `hypothesis`."""
        t = (self.intercept - hypothesis) / self.intercept_stderr
        if type(errors.slope) is Symmetric:
            return t
        low, high = np.full(np.shape(t), -32.0), np.full(np.shape(t), 32.0)
        for _ in range(52):  # bisect on the logarithm of the ratio to that t
            middle = (low + high) / 2
            least, most = intercept_limits(band_of(self, errors, np.abs(t) * 2**middle))
            short = (hypothesis < least) | (hypothesis > most)
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return t * 2**low

    def _swapped_records(self) -> Any:
        old, ticks = self._column, self._model.clock.ticks
        slope, spreads = old(Column.SLOPE), self._spreads
        columns = [
            self._records[..., 0],
            1 / slope,
            old(Column.ANCHOR_Y),
            old(Column.ANCHOR_Y_LOW),
            old(Column.ANCHOR_X) / ticks,
            spreads.y,
            spreads.unexplained / spreads.y * spreads.x,
            old(Column.ANCHOR_X_LOW) / ticks,
            spreads.explained / spreads.y * spreads.x,
            old(Column.ROOT_WEIGHT),
            old(Column.CENTROID_Y),
            old(Column.CENTROID_X) / ticks,
        ]
        if self._model.errors != "analytic":
            columns += [
                old(Column.SLOPE_ERROR) / slope / slope,
                old(Column.HEIGHT_ERROR) / np.abs(slope),
                old(Column.WAIST) * slope,
                old(Column.ROOT_CHI2),
            ]
        return np.stack(np.broadcast_arrays(*columns), axis=-1)

    def _band(self, level: float, *, noisy: bool) -> Result:
        """The margins at a level. They cost more than a thousand rows, so the last are kept."""
        key, band = getattr(self, "_last_band", (None, self))
        if key != (level, noisy):
            with np.errstate(all="ignore"):
                errors = self._uncertainty()
                quantile = t_quantile(errors.dof, probability("level", level))
                band = band_of(self, errors, quantile, self.residual_std if noisy else 0.0)
            self._last_band = (level, noisy), band
        return band


class YorkRegression(Regression):
    """The result of `york`. `rss` is `chi2`, and `r` is that of the unweighted points."""

    __module__ = "fitline"
    __slots__ = ()

    _SHOWN = ("slope", "intercept", "mswd")
    _TABULATED = (*Regression._TABULATED, "chi2", "mswd", "chi2_pvalue")

    @property
    def _root_rss(self) -> Any:
        return self._column(Column.ROOT_CHI2)

    def _uncertainty(self) -> Uncertainty:
        if self._model.errors == "absolute":
            return self._stored_uncertainty(1.0, np.inf)
        return self._stored_uncertainty(self.residual_std, self._spare)

    @property
    def chi2(self) -> Real:
        """The sum of the squared residuals, each over its variance."""
        return self.rss

    @property
    @figure
    def mswd(self) -> Real:
        """chi2 / dof. It is near 1 if the errors account for the scatter."""
        return self.chi2 / self._spare

    @property
    @figure
    def chi2_pvalue(self) -> Real:
        """The chance of this much scatter or more, if the errors account for it."""
        return chi2_pvalue(self._spare, self.chi2)


def _interval(limits: Any) -> Interval:
    return (
        Interval(*limits.tolist()) if limits.ndim == 1 else Interval(limits[..., 0], limits[..., 1])
    )
