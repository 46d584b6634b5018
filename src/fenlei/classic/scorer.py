"""A classic method inside a model: texts to a table of features, and that to margins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from fenlei.arrays import State
from fenlei.classic.features.matrix import Features
from fenlei.classic.methods import method_named
from fenlei.classic.methods.balanced import BalancedSvm
from fenlei.classic.methods.base import Method
from fenlei.model.scorer import Evidence, Scored
from fenlei.records import TermShare
from fenlei.text.folding import Folding
from fenlei.text.keywords import Keywords
from fenlei.text.scanning import scan
from fenlei.text.terms import Batch


def method_class(name: str) -> type[Method[Any]]:
    """Stored models and experiments also know `balanced-svm` as `linear`."""
    return BalancedSvm if name in ("balanced-svm", "linear") else method_named(name)


@dataclass(frozen=True)
class MatrixScorer:
    """It reads a document's content alone: a page's headings and address are no evidence here."""

    kind: ClassVar[str] = "matrix"

    name: str
    features: Features
    method: Method[Any]
    ids: Sequence[str] = ()  # of the training rows, for a method that names its neighbours

    @property
    def width(self) -> int:
        return len(self.method.constant)

    def score(self, batch: Batch, keywords: Keywords) -> Scored:
        texts = batch.strings[:: batch.fields]
        rows = self.features.rows(texts)
        lengths, hits = np.zeros(len(texts), np.int64), np.zeros((0, 3), np.int64)
        if keywords.folded:
            _, _, lengths, hits = scan(Batch(texts), keywords)
        terms = np.diff(rows.indptr)
        return Scored(self.method.margins(rows), terms > 0, lengths, hits, lambda: terms == 1)

    def explain(self, fields: Sequence[str], column: int) -> Evidence:
        row, places = self.features.rows(fields[:1]), self.features.locate(fields[0])
        found = self.method.explain(row, column)
        terms = [
            TermShare(self.features.terms[feature], share, tuple(places.get(feature, ())))
            for feature, share in zip(found.features.tolist(), found.shares.tolist(), strict=True)
        ]
        neighbours = tuple(self.ids[example] for example in found.neighbours)
        return Evidence(found.bias, terms, neighbours)

    def state(self) -> State:
        own = State({"name": self.name, "ids": list(self.ids)})
        return own.add("features", self.features.state()).add("method", self.method.state())

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self:
        name = state.values["name"]
        return cls(
            name,
            Features.from_state(state.part("features")),
            method_class(name).from_state(state.part("method")),
            state.values["ids"],
        )
