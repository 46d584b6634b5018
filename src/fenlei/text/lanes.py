"""Sixteen float32 lanes as one value inside kernels, a prefetch, and a copy of a few bytes.

LLVM's own vectoriser leaves loops as short as a row of categories scalar. The operations are in
`intrinsics`, which needs numba, so they are fetched only when a kernel is compiled.
"""

from importlib import import_module
from typing import Any

LANES = 16
COPIED = 32
"""The bytes that `copy` moves."""


def __getattr__(name: str) -> Any:
    if name not in ("load", "store", "add_scaled", "prefetch", "copy"):
        raise AttributeError(name)
    return getattr(import_module("fenlei.text.intrinsics"), name)
