"""Phrases that recur across documents, such as disclaimers and bylines."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from fenlei.model.ignoring import IgnoredPhrases
from fenlei.text.folding import Folding
from fenlei.text.words import LETTER
from fenlei.training.phrases import LONGEST_PHRASE

MOST_TEXTS = 3000

_ENDS = 2000  # characters at each end of a long text
_MOST_FOUND = 50
_FEWEST_HOLDERS, _LEAST_SHARE = 3, 0.01
# In UTF-8, where a Chinese character and three letters say about as much:
_SENTENCE_BYTES, _EDGE_BYTES = 12, 30
_MOSTLY = 0.8
_SENTENCE = re.compile(r".+?(?:[。！？；：]+[”’）】]*|[.!?:]+(?=\s)|$)")
_PART_OF_A_WORD = re.compile(f"{LETTER}+")


@dataclass(frozen=True)
class Boilerplate:
    """So many `documents` hold the `phrase`, which is a `share` of those looked at.

    If most of them have one `category`, the model may take the phrase for a sign of it.
    """

    phrase: str
    documents: int
    share: float
    category: str | None
    ignored: bool


def find_boilerplate(
    texts: Sequence[str], labels: Sequence[Sequence[str]], ignored: Sequence[str] = ()
) -> list[Boilerplate]:
    """In distinct texts, commonest first, with the phrases that are `ignored` already."""
    folding = Folding.default()
    ends = [t if len(t) <= 2 * _ENDS else f"{t[:_ENDS]}\n{t[-_ENDS:]}" for t in texts]
    fewest = max(_FEWEST_HOLDERS, round(_LEAST_SHARE * len(texts)))
    found = [phrase for phrase in _recurring(ends, fewest) if len(phrase) <= LONGEST_PHRASE]
    if ignored:
        blank = IgnoredPhrases(ignored, folding).blank
        found = [phrase for phrase in found if _says_something(blank(phrase))]
    folded, listed = [_squeezed(folding.fold(text)) for text in ends], []
    for phrase in [*ignored, *found[:_MOST_FOUND]]:
        sought = _squeezed(folding.fold(phrase))
        holders = [own for text, own in zip(folded, labels, strict=True) if sought in text]
        given = Counter(label for own in holders for label in own)
        marked = (name for name, count in given.most_common(1) if count >= _MOSTLY * len(holders))
        share = round(len(holders) / max(len(texts), 1), 4)
        listed.append(
            Boilerplate(phrase, len(holders), share, next(marked, None), phrase in ignored)
        )
    return sorted(listed, key=lambda each: (-each.documents, each.phrase))


def _recurring(texts: Sequence[str], fewest: int) -> list[str]:
    """Runs of sentences that many texts share, and then what many begin or end with."""
    split = [[_SENTENCE.findall(line.strip()) for line in text.splitlines()] for text in texts]
    holders = Counter(s for lines in split for s in {_squeezed(s) for ss in lines for s in ss})
    runs, firsts, lasts = Counter[str](), [], []
    for lines in split:
        shared, own = set[str](), list[str]()
        for sentences in lines:
            for recurs, run in groupby(sentences, lambda s: holders[_squeezed(s)] >= fewest):
                (shared.add if recurs else own.append)(" ".join("".join(run).split()))
        runs.update(sorted(shared))
        firsts += own[:1]
        lasts += [text[::-1] for text in own[-1:]]
    edges = [*_openings(firsts, fewest), *((t[::-1], n) for t, n in _openings(lasts, fewest))]
    counted = (runs + Counter(dict(edges))).most_common()
    return _distinct([p for p, count in counted if count >= fewest and _says_something(p)])


def _openings(texts: Iterable[str], fewest: int) -> Iterator[tuple[str, int]]:
    """What many texts begin with, for as far as most of those agree, and how many do."""
    for group in _grouped(texts, lambda text: text.encode("utf-8", "replace")[:_EDGE_BYTES]):
        if len(group) < fewest:
            continue
        least, length = max(_MOSTLY * len(group), fewest), 0
        while length <= LONGEST_PHRASE:
            largest = max(_grouped(group, itemgetter(slice(length, length + 1))), key=len)
            if len(largest) < least or len(largest[0]) == length:
                break
            group, length = largest, length + 1
        opening = group[0][:length]
        if 2 * sum(bool(_PART_OF_A_WORD.match(text, length)) for text in group) > len(group):
            opening = re.sub(f"{LETTER}+$", "", opening)
        yield opening.strip(), len(group)


def _grouped(texts: Iterable[str], key: Callable[[str], object]) -> Iterable[list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return groups.values()


def _distinct(phrases: Sequence[str]) -> list[str]:
    """The first spelling of each."""
    return list({_squeezed(phrase): phrase for phrase in reversed(phrases)}.values())[::-1]


def _says_something(phrase: str) -> bool:
    return len("".join(filter(str.isalpha, phrase)).encode()) >= _SENTENCE_BYTES


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())
