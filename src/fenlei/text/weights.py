"""A vocabulary with a row of weights for each term."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from fenlei.arrays import Array, Floats, State, places_among
from fenlei.text.compiling import worth_compiling
from fenlei.text.kernels import fill_slots
from fenlei.text.places import Places, fill_shares
from fenlei.text.terms import TF_WEIGHTS
from fenlei.text.weight_tables import WeightTables, empty_slots, laid_out


@dataclass(frozen=True)
class TermWeights:
    """Terms, most frequent first. The first have `dense` rows and the rest sparse ones.

    A term met tf times has the value (1 + ln tf) × its scale, which goes into the document's norm,
    and adds (1 + ln tf) × its step × its row of integers to the document's sums.
    A model for `short` texts also has word pairs and pieces of words among its terms.
    """

    hashes: Array
    scales: Floats
    steps: Floats
    dense: Array
    row_starts: Array
    columns: Array
    sparse: Array
    short: bool

    @classmethod
    def empty(cls, width: int) -> Self:
        """No terms, and so many columns."""
        hashes, scales = np.zeros(0, np.uint64), np.zeros(0, np.float32)
        columns, sparse = np.zeros(0, np.uint16), np.zeros(0, np.int16)
        dense, row_starts = np.zeros((0, width), np.int16), np.zeros(1, np.int64)
        return cls(hashes, scales, scales, dense, row_starts, columns, sparse, False)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state.arrays, short=state.values["short"])

    def state(self) -> State:
        arrays = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "short"}
        return State({"short": self.short}, arrays)

    @property
    def width(self) -> int:
        return int(self.dense.shape[1])

    def rows(self, ids: Array) -> Floats:
        """The integer rows of these terms."""
        rows = np.zeros((len(ids), self.width), np.float32)
        is_dense = ids < len(self.dense)
        rows[is_dense] = self.dense[ids[is_dense]]
        for index in np.flatnonzero(~is_dense):
            start, end = self.row_starts[ids[index] - len(self.dense) :][:2]
            rows[index, self.columns[start:end]] = self.sparse[start:end]
        return rows

    def summed(self, ids: Array, counts: Array) -> tuple[Floats, float]:
        """A document's sums and its norm, from its distinct terms in the order met.

        The rows are added in the kernel's order, sparse first, so that the two round alike.
        """
        weights = TF_WEIGHTS.take(counts, mode="clip")
        squares = np.append(0, (weights * self.scales[ids]).astype(np.float64) ** 2)
        rows = (weights * self.steps[ids])[:, None] * self.rows(ids)
        rows = np.vstack(
            [np.zeros(self.width, "f4"), rows[np.argsort(ids < len(self.dense), stable=True)]]
        )
        return rows.cumsum(axis=0)[-1], float(np.sqrt(squares.cumsum()[-1]))

    def place_shares(self, places: Places, columns: Array, norms: Floats) -> Array:
        """What each place adds to the margin of its document's column."""
        bounds = places.bounds[:: (len(places.bounds) - 1) // len(columns)].copy()
        if worth_compiling(0):
            shares = np.empty(len(places.terms))
            fill_shares(self.tables, places, bounds, columns, norms, shares)
            return shares
        own = np.repeat(np.arange(len(columns)), np.diff(bounds))
        ids, rows = np.unique(places.terms, return_inverse=True)
        cells = self.rows(ids)[rows, columns[own]].astype(np.float64)
        return np.asarray(cells * places.factors * (1 / norms[own].astype(np.float64)))

    def ids(self, hashes: Array) -> Array:
        """-1 for an unknown term."""
        return places_among(self.hashes, self._hash_order, hashes)

    @cached_property
    def _hash_order(self) -> Array:
        return np.argsort(self.hashes)

    @cached_property
    def tables(self) -> WeightTables:
        slots, shift = empty_slots(len(self.hashes))
        fill_slots(slots, shift, self.hashes.copy())
        scales = np.zeros((len(self.hashes) + 1, 2), np.float32)
        scales[1:, 0], scales[1:, 1] = self.scales, self.steps
        return WeightTables(
            slots,
            shift,
            scales,
            *laid_out(self.dense),
            len(self.dense),
            self.width,
            self.row_starts.copy(),
            self.columns.copy(),
            self.sparse.copy(),
            self.short,
        )
