"""Which terms to keep as features."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from fenlei.arrays import Array, Flags
from fenlei.classic.features.weighting import document_frequencies, inverse_frequencies, weigh

RELATED_DOCUMENTS = 10
MOST_ANCHORS = 2_000
_BLOCK = 100

# Each measure takes, for every term: the category's documents that hold it (`both`), all documents
# that hold it (`df`); and the size of the category and of the collection.


def chi_square(both: Array, df: Array, size: int, total: int) -> Array:
    spread = df * (total - df) * size * (total - size)
    return np.asarray(total * (both * total - df * size) ** 2 / np.maximum(spread, 1))


def document_frequency(both: Array, df: Array, size: int, total: int) -> Array:
    return both


def information_gain(both: Array, df: Array, size: int, total: int) -> Array:
    """In bits: what the term's presence or absence tells of membership."""

    def entropy(*cells: Array | int) -> Any:
        return -sum(xlogy(cell / total, cell / total) for cell in cells) / np.log(2)

    joint = entropy(both, df - both, size - both, total - df - size + both)
    return np.asarray(entropy(df, total - df) + entropy(size, total - size) - joint)


def mutual_information(both: Array, df: Array, size: int, total: int) -> Array:
    """Pointwise, in bits. It favours rare terms."""
    return np.asarray(np.log2(both * total / (df * size)))


MEASURES: dict[str, Callable[[Array, Array, int, int], Array]] = {
    "chi2": chi_square,
    "df": document_frequency,
    "ig": information_gain,
    "mi": mutual_information,
}


def term_strength(counts: Any) -> Array:
    """For each term, the chance that a document holds it, given that a related one does.

    A document's related ones are its nearest by cosine. Past `MOST_ANCHORS` documents, the
    relations of an even sample are counted.
    """
    rows, present = weigh(counts, inverse_frequencies(counts), "l2"), counts.astype(bool)
    columns = rows.T.tocsr()
    total = counts.shape[0]
    anchors = np.arange(0, total, max(1, -(-total // MOST_ANCHORS)))
    shared, held = np.zeros(counts.shape[1]), np.zeros(counts.shape[1])
    for first in range(0, len(anchors), _BLOCK):
        block = anchors[first : first + _BLOCK]
        likeness = (rows[block] @ columns).toarray()
        likeness[np.arange(len(block)), block] = 0
        nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :RELATED_DOCUMENTS]
        anchor, rank = np.nonzero(np.take_along_axis(likeness, nearest, axis=1))
        ones, others = present[block[anchor]], present[nearest[anchor, rank]]
        shared += 2 * document_frequencies(ones.multiply(others).tocsr())
        held += document_frequencies(ones) + document_frequencies(others)
    return np.asarray(shared / np.maximum(held, 1))


def select(counts: Any, targets: Flags, ranking: str, wanted: int) -> Array:
    """Up to `wanted` columns of CSR `counts`, best first.

    Each category ranks the terms of its own documents, and the categories pick in turns, so that a
    small one keeps as many as a large one. Documents in no category pick as one more. Terms that
    are rarer in a category than outside it come last there, whatever the measure.
    """
    total, terms = counts.shape
    df = document_frequencies(counts).astype(np.float64)
    strength = term_strength(counts) if ranking == "strength" else None
    groups = sparse.csr_matrix(np.column_stack([targets, ~targets.any(axis=1)]).T, dtype=np.int32)
    holders = groups @ counts.astype(bool).astype(np.int32)
    turn = np.full(terms, terms)
    for group, size in enumerate(np.diff(groups.indptr).tolist()):
        own = slice(*holders.indptr[group : group + 2])
        columns, both = holders.indices[own], holders.data[own].astype(np.float64)
        if strength is None:
            scores = MEASURES[ranking](both, df[columns], size, total)
        else:
            scores = strength[columns]
        against = both * total <= df[columns] * size
        ranked = columns[np.lexsort((columns, -both, -scores, against))]
        turn[ranked] = np.minimum(turn[ranked], np.arange(len(ranked)))
    return np.lexsort((-df, turn))[: min(wanted, np.count_nonzero(df))]
