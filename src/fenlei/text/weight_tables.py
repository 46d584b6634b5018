"""The layout that the kernels and their callers agree on."""

from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array

ID_BITS = 24
_SLOTS_PER_TERM = 3
_SLACK = 4096


class WeightTables(NamedTuple):
    """`TermWeights` as the kernel wants them: ids count from 1, and 0 is the unknown term."""

    slots: Array  # a hash's low bits, then its id
    shift: int
    scales: Array  # each term's scale and step
    dense: Array  # flat, with room to read a whole vector from the last row
    dense_terms: int
    width: int
    row_starts: Array
    columns: Array
    sparse: Array
    short: bool


def empty_slots(terms: int) -> tuple[Array, int]:
    """An open-addressing table for so many terms, and the shift from a hash to its place."""
    bits = max(terms * _SLOTS_PER_TERM, 2).bit_length()
    return np.zeros((1 << bits) + _SLACK, np.uint64), 64 - bits
