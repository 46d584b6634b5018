"""From terms, which may be pieces of words, to the words and phrases that a person reads.

A term's share goes to the words at its two ends. Words join into a phrase where the term between
them is much of what they add. Python runs these kernels as they are for a few documents.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array
from fenlei.text.compiling import kernel, when_worthwhile
from fenlei.text.fold_table import CODE, KIND_SHIFT, LETTER, SIGN, SYMBOL, UNSPACED
from fenlei.text.kernels import i64
from fenlei.text.lexicon import LONGEST_WORD, cut_words, prefetch_words, word_costs
from fenlei.text.places import Characters
from fenlei.text.terms import MULTIPLIER
from fenlei.text.words import STOP_WORDS

MOST_FOR, MOST_AGAINST = 6, 3
_NOTEWORTHY = 0.05  # a phrase under this fraction of the strongest one's share is noise to a reader
_VISIBLE = 0.005  # in two decimal places
_BINDING = 0.5  # of the share of the stronger word
_HAN, _HIRAGANA, _KATAKANA = 16, 17, 18  # scripts, beside the kinds of the fold table
_WITHIN_WORDS, _PARTICLE, _LAST = 1, 2, 0xFFFF
_ROLES = np.zeros(_LAST + 1, np.uint8)
_ROLES[list(map(ord, "'’-.&_"))] = _WITHIN_WORDS
_ROLES[[ord(word) for word in STOP_WORDS if len(word) == 1 and not word.isascii()]] = _PARTICLE
_MULTIPLIER = u64(MULTIPLIER)
_COST = 3  # of a character to Python here, against its cost to the reference of the scan


class Spans(NamedTuple):
    """Stretches of `Characters`, with their shares. `bounds` part them by string."""

    firsts: Array
    lasts: Array
    shares: Array
    bounds: Array

    @classmethod
    def room(cls, size: int, strings: int) -> Self:
        firsts, lasts = np.empty((2, size), np.int32)
        return cls(firsts, lasts, np.empty(size), np.zeros(strings + 1, np.int64))


class _Words(NamedTuple):
    """Room for one string's. They count from 1, and 0 takes what comes before the first."""

    firsts: Array
    lasts: Array
    shares: Array
    links: Array  # the share of the terms that reach into each from the one before
    owners: Array  # each character's word, or the last one before it
    ways: Array


def find_phrases(characters: Characters, terms: Spans) -> Spans:
    """Each time that one with a share is met, in order."""
    entries, bounds = characters.entries, characters.bounds
    size, found = (
        int(np.diff(bounds).max()) + LONGEST_WORD,
        Spans.room(len(entries), len(bounds) - 1),
    )
    (firsts, lasts, owners), (shares, links) = np.empty((3, size), np.int32), np.empty((2, size))
    room = _Words(firsts, lasts, shares, links, owners, np.empty(size, np.int64))
    costs = word_costs() if entries.max() >> KIND_SHIFT == UNSPACED else np.zeros(0, np.uint16)
    when_worthwhile(_find_phrases, _COST * len(entries))(entries, bounds, terms, costs, room, found)
    return Spans._make([*(own[: found.bounds[-1]] for own in found[:-1]), found.bounds])


def by_spelling(entries: Array, spans: Spans, groups: Array) -> tuple[Array, Array]:
    """For each span, the first in its group that is spelled as it is. That has the shares of all.

    `groups` are bounds among the spans.
    """
    size, shares = int(np.diff(groups).max()), spans.shares.copy()
    numbers, room = np.empty(len(shares), np.int32), np.empty(4 * size + 4, np.int32)
    merge, hashes = when_worthwhile(_merge, len(shares)), np.empty(size, u64)
    merge(
        entries, spans._replace(shares=shares), np.ascontiguousarray(groups), numbers, room, hashes
    )
    return numbers, shares


def strongest(shares: Array, bounds: Array) -> tuple[Array, Array]:
    """Of each document's shares, those to show, and the bounds among these.

    First come those for the category and then those against it, each the strongest first.
    """
    shown = np.empty((MOST_FOR + MOST_AGAINST) * len(bounds), np.int64)
    cuts = np.zeros(len(bounds), np.int64)
    when_worthwhile(_choose, len(shares))(shares, np.ascontiguousarray(bounds), shown, cuts)
    return shown[: cuts[-1]], cuts


@kernel
def _script(entry: int) -> int:
    """A word has one script. What makes no word is under `LETTER`."""
    kind, code = i64(entry >> KIND_SHIFT), entry & CODE
    if kind == UNSPACED and code >= 0x3005:
        return _HIRAGANA + (code >= 0x30A0) if 0x3040 <= code < 0x3400 else _HAN
    return SYMBOL if kind < LETTER and entry & SIGN else int(kind)


@kernel
def _role(entry: int) -> int:
    return int(_ROLES[u64(min(entry & CODE, _LAST))])


@kernel
def _run_end(entries: Array, at: int, script: int) -> int:
    at += 1
    while script == LETTER:
        while entries[u64(at)] >> KIND_SHIFT == LETTER:
            at += 1
        if _role(entries[u64(at)]) != _WITHIN_WORDS or entries[u64(at + 1)] >> KIND_SHIFT != LETTER:
            return at
        at += 2
    while script > SYMBOL and _script(entries[u64(at)]) == script:
        at += 1
    return at


@kernel
def _find_words(entries: Array, start: int, end: int, costs: Array, words: _Words) -> int:
    """Gives their number."""
    count, at, before, fetched = 0, start, 0, start
    while at < end:
        script = _script(entries[u64(at)])
        stop = _run_end(entries, at, script)
        # In Japanese, a run of one script is nearer to a word.
        chinese = script == _HAN and max(before, _script(entries[u64(stop)])) <= _HAN
        first = at
        if chinese:
            fetched = prefetch_words(costs, entries, max(fetched, at), stop)
            cut_words(costs, entries, at, stop, words.ways)
            # As in A股 and K线.
            lone = before == LETTER and words.firsts[count] == at - 1
            if lone and ord("a") <= entries[at - 1] & CODE <= ord("z"):
                count, first = count - 1, at - 1
        run = at
        while at < stop and script >= LETTER:
            last = at + (words.ways[u64(at - run)] & 7) - 1 if chinese else stop - 1
            count += 1
            words.firsts[u64(count)], words.lasts[u64(count)] = first, last
            words.shares[u64(count)] = words.links[u64(count)] = 0.0
            first = at = last + 1
        at, before = stop, script
    return count


@kernel
def _weigh_words(
    terms: Spans, string: int, start: int, end: int, count: int, words: _Words
) -> None:
    word, words.shares[0], words.links[0] = 0, 0.0, 0.0
    for at in range(u64(end - start + 1)):
        words.owners[at] = 0
    for own in range(1, count + 1):
        words.owners[u64(words.firsts[u64(own)] - start)] = 1
    for at in range(u64(end - start + 1)):
        words.owners[at] = word = word + words.owners[at]
    for place in range(u64(terms.bounds[string]), u64(terms.bounds[string + 1])):
        left = u64(words.owners[u64(terms.firsts[place] - start)])
        right, share = u64(words.owners[u64(terms.lasts[place] - start)]), terms.shares[place]
        words.shares[left] += share / 2
        words.shares[right] += share / 2
        words.links[right] += share * (right == left + u64(1))


@kernel
def _binds(entries: Array, words: _Words, word: int) -> bool:
    """Whether it joins the word before it."""
    own, other = u64(word), u64(word - 1)
    link, left, right = words.links[own], words.shares[other], words.shares[own]
    # A lone character is mostly a piece of a word that the list doesn't have.
    lone_left = words.firsts[other] == words.lasts[other]
    lone_right = words.firsts[own] == words.lasts[own]
    weaker, stronger = min(abs(left), abs(right)), max(abs(left), abs(right))
    needed = _BINDING * (weaker if lone_left | lone_right else stronger)
    if not ((link * left > 0) & (link * right > 0) & (abs(link) >= needed)):
        return False
    return bool(
        words.firsts[own] - words.lasts[other] <= 2  # at most a space between
        and not (lone_left and _role(entries[words.firsts[other]]) == _PARTICLE)
        and not (lone_right and _role(entries[words.firsts[own]]) == _PARTICLE)
    )


@kernel
def _find_phrases(
    entries: Array, bounds: Array, terms: Spans, costs: Array, words: _Words, found: Spans
) -> None:
    count = 0
    for string in range(len(bounds) - 1):
        start, end = bounds[string], bounds[string + 1] - 1
        size = _find_words(entries, start, end, costs, words)
        _weigh_words(terms, string, start, end, size, words)
        for word in range(1, size + 1):
            share = words.shares[u64(word)]
            if word > 1 and words.links[u64(word)] and _binds(entries, words, word):
                count -= 1
                share += found.shares[u64(count)]
            else:
                found.firsts[u64(count)] = words.firsts[u64(word)]
            found.lasts[u64(count)], found.shares[u64(count)] = words.lasts[u64(word)], share
            count += share != 0
        found.bounds[string + 1] = count


@kernel
def _merge(
    entries: Array, spans: Spans, groups: Array, numbers: Array, slots: Array, hashes: Array
) -> None:
    for group in range(len(groups) - 1):
        first, end, size = groups[group], groups[group + 1], 4
        while size < 2 * (end - first):
            size *= 2
        for slot in range(size):
            slots[slot] = -1
        for span in range(first, end):
            value = u64(0)
            for at in range(u64(spans.firsts[u64(span)]), u64(spans.lasts[u64(span)] + 1)):
                value = (value ^ u64(entries[at])) * _MULTIPLIER
            slot, hashes[u64(span - first)] = i64(value >> u64(40)) & size - 1, value
            while slots[u64(slot)] >= 0 and hashes[u64(slots[u64(slot)])] != value:
                slot = slot + 1 & size - 1
            own = span - first if slots[u64(slot)] < 0 else slots[u64(slot)]
            slots[u64(slot)], numbers[u64(span)] = own, first + own
            share, spans.shares[u64(span)] = spans.shares[u64(span)], 0.0
            spans.shares[u64(first + own)] += share


@kernel
def _keep(
    shares: Array, first: int, end: int, sign: int, floor: float, shown: Array, count: int
) -> int:
    """Append those of this `sign` that are strongest; gives the new count."""
    base, full = count, count + (MOST_FOR if sign > 0 else MOST_AGAINST)
    for span in range(first, end):
        value = sign * shares[u64(span)]
        if value > floor:
            at = count
            while at > base and sign * shares[u64(shown[u64(at - 1)])] < value:
                shown[u64(at)] = shown[u64(at - 1)]
                at -= 1
            shown[u64(at)], count = span, min(count + 1, full)
            floor = sign * shares[u64(shown[u64(count - 1)])] if count == full else floor
    return count


@kernel
def _choose(shares: Array, bounds: Array, shown: Array, cuts: Array) -> None:
    for document in range(len(bounds) - 1):
        first, end, peak = bounds[document], bounds[document + 1], 0.0
        for span in range(u64(first), u64(end)):
            peak = max(peak, abs(shares[span]))
        floor = max(_NOTEWORTHY * peak, min(_VISIBLE, peak / 2))
        count = _keep(shares, first, end, 1, floor, shown, cuts[document])
        cuts[document + 1] = _keep(shares, first, end, -1, floor, shown, count)
