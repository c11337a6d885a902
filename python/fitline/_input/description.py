"""What the data said about itself. Results and Moments keep it, and check later arguments by it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .axes import PLAIN, Axis
from .dimensions import Layout


class Description(NamedTuple):
    x: Axis = PLAIN  # for a line, of every coordinate
    y: Axis = PLAIN
    weights: Axis = PLAIN
    keys: Axis = PLAIN
    names: Sequence[Any] = ()  # of the coordinates
    layout: Layout | None = None

    def check_names(self, name: str, names: Sequence[Any]) -> None:
        own, other = list(self.names), list(names)
        if own != other and set(own) == set(other):
            raise ValueError(
                f"{name} has the coordinates {other}, but the fit has {own}; put them in that "
                "order, or pass .to_numpy() to pair them by position"
            )

    def state(self) -> dict[str, Any]:
        """In plain types, for a pickle."""
        parts = {k: v._asdict() if hasattr(v, "_asdict") else v for k, v in self._asdict().items()}
        return parts | {"names": list(self.names)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Description":
        x, y, weights, keys = (Axis(**state.get(k, {})) for k in ("x", "y", "weights", "keys"))
        if x.kind not in ("", "m", "M") or y.kind != "" or weights.kind != "":
            raise ValueError("it has no valid axes")
        layout = state.get("layout")
        return cls(
            x,
            y,
            weights,
            keys,
            tuple(state.get("names", ())),
            None if layout is None else Layout(tuple(layout["dims"]), dict(layout["coords"])),
        )


NOTHING = Description()
