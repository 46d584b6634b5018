"""What a model was trained on, in numbers: its decisions, and the commonest terms as hashes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from fenlei.arrays import Array, State
from fenlei.text.fold_table import CODE, HANGUL, KIND_SHIFT, LETTER
from fenlei.text.folding import Folding, encode
from fenlei.text.terms import MULTIPLIER

# These and `held_terms` define a profile's terms, and stored models rely on them.
OPENING = 200  # characters of a text
_BASE, _INVERSE = np.uint64(MULTIPLIER), np.uint64(pow(MULTIPLIER, -1, 1 << 64))

TERM_BYTES = 6
MOST_TEXTS = 10_000
_MOST_TERMS = 4096
_PIECE = 250  # texts at once, so that the arrays stay in the cache


class Spread(NamedTuple):
    """Of the guesses' confidences."""

    guesses: int = 0
    mean: float = 0.0
    variance: float = 0.0

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        if not values:
            return cls()
        return cls(len(values), round(float(np.mean(values)), 6), round(float(np.var(values)), 6))


@dataclass(frozen=True)
class Profile:
    """Of `texts`, so many `holders` have each of `terms`, and at most `floor` any other term.

    Of `decided` documents, so many were `given` each trained category, and last of all none.
    """

    texts: int
    terms: Array
    holders: Array
    floor: int
    decided: int
    given: Sequence[int]
    confidence: Spread

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        folding: Folding,
        categories: Sequence[str],
        answers: Sequence[Sequence[str]],
        confidences: Sequence[float],
    ) -> Self:
        distinct = list(dict.fromkeys(text[:OPENING] for text in texts[:MOST_TEXTS]))
        terms, holders = np.unique(held_terms(distinct, folding)[0], return_counts=True)
        counts = Counter(label for labels in answers for label in labels)
        given = [*(counts[name] for name in categories), sum(not labels for labels in answers)]
        decisions = (len(answers), given, Spread.of(confidences))
        whole = cls(len(distinct), terms, holders.astype(np.uint16), 0, *decisions)
        return whole.within(_MOST_TERMS)

    def within(self, terms: int) -> Self:
        """With so many terms at most, and never one that a single text holds."""
        ranked = np.sort(self.holders)[::-1]
        floor = max(int(ranked[terms]) if terms < len(ranked) else 0, self.floor, 1)
        kept = self.holders > floor
        return replace(self, terms=self.terms[kept], holders=self.holders[kept], floor=floor)

    def holders_of(self, terms: Array) -> Array:
        """At the most."""
        places = self.terms.searchsorted(terms)
        known = np.append(self.terms, 0)[places] == terms
        return np.where(known, np.append(self.holders, self.floor)[places], self.floor)

    def state(self) -> State:
        values = vars(self).copy()
        return State(values, {name: values.pop(name) for name in ("terms", "holders")})

    @classmethod
    def from_state(cls, state: State) -> Self:
        values: dict[str, Any] = state.values | state.arrays
        values["confidence"] = Spread(*values["confidence"])
        return cls(**values)


def held_terms(texts: Sequence[str], folding: Folding) -> tuple[Array, Array]:
    """Each text's distinct terms as 32-bit hashes, and the place of the text for each.

    A term is a word without digits or, in Chinese, Japanese and Korean, a pair of characters.
    """
    pieces: list[Array] = [np.zeros(0, np.uint64)]
    for first in range(0, len(texts), _PIECE):
        piece = texts[first : first + _PIECE]
        hashes, places = _terms(folding.tables.entries[encode(" ".join(["", *piece, ""]))])
        owners = np.cumsum([len(text) + 1 for text in piece]).searchsorted(places) + first
        cells = np.sort(hashes >> np.uint64(32) << np.uint64(32) | owners.astype(np.uint64))
        pieces += [cells[:1], cells[1:][cells[1:] != cells[:-1]]]
    cells = np.concatenate(pieces)
    return (cells >> np.uint64(32)).astype(np.uint32), cells.astype(np.uint32)


def _terms(entries: Array) -> tuple[Array, Array]:
    """The hashes, and where each term starts. A word's is the sum of letter × base ** place."""
    kinds, codes = entries >> KIND_SHIFT, (entries & CODE).astype(np.uint64)
    pairs = np.flatnonzero((kinds[:-1] >= HANGUL) & (kinds[1:] >= HANGUL))
    of_pairs = codes[pairs] << np.uint64(21) | codes[pairs + 1]
    places = np.flatnonzero(kinds == LETTER)
    firsts, letters = np.flatnonzero(np.diff(places, prepend=-1) > 1), codes[places]
    powers, inverses = (np.full(len(places), base).cumprod() for base in (_BASE, _INVERSE))
    of_words = np.add.reduceat(letters * powers, firsts) * inverses[firsts]
    plain = np.minimum.reduceat(letters, firsts) > ord("9")
    hashes = np.append(of_pairs, of_words[plain]) * _BASE
    return (hashes ^ hashes >> np.uint64(32)) * _BASE, np.append(pairs, places[firsts[plain]])
