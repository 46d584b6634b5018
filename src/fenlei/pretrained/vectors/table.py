"""A vector for each term, made from the words that hold it, so that no segmenter is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Floats, places_among
from fenlei.pretrained.vectors.formats import WordTable
from fenlei.pretrained.vectors.languages import language_of
from fenlei.text.counting import count_terms
from fenlei.text.folding import Folding
from fenlei.text.terms import Batch

VERSION = 2
"""Of what this module makes; a cache of another version is made again."""

MOST_TERMS = 250_000
_MOST_WORDS = 50_000  # kept whole, to suggest keywords
_COMMON_WORDS = 20_000  # set the centre and the axes
_DAMPING = 0.3  # 0.5 would give every direction the same variance
# A term's weight rises with the log of its rarity, between these shares of running text.
_SHARES, _WEIGHTS = (2e-2, 1e-5), (0.05, 1)
_CHARACTER_WEIGHT = 0.4  # a lone character is mostly a part of some other word
_ROWS_A_STEP = 10_000


@dataclass(frozen=True)
class VectorTable:
    """Terms and words come commonest first, and their vectors are bytes, each row with a step."""

    name: str
    language: str  # empty if it has several
    hashes: Array
    order: Array  # sorts the hashes
    vectors: Array
    steps: Floats  # with the term's weight in them
    spelled: Array  # UTF-8, each term followed by a line break
    words: Array  # likewise
    word_vectors: Array

    @classmethod
    def of(cls, name: str, table: WordTable) -> Self:
        points = _points(table)
        terms = count_terms(Batch(table.words), Folding.default(), short=False)
        ranks = np.arange(len(table.words))
        frequencies = 1 / (ranks + 10) if table.ranked else np.ones(len(ranks))  # Zipf's law
        holders = csr_array(terms.counts.sign().T * (frequencies / frequencies.sum()), dtype="f4")
        shares = holders.sum(axis=1)
        kept = np.argsort(-shares, kind="stable")[:MOST_TERMS]
        holders, shares, terms = holders[kept], shares[kept], terms.select(kept)
        cells = (holders.data, table.rows[holders.indices], holders.indptr)
        holders = csr_array(cells, shape=(len(kept), len(points)))
        spellings = terms.spellings()
        weights = np.interp(-np.log(shares), -np.log(_SHARES), _WEIGHTS) / shares
        weights[[len(each) == 1 for each in spellings]] *= _CHARACTER_WEIGHT
        vectors, steps = np.empty((len(kept), points.shape[1]), np.int8), np.empty(len(kept), "f4")
        for step in _steps(len(kept)):
            vectors[step], steps[step] = _as_bytes(holders[step] @ points)
        # A pruned table gives a rare word the row of a common one, which says little of it.
        firsts = np.sort(np.unique(table.rows, return_index=True)[1]).tolist()
        owners = [place for place in firsts if table.words[place].isalpha()][:_MOST_WORDS]
        return cls(
            name,
            language_of(table.words[:_COMMON_WORDS]) or "",
            terms.hashes,
            np.argsort(terms.hashes).astype(np.int32),
            vectors,
            (steps * weights).astype(np.float32),
            _lines(spellings),
            _lines([table.words[place] for place in owners]),
            _as_bytes(points[table.rows[owners]])[0],
        )

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[1])

    def find(self, hashes: Array) -> Array:
        """Each term's place in the table, or -1."""
        return places_among(self.hashes, self.order, hashes)

    def sums(self, rows: csr_array, places: Array) -> Floats:
        """`rows` times the vectors of their terms, which have these `places`."""
        sums = np.zeros((rows.shape[0], self.dimensions), np.float32)
        known = np.flatnonzero(places >= 0)
        columns = rows[:, known].tocsc()
        for step in _steps(len(known)):
            part = columns[:, step].tocsr()
            part.data *= self.steps[places[known[step]]][part.indices]
            sums += part @ self.vectors[places[known[step]]].astype(np.float32)
        return sums

    def along(self, directions: Floats, places: Array) -> Floats:
        """The vectors at these `places` times `directions` (dimensions, columns)."""
        products = np.empty((len(places), directions.shape[1]), np.float32)
        for step in _steps(len(places), 1000):  # small enough to stay in the cache
            products[step] = self.vectors[places[step]].astype(np.float32) @ directions
        return np.asarray(products * (self.steps[places] * (places >= 0))[:, None])

    def embed(self, texts: Sequence[str]) -> Floats:
        """The sum of each text's vectors."""
        terms = count_terms(Batch(texts), Folding.default(), short=False)
        terms.counts.data[:] = 1 + np.log(terms.counts.data)
        return self.sums(terms.counts, self.find(terms.hashes))

    def spellings(self, places: Array) -> Array:
        """The lines of `spelled` at these sorted `places`."""
        chosen = np.zeros(len(self.hashes), bool)
        chosen[places] = True
        lengths = np.diff(np.flatnonzero(self.spelled == ord("\n")), prepend=-1)
        return np.asarray(self.spelled[np.repeat(chosen, lengths)])


def _points(table: WordTable) -> Floats:
    """Unit rows, without what all words share, and with the strongest directions damped."""
    common = _unit(table.vectors[table.rows[:_COMMON_WORDS]])
    centre = common.mean(axis=0)
    variances, axes = np.linalg.eigh(((common - centre).T @ (common - centre)).astype(np.float64))
    axes = (axes * (variances + 0.01 * variances.mean() + 1e-9) ** -_DAMPING).astype(np.float32)
    points = np.empty(table.vectors.shape, np.float32)
    for step in _steps(len(points)):
        rows = _unit(table.vectors[step])
        points[step] = _unit((rows - centre) @ axes) * rows.any(axis=1, keepdims=True)
    return points


def _unit(rows: Array) -> Floats:
    rows = np.nan_to_num(rows.astype(np.float32), posinf=0, neginf=0)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-20))


def _as_bytes(rows: Floats) -> tuple[Array, Floats]:
    steps = np.abs(rows).max(axis=1, initial=1e-20) / np.float32(127)
    return np.rint(rows / steps[:, None]).astype(np.int8), steps


def _lines(texts: Sequence[str]) -> Array:
    return np.frombuffer(
        "".join(f"{text}\n" for text in texts).encode("utf-8", "replace"), np.uint8
    )


def _steps(count: int, size: int = _ROWS_A_STEP) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
