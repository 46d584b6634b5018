"""Naive Bayes that scores each document as if it had not learned from it."""

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Floats
from fenlei.text.compiling import kernel

OWN_ODDS = 7 / 3  # of a column's own term rates, against the background's
_FAINT = 0.02  # of a document's largest share: smaller ones are dropped, which saves most logs
# Cells × columns that need no compiler. By size alone, since the kernel's logs round otherwise.
_SMALL = 100_000


def leave_one_out_scores(rows: csr_array, shares: Floats) -> Floats:
    """Each document's mean log ratio of a column's term rates to the background's.

    `shares` (documents, columns) is how much each document counts in each column.
    """
    shares = np.where(shares > _FAINT * shares.max(axis=1, keepdims=True), shares, np.float32(0))
    counts = rows.T @ shares
    column_factors = 1 / np.maximum(counts.sum(axis=0), np.float32(1e-9))
    overall = rows.sum(axis=0) / max(rows.data.sum(), 1e-9)
    background = 0.9 * (counts @ column_factors) / shares.shape[1] + 0.1 * overall
    term_factors = (OWN_ODDS / np.maximum(background, 1e-12)).astype(np.float32)
    scores = rows @ np.log1p(counts * column_factors * term_factors[:, None])
    matrix = (rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data)
    take_out = _take_out_plainly if rows.nnz * shares.shape[1] <= _SMALL else _take_out_own_share
    take_out(*matrix, shares, counts, term_factors, column_factors, scores)
    return np.asarray(scores / np.maximum(rows.sum(axis=1), 1e-9)[:, None], np.float32)


def _take_out_plainly(
    starts: Array,
    terms: Array,
    values: Floats,
    shares: Floats,
    counts: Floats,
    term_factors: Floats,
    column_factors: Floats,
    scores: Floats,
) -> None:
    owners = np.repeat(np.arange(len(shares)), np.diff(starts))
    count, factor = counts[terms], term_factors[terms, None] * column_factors
    without = np.maximum(count - values[:, None] * shares[owners], 0) * factor + 1
    changes = np.log(without / (count * factor + 1))
    scores += csr_array((values, np.arange(len(values)), starts)) @ changes


@kernel
def _take_out_own_share(
    starts: Array,
    terms: Array,
    values: Floats,
    shares: Floats,
    counts: Floats,
    term_factors: Floats,
    column_factors: Floats,
    scores: Floats,
) -> None:
    zero, one = np.float32(0), np.float32(1)
    for row in range(len(shares)):
        for column in range(shares.shape[1]):
            share = shares[row, column]
            if share > 0:
                for cell in range(starts[row], starts[row + 1]):
                    term, value = terms[cell], values[cell]
                    count, factor = (
                        counts[term, column],
                        term_factors[term] * column_factors[column],
                    )
                    without = max(count - value * share, zero) * factor + one
                    scores[row, column] += value * np.log(without / (count * factor + one))
