"""What a term is, said plainly. `kernels` does the same at speed.

A token is a word or, in Chinese, Japanese and Korean, one character. The terms of a text are its
tokens and the pairs of tokens that touch, each known by a 64-bit hash. A model of short texts,
which have little else to go on, adds pairs of words, and pieces: each letter with its neighbours,
each digit by its shape, and each mark, such as + or ?.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array
from fenlei.records import Document
from fenlei.text.code_points import bounds_of, codes_of
from fenlei.text.fold_table import CODE, HANGUL, KIND_SHIFT, LETTER, SIGN, SPACE

SCHEME = 2
"""The version of what this module defines. A model records it, and its fold table sets it."""

FIELDS = ("text", "title", "headings", "url")
"""The parts of a page. Each hashes from its own seed, so that its terms are its own."""

SEED = 0x243F6A8885A308D3
FIELD_STEP = 0x13198A2E03707344
MULTIPLIER = 0x9E3779B97F4A7C15
_MASK = (1 << 64) - 1
LONGEST_SPELLING = 80

TF_WEIGHTS = np.append(0, 1 + np.log(np.arange(1, 4096))).astype(np.float32)
"""1 + ln tf, by tf; higher counts weigh as the last."""


class Batch(NamedTuple):
    """Documents as one run of strings: `fields` of them for each document, in `FIELDS` order."""

    strings: Sequence[str]
    fields: int = 1
    documents: Sequence[str | Document] = ()  # for their other columns; texts have none

    @classmethod
    def of_fields(cls, size: int, columns: Mapping[str, Sequence[str]]) -> "Batch":
        """From the columns of some of the `FIELDS`. One may have no cells."""
        strings = [""] * (size * len(FIELDS))
        for name, column in columns.items():
            strings[FIELDS.index(name) :: len(FIELDS)] = column or [""] * size
        return cls(strings, len(FIELDS))

    @property
    def size(self) -> int:
        return len(self.strings) // self.fields

    def document(self, index: int) -> Sequence[str]:
        return self.strings[index * self.fields : (index + 1) * self.fields]

    def part(self, rows: slice) -> "Batch":
        strings = self.strings[rows.start * self.fields : rows.stop * self.fields]
        return Batch(strings, self.fields, self.documents[rows])

    def packed(self, characters: int = 1 << 18) -> Iterator["Packed"]:
        """The batch as code points, in pieces that stay in the cache."""
        bounds = bounds_of(self.strings)
        if self.size == 1:
            yield Packed(codes_of(self.strings), bounds, self.fields, 0, bounds.item(-1))
            return
        starts, first = bounds[:: self.fields], 0
        while first < self.size:
            last = min(int(starts.searchsorted(starts[first] + characters)), self.size)
            low, high = first * self.fields, last * self.fields
            codes = codes_of(self.strings[low:high])
            longest = int(np.diff(starts[first : last + 1]).max())
            yield Packed(codes, bounds[low : high + 1] - bounds[low], self.fields, first, longest)
            first = last

    def in_one_piece(self) -> "Packed":
        return next(self.packed(1 << 62), Packed(codes_of([]), bounds_of([]), self.fields, 0, 0))


class Packed(NamedTuple):
    codes: Array
    bounds: Array  # where each string starts, and the last one ends
    fields: int
    first: int  # the batch's number for the first document
    longest: int


class Term(NamedTuple):
    hash: int
    start: int  # in the folded text
    end: int


def scheme_of(table: Array) -> int:
    """Under scheme 1, no entry of the fold table is a sign."""
    return SCHEME if table[ord("0")] & SIGN else 1


def tokens(entries: Array, field: int = 0) -> list[Term]:
    """The tokens of a folded text."""
    seed = _seed(field)
    found: list[Term] = []
    previous = None
    for position, entry in enumerate(entries.tolist()):
        kind = entry >> KIND_SHIFT
        if kind >= LETTER:
            continues = kind == previous == LETTER
            value, start, _ = found.pop() if continues else (seed, position, position)
            found.append(Term((value ^ entry & CODE) * MULTIPLIER & _MASK, start, position + 1))
        previous = kind
    return found


def pair_hash(first: int, second: int) -> int:
    return ((first << 32 | first >> 32) + second) * MULTIPLIER & _MASK


def terms(entries: Array, short: bool, field: int = 0) -> Iterator[Term]:
    """The terms of a folded text: tokens with their pairs, then pieces, which span their word.

    Korean, whose words are parted by spaces, also marks the character that opens a word.
    """
    short = short or field > 0  # a title, a heading or a URL is a short text in any model
    kinds, found = (entries >> KIND_SHIFT).tolist(), tokens(entries, field)
    previous = None
    for token in found:
        yield token
        kind = kinds[token.start]
        if previous and (
            previous.end == token.start or (short and kind == kinds[previous.start] == LETTER)
        ):
            yield Term(pair_hash(previous.hash, token.hash), previous.start, token.end)
        elif kind == HANGUL:
            yield Term(pair_hash(0, token.hash), token.start, token.end)
        previous = token
    spans = {place: (start, end) for _, start, end in found for place in range(start, end)}
    for place, (before, code, after) in pieces(entries) if short else ():
        value = ((before << 42 | code << 21 | after) ^ _seed(field)) * MULTIPLIER & _MASK
        yield Term(pair_hash(value, 1), *spans.get(place, (place, place + 1)))


def pieces(entries: Array) -> Iterator[tuple[int, tuple[int, int, int]]]:
    """Each one's place, and its three characters; 0 is a word's edge.

    Every digit is a "0", and a number's last takes along a unit such as 元 or %.
    """
    edged = [0, *entries.tolist(), 0]
    shapes = [(ord("0") if e & SIGN else e & CODE) * (e >> KIND_SHIFT == LETTER) for e in edged]
    for place, (entry, following) in enumerate(pairwise(edged[1:])):
        before, own, after = shapes[place : place + 3]
        if own and entry & SIGN and not after and following >> KIND_SHIFT != SPACE:
            yield place, (before, own, following & CODE)
        elif own:
            yield place, (before, own, after)
        elif entry & SIGN:
            yield place, (0, entry & CODE, 0)


def _seed(field: int) -> int:
    return (SEED + field * FIELD_STEP) & _MASK
