"""A batch's probabilities, from the scorer and the rules together."""

from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.parts import Parts
from fenlei.model.stray_characters import rests_on_one_character
from fenlei.rules.ruleset import Effects
from fenlei.text.terms import Batch


class Judgement(NamedTuple):
    """Matrices have the scorer's columns. `margins` hold the hints, but not the `=>` rules."""

    margins: Floats
    probabilities: Floats
    known: Flags  # a known term, or a hint for some category
    forced: Flags
    forbidden: Flags
    effects: Effects
    lengths: Array


def judge(parts: Parts, batch: Batch) -> Judgement:
    rules, calibration = parts.rules, parts.calibration
    margins, known, lengths, hits, _ = scored = parts.scorer.score(batch, rules.keywords)
    if parts.ignores_stray_characters:
        known &= ~rests_on_one_character(parts.scorer, batch, scored)
    forced, forbidden = np.zeros((2, *margins.shape), bool)
    effects = Effects(hits[:, 0], hits[:, 1], hits[:, 2])
    allowed = margins
    if len(hits):
        effects = rules.effects(hits)
        rules.add_bonuses(margins, effects, lengths)
        negated, forcing = (
            f[effects.targets] for f in (rules.targets.negated, rules.targets.forced)
        )
        known[effects.documents[~negated]] = True
        if forcing.any():
            cells = (effects.documents, rules.targets.columns[effects.targets])
            forced[tuple(side[forcing & ~negated] for side in cells)] = True
            forbidden[tuple(side[forcing & negated] for side in cells)] = True
            allowed = _allowed(margins, forced, forbidden, calibration.multi_label)
    probabilities = calibration.probabilities(allowed)
    return Judgement(margins, probabilities, known, forced, forbidden, effects, lengths)


def _allowed(margins: Floats, forced: Flags, forbidden: Flags, multi_label: bool) -> Floats:
    """The margins under the `=>` rules. Where those disagree, the model judges between them."""
    sure = forced & ~forbidden
    allowed = np.where(forbidden & ~forced, -np.inf, margins)
    if multi_label:
        allowed[sure] = np.inf
    else:
        allowed[sure.any(axis=1, keepdims=True) & ~sure] = -np.inf
    return allowed.astype(np.float32, copy=False)
