"""Whether a Chinese keyword cuts across words, as 高考 does in 提高考试.

The segmenter is slow beside the kernel, so it is asked only about doubtful hits. A rival is a
character that makes a word with the keyword's first or last one; a strong rival does so even beside
the whole keyword. A hit is doubtful if it has a strong rival, or a rival on each side.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from fenlei.arrays import Array, Flags
from fenlei.text.folding import decode

RIVAL, STRONG_RIVAL = 1, 2
DOUBTFUL = 2
"""The strengths of a doubtful hit's two neighbours add up to at least this."""

CONTEXT = 4
"""The characters on each side of a hit that the segmenter sees."""

_FIRST_HAN, _LAST_HAN = "\u4e00", "\u9fff"


def find_rivals(keywords: Sequence[str]) -> tuple[Array, Array]:
    """Sorted rivals as 4 × code point + strength, for each keyword's left and right side in turn.

    Gives them, and where each side's start.
    """
    sides = [side for keyword in keywords for side in _rivals(keyword)]
    rivals = np.array([rival for side in sides for rival in side], np.int32)
    return rivals, np.cumsum([0, *map(len, sides)])


def cut_across(keywords: Sequence[str], contexts: Array) -> Flags:
    """Whether each keyword is neither whole words nor inside one word.

    A row of `contexts` is the `CONTEXT` code points before its keyword, then those after it.
    """
    import rjieba

    japanese = ((contexts >= 0x3040) & (contexts <= 0x30FF)).any(axis=1)
    han = (contexts >= ord(_FIRST_HAN)) & (contexts <= ord(_LAST_HAN))
    framed = np.full((len(keywords), 2 * CONTEXT + 2), ord(" "), np.uint32)
    framed[:, :CONTEXT] = np.where(han, contexts, ord(" "))[:, :CONTEXT]
    framed[:, CONTEXT] = ord("|")  # stands for the keyword
    framed[:, CONTEXT + 1 : -1] = np.where(han, contexts, ord(" "))[:, CONTEXT:]
    text = decode(framed).replace("|", "%s") % tuple(keywords)
    edges = np.cumsum([0, *map(len, rjieba.cut(text, False))])
    lengths = np.fromiter(map(len, keywords), np.int64, len(keywords))
    ends = np.cumsum(lengths + 2 * CONTEXT + 1) - CONTEXT - 1
    starts = ends - lengths
    after_start, at_end = edges.searchsorted(starts, "right"), edges.searchsorted(ends)
    whole_words = (edges[after_start - 1] == starts) & (edges[at_end] == ends)
    return np.asarray((at_end > after_start) & ~whole_words & ~japanese)


@lru_cache(maxsize=4096)
def _rivals(keyword: str) -> tuple[list[int], list[int]]:
    if len(keyword) < 2 or not all(_FIRST_HAN <= character <= _LAST_HAN for character in keyword):
        return [], []
    left = sorted(ord(word[0]) for word in _words_like(f"_{keyword[0]}"))
    right = sorted(ord(word[1]) for word in _words_like(f"{keyword[-1]}_"))
    contexts = np.zeros((len(left) + len(right), 2 * CONTEXT), np.uint32)
    contexts[: len(left), CONTEXT - 1], contexts[len(left) :, CONTEXT] = left, right
    strengths = np.where(cut_across([keyword] * len(contexts), contexts), STRONG_RIVAL, RIVAL)
    rivals = (4 * contexts.sum(axis=1) + strengths.astype(np.uint32)).tolist()
    return rivals[: len(left)], rivals[len(left) :]


@cache
def _words_like(pattern: str) -> list[str]:
    """The dictionary's words that put a common character in the place of `_`."""
    import rjieba

    trials = " ".join(pattern.replace("_", character) for character in _common_characters())
    return [word for word in rjieba.cut(trials, False) if len(word) == 2]


@cache
def _common_characters() -> str:
    """The 3,755 of GB 2312's first level."""
    cells = (bytes((row, cell)) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return b"".join(cells)[: 2 * 3755].decode("gb2312")
