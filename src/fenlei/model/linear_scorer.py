"""The default method inside a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import ClassVar, Self

import numpy as np

from fenlei.arrays import Array, Flags, Floats, State
from fenlei.model.listing import list_terms
from fenlei.model.scorer import Evidence, Scored
from fenlei.records import TermShare
from fenlei.text.folding import Folding
from fenlei.text.keywords import Keywords
from fenlei.text.phrases import Spans
from fenlei.text.scanning import Scan, Traced, scan, scan_traced
from fenlei.text.terms import TF_WEIGHTS, Batch
from fenlei.text.weights import TermWeights


@dataclass(frozen=True)
class LinearScorer:
    """A margin is the sum of a document's weight rows over its norm, plus a bias."""

    kind: ClassVar[str] = "linear"

    folding: Folding
    weights: TermWeights
    biases: Floats
    spelled: Array  # UTF-8, a line for each term; see `spellings`

    @property
    def width(self) -> int:
        return len(self.biases)

    def spellings(self) -> list[str]:
        """Each term as folded text; one from another field than the text is `title:word`."""
        return self.spelled.tobytes().decode().split("\n")[: len(self.weights.hashes)]

    def score(self, batch: Batch, keywords: Keywords) -> Scored:
        return self.scored(scan(batch, keywords, self.weights, self.biases))

    def traced(self, batch: Batch, keywords: Keywords) -> Traced:
        return scan_traced(batch, keywords, self.weights, self.biases)

    def scored(self, found: Scan) -> Scored:
        margins, norms, lengths, hits = found
        known = norms.astype(bool)
        return Scored(margins, known, lengths, hits, lambda: self._is_one_value(norms))

    def _is_one_value(self, norms: Floats) -> Flags:
        """The norm of a document with one known term is that term's value."""
        values = self._values
        return np.asarray(values[values.searchsorted(norms)] == norms)

    @cached_property
    def _values(self) -> Floats:
        """Sorted, for terms met up to three times, and then infinity."""
        values = np.outer(np.unique(self.weights.scales), TF_WEIGHTS[1:4])
        return np.append(np.unique(values), np.float32(np.inf))

    def explain(self, fields: Sequence[str], column: int) -> Evidence:
        traced = self.traced(Batch(fields, len(fields)), self._no_keywords)
        terms = list_terms(
            traced.packed, traced.characters, self.places(traced, np.array([column]))
        )
        return Evidence(float(self.biases[column]), list(starmap(TermShare, terms.of(0))))

    def places(self, traced: Traced, columns: Array) -> Spans:
        """With what each adds to the margin of its document's column."""
        places = traced.places
        shares = self.weights.place_shares(places, columns, traced.scan.norms)
        return Spans(places.firsts, places.lasts, shares, places.bounds)

    @cached_property
    def _no_keywords(self) -> Keywords:
        return Keywords([], self.folding)

    def state(self) -> State:
        own = State(arrays={"biases": self.biases, "spelled": self.spelled})
        return own.add("weights", self.weights.state())

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self:
        weights = TermWeights.from_state(state.part("weights"))
        return cls(folding, weights, state.arrays["biases"], state.arrays["spelled"])
