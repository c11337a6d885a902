"""The stored form of results, and the migration from each earlier format."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _core
from .._input.axes import time_axis
from . import tuples

FORMAT_VERSION = 2

type State = dict[str, Any]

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


def upgraded_moments(state: State) -> State:
    if state["format"] != 1:
        return state
    dtype = state["time_dtype"]
    x = {} if dtype is None else time_axis(np.dtype(dtype))._asdict()
    weighted = any(part[0] != part[2] for part in state["parts"])  # its count, and its weight
    return state | {"axis": -1, "weighted": weighted, "description": {"x": x}}


_FORM_1 = {
    "dims": 2, "through": False, "brief": False, "weighted": False, "method": "y_on_x",
    "errors": "analytic", "variance_ratio": 1.0, "tick": 1.0, "per": 1.0,
}  # fmt: skip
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
    given = list(np.moveaxis(np.asarray(state["records"], np.float64), -1, 0))
    migrate = _regression_from_1 if kind in ("regression", "york") else _line_from_1
    with np.errstate(all="ignore"):
        form, columns = migrate(state, kind, given)
    return state | {
        "form": _FORM_1 | form | {"kind": kind},
        "columns": list(columns),
        "records": np.stack(np.broadcast_arrays(*columns.values()), axis=-1),
        "description": {"x": state["model"]["clock"]} if "model" in state else {},
    }


def _regression_from_1(state: State, kind: str, given: list[Any]) -> tuple[State, State]:
    model, columns = state["model"], dict(zip(_REGRESSION_COLUMNS_1, given, strict=False))
    form = {name: model[name] for name in ("through", "errors", "variance_ratio")}
    form |= {"brief": len(given) == 7, "tick": model["clock"]["tick"], "per": model["clock"]["per"]}
    if kind == "regression":
        form["method"] = model["method"]
    if "root_weight" in columns:
        mean_weight = columns["root_weight"] ** 2 / (columns["tally"] // 16)
        form["weighted"] = bool((abs(mean_weight - 1) > 1e-12).any())
    return form, columns | dict.fromkeys(("lean", "blur", "noise"), 0.0)


def _line_from_1(state: State, kind: str, given: list[Any]) -> tuple[State, State]:
    dims, vectors = _LINE_VECTORS_1[len(given)]
    through = "point" in vectors
    names = ["tally", *(f"{name}_{j}" for name in vectors.split() for j in range(dims))]
    columns = dict(zip(names, given, strict=True)) | {f"point_low_{j}": 0.0 for j in range(dims)}
    spread = [columns[f"spread_{j}"] for j in range(dims)]
    dof = columns["tally"] // 16 - (1 if through else 2)
    per_noise = np.where(dof > 0, 1 / spread[0] / np.sqrt(dof), np.nan)  # as in a plain fit
    if kind == "robust_line":  # its one error was for round noise, and lacked the gap
        columns["scale"], error = np.moveaxis(state["figures"], -1, 0)
        noise = np.hypot(spread[1], spread[-1]) / np.sqrt(2)
        per_noise = np.where(noise > 0, error / noise, error)
    for j in range(1, dims):
        columns[f"direction_error_{j}"] = per_noise * spread[j] / (1 - (spread[j] / spread[0]) ** 2)
        columns[f"position_error_{j}"] = per_noise * spread[j] * spread[0]
    columns["waist"] = 0.0
    return {"dims": dims, "through": through, "brief": not through}, columns
