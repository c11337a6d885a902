"""Puts a fast route of the core in front of a public function."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _core

_Function = TypeVar("_Function", bound=Callable[..., Any])


def tries_first(fast: Callable[..., Any], *keywords: str) -> Callable[[_Function], _Function]:
    """`fast` takes the function's positional arguments and then these, and declines with None."""

    def decorate(general: _Function) -> _Function:
        positional = (None,) * general.__code__.co_argcount
        defaults = (*positional, *map((general.__kwdefaults__ or {}).get, keywords))
        front = _core.shortcut(general, fast, defaults, keywords)
        return cast(_Function, functools.update_wrapper(front, general))

    return decorate
