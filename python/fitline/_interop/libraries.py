"""Which library a value comes from, without importing any."""

import functools
from collections.abc import Callable

FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")
_LIBRARIES = (*FRAME_LIBRARIES, "dask", "pint", "torch", "xarray")


def _find_library(kind: type) -> str:
    """The library that defines the class or a base of it, if NumPy would misread its values."""
    names = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((name for name in names if name in _LIBRARIES), "")


library_of: Callable[[type], str] = functools.lru_cache(_find_library)
