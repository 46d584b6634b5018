"""Folding: NFKC, lower case, Traditional to Simplified, and tidy white space, through one table.

A model carries its table, so that no upgrade of Unicode or OpenCC moves its answers.
"""

import codecs
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from fenlei.arrays import Array, State
from fenlei.text.fold_table import (
    CODE,
    CODE_POINTS,
    COMBINES,
    EXPANDS,
    KIND_SHIFT,
    SPACE,
    UNSPACED,
    build_fold_table,
    pair_key,
)


class Tables(NamedTuple):
    entries: Array
    expansions: Array
    pairs: Array  # sorted `pair_key`s of characters that compose
    composed: Array  # the entry that each pair becomes


class Folded(NamedTuple):
    """Folded characters as table entries, and the stretch of the original that each came from."""

    entries: Array
    starts: Array
    ends: Array

    @property
    def text(self) -> str:
        return decode(self.entries & CODE)


def encode(text: str) -> Array:
    return np.frombuffer(codecs.utf_32_le_encode(text, "surrogatepass")[0], np.uint32)


def decode(codes: Array) -> str:
    return codecs.utf_32_le_decode(codes.tobytes(), "surrogatepass", True)[0]


class Folding:
    """One fold table, and the plain way to apply it."""

    def __init__(self, state: State) -> None:
        self._state = state
        stored = state.arrays
        lengths = np.diff(stored["run_starts"], append=CODE_POINTS)
        entries = np.repeat(stored["run_marks"], lengths) | np.arange(CODE_POINTS, dtype=np.uint32)
        entries[stored["changed"]] = stored["changed_entries"]
        hangul_pairs, syllables = _hangul_compositions()
        pairs = np.concatenate([stored["pairs"], hangul_pairs])
        composed = np.concatenate([stored["composed"], entries[syllables]])
        order = np.argsort(pairs)
        self.tables = Tables(entries, stored["expansions"].copy(), pairs[order], composed[order])

    @staticmethod
    @cache
    def default() -> "Folding":
        """The table for new models, from the installed Unicode data and OpenCC."""
        return Folding(build_fold_table())

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state)

    def state(self) -> State:
        return self._state

    def fold(self, text: str) -> str:
        return self.fold_with_offsets(text).text

    def fold_with_offsets(self, text: str) -> Folded:
        """Fold `text`, keeping track of where each character came from.

        White space shrinks to one space, and to nothing at either end or next to a script that is
        written without spaces: a line break inside a Chinese word changes nothing.
        """
        entries = self.tables.entries[encode(text)]
        starts = np.arange(len(entries))
        if (entries & EXPANDS).any():
            entries, starts = self._expand(entries)
        folded = Folded(entries, starts, starts + 1)
        if (entries & COMBINES).any():
            folded = self._compose(folded)
        return _tidy_spaces(folded)

    def _expand(self, entries: Array) -> tuple[Array, Array]:
        expands = (entries & EXPANDS) != 0
        rows = self.tables.expansions[entries[expands] & CODE]
        lengths = np.ones(len(entries), np.intp)
        lengths[expands] = np.count_nonzero(rows, axis=1)
        starts = np.repeat(np.arange(len(entries)), lengths)
        expanded = entries[starts]
        expanded[expands[starts]] = rows[rows != 0]
        return expanded, starts

    def _compose(self, folded: Folded) -> Folded:
        entries, _, ends = folded
        pairs = self.tables.pairs
        kept = np.ones(len(entries), bool)
        base = 0
        for position in (np.flatnonzero(entries[1:] & COMBINES) + 1).tolist():
            if kept[position - 1]:
                base = position - 1
            key = pair_key(int(entries[base]), int(entries[position]))
            found = pairs.searchsorted(key)
            if found < len(pairs) and pairs[found] == key:
                entries[base], ends[base] = self.tables.composed[found], ends[position]
                kept[position] = False
        return Folded(*(array[kept] for array in folded))


def _tidy_spaces(folded: Folded) -> Folded:
    kinds = folded.entries >> KIND_SHIFT
    kept = kinds != SPACE
    if kept.all():
        return folded
    visible = np.flatnonzero(kept)
    before, after = visible[:-1], visible[1:]
    parted = (after - before > 1) & (kinds[before] != UNSPACED) & (kinds[after] != UNSPACED)
    kept[before[parted] + 1] = True
    return Folded(*(array[kept] for array in folded))


def _hangul_compositions() -> tuple[Array, Array]:
    """Every syllable with the pair that makes it, by the arithmetic of the Unicode standard."""
    index = np.arange(11172, dtype=np.int64)
    syllables, tail = 0xAC00 + index, index % 28
    first = np.where(tail == 0, 0x1100 + index // 588, syllables - tail)
    second = np.where(tail == 0, 0x1161 + index % 588 // 28, 0x11A7 + tail)
    return first << 21 | second, syllables
