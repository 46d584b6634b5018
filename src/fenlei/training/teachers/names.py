"""The categories' names and descriptions as a teacher."""

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.training.dataset import Dataset
from fenlei.training.parameters import Parameters
from fenlei.training.svm import unit_rows
from fenlei.training.teachers import Teacher


class NamesTeacher(Teacher):
    """By a document's cosine with each name. It abstains on a name that no document shares."""

    kind = "names"

    def __init__(self, dataset: Dataset, parameters: Parameters) -> None:
        phrases, columns = dataset.phrases("names")
        scales = dataset.idf() * (dataset.frequencies > 0)
        cosines = np.zeros((dataset.documents, len(dataset.knowledge.categories)), np.float32)
        products = unit_rows(dataset.rows, scales) @ unit_rows(phrases, scales).T
        cosines[:, columns] = products[: dataset.documents].toarray()
        best = cosines.max(axis=1)
        high = np.quantile(best[best > 0], 0.9) if best.any() else 1
        self.covers = np.asarray(cosines.any(axis=0))
        self.persistence = parameters.keywords_persistence
        weight = parameters.names_weight / (1 + dataset.coverage)  # examples say more than a name
        self._scores = np.float32(weight / high) * cosines

    def scores(self, labelled: Array, asked: Array) -> Floats:
        return np.asarray(self._scores[asked])
