"""When and how kernels are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Loading numba and a cached kernel takes about as long as the plain twins need for this much text.
_PLAIN_CHARACTERS = 200_000
_characters_seen = 0


def worth_compiling(characters: int) -> bool:
    """Whether this process has met enough text, `characters` included, to pay for the kernels."""
    global _characters_seen
    _characters_seen += characters
    return _characters_seen > _PLAIN_CHARACTERS


def kernel(function: _Function) -> _Function:
    """Compile a function that allocates nothing: serial, without the GIL or reference counts."""
    import numba

    # numba's cache watches only a kernel's own file, but kernels hold constants of the files
    # beside it, and of this package.
    folders = (Path(__file__).parent, Path(function.__code__.co_filename).parent)
    function.__qualname__ += "".join(f"_{_checksum(f):08x}" for f in dict.fromkeys(folders))
    # Inlined into other kernels, or each call copies all of its arrays' descriptions.
    compiled = numba.njit(nogil=True, error_model="numpy", forceinline=True, _nrt=False)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    return cast(_Function, compiled)


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py")))))
