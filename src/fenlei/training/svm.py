"""One task's fits on entropy-weighted terms: a linear SVM, naive Bayes, and the word vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.calibration import MANY_COLUMNS
from fenlei.training.bayes import OWN_ODDS
from fenlei.training.discriminant import fit_discriminant
from fenlei.training.solver import LANES, HardNegatives, solve


class Features(NamedTuple):
    """Documents as the model sees them."""

    terms: csr_array  # of length 1
    vectors: Floats  # the sums of their word vectors, divided likewise

    @classmethod
    def of(cls, rows: csr_array, vectors: Floats, scales: Floats) -> Self:
        values, lengths = _scaled(rows, scales)
        values /= np.repeat(lengths, np.diff(rows.indptr))
        return cls(_with_values(rows, values), vectors / lengths[:, None])


class Block(NamedTuple):
    """Weights (terms, columns) and biases for a few columns. Their sum is never held whole."""

    svm: Floats
    biases: Floats
    bayes: Floats
    directions: Floats  # for the word vectors, with biases of their own
    direction_biases: Floats

    def margins(self, features: Features) -> Floats:
        """Of the SVM, of Bayes, and of the word vectors."""
        terms, of_vectors = features.terms, features.vectors @ self.directions
        of_svm = terms @ self.svm + self.biases
        return np.array([of_svm, terms @ self.bayes, of_vectors + self.direction_biases])

    def mixed(self, shares: Floats) -> tuple[Floats, Floats]:
        """Weights for each term and then each dimension, and biases, with a share of each part."""
        svm, bayes, vectors = shares
        weights = np.vstack([self.bayes, self.directions])
        weights[: len(self.svm)] *= bayes
        weights[: len(self.svm)] += svm * self.svm
        weights[len(self.svm) :] *= vectors
        return weights, svm * self.biases + vectors * self.direction_biases


@dataclass(frozen=True)
class LinearTask:
    """Rows of 1 + ln tf, their categories, and how much each row counts."""

    rows: csr_array
    targets: Flags
    weights: Floats
    multi_label: bool
    vectors: Floats  # each row's sum of word vectors; without a table, no columns
    with_vectors: Array  # the terms that have one
    columns: Array | None = None  # where the model's columns share targets, each one's

    @property
    def width(self) -> int:
        return self.targets.shape[1] if self.columns is None else len(self.columns)

    @cached_property
    def sizes(self) -> Floats:
        """The weight of the rows in each column of `targets`."""
        rows, columns = np.divmod(np.flatnonzero(self.targets), self.targets.shape[1])
        return np.bincount(columns, self.weights[rows], self.targets.shape[1]).astype(np.float32)

    @property
    def rarities(self) -> Floats:
        """For each column of the model, the log of how much smaller than usual its class is."""
        logs = np.log((self.sizes.mean() + 1) / (self.sizes + 1)) * (self.sizes > 0)
        logs = logs / 2 if self.multi_label else logs - logs.mean()
        return np.asarray(logs if self.columns is None else logs[self.columns], np.float32)

    def subset(self, kept: Array) -> "LinearTask":
        rows, targets, weights = self.rows[kept], self.targets[kept], self.weights[kept]
        return replace(
            self, rows=rows, targets=targets, weights=weights, vectors=self.vectors[kept]
        )

    def joined(self, other: "LinearTask") -> "LinearTask":
        return replace(
            self,
            rows=vstack([self.rows, other.rows], format="csr"),
            targets=np.vstack([self.targets, other.targets]),
            weights=np.append(self.weights, other.weights),
            vectors=np.vstack([self.vectors, other.vectors]),
        )

    def features(self, scales: Floats) -> Features:
        return Features.of(self.rows, self.vectors, scales)

    def without(self, rows: Array) -> "LinearTask":
        return self.subset(np.setdiff1d(np.arange(len(self.targets)), rows))

    def term_scales(self) -> Floats:
        """sqrt(purity × sqrt(idf)), where purity is 1 − a term's entropy over the categories.

        A term that no row holds has none, unless it has a word vector.
        """
        terms, task = self._compact()
        targets = self.targets
        if not targets.any(axis=1).all():
            targets = np.column_stack([targets, ~targets.any(axis=1)])
        present = _with_values(task.rows, np.ones(self.rows.nnz, np.float32))
        frequencies = present.T @ np.ones(len(targets), np.float32)
        totals, logs = np.zeros((2, present.shape[1]))
        for columns in _column_blocks(targets.shape[1]):
            members, shares = _members(targets[:, columns], self.weights)
            shares /= np.maximum(shares.sum(axis=0), 1e-9)
            held, rates = _term_sums(present, members, shares)
            totals[held] += rates.sum(axis=1)
            logs[held] += (rates * np.log(np.maximum(rates, 1e-30))).sum(axis=1)
        totals = np.maximum(totals, 1e-30)
        entropy = (np.log(totals) - logs / totals) / np.log(max(targets.shape[1], 2))
        scales = self._scales(frequencies, np.clip(1 - entropy, 0, 1)) * (frequencies > 0)
        scales = self._for_all_terms(scales.astype(np.float32), terms)
        scales[self.with_vectors[scales[self.with_vectors] == 0]] = self.unseen_scale
        return scales

    @property
    def unseen_scale(self) -> float:
        return float(self._scales(np.ones(1), np.ones(1))[0])

    def _scales(self, frequencies: Array, purities: Array) -> Array:
        """Any term of one or two rows looks pure, so each gets two more rows of a usual purity."""
        idf = 1 + np.log((1 + len(self.targets)) / (1 + frequencies))
        return np.asarray(np.sqrt((purities * frequencies + 0.3) / (frequencies + 2) * idf**0.5))

    def blocks(self, scales: Floats, seed: int) -> Iterator[Block]:
        """Train on the rows under `scales`, a few columns at a time."""
        blocks = self._own_blocks(scales, seed)
        if self.columns is None:
            yield from blocks
            return
        whole = [np.hstack(each) for each in zip(*blocks, strict=True)]
        for columns in _column_blocks(self.width):
            yield Block(*(each[..., self.columns[columns]] for each in whole))

    def _own_blocks(self, scales: Floats, seed: int) -> Iterator[Block]:
        terms, task = self._compact()
        rows, points = task.features(scales if terms is None else scales[terms])
        directions, direction_biases = fit_discriminant(points, self.targets, self.weights)
        spans, masses = _column_blocks(self.targets.shape[1]), rows.sum(axis=1)
        groups = [_members(self.targets[:, columns], self.weights) for columns in spans]
        sizes = np.maximum(self.sizes, 1e-9)
        # Small classes count for more. A large one never counts for less: it may be a mixed bag.
        balance = np.maximum(sizes.mean() / sizes, 1)
        cost, ratio = 0.5 if self.multi_label else 1, None
        in_all = np.zeros(len(masses), np.float32)
        for members, shares in groups:
            shares /= np.maximum(masses[members] @ shares, 1e-9)
            in_all[members] += shares.sum(axis=1)
        background = np.maximum(rows.T @ (in_all / len(sizes)), 1e-30)[:, None]
        many = len(sizes) > MANY_COLUMNS and HardNegatives.pay_for(self.targets)
        solver = HardNegatives(rows).solve if many else partial(solve, rows)
        for columns, group in zip(spans, groups, strict=True):
            targets = self.targets[:, columns]
            costs = cost * self.weights[:, None] * np.where(targets, balance[columns], 1)
            svm, biases = solver(targets, costs, seed)
            held, rates = _term_sums(rows, *group)
            bayes = np.zeros(svm.shape, np.float32)
            bayes[held] = np.log(OWN_ODDS * rates / background[held] + 1)
            if ratio is None:  # Bayes gets the SVM's spread; real corpora need 0.05 to 0.3
                probe = rows[:: len(masses) // 1000 + 1]
                ratio = np.float32(min(spread(probe @ svm) / spread(probe @ bayes), 0.5))
            bayes *= ratio
            svm, bayes = self._for_all_terms(svm, terms), self._for_all_terms(bayes, terms)
            yield Block(svm, biases, bayes, directions[:, columns], direction_biases[columns])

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
    return Features.of(rows, np.zeros((rows.shape[0], 0), np.float32), scales).terms


def _scaled(rows: csr_array, scales: Floats) -> tuple[Floats, Floats]:
    """The values, and each row's length."""
    values = rows.data * scales[rows.indices]
    squares = _with_values(rows, values * values) @ np.ones(rows.shape[1], np.float32)
    return values, np.sqrt(np.maximum(squares, 1e-30))


def spread(scores: Floats) -> float:
    """The standard deviation within rows or, with one column, among them."""
    centred = scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores
    return max(float(centred.std()), 1e-3) if centred.size else 1


def _members(targets: Flags, weights: Floats) -> tuple[Array, Floats]:
    """The rows that are in any of these columns, and their weight in each."""
    members = np.flatnonzero(targets.any(axis=1))
    return members, targets[members] * weights[members, None]


def _term_sums(rows: csr_array, members: Array, shares: Floats) -> tuple[Array | slice, Floats]:
    """`rows[members].T @ shares`; for few members, only their own terms and those terms' sums."""
    if len(members) < rows.shape[0]:
        rows = rows[members]
    if rows.nnz > rows.shape[1]:
        return slice(None), rows.T @ shares
    terms, places = np.unique(rows.indices, return_inverse=True)
    return terms, csr_array((rows.data, places, rows.indptr), (len(members), len(terms))).T @ shares


def _with_values(rows: csr_array, values: Floats) -> csr_array:
    return csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def _column_blocks(width: int) -> list[slice]:
    return [slice(start, start + LANES) for start in range(0, width, LANES)]
