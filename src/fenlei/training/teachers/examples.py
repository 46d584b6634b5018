"""The examples as a teacher, through the linear model that they alone would make."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import vstack

from fenlei.arrays import Array, Floats
from fenlei.training.dataset import Dataset
from fenlei.training.fitted import HeldOut
from fenlei.training.linear import BAYES_SHARE, margins_of, weights_of
from fenlei.training.parameters import Parameters
from fenlei.training.svm import LinearTask, spread, unit_rows
from fenlei.training.teachers import Teacher


class ExamplesTeacher(Teacher):
    """It is silent on a category that has no example.

    Where documents may belong to no category that has examples, a sample of the pool is one more
    class. A score then says how like a category a document is, not just which one is nearest.
    """

    kind = "examples"

    def __init__(
        self, dataset: Dataset, held_out: HeldOut, other: bool, parameters: Parameters, seed: int
    ) -> None:
        targets = dataset.knowledge.targets
        self.speaks = np.asarray(targets[:, : len(dataset.knowledge.categories)].any(axis=0))
        is_open = other or not self.speaks.all()
        self._contrast = min(parameters.contrast, len(dataset.knowledge.pool)) * is_open
        # Held-out examples show skill only at telling their own categories apart.
        skill = 0 if self._contrast else _skill(dataset, held_out)
        self.persistence = parameters.examples_persistence * skill**3
        self._dataset, self._held_out = dataset, held_out
        self._evens_counts = parameters.evens_counts
        self._weight, self._seed = parameters.examples_weight, seed

    def scores(self, labelled: Array, asked: Array) -> Floats:
        task, rows = self._dataset.task().subset(labelled), self._dataset.rows[asked]
        if self._contrast:
            task = self._against_the_pool(task)
        scales = task.term_scales()
        rows = unit_rows(rows, scales)
        blocks = weights_of(task, scales, 1, BAYES_SHARE, rows, self._seed)
        return self._as_log_odds(margins_of(rows, blocks))

    def held_out_scores(self, examples: int, folds: Sequence[Array]) -> Floats:
        if self._contrast:
            return super().held_out_scores(examples, folds)
        return self._as_log_odds(self._held_out.margins[: sum(map(len, folds))])

    def _as_log_odds(self, margins: Floats) -> Floats:
        margins = margins[:, : len(self.speaks)].copy()
        if not self._contrast and margins.shape[1] > 1:
            margins -= margins.mean(axis=1, keepdims=True)
        spoken = margins[:, self.speaks]
        if self._evens_counts:
            counts = self._dataset.classes[:, : len(self.speaks)].sum(axis=0)[self.speaks]
            spoken = margins[:, self.speaks] = spoken - _bias_by_count(spoken, counts)
        size = max(float(spoken.std()), 1e-3) if self._contrast else spread(spoken)
        return np.asarray(np.float32(self._weight / size) * margins)

    def _against_the_pool(self, task: LinearTask) -> LinearTask:
        dataset = self._dataset
        pool = dataset.rows[dataset.examples : dataset.examples + self._contrast]
        count, (examples, width) = pool.shape[0], task.targets.shape
        targets = np.pad(task.targets, ((0, count), (0, 1)))
        targets[examples:, width] = True
        each = examples / self.speaks.sum() / count  # together, as much as a category
        weights = np.append(task.weights, np.full(count, each, np.float32))
        return LinearTask(vstack([task.rows, pool], format="csr"), targets, weights, False)


def _bias_by_count(margins: Floats, counts: Array) -> Floats:
    """The part of each column's mean that goes with the log of its number of examples."""
    logs = np.log(counts) - np.log(counts).mean()
    return np.asarray(logs * (logs @ margins.mean(axis=0)) / (logs @ logs + 1e-3), np.float32)


def _skill(dataset: Dataset, held_out: HeldOut) -> float:
    """The held-out accuracy, from 0 at chance to 1."""
    width = held_out.margins.shape[1]
    if width < 2 or not len(held_out.rows):
        return 0.0
    accuracy = dataset.knowledge.targets[held_out.rows, held_out.margins.argmax(axis=1)].mean()
    return max(float(accuracy * width - 1) / (width - 1), 0.0)
