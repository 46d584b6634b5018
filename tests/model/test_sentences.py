import random
import re

import numpy as np
import pytest

from fenlei.model.sentences import weightiest_sentences
from fenlei.text import compiling
from fenlei.text.terms import Batch

MARKS = '。！?；..\n\n  \u3000\x1c\x85”)"\x00\uffff😀'
END = re.compile(r"""[。！？!?；][”’」』"')）]*\s*|\.\s+|\n\s*\n\s*""")


def sentences(text):
    start = 0
    for stop in [*(each.end() for each in END.finditer(text)), len(text)]:
        while stop - start > 300:
            line, word = (text.rfind(mark, start, start + 300) + 1 for mark in "\n ")
            yield start, (start := line or word or start + 300)
        yield start, (start := stop)


@pytest.mark.parametrize("compiled", [True, False])
def test_the_kernel_finds_the_weightiest_sentence(compiled, monkeypatch):
    monkeypatch.setattr(compiling, "_WORTH_LOADING", -1 if compiled else float("inf"))
    rng, pieces = random.Random(compiled), [*MARKS, "字", "word", "长" * 170]
    texts = ["".join(rng.choices(pieces, k=rng.choice([0, 1, 5, 60]))) for _ in range(150)]
    packed, whole = Batch(texts).in_one_piece(), "".join(texts)
    shares = {n: rng.randint(-2, 3) for n, letter in enumerate(whole) if letter in "字w"}
    origins = np.array(list(shares), np.int32)
    found = weightiest_sentences(packed, origins, np.array(list(shares.values()), float))
    for text, begin, (start, end, is_part) in zip(texts, packed.bounds, found.T, strict=False):
        held = [
            (sum(own), text[a:b].strip())
            for a, b in sentences(text)
            if (own := [shares[begin + n] for n in range(a, b) if begin + n in shares])
        ]
        expected = max(held, key=lambda each: each[0], default=(0, ""))[1]
        assert (whole[start:end], is_part) == (expected, expected not in ("", text.strip()))
