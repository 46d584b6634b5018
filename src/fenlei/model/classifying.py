"""From texts to decisions. `classify` is the whole path, and its steps follow it in their order."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.branches import bind
from fenlei.model.explaining import explain
from fenlei.model.parts import Parts
from fenlei.model.scorer import Scored, Scorer, as_batch
from fenlei.records import Decision, Document, Why
from fenlei.rules.ruleset import Effects
from fenlei.text.terms import Batch

_STATUSES = np.array(["none", "filed", "review"], object)
_SOURCES = np.array(["model", "rule"], object)
_SHORTEST_WITH_STRAYS = 3  # characters; in a shorter text, one is half of what it says


class Weighed(NamedTuple):
    """Matrices have the scorer's columns. `margins` hold the hints, but not the `=>` rules."""

    margins: Floats
    probabilities: Floats
    known: Flags  # a known term, or a hint for some category
    forced: Flags
    forbidden: Flags
    ruled: Flags  # whether a `=>` rule names a category for the document
    effects: Effects
    lengths: Array


def classify(
    parts: Parts, documents: Sequence[str | Document], first: int, why: bool, top: int
) -> list[Decision]:
    """A document without an id is known by its place, counting from `first`."""
    ids = [
        str(place) if isinstance(document, str) or document.id is None else document.id
        for place, document in enumerate(documents, first)
    ]
    whole = as_batch(documents)
    batch = parts.read(whole)
    weighed = _weigh(parts, batch)
    chosen = _choose(parts, weighed)
    decisions = _decide(parts, weighed, chosen, ids, top)
    corrections = _find_corrections(parts, whole)
    for index, document in enumerate(documents):
        if not isinstance(document, str) and document.error is not None:
            decisions[index] = Decision(ids[index], "unreadable", error=str(document.error))
        elif index in corrections:
            decisions[index] = _correct(parts, decisions[index], corrections[index], why, top)
        elif why:
            decisions[index].why = _explain(parts, batch, weighed, chosen, index)
    if parts.tree.parents or parts.fall_back:
        _place_in_tree(parts, weighed, decisions)
    return decisions


def score(parts: Parts, documents: Sequence[str | Document]) -> Floats:
    """The same path, as far as the probabilities of `parts.present_categories`."""
    batch, categories = as_batch(documents), parts.present_categories
    weighed = _weigh(parts, parts.read(batch))
    scores = parts.renamed(weighed.probabilities[:, : len(parts.categories)])
    if untrained := len(categories) - scores.shape[1]:
        scores = np.pad(scores, ((0, 0), (0, untrained)))
    for index, labels in _find_corrections(parts, batch).items():
        scores[index] = [category in labels for category in categories]
    return scores


def _weigh(parts: Parts, batch: Batch) -> Weighed:
    """Score the terms, add the rules, and calibrate."""
    rules, calibration = parts.rules, parts.calibration
    margins, known, lengths, hits, _ = scored = parts.scorer.score(batch, rules.keywords)
    if parts.ignores_stray_characters:
        known &= ~_rests_on_one_character(parts.scorer, batch, scored)
    for evidence in parts.evidence if batch.documents else ():
        known |= evidence.add_to(margins, batch.documents, parts.folding)
    hits = rules.with_tests(hits, batch.documents, lengths)
    forced, forbidden = np.zeros((2, *margins.shape), bool)
    effects = Effects(hits[:, 0], hits[:, 1], hits[:, 2])
    allowed, ruled = margins, np.zeros(len(margins), bool)
    if len(hits):
        effects = rules.effects(hits)
        rules.add_bonuses(margins, effects, lengths)
        negated, forcing = (
            f[effects.targets] for f in (rules.targets.negated, rules.targets.forced)
        )
        known[effects.documents[~negated]] = True
        if forcing.any() or parts.bindings:
            cells = (effects.documents, rules.targets.columns[effects.targets])
            forced[tuple(side[forcing & ~negated] for side in cells)] = True
            forbidden[tuple(side[forcing & negated] for side in cells)] = True
            fired = rules.targets.rules[effects.targets]
            bound = [effects.documents[fired == binding.rule] for binding in parts.bindings]
            ruled = bind(parts.bindings, bound, margins, forced, forbidden, calibration.multi_label)
            ruled |= forced.any(axis=1)
            allowed = _allowed(margins, forced, forbidden, calibration.multi_label)
    probabilities = calibration.probabilities(allowed)
    return Weighed(margins, probabilities, known, forced, forbidden, ruled, effects, lengths)


def _rests_on_one_character(scorer: Scorer, batch: Batch, scored: Scored) -> Flags:
    """A score is divided by the length of the known terms alone, so one known character would
    speak for a whole text, though it is mostly part of another word, as 下 is of 下调 and 下雨.
    """
    found = scored.may_have_one_term()
    for index in np.flatnonzero(found).tolist():
        fields = batch.document(index)
        lengths = [len(each.term) for each in scorer.explain(fields, 0).terms]
        found[index] = lengths == [1] and len(fields[0].strip()) >= _SHORTEST_WITH_STRAYS
    return found


def _allowed(margins: Floats, forced: Flags, forbidden: Flags, multi_label: bool) -> Floats:
    """The margins under the `=>` rules. Where those disagree, the model judges between them."""
    sure = forced & ~forbidden
    allowed = np.where(forbidden & ~forced, -np.inf, margins)
    if multi_label:
        allowed[sure] = np.inf
    else:
        allowed[sure.any(axis=1, keepdims=True) & ~sure] = -np.inf
    return allowed.astype(np.float32, copy=False)


def _choose(parts: Parts, weighed: Weighed) -> Flags:
    """Each document's categories, among the trained ones."""
    calibration, width = parts.calibration, len(parts.categories)
    margins, probabilities = weighed.margins, weighed.probabilities
    rows = np.arange(len(margins))
    if calibration.multi_label:
        chosen = margins > calibration.cut
        if calibration.at_least_one:
            chosen[rows, margins.argmax(axis=1)] |= ~weighed.forced.any(axis=1)
        chosen = chosen & weighed.known[:, None] & ~weighed.forbidden | weighed.forced
    else:
        best = probabilities[:, :width].argmax(axis=1)
        chosen = np.zeros(margins.shape, bool)
        beats_none = probabilities[rows, best] > probabilities[:, width:].sum(axis=1)
        chosen[rows, best] = weighed.known & (beats_none | weighed.forced.any(axis=1))
    return chosen[:, :width]


def _decide(
    parts: Parts, weighed: Weighed, chosen: Flags, ids: Sequence[str], top: int
) -> list[Decision]:
    """Under today's names, with at least `top` scores each."""
    calibration, trained = parts.calibration, weighed.probabilities[:, : len(parts.categories)]
    of_none = 1 - (trained.max(axis=1) if calibration.multi_label else trained.sum(axis=1))
    doubted = _doubted(parts, weighed, chosen)
    probabilities, chosen = parts.renamed(trained), parts.renamed(chosen)
    counts = chosen.sum(axis=1)
    shown = max(top, counts.max(initial=0))
    order = np.argsort(-(probabilities + 2.0 * chosen), axis=1, kind="stable")[:, :shown]
    rows = np.arange(len(order))
    ordered = probabilities[rows[:, None], order].astype(np.float64).round(6)
    lowest = ordered[rows, np.maximum(counts - 1, 0)]
    confidences = np.where(
        counts, lowest, np.maximum(of_none, 0.0, dtype=float).round(6) * weighed.known
    )
    ranked = np.array(parts.present_categories, object)[order].tolist()
    scored = ranked if shown == top else _heads(ranked, np.maximum(counts, top))
    # Column by column, so that no Python code but the constructor runs for each document.
    decisions = map(
        Decision,
        ids,
        _STATUSES[np.where(doubted, 2, counts > 0)].tolist(),
        _heads(ranked, counts),
        confidences.tolist(),
        repeat(calibration.calibrated),
        _SOURCES[weighed.ruled.view(np.uint8)].tolist(),
        map(dict, map(zip, scored, ordered.tolist())),
    )
    return list(decisions)


def _doubted(parts: Parts, weighed: Weighed, chosen: Flags) -> Flags:
    """For review: `=>` rules disagree, or a label that none of them forces is below the cut."""
    doubted = _disputed(parts, weighed)
    if parts.review_below:
        width = chosen.shape[1]
        low = weighed.probabilities[:, :width].astype(np.float64).round(6) < parts.review_below
        doubted |= (chosen & low & ~weighed.forced[:, :width]).any(axis=1)
    return np.asarray(doubted)


def _disputed(parts: Parts, weighed: Weighed) -> Flags:
    disputed = (weighed.forced & weighed.forbidden).any(axis=1)
    if not parts.calibration.multi_label:
        disputed |= weighed.forced.sum(axis=1) > 1
    return np.asarray(disputed)


def _place_in_tree(parts: Parts, weighed: Weighed, decisions: Sequence[Decision]) -> None:
    """Fall back where the model is unsure, and add the paths."""
    branches, least = parts.branches, parts.fall_back
    of_inner = branches.probabilities(weighed.probabilities[:, : len(parts.categories)])
    disputes = _disputed(parts, weighed).tolist()
    for decision, own, disputed in zip(decisions, of_inner, disputes, strict=True):
        if decision.labels and decision.confidence < least and not disputed:
            sure = branches.fall_back(decision, own, least)
            sure &= decision.confidence >= parts.review_below
            decision.status = "filed" if sure else "review"
        if parts.tree.parents:
            branches.add_paths(decision, own)


def _heads(rows: list[list[str]], lengths: Array) -> list[list[str]]:
    return [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]


def _find_corrections(parts: Parts, batch: Batch) -> dict[int, tuple[str, ...]]:
    if parts.corrections is None:
        return {}
    return parts.corrections.answers(batch.strings[:: batch.fields], parts.folding)


def _correct(parts: Parts, guess: Decision, labels: Sequence[str], why: bool, top: int) -> Decision:
    ranked = list(dict.fromkeys([*labels, *guess.scores, *parts.present_categories[:top]]))
    return Decision(
        guess.id,
        "filed" if labels else "none",
        list(labels),
        1.0,
        guess.calibrated,
        "correction",
        {name: float(name in labels) for name in ranked[: max(top, len(labels))]},
        Why(labels[0] if labels else None) if why else None,
    )


def _explain(parts: Parts, batch: Batch, weighed: Weighed, chosen: Flags, index: int) -> Why:
    """For the category that comes first in the decision."""
    column = int((weighed.probabilities[index, : chosen.shape[1]] + 2.0 * chosen[index]).argmax())
    start, end = weighed.effects.documents.searchsorted([index, index + 1])
    effects = Effects(*(side[start:end] for side in weighed.effects))
    margin = float(weighed.margins[index, column])
    document = batch.documents[index] if batch.documents else ""
    return explain(parts, batch.document(index), column, margin, effects, weighed.lengths, document)
