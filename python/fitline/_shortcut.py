"""Puts a fast route of the core in front of a public function."""

import functools
from collections.abc import Callable
from typing import Any, cast

from . import _core


def tries_first[T: Callable[..., Any]](
    fast: Callable[..., Any], *keywords: str
) -> Callable[[T], T]:
    """`fast` takes the function's positional arguments and then these, and declines with None."""

    def decorate(general: T) -> T:
        positional = (None,) * general.__code__.co_argcount
        defaults = (*positional, *map((general.__kwdefaults__ or {}).get, keywords))
        front = _core.shortcut(general, fast, defaults, keywords)
        return cast(T, functools.update_wrapper(front, general))

    return decorate
