import random

import pytest

from fenlei.model import sentences
from fenlei.text.code_points import bounds_of, codes_of

MARKS = '。！?；..\n\n  \u3000\x1c\x85”)"\x00\uffff😀'


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_finds_the_sentences_of_its_twin(seed):
    rng = random.Random(seed)
    pieces = [*MARKS, "字", "word", "长" * 170]
    texts = ["".join(rng.choices(pieces, k=rng.choice([0, 1, 5, 60]))) for _ in range(200)]
    bounds = bounds_of(texts)
    given = codes_of(texts), bounds[:-1].copy(), bounds[1:].copy()
    assert sentences.starts_compiled(*given).tolist() == sentences.starts_plain(*given).tolist()
