"""Finding literal keywords in folded text."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fenlei.arrays import Array, State
from fenlei.records import Span
from fenlei.text import word_edges
from fenlei.text.fold_table import CODE, KIND_SHIFT, LETTER
from fenlei.text.folding import Folded, Folding, encode
from fenlei.text.terms import pair_hash, tokens
from fenlei.text.word_edges import CONTEXT

FILTER_SHIFT, INDEX_SHIFT = 46, 52
RIVAL_BITS = 1024
MOST_KEYWORDS = 60_000


class KeywordTables(NamedTuple):
    """Keywords as the kernel wants them. An anchor is the hash of a keyword's first tokens."""

    entries: Array
    bounds: Array
    leads: Array  # the punctuation before each keyword's first token
    rivals: Array
    rival_starts: Array
    rival_filter: Array  # for each side, a bit for the low bits of each rival
    anchors: Array  # sorted
    anchored: Array  # the keyword of each anchor
    unanchored: Array  # keywords of punctuation alone
    filter: Array  # a bit for the top bits of each anchor
    anchor_starts: Array  # by fewer top bits, where the anchors that have them start
    single: bool  # whether any keyword is one token


class Keywords:
    """Distinct folded keywords, each known by its place in `folded`."""

    def __init__(
        self, folded: Sequence[str], folding: Folding, rivals: tuple[Array, Array] | None = None
    ) -> None:
        self.folded = list(folded)
        self.folding = folding
        self._rivals, self._rival_starts = rivals or word_edges.find_rivals(folded)

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self:
        rivals = (state.arrays["rivals"], state.arrays["rival_starts"])
        return cls(state.values["folded"], folding, rivals)

    def state(self) -> State:
        arrays = {"rivals": self._rivals, "rival_starts": self._rival_starts}
        return State({"folded": self.folded}, arrays)

    def find(self, folded: Folded) -> dict[int, tuple[int, list[Span]]]:
        """For each keyword present: how often it is spelled, and its true hits in the original."""
        text, found = folded.text, dict[int, tuple[int, list[Span]]]()
        searches = [(n, 0, len(text)) for n, keyword in enumerate(self.folded) if keyword in text]
        if searches:
            places = self._whole_words(folded, np.array(searches))
            counts = np.bincount(places[0]).tolist()
            for search, start, end in self._true_among(folded, places).T.tolist():
                found.setdefault(searches[search][0], (counts[search], []))[1].append((start, end))
        return found

    def true_spans(self, folded: Folded, searches: Array) -> Array:
        """A search is a row of a keyword and the stretch of `folded` that is its text.

        Gives, in order, the searches of all true hits, and their starts and ends in the original.
        """
        return self._true_among(folded, self._whole_words(folded, searches))

    def _whole_words(self, folded: Folded, searches: Array) -> Array:
        """Rows of each hit's search, its start and end, and the three columns of that search."""
        find, met = folded.text.find, list[int]()
        for search, (keyword, start, end) in enumerate(searches.tolist()):
            while (start := find(self.folded[keyword], start, end) + 1) > 0:
                met += (search, start - 1, start - 1 + len(self.folded[keyword]))
        hits = np.array(met, np.int64).reshape(-1, 3).T
        (_, lows, highs), edges = (own := searches[hits[0]].T), hits[1:]
        kinds = folded.entries.take([edges - 1, edges], mode="clip") >> KIND_SHIFT
        inside = (kinds == LETTER).all(axis=0) & (lows < edges) & (edges < highs)
        return np.vstack([hits, own])[:, ~inside.any(axis=0)]

    def _true_among(self, folded: Folded, hits: Array) -> Array:
        owners, starts, ends, keywords, lows, highs = hits
        steps = np.arange(CONTEXT)
        places = np.hstack([starts[:, None] - CONTEXT + steps, ends[:, None] + steps])
        within = (places >= lows[:, None]) & (places < highs[:, None])
        contexts = folded.entries.take(places, mode="clip") * within & CODE
        doubts = sum(
            self._strengths(2 * keywords + n, contexts[:, CONTEXT - 1 + n]) for n in (0, 1)
        )
        true = np.asarray(doubts < word_edges.DOUBTFUL)
        if not true.all():
            spellings = [self.folded[index] for index in keywords[~true].tolist()]
            true[~true] = ~word_edges.cut_across(spellings, contexts[~true])
        return np.array([owners[true], folded.starts[starts[true]], folded.ends[ends[true] - 1]])

    def confirmed(self, rows: Array) -> Array:
        """The true hits among the kernel's rows, as document, keyword and count."""
        is_doubt = rows[:, 2] == 0
        true = ~is_doubt & (rows[:, 3] == 0)
        doubts = rows[is_doubt]
        doubts = doubts[~true[doubts[:, 3]]]
        if len(doubts):
            keywords = [self.folded[index] for index in doubts[:, 1].tolist()]
            true[doubts[~word_edges.cut_across(keywords, doubts[:, 4:]), 3]] = True
        return rows[true, :3]

    def _strengths(self, sides: Array, neighbours: Array) -> Array:
        wanted = sides << 32 | 4 * neighbours.astype(np.int64)
        found = self._sided_rivals[self._sided_rivals.searchsorted(wanted)]
        return np.where(found >> 2 == wanted >> 2, found & 3, 0)

    @cached_property
    def _sided_rivals(self) -> Array:
        """All in one order, and then one that is larger than any."""
        sizes = np.diff(self._rival_starts)
        return np.append(np.repeat(np.arange(len(sizes)), sizes) << 32 | self._rivals, 1 << 62)

    @cached_property
    def tables(self) -> KeywordTables:
        entries = self.folding.tables.entries[encode("".join(self.folded))]
        bounds = np.cumsum([0, *map(len, self.folded)])
        leads = np.zeros(len(self.folded), np.int64)
        anchors, unanchored, single = [], [], False
        for index in range(len(self.folded)):
            first = tokens(entries[bounds[index] : bounds[index + 1]])[:2]
            if not first:
                unanchored.append(index)
                continue
            leads[index] = first[0].start
            single |= len(first) == 1
            anchor = pair_hash(first[0].hash, first[1].hash) if first[1:] else first[0].hash
            anchors.append((anchor, index))
        ordered = np.array(sorted(anchors), np.uint64).reshape(-1, 2)
        sizes = np.diff(self._rival_starts)
        sides = np.repeat(np.arange(len(sizes)), sizes)
        tops = np.arange(1 << 64 - INDEX_SHIFT, dtype=np.uint64)
        return KeywordTables(
            entries,
            bounds,
            leads,
            self._rivals.copy(),
            self._rival_starts.copy(),
            _bits(sides * RIVAL_BITS + (self._rivals >> 2) % RIVAL_BITS, len(sizes) * RIVAL_BITS),
            ordered[:, 0].copy(),
            ordered[:, 1].astype(np.int64),
            np.array(unanchored, np.int64),
            _bits(ordered[:, 0] >> FILTER_SHIFT, 1 << 64 - FILTER_SHIFT),
            (ordered[:, 0] >> INDEX_SHIFT).searchsorted(tops).astype(np.uint16),
            single,
        )


def _bits(places: Array, size: int) -> Array:
    flags = np.zeros(size, bool)
    flags[places] = True
    return np.packbits(flags, bitorder="little")
