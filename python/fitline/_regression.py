"""The results of `regress` and `york`."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from . import _core
from ._arrays import as_floats
from ._data import Columns
from ._distributions import chi2_pvalue, f2_pvalue, t_pvalue, t_quantile
from ._estimates import Column, Estimates, Uncertainty
from ._inference import Symmetric
from ._options import probability
from ._result import STATUS_CODES, Query, figure, plain
from ._status import NoMeaningError, Status
from ._summary import summarise
from ._times import NUMBERS, tick_of
from ._types import ArrayLike, Real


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
    __slots__ = ()

    _SHOWN: ClassVar[tuple[str, ...]] = ("method", "slope", "intercept", "r")
    _TABULATED: ClassVar[tuple[str, ...]] = (
        "slope", "intercept", "slope_stderr", "intercept_stderr", "r", "r_squared", "pvalue",
        "rss", "residual_std", "centroid", "count", "dof", "status",
    )  # fmt: skip

    def predict(self, x: ArrayLike, *, by: Any = None) -> Real:
        """The line's y at `x`. It works from the centroid, so it is exact far from the origin."""
        return self._ask(Query.PREDICT, x, None, by)

    def residuals(self, x: ArrayLike, y: ArrayLike, *, by: Any = None) -> Real:
        """y − predict(x): vertical residuals, whatever the method."""
        return self._ask(Query.RESIDUAL, x, y, by)

    def confint(self, level: float = 0.95) -> ConfidenceIntervals:
        """Confidence intervals for the slope and the intercept, each as (low, high)."""
        with np.errstate(all="ignore"):
            below, above, height, waist = self._margins(level)
            intercept = _band(self.intercept, -self._anchor_x - waist, below, above, height)
            return ConfidenceIntervals(
                Interval(plain(self.slope - below), plain(self.slope + above)), intercept
            )

    def confidence_band(self, x: ArrayLike, level: float = 0.95, *, by: Any = None) -> Interval:
        """The confidence interval for the line's y at each `x`, as (low, high)."""
        return self._band_at(x, level, by, None)

    def prediction_band(
        self, x: ArrayLike, level: float = 0.95, *, weights: ArrayLike = 1.0, by: Any = None
    ) -> Interval:
        """The interval for a new y at each `x`, as (low, high). Only for "y_on_x".

        `weights` are those of the new points, on the scale of the fit's: after a weighted fit,
        pass them.
        """
        if self.method != "y_on_x":
            raise NoMeaningError(
                f"prediction_band has no meaning for method={self.method!r}, whose x has errors "
                "too; to predict y from an observed x, use method='y_on_x'"
            )
        new_weights = as_floats("weights", weights)
        if not (new_weights > 0).all():
            raise ValueError("weights must be positive")
        return self._band_at(x, level, by, new_weights)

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
        gap = self.intercept - hypothesis
        t = gap / self.intercept_stderr
        if type(errors.slope) is Symmetric:
            return t
        low, high = np.full(np.shape(t), -32.0), np.full(np.shape(t), 32.0)
        for _ in range(52):  # bisect on the logarithm of the ratio to that t
            middle = (low + high) / 2
            quantile = np.abs(t) * 2**middle
            margins = (*errors.slope.margins(quantile), quantile * errors.height_stderr)
            down, up = _band(0.0, -self._anchor_x, *margins)
            short = (gap > -down) | (-gap > up)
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

    def _margins(self, level: float, noise: Any = None) -> list[Any]:
        """The slope's margins below and above, the height's, the waist, and `noise`'s margin."""
        errors = self._uncertainty()
        quantile = t_quantile(errors.dof, probability("level", level))
        margins = [*errors.slope.margins(quantile), quantile * errors.height_stderr, errors.waist]
        return margins if noise is None else [*margins, quantile * noise]

    def _band_at(self, x: ArrayLike, level: float, by: Any, new_weights: Any) -> Interval:
        height = self.predict(x, by=by)
        offset = self._ask(Query.OFFSET, x, None, by)
        with np.errstate(all="ignore"):
            margins = self._margins(level, None if new_weights is None else self.residual_std)
            if by is not None:
                owners = self._owners(by, _columns(x, None).finish())
                margins = [
                    np.append(np.broadcast_to(m, self.shape), np.nan)[owners] for m in margins
                ]
            elif self.shape and np.ndim(x) > 0:
                margins = [np.asarray(m)[..., None] for m in margins]
            below, above, margin, waist, *noise = margins
            if noise:
                margin = np.hypot(margin, noise[0] / np.sqrt(new_weights))
            return _band(height, offset - waist, below, above, margin)

    def _ask(self, query: Query, x: ArrayLike, y: ArrayLike, by: Any) -> Real:
        clock = self._model.clock
        if by is None and not clock.kind:
            answer = _core.evaluate_small(query, self._records, 2, x, y, None)
            if answer is not None:
                return answer
        lone = np.ndim(x) == 0
        columns = _columns([x] if lone else x, [y] if lone and y is not None else y)
        if query is Query.RESIDUAL and y is None:
            raise TypeError("y must hold real numbers; got None")
        clock.check("x", columns.arrays[0], x)
        ticks = (clock.tick, tick_of(columns.arrays[0].dtype), clock.per)
        answer = self._evaluate(query, 2, columns.finish(), by, ticks)
        return plain(answer[..., 0]) if lone else answer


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


def _columns(x: ArrayLike, y: ArrayLike) -> Columns:
    columns = Columns()
    columns.add("x", x, times=True)
    if y is not None:
        columns.add("y", y)
    return columns


def _band(height: Any, lever: Any, below: Any, above: Any, margin: Any) -> Interval:
    """Join the slope's margins with the height's, each side on its own (Zou and Donner).

    For equal margins this is the usual hyperbola.
    """
    if below is above:
        down = up = _hypot(margin, lever * below)
    else:
        rising = lever > 0
        down = _hypot(margin, np.where(lever == 0, 0.0, lever * np.where(rising, below, above)))
        up = _hypot(margin, np.where(lever == 0, 0.0, lever * np.where(rising, above, below)))
    return Interval(plain(np.asarray(height - down)), plain(np.asarray(height + up)))


def _hypot(a: Any, b: Any) -> Any:
    """numpy.hypot, which is slow, only where squaring leaves the range of doubles."""
    root = np.sqrt(a * a + b * b)
    return root if root.size and root.min() > 1e-150 and root.max() < 1e150 else np.hypot(a, b)
