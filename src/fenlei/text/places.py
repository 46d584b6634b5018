"""The trace of a scan: its folded characters, and where each known term stands among them."""

import itertools
from typing import NamedTuple, Self

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array
from fenlei.text import lanes
from fenlei.text.compiling import kernel
from fenlei.text.fold_table import EXPANDS, LONGEST_EXPANSION
from fenlei.text.folding import Folding, decode
from fenlei.text.terms import Packed
from fenlei.text.weight_tables import STRIP, WeightTables

_AHEAD = u64(32)  # places, to prefetch


class Characters(NamedTuple):
    """Folded strings in one run, each with a 0 after it."""

    entries: Array
    starts: Array  # of the stretch that each came from, in `Packed.codes`
    ends: Array
    bounds: Array  # where each string starts, and the last one's 0 ends

    @classmethod
    def folded(cls, packed: Packed, folding: Folding) -> Self:
        text, edges, parts = decode(packed.codes), packed.bounds.tolist(), []
        for start, end in itertools.pairwise(edges):
            entries, starts, ends = folding.fold_with_offsets(text[start:end])
            parts.append(np.column_stack([[entries, starts + start, ends + start], [0, end, end]]))
        entries, starts, ends = np.hstack([np.zeros((3, 0), int), *parts]).astype(np.int32)
        bounds = np.cumsum([0, *(part.shape[1] for part in parts)])
        return cls(entries.astype(np.uint32), starts, ends, bounds)


class Places(NamedTuple):
    """Each time that a known term is met, in order: its first and its last character."""

    firsts: Array
    lasts: Array
    terms: Array  # their numbers in the weights
    factors: Array  # on the term's row of integers, shared among its places; before the norm
    bounds: Array  # where each string's start, and the last one's end


class Trace(NamedTuple):
    characters: Characters
    places: Places

    @classmethod
    def room(cls, size: int, strings: int) -> Self:
        """For so many folded characters. With no strings, the kernel leaves no trace."""
        starts, ends = np.empty((2, size), np.int32)
        firsts, lasts, terms = (np.empty(3 * size, np.int32) for _ in range(3))
        bounds, of_places = np.zeros((2, strings + 1), np.int64)
        return cls(
            Characters(np.empty(size, np.uint32), starts, ends, bounds),
            Places(firsts, lasts, terms, np.empty(3 * size, np.float32), of_places),
        )

    @classmethod
    def room_for(cls, packed: Packed, folding: Folding) -> Self:
        size = len(packed.codes) + len(packed.bounds)
        size += (LONGEST_EXPANSION - 1) * expanding(folding.tables.entries, packed.codes)
        return cls.room(size, len(packed.bounds) - 1)

    def filled(self) -> "Trace":
        """Without the room that is left."""
        characters, places = ([*(a[: own[-1][-1]] for a in own[:-1]), own[-1]] for own in self)
        return Trace(Characters._make(characters), Places._make(places))


@kernel
def expanding(entries: Array, codes: Array) -> int:
    """How many of the characters may fold into several."""
    flags = 0
    for code in codes:
        flags += entries[code] & EXPANDS
    return flags // EXPANDS


@kernel
def _cell(weights: WeightTables, term: int, column: int) -> float:
    if term > weights.dense_terms:
        row = term - weights.dense_terms
        for cell in range(weights.row_starts[row - 1], weights.row_starts[row]):
            if weights.columns[cell] == column:
                return float(weights.sparse[cell])
        return 0.0
    if weights.in_strips:
        row = column // STRIP * (weights.dense_terms + 1) + term
        return float(weights.dense[row * STRIP + column % STRIP])
    return float(weights.dense[u64(term * weights.width + column)])


@kernel
def fill_shares(
    weights: WeightTables, places: Places, bounds: Array, columns: Array, norms: Array, out: Array
) -> None:
    """The kernel of `TermWeights.place_shares`. `bounds` part the places by document."""
    last = u64(len(out) - 1)
    for document in range(len(columns)):
        scale = 1 / np.float64(norms[document])
        for place in range(u64(bounds[document]), u64(bounds[document + 1])):
            ahead = u64(places.terms[min(place + _AHEAD, last)] + 1) * u64(weights.width)
            lanes.prefetch(weights.dense, ahead + u64(columns[document]))
            cell = _cell(weights, places.terms[place] + 1, columns[document])
            out[place] = cell * places.factors[place] * scale
