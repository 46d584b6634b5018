"""The examples as a teacher, through the model that they alone would make."""

from dataclasses import replace

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.training.dataset import Dataset
from fenlei.training.linear import Ensemble, part_shares
from fenlei.training.parameters import Parameters
from fenlei.training.settings import Settings
from fenlei.training.svm import LinearTask, spread
from fenlei.training.teachers import Teacher

_CONTRAST = 500  # pool documents


class ExamplesTeacher(Teacher):
    """It abstains on a category that has no example. Beside rules, corrections don't teach.

    Under `--other`, a sample of the pool is one more class. A score then says how like a category
    a document is, not just which one is nearest.
    """

    kind = "examples"

    def __init__(self, dataset: Dataset, settings: Settings, parameters: Parameters) -> None:
        knowledge = dataset.knowledge
        self._teaching = knowledge.uncorrected | (not knowledge.rules)
        targets = knowledge.targets[self._teaching, : len(knowledge.categories)]
        self.covers = np.asarray(targets.any(axis=0))
        self.persistence = 0 if settings.other else parameters.persistence
        self._contrast = min(_CONTRAST, len(knowledge.pool)) * (
            settings.other or not self.covers.all()
        )
        self._dataset, self._parameters, self._seed = dataset, parameters, settings.seed

    def scores(self, labelled: Array, asked: Array) -> Floats:
        dataset, parameters, categories = self._dataset, self._parameters, len(self.covers)
        labelled = labelled[self._teaching[labelled]]
        task = dataset.task(np.ones(len(dataset.phrase_columns), np.float32))
        task = task.without(np.setdiff1d(np.arange(dataset.examples), labelled))
        if self._contrast:
            task = self._against_the_pool(task)
        fit = Ensemble([task], task.term_scales(), task.unseen_scale, self._seed)
        (parts,) = fit.margins(dataset.features(asked, fit.scales))
        scores = np.tensordot(part_shares(dataset, parameters), parts, 1)[:, :categories]
        counts = dataset.classes[labelled, :categories].sum(axis=0)
        covered = _without_count_bias(scores[:, self.covers], counts[self.covers])
        scores[:, self.covers] = covered * (parameters.examples_weight / spread(covered))
        return scores

    def _against_the_pool(self, task: LinearTask) -> LinearTask:
        count, (examples, width) = self._contrast, task.targets.shape
        pool = self._dataset.examples + np.arange(count)
        targets = np.tile(np.arange(width + 1) == width, (count, 1))
        each = examples / self.covers.sum() / count  # together, as much as a category
        task = replace(task, targets=np.pad(task.targets, ((0, 0), (0, 1))), multi_label=False)
        return task.joined(self._dataset.task_of(pool, targets, np.full(count, each)))


def _without_count_bias(scores: Floats, counts: Array) -> Floats:
    """A column of more examples lies higher and spreads wider, whatever its size in the pool."""
    logs = np.log1p(counts) - np.log1p(counts).mean()

    def trend(values: Array) -> Array:
        return np.asarray(logs * (logs @ values) / (logs @ logs + 1e-3))

    means, widths = scores.mean(axis=0), np.log(scores.std(axis=0) + 1e-6)
    return np.asarray((scores - means) / np.exp(trend(widths)) + means - trend(means), np.float32)
