"""From the teachers and a pool to the weights of a linear model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.progress import Progress, quiet
from fenlei.training.dataset import Dataset
from fenlei.training.fitted import HeldOut, widened
from fenlei.training.linear import BAYES_SHARE, Blocks, Recipe, Weights, margins_of, weights_of
from fenlei.training.parameters import Parameters
from fenlei.training.pool.self_training import SelfTraining
from fenlei.training.settings import Settings
from fenlei.training.svm import LinearTask, unit_rows
from fenlei.training.teachers import Opinion, Teacher
from fenlei.training.teachers.machine import MachineTeacher
from fenlei.training.teachers.rules import KeywordHits
from fenlei.training.views import Views

_PROBE = 1000  # pool documents
_ONE_UNSEEN_IN, _MOST_UNSEEN = 5, 2000  # pool documents


class Fits(NamedTuple):
    """Two fits over the same term scales, so that any mix of them is one linear model."""

    scales: Floats
    unseen_scale: float
    width: int
    with_pool: Blocks
    without_pool: Blocks
    again: Callable[[Array], "Fits"]  # on the same labels, without these pool documents

    def mixed(self, share: float) -> Blocks:
        part, rest = np.float32(share), np.float32(1 - share)
        for (one, biases), (other, more) in zip(self.with_pool, self.without_pool, strict=True):
            one *= part  # in place: these are the largest arrays in training
            other *= rest
            one += other
            yield one, part * biases + rest * more

    def discounted(self, categories: int, discount: float) -> Blocks:
        """The fit with the pool, with the topics' margins lowered."""
        first = 0
        for weights, biases in self.with_pool:
            is_topic = first + np.arange(len(biases)) >= categories
            yield weights, np.where(is_topic, biases - np.float32(discount), biases)
            first += len(biases)

    def weights(
        self, blend: Callable[["Fits"], Blocks], held_out: HeldOut, dataset: Dataset
    ) -> Weights:
        """A model is far surer of its own pool than of new texts, so some is scored apart."""
        rows = np.arange(dataset.examples + _ONE_UNSEEN_IN - 1, dataset.documents, _ONE_UNSEEN_IN)
        of_pool, rows = None, rows[-_MOST_UNSEEN:]
        if len(rows):
            trial = self.again(rows)
            margins = margins_of(dataset.features(rows, trial.scales), blend(trial))
            of_pool = HeldOut(rows - dataset.examples, margins)
        return Weights(self.scales, self.unseen_scale, blend(self), self.width, held_out, of_pool)


@dataclass(frozen=True)
class PoolLearner:
    dataset: Dataset
    views: Views
    hits: KeywordHits
    teachers: Sequence[Teacher]
    weights: Mapping[str, Floats]  # for each kind of teacher, in each category
    task: LinearTask  # the examples and phrases
    recipe: Recipe
    settings: Settings
    parameters: Parameters
    corrects_machine: bool = True  # or its labels are taken as they are

    @property
    def machine(self) -> MachineTeacher | None:
        return next((each for each in self.teachers if isinstance(each, MachineTeacher)), None)

    def self_training(self, labelled: Array) -> SelfTraining:
        everyone = np.arange(self.dataset.documents)
        opinions = [
            Opinion(teacher, teacher.scores(labelled, everyone), self.weights[teacher.kind])
            for teacher in self.teachers
        ]
        labels = self.dataset.classes[labelled, : len(self.dataset.knowledge.categories)]
        return SelfTraining(self.views, opinions, labelled, labels, self.hits, self.parameters)

    def without_examples(self) -> tuple[Flags, Floats]:
        """Each document's columns and the belief in them, if no example had its label."""
        return self._label(self.self_training(np.zeros(0, int)), quiet)

    def fit(self, held: Array, progress: Progress = quiet) -> Fits:
        """Without the `held` rows, which may be examples or pool documents.

        The pool is labelled anew, or it would pass on the held examples' labels.
        """
        dataset, parameters = self.dataset, self.parameters
        kept = np.setdiff1d(np.arange(dataset.documents), held)
        labelled, pool = np.split(kept, [kept.searchsorted(dataset.examples)])
        training = self.self_training(labelled)
        if len(held):
            rounds = min(parameters.rounds, parameters.checking_rounds)
            training = replace(training, parameters=replace(parameters, rounds=rounds))
        targets, confidences = self._label(training, progress)
        direct = self.task.without(held[held < dataset.examples])
        categories = len(dataset.knowledge.categories)
        if not direct.multi_label:
            known = widened(direct.targets, categories, targets.shape[1])
            known[: len(labelled)] = targets[labelled]
            direct = replace(direct, targets=known)
        weight = parameters.pool_weight / (1 + len(labelled) / categories / parameters.pool_halving)
        weights = np.full(dataset.documents, weight, np.float32)
        if machine := self.machine:
            weights = np.maximum(weights, machine.weights)
        return self._fits(direct, pool, targets, weights * confidences**2, np.zeros(0, int))

    def _fits(
        self, direct: LinearTask, pool: Array, targets: Flags, weights: Floats, held: Array
    ) -> Fits:
        dataset, parameters, seed = self.dataset, self.parameters, self.settings.seed
        pool = np.setdiff1d(pool, held)
        pooled = direct.joined(dataset.task_of(pool, targets[pool], weights[pool]))
        scales, cost, vectors = pooled.term_scales(), self.recipe.cost, self.recipe.vectors
        probe, bayes = unit_rows(dataset.rows[pool[:_PROBE]], scales), not direct.multi_label
        pool_bayes = parameters.pool_bayes if self.corrects_machine else BAYES_SHARE
        with_pool = (pool_bayes * bayes, min(vectors, parameters.pool_vectors_share))
        return Fits(
            scales,
            pooled.unseen_scale,
            targets.shape[1],
            weights_of(pooled, scales, cost, *with_pool, probe, seed),
            weights_of(direct, scales, cost, BAYES_SHARE * bayes, vectors, probe, seed),
            partial(self._fits, direct, pool, targets, weights),
        )

    def _label(self, training: SelfTraining, progress: Progress) -> tuple[Flags, Floats]:
        """Each document's columns, and the belief in them."""
        categories = training.labels.shape[1]
        if self.settings.other:
            from fenlei.training.pool.background import with_background  # it loads scikit-learn

            beliefs = with_background(training, self._points, self.settings.seed, progress)
        else:
            beliefs = training.closed(self.dataset.classes.shape[1], progress)
        beliefs = training.settled(beliefs)
        targets = beliefs.argmax(axis=1)[:, None] == np.arange(beliefs.shape[1])
        none = targets[:, categories:].any(axis=1)
        confidences = np.where(none, beliefs[:, categories:].sum(axis=1), beliefs.max(axis=1))
        if self.task.multi_label:
            # Self-training gives one label each; only rules can add more.
            fired = self.hits.votes() > 0
            believed = (
                training.start(beliefs.shape[1])[:, :categories] > self.parameters.second_label
            )
            further = self.hits.forced | fired & believed & ~none[:, None]
            targets = targets[:, :categories] | further
        if (machine := self.machine) and not self.corrects_machine:
            given = np.setdiff1d(np.flatnonzero(machine.weights), training.labelled)
            targets[given] = widened(machine.labels[given], categories, targets.shape[1])
            confidences[given] = 1
        return targets, confidences

    @cached_property
    def _points(self) -> Floats:
        from fenlei.training.pool.background import coordinates

        return coordinates(self.views.whole, self.settings.seed)
