"""`python -m tests.text.test_lexicon` writes the list of words anew, from the `lexicon` extra."""

import gzip
import math
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import rjieba

from fenlei.text import lexicon
from fenlei.text.compiling import interpreted
from fenlei.text.folding import Folding
from fenlei.text.words import HAN_RUN
from tests.samples import bundled

PATH = Path(lexicon.__file__).with_suffix(".txt.gz")


def listed():
    cells = Path(find_spec("jieba").origin).with_name("dict.txt").read_text("utf-8").split()
    counts = Counter()
    words = Folding.default().fold("|".join(cells[::3])).split("|")
    for word, count in zip(words, cells[1::3], strict=True):
        counts[word] += int(count)
    total, lines = counts.total(), [[] for _ in range(60)]
    for word, count in sorted(counts.items()):
        if len(word) <= lexicon.LONGEST_WORD and HAN_RUN.fullmatch(word) and max(word) < "\uffff":
            lines[round(3 * math.log(total / count)) - 1].append(word.ljust(lexicon.LONGEST_WORD))
    return "".join(f"{''.join(line)}\n" for line in lines)


def cut(text, kernel):
    entries, ways = Folding.default().fold_with_offsets(text).entries, np.empty(len(text) + 4, int)
    kernel(lexicon.word_costs(), entries, 0, len(text), ways)
    edges = [0]
    while edges[-1] < len(text):
        edges.append(edges[-1] + ways.item(edges[-1]) % 8)
    return edges


@pytest.mark.slow
def test_words_end_where_rjieba_ends_them():
    runs = [run for text, _ in bundled("zh", "pool")[:150] for run in HAN_RUN.findall(text)]
    ours = [cut(run, interpreted(lexicon.cut_words)) for run in runs]
    assert ours == [cut(run, lexicon.cut_words) for run in runs]
    theirs = [np.cumsum([0, *map(len, rjieba.cut(run, False))]).tolist() for run in runs]
    shared = sum(len({*a[1:-1]} & {*b[1:-1]}) for a, b in zip(ours, theirs, strict=True))
    assert all(shared > 0.95 * sum(len(own) - 2 for own in side) for side in (ours, theirs))


if __name__ == "__main__":
    PATH.write_bytes(gzip.compress(f"\ufeff{listed()}".encode("utf-16-le"), mtime=0))
