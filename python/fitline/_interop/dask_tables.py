"""Fits to the columns of a Dask DataFrame, through the Moments of each partition."""

import functools
import math
import numbers
from typing import Any

from .._input.columns import policy_of
from .._input.options import worker_count
from .._input.selections import Selection
from .._moments import Moments
from .dask import add_in_a_tree
from .libraries import library_of


def is_lazy_table(value: Any) -> bool:
    return library_of(type(value)) == "dask" and hasattr(value, "divisions")


def table_moments(
    columns: tuple[Any, ...], weights: Any, by: Any, nan_policy: Any, workers: Any
) -> Moments:
    import dask
    import dask.dataframe as dd

    policy_of(nan_policy)
    if isinstance(by, Selection):
        raise TypeError(
            f"by={type(by).__name__} needs all the rows together, and a Dask DataFrame is read a "
            "partition at a time; call .compute() on its columns"
        )
    given = dict(zip(("x", "y", "z"), columns, strict=False)) | {"weights": weights, "by": by}
    lazy = {name: value for name, value in given.items() if value is not None}
    for name, value in lazy.items():
        if name == "weights" and isinstance(value, numbers.Real):
            continue
        if not is_lazy_table(value) or value.npartitions != columns[0].npartitions:
            raise TypeError(
                f"beside a Dask DataFrame, {name} must have the same partitions; select it from "
                "that DataFrame, or call .compute() on it"
            )
    # As one expression, the columns share each load, and the others are never read.
    measure = functools.partial(_measure, tuple(lazy), nan_policy, worker_count(workers) or 1)
    boxes = dd.map_partitions(
        measure,
        *lazy.values(),
        meta=(None, object),
        enforce_metadata=False,
        transform_divisions=False,
    )
    parts = [dask.delayed(_unbox)(box) for box in boxes.to_delayed()]
    moments: Moments = add_in_a_tree(parts, 1 if by is None else math.inf).compute()
    return moments


def _measure(
    names: tuple[str, ...], nan_policy: Any, workers: int, *columns: Any, partition_info: Any = None
) -> Any:
    import pandas as pd

    given = dict(zip(names, columns, strict=True))
    points = [given.pop(name, None) for name in "xyz"]
    try:
        return pd.Series([Moments(*points, **given, nan_policy=nan_policy, workers=workers)])
    except ValueError as error:
        raise type(error)(
            f"in partition {partition_info['number']} of the Dask DataFrame, {error}"
        ) from None


def _unbox(box: Any) -> Any:
    return box.iloc[0]
