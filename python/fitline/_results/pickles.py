"""The stored form of results, and the migration from each earlier format."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from . import tuples

FORMAT_VERSION = 2

State: TypeAlias = dict[str, Any]

# Where format 1 looks for the tuples.
sys.modules["fitline._estimates"] = sys.modules["fitline._regression"] = tuples


@contextlib.contextmanager
def reading(state: State) -> Iterator[None]:
    """Refuses a later format, and gives one error for whatever is wrong with a state."""
    version = state.get("format") if isinstance(state, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"this pickle has format {version}, from a later fitline; upgrade to read it"
        )
    try:
        expect(version in range(1, FORMAT_VERSION + 1), "it has no format")
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"this pickle is damaged: {error!r}") from error


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def state_of_records(result: _core.Stored) -> State:
    form = _core.form_of(result)
    return {
        "format": FORMAT_VERSION,
        "form": form,
        "columns": _core.column_names(form),
        "records": result._records,
    }


def restore_records(result: _core.Stored, state: State) -> None:
    """Columns are found by name, so the core's layout may change without a new format."""
    records, stored = np.asarray(state["records"], np.float64), list(state["columns"])
    expect(records.shape[-1] == len(stored), "the records do not have the columns named")
    if stored != (wanted := _core.column_names(state["form"])):
        records = records[..., [stored.index(name) for name in wanted]]
    _core.restore(result, state["form"], records)


def upgraded(state: State, kind: str) -> State:
    """The state of a result of that kind, in the current format."""
    return _from_format_1(state, kind) if state["format"] == 1 else state


_REGRESSION_COLUMNS_1 = (
    "tally", "slope", "anchor_x", "anchor_x_low", "anchor_y", "spread_x", "unexplained",
    "anchor_y_low", "explained", "root_weight", "centroid_x", "centroid_y",
    "slope_error", "height_error", "waist", "root_chi2",
)  # fmt: skip
_LINE_VECTORS_1 = {
    7: (2, "direction spread centroid"),
    9: (2, "direction spread centroid point"),
    13: (3, "direction spread centroid normal"),
    16: (3, "direction spread centroid normal point"),
}


def _from_format_1(state: State, kind: str) -> State:
    """There, the number of columns told the form, and robust figures had an array of their own."""
    records = np.asarray(state["records"], np.float64)
    width = records.shape[-1]
    form = {"kind": kind, "dims": 2, "through": False, "brief": False, "method": "y_on_x",
            "errors": "analytic", "variance_ratio": 1.0, "tick": 1.0, "per": 1.0}  # fmt: skip
    if kind in ("regression", "york"):
        model, clock = state["model"], state["model"]["clock"]
        form |= {name: model[name] for name in ("through", "errors", "variance_ratio")}
        form |= {"brief": width == 7, "tick": clock["tick"], "per": clock["per"]}
        if kind == "regression":
            form["method"] = model["method"]
        return state | {
            "form": form,
            "columns": _REGRESSION_COLUMNS_1[:width],
            "description": {"x": clock},
        }
    dims, vectors = _LINE_VECTORS_1[width]
    form |= {"dims": dims, "through": "point" in vectors, "brief": "point" not in vectors}
    columns = ["tally", *(f"{name}_{j}" for name in vectors.split() for j in range(dims))]
    if kind == "robust_line":
        columns += ["scale", "direction_error"]
        records = np.concatenate([records, state["figures"]], axis=-1)
    if form["through"]:
        columns += [f"point_low_{j}" for j in range(dims)]
        records = np.concatenate([records, np.zeros((*records.shape[:-1], dims))], axis=-1)
    return state | {"form": form, "columns": columns, "records": records, "description": {}}
