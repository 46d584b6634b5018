"""Which texts are like a given one, and which most likely belong with some that were found."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from fenlei.advice.sampling import OPENING
from fenlei.arrays import Array, Floats, places_among
from fenlei.pretrained.vectors import VectorTable
from fenlei.text.counting import TermCounts, count_terms
from fenlei.text.folding import Folding
from fenlei.text.terms import Batch
from fenlei.training.svm import unit_rows

_BY_VECTORS = 0.6  # of the likeness, where there is a table
_MOST_KNOWN = 500  # of those that belong, and again of the others
_ROWS_A_STEP = 20_000
_TELLING_TERMS = 12


class Likeness:
    """The cosine of texts' openings, by their terms and, with a `table`, by their word vectors."""

    def __init__(self, texts: Sequence[str], table: VectorTable | None) -> None:
        terms = _counted(texts)
        self._table, self._share = table, _BY_VECTORS * bool(table)
        self._hashes, self._order = terms.hashes, np.argsort(terms.hashes)
        self._idf = np.log((1 + len(texts)) / terms.frequencies()).astype(np.float32)
        self._rows = unit_rows(terms.counts, self._idf)
        if table:
            # A vector for each text would take 1 kB, so only its length is kept.
            self._places = table.find(terms.hashes)
            starts = range(0, len(texts), _ROWS_A_STEP)
            sums = (self._sums(self._rows[start : start + _ROWS_A_STEP]) for start in starts)
            self._lengths = np.concatenate([np.linalg.norm(each, axis=1) for each in sums]) + 1e-9

    def to(self, text: str) -> Floats:
        """Each text's, at most 1."""
        return self._along(*self._described([text], np.zeros(0, int)), np.ones(1, np.float32))

    def telling_terms(self, text: str) -> list[str]:
        """Folded: those of this text that count most."""
        terms = _counted([text])
        places = self._columns(terms)
        weights = terms.counts.toarray()[0] * np.append(self._idf, 0)[places]
        spellings = terms.spellings()
        known = [spellings[n] for n in np.argsort(-weights, kind="stable") if weights[n]]
        return ([each for each in known if len(each) > 1] or known)[:_TELLING_TERMS]

    def belonging(self, hints: Sequence[str], members: Array, others: Array) -> Floats:
        """A score for each text, higher if it is like the `hints` and `members`, and no `others`.

        It is kernel ridge regression. Of too many rows, the last count.
        """
        members, others = members[-_MOST_KNOWN:], others[-_MOST_KNOWN:]
        rows, vectors = self._described(hints, np.append(members, others))
        kernel = (1 - self._share) * (rows @ rows.T).toarray() + self._share * vectors @ vectors.T
        belongs = np.arange(len(kernel)) < len(hints) + len(members)
        weights = np.linalg.solve(kernel + np.eye(len(kernel)), belongs)
        return self._along(rows, vectors, weights.astype(np.float32))

    def _described(self, texts: Sequence[str], rows: Array) -> tuple[csr_array, Floats]:
        """Unit rows of terms and unit vectors: of new texts, and then of these rows."""
        terms, own = _counted(texts), self._rows[rows]
        places = self._columns(terms)
        known = np.flatnonzero(places >= 0)
        cells = (np.ones(len(known), np.float32), (known, places[known]))
        counts = terms.counts @ csr_array(cells, shape=(len(places), len(self._idf)))
        joined = csr_array(vstack([unit_rows(csr_array(counts), self._idf), own]))
        if not self._table:
            return joined, np.zeros((joined.shape[0], 0), np.float32)
        sums = self._table.sums(terms.counts, self._table.find(terms.hashes))
        sums = np.vstack([sums, self._sums(own)])
        return joined, sums / (np.linalg.norm(sums, axis=1, keepdims=True) + np.float32(1e-9))

    def _along(self, rows: csr_array, vectors: Floats, weights: Floats) -> Floats:
        """Each text's likeness to these, summed with the `weights`."""
        scores = (1 - self._share) * (self._rows @ (weights @ rows))
        if self._table:
            known, of_terms = np.flatnonzero(self._places >= 0), np.zeros_like(self._idf)
            direction = (weights @ vectors)[:, None]
            of_terms[known] = self._table.along(direction, self._places[known])[:, 0]
            scores += self._share * (self._rows @ (of_terms / self._idf)) / self._lengths
        return np.asarray(scores, np.float32)

    def _sums(self, rows: csr_array) -> Floats:
        """A table weighs its terms itself."""
        assert self._table
        used = np.flatnonzero(np.bincount(rows.indices, minlength=len(self._idf)))
        plain = csr_array(rows[:, used] @ diags_array(1 / self._idf[used]))
        return self._table.sums(plain, self._places[used])

    def _columns(self, terms: TermCounts) -> Array:
        """Each term's, or -1."""
        return places_among(self._hashes, self._order, terms.hashes)


def _counted(texts: Sequence[str]) -> TermCounts:
    terms = count_terms(Batch([text[:OPENING] for text in texts]), Folding.default(), short=False)
    terms.counts.data[:] = 1 + np.log(terms.counts.data)
    return terms
