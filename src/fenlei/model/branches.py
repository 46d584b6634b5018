"""A model's tree: the probabilities of inner categories, falling back to them, and paths."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.records import Decision
from fenlei.tree import Tree

_FINEST = 1e-6  # probabilities are rounded to this


class Binding(NamedTuple):
    """A `=>` rule that names an inner category, and the columns under that."""

    rule: int
    columns: list[int]


class Branches:
    """The tree over a model's columns. Columns may share a name, or have an inner category's."""

    def __init__(self, tree: Tree, names: Sequence[str], multi_label: bool) -> None:
        self.tree, self._multi_label = tree, multi_label
        under: dict[str, list[int]] = {}
        for column, name in enumerate(names):
            for above in filter(tree.children.__contains__, tree.path(name)):
                under.setdefault(above, []).append(column)
        self._inner = sorted(under)
        self.places = {name: place for place, name in enumerate(self._inner)}
        self._columns = np.array([column for name in self._inner for column in under[name]], int)
        self.has_inner_columns = not under.keys().isdisjoint(names)
        self._starts = np.cumsum([0, *(len(under[name]) for name in self._inner)])[:-1]

    def probabilities(self, of_columns: Floats) -> Array:
        """Of the inner categories: that any column under one is true."""
        if not self._inner:
            return np.zeros((len(of_columns), 0))
        under = of_columns[:, self._columns].astype(np.float64)
        if self._multi_label:
            found = 1 - np.multiply.reduceat(1 - under, self._starts, axis=1)
        else:
            found = np.add.reduceat(under, self._starts, axis=1)
        return np.asarray(found.clip(0, 1).round(6))

    def fall_back(self, decision: Decision, of_inner: Sequence[float], least: float) -> bool:
        """Give each label under `least` the deepest category that reaches it, if all have one.

        A single label may go to another branch, where many leaves add up to more than its own.
        """
        scores = decision.scores
        labels = []
        for label in decision.labels:
            if scores[label] < least:
                above = self.tree.path(label) if self._multi_label else self._inner
                sure = [name for name in above if self._score(name, of_inner) >= least]
                if not sure:
                    return False
                label = max(sure, key=lambda n: (len(self.tree.path(n)), self._score(n, of_inner)))
                scores = {**scores, label: self._score(label, of_inner)}
            labels.append(label)
        decision.labels = sorted(self.tree.deepest(labels), key=lambda name: -scores[name])
        decision.scores = {name: scores[name] for name in [*decision.labels, *decision.scores]}
        decision.confidence = scores[decision.labels[-1]]
        return True

    def fall_backs(self, decision: Decision, of_inner: Sequence[float]) -> Iterator[Decision]:
        """The answers that it gives way to in turn, as more is asked of them."""
        higher = decision
        while True:
            least, higher = higher.confidence + _FINEST / 2, replace(decision)
            if not self.fall_back(higher, of_inner, least):
                return
            yield higher

    def add_paths(self, decision: Decision, of_inner: Sequence[float]) -> None:
        """A correction makes all on its paths certain."""
        decision.paths = [list(self.tree.path(label)) for label in decision.labels]
        certain = decision.source == "correction"
        if self.has_inner_columns and not certain:  # until an edit of the tree is trained
            scores = {n: max(p, self._score(n, of_inner)) for n, p in decision.scores.items()}
            order = sorted(scores, key=lambda name: (name not in decision.labels, -scores[name]))
            decision.scores = {name: scores[name] for name in order}
        decision.parent_scores = {
            name: 1.0 if certain else self._score(name, of_inner)
            for path in decision.paths
            for name in path[:-1]
        }

    def _score(self, name: str, of_inner: Sequence[float]) -> float:
        return of_inner[self.places[name]] if name in self.places else 0.0


def bind(
    bindings: Sequence[Binding],
    fired: Sequence[Array],
    margins: Floats,
    forced: Flags,
    forbidden: Flags,
    multi_label: bool,
) -> Flags:
    """Hold the documents on which each binding's rule `fired` to its columns, and flag them.

    With several labels, the best of them is forced unless one is already. With one, all others
    are forbidden; where rules leave nothing, the best that any allows is both, as in any conflict.
    """
    allowed = np.zeros_like(forced)
    for binding, documents in zip(bindings, fired, strict=True):
        under = np.isin(np.arange(forced.shape[1]), binding.columns)
        allowed[documents] |= under
        if multi_label:
            rows = documents[~(forced[documents] & under).any(axis=1)]
            forced[rows, _best(margins[rows], under, forbidden[rows])] = True
        else:
            forbidden[documents] |= ~under
    rows = np.flatnonzero(allowed.any(axis=1) & forbidden.all(axis=1) & ~forced.any(axis=1))
    forced[rows, _best(margins[rows], allowed[rows], forbidden[rows])] = True
    return np.asarray(allowed.any(axis=1))


def _best(margins: Floats, among: Flags, forbidden: Flags) -> Array:
    return np.asarray(np.where(among, margins - 1e3 * forbidden, -np.inf).argmax(axis=1))
