"""The default method inside a model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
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
        return Evidence(float(self.biases[column]), term_shares(packed, *located)[0])

    def state(self) -> State:
        own = State(arrays={"biases": self.biases, "spelled": self.spelled})
        return own.add("weights", self.weights.state())

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self:
        weights = TermWeights.from_state(state.part("weights"))
        return cls(folding, weights, state.arrays["biases"], state.arrays["spelled"])


def term_shares(packed: Packed, characters: Characters, places: Places) -> list[list[TermShare]]:
    """Each document's terms. By spelling, so that the pieces of a word count as that word."""
    # The pieces of a word have its span.
    spans, which = np.unique(places.firsts << 32 | places.lasts, return_inverse=True)
    heads, tails = spans >> 32, spans & 0xFFFFFFFF
    text, strings = (
        decode(characters.entries & CODE),
        characters.bounds.searchsorted(heads, "right") - 1,
    )
    spellings = list(map(text.__getitem__, map(slice, heads.tolist(), (tails + 1).tolist())))
    numbers = defaultdict[str, int](count().__next__)
    spelled = np.fromiter(map(numbers.__getitem__, spellings), np.int64, len(spellings))
    # A term is known by the first of its spans.
    _, firsts, own = np.unique(strings << 32 | spelled, return_index=True, return_inverse=True)
    firsts, terms = np.sort(firsts), firsts.argsort().argsort()[own]
    in_text, begins = strings % packed.fields == 0, packed.bounds[strings]
    offsets = (terms, characters.starts[heads] - begins, characters.ends[tails] - begins)
    found = list(
        map(
            TermShare,
            map(spellings.__getitem__, firsts.tolist()),
            np.bincount(terms[which], places.shares).tolist(),
            _grouped(np.stack(offsets)[:, in_text], len(firsts)),
            np.array(FIELDS, object)[strings[firsts] % packed.fields].tolist(),
        )
    )
    cuts = strings[firsts].searchsorted(np.arange(0, len(packed.bounds), packed.fields)).tolist()
    return list(map(found.__getitem__, map(slice, cuts, cuts[1:])))


def _grouped(rows: Array, size: int) -> list[tuple[Span, ...]]:
    """Of rows of terms, starts and ends, each term's distinct spans.

    One character may fold to the same term twice.
    """
    rows = rows[:, np.argsort(rows[0], kind="stable")]
    terms, starts, ends = rows[:, np.diff(rows, prepend=-1).any(axis=0)]
    spans = tuple(zip(starts.tolist(), ends.tolist(), strict=True))
    cuts = terms.searchsorted(np.arange(size + 1)).tolist()
    return list(map(spans.__getitem__, map(slice, cuts, cuts[1:])))
