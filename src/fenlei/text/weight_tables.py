"""The layout that the kernels and their callers agree on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fenlei.arrays import Array

ID_BITS = 24
STRIP = 64  # columns
_LONGEST_WHOLE_ROW = 3 * STRIP
_SLOTS_PER_TERM = 2
_SLACK = 4096


class WeightTables(NamedTuple):
    """`TermWeights` as the kernel wants them: ids count from 1, and 0 is the unknown term."""

    slots: Array  # a hash's low bits, then its id
    shift: int
    scales: Array  # each term's scale and step
    dense: Array  # flat, with room to read a whole vector from the last row
    in_strips: bool  # `dense` has the first `STRIP` columns of every row, then the next, and so on
    dense_terms: int
    width: int
    row_starts: Array
    columns: Array
    sparse: Array
    short: bool


def laid_out(dense: Array) -> tuple[Array, bool]:
    """`WeightTables.dense` and `in_strips`."""
    count, width = dense.shape
    if width <= _LONGEST_WHOLE_ROW:
        return np.pad(dense.ravel(), (width, STRIP)), False
    strips = aligned_zeros(-(-width // STRIP) * (count + 1) * STRIP, dense.dtype)
    for index, strip in enumerate(strips.reshape(-1, count + 1, STRIP)):
        columns = dense[:, index * STRIP : (index + 1) * STRIP]
        strip[1:, : columns.shape[1]] = columns
    return strips, True


def aligned_zeros(size: int, kind: DTypeLike) -> Array:
    """They start where a cache line does, so that short rows touch as few lines as they can."""
    padded = np.zeros(size + 64, kind)
    return padded[-padded.ctypes.data % 64 // padded.itemsize :][:size]


def empty_slots(terms: int) -> tuple[Array, int]:
    """An open-addressing table for so many terms, and the shift from a hash to its place."""
    bits = max(terms * _SLOTS_PER_TERM, 2).bit_length()
    return np.zeros((1 << bits) + _SLACK, np.uint64), 64 - bits
