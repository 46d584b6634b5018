"""The kernels of reasons, compiled and as Python runs them, against plain statements."""

import random

import numpy as np
import pytest

from fenlei.display import on_one_line
from fenlei.strings import Strings
from fenlei.text import compiling, phrases, utf8
from fenlei.text.fold_table import CODE
from fenlei.text.folding import decode, encode
from fenlei.text.keywords import Keywords
from fenlei.text.scanning import scan_traced
from fenlei.text.terms import Batch
from tests.text.test_kernels import FOLDING, biases, random_texts, random_weights


@pytest.fixture(params=[True, False], ids=["compiled", "plain"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(compiling, "_WORTH_LOADING", -1 if request.param else float("inf"))


def test_phrases_part_the_shares_and_merge_by_spelling(either_way):
    batch = Batch(random_texts(1, 60))
    weights = random_weights(1, batch, 3, True, np.int16)
    _, _, characters, places = scan_traced(batch, Keywords([], FOLDING), weights, biases(3))
    shares = np.random.default_rng(1).normal(1, 1, len(places.firsts))
    found = phrases.find_phrases(characters, phrases.Spans(*places[:2], shares, places.bounds))
    numbers, merged = phrases.by_spelling(characters.entries, found, found.bounds)
    text = decode(characters.entries & CODE)
    assert (found.firsts[1:] > found.lasts[:-1]).all() and len(set(numbers)) < len(numbers)
    for row in range(batch.size):
        own, firsts, sums = range(*found.bounds[row : row + 2]), {}, np.zeros(len(merged))
        for n in own:
            assert firsts.setdefault(text[found.firsts[n] : found.lasts[n] + 1], n) == numbers[n]
            sums[numbers[n]] += found.shares[n]
        assert sums[own].tolist() == merged[own].tolist()
        assert sums.sum() == pytest.approx(shares[slice(*places.bounds[row : row + 2])].sum())


def test_the_strongest_are_those_that_sorting_gives(either_way):
    rng = np.random.default_rng(2)
    bounds = np.cumsum([0, *rng.choice([0, 1, 4, 30], 50)])
    shares = (rng.normal(size=bounds[-1]) ** 3).round(1) * np.repeat(
        rng.choice([1, 0.001], 50), np.diff(bounds)
    )
    shown, cuts = phrases.strongest(shares, bounds)
    for row in range(50):
        own = sorted(range(*bounds[row : row + 2]), key=lambda n: -abs(shares[n]))
        peak = abs(shares[own]).max(initial=0)
        floor = max(peak * 0.05, min(0.005, peak / 2))
        sides = ([n for n in own if sign * shares[n] > floor] for sign in (1, -1))
        assert shown[cuts[row] : cuts[row + 1]].tolist() == next(sides)[:6] + next(sides)[:3]


def test_columns_of_utf8(either_way):
    rng, texts = random.Random(3), [*random_texts(3, 200), "a" * 99, "a" * 99 + "é", "\x85 a\u202e"]
    strings, picks = Strings.of(texts), np.array(rng.choices(range(len(texts)), k=len(texts)))
    mended = [text.replace("\ud800", "\ufffd") for text in texts]
    assert list(utf8.decoded(strings[picks])) == [mended[n] for n in picks]
    rows = [a + mended[n] for a, n in zip(mended, picks, strict=True)]
    assert utf8.joined([strings, strings[picks]]).tolist() == rows
    cut = utf8.joined([strings, strings[picks]], np.array([0, 0, 5]))
    assert cut.tolist() == ["", "".join(rows[:5])]
    bounds = np.cumsum([0, *map(len, texts)])
    lines = utf8.one_line_each(encode("".join(texts)), bounds[:-1], bounds[1:])
    assert lines.tolist() == list(map(on_one_line, texts))
