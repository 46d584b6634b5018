"""Training the default method with a fine-tuned encoder as a teacher, if that does better."""

from dataclasses import replace
from typing import cast

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.linear_scorer import LinearScorer
from fenlei.model.tuned_scorer import TunedHead, TunedScorer
from fenlei.progress import Progress
from fenlei.training.calibration import calibrate
from fenlei.training.encoder.tuning import Tuning, hangs_on_phrasing
from fenlei.training.fitted import Fitted, HeldOut, widened
from fenlei.training.knowledge import Knowledge
from fenlei.training.learner import fit_linear
from fenlei.training.mixing import micro_f1
from fenlei.training.parameters import Parameters
from fenlei.training.report import Contribution
from fenlei.training.settings import Settings
from fenlei.training.stacking import second_part

_REACH = 1.645  # standard errors, for a risk of 5%
_ENCODER_PART = 0.4  # of a margin, before held-out examples weigh it


def fit_distilled(
    knowledge: Knowledge,
    settings: Settings,
    parameters: Parameters,
    progress: Progress,
    tuning: Tuning,
) -> Fitted:
    """The encoder passes on what it has seen, so only the other examples are ever held out."""
    head = _head(tuning, knowledge)
    taught = dict(zip(tuning.keys, head.probabilities(tuning.logits), strict=True))
    plain = fit_linear(knowledge, settings, parameters, progress)
    blind = replace(knowledge, seen=frozenset(tuning.seen), taught=taught)
    fitted = fit_linear(blind, settings, parameters, progress)
    unseen = fitted.held_out_pool
    if settings.keep_encoder:
        fitted = _with_encoder(fitted, knowledge, tuning, head)
    if knowledge.multi_label and unseen:
        fitted = replace(fitted, cut=_even_cut(fitted, unseen, knowledge, tuning))
    source = _verdict(plain, fitted, knowledge)
    if source.weight:
        plain = replace(fitted, facts={**fitted.facts, "encoder": tuning.name})
    sources = (*plain.learning.sources, source)
    return replace(plain, learning=replace(plain.learning, sources=sources))


def _verdict(plain: Fitted, fitted: Fitted, knowledge: Knowledge) -> Contribution:
    """A few dozen examples often miss a gain of five points.

    So where a gain is likely, they must deny it by more than chance would.
    """
    rows = np.intersect1d(plain.held_out.rows, fitted.held_out.rows)
    if not len(rows):  # nothing can vouch for it
        return Contribution("tuning", 0)
    (old, before), (new, after) = (_judged(each, knowledge, rows) for each in (plain, fitted))
    chance = _REACH * (old - new).std() * np.sqrt(len(rows))
    gains = new.sum() < old.sum() + chance * hangs_on_phrasing(knowledge, plain.learning)
    return Contribution("tuning", float(gains), before, after)


def _even_cut(fitted: Fitted, unseen: HeldOut, knowledge: Knowledge, tuning: Tuning) -> float:
    """It gives the pool as many labels as the examples have.

    The held-out examples are too few to choose it: they hold some 15 labels, and miss by 10 points.
    """
    margins, documents = unseen.margins, [knowledge.pool[place] for place in unseen.rows]
    if isinstance(scorer := fitted.scorer, TunedScorer):
        known = [row for row, each in enumerate(documents) if each.key in tuning.answers] or [0]
        of_encoder = scorer.encoder_margins([documents[row] for row in known], margins[known])
        margins = margins[known] + scorer.part * (of_encoder - margins[known])
    weights = [knowledge.drawn.get(each.key, 1.0) for each in knowledge.examples]
    rate = np.average(knowledge.targets.mean(axis=1), weights=weights)
    return float(np.quantile(margins, 1 - rate))


def _head(tuning: Tuning, knowledge: Knowledge) -> TunedHead:
    """With several labels, few examples leave all chances low: it gives as many as they have."""
    shift = 0.0
    if tuning.multi_label and tuning.logits.size:
        shift = -float(np.quantile(tuning.logits, 1 - tuning.targets.mean()))
    return TunedHead(tuning.columns(knowledge)[0], tuning.multi_label, shift)


def _with_encoder(fitted: Fitted, knowledge: Knowledge, tuning: Tuning, head: TunedHead) -> Fitted:
    assert tuning.network is not None
    scorer = TunedScorer(cast(LinearScorer, fitted.scorer), head, 1, tuning.network, tuning.answers)
    rows, of_terms = fitted.held_out
    of_encoder = scorer.encoder_margins([knowledge.examples[row] for row in rows], of_terms)
    logits = fitted.scale * of_terms, fitted.scale * of_encoder
    truths = _truths(knowledge, rows, scorer.width)
    part = second_part(*logits, _ENCODER_PART, truths, knowledge.multi_label)
    held_out = HeldOut(rows, of_terms + np.float32(part) * (of_encoder - of_terms))
    return replace(fitted, scorer=replace(scorer, part=part), held_out=held_out, held_out_pool=None)


def _truths(knowledge: Knowledge, rows: Array, width: int) -> Flags:
    return widened(knowledge.targets[rows], len(knowledge.categories), width)


def _judged(fitted: Fitted, knowledge: Knowledge, rows: Array) -> tuple[Floats, float]:
    """Each row's Brier score, which tells more than its being right does, and micro F1."""
    order = np.argsort(fitted.held_out.rows)
    margins = fitted.held_out.margins[order[fitted.held_out.rows[order].searchsorted(rows)]]
    truths, count = _truths(knowledge, rows, margins.shape[1]), len(knowledge.categories)
    calibration = calibrate(margins, truths, knowledge.multi_label, fitted.scale, False)
    losses = np.square(calibration.probabilities(margins) - truths)[:, :count].sum(axis=1)
    return losses, micro_f1(margins, truths, count, knowledge.multi_label)
