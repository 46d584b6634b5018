"""What is fitted, and each fit's share of the model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.training.calibration import calibrate
from fenlei.training.dataset import Dataset
from fenlei.training.fitted import widened
from fenlei.training.hints import hint_strengths
from fenlei.training.levels import level_tasks
from fenlei.training.linear import SCALE, Ensemble, part_shares
from fenlei.training.parameters import Parameters
from fenlei.training.pool.labelling import SoftLabels
from fenlei.training.pool.sizes import is_lacking
from fenlei.training.report import Contribution, SourceKind
from fenlei.training.settings import Settings
from fenlei.training.stacking import stack
from fenlei.training.svm import LinearTask
from fenlei.training.teachers.machine import machine_labels

_LEAST_CHANCE = 0.1


@dataclass(frozen=True)
class Mixer:
    """The tasks are the examples; with the pool; with machine labels as given; a tree's levels.

    Shares and margins have a row for each task, and a column for each part of its fit.
    """

    dataset: Dataset
    known: LinearTask  # the examples, then the phrases
    settings: Settings
    parameters: Parameters

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        weights: Mapping[str, Floats],
        settings: Settings,
        parameters: Parameters,
    ) -> Self:
        """A phrase counts as far as its teacher does, by these `weights`."""
        phrases = zip(dataset.phrase_sources, dataset.phrase_columns, strict=True)
        own = [weights[kind][column] if kind in weights else 1 for kind, column in phrases]
        return cls(dataset, dataset.task(np.array(own)), settings, parameters)

    def ensemble(self, held: Array, labels: SoftLabels | None) -> Ensemble:
        """Without the `held` rows, which may be examples or pool documents."""
        dataset, categories = self.dataset, len(self.dataset.knowledge.categories)
        tasks = [widest := self.known.without(held[held < dataset.examples])]
        if labels:
            targets = widened(widest.targets, categories, labels.targets.shape[1])
            kept = np.setdiff1d(np.arange(len(labels.targets)), held)
            labelled, pool = np.split(kept, [kept.searchsorted(dataset.examples)])
            if not widest.multi_label:  # an example of none has its topic
                targets[: len(labelled)] = labels.targets[labelled]
            direct = replace(widest, targets=targets)
            given, of_machine = machine_labels(dataset)
            widest = direct.joined(self._pool_task(labels, pool, len(labelled), of_machine))
            tasks = [direct, widest]
            if dataset.knowledge.machine_labels:
                rows = pool[of_machine[pool] > 0]
                given = widened(given[rows], categories, widest.width)
                tasks.append(direct.joined(dataset.task_of(rows, given, of_machine[rows])))
        tasks += level_tasks(dataset, widest)
        scales = (widest.term_scales(), widest.unseen_scale)
        return Ensemble(tasks, *scales, self.settings.seed)

    def _pool_task(
        self, labels: SoftLabels, pool: Array, examples: int, of_machine: Floats
    ) -> LinearTask:
        """A fine-tuned teacher's doubts tell much, so each label that it weighs gets a row."""
        knowledge, most = self.dataset.knowledge, self.parameters.pool_weight
        soft = labels.taught[pool] & (not knowledge.multi_label)
        hard, soft = pool[~soft], pool[soft]
        weight = most / (1 + examples / len(knowledge.categories) / 10)
        weights = np.maximum(of_machine[hard], np.where(labels.taught[hard], most, weight))
        rows, columns = np.nonzero(labels.beliefs[soft] > _LEAST_CHANCE)
        return self.dataset.task_of(
            np.append(hard, soft[rows]),
            np.vstack([labels.targets[hard], columns[:, None] == range(labels.targets.shape[1])]),
            np.append(weights * labels.confidences[hard] ** 2, labels.beliefs[soft[rows], columns]),
        )

    @property
    def pool_share(self) -> float:
        """The usual one, of the fits that learn from the pool."""
        dataset, parameters, knowledge = self.dataset, self.parameters, self.dataset.knowledge
        if self.has_topics or len(knowledge.machine_labels) > dataset.examples:
            return 1
        # Self-training follows subjects, and texts of none are on every subject.
        named = np.mean([bool(each.labels) for each in knowledge.examples] or [True])
        alone = not (self.settings.other or knowledge.machine_labels)
        usual = parameters.pool_share * (max(2 * named - 1, 0) if alone else 1)
        if knowledge.rules:  # a few examples change little of what those teach
            each = dataset.examples / len(knowledge.categories)
            usual += (parameters.unexampled_share - usual) / (1 + each / 10)
        share = np.interp(dataset.coverage, (0, 1), (parameters.unexampled_share, usual))
        # A fine-tuned teacher knows more than the examples show.
        taught = 0.5 if knowledge.multi_label else parameters.unexampled_share
        return max(float(share), bool(knowledge.taught) * taught)

    def usual_shares(self, tasks: int) -> Floats:
        dataset, parameters, knowledge = self.dataset, self.parameters, self.dataset.knowledge
        shares = [1 - self.pool_share, self.pool_share] if knowledge.pool else [1.0]
        if knowledge.machine_labels and knowledge.pool:
            # Bayes gives one label, and finds the subjects within none like the categories.
            literal = knowledge.multi_label or dataset.classes.shape[1] > len(knowledge.categories)
            given = 0.75 if literal else 0.25
            shares[1:] = [shares[1] * (1 - given), shares[1] * given]
        if levels := tasks - len(shares):
            shares += [parameters.levels_share / levels] * levels
        usual = np.outer(shares, part_shares(dataset, parameters))
        # Bayes minds wrong labels less.
        if knowledge.pool and not (knowledge.multi_label or knowledge.taught):
            usual[1, 1] = shares[1] * parameters.pool_bayes
        return np.asarray(usual / sum(shares), np.float32)

    @property
    def has_topics(self) -> bool:
        """Whether none is several columns, which only the pool knows."""
        knowledge = self.dataset.knowledge
        return bool(self.settings.other and knowledge.pool and not knowledge.multi_label)

    def biases(self, width: int) -> Floats:
        is_topic = (np.arange(width) >= len(self.dataset.knowledge.categories)) & self.has_topics
        return np.asarray(-self.parameters.none_discount * is_topic, np.float32)

    def leaves_out_pool(self, shares: Floats | None = None) -> bool:
        """By the stacked `shares`, or the usual ones. Coarse examples in it keep it in."""
        knowledge = self.dataset.knowledge
        share = self.pool_share if shares is None else shares[self._of_pool, :-1].sum()
        return bool(knowledge.pool and not (knowledge.coarse or share))

    @property
    def pool_kind(self) -> SourceKind:
        return "machine" if self.dataset.knowledge.machine_labels else "pool"

    @property
    def _of_pool(self) -> slice:
        return slice(1, 2 + bool(self.dataset.knowledge.machine_labels))

    def stacked(
        self, rows: Array, margins: Floats, labels: SoftLabels | None
    ) -> tuple[Floats, list[Contribution]]:
        """The shares by these held-out examples, and what the vectors and the pool add on them."""
        knowledge, width = self.dataset.knowledge, margins.shape[-1]
        categories, usual = len(knowledge.categories), self.usual_shares(len(margins))
        sources: dict[SourceKind, Flags] = {}
        if self.dataset.table:
            sources["vectors"] = np.broadcast_to([False, False, True, False], usual.shape)
        if knowledge.pool:
            sources[self.pool_kind] = np.zeros(usual.shape, bool)
            sources[self.pool_kind][self._of_pool] = True
        if not len(rows) or self.has_topics:
            return usual, [Contribution(kind, 1) for kind in sources]
        targets = widened(knowledge.targets[rows], categories, width)
        hints = np.pad(hint_strengths(knowledge, rows), ((0, 0), (0, width - categories)))
        # A fit that is usually left out may still earn a share.
        prior = np.maximum(usual, usual.max(axis=0) * np.float32(0.05))
        logits = SCALE * prior[..., None, None] * margins
        # Examples may not show the pool's sizes, so a later task's rarities go with its SVM.
        logits[1:, 0], logits[1:, -1] = logits[1:, 0] + logits[1:, -1], 0
        # A class that could have been held out counts, or only the lucky rare ones would.
        fair = widened(knowledge.targets[knowledge.uncorrected], categories, width)
        present, doubt = targets.any(axis=0) | (fair.sum(axis=0) > 1), self.parameters.doubt
        logits = np.vstack([*logits, [hints]])[..., present]
        weights = None
        if labels and not knowledge.multi_label:
            weights = _row_weights(targets, labels, categories)
        factors = stack(logits, targets[:, present], knowledge.multi_label, doubt, weights)
        factors = 1 + np.float32(self.dataset.coverage) * (factors[:-1].reshape(usual.shape) - 1)
        factors[1:, -1] = factors[1:, 0]
        shares = prior * factors
        shares = shares * (usual.sum() / shares.sum()) if shares[:, :-1].any() else usual

        def f1(shares: Floats) -> float:
            mixed = np.tensordot(shares * usual.sum() / max(shares.sum(), 1e-9), margins, 2)
            return micro_f1(mixed + hints / SCALE, targets, categories, knowledge.multi_label)

        def without(part: Flags) -> Floats:
            return prior * ~part if not (shares * ~part)[:, :-1].any() else shares * ~part

        return shares, [
            Contribution(
                kind,
                round(min(float(shares[part].sum() / prior[part].sum()), 1), 2),
                f1(without(part)),
                f1(shares),
            )
            for kind, part in sources.items()
        ]


def _row_weights(targets: Flags, labels: SoftLabels, categories: int) -> Array:
    """A class that is commoner in the pool than among the held-out examples counts for more.

    One that the pool lacks is taken to be of the usual size. A right none adds nothing to F1.
    """
    sizes, counts = labels.targets.sum(axis=0), targets.sum(axis=0) + 1
    lacking = is_lacking(sizes)
    sizes = np.where(lacking, sizes[~lacking].mean(), sizes)
    weights = np.maximum(sizes / sizes.sum() / (counts / counts.sum()), 1)
    weights[categories:] /= 3
    return np.asarray(targets @ weights)


def micro_f1(margins: Floats, targets: Flags, categories: int, multi_label: bool) -> float:
    chosen = margins.argmax(axis=1)[:, None] == np.arange(margins.shape[1])
    if multi_label:
        always = bool(targets.any(axis=1).all())
        chosen = (margins > calibrate(margins, targets, True, SCALE, always).cut) | chosen & always
    chosen, targets = chosen[:, :categories], targets[:, :categories]
    return round(2 * float((chosen & targets).sum() / max(chosen.sum() + targets.sum(), 1)), 4)
