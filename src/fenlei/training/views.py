"""The documents as self-training sees them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fenlei.training.dataset import Dataset
from fenlei.training.svm import unit_rows


class Views(NamedTuple):
    """Unit rows of each document's weightiest terms, among those that another holds too."""

    whole: csr_array
    blind: csr_array  # to the keywords' terms, so that it can be a second opinion on them


def views_of(dataset: Dataset, most_terms: int) -> Views:
    rows = dataset.rows[: dataset.documents]
    rows.data = rows.data * (np.sqrt(dataset.idf()) * (dataset.frequencies > 1))[rows.indices]
    for row in np.flatnonzero(np.diff(rows.indptr) > most_terms):
        values = rows.data[rows.indptr[row] : rows.indptr[row + 1]]
        values[np.argsort(-values, kind="stable")[most_terms:]] = 0
    rows.eliminate_zeros()
    terms = np.flatnonzero(np.bincount(rows.indices, minlength=rows.shape[1]))
    rows = rows[:, terms]
    # The views share their indices, and SciPy sorts those in place for some operations.
    rows.sort_indices()
    whole = unit_rows(rows, np.ones(len(terms), np.float32))
    of_keywords = np.isin(terms, dataset.phrases("rules")[0].indices)
    if not of_keywords.any():
        return Views(whole, whole)
    return Views(whole, unit_rows(rows, (~of_keywords).astype(np.float32)))
