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
from fenlei.text.compiling import kernel
from fenlei.text.fold_table import CODE
from fenlei.text.terms import MULTIPLIER

LONGEST_WORD = 4
# A word's hash gives its slot, and a tag that stands there above its cost. Where two words want
# one slot, the commoner has it.
_SLOT_SHIFT, _TAG_SHIFT, _TAG, _COST = u64(43), u64(27), u64(0xFFC0), 0x3F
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
def cut_words(slots: Array, entries: Array, start: int, end: int, ways: Array) -> None:
    """For each place from `start`, `ways` gets the cost from there to the `end`, times 8.

    Its last three bits are the length of the word to take there.
    """
    for size in range(LONGEST_WORD):
        ways[u64(end - start + size)] = _NO_WAY * (size > 0)
    for at in range(end - 1, start - 1, -1):
        value, best = u64(0), (ways[u64(at + 1 - start)] | 7) + 8 * _COST + 2
        for size in range(1, LONGEST_WORD + 1):  # always all, so that nothing is mispredicted
            value = (value ^ u64(entries[u64(min(at + size - 1, end - 1))] & CODE)) * _MULTIPLIER
            cost = np.int64(u64(slots[value >> _SLOT_SHIFT]) ^ value >> _TAG_SHIFT & _TAG)
            cost += ((cost == 0) | (cost > _COST)) * _NO_WAY
            best = min(best, (ways[u64(at + size - start)] & -8) + 8 * cost + size)
        ways[u64(at - start)] = best
