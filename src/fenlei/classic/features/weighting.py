"""Counts to weights: (1 + log2 tf) × log2(n / df), then a norm."""

from typing import Any

import numpy as np

from fenlei.arrays import Array, Floats


def document_frequencies(counts: Any) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def inverse_frequencies(counts: Any) -> Floats:
    """log2(n / df) for each column. A term that no document holds weighs as if one did."""
    ratios = max(counts.shape[0], 1) / np.maximum(document_frequencies(counts), 1)
    return np.asarray(np.log2(ratios), np.float32)


def weigh(counts: Any, idf: Floats, norm: str) -> Any:
    """CSR counts as CSR float32 weights, from 0 to 1. A row without weight stays empty."""
    rows = counts.astype(np.float32)
    rows.sort_indices()
    rows.data = (1 + np.log2(rows.data)) * idf[rows.indices]
    rows.eliminate_zeros()
    lengths = np.diff(rows.indptr)
    starts, weights = rows.indptr[:-1][lengths > 0], rows.data.astype(np.float64)
    if norm == "max":
        sizes = np.maximum.reduceat(weights, starts)
    elif norm == "l1":
        sizes = np.add.reduceat(weights, starts)
    else:
        sizes = np.sqrt(np.add.reduceat(weights**2, starts))
    rows.data = (weights / np.repeat(sizes, lengths[lengths > 0])).astype(np.float32)
    return rows
