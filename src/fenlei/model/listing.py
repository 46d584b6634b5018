"""Terms or phrases by columns, with their offsets, to become objects when they are read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array
from fenlei.records import Share, Span, uncollected
from fenlei.text.fold_table import CODE
from fenlei.text.folding import decode
from fenlei.text.phrases import Spans, by_spelling
from fenlei.text.places import Characters
from fenlei.text.terms import FIELDS, Packed

_OFFSET_BITS = 20


class Listing(NamedTuple):
    """`cuts` part them by document."""

    spellings: list[str]
    shares: list[float]
    offsets: list[tuple[Span, ...]]
    fields: list[str]
    cuts: list[int]

    def of(self, document: int) -> Iterator[Share]:
        own = slice(self.cuts[document], self.cuts[document + 1])
        columns = (self.spellings[own], self.shares[own], self.offsets[own], self.fields[own])
        return zip(*columns, strict=True)


def list_terms(packed: Packed, characters: Characters, places: Spans) -> Listing:
    """Largest share first. By spelling, so that the pieces of a word count as that word."""
    numbers, shares = by_spelling(characters.entries, places, places.bounds)
    heads = np.flatnonzero(numbers == np.arange(len(numbers)))
    cuts = heads.searchsorted(places.bounds[:: packed.fields])
    heads = heads[np.lexsort((-shares[heads], np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))))]
    return Listing(
        slices(decode(characters.entries & CODE), places.firsts[heads], places.lasts[heads] + 1),
        shares[heads].tolist(),
        offsets_of(packed, characters, places, numbers, heads),
        np.array(FIELDS, object)[fields_of(packed, places, heads)].tolist(),
        cuts.tolist(),
    )


def slices(text: str, starts: Array, ends: Array) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def fields_of(packed: Packed, spans: Spans, some: Array) -> Array:
    """As places in `FIELDS`."""
    if packed.fields == 1:
        return np.zeros(len(some), np.intp)
    return np.asarray((spans.bounds.searchsorted(some, "right") - 1) % packed.fields)


def offsets_of(
    packed: Packed, characters: Characters, spans: Spans, numbers: Array, heads: Array
) -> list[tuple[Span, ...]]:
    """For each of the `heads`, the distinct stretches of its text that have its number."""
    ranks = np.full(len(numbers), -1)
    ranks[heads] = np.arange(len(heads))
    sizes, ranks, mask = np.diff(spans.bounds), ranks[numbers], (1 << _OFFSET_BITS) - 1
    begins = np.repeat(packed.bounds[:-1], sizes)
    starts, ends = characters.starts[spans.firsts] - begins, characters.ends[spans.lasts] - begins
    in_text = np.repeat(np.arange(len(sizes)) % packed.fields == 0, sizes)
    keys = np.sort(
        ((ranks << _OFFSET_BITS | starts) << _OFFSET_BITS | ends)[in_text & (ranks >= 0)]
    )
    keys = keys[np.diff(keys, prepend=-1) > 0]
    # Texts have the same few spans again and again, and most terms stand once.
    distinct, which = np.unique(keys & (1 << 2 * _OFFSET_BITS) - 1, return_inverse=True)
    counts = np.bincount(keys >> 2 * _OFFSET_BITS, minlength=len(heads))
    firsts, others = counts.cumsum() - counts, np.flatnonzero(counts != 1)
    with uncollected():
        pairs = [*zip((distinct >> _OFFSET_BITS).tolist(), (distinct & mask).tolist(), strict=True)]
        offsets = np.fromiter([*zip(pairs), ()], object)[np.append(which, -1)[firsts]]
        found = tuple(np.fromiter(pairs, object)[which].tolist())
        own = zip(firsts[others].tolist(), counts[others].tolist(), strict=True)
        offsets[others] = np.fromiter((found[n : n + count] for n, count in own), object)
    return list(offsets.tolist())
