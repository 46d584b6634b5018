"""The default method: entropy-weighted terms, a linear SVM and, on short texts, some Bayes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags, Floats
from fenlei.training.solver import LANES, solve


@dataclass(frozen=True)
class Block:
    """Weights (terms, columns) and biases for a few columns. Their sum is never held whole."""

    svm: Floats
    biases: Floats
    bayes: Floats


@dataclass(frozen=True)
class LinearTask:
    """Rows of 1 + ln tf, their categories, and how much each row counts."""

    rows: csr_array
    targets: Flags
    weights: Floats
    multi_label: bool

    def subset(self, kept: Array) -> "LinearTask":
        return LinearTask(self.rows[kept], self.targets[kept], self.weights[kept], self.multi_label)

    def without(self, rows: Array) -> "LinearTask":
        return self.subset(np.setdiff1d(np.arange(len(self.targets)), rows))

    def term_scales(self) -> Floats:
        """sqrt(idf × (e + 0.01)), with e = 1 − a term's entropy over size-balanced categories."""
        terms, task = self._compact()
        targets = self.targets
        if not targets.any(axis=1).all():
            targets = np.column_stack([targets, ~targets.any(axis=1)])
        present = _with_values(task.rows, np.ones(self.rows.nnz, np.float32))
        frequencies = present.T @ np.ones(len(targets), np.float32)
        shares = targets * self.weights[:, None]
        shares /= np.maximum(shares.sum(axis=0), 1e-9)
        totals, logs = np.zeros((2, present.shape[1]))
        for columns in _column_blocks(shares.shape[1]):
            rates = present.T @ shares[:, columns]
            totals += rates.sum(axis=1)
            logs += (rates * np.log(np.maximum(rates, 1e-30))).sum(axis=1)
        totals = np.maximum(totals, 1e-30)
        entropy = (np.log(totals) - logs / totals) / np.log(max(shares.shape[1], 2))
        idf = 1 + np.log((1 + len(targets)) / (1 + frequencies))
        scales = np.sqrt(idf * (np.clip(1 - entropy, 0, 1) + 0.01)) * (frequencies > 0)
        return self._for_all_terms(scales.astype(np.float32), terms)

    def blocks(self, scales: Floats, cost: float, seed: int) -> Iterator[Block]:
        """Train on the rows under `scales`, a few columns at a time."""
        terms, task = self._compact()
        rows = unit_rows(task.rows, scales if terms is None else scales[terms])
        shares = self.targets * self.weights[:, None]
        sizes = np.maximum(shares.sum(axis=0), 1e-9)
        balance = np.maximum(sizes.mean() / sizes, 1 if self.multi_label else 0)
        shares /= np.maximum(rows.sum(axis=1) @ shares, 1e-9)
        background = np.maximum(rows.T @ shares.mean(axis=1), 1e-30)[:, None]
        for columns in _column_blocks(len(sizes)):
            targets = self.targets[:, columns]
            costs = cost * self.weights[:, None] * np.where(targets, balance[columns], 1)
            bayes = np.log(0.7 / 0.3 * (rows.T @ shares[:, columns]) / background + 1)
            svm, biases = solve(rows, targets, costs, seed)
            yield Block(self._for_all_terms(svm, terms), biases, self._for_all_terms(bayes, terms))

    def _compact(self) -> tuple[Array | None, "LinearTask"]:
        """A few examples hold few of a pool's terms: those, and the task on them alone."""
        if self.rows.nnz > self.rows.shape[1]:
            return None, self
        terms = np.unique(self.rows.indices)
        return terms, replace(self, rows=self.rows[:, terms])

    def _for_all_terms(self, values: Floats, terms: Array | None) -> Floats:
        if terms is None:
            return values
        whole = np.zeros((self.rows.shape[1], *values.shape[1:]), np.float32)
        whole[terms] = values
        return whole


def unit_rows(rows: csr_array, scales: Floats) -> csr_array:
    """Each term times its scale, and each row of length 1."""
    values = rows.data * scales[rows.indices]
    squares = _with_values(rows, values * values) @ np.ones(rows.shape[1], np.float32)
    values /= np.repeat(np.sqrt(np.maximum(squares, 1e-30)), np.diff(rows.indptr))
    return _with_values(rows, values)


def spread(scores: Floats) -> float:
    """The standard deviation within rows or, with one column, among them."""
    centred = scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores
    return max(float(centred.std()), 1e-3)


def _with_values(rows: csr_array, values: Floats) -> csr_array:
    return csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def _column_blocks(width: int) -> list[slice]:
    return [slice(start, start + LANES) for start in range(0, width, LANES)]
