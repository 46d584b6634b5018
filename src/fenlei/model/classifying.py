"""From texts to decisions. `decide` is the whole path, and its steps follow it in their order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from types import MethodType
from typing import Any, NamedTuple, cast

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.explaining import Reasons, explained_runs
from fenlei.model.margins import Weighed, weigh
from fenlei.model.parts import Parts
from fenlei.model.scorer import as_batch
from fenlei.records import Decision, Document, Why
from fenlei.text.compiling import kernel, when_worthwhile
from fenlei.text.terms import Batch

STATUSES, SOURCES = ("none", "filed", "review"), ("model", "rule")
ONE = 1_000_000
"""A decision's probabilities are whole numbers of so many parts."""

_STATUSES, _SOURCES = np.array(STATUSES, object), np.array(SOURCES, object)
_CELLS = 1 << 17  # documents × categories at once


class Ranking(NamedTuple):
    """A row for each document. Categories are places in `Parts.present_categories`."""

    statuses: Array  # places in `STATUSES`
    sources: Array
    confidences: Array
    order: Array  # the labels, then the likeliest others
    scores: Array  # in that order
    labels: Array  # how many of them are labels
    shown: Array  # and how many have their score shown


class Decided(NamedTuple):
    """A batch's decisions, by columns. The ranking is the whole of each, but for those apart."""

    parts: Parts
    whole: Batch
    batch: Batch  # as the model reads it
    weighed: Weighed
    chosen: Flags
    ranking: Ranking
    top: int
    corrections: Mapping[int, tuple[str, ...]]
    errors: Mapping[int, str]

    def decisions_apart(self) -> dict[int, Decision]:
        """Of the unreadable, the corrected, and those that fall back: by row, and without ids."""
        apart = (self.ranking.labels > 0) & (self.ranking.confidences / ONE < self.parts.fall_back)
        apart[[*self.corrections, *self.errors]] = True
        rows = np.flatnonzero(apart | self.parts.branches.has_inner_columns)
        found = self.decisions(repeat(""), rows) if len(rows) else []
        return dict(zip(rows.tolist(), found, strict=True))

    def statuses(self, apart: Mapping[int, Decision]) -> Counter[str]:
        counts = np.bincount(np.delete(self.ranking.statuses, list(apart)), minlength=len(STATUSES))
        found = Counter[str](decision.status for decision in apart.values())
        return found + Counter(dict(zip(STATUSES, counts.tolist(), strict=True)))

    def of_inner(self, rows: Array | slice = slice(None)) -> Array:
        """The probabilities of a tree's inner categories."""
        trained = self.weighed.probabilities[rows, : len(self.parts.categories)]
        return self.parts.branches.probabilities(trained)

    def label_sets(self) -> tuple[list[tuple[str, ...]], Array]:
        """The distinct labels in the ranking, and which each row has."""
        names, order, counts = (
            self.parts.present_categories,
            self.ranking.order,
            self.ranking.labels,
        )
        picks = np.where(counts > 0, order[:, 0] + 1, 0)
        for place in range(1, counts.max()):
            further = np.where(counts > place, order[:, place] + 1, 0)
            picks = np.unique(picks * (len(names) + 1) + further, return_inverse=True)[1]
        rows = np.full(picks.max() + 1, -1)
        rows[picks] = np.arange(len(picks))
        met = rows >= 0
        sets = zip(order[rows[met]].tolist(), counts[rows[met]].tolist(), strict=True)
        return [tuple(names[n] for n in own[:size]) for own, size in sets], met.cumsum()[picks] - 1

    def reasons(self) -> Reasons:
        """For the category that comes first in each decision."""
        columns = self.ranking.order[:, 0].copy()
        if self.parts.renames:
            trained = self.weighed.probabilities[:, : self.chosen.shape[1]]
            columns = (trained + 2.0 * self.chosen).argmax(axis=1)
        return Reasons(self.parts, self.batch, self.weighed, columns)

    def decisions(self, ids: Iterable[str], rows: Array | None = None) -> list[Decision]:
        """Of all documents or of these `rows`, whose `ids` are given."""
        ranking = self.ranking if rows is None else Ranking._make(c[rows] for c in self.ranking)
        decisions = _as_objects(self.parts, ranking, ids)
        if self.corrections or self.errors:
            for place, row in enumerate(range(len(decisions)) if rows is None else rows.tolist()):
                guess = decisions[place]
                if row in self.errors:
                    decisions[place] = Decision(guess.id, "unreadable", error=self.errors[row])
                elif (labels := self.corrections.get(row)) is not None:
                    decisions[place] = _correct(self.parts, guess, labels, self.top)
        if self.parts.tree.parents or self.parts.fall_back:
            own = slice(None) if rows is None else rows
            _place_in_tree(self.parts, decisions, self.of_inner(own), self.weighed.disputed[own])
        return decisions

    def explained(self, ids: Iterable[str]) -> list[Decision]:
        decisions, why_of = self.decisions(ids), self.reasons().why
        for row, decision in enumerate(decisions):
            if (taught := self.corrections.get(row)) is not None and row not in self.errors:
                decision.why = Why(next(iter(taught), None))
            elif row not in self.errors:
                decision.why = cast(Why, MethodType(why_of, row))
        return decisions


def decide(parts: Parts, whole: Batch, top: int, why: bool) -> Iterator[tuple[slice, Decided]]:
    """In runs of rows. Only with `why` can they give reasons."""
    for chunk in chunks(parts, whole.size):
        own = whole.part(chunk) if chunk.stop - chunk.start < whole.size else whole
        if not why:
            yield chunk, _decide(parts, own, top, False)
        for run, trace in explained_runs(own) if why else ():
            rows = slice(chunk.start + run.start, chunk.start + run.stop)
            yield rows, _decide(parts, own.part(run), top, trace)


def _decide(parts: Parts, whole: Batch, top: int, trace: bool) -> Decided:
    batch = parts.read(whole)
    weighed = weigh(parts, batch, trace)
    chosen = _choose(parts, weighed)
    ranking = _rank(parts, weighed, chosen, top)
    corrections = _find_corrections(parts, whole)
    errors = _find_errors(whole)
    return Decided(parts, whole, batch, weighed, chosen, ranking, top, corrections, errors)


def score(parts: Parts, documents: Sequence[str | Document]) -> Floats:
    """The same path, as far as the probabilities of `parts.present_categories`."""
    batch, categories = as_batch(documents), parts.present_categories
    weighed = weigh(parts, parts.read(batch))
    scores = parts.renamed(weighed.probabilities[:, : len(parts.categories)])
    if untrained := len(categories) - scores.shape[1]:
        scores = np.pad(scores, ((0, 0), (0, untrained)))
    for index, labels in _find_corrections(parts, batch).items():
        scores[index] = [category in labels for category in categories]
    return scores


def chunks(parts: Parts, documents: int) -> list[slice]:
    """Of so many documents, those to decide at once."""
    size = max(_CELLS // parts.scorer.width, 1)
    return [slice(start, min(start + size, documents)) for start in range(0, documents, size)]


def _choose(parts: Parts, weighed: Weighed) -> Flags:
    """Each document's categories, among the trained ones."""
    calibration, width = parts.calibration, len(parts.categories)
    margins, probabilities = weighed.margins, weighed.probabilities
    if calibration.multi_label:
        chosen = margins > calibration.cut
        if calibration.at_least_one:
            chosen[np.arange(len(margins)), margins.argmax(axis=1)] |= ~weighed.forced.any(axis=1)
        chosen = chosen & weighed.known[:, None] & ~weighed.forbidden | weighed.forced
        return np.ascontiguousarray(chosen[:, :width])
    rows, best = np.arange(len(margins)), probabilities[:, :width].argmax(axis=1)
    chosen, wins = np.zeros((len(margins), width), bool), weighed.known
    if len(weighed.hits) or margins.shape[1] > width:
        likelier = probabilities[rows, best] > probabilities[:, width:].sum(axis=1)
        likelier[weighed.ruled] |= weighed.forced[weighed.ruled].any(axis=1)
        wins = wins & likelier
    chosen[rows, best] = wins
    return chosen


def _rank(parts: Parts, weighed: Weighed, chosen: Flags, top: int) -> Ranking:
    """Under today's names, with at least `top` scores each."""
    probabilities, doubted = weighed.probabilities, _doubted(parts, weighed, chosen)
    if parts.renames:
        probabilities = parts.renamed(probabilities[:, : len(parts.categories)])
        chosen = parts.renamed(chosen)
    size, top = len(chosen), min(top, chosen.shape[1])
    width = max(top, chosen.sum(axis=1).max()) if parts.calibration.multi_label else top
    columns, ranked = np.empty((5, size), np.int64), np.empty((2, size, width), np.int64)
    rank = when_worthwhile(_rank_rows, (chosen.size + size * width**2) // 4)
    unlabelled = rank(
        probabilities, chosen, doubted, weighed.ruled, top, columns, ranked, np.empty(width + 1)
    )
    ranking = Ranking(
        columns[0], columns[1], columns[2], ranked[0], ranked[1], columns[3], columns[4]
    )
    if unlabelled:
        none = np.flatnonzero(ranking.labels == 0)
        trained = weighed.probabilities[none, : len(parts.categories)]
        of_any = (np.max if parts.calibration.multi_label else np.sum)(trained, axis=1)
        ranking.confidences[none] = _in_parts(np.maximum(1 - of_any, 0)) * weighed.known[none]
    return ranking


@kernel
def _rank_rows(
    probabilities: Floats,
    chosen: Flags,
    doubted: Flags,
    ruled: Flags,
    top: int,
    columns: Array,
    ranked: Array,
    keys: Array,
) -> int:
    """By being chosen, by probability and then by place. Gives how many have no label."""
    width, unlabelled = ranked.shape[2], 0
    for row in range(len(chosen)):
        order, labels, least = ranked[0, row], 0, -1.0
        for column in range(chosen.shape[1]):
            key = np.float64(probabilities[row, column]) + 2 * chosen[row, column]
            labels += chosen[row, column]
            if column < width or key > least:
                at = min(column, width - 1)
                while at and keys[u64(at - 1)] < key:
                    keys[u64(at)], order[u64(at)] = keys[u64(at - 1)], order[u64(at - 1)]
                    at -= 1
                keys[u64(at)], order[u64(at)] = key, column
                least = keys[width - 1]
        for place in range(width):
            ranked[1, row, place] = np.rint(np.float64(probabilities[row, order[place]]) * ONE)
        columns[0, row], columns[1, row] = 2 if doubted[row] else min(labels, 1), ruled[row]
        columns[2, row] = ranked[1, row, max(labels - 1, 0)]
        columns[3, row], columns[4, row] = labels, max(labels, top)
        unlabelled += labels == 0
    return unlabelled


def _in_parts(probabilities: Array) -> Array:
    return np.asarray(np.rint(probabilities.astype(np.float64) * ONE).astype(np.int64))


def _doubted(parts: Parts, weighed: Weighed, chosen: Flags) -> Flags:
    """For review: `=>` rules disagree, or a label that none of them forces is below the cut."""
    doubted = weighed.disputed
    if parts.review_below:
        doubted = doubted.copy()
        rows, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
        low = _in_parts(weighed.probabilities[rows, columns]) / ONE < parts.review_below
        doubted[rows[low & ~weighed.forced[rows, columns]]] = True
    return doubted


def _find_corrections(parts: Parts, batch: Batch) -> dict[int, tuple[str, ...]]:
    if not parts.corrections:
        return {}
    return parts.corrections.answers(batch.strings[:: batch.fields], parts.folding)


def _find_errors(batch: Batch) -> dict[int, str]:
    documents = cast("Sequence[Document]", batch.documents)
    return {row: str(own.error) for row, own in enumerate(documents) if own.error is not None}


class _Scores:
    """A ranking's, as a dict for each row that is asked for."""

    def __init__(self, names: Array, ranking: Ranking) -> None:
        self._names, self._ranking = names, ranking
        self._lists: list[list[Any]] = []

    def __call__(self, row: int) -> dict[str, float]:
        order, scores = self._ranking.order, self._ranking.scores
        if not self._lists:
            self._lists = [self._names[order].ravel().tolist(), (scores / ONE).ravel().tolist()]
        start = row * order.shape[1]
        own = slice(start, start + self._ranking.shown.item(row))
        return dict(zip(self._lists[0][own], self._lists[1][own], strict=True))


def _as_objects(parts: Parts, ranking: Ranking, ids: Iterable[str]) -> list[Decision]:
    names, counts = parts.present_names, ranking.labels.tolist()
    labels = names[ranking.order[:, : max(counts)]].tolist()
    if min(counts) < max(counts):
        labels = [own[:count] for own, count in zip(labels, counts, strict=True)]
    scores: Any = map(MethodType, repeat(_Scores(names, ranking)), range(len(counts)))
    # Column by column, so that no Python code but the constructor runs for each document.
    decisions = map(
        Decision,
        ids,
        _STATUSES[ranking.statuses].tolist(),
        labels,
        (ranking.confidences / ONE).tolist(),
        repeat(parts.calibration.calibrated),
        _SOURCES[ranking.sources].tolist(),
        scores,
    )
    return list(decisions)


def _correct(parts: Parts, guess: Decision, labels: Sequence[str], top: int) -> Decision:
    ranked = list(dict.fromkeys([*labels, *guess.scores, *parts.present_categories[:top]]))
    return Decision(
        guess.id,
        "filed" if labels else "none",
        list(labels),
        1.0,
        guess.calibrated,
        "correction",
        {name: float(name in labels) for name in ranked[: max(top, len(labels))]},
    )


def _place_in_tree(
    parts: Parts, decisions: Sequence[Decision], of_inner: Array, disputes: Flags
) -> None:
    """Fall back where the model is unsure, and add the paths."""
    branches, least = parts.branches, parts.fall_back
    for decision, own, disputed in zip(
        decisions, of_inner.tolist(), disputes.tolist(), strict=True
    ):
        if decision.labels and decision.confidence < least and not disputed:
            sure = branches.fall_back(decision, own, least)
            sure &= decision.confidence >= parts.review_below
            decision.status = "filed" if sure else "review"
        if parts.tree.parents:
            branches.add_paths(decision, own)
