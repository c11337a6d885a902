"""`theil_sen` and `passing_bablok`: lines from the slopes between all pairs of points."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

from . import _core
from ._core import RankMethod
from ._input.axes import PLAIN
from ._input.columns import Data, with_per, xy_data
from ._input.description import Description
from ._input.labels import group, owners_of
from ._input.model import RankModel, check_comparable
from ._input.options import probability
from ._input.request import make_request
from ._interop.dask import LazyFit
from ._interop.dask_blocks import is_lazy
from ._interop.distributions import normal_quantile
from ._results.ranks import RankRegression
from ._types import ArrayLike, NanPolicy


def theil_sen(
    x: ArrayLike,
    y: ArrayLike,
    *,
    level: float = 0.95,
    seasons: ArrayLike = None,
    axis: Hashable = -1,
    per: Any = None,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> RankRegression:
    """Fit the median of the slopes between all pairs of points, with the Mann-Kendall test.

    It is exact, takes O(n log n) time, and withstands about 29% of outliers.

    Parameters
    ----------
    level
        That of the result's `confint`. The slope's limits are Sen's, as SciPy gives them.
    seasons
        A label for each row, such as its month. Pairs then form only within a season.
    x, y, axis, per, by, nan_policy, workers
        As in `regress`.

    Examples
    --------
    >>> import fitline
    >>> trend = fitline.theil_sen([0, 1, 2, 3, 4], [1, 3, 5, 70, 9])
    >>> trend.slope, trend.intercept, trend.s
    (2.0, 1.0, 8.0)
    """
    return _fit(RankMethod.theil_sen, x, y, level, seasons, axis, per, by, nan_policy, workers)


def passing_bablok(
    x: ArrayLike,
    y: ArrayLike,
    *,
    level: float = 0.95,
    axis: Hashable = -1,
    by: Any = None,
    nan_policy: NanPolicy = "raise",
    workers: int | None = None,
) -> RankRegression:
    """Compare two methods of measurement by Passing and Bablok's regression (1983).

    Both x and y may have errors and outliers. They must be in the same unit.

    Parameters
    ----------
    x, y, level, axis, by, nan_policy, workers
        As in `theil_sen`.

    Examples
    --------
    >>> import fitline
    >>> fitline.passing_bablok([1, 2, 3, 4, 5], [1.5, 2.5, 3.5, 9, 5.5]).intercept
    0.5
    """
    return _fit(RankMethod.passing_bablok, x, y, level, None, axis, None, by, nan_policy, workers)


@functools.lru_cache
def _small_ranker(method: RankMethod, level: float) -> Callable[..., RankRegression | None]:
    model = RankModel(PLAIN, method, normal_quantile(probability("level", level)))
    return _core.small_ranker(RankRegression, model, Description(level=level))


def _fit(
    method: RankMethod, x: Any, y: Any, level: Any, seasons: Any, axis: Any, per: Any, by: Any,
    nan_policy: str, workers: Any,
) -> RankRegression:  # fmt: skip
    if by is seasons is per is None and type(level) is float and axis == -1:
        result = _small_ranker(method, level)(x, y, nan_policy, workers)
        if result is not None:
            return result
    data = xy_data(x, y, None, nan_policy, axis)
    if method is RankMethod.passing_bablok:
        check_comparable("in passing_bablok, y", data.description)
    if seasons is not None:
        (_, offsets, order), _ = group(seasons, data, 0, "seasons")
        codes = owners_of(offsets, order, data.shape[-1])
        masks = (codes < 0,) if codes.min(initial=0) < 0 else ()
        data = data._replace(others={"seasons": codes}, masks=(*data.masks, *masks))
    options = {"method": method, "level": probability("level", level), "per": per}
    if not is_lazy(data):
        return _solve(data, by, workers, **options)
    return LazyFit(data, by, workers, times=True, **options).from_rows(
        _solve, method.name, small_is_whole=True
    )


def _solve(data: Data, by: Any, workers: Any, method: Any, level: Any, per: Any) -> RankRegression:
    request = make_request(with_per(data, per), by, workers)
    about = request.data.description._replace(level=level)
    model = RankModel(about.x, method, normal_quantile(level))
    fits = _core.rank_regress(RankRegression, request, model, bool(data.others))
    return fits._described(about, request.keys)._reported()
