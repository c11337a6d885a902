"""`fit`, `regress` and `Moments` inside `numba.njit`, through the C interface.

Only Numba imports this package, through its entry point. Importing it registers the overloads.
"""

from . import moments, results

__all__ = ["moments", "results"]


def register() -> None:
    """The entry point."""
