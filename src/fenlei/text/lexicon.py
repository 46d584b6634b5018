"""Where Chinese words end, for reasons: by the likeliest way through a list of words.

rjieba takes five times as long as scoring, so this is its method in a kernel, on the words of its
dictionary that have up to four characters. The list is in UTF-16, each word padded with spaces, and
line n has those whose probability is near exp(-n / 3). They are from jieba, by Sun Junyi;
`lexicon.LICENSE` has its terms.
"""

import gzip
from functools import cache
from importlib.resources import files

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array
from fenlei.text import lanes
from fenlei.text.compiling import kernel
from fenlei.text.fold_table import CODE
from fenlei.text.kernels import i64
from fenlei.text.terms import MULTIPLIER

LONGEST_WORD = 4
# A word's hash gives its slot, and a tag that stands there above its cost. Where two words want
# one slot, the commoner has it.
_SLOT_SHIFT, _TAG_SHIFT, _TAG, _COST = u64(43), u64(27), u64(0xFFC0), 0x3F
_AHEAD = 16  # characters
_MULTIPLIER, _NO_WAY = u64(MULTIPLIER), 1 << 40


@cache
def word_costs() -> Array:
    data = gzip.decompress(files(__package__).joinpath("lexicon.txt.gz").read_bytes())
    codes = np.frombuffer(data, "<u2", offset=2)
    slots = np.zeros(1 << 64 - int(_SLOT_SHIFT), np.uint16)
    lines = np.split(codes, np.flatnonzero(codes == ord("\n")) + 1)[:-1]
    for cost, line in reversed(list(enumerate(lines, 1))):
        values = np.zeros(len(line) // LONGEST_WORD, u64)
        for own in line[:-1].reshape(-1, LONGEST_WORD).T:
            values = np.where(own == ord(" "), values, (values ^ own) * _MULTIPLIER)
        slots[values >> _SLOT_SHIFT] = values >> _TAG_SHIFT & _TAG | u64(cost)
    return slots


@kernel
def prefetch_words(slots: Array, entries: Array, start: int, end: int) -> int:
    """From `start` to some way past the `end`. Gives that place."""
    end = min(end + _AHEAD, len(entries) - LONGEST_WORD)
    for at in range(start, end):
        value = u64(entries[u64(at)] & CODE) * _MULTIPLIER
        for size in range(1, LONGEST_WORD):
            value = (value ^ u64(entries[u64(at + size)] & CODE)) * _MULTIPLIER
            lanes.prefetch(slots, value >> _SLOT_SHIFT)
    return end


@kernel
def cut_words(slots: Array, entries: Array, start: int, end: int, ways: Array) -> None:
    """For each place from `start`, `ways` gets the cost from there to the `end`, times 8.

    Its last three bits are the length of the word to take there.
    """
    for at in range(start, end):  # nothing branches on a lookup, so that their misses overlap
        value = costs = u64(0)
        for size in range(LONGEST_WORD):
            value = (value ^ u64(entries[u64(min(at + size, end - 1))] & CODE)) * _MULTIPLIER
            cost = u64(slots[value >> _SLOT_SHIFT]) ^ value >> _TAG_SHIFT & _TAG
            costs |= cost << u64(16 * size)
        ways[u64(at - start)] = i64(costs)
    one, two, three, four = 0, _NO_WAY, _NO_WAY, _NO_WAY  # from so many places further on
    for place in range(end - start - 1, -1, -1):
        own = ways[u64(place)]
        best = min(one + 8 * (_COST + 1) + 1, _way(own, 1, one), _way(own, 2, two))
        ways[u64(place)] = best = min(best, _way(own, 3, three), _way(own, 4, four))
        one, two, three, four = best & -8, one, two, three


@kernel
def _way(costs: int, size: int, further: int) -> int:
    """A wrong tag or an empty slot costs more than the characters would, one by one."""
    cost = costs >> 16 * (size - 1) & 0xFFFF
    return further + 8 * (cost + 8 * ((cost | cost - 1) & ~_COST & 0xFFFF)) + size
