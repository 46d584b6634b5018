"""Margins of examples and of pool documents, from fits that left them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.model.linear_scorer import LinearScorer
from fenlei.model.scorer import as_batch
from fenlei.progress import Progress
from fenlei.training.calibration import FEWEST_HELD_OUT
from fenlei.training.dataset import Dataset
from fenlei.training.fitted import HeldOut
from fenlei.training.folds import FOLDS, held_out_folds
from fenlei.training.linear import Ensemble
from fenlei.training.mixing import Mixer
from fenlei.training.pool.labelling import Labeller, SoftLabels
from fenlei.training.stacking import FEWEST_TO_STACK
from fenlei.training.unseen import MOST_UNSEEN

_ENOUGH_HELD_OUT = 1000  # examples
_FOLD_POOL = 3000  # documents


@dataclass(frozen=True)
class Validation:
    """`fair_folds` lack the corrections, which would reject all else that is known."""

    dataset: Dataset
    folds: Sequence[Array]
    fair_folds: Sequence[Array]

    @classmethod
    def of(cls, dataset: Dataset, seed: int) -> Self:
        knowledge = dataset.knowledge
        folds = held_out_folds(knowledge, _ENOUGH_HELD_OUT, seed)
        fair = [fold[knowledge.uncorrected[fold]] for fold in folds]
        if sum(map(len, fair)) >= FEWEST_TO_STACK:
            return cls(dataset, folds, [fold for fold in fair if len(fold)])
        if knowledge.pool and sum(map(len, folds)) >= FEWEST_HELD_OUT:
            warn(Message("training.only_mistakes"))
        return cls(dataset, [] if knowledge.pool else folds, [])

    @cached_property
    def rows(self) -> Array:
        return np.concatenate([np.zeros(0, int), *self.folds])

    def margins(
        self, mixer: Mixer, labeller: Labeller, whole: Ensemble, progress: Progress
    ) -> Floats:
        """(tasks, parts, held-out examples, columns), as many as the `whole` ensemble has.

        Each fold labels a sample of the pool anew, or that would pass on the held examples' labels.
        """
        dataset, knowledge = self.dataset, self.dataset.knowledge
        pool = _FOLD_POOL + len(knowledge.machine_labels) + len(knowledge.coarse)
        documents = min(dataset.examples + pool, dataset.documents)
        shares, categories = mixer.usual_shares(len(whole.tasks)), len(knowledge.categories)
        margins = [np.zeros((*shares.shape, 0, whole.width), np.float32)]
        for done, fold in enumerate(self.folds):
            progress(Message("stages.validating"), done, len(self.folds))
            labelled = np.setdiff1d(np.arange(dataset.examples), fold)
            trial = mixer.ensemble(fold, labeller.label(labelled, documents))
            own = trial.margins(dataset.features(fold, trial.scales))
            if mixer.has_topics:  # each fold finds its own: take a document's best, and as many
                ranks = np.argsort(-np.tensordot(shares, own, 2)[:, categories:])
                ranks = ranks.take(np.arange(whole.width - categories), axis=1, mode="clip")
                topics = np.take_along_axis(own[..., categories:], ranks[None, None], axis=-1)
                own = np.concatenate([own[..., :categories], topics], axis=-1)
            else:  # the fold's own would give away which classes it lacks examples of
                own[:, -1] = whole.rarities[:, None]
            margins.append(own)
            progress(Message("stages.validating"), done + 1, len(self.folds))
        return np.concatenate(margins, axis=2)

    @cached_property
    def _apart(self) -> Array:
        """A model is far surer of its own pool than of new texts, so these are scored apart."""
        dataset = self.dataset
        return np.arange(dataset.examples + FOLDS - 1, dataset.documents, FOLDS)[-MOST_UNSEEN:]

    @property
    def spared(self) -> Array:
        """Those that the model itself never learns, where that loses under a tenth of the pool."""
        return self._apart[: None if len(self.dataset.knowledge.pool) > 10 * MOST_UNSEEN else 0]

    def of_pool(
        self, mixer: Mixer, labels: SoftLabels | None, shares: Floats, scorer: LinearScorer
    ) -> HeldOut | None:
        dataset, knowledge = self.dataset, self.dataset.knowledge
        if not len(places := self._apart - dataset.examples):
            return None
        if len(self.spared):
            batch = as_batch([knowledge.pool[place] for place in places])
            return HeldOut(places, scorer.score(batch, knowledge.ruleset.keywords).margins)
        trial = mixer.ensemble(self._apart, labels)
        margins = trial.margins(dataset.features(self._apart, trial.scales))
        return HeldOut(places, np.tensordot(shares, margins, 2) + mixer.biases(trial.width))
