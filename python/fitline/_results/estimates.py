"""The figures of a regression that follow from its records alone."""

import enum
from typing import Any, Final, NamedTuple, Self

import numpy as np

from .. import _core
from .._input.model import Model
from .._input.times import Clock
from .._interop.distributions import t_pvalue
from .._types import Count, Floats, Real
from .base import Result, figure, plain
from .inference import Spreads, Symmetric, analytic_slope, minimised_spread
from .status import NoMeaningError


class Column(enum.IntEnum):
    """The core's `RegressionColumns`. The anchor is the centroid, or `through`."""

    SLOPE = 1
    ANCHOR_X = 2
    ANCHOR_X_LOW = 3
    ANCHOR_Y = 4
    SPREAD_X = 5
    UNEXPLAINED = 6
    ANCHOR_Y_LOW = 7
    EXPLAINED = 8
    ROOT_WEIGHT = 9
    CENTROID_X = 10
    CENTROID_Y = 11
    SLOPE_ERROR = 12
    HEIGHT_ERROR = 13
    WAIST = 14
    ROOT_CHI2 = 15


class Coefficients(NamedTuple):
    slope: Real
    intercept: Real


class Uncertainty(NamedTuple):
    """The errors in a line's slope, and in its height at the waist, where they are independent."""

    slope: Symmetric
    height_stderr: Any
    waist: Any  # as x less the anchor's
    dof: Any  # of the t distribution: NaN if there are none, inf if the errors are known


class Estimates(Result):
    """The fields of `Regression`."""

    __slots__ = ()

    @classmethod
    def _of_model(cls, records: Floats, keys: Any, model: Model) -> Self:
        self = cls._of(records, keys)
        self._model = model
        return self

    def _inherit(self, whole: Self, index: tuple[Any, ...]) -> None:
        self._model = whole._model

    def __getstate__(self) -> dict[str, Any]:
        model = self._model._asdict() | {"clock": self._model.clock._asdict()}
        return super().__getstate__() | {"model": model}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._model = Model(**state["model"] | {"clock": Clock(**state["model"]["clock"])})

    def _column(self, column: Column) -> Any:
        """A column of the records. Short records leave out those that follow from the others."""
        records = self._records
        if column < records.shape[-1]:
            return records[column] if records.ndim == 1 else records[..., column]
        if column is Column.EXPLAINED:
            return self._column(Column.SLOPE) * self._column(Column.SPREAD_X)
        if column is Column.ROOT_WEIGHT:
            return np.sqrt(self.count)
        if column is Column.ANCHOR_Y_LOW:
            return 0.0
        return self._column(Column.ANCHOR_X if column is Column.CENTROID_X else Column.ANCHOR_Y)

    @property
    def _spreads(self) -> Spreads:
        return Spreads(*map(self._column, (Column.SPREAD_X, Column.EXPLAINED, Column.UNEXPLAINED)))

    @property
    def _anchor_x(self) -> Any:
        return self._column(Column.ANCHOR_X) / self._model.clock.ticks

    @property
    def _spare(self) -> Any:
        """`dof`, or NaN where there are none."""
        dof = self.dof
        return np.where(dof > 0, dof, np.nan) if self.shape else np.float64(dof or np.nan)

    @property
    def _root_rss(self) -> Any:
        spread = minimised_spread(self._model, self._column(Column.SLOPE), self._spreads)
        return spread * self._column(Column.ROOT_WEIGHT)

    def _uncertainty(self) -> Uncertainty:
        slope, dof = self._column(Column.SLOPE), self._spare
        if self._model.errors != "analytic":
            return self._stored_uncertainty(1.0, dof)
        spreads, root_dof = self._spreads, np.sqrt(dof)
        height = (0.0 if self._model.through else spreads.about(slope)) / root_dof
        return Uncertainty(analytic_slope(self._model, slope, spreads, root_dof), height, 0.0, dof)

    def _stored_uncertainty(self, factor: Any, dof: Any) -> Uncertainty:
        slope = Symmetric(self._column(Column.SLOPE), self._column(Column.SLOPE_ERROR) * factor)
        return Uncertainty(
            slope, self._column(Column.HEIGHT_ERROR) * factor, self._column(Column.WAIST), dof
        )

    @property
    def method(self) -> str:
        """The method that fitted the line."""
        return self._model.method

    slope: Final[Real] = vars(_core.Stored)["_slope"]

    @property
    def intercept(self) -> Real:
        """The line's y at x = 0. With dates as x, that is at the Unix epoch."""
        records = self._records
        if records.ndim == 1:
            slope, x, x_low, y = records[1:5].tolist()
        else:
            slope, x, x_low, y = np.moveaxis(records[..., 1:5], -1, 0)
        slope = slope / self._model.clock.ticks
        return (y - slope * x) + (
            plain(np.asarray(self._column(Column.ANCHOR_Y_LOW))) - slope * x_low
        )

    @property
    def centroid(self) -> Floats:
        """The weighted mean (x, y). A time is given in units of `per`."""
        x = self._column(Column.CENTROID_X) / self._model.clock.ticks
        return np.stack([x, self._column(Column.CENTROID_Y)], axis=-1)

    @property
    def dof(self) -> Count:
        """The degrees of freedom: `count` less 2, or less 1 with `through`."""
        dof = self.count - (1 if self._model.through else 2)
        return np.maximum(dof, 0) if self.shape else max(dof, 0)

    @property
    @figure
    def slope_stderr(self) -> Real:
        """The standard error of the slope."""
        return self._uncertainty().slope.stderr

    @property
    @figure
    def intercept_stderr(self) -> Real:
        """The standard error of the intercept."""
        errors = self._uncertainty()
        return np.hypot(errors.height_stderr, (self._anchor_x + errors.waist) * errors.slope.stderr)

    @property
    @figure
    def covariance(self) -> Floats:
        """The 2×2 covariance of (slope, intercept), in that order."""
        errors = self._uncertainty()
        stderr = errors.slope.stderr
        lever = -(self._anchor_x + errors.waist) * stderr
        entries = [stderr**2, lever * stderr, lever * stderr, lever**2 + errors.height_stderr**2]
        return np.stack(entries, axis=-1).reshape(*self.shape, 2, 2)

    @property
    @figure
    def r(self) -> Real:
        """Pearson's correlation. With `through`, it is taken about that point."""
        spreads = self._spreads
        return spreads.explained / spreads.y

    @property
    def r_squared(self) -> Real:
        """The square of `r`."""
        return self.r**2

    @property
    @figure
    def pvalue(self) -> Real:
        """The two-sided p-value for no linear relation."""
        if self._model.errors == "analytic":
            return t_pvalue(self._spare, self._correlation_t)
        errors = self._uncertainty()
        return t_pvalue(errors.dof, errors.slope.statistic(0.0))

    @property
    def _correlation_t(self) -> Any:
        return self._spreads.correlation_t(np.sqrt(self._spare))

    @property
    @figure
    def rss(self) -> Real:
        """The weighted sum of squares that the method minimises."""
        return self._root_rss**2

    @property
    @figure
    def residual_std(self) -> Real:
        """sqrt(rss / dof), the root of the unbiased variance."""
        return self._root_rss / np.sqrt(self._spare)

    @property
    @figure
    def variance_mle(self) -> Real:
        """rss / count, the maximum-likelihood variance."""
        return (self._root_rss / np.sqrt(self.count)) ** 2

    @property
    def saddle(self) -> Coefficients:
        """For "orthogonal": the other critical line, which crosses the best at a right angle."""
        if self.method != "orthogonal":
            raise NoMeaningError(
                f"saddle has no meaning for method={self.method!r}, only for 'orthogonal'"
            )
        best = self._column(Column.SLOPE)
        slope = -1 / np.where(best == 0, np.nan, best)
        return Coefficients(
            plain(slope), plain(self._column(Column.ANCHOR_Y) - slope * self._anchor_x)
        )
