"""Sixteen float32 lanes as one value inside kernels, and a prefetch.

LLVM's own vectoriser leaves loops as short as a row of categories scalar. The operations are in
`intrinsics`, which needs numba, so they are fetched only when a kernel is compiled.
"""

from importlib import import_module
from typing import Any

LANES = 16


def __getattr__(name: str) -> Any:
    if name not in ("load", "store", "add_scaled", "prefetch"):
        raise AttributeError(name)
    return getattr(import_module("fenlei.text.intrinsics"), name)
