"""Weighing a sheet's other columns, on top of the finished model of the text.

A value lifts each category by how much commoner it is among the documents that hold the value.
Held-out examples say how much of that the text doesn't tell already. The text's own weights never
see a column, so a document that lacks it is decided as well as by a model without it.
"""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags, Floats
from fenlei.errors import TrainingError, warn
from fenlei.messages import Message
from fenlei.model.calibration import Calibration
from fenlei.model.classifying import score
from fenlei.model.columns import ColumnWeights
from fenlei.model.parts import Parts
from fenlei.readers.columns import listing
from fenlei.readers.names import column_key
from fenlei.records import Document
from fenlei.rules.syntax import literals
from fenlei.text.column_values import HOST, Values, column_values
from fenlei.training.calibration import FEWEST_HELD_OUT
from fenlei.training.fitted import HeldOut, widened
from fenlei.training.knowledge import Knowledge
from fenlei.training.mixing import micro_f1
from fenlei.training.report import Contribution
from fenlei.training.stacking import stack

MOST_WEIGHTS = 2_000_000
"""A column's values times the categories; the rarest values are left out."""

_MOST_POOL = 3000
# How many documents a value needs to have half of its weight. The last means never.
_SMOOTHINGS = (1, 3, 10, 30, 100, np.inf)
_FEWEST_TO_JUDGE = 20  # documents
_NEARLY_ALL = 0.98


@dataclass(frozen=True)
class _Counts:
    """How often each of a column's values goes with each class, in the documents given."""

    values: list[str]
    holds: csr_array  # (documents, values)
    classes: Floats  # (documents, classes); a row of zeros doesn't count
    counted: Floats

    @classmethod
    def of(cls, cells: Sequence[Values | None], classes: Floats, counted: Flags) -> Self:
        met = Counter(value for cell in cells for value in cell or ())
        shared = (value for value in met if met[value] > 1)  # a lone one may be somebody's own
        values = sorted(shared, key=lambda value: (-met[value], value))
        values = values[: MOST_WEIGHTS // classes.shape[1]]
        places = {value: place for place, value in enumerate(values)}
        rows = [[places[value] for value in cell or () if value in places] for cell in cells]
        indices, starts = [place for row in rows for place in row], np.cumsum([0, *map(len, rows)])
        matrix = (np.ones(len(indices), np.float32), np.array(indices, int), starts)
        holds = csr_array(matrix, shape=(len(cells), len(values)))
        return cls(values, holds, classes * counted[:, None], counted.astype(np.float32))

    @property
    def rates(self) -> Floats:
        rates = (self.classes.sum(axis=0) + 0.5) / (self.counted.sum() + 1)
        return np.asarray(rates, np.float32)

    def lifts(self, smoothing: float) -> Floats:
        """(values, classes)."""
        return self._lifts(self.holds.T @ self.classes, self.holds.T @ self.counted, smoothing)

    def held_out_lifts(self, rows: Array, own: Array, smoothing: float) -> Floats:
        """The mean lift of each of `rows`, counted without the document that is its `own`."""
        held = self.holds[rows].tocoo()
        if not held.nnz:
            return np.zeros((len(rows), self.classes.shape[1]), np.float32)
        left_out = own[held.row]
        shared = self.holds[left_out, held.col]
        counts = (self.holds.T @ self.classes)[held.col] - shared[:, None] * self.classes[left_out]
        totals = (self.holds.T @ self.counted)[held.col] - shared * self.counted[left_out]
        shares = 1 / np.bincount(held.row).astype(np.float32)[held.row]
        means = csr_array((shares, (held.row, np.arange(held.nnz))), shape=(len(rows), held.nnz))
        return np.asarray(means @ self._lifts(np.maximum(counts, 0), totals, smoothing))

    def best_smoothing(self) -> float:
        """By how well each document's class is foretold by the others that share its values."""
        rows = np.flatnonzero(self.counted)
        rows = rows[:: 1 + len(rows) * self.classes.shape[1] // MOST_WEIGHTS]
        classes, rates = self.classes[rows], self.rates

        def gain(smoothing: float) -> float:
            lifts = self.held_out_lifts(rows, rows, smoothing)
            return float((classes * lifts - rates * np.expm1(lifts)).sum(dtype=float))

        return max(reversed(_SMOOTHINGS), key=gain)

    def _lifts(self, counts: Floats, totals: Floats, smoothing: float) -> Floats:
        lifts = np.log1p(counts / self.rates / smoothing) - np.log1p(totals / smoothing)[:, None]
        return np.asarray(lifts, np.float32)


def check_columns(knowledge: Knowledge, names: Sequence[str]) -> None:
    """Refuse a column that no document has, and warn of an id or one that gives the label away."""
    documents = knowledge.examples + knowledge.pool
    held = dict.fromkeys(column for each in documents for column in each.fields or ())
    _warn_of_unspaced_tests(knowledge, HOST.union(map(column_key, held)))
    for name in names if documents else ():
        cells = column_values(documents, name, knowledge.folding)
        if not (filled := list(filter(None, cells))):
            code = "columns.unknown" if held else "columns.none_held"
            raise TrainingError(Message(code, column=name, columns=listing(held)))
        if len(filled) >= _FEWEST_TO_JUDGE and len(set(filled)) >= _NEARLY_ALL * len(filled):
            warn(Message("columns.id", column=name))
        elif _gives_away(cells[: len(knowledge.examples)], knowledge):
            warn(Message("columns.gives_away", column=name))


def _warn_of_unspaced_tests(knowledge: Knowledge, columns: Set[str]) -> None:
    for rule in knowledge.rules:
        for keyword in dict(literals(rule.condition)):
            column, sign, value = keyword.replace("＝", "=").partition("=")
            if sign and column_key(column) in columns:
                found = {"keyword": keyword, "column": column, "value": value}
                warn(Message("columns.unspaced_test", line=rule.line, **found))


def _gives_away(cells: Sequence[Values | None], knowledge: Knowledge) -> bool:
    """Whether examples that share a cell share their labels, as others mostly don't."""
    tallies: dict[Values, Counter[object]] = {}
    for cell, example in zip(cells, knowledge.examples, strict=True):
        tallies.setdefault(cell or (), Counter())[example.labels] += 1
    shared = [tally for tally in tallies.values() if tally.total() > 1]
    in_all = sum(shared, Counter[object]())
    if in_all.total() < max(_FEWEST_TO_JUDGE, len(cells) / 2):
        return False
    agreeing = sum(max(tally.values()) for tally in shared)
    return agreeing >= _NEARLY_ALL * in_all.total() > max(in_all.values())


def weigh_columns(
    knowledge: Knowledge,
    names: Sequence[str],
    parts: Parts,
    held_out: HeldOut,
    pool: Sequence[Document],
) -> tuple[tuple[ColumnWeights, ...], Contribution, Floats]:
    """`held_out` margins hold the hints. The `pool` counts as the model files it.

    It also gives what the weights add to those margins only by having counted their own labels.
    """
    guessed = pool[: min(_MOST_POOL, MOST_WEIGHTS // parts.scorer.width)]
    documents, calibration = [*knowledge.examples, *guessed], parts.calibration
    categories, width = len(knowledge.categories), parts.scorer.width
    classes = np.vstack([knowledge.targets[:, :categories], score(parts, guessed)], dtype="f4")
    if width > categories:
        classes = np.column_stack([classes, np.maximum(1 - classes.sum(axis=1), 0)])
    spread = np.minimum(np.arange(width), categories)  # every further column means none
    # One of each group of near-duplicates counts, or they would vouch for each other's values.
    groups = knowledge.groups if knowledge.examples else np.zeros(0, int)
    firsts = np.unique(groups, return_index=True)[1]
    counted = np.arange(len(documents)) >= len(knowledge.examples)
    counted[firsts] = True

    rows, margins = held_out
    own = firsts[groups[rows]]
    targets = widened(knowledge.targets[rows], categories, width)
    found, factors = [], []
    for name in names:
        counts = _Counts.of(column_values(documents, name, knowledge.folding), classes, counted)
        smoothing = counts.best_smoothing()
        lifts = counts.held_out_lifts(rows, own, smoothing)[:, spread] / calibration.scale
        factor = _factor(margins, lifts, targets, calibration) if smoothing < np.inf else 0
        margins = margins + np.float32(factor) * lifts
        factors.append(factor)
        if factor:
            weights = counts.lifts(smoothing)[:, spread] * np.float32(factor / calibration.scale)
            found.append(ColumnWeights(name, counts.values, weights))
    measured = [
        micro_f1(each, targets, categories, knowledge.multi_label)
        for each in (held_out.margins, margins)
        if len(rows) >= FEWEST_HELD_OUT
    ]
    leaks = held_out.margins - margins
    for weighed in found:
        weighed.add_to(leaks, [knowledge.examples[row] for row in rows], knowledge.folding)
    return tuple(found), Contribution("columns", max(factors), *measured), leaks


def _factor(margins: Floats, lifts: Floats, targets: Flags, calibration: Calibration) -> float:
    """From 0 to 1. A column that repeats the text must not count twice."""
    if len(margins) < FEWEST_HELD_OUT:
        return 1
    logits = calibration.scale * margins, calibration.scale * lifts
    text, column = stack(np.array(logits), targets, calibration.multi_label)
    return round(min(float(column / text), 1), 2) if text else 1
