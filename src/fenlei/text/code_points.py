"""Strings that are held as the kernels read them, and become `str` only if one is asked for."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from fenlei.arrays import Array
from fenlei.text.folding import decode, encode


class CodePoints(Sequence[str]):
    """`bounds` are where each string starts in `codes`, and the last one ends."""

    def __init__(self, codes: Array, bounds: Array) -> None:
        self.codes, self.bounds = codes, bounds

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[str]:
        text, cuts = decode(codes_of(self)), bounds_of(self).tolist()
        return map(text.__getitem__, map(slice, cuts, cuts[1:]))

    def __getitem__(self, index: Any) -> Any:
        wanted = range(len(self.bounds) - 1)[index]
        if isinstance(wanted, int):
            return decode(self.codes[self.bounds.item(wanted) : self.bounds.item(wanted + 1)])
        if wanted.step == 1:
            return CodePoints(self.codes, self.bounds[wanted.start :][: len(wanted) + 1])
        return list(self)[index]


def bounds_of(strings: Sequence[str]) -> Array:
    """Where each starts in `codes_of` them, and the last one ends."""
    if type(strings) is CodePoints:
        return np.asarray(strings.bounds - strings.bounds[0])
    if len(strings) == 1:
        return np.array((0, len(strings[0])))
    return np.fromiter(accumulate(map(len, strings), initial=0), np.int64, len(strings) + 1)


def codes_of(strings: Sequence[str]) -> Array:
    """Always read-only, or numba would compile each kernel for both kinds of array."""
    if type(strings) is not CodePoints:
        return encode("".join(strings))
    codes = strings.codes[strings.bounds[0] : strings.bounds[-1]]
    codes.flags.writeable = False
    return codes
