"""From texts to decisions. `decide` is the whole path, and its steps follow it in their order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import getitem, truediv
from types import MethodType
from typing import Any, NamedTuple, cast

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.explaining import Reasons, explained_runs
from fenlei.model.margins import Weighed, weigh
from fenlei.model.parts import Parts
from fenlei.model.scorer import as_batch
from fenlei.records import Decision, Document, Source, Status, Why
from fenlei.text.compiling import kernel, when_worthwhile
from fenlei.text.terms import Batch

STATUSES: tuple[Status, ...] = ("none", "filed", "review")
SOURCES: tuple[Source, ...] = ("model", "rule")
ONE = 1_000_000
"""A decision's probabilities are whole numbers of so many parts."""

_CELLS = 1 << 19  # documents × categories at once
_CHOSEN = 1 << 30  # above the bits of any probability
_RANKED = 5  # the rows of a ranking's table that come before the order


def _row(place: int) -> Any:
    return property(lambda ranking: ranking.table[place])


class Ranking:
    """The `table` has a column for each document. Categories are places in `present_categories`."""

    statuses, sources, confidences = _row(0), _row(1), _row(2)  # places in `STATUSES`, `SOURCES`
    labels = _row(3)  # how many of the `order` are labels
    shown = _row(4)  # and how many have their score shown

    def __init__(self, table: Array) -> None:
        self.table, self.width = table, (len(table) - _RANKED) // 2

    @property
    def order(self) -> Array:
        """A row for each document: the labels, then the likeliest others."""
        return self.table[_RANKED : _RANKED + self.width].T

    @property
    def scores(self) -> Array:
        """In that order."""
        return self.table[_RANKED + self.width :].T


class Decided(NamedTuple):
    """A batch's decisions, by columns. The ranking is the whole of each, but for those apart."""

    parts: Parts
    whole: Batch
    batch: Batch  # as the model reads it
    weighed: Weighed
    ranking: Ranking
    top: int
    corrections: Mapping[int, tuple[str, ...]]
    errors: Mapping[int, str]

    @property
    def chosen(self) -> Flags:
        return _choose(self.parts, self.weighed)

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
            trained = self.weighed.probabilities[:, : len(self.parts.categories)]
            columns = (trained + 2.0 * self.chosen).argmax(axis=1)
        return Reasons(self.parts, self.batch, self.weighed, columns)

    def decisions(self, ids: Iterable[str], rows: Array | None = None) -> list[Decision]:
        """Of all documents or of these `rows`, whose `ids` are given."""
        ranking = self.ranking if rows is None else Ranking(self.ranking.table[:, rows])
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


def check_top(top: int) -> None:
    if top < 1:
        raise ValueError(f"top must be at least 1, but it is {top}.")


def decide(parts: Parts, whole: Batch, top: int, why: bool) -> Iterator[tuple[slice, Decided]]:
    """In runs of rows. Only with `why` can they give reasons."""
    for chunk in (every := chunks(parts, whole.size)):
        own = whole.part(chunk) if len(every) > 1 else whole
        if not why:
            yield chunk, _decide(parts, own, top, False)
        for run, trace in explained_runs(own) if why else ():
            rows = slice(chunk.start + run.start, chunk.start + run.stop)
            yield rows, _decide(parts, own.part(run), top, trace)


def _decide(parts: Parts, whole: Batch, top: int, trace: bool) -> Decided:
    batch = parts.read(whole)
    weighed = weigh(parts, batch, trace)
    ranking = _rank(parts, weighed, top)
    corrections = _find_corrections(parts, whole)
    errors = _find_errors(whole) if whole.documents else {}
    return Decided(parts, whole, batch, weighed, ranking, top, corrections, errors)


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
    if (size := _CELLS // parts.scorer.width or 1) >= documents > 0:
        return [slice(0, documents)]
    return [slice(start, min(start + size, documents)) for start in range(0, documents, size)]


def _choose(parts: Parts, weighed: Weighed) -> Flags:
    """Each document's categories, among the trained ones."""
    calibration, width = parts.calibration, len(parts.categories)
    margins, forced, forbidden = weighed.margins, weighed.forced, weighed.forbidden
    if not calibration.multi_label:
        chosen = np.zeros((len(margins), width), bool)
        best = weighed.probabilities[:, :width].argmax(axis=1)
        chosen[np.arange(len(margins)), best] = _likeliest_wins(parts, weighed)
        return chosen
    chosen = margins > calibration.cut
    if calibration.at_least_one:
        free = forced is None or ~forced.any(axis=1)
        chosen[np.arange(len(margins)), margins.argmax(axis=1)] |= free
    chosen &= weighed.known[:, None]
    if forced is not None and forbidden is not None:
        chosen = chosen & ~forbidden | forced
    return np.ascontiguousarray(chosen[:, :width])


def _likeliest_wins(parts: Parts, weighed: Weighed) -> Flags:
    """With one label: whether that is any of the categories."""
    probabilities, width = weighed.probabilities, len(parts.categories)
    if weighed.forced is None and probabilities.shape[1] == width:
        return weighed.known
    best = probabilities[np.arange(len(probabilities)), probabilities[:, :width].argmax(axis=1)]
    likelier = best > probabilities[:, width:].sum(axis=1)
    if weighed.forced is not None:
        likelier[weighed.ruled] |= weighed.forced[weighed.ruled].any(axis=1)
    return np.asarray(weighed.known & likelier)


def _rank(parts: Parts, weighed: Weighed, top: int) -> Ranking:
    """Under today's names, with at least `top` scores each."""
    probabilities, doubted, count = weighed.probabilities, weighed.disputed, len(parts.categories)
    if parts.calibration.multi_label or parts.renames or parts.review_below:
        doubted = _doubted(parts, weighed, chosen := _choose(parts, weighed))
        probabilities = np.ascontiguousarray(parts.renamed(probabilities[:, :count]))
        count, wins = probabilities.shape[1], np.zeros(len(chosen), bool)
        keys = probabilities.view(np.int32) | (chosen := parts.renamed(chosen)) * np.int32(_CHOSEN)
        most = np.count_nonzero(chosen, axis=1).max() if parts.calibration.multi_label else 1
    else:
        keys, wins, most = probabilities.view(np.int32), _likeliest_wins(parts, weighed), 1
    width = max(top := min(top, count), most)
    ranking = Ranking(np.empty((_RANKED + 2 * width, len(keys)), np.int64))
    rank, room = (
        when_worthwhile(_rank_rows, len(keys) * (count + 16) * width // 8),
        np.zeros(count + 15 & -16, u64),
    )
    unlabelled = rank(
        probabilities, keys, count, wins, doubted, weighed.ruled, top, ranking.table, room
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
    keys: Array,
    count: int,
    wins: Flags,
    doubted: Flags,
    ruled: Flags,
    top: int,
    table: Array,
    room: Array,
) -> int:
    """The first `count` columns by their keys, and then by place. Gives how many have no label.

    Labels are those that are `_CHOSEN`, or else the first if it `wins`.
    """
    width, unlabelled, half = (len(table) - _RANKED) // 2, 0, u64(32)
    for row in range(u64(len(keys))):
        for column in range(u64(count)):
            room[column] = u64(keys[row, column]) << half | u64(count) - column
        last, labels = u64(1 << 63), 0
        for place in range(width):
            gap = below = last - u64(1)  # to the next key; this has no branch, and is vectorised
            for column in range(u64(len(room))):
                gap = min(gap, below - room[column])
            last = below - gap
            table[u64(_RANKED + place), row] = best = u64(count) - (last << half >> half)
            labels += int(last >> half >= _CHOSEN)
            score = np.rint(np.float64(probabilities[row, best]) * ONE)
            table[u64(_RANKED + width + place), row] = score
        labels += wins[row]
        table[0, row], table[1, row] = 2 if doubted[row] else min(labels, 1), ruled[row]
        table[2, row] = table[u64(_RANKED + width + max(labels - 1, 0)), row]
        table[3, row], table[4, row] = labels, max(labels, top)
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
        doubted[rows[low if weighed.forced is None else low & ~weighed.forced[rows, columns]]] = (
            True
        )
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
        if not self._lists:
            own = self._ranking
            columns = (self._names[own.order], own.scores / ONE, own.shown)
            self._lists = [column.ravel().tolist() for column in columns]
        (names, scores, shown), start = self._lists, row * self._ranking.width
        end = start + shown[row]
        return dict(zip(names[start:end], scores[start:end], strict=True))


def _as_objects(parts: Parts, ranking: Ranking, ids: Iterable[str]) -> list[Decision]:
    names = parts.present_categories
    statuses, sources, confidences, counts, _, firsts = ranking.table[: _RANKED + 1].tolist()
    labels = [[names[first]] for first in firsts]
    if counts.count(1) < len(counts):
        rows = np.flatnonzero(ranking.labels != 1)
        others = parts.present_names[ranking.order[rows, : max(counts)]].tolist()
        for row, own in zip(rows.tolist(), others, strict=True):
            labels[row] = own[: counts[row]]
    scores: Any = map(MethodType, repeat(_Scores(parts.present_names, ranking)), range(len(counts)))
    # Column by column, so that no Python code but the constructor runs for each document.
    decisions = map(
        Decision,
        ids,
        map(getitem, repeat(STATUSES), statuses),
        labels,
        map(truediv, confidences, repeat(float(ONE))),
        repeat(parts.calibration.calibrated),
        map(getitem, repeat(SOURCES), sources),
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
