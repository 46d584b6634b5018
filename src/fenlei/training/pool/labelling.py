"""From the teachers to a label for each document of the pool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats, shares_of_one
from fenlei.progress import Progress, quiet
from fenlei.training.dataset import Dataset
from fenlei.training.parameters import Parameters
from fenlei.training.pool.self_training import STAGE, SelfTraining
from fenlei.training.settings import Settings
from fenlei.training.teachers import Opinion, Teacher
from fenlei.training.teachers.rules import KeywordHits
from fenlei.training.views import Views

_SECOND_LABEL = 0.2  # the belief that gives a rule's category as a further label


class SoftLabels(NamedTuple):
    """For the dataset's first rows: each one's columns, and the belief in them."""

    targets: Flags
    confidences: Floats
    taught: Flags  # whether a fine-tuned teacher had a say
    beliefs: Floats  # in every column, as one label


@dataclass(frozen=True)
class Labeller:
    dataset: Dataset
    views: Views
    hits: KeywordHits
    teachers: Sequence[Teacher]
    weights: Mapping[str, Floats]  # for each kind of teacher, in each category
    settings: Settings
    parameters: Parameters

    def label(
        self, labelled: Array, documents: int, progress: Progress = quiet
    ) -> SoftLabels | None:
        """The first `documents`, where only `labelled` examples are known; None with no pool."""
        dataset, rows = self.dataset, np.arange(documents)
        if not dataset.knowledge.pool:
            return None
        progress(STAGE, 0, None)
        categories = len(dataset.knowledge.categories)
        opinions = [
            Opinion(teacher, teacher.scores(labelled, rows), self.weights[teacher.kind])
            for teacher in self.teachers
        ]
        views, hits = self.views.first(documents), self.hits.first(documents)
        labels = dataset.classes[labelled, :categories]
        training = SelfTraining(views, opinions, labelled, labels, hits, self.parameters)
        if self.settings.other:
            from fenlei.training.pool.background import with_background  # it loads scikit-learn

            points = self._points[:documents]
            beliefs = with_background(training, points, self.settings.seed, progress)
        else:
            fair = dataset.knowledge.uncorrected[labelled]
            beliefs = training.closed(dataset.classes.shape[1], fair, progress)
        beliefs, taught = training.settled(beliefs), np.zeros(documents, bool)
        rows, chances = self._chances
        free = (rows < documents) & ~self.hits.forced[rows].any(axis=1)
        taught[rows[free]], chances = True, chances[free]
        if not dataset.knowledge.multi_label:
            beliefs[taught] = _overruled(beliefs[taught], chances, categories)
        targets = beliefs.argmax(axis=1)[:, None] == np.arange(beliefs.shape[1])
        none = targets[:, categories:].any(axis=1)
        confidences = np.where(none, beliefs[:, categories:].sum(axis=1), beliefs.max(axis=1))
        if dataset.knowledge.multi_label:
            # Self-training gives one label each; only rules can add more.
            believed = training.start(beliefs.shape[1])[:, :categories] > _SECOND_LABEL
            further = hits.forced | (hits.votes() > 0) & believed & ~none[:, None]
            targets = targets[:, :categories] | further
            targets[taught] = np.where(np.isnan(chances), targets[taught], chances > 0.5)
            confidences[taught] = 1
        return SoftLabels(targets, confidences, taught, beliefs)

    @cached_property
    def _chances(self) -> tuple[Array, Floats]:
        """The rows that a fine-tuned teacher has answered, and its chances, which may be NaN."""
        knowledge = self.dataset.knowledge
        pool = enumerate(knowledge.pool if knowledge.taught else (), len(knowledge.examples))
        own = {
            row: knowledge.taught[each.key] for row, each in pool if each.key in knowledge.taught
        }
        chances = np.array([*own.values()], np.float32).reshape(-1, knowledge.targets.shape[1])
        return np.array([*own], int), chances

    @cached_property
    def _points(self) -> Floats:
        from fenlei.training.pool.background import coordinates

        return coordinates(self.views.whole, self.settings.seed)


def _overruled(beliefs: Floats, chances: Floats, categories: int) -> Floats:
    """The teacher shares out anew what is believed of the columns that it knows."""
    own = np.full(beliefs.shape, np.nan, np.float32)
    own[:, :categories] = chances[:, :categories]
    if chances.shape[1] > categories:  # its none is spread over the topics
        own[:, categories:] = chances[:, categories:] * shares_of_one(
            beliefs[:, categories:] + 1e-9
        )
    known = ~np.isnan(own)
    return np.where(known, own * (beliefs * known).sum(axis=1, keepdims=True), beliefs)
