"""The words of texts, as a user would type them in a rule."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence

import numpy as np
import rjieba
from scipy.sparse import csr_array

from fenlei.text.folding import Folding
from fenlei.text.words import HAN, HAN_RUN, HANGUL, KANA, LETTER, STOP_WORDS

_ADDRESS = re.compile(r"(?<![a-z0-9._%+-])[a-z0-9._%+-]+@[a-z0-9.-]+|(?:https?://|www\.)[!-~]+")
_SPACED_WORD = re.compile(f"{LETTER}{{2,}}|[{HANGUL}]{{2,}}")
_KOREAN_WORD = re.compile(f"[{HANGUL}]+")
_KANA = re.compile(f"[{KANA}]")
_JAPANESE_WORD = re.compile(f"[{HAN}々]{{2,}}|[ァ-ヺ][ァ-ヺー]+")
_LATIN_PASSAGE = re.compile(r"(?<![a-z])[a-z]+(?:[ -@]{1,3}[a-z]+){2,}")
_CHINESE_TEXT = 30  # characters
_BOILERPLATE = 3  # texts that share a line
_LONGEST_WORD = 24
_SPELLINGS_COMPARED = 7

# Model-written, from grammar and for no corpus.
_KOREAN_ENDING = re.compile(
    "(?:에서는|에서도|으로는|에서|에게|으로|부터|까지|보다|처럼|에는|에도|과의|와의|하는|하고|하며|"
    "했다|한다|된다|됐다|되는|이다|[은는이가을를의에로와과도만서한할된들])$"
)
_PAST = "".join(map(chr, range(0xAC00 + 20, 0xD7A4, 28)))  # the syllables that end in ㅆ
_KOREAN_VERB = re.compile(f"(?:[는한된없같린온난친진인니{_PAST}]다|[하되있없않]는)$")
_KOREAN_STOP_WORDS = """
그리고 그러나 하지만 그래서 또는 또한 대한 대해 위한 위해 통해 따라 따른 관련 함께 모든 어떤 다른
이런 그런 저런 이것 그것 우리 다시 가장 매우 아직 이미 모두 에서 으로 부터 까지 보다 에도 만에
"""
_STOP_WORDS = STOP_WORDS | frozenset(_KOREAN_STOP_WORDS.split())
# In jieba's classes: conjunctions, adverbs, directions, numbers, prepositions, measure words,
# pronouns, times, particles.
_FUNCTION_CLASSES = tuple("cdfmpqrtuy")


class Words:
    """`counts` has a row for each text and a column for each of `folded`, which two texts share."""

    def __init__(self, texts: Sequence[str], folding: Folding) -> None:
        self._texts, self._folding = texts, folding
        found = [_candidates(folding.fold(text)) for text in _without_boilerplate(texts)]
        seen = {word for words in found for word in words}
        stems = {word: _korean_stem(word, seen) for word in filter(_KOREAN_WORD.match, seen)}
        counted = [Counter(stems.get(word, word) for word in words) for words in found]
        frequencies = Counter(word for words in counted for word in words)
        self.folded = content_words(word for word, count in frequencies.items() if count > 1)
        columns = {word: column for column, word in enumerate(self.folded)}
        cells = [
            (row, columns[word], count)
            for row, words in enumerate(counted)
            for word, count in words.items()
            if word in columns
        ]
        rows, places, counts = np.array(cells, np.int32).reshape(-1, 3).T
        shape = (len(texts), len(columns))
        self.counts = csr_array((counts.astype(np.float32), (rows, places)), shape=shape)
        self.present = self.counts.sign()
        self._holders = self.present.tocsc()

    def spelling(self, column: int) -> str:
        """A word as the texts most often write it: folding hides capitals and Traditional forms."""
        word, spellings = self.folded[column], Counter[str]()
        start, end = self._holders.indptr[column : column + 2]
        edges = ("", "") if HAN_RUN.search(word) else (f"(?<!{LETTER})", f"(?!{LETTER})")
        pattern = re.compile(re.escape(word).join(edges))
        for row in self._holders.indices[start:end][:_SPELLINGS_COMPARED]:
            text = self._texts[row]
            folded = self._folding.fold_with_offsets(text)
            if place := pattern.search(folded.text):
                written = text[folded.starts[place.start()] : folded.ends[place.end() - 1]]
                spellings["".join(written.split())] += 1
        true = (spelling for spelling, _ in spellings.most_common())
        return next((spelling for spelling in true if self._folding.fold(spelling) == word), word)


def overlaps(word: str, other: str) -> bool:
    """Whether two folded words say the same: one holds the other or, if spaced, is its plural."""
    if word.isascii() and other.isascii():
        return word.removesuffix("s") == other.removesuffix("s")
    return word in other or other in word


def _without_boilerplate(texts: Sequence[str]) -> list[str]:
    """Drop lines that several texts share, such as signatures, unless little else is left."""
    split = [[line.strip() for line in text.splitlines()] for text in texts]
    holders = Counter(line for lines in split for line in set(lines))
    own = ["\n".join(line for line in lines if holders[line] < _BOILERPLATE) for lines in split]
    return [
        kept if 4 * len(kept) > len(text) else text for kept, text in zip(own, texts, strict=True)
    ]


def _candidates(folded: str) -> list[str]:
    folded = _ADDRESS.sub(" ", folded)
    runs = HAN_RUN.findall(folded)
    if sum(map(len, runs)) >= _CHINESE_TEXT:  # keep Latin names, but not a translated abstract
        folded = _LATIN_PASSAGE.sub(" ", folded)
    words: list[str] = _SPACED_WORD.findall(folded)
    if _KANA.search(folded):  # Japanese writes its nouns in kanji and katakana
        return words + _JAPANESE_WORD.findall(folded)
    if runs:
        words += [word for word in rjieba.cut(" ".join(runs)) if len(word) > 1]
    return words


def _korean_stem(word: str, seen: Container[str]) -> str:
    """The word without its particle or ending, if the rest is also met as a word."""
    stem = _KOREAN_ENDING.sub("", word)
    return stem if stem in seen else word


def content_words(words: Iterable[str]) -> list[str]:
    kept = [
        word
        for word in words
        if len(word) <= _LONGEST_WORD
        and word not in _STOP_WORDS
        and 2 * sum(map(str.isdigit, word)) <= len(word)
        and not _KOREAN_VERB.search(word)
    ]
    chinese = " ".join(sorted(filter(HAN_RUN.match, kept)))
    tagged = rjieba.tag(chinese) if chinese else []
    function_words = {word for word, kind in tagged if kind.startswith(_FUNCTION_CLASSES)}
    return sorted(set(kept) - function_words)
