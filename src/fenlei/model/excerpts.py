"""A very long text is explained by an excerpt, since reasons cost some 300 bytes a character.

The excerpt holds the surroundings of the strongest terms and of the keywords. Each term there
carries its share in the whole text, and the terms that are not there make up the rest.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from fenlei.arrays import Array
from fenlei.model.linear_scorer import LinearScorer
from fenlei.model.parts import Parts
from fenlei.records import Span
from fenlei.text.folding import Folded
from fenlei.text.terms import TF_WEIGHTS, Batch

LONGEST_EXPLAINED = 100_000
"""In characters."""

JOINT = "…\n\n"  # no term or sentence reaches across it
_TERMS, _KEYWORDS, _PLACES_EACH, _REACH = 200, 100, 3, 60
_BREAK = re.compile(r"[^\w\s]|\n")
_SPACE = re.compile(r"\s")


@dataclass(frozen=True)
class Excerpt:
    """`spans` of the whole text, joined. `totals` are the shares, by the number of each term."""

    strings: list[str]
    spans: Sequence[Span]
    totals: Array

    def shares(self, terms: Array) -> Array:
        """Of each place in the excerpt, given the term that stands there."""
        return np.asarray(self.totals[terms] / np.bincount(terms)[terms])

    def in_whole(self, offsets: Sequence[Span]) -> tuple[Span, ...]:
        starts = [0, *accumulate(end - start + len(JOINT) for start, end in self.spans)]
        pieces = [bisect_right(starts, start) - 1 for start, _ in offsets]
        shifts = [self.spans[piece][0] - starts[piece] for piece in pieces]
        return tuple((a + by, b + by) for (a, b), by in zip(offsets, shifts, strict=True))


def excerpt_of(parts: Parts, fields: Sequence[str], column: int, keywords: Array) -> Excerpt:
    """`keywords` are the numbers of those that the text holds. Other methods get its opening."""
    text, *others = fields
    others = beside = [field[:LONGEST_EXPLAINED] for field in others]
    if not isinstance(parts.scorer, LinearScorer):
        return Excerpt([text[:LONGEST_EXPLAINED], *others], [(0, LONGEST_EXPLAINED)], np.zeros(0))
    weights, wanted = parts.scorer.weights, keywords[:_KEYWORDS]
    counts, firsts = np.zeros((2, len(weights.hashes)), np.int64)
    places: list[int] = []
    for start, end in _windows(text):
        window = Batch([text[start:end], *others], len(fields))
        *_, characters, found = parts.scorer.traced(window, parts.rules.keywords)
        others = [""] * len(others)
        new, at = np.unique(found.terms, return_index=True)
        new, at = new[counts[new] == 0], at[counts[new] == 0]
        firsts[new] = start + np.minimum(characters.starts[found.firsts[at]], end - start - 1)
        counts += np.bincount(found.terms, minlength=len(counts))
        searches = np.array([(n, 0, characters.bounds[1] - 1) for n in wanted], int).reshape(-1, 3)
        owners, starts, _ = parts.rules.keywords.true_spans(Folded(*characters[:3]), searches)
        is_early = np.arange(len(owners)) - owners.searchsorted(owners) < _PLACES_EACH
        places += (start + starts[is_early]).tolist()
        wanted = np.delete(wanted, owners)
    met, totals = np.flatnonzero(counts), np.zeros(len(counts))
    factors = TF_WEIGHTS.take(counts[met], mode="clip").astype(np.float64)
    norm = np.linalg.norm(factors * weights.scales[met])
    for some in np.array_split(np.arange(len(met)), len(met) // 4096 + 1):  # rows may be wide
        totals[met[some]] = weights.rows(met[some])[:, column] * factors[some] / norm
    totals[met] *= weights.steps[met]
    places += firsts[met[np.argsort(-abs(totals[met]), kind="stable")[:_TERMS]]].tolist()
    around = _surroundings(text, places)
    strings = [JOINT.join(text[start:end] for start, end in around)]
    return Excerpt(strings + beside, around, totals)


def _windows(text: str) -> Iterator[Span]:
    start = 0
    while start < len(text):
        end = _next_break(text, start + LONGEST_EXPLAINED, LONGEST_EXPLAINED)
        yield start, end
        start = end


def _surroundings(text: str, places: Sequence[int]) -> list[Span]:
    spans: list[Span] = []
    for place in sorted(places):
        start = _next_break(text, place - _REACH, _REACH) if place > _REACH else 0
        end = _next_break(text, place + _REACH, _REACH)
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _next_break(text: str, place: int, reach: int) -> int:
    """Just after a mark or else a space, so that no word is cut; failing that, the place itself."""
    found = _BREAK.search(text, place, place + reach) or _SPACE.search(text, place, place + reach)
    return found.end() if found else min(place, len(text))
