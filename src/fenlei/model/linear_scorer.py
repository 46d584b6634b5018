"""The default method inside a model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from fenlei.arrays import Array, Flags, Floats, State
from fenlei.model.scorer import Evidence, Scored
from fenlei.records import Span, TermShare
from fenlei.text.folding import Folding
from fenlei.text.keywords import Keywords
from fenlei.text.scanning import scan
from fenlei.text.terms import FIELDS, TF_WEIGHTS, Batch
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
        sums, norms, lengths, hits = scan(batch, keywords, self.weights)
        known = norms > 0
        margins: Floats = np.divide(sums, np.where(known, norms, 1)[:, None])
        margins += self.biases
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
        document = [self.folding.fold_with_offsets(field) for field in fields]
        texts = [folded.text for folded in document]
        starts, ends = document[0].starts.tolist(), document[0].ends.tolist()
        shares = self.weights.shares(document)
        # By spelling, so that the pieces of a word count as that word.
        totals: dict[tuple[int, str], float] = defaultdict(float)
        offsets: dict[tuple[int, str], set[Span]] = defaultdict(set)
        for places, share in zip(shares.places, shares.rows[:, column].tolist(), strict=True):
            for field, start, end in places:
                spelled = (field, texts[field][start:end])
                totals[spelled] += share / len(places) / shares.norm
                if not field:
                    offsets[spelled].add((starts[start], ends[end - 1]))
        terms = [
            TermShare(term, total, tuple(sorted(offsets[field, term])), FIELDS[field])
            for (field, term), total in totals.items()
        ]
        return Evidence(float(self.biases[column]), terms)

    def state(self) -> State:
        own = State(arrays={"biases": self.biases, "spelled": self.spelled})
        return own.add("weights", self.weights.state())

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self:
        weights = TermWeights.from_state(state.part("weights"))
        return cls(folding, weights, state.arrays["biases"], state.arrays["spelled"])
