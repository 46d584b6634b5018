"""People's answers that the model hasn't learned, each for its text and its near-duplicates."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fenlei.arrays import Array, Flags, State, stretches
from fenlei.model.fingerprints import CHARACTER, Fingerprints, fingerprints, joined, signs_of
from fenlei.records import key_of
from fenlei.text.folding import Folding

# These define a near-duplicate, and stored models rely on them.
_SHARED_PART, _SHARED_WEIGHT = 0.75, 32 * CHARACTER  # a reprint
_BODY_PART, _BODY_WEIGHT = 0.6, 10 * CHARACTER  # a short text, with and without a header

AUDITED = 0
"""The rank of an audit label."""

_FILTER_BITS = 20
_MOST_RECENT = 256
_TEXTS_AT_ONCE = 1000
_SAME_LETTERS, _SAME_TEXT = 2.0, 3.0  # closer than any share of clauses

_Match = tuple[float, int, int, tuple[str, ...]]  # closeness, rank and key decide; then the labels


@dataclass(frozen=True, eq=False)
class Corrections:
    """No text can be read back from the hashes, though a guess at one can be tested.

    Recent ones lie over the `earlier`, whose indexes are kept, so that one more costs little.
    """

    labels: Sequence[tuple[str, ...]]
    prints: Fingerprints
    keys: Array  # the start of each text's
    ranks: Array  # of equally close ones, the highest wins
    signs: Array | None  # models of formats 1 and 2 go by letters alone
    earlier: "Corrections | None" = None

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        labels: Sequence[tuple[str, ...]],
        ranks: Sequence[int],
        folding: Folding,
    ) -> Self:
        many = len(texts) > _TEXTS_AT_ONCE
        pieces = (texts[n : n + _TEXTS_AT_ONCE] for n in range(0, len(texts), _TEXTS_AT_ONCE))
        prints = joined([fingerprints(piece, folding, compiled=many) for piece in pieces])
        keys, signs = _starts(list(map(key_of, texts))), np.array([*map(signs_of, texts)], "u8")
        return cls(labels, prints, keys, np.array(ranks, np.int64), signs)

    def __len__(self) -> int:
        return sum(len(layer.labels) for layer in self._layers)

    @cached_property
    def categories(self) -> frozenset[str]:
        own = frozenset(name for labels in set(self.labels) for name in labels)
        return own | self.earlier.categories if self.earlier else own

    def updated(self, keys: Collection[bytes], new: "Corrections") -> "Corrections":
        """Without those of these texts, and with the `new` ones."""
        gone = _starts(keys)
        recent, earlier = (self, self.earlier) if self.earlier else (self._taken(gone[:0]), self)
        layers = [recent._taken(np.flatnonzero(~np.isin(recent.keys, gone))), new]
        if (dropped := np.isin(earlier.keys, gone)).any() or len(recent.labels) > _MOST_RECENT:
            return _merged([earlier._taken(np.flatnonzero(~dropped)), *layers])
        return replace(_merged(layers), earlier=earlier or None)

    def without_audit(self) -> "Corrections":
        return _merged([own._taken(np.flatnonzero(own.ranks != AUDITED)) for own in self._layers])

    def state(self) -> State:
        whole = _merged(list(self._layers))
        whole = whole._taken(np.lexsort((whole.keys, whole.ranks)))
        state = State({"labels": whole.labels}, whole.prints._asdict())
        if whole.signs is not None:
            state.values["audited"] = int((whole.ranks == AUDITED).sum())
            state.arrays.update(keys=whole.keys, signs=whole.signs)
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        arrays, labels = state.arrays, list(map(tuple, state.values["labels"]))
        prints = Fingerprints._make(arrays[name] for name in Fingerprints._fields)
        ranks = np.arange(1, len(labels) + 1)
        ranks[: state.values.get("audited", 0)] = AUDITED
        keys = arrays.get("keys", np.zeros(len(labels), np.uint64))
        return cls(labels, prints, keys, ranks, arrays.get("signs"))

    def answers(self, texts: Sequence[str], folding: Folding) -> dict[int, tuple[str, ...]]:
        """The labels of those texts that have a correction, by their place."""
        prints, found = fingerprints(texts, folding, compiled=True), dict[int, list[_Match]]()
        for layer in self._layers:
            for place in np.flatnonzero(layer._candidates(prints)).tolist():
                found.setdefault(place, []).extend(layer._matches(texts[place], prints, place))
        return {place: max(matches)[-1] for place, matches in found.items() if matches}

    @property
    def _layers(self) -> tuple["Corrections", ...]:
        return (self.earlier, self) if self.earlier else (self,)

    def _taken(self, places: Array) -> "Corrections":
        places = places.astype(np.int64)
        signs = None if self.signs is None else self.signs[places]
        labels, prints = [self.labels[n] for n in places.tolist()], self.prints.taken(places)
        return Corrections(labels, prints, self.keys[places], self.ranks[places], signs)

    def _candidates(self, prints: Fingerprints) -> Flags:
        """All texts that may match, and few others."""
        seen = self._filter[_slots(prints.clauses)]
        shared, total = (
            np.diff(np.append(0, weights.cumsum())[prints.starts])
            for weights in (prints.weights * seen, prints.weights)
        )
        near = shared >= np.maximum(_BODY_PART * total, _BODY_WEIGHT)
        return np.asarray(near | self._filter[_slots(prints.wholes)])

    def _matches(self, text: str, prints: Fingerprints, place: int) -> Iterator[_Match]:
        """Only a reprint, in which other words differ too, may differ in its signs."""

        def has_signs_of(own: int) -> bool:
            return self.signs is None or self.signs.item(own) == signs_of(text)

        def match(closeness: float, own: int) -> _Match:
            return closeness, self.ranks.item(own), self.keys.item(own), self.labels[own]

        same_letters = self._by_whole.get(prints.wholes.item(place), ())
        if same := list(filter(has_signs_of, same_letters)):
            key = int.from_bytes(key_of(text)[:8])
            for own in same:
                yield match(_SAME_TEXT if self.keys.item(own) == key else _SAME_LETTERS, own)
            return
        clauses, weights = prints.of(place)
        shared = self._shared(clauses, weights)
        parts = shared / np.maximum(max(weights.sum(), 1), self._totals)
        for own in np.flatnonzero((parts >= _BODY_PART) & (shared >= _BODY_WEIGHT)).tolist():
            is_reprint = parts[own] >= _SHARED_PART and shared[own] >= _SHARED_WEIGHT
            if own not in same_letters and (
                is_reprint or (_same_ending(clauses, self.prints.of(own)[0]) and has_signs_of(own))
            ):
                yield match(parts.item(own), own)

    def _shared(self, clauses: Array, weights: Array) -> Array:
        """For each correction, the weight of the clauses that it shares with a text."""
        ordered, owners, earlier = self._by_clause
        distinct, firsts, counts = np.unique(clauses, return_index=True, return_counts=True)
        starts = ordered.searchsorted(distinct)
        own, rows = stretches(starts, ordered.searchsorted(distinct, "right") - starts)
        # A repeated clause is shared as often as the text with fewer of it has it.
        worth = weights[firsts][own] * (earlier[rows] < counts[own])
        return np.bincount(owners[rows], worth, len(self.labels))

    @cached_property
    def _filter(self) -> Flags:
        seen = np.zeros(1 << _FILTER_BITS, bool)
        seen[_slots(np.append(self.prints.wholes, self.prints.clauses))] = True
        return seen

    @cached_property
    def _by_whole(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for correction, whole in enumerate(self.prints.wholes.tolist()):
            found.setdefault(whole, []).append(correction)
        return found

    @cached_property
    def _by_clause(self) -> tuple[Array, Array, Array]:
        """The sorted clauses, the correction of each, and how often that had it before."""
        order = np.argsort(self.prints.clauses, kind="stable")
        ordered, places = self.prints.clauses[order], np.arange(len(order))
        owners = self.prints.starts.searchsorted(order, "right") - 1
        is_first = np.ones(len(order), bool)
        is_first[1:] = (ordered[1:] != ordered[:-1]) | (owners[1:] != owners[:-1])
        return ordered, owners, places - np.maximum.accumulate(places * is_first)

    @cached_property
    def _totals(self) -> Array:
        return np.diff(np.append(0, self.prints.weights.cumsum())[self.prints.starts])


def _merged(layers: Sequence[Corrections]) -> Corrections:
    signs = [layer.signs for layer in layers if layer.signs is not None]
    return Corrections(
        [labels for layer in layers for labels in layer.labels],
        joined([layer.prints for layer in layers]),
        np.concatenate([layer.keys for layer in layers]),
        np.concatenate([layer.ranks for layer in layers]),
        np.concatenate(signs) if signs else None,
    )


def _starts(keys: Collection[bytes]) -> Array:
    return np.array([int.from_bytes(key[:8]) for key in keys], np.uint64)


def _slots(hashes: Array) -> Array:
    return (hashes >> np.uint64(64 - _FILTER_BITS)).view(np.int64)


def _same_ending(one: Array, other: Array) -> bool:
    """Whether one text is the other with something in front."""
    length = min(len(one), len(other))
    return np.array_equal(one[-length:], other[-length:])
