"""Results as xarray's Datasets."""

from typing import TYPE_CHECKING

from .._input.dimensions import Layout
from .._types import Array

if TYPE_CHECKING:
    import xarray


def to_dataset(
    figures: dict[str, Array], shape: tuple[int, ...], layout: Layout | None, keys: dict[str, Array]
) -> xarray.Dataset:
    """Labelled fits lie along "key", or the name of their one key. Bare dimensions are numbered."""
    try:
        import xarray
    except ImportError as error:
        raise ImportError("to_xarray needs xarray: pip install xarray") from error
    if layout is None and keys:
        dims = (next(iter(keys)) if len(keys) == 1 else "key",)[: len(shape)]
        layout = Layout(dims, {name: (dims, key.reshape(shape), {}) for name, key in keys.items()})
    elif layout is None:
        layout = Layout(tuple(f"dim_{axis}" for axis in range(len(shape))), {})
    variables = {name: (layout.dims, values) for name, values in figures.items()}
    if clashes := variables.keys() & {*layout.dims, *layout.coords}:
        raise ValueError(
            f"the data's coordinates {sorted(clashes)} are names of figures; rename them"
        )
    dataset = xarray.Dataset(variables, layout.coords).copy(deep=True)
    for dim, names in layout.levels:
        dataset = dataset.drop_vars(dim).set_index({dim: names})
    return dataset
