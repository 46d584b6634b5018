"""The documents as self-training sees them."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array
from fenlei.training.dataset import Dataset
from fenlei.training.svm import unit_rows

_MOST_TERMS = 150  # of a document: more cost time and gain nothing


class Views:
    """Unit rows of each document's weightiest terms, among those that another holds too."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        # Long texts share so much style that a few examples can make any category seem dominant.
        self.share_style = not dataset.short

    def first(self, documents: int) -> Self:
        rows, terms = self._weightiest
        if documents == rows.shape[0]:
            return self
        fewer = type(self)(self._dataset)
        fewer._weightiest = _compact(rows[:documents], terms)
        return fewer

    @cached_property
    def whole(self) -> csr_array:
        rows, terms = self._weightiest
        return unit_rows(rows, np.ones(len(terms), np.float32))

    @cached_property
    def blind(self) -> csr_array:
        """To the terms of keywords and names, so that it can be a second opinion on them."""
        rows, terms = self._weightiest
        of_keywords = np.isin(terms, self._dataset.rows[self._dataset.documents :].indices)
        return unit_rows(rows, (~of_keywords).astype(np.float32))

    @cached_property
    def _weightiest(self) -> tuple[csr_array, Array]:
        dataset = self._dataset
        rows = dataset.rows[: dataset.documents]
        rows.data = rows.data * (np.sqrt(dataset.idf()) * (dataset.frequencies > 1))[rows.indices]
        for row in np.flatnonzero(np.diff(rows.indptr) > _MOST_TERMS):
            values = rows.data[rows.indptr[row] : rows.indptr[row + 1]]
            values[np.argsort(-values, kind="stable")[_MOST_TERMS:]] = 0
        rows.eliminate_zeros()
        return _compact(rows, np.arange(rows.shape[1]))


def _compact(rows: csr_array, terms: Array) -> tuple[csr_array, Array]:
    """Only the columns that hold anything, and which of the dataset's terms those are."""
    held = np.flatnonzero(np.bincount(rows.indices, minlength=rows.shape[1]))
    rows = rows[:, held]
    # The views share their indices, and SciPy sorts those in place for some operations.
    rows.sort_indices()
    return rows, terms[held]
