"""Finding literal keywords in folded text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fenlei.arrays import Array, State
from fenlei.records import Span
from fenlei.text import word_edges
from fenlei.text.fold_table import KIND_SHIFT, LETTER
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

    def find(
        self, folded: Folded, among: Iterable[int] | None = None
    ) -> dict[int, tuple[int, list[Span]]]:
        """For each keyword present: how often it is spelled, and its true hits in the original."""
        text, found = folded.text, {}
        for index in range(len(self.folded)) if among is None else among:
            if (keyword := self.folded[index]) in text:
                places = list(_whole_word_places(text, folded.entries, keyword))
                spans = [
                    (folded.starts.item(start), folded.ends.item(start + len(keyword) - 1))
                    for start in places
                    if not self._cuts_across(text, start, index)
                ]
                if spans:
                    found[index] = (len(places), spans)
        return found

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

    def _cuts_across(self, text: str, start: int, index: int) -> bool:
        keyword = self.folded[index]
        end = start + len(keyword)
        before, after = text[max(start - CONTEXT, 0) : start], text[end : end + CONTEXT]
        doubt = self._strength(2 * index, before[-1:]) + self._strength(2 * index + 1, after[:1])
        if doubt < word_edges.DOUBTFUL:
            return False
        return bool(word_edges.cut_across([keyword], word_edges.context(before, after)[None])[0])

    def _strength(self, side: int, neighbour: str) -> int:
        rivals = self._rivals[self._rival_starts[side] : self._rival_starts[side + 1]]
        code = ord(neighbour or "\0")
        place = rivals.searchsorted(np.int32(4 * code))
        rival = rivals.item(place) if place < len(rivals) else 0
        return int(rival & 3 if rival >> 2 == code else 0)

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


def _whole_word_places(text: str, entries: Array, keyword: str) -> Iterator[int]:
    def inside_word(edge: int) -> bool:
        return 0 < edge < len(text) and bool(
            entries.item(edge - 1) >> KIND_SHIFT == entries.item(edge) >> KIND_SHIFT == LETTER
        )

    start = text.find(keyword)
    while start >= 0:
        if not inside_word(start) and not inside_word(start + len(keyword)):
            yield start
        start = text.find(keyword, start + 1)
