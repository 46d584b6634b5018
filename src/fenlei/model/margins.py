"""From texts to margins and probabilities: the scorer, the other columns, the rules."""

from typing import Any, NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.branches import bind
from fenlei.model.linear_scorer import LinearScorer
from fenlei.model.parts import Parts
from fenlei.model.scorer import Scored, Scorer
from fenlei.rules.ruleset import Effects
from fenlei.text.scanning import Traced
from fenlei.text.terms import Batch

_NO_EFFECTS = Effects(*np.zeros((3, 0), np.int64))
_SHORTEST_WITH_STRAYS = 3  # characters; in a shorter text, one is half of what it says


class Weighed(NamedTuple):
    """Matrices have the scorer's columns. `margins` hold the hints, but not the `=>` rules."""

    margins: Floats
    probabilities: Floats
    known: Flags  # a known term, or a hint for some category
    forced: Flags | None  # None if no `=>` rule fires on the batch
    forbidden: Flags | None
    ruled: Flags  # whether a `=>` rule names a category for the document
    disputed: Flags  # whether such rules disagree
    hits: Array
    effects: Effects
    bonuses: Array  # what each effect added to its margin
    traced: Traced | None


def weigh(parts: Parts, batch: Batch, trace: bool = False) -> Weighed:
    """Score the terms, add the rules, and calibrate. A `trace` spares the reasons another pass."""
    rules, calibration, scorer, traced = parts.rules, parts.calibration, parts.scorer, None
    if trace and isinstance(scorer, LinearScorer):
        traced = scorer.traced(batch, rules.keywords)
        scored = scorer.scored(traced.scan)
    else:
        scored = scorer.score(batch, rules.keywords)
    margins, known, lengths, hits, _ = scored
    if parts.ignores_stray_characters:
        known &= ~_rests_on_one_character(scorer, batch, scored)
    for evidence in parts.evidence if batch.documents else ():
        known |= evidence.add_to(margins, batch.documents, parts.folding)
    if rules.tests:
        hits = rules.with_tests(hits, batch.documents, lengths)
    forced = forbidden = None
    ruled: Any = np.zeros(len(margins), bool)
    disputed: Any = ruled
    allowed, effects, bonuses = margins, _NO_EFFECTS, _NO_EFFECTS.totals
    if len(hits):
        effects = rules.effects(hits)
        bonuses = rules.bonuses(effects, lengths)
        rules.add_bonuses(margins, effects, lengths)
        negated, forcing = (
            f[effects.targets] for f in (rules.targets.negated, rules.targets.forced)
        )
        known[effects.documents[~negated]] = True
        if forcing.any() or parts.bindings:
            forced, forbidden = np.zeros((2, *margins.shape), bool)
            cells = (effects.documents, rules.targets.columns[effects.targets])
            forced[tuple(side[forcing & ~negated] for side in cells)] = True
            forbidden[tuple(side[forcing & negated] for side in cells)] = True
            fired = rules.targets.rules[effects.targets]
            bound = [effects.documents[fired == binding.rule] for binding in parts.bindings]
            ruled = bind(parts.bindings, bound, margins, forced, forbidden, calibration.multi_label)
            ruled |= forced.any(axis=1)
            disputed = (forced & forbidden).any(axis=1)
            if not calibration.multi_label:
                disputed |= forced.sum(axis=1) > 1
            allowed = _allowed(margins, forced, forbidden, calibration.multi_label)
    probabilities = calibration.probabilities(allowed)
    of_rules = (ruled, disputed, hits, effects, bonuses)
    return Weighed(margins, probabilities, known, forced, forbidden, *of_rules, traced)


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
