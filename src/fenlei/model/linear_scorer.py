"""The default method inside a model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from typing import ClassVar, Self

import numpy as np

from fenlei.arrays import Array, Flags, Floats, State
from fenlei.model.scorer import Evidence, Scored
from fenlei.records import Span, TermShare
from fenlei.text.fold_table import CODE
from fenlei.text.folding import Folding, decode
from fenlei.text.keywords import Keywords
from fenlei.text.places import Characters, Places, locate
from fenlei.text.scanning import scan
from fenlei.text.terms import FIELDS, TF_WEIGHTS, Batch, Packed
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
        (packed,) = Batch(fields, len(fields)).packed()
        located = locate(packed, self.folding, self.weights, np.array([column]))
        return Evidence(float(self.biases[column]), term_shares(packed, *located, 0))

    def state(self) -> State:
        own = State(arrays={"biases": self.biases, "spelled": self.spelled})
        return own.add("weights", self.weights.state())

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self:
        weights = TermWeights.from_state(state.part("weights"))
        return cls(folding, weights, state.arrays["biases"], state.arrays["spelled"])


def term_shares(
    packed: Packed, characters: Characters, places: Places, index: int
) -> list[TermShare]:
    """One document's terms. By spelling, so that the pieces of a word count as that word."""
    edges = characters.bounds[index * packed.fields :][: packed.fields + 1].tolist()
    text = decode(characters.entries[edges[0] : edges[-1]] & CODE)
    firsts, lasts, shares = (side[slice(*places.bounds[index : index + 2])] for side in places[:3])
    begin, found = packed.bounds[index * packed.fields], []
    for field, start, end in zip(FIELDS, edges, edges[1:], strict=False):
        own = (firsts >= start) & (firsts < end)
        # The pieces of a word have its span.
        spans, which = np.unique((firsts[own] << 32 | lasts[own]), return_inverse=True)
        heads, tails = spans >> 32, spans & 0xFFFFFFFF
        cuts = map(slice, (heads - edges[0]).tolist(), (tails + 1 - edges[0]).tolist())
        spellings, numbers = (
            list(map(text.__getitem__, cuts)),
            defaultdict[str, int](count().__next__),
        )
        terms = np.fromiter(map(numbers.__getitem__, spellings), np.intp, len(spellings))
        totals = np.bincount(terms[which], shares[own]).tolist()
        offsets: Iterable[tuple[Span, ...]] = repeat(())
        if field == FIELDS[0]:
            offsets = _grouped(
                terms, characters.starts[heads] - begin, characters.ends[tails] - begin
            )
        found += list(map(TermShare, numbers, totals, offsets, repeat(field)))
    return found


def _grouped(terms: Array, starts: Array, ends: Array) -> list[tuple[Span, ...]]:
    """Each term's distinct spans. One character may fold to the same term twice."""
    order = np.argsort(terms, kind="stable")
    rows = np.stack([terms, starts, ends])[:, order]
    terms, starts, ends = rows[:, np.diff(rows, prepend=-1).any(axis=0)]
    spans = tuple(zip(starts.tolist(), ends.tolist(), strict=True))
    cuts = [0, *np.bincount(terms).cumsum().tolist()]
    return list(map(spans.__getitem__, map(slice, cuts, cuts[1:])))
