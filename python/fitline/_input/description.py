"""What the data said about itself. Results and Moments keep it, and check later arguments by it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .axes import PLAIN, Axis
from .dimensions import Layout
from .reading import check_index


class Description(NamedTuple):
    x: Axis = PLAIN  # for a line, of every coordinate
    y: Axis = PLAIN
    weights: Axis = PLAIN
    keys: tuple[Axis, ...] = ()  # of each column of labels, unless all are plain
    names: Sequence[Any] = ()  # of the coordinates
    layout: Layout | None = None
    rows_axis: int = -1  # where the data had its rows, and so where later arrays with no names do
    level: float = 0.95  # of limits that were taken when the fit was made

    def check_names(self, name: str, names: Sequence[Any]) -> None:
        own, other = list(self.names), list(names)
        if own != other and set(own) == set(other):
            raise ValueError(
                f"{name} has the coordinates {other}, but the fit has {own}; put them in that "
                "order, or pass .to_numpy() to pair them by position"
            )

    def joined(self, later: Description) -> Description:
        """For the sum of two Moments. Their keys are joined with the keys themselves."""
        if later is self:
            return self
        self.check_names("points", later.names)
        x, y, weights = (
            getattr(self, name).joined(name, getattr(later, name), f"the earlier {name}")
            for name in ("x", "y", "weights")
        )
        if self.layout and later.layout:
            if self.layout.dims != later.layout.dims:
                raise ValueError(
                    f"these Moments have the dimensions {self.layout.dims}; got "
                    f"{later.layout.dims}: transpose the data to match"
                )
            for dim in self.layout.dims:
                check_index(
                    repr(dim), later.layout.labels(dim), "the earlier data", self.layout.labels(dim)
                )
        names = self.names if len(self.names) else later.names
        return self._replace(
            x=x, y=y, weights=weights, names=names, layout=self.layout or later.layout
        )

    def state(self) -> dict[str, Any]:
        """In plain types, for a pickle."""
        parts = {k: v._asdict() if hasattr(v, "_asdict") else v for k, v in self._asdict().items()}
        return parts | {"names": list(self.names), "keys": [axis._asdict() for axis in self.keys]}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Description:
        x, y, weights = (Axis(**state.get(k, {})) for k in ("x", "y", "weights"))
        keys = tuple(Axis(**axis) for axis in state.get("keys", ()))
        if x.kind not in ("", "m", "M") or y.kind != "" or weights.kind != "":
            raise ValueError("it has no valid axes")
        layout = state.get("layout")
        return cls(
            x,
            y,
            weights,
            keys,
            tuple(state.get("names", ())),
            None
            if layout is None
            else Layout(tuple(layout["dims"]), dict(layout["coords"]), tuple(layout["levels"])),
            int(state.get("rows_axis", -1)),
            float(state.get("level", 0.95)),
        )


NOTHING = Description()
