"""Warnings, handed to the request whose work caused them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from fenlei.errors import FenleiWarning
from fenlei.messages import message_of

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def routed() -> Iterator[None]:
    """Once for the process: `warnings` has no state of its own for each thread."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", FenleiWarning)
        otherwise = warnings.showwarning

        def show(message: Warning, category: type[Warning], *rest: Any) -> None:
            found = _collected.get()
            if found is None or not issubclass(category, FenleiWarning):
                otherwise(message, category, *rest)
            elif (text := message_of(message)) not in found:
                found.append(text)

        warnings.showwarning = show  # type: ignore[assignment]
        yield


@contextmanager
def collected() -> Iterator[list[str]]:
    found: list[str] = []
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)
