"""The rules that fire on documents, and the places of their keywords."""

from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array, stretches
from fenlei.records import Span
from fenlei.rules.firing import fire
from fenlei.rules.ruleset import RuleSet
from fenlei.text.folding import Folded
from fenlei.text.places import Characters
from fenlei.text.terms import Packed


class KeywordSpans(NamedTuple):
    """In `Packed.codes`. Each document and rule has so many, from the first, in order."""

    starts: Array
    ends: Array
    firsts: Array
    sizes: Array

    def of(self, cell: int, begin: int) -> tuple[Span, ...]:
        """Counted from where its document does `begin`."""
        own = range(first := self.firsts.item(cell), first + self.sizes.item(cell))
        return tuple([(self.starts.item(n) - begin, self.ends.item(n) - begin) for n in own])


def fired_rules(rules: RuleSet, hits: Array) -> tuple[Array, Array]:
    """For a scan's `hits`, pairs of a document and a rule's number, in order."""
    documents, numbers, _ = fire(rules.programs, hits)
    return np.divmod(np.sort(documents * (count := len(rules.texts)) + numbers), count)


def keyword_spans(
    rules: RuleSet, hits: Array, wanted: tuple[Array, Array], characters: Characters, packed: Packed
) -> KeywordSpans:
    """For the `wanted` documents and rules, where the keywords stand that help each."""
    documents, keywords, _ = hits[hits[:, 1] < len(rules.keywords.folded)].T
    bounds, count = rules.programs.helped_starts, len(rules.texts)
    own, places = stretches(bounds[keywords], np.diff(bounds)[keywords])
    keys, cells = (
        documents[own] * count + rules.programs.helped[places],
        wanted[0] * count + wanted[1],
    )
    own, keys = own[needed := np.isin(keys, cells)], keys[needed]
    strings, edges = documents[own] * packed.fields, characters.bounds
    searches = np.column_stack([keywords[own], edges[strings], edges[strings + 1] - 1])
    found = rules.keywords.true_spans(Folded(*characters[:3]), searches)
    found[0] = keys[found[0]]
    found = found[:, np.lexsort(found[::-1])]
    keys, starts, ends = found[:, np.diff(found, prepend=-1).any(axis=0)]
    firsts = keys.searchsorted(cells)
    return KeywordSpans(starts, ends, firsts, keys.searchsorted(cells, "right") - firsts)
