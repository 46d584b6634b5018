"""Why documents got their decisions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from fenlei.arrays import Array, stretches
from fenlei.model.excerpts import JOINT, LONGEST_EXPLAINED, Excerpt, excerpt_of
from fenlei.model.linear_scorer import LinearScorer
from fenlei.model.listing import Listing, fields_of, list_terms, offsets_of, slices
from fenlei.model.margins import Weighed
from fenlei.model.parts import Parts
from fenlei.model.scorer import Evidence
from fenlei.model.sentences import weightiest_sentences
from fenlei.records import FiredRule, Share, TermShare, Why
from fenlei.rules.matches import KeywordSpans, fired_rules, keyword_spans
from fenlei.text.code_points import bounds_of
from fenlei.text.fold_table import CODE
from fenlei.text.folding import decode
from fenlei.text.phrases import Spans, by_spelling, find_phrases, strongest
from fenlei.text.places import Characters
from fenlei.text.terms import FIELDS, Batch

_TRACED = 1 << 18  # characters at once
_URL = FIELDS.index("url")
SHOWN_FIELDS = (*FIELDS, "rule")
_NONE = np.zeros(0, np.int64)


class _Hints(NamedTuple):
    """The rules that add to the explained columns, by document."""

    rows: Array = _NONE
    numbers: Array = _NONE
    bonuses: Array = _NONE
    spans: KeywordSpans = KeywordSpans(_NONE, _NONE, _NONE, _NONE)


def explained_runs(batch: Batch) -> Iterator[tuple[slice, bool]]:
    """The documents to explain at once, and whether to trace them. A very long one stands alone."""
    bounds, first = bounds_of(batch.strings)[:: batch.fields], 0
    for long in [*np.flatnonzero(np.diff(bounds) > LONGEST_EXPLAINED).tolist(), batch.size]:
        while first < long:
            last = min(int(bounds.searchsorted(bounds[first] + _TRACED)), long)
            yield slice(first, first := last), True
        if long < batch.size:
            yield slice(long, first := long + 1), False


class Reasons:
    """For one of the `explained_runs`: the evidence for each document's column.

    What a sheet shows is found at once, by columns. The rest waits until a `Why` is read.
    """

    def __init__(self, parts: Parts, batch: Batch, weighed: Weighed, columns: Array) -> None:
        self.parts, self.columns, self._hits = parts, columns, weighed.hits
        self.excerpt: Excerpt | None = None
        if batch.size == 1 and sum(map(len, batch.strings)) > LONGEST_EXPLAINED:
            keywords = self._hits[self._hits[:, 1] < len(parts.rules.keywords.folded), 1]
            self.excerpt = excerpt_of(parts, batch.strings, columns.item(), keywords)
            batch = batch._replace(strings=self.excerpt.strings)
        self._margins = weighed.margins[np.arange(batch.size), columns].astype(np.float64)
        self._evidence: list[Evidence] = []
        self._locate(batch, weighed)
        self.fired = fired_rules(parts.rules, self._hits) if len(self._hits) else (_NONE, _NONE)
        self.neighbours = {n: e.neighbours for n, e in enumerate(self._evidence) if e.neighbours}
        self._hints, self._beside = self._find_hints(weighed), self._beside_words(batch)
        # The others, which are no phrases, are numbered from the hints on. These are by document.
        rows = np.append(self._hints.rows, np.array([row for row, _ in self._beside], np.int64))
        self._others = np.lexsort((np.arange(len(rows)) < len(self._hints.rows), rows))
        self._other_rows = rows[self._others]
        self._phrases = find_phrases(self._characters, self._places)
        self.sentences = self._weightiest_sentences()
        self._choose()

    def _locate(self, batch: Batch, weighed: Weighed) -> None:
        scorer = self.parts.scorer
        if isinstance(scorer, LinearScorer):
            traced = weighed.traced or scorer.traced(batch, self.parts.rules.keywords)
            self.packed, self._characters = traced.packed, traced.characters
            self._places = scorer.places(traced, self.columns)
            if self.excerpt:
                self._places = self._places._replace(
                    shares=self.excerpt.shares(traced.places.terms)
                )
            self._biases = scorer.biases[self.columns].astype(np.float64)
            return
        # The other scorers have no kernel, and explain one document at a time.
        columns = enumerate(self.columns.tolist())
        self._evidence = [scorer.explain(batch.document(row), column) for row, column in columns]
        self.packed = batch.in_one_piece()
        self._characters = Characters.folded(self.packed, self.parts.folding)
        self._places = _places_of(self._evidence, self._begins, self._characters)
        self._biases = np.array([evidence.bias for evidence in self._evidence])

    def _beside_words(self, batch: Batch) -> list[tuple[int, Share]]:
        """What is no part of a text's words, after its document."""
        found = [
            (row, _as_share(term))
            for row, evidence in enumerate(self._evidence)
            for term in filter(_stands_apart, evidence.terms)
        ]
        return found + [
            (row, _as_share(term))
            for evidence in (self.parts.evidence if batch.documents else ())
            for row, column in enumerate(self.columns.tolist())
            for term in evidence.shares(batch.documents[row], column, self.parts.folding)
        ]

    def _find_hints(self, weighed: Weighed) -> _Hints:
        (rows, targets, _), bonuses, rules = weighed.effects, weighed.bonuses, self.parts.rules
        if not len(bonuses):
            return _Hints()
        own = np.flatnonzero(
            (bonuses != 0) & (rules.targets.columns[targets] == self.columns[rows])
        )
        own = own[np.lexsort((targets[own], rows[own]))]
        fired = rows[own], rules.targets.rules[targets[own]]
        return _Hints(*fired, bonuses[own], self._keyword_spans(fired))

    def _other(self, number: int) -> Share:
        if number >= len((hints := self._hints).rows):
            return self._beside[number - len(hints.rows)][1]
        spans = hints.spans.of(number, begin := self._begins[hints.rows.item(number)])
        keywords = " ".join({self._text[begin + a : begin + b]: 0 for a, b in spans})
        keywords = keywords or self.parts.rules.texts[hints.numbers.item(number)]
        return keywords, hints.bonuses.item(number), spans, "rule"

    def _weightiest_sentences(self) -> Array:
        origins, shares = self._characters.starts[self._phrases.firsts], self._phrases.shares
        if len((spans := self._hints.spans).starts):
            own, places = stretches(spans.firsts, spans.sizes)
            starts, bonuses = spans.starts[places], self._hints.bonuses[own] / spans.sizes[own]
            places = origins.searchsorted(starts := starts[order := np.lexsort((bonuses, starts))])
            origins = np.insert(origins, places, starts)
            shares = np.insert(shares, places, bonuses[order])
        found = weightiest_sentences(self.packed, origins, shares)
        if self.excerpt:
            sentence = self._text[found[0, 0] : found[1, 0]]
            start = found[0, 0] + len(sentence) - len(sentence.lstrip(JOINT))
            found[:, 0] = start, start + len(sentence.strip(JOINT)), bool(sentence.strip(JOINT))
        return found

    def _choose(self) -> None:
        """The `shares` to show, parted by `cuts`. `_sources` are phrases; if negative, others."""
        phrases, fields = self._phrases, self.packed.fields
        # A title's and a heading's words are in the text too, and count with them.
        groups = phrases.bounds[np.arange(len(phrases.bounds)) % fields % _URL == 0]
        self._numbers, shares = by_spelling(self._characters.entries, phrases, groups)
        bounds, sources = phrases.bounds[::fields], None
        if len(rows := self._other_rows):
            others = np.append(self._hints.bonuses, [own[1] for _, own in self._beside])
            places, others = bounds[rows + 1], others[self._others]
            sources = np.insert(np.arange(len(shares)), places, np.arange(-len(rows), 0))
            shares = np.insert(shares, places, others)
            bounds = bounds + rows.searchsorted(np.arange(len(bounds)))
        shown, self.cuts = strongest(shares, bounds)
        self.shares, self._sources = shares[shown], shown if sources is None else sources[shown]

    def spelled(self) -> tuple[Array, Array, Array, dict[int, tuple[str, str]]]:
        """Each shown phrase's start and end in `packed`, and its place in `SHOWN_FIELDS`.

        Last, by their places, the spellings and fields of those that the text doesn't spell so.
        """
        (entries, origins, ends, _), phrases = self._characters, self._phrases
        found, own = np.zeros((3, len(self._sources)), np.int64), self._sources >= 0
        firsts, lasts = phrases.firsts[self._sources[own]], phrases.lasts[self._sources[own]]
        starts, stops = origins[firsts], ends[lasts]
        fields = fields_of(self.packed, phrases, self._sources[own])
        found[:, own if len(self._others) else slice(None)] = starts, stops, fields
        broken = np.flatnonzero(stops - starts != lasts + 1 - firsts)  # by a line's end, say
        odd = {
            place: (decode(entries[firsts[n] : lasts[n] + 1] & CODE), FIELDS[fields[n]])
            for n, place in zip(broken.tolist(), np.flatnonzero(own)[broken].tolist(), strict=True)
        }
        places, spans = np.flatnonzero(~own), self._hints.spans
        numbers = self._others[self._sources[places]]
        once = np.append(spans.sizes, 0).take(numbers, mode="clip") == 1  # a hint with one keyword
        found[2, places[once]], at = SHOWN_FIELDS.index("rule"), spans.firsts[numbers[once]]
        found[:2, places[once]] = spans.starts[at], spans.ends[at]
        for place, number in zip(places[~once].tolist(), numbers[~once].tolist(), strict=True):
            odd[place] = self._other(number)[::3]
        return found[0], found[1], found[2], odd

    def why(self, row: int) -> Why:
        terms: Any = MethodType(self._terms_of, row)
        phrases: Any = MethodType(self._phrases_of, row)
        return Why(
            self.parts.present_name(self.parts.categories[self.columns.item(row)]),
            self._margins.item(row),
            self._biases.item(row),
            terms,
            self._rules.get(row, ()),
            self._text[self.sentences.item(0, row) : self.sentences.item(1, row)] or None,
            self.neighbours.get(row, ()),
            phrases,
        )

    def _terms_of(self, row: int) -> Iterable[Share]:
        if not (len(self._others) or self._evidence or self.excerpt):
            return self._terms.of(row)
        first, end = self._other_rows.searchsorted((row, row + 1))
        others = list(map(self._other, self._others[first:end].tolist()))
        if self._evidence:
            own = [_as_share(term) for term in self._evidence[row].terms if not _stands_apart(term)]
        else:
            own = list(self._terms.of(row))
        own = sorted(own + others, key=itemgetter(1), reverse=True)
        return self._with_rest(row, own) if self.excerpt else own

    def _phrases_of(self, row: int) -> Iterable[Share]:
        own = list(self._shown.of(row))
        return self._with_rest(
            row, [p for p in own if p[1] > 0] + [p for p in own[::-1] if p[1] < 0]
        )

    def _with_rest(self, row: int, shares: list[Share]) -> list[Share]:
        """With the whole text's offsets, and last the share of all else."""
        if excerpt := self.excerpt:
            shares = [(a, b, excerpt.in_whole(offsets), c) for a, b, offsets, c in shares]
        rest = self._margins.item(row) - self._biases.item(row) - sum(map(itemgetter(1), shares))
        return [*shares, ("…", rest, (), "rest")] if shares else []

    @cached_property
    def _terms(self) -> Listing:
        return list_terms(self.packed, self._characters, self._places)

    @cached_property
    def _shown(self) -> Listing:
        (starts, ends, places, odd), sources = self.spelled(), self._sources
        spellings = slices(self._text, starts, ends)
        fields = [SHOWN_FIELDS[n] for n in places.tolist()]
        for place, own in odd.items():
            spellings[place], fields[place] = own
        found = (self.packed, self._characters, self._phrases, self._numbers)
        offsets = offsets_of(*found, sources[sources >= 0])
        if len(self._others):
            of_words, others = iter(offsets), self._others.tolist()
            offsets = [next(of_words) if n >= 0 else self._other(others[n])[2] for n in sources]
        return Listing(spellings, self.shares.tolist(), offsets, fields, self.cuts.tolist())

    @cached_property
    def _rules(self) -> dict[int, tuple[FiredRule, ...]]:
        rules, found = self.parts.rules, dict[int, tuple[FiredRule, ...]]()
        if len(self.fired[0]):
            spans = self._keyword_spans(self.fired)
            for cell, (row, n) in enumerate(np.transpose(self.fired).tolist()):
                own = spans.of(cell, self._begins[row])
                own = self.excerpt.in_whole(own) if self.excerpt else own
                found[row] = (*found.get(row, ()), FiredRule(rules.texts[n], rules.lines[n], own))
        return found

    @cached_property
    def _text(self) -> str:
        return decode(self.packed.codes)

    @cached_property
    def _begins(self) -> list[int]:
        """Of each document in `_text`."""
        return list(self.packed.bounds[:: self.packed.fields].tolist())

    def _keyword_spans(self, wanted: tuple[Array, Array]) -> KeywordSpans:
        return keyword_spans(self.parts.rules, self._hits, wanted, self._characters, self.packed)


def _as_share(term: TermShare) -> Share:
    return term.term, term.share, term.offsets, term.field


def _stands_apart(term: TermShare) -> bool:
    """A title's or a heading's pieces are no words to show, so they go with the rest."""
    return not term.offsets and term.field not in ("title", "headings")


def _places_of(
    evidence: Sequence[Evidence], begins: Sequence[int], characters: Characters
) -> Spans:
    met = [
        (begin + start, begin + end, term.share / len(term.offsets))
        for begin, own in zip(begins, evidence, strict=False)
        for term in own.terms
        for start, end in term.offsets
    ]
    starts, ends, shares = np.array(sorted(met), np.float64).reshape(-1, 3).T.copy()
    firsts = characters.ends.searchsorted(starts, "right")
    bounds = firsts.searchsorted(characters.bounds)
    limits = np.repeat(characters.bounds[1:] - 1, np.diff(bounds))
    lasts = (characters.starts.searchsorted(ends) - 1).clip(firsts[: len(limits)], limits)
    return Spans(firsts.astype(np.int32), lasts.astype(np.int32), shares, bounds)
