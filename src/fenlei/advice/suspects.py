"""Examples whose label is probably wrong."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from fenlei.arrays import Array, Flags, Floats
from fenlei.messages import Message
from fenlei.progress import Progress, quiet
from fenlei.records import Document
from fenlei.training.calibration import calibrate
from fenlei.training.dataset import build_dataset
from fenlei.training.folds import held_out_folds
from fenlei.training.knowledge import Knowledge
from fenlei.training.linear import SCALE, Ensemble
from fenlei.training.parameters import Parameters
from fenlei.training.settings import Settings
from fenlei.training.svm import spread

CUT = 0.5

_FEWEST_IN_CATEGORY = 3  # with fewer, the others can't vouch for an example
_COST = 0.3  # low, so that wrong labels bend the fit little
_SLIP_RATE = 0.1  # the share of labels taken to be wrong before looking


@dataclass(frozen=True)
class Suspect:
    """`score` is the probability that the example's labels are wrong.

    An empty `suggested` is none of the categories.
    """

    example: Document
    suggested: tuple[str, ...]
    score: float


def find_suspects(
    knowledge: Knowledge, settings: Settings, progress: Progress = quiet
) -> list[Suspect]:
    """The examples that score above `CUT`, worst first.

    Each example is judged by a linear model of the others, whatever the method in `settings`.
    """
    folds = held_out_folds(knowledge, len(knowledge.examples), settings.seed)
    if not folds or (knowledge.targets.shape[1] < 2 and not knowledge.multi_label):
        return []
    rows = np.concatenate(folds)
    targets = knowledge.targets[rows]
    with threadpool_limits(1):
        margins = _held_out_margins(knowledge, folds, settings.seed, progress)
        scores = np.zeros(len(rows))
        for _ in range(2):  # wrong labels flatten the first calibration
            scores, suggested = _judge(margins, targets, scores <= CUT, knowledge.multi_label)
    rare = knowledge.targets.sum(axis=0) < _FEWEST_IN_CATEGORY
    scores[(targets & ~suggested & rare).any(axis=1)] = 0
    names = np.array(knowledge.categories, object)
    return [
        Suspect(
            knowledge.examples[rows[place]],
            tuple(names[suggested[place, : len(names)]]),
            round(float(scores[place]), 4),
        )
        for place in np.lexsort((rows, -scores))
        if scores[place] > CUT
    ]


def _held_out_margins(
    knowledge: Knowledge, folds: list[Array], seed: int, progress: Progress
) -> Floats:
    dataset = build_dataset(replace(knowledge, pool=[]), {}, Parameters(), progress)
    task = dataset.task(np.ones(len(dataset.phrase_columns), np.float32))
    task, margins = replace(task, weights=_COST * task.weights), []
    for done, fold in enumerate(folds):
        progress(Message("stages.checking_labels"), done, len(folds))
        rest = task.without(fold)
        fit = Ensemble([rest], rest.term_scales(), rest.unseen_scale, seed)
        margins.append(fit.margins(dataset.features(fold, fit.scales))[0])
    svm, bayes, *_ = np.concatenate(margins, axis=1)
    share = 0 if knowledge.multi_label else spread(svm) / spread(bayes)
    return np.asarray(svm + share * bayes, np.float32)


def _judge(
    margins: Floats, targets: Flags, trusted: Flags, multi_label: bool
) -> tuple[Array, Flags]:
    """The probability that each example's labels are a slip, and its likeliest labels."""
    at_least_one = bool(targets.any(axis=1).all())
    calibration = calibrate(margins[trusted], targets[trusted], multi_label, SCALE, at_least_one)
    probabilities = calibration.probabilities(margins).astype(np.float64)
    suggested = np.arange(margins.shape[1]) == probabilities.argmax(axis=1)[:, None]
    if multi_label:
        suggested = (probabilities > 0.5) | (suggested & at_least_one)
        weakest = np.where(targets, probabilities, 1).min(axis=1)
        own = weakest * np.where(targets, 1, 1 - probabilities).min(axis=1)
    else:
        own = probabilities[targets]
    slip = _SLIP_RATE / max(margins.shape[1] - 1, 1) * (1 - own)
    return slip / (slip + (1 - _SLIP_RATE) * own) * (suggested != targets).any(axis=1), suggested
