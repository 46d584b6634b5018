"""Kernels: functions that numba compiles and caches. numba is imported at the first one's call."""

import hashlib
import marshal
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np

from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.text import lanes

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The references take a little longer over so many characters than numba takes to load.
_WORTH_LOADING = 250_000
_characters_seen = 0
_DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
# Inlined, or each call copies all of its arrays' descriptions. Kernels allocate nothing, and
# `_nrt` spares them the counting of references, as in the docs of numba's `register_jitable`.
_OPTIONS = {"nogil": True, "error_model": "numpy", "forceinline": True, "_nrt": False}
_loading = threading.Lock()


def worth_compiling(characters: int) -> bool:
    """Whether this process has met enough text, `characters` included, to pay for the kernels."""
    global _characters_seen
    _characters_seen += characters
    return not _DISABLED and _characters_seen > _WORTH_LOADING


def prefer_kernels() -> None:
    """For a process that will meet much text, or has paid for numba already."""
    worth_compiling(_WORTH_LOADING + 1)


def kernel(function: _Function) -> _Function:
    """Compile a function of arrays, numbers, flags and named tuples of those.

    Beside them it may use `lanes`, other kernels, and the constants that its module holds.
    """
    return function if _DISABLED else cast(_Function, update_wrapper(Kernel(function), function))


def when_worthwhile(function: _Function, characters: int) -> _Function:
    """A kernel that uses `lanes` only to prefetch or, until that pays, its code run by Python."""
    return function if worth_compiling(characters) else cast(_Function, interpreted(function))


@cache
def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    return np.errstate(over="ignore")(_uncompiled(function))  # hashes wrap round


def _uncompiled(function: Any) -> Callable[..., Any]:
    if function is lanes:
        function = SimpleNamespace(prefetch=lambda *_: None)
    if not isinstance(function, Kernel):
        return cast(Callable[..., Any], function)
    code, names = function.function.__code__, function.function.__globals__
    callees = {name: _uncompiled(names[name]) for name in code.co_names if name in names}
    return FunctionType(code, names | callees)


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._dispatcher: Any = None
        self._sealed_versions = 0
        self._entries: dict[object, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        try:
            dispatcher = self._dispatcher or self._cached()
            result = dispatcher(*arguments)
        except OSError:  # numba's, before the kernel ran: it can't read or write its cache
            _warn_of_no_cache()
            self._dispatcher = self.uncached
            return self.uncached(*arguments)
        if len(dispatcher.overloads) > self._sealed_versions:
            self._sealed_versions = len(dispatcher.overloads)
            if dispatcher.stats.cache_path and dispatcher.stats.cache_misses:
                with suppress(OSError):
                    _seal(dispatcher).touch()
        return result

    def unchecked(self, kinds: object, *arguments: Any) -> Any:
        """Without finding the types of many arrays, which takes longer than scoring a text.

        They must be the same whenever the `kinds` are.
        """
        if entry := self._entries.get(kinds):
            return entry(*arguments)
        result = self(*arguments)
        types = tuple(map(_numba().typeof, arguments))
        self._entries[kinds] = self._dispatcher.get_overload(types)
        return result

    @cached_property
    def uncached(self) -> Any:
        """Also what another kernel calls."""
        return _numba().njit(**_OPTIONS)(self.function)

    def _cached(self) -> Any:
        function = self.function
        with _loading:
            if self._dispatcher is None:
                # numba notices a change only in the function's own file. But it names the cache's
                # files after the function, so the name stands for all that the kernel is made of.
                function.__qualname__ = f"{function.__name__}_{_digest(function.__module__)}"
                try:
                    dispatcher = _numba().njit(cache=True, **_OPTIONS)(function)
                except RuntimeError as error:  # it found no folder to write to
                    raise OSError from error
                # To load, numba first imports all that it could compile, SciPy too: half a second.
                dispatcher._cache.load_overload = dispatcher._cache._load_overload
                if not _seal(dispatcher).exists():
                    dispatcher.recompile()  # which empties its cache
                self._dispatcher = dispatcher
        return self._dispatcher


@cache
def _numba() -> Any:
    import numba.extending

    numba.extending.typeof_impl.register(Kernel)(lambda callee, _: numba.typeof(callee.uncached))
    prefer_kernels()
    # glibc keeps as much free memory as the largest block that it has freed, up to 32 MB, twice
    # over. Otherwise each batch's arrays would be given back, and faulted in again.
    np.empty(31 << 20, np.uint8)
    return numba


@cache
def _digest(module: str) -> str:
    from fenlei.text import intrinsics

    made_of = [*_contents(sys.modules[module]), *_contents(intrinsics), _OPTIONS]
    return hashlib.sha256(repr([made_of, _numba().__version__]).encode()).hexdigest()[:16]


def _contents(module: ModuleType) -> Iterator[object]:
    """Its code, constants and named tuples, and those of the modules that it draws on.

    They are taken from memory, since an upgrade may have replaced the files by now.
    """
    imported = set()
    for name, value in vars(module).items():
        function = value.function if isinstance(value, Kernel) else value
        if isinstance(function, FunctionType) and function.__module__ == module.__name__:
            # marshal's later versions give bytes that vary between runs.
            yield name, marshal.dumps(function.__code__, 2), pickle.dumps(function.__defaults__)
        elif isinstance(value, Kernel):
            yield name, function.__name__
            imported.add(function.__module__)
        elif isinstance(value, ModuleType) and value.__name__.startswith("fenlei."):
            imported.add(value.__name__)
        elif isinstance(value, int | float | tuple | np.generic | np.ndarray):
            yield name, pickle.dumps(value)
        elif isinstance(value, type):
            yield name, getattr(value, "_fields", None)
    for name in sorted(imported):
        yield from _contents(sys.modules[name])


def _seal(dispatcher: Any) -> Path:
    """A file named by a checksum of the cached code, which numba would run though it is damaged."""
    folder, name = Path(dispatcher.stats.cache_path), dispatcher.py_func.__qualname__
    stored = b"".join(path.read_bytes() for path in sorted(folder.glob(f"*.{name}-*.nb?")))
    return folder / f"{name}.{hashlib.sha256(stored).hexdigest()[:16]}.whole"


@cache
def _warn_of_no_cache() -> None:
    warn(Message("speed.unstored"))
