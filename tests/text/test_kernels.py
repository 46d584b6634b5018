import random
import unicodedata
from collections import Counter

import numpy as np
import pytest

from fenlei.text import compiling, scanning
from fenlei.text.counting import count_terms
from fenlei.text.folding import Folding, decode
from fenlei.text.keywords import Keywords
from fenlei.text.plain_counting import count_plain
from fenlei.text.scanning import scan_compiled, scan_plain, scan_traced
from fenlei.text.terms import Batch, terms
from fenlei.text.weights import TermWeights

PIECES = [
    *["提高考试", "成人高考", "高考", "股票", "上涨", "聯賽", "足球", "猫", "𠀀", "，", "(", "!!"],
    *["AI", "ＡＩ", "art", "smart", "C++", "*ST", "5G", "e-mail", "ß", "ﬁ", "…", "㈱", "😀", "$"],
    *["은행", "금리", "ㅋ", "ㅠ", unicodedata.normalize("NFD", "한국"), "東京", "です", "ｶ", "ﾞ"],
    *["é", "e", "\u0301", "\u0323", "¨", "İ", "ไทย", " ", " ", "\n", "\u3000", "\u200b"],
    *["\0", "\ud800", "2024", "7", "%", "≥", "_"],
]
KEYWORDS = [
    "高考",
    "股票上涨",
    "猫",
    "ai",
    "art",
    "c++",
    "*st",
    "!!",
    "smart art",
    "금리",
    "e-mail",
]
FOLDING = Folding.default()


def random_texts(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 12, 60]))) for _ in range(count)]


def random_weights(seed, batch, width, short, kind):
    rng = np.random.default_rng(seed)
    hashes = count_terms(batch, FOLDING, short).hashes[::2].copy()
    dense = len(hashes) // 2
    cells = rng.integers(-127, 128, (len(hashes), width)).astype(kind)
    kept = rng.random(cells[dense:].shape) < 0.3
    scales, steps = rng.random((2, len(hashes)), np.float32) + np.float32(0.1)
    sparse = (np.append(0, kept.sum(1).cumsum()), kept.nonzero()[1].astype(np.uint16))
    return TermWeights(hashes, scales, steps, cells[:dense], *sparse, cells[dense:][kept], short)


def biases(width):
    return np.linspace(-1, 1, width, dtype=np.float32)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "width", "fields", "short"),
    [
        (0, 1, 1, True),
        (1, 3, 4, False),
        (2, 16, 1, False),
        (3, 37, 4, True),
        (4, 201, 2, True),
        (5, 256, 1, False),
    ],
)
def test_kernel_equals_its_plain_twin_to_the_bit(seed, width, fields, short):
    batch = Batch(random_texts(seed, 600), fields)
    weights = random_weights(seed, batch, width, short, np.int16)
    keywords = Keywords(KEYWORDS, FOLDING)
    plain, compiled = (
        scan_plain(batch, keywords, weights, biases(width)).scan,
        scan_compiled(batch, keywords, weights, biases(width)),
    )
    assert plain.norms.any()
    assert len(plain.hits) > 50
    np.testing.assert_array_equal(compiled.margins, plain.margins)
    np.testing.assert_array_equal(compiled.norms, plain.norms)
    np.testing.assert_array_equal(compiled.lengths, plain.lengths)
    assert sorted(compiled.hits.tolist()) == sorted(plain.hits.tolist())


def test_long_rows_are_added_once_though_the_kernel_stops_and_resumes():
    batch = Batch(["猫 AI art", "股票上涨 猫" * 40] * 4000)
    weights, keywords = random_weights(0, batch, 300, True, np.int8), Keywords(KEYWORDS, FOLDING)
    assert len(list(batch.packed())) > 1
    expected = scan_plain(Batch(batch.strings[:2]), keywords, weights, biases(300)).scan.margins
    margins = scan_compiled(batch, keywords, weights, biases(300)).margins
    np.testing.assert_array_equal(margins, np.tile(expected, (4000, 1)))


def test_more_hits_than_the_kernel_has_room_for():
    batch = Batch(["猫 AI art"] * 5000)
    hits = scan_compiled(batch, Keywords(KEYWORDS, FOLDING), TermWeights.empty(0), biases(0)).hits
    assert np.bincount(hits[:, 0]).tolist() == [3] * 5000
    batch = Batch(["猫", "提高考试" * 10_000, "提高考试" * 10_000 + "，高考"])
    hits = scan_compiled(batch, Keywords(KEYWORDS, FOLDING), TermWeights.empty(0), biases(0)).hits
    assert hits.tolist() == [[0, 2, 1], [2, 0, 10_001]]


@pytest.mark.slow
@pytest.mark.parametrize("short", [False, True])
def test_counts_equal_the_plain_terms(short, monkeypatch):
    monkeypatch.setattr(scanning, "worth_compiling", lambda *_: True)
    batch = Batch(random_texts(4, 400), 2)
    counted = count_terms(batch, FOLDING, short)
    counts, hashes, kinds, letters = count_plain(batch, FOLDING, short)
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(counts, part), getattr(counted.counts, part))
    assert (hashes.tolist(), kinds.tolist()) == (counted.hashes.tolist(), counted.kinds.tolist())
    assert decode(letters).split("\n")[:-1] == counted.spellings()
    spellings = dict(zip(counted.hashes.tolist(), counted.spellings(), strict=True))
    first_spellings = {}
    for index in range(batch.size):
        expected = Counter()
        for field, text in enumerate(batch.document(index)):
            folded = FOLDING.fold_with_offsets(text)
            for term in terms(folded.entries, short, field):
                expected[term.hash] += 1
                first_spellings.setdefault(term.hash, folded.text[term.start : term.end][:80])
        row = counted.counts[[index]]
        assert dict(zip(counted.hashes[row.indices].tolist(), row.data, strict=True)) == expected
    pieces = {key: spelled for key, spelled in spellings.items() if spelled.startswith("~")}
    assert pieces
    assert {"~art", "~_+_", "~_0g", "~000"} <= set(pieces.values())
    assert spellings == first_spellings | pieces


def test_the_vocabulary_grows_without_losing_counts():
    texts = [" ".join(f"w{n}" for n in range(start, start + 50_000)) for start in (0, 25_000, 0)]
    counted = count_terms(Batch(texts), FOLDING, False)
    assert Counter(counted.frequencies().tolist()) == {2: 25_000, 3: 25_000, 1: 25_000}
    assert counted.counts.max() == 1


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("足球聯賽開幕", "足球联赛开幕"),
        ("ＮＢＡ Ｆｉｎａｌ", "nba final"),
        (" 股票 \r\n 上涨 AI 芯片\t", "股票上涨ai芯片"),
        ("Real \n Madrid", "real madrid"),
        (unicodedata.normalize("NFD", "한국 은행 Việt"), "한국 은행 việt"),
        ("ｶﾞｽ", "ガス"),
        ("Stra\u00adße ﬁn", "strasse fin"),
    ],
)
def test_folding(text, folded):
    assert FOLDING.fold(text) == folded


def test_offsets_point_into_the_original():
    text = "… ﬁne 股\n票"
    found = Keywords(["fine", "股票"], FOLDING).find(FOLDING.fold_with_offsets(text))
    assert [text[start:end] for _, [(start, end)] in found.values()] == ["ﬁne", "股\n票"]


@pytest.mark.parametrize(
    ("seed", "width", "fields", "short"), [(0, 3, 1, True), (1, 20, 4, False), (2, 201, 2, True)]
)
def test_the_trace_equals_its_reference_to_the_bit(seed, width, fields, short, monkeypatch):
    texts = random_texts(seed, 200)
    batch = Batch([text * (1 + 5 * (n % 7 == 0)) for n, text in enumerate(texts)], fields)
    weights = random_weights(seed, batch, width, short, np.int16)
    columns = np.random.default_rng(seed).integers(width, size=batch.size)

    def arrays(worth_loading):
        monkeypatch.setattr(compiling, "_WORTH_LOADING", worth_loading)
        found, _, characters, places = scan_traced(
            batch, Keywords(KEYWORDS, FOLDING), weights, biases(width)
        )
        return [
            *found[:3],
            *characters,
            *places,
            weights.place_shares(places, columns, found.norms),
        ]

    for one, other in zip(arrays(float("inf")), arrays(-1), strict=True):
        assert one.any()
        np.testing.assert_array_equal(one, other, strict=True)
