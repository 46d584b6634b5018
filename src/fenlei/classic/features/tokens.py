"""Folded text as terms, for the classic methods."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import add

from fenlei.classic.features.stems import stem
from fenlei.text.words import HAN, HAN_RUN, HANGUL, KANA, LETTER, SOUTHEAST_ASIAN

_PAIRED = KANA + HANGUL + SOUTHEAST_ASIAN
_WORD = re.compile(f"{LETTER}+")
_PAIRED_RUN = re.compile(f"[{_PAIRED}]+")
_UNSPACED_RUN = re.compile(f"[{HAN}{_PAIRED}]+")

Cut = Callable[[str], list[str]]
"""From runs of Chinese characters with single spaces between them, to their words."""


@dataclass(frozen=True)
class Tokeniser:
    """Scripts with spaces give their words, and Chinese gives the words that `cut` finds.

    Korean, kana and Thai, for which there is no lexicon, give their character pairs. Without `cut`,
    they and Chinese all give characters and character pairs.
    """

    cut: Cut | None
    stop_words: frozenset[str] = frozenset()
    stems: bool = False

    def count(self, folded: str) -> Counter[str]:
        """How often `find` gives each term, at a fraction of its cost."""
        counts = Counter(_WORD.findall(folded))
        if self.cut is None:
            for run in _UNSPACED_RUN.findall(folded):
                counts.update([*run, *_pairs(run)])
        elif not folded.isascii():
            counts.update(self.cut(" ".join(HAN_RUN.findall(folded))))
            for run in _PAIRED_RUN.findall(folded):
                counts.update(_pairs(run) or [run])
        for word in (" ", *self.stop_words.intersection(counts)):
            del counts[word]
        if not self.stems:
            return counts
        stems: Counter[str] = Counter()
        for word, count in counts.items():
            stems[stem(word)] += count
        return stems

    def find(self, folded: str) -> Iterator[tuple[str, int, int]]:
        """Each term with its start and end, in no order."""
        for start, word in self._words(folded):
            if word not in self.stop_words:
                yield stem(word) if self.stems else word, start, start + len(word)

    def _words(self, folded: str) -> Iterator[tuple[int, str]]:
        yield from ((word.start(), word[0]) for word in _WORD.finditer(folded))
        if self.cut is None:
            for run in _UNSPACED_RUN.finditer(folded):
                yield from enumerate(run[0], run.start())
                yield from enumerate(_pairs(run[0]), run.start())
            return
        for run in _PAIRED_RUN.finditer(folded):
            yield from enumerate(_pairs(run[0]) or [run[0]], run.start())
        if runs := list(HAN_RUN.finditer(folded)):
            places = [place for run in runs for place in range(*run.span())]
            words = [word for word in self.cut(" ".join(run[0] for run in runs)) if word != " "]
            for before, word in zip(accumulate(map(len, words), initial=0), words, strict=False):
                yield places[before], word


def _pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def rjieba_cut(user_words: Sequence[str]) -> Cut:
    """rjieba's segmenter, with the user's words in a dictionary of its own."""
    import rjieba

    jieba = rjieba.Jieba() if user_words else rjieba
    for word in user_words:
        jieba.add_word(word, jieba.suggest_freq(word), "n")
    cut: Cut = jieba.cut
    return cut
