"""Fields that are made a column at a time equal those of the standard library."""

import csv
import io
import random

import pytest

from fenlei.display import encodable
from fenlei.text import compiling
from fenlei.writers.csv import _inert
from tests.writers.samples import result, write_decisions

PIECES = [*'",\n\r\t\x00\x85=-＋ 1字\ud800\u3000\xa0', "word" * 20]


@pytest.mark.parametrize("seed", range(20))
def test_rows_of_any_shape(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "_WORTH_LOADING", -1 if seed % 4 else float("inf"))
    rng = random.Random(seed)
    pieces = rng.sample(PIECES, 3)
    rows = [
        {name: "".join(rng.choices(pieces, k=rng.randrange(4))) for name in rng.sample("abc", 2)}
        for _ in range(9)
    ]
    write_decisions([result(fields=row) for row in rows], path=tmp_path / "out.csv", format=None)
    written = (tmp_path / "out.csv").read_bytes().decode("utf-8-sig")
    header, *read = csv.reader(io.StringIO(written, newline=""))
    expected = [[_inert(encodable(row.get(name, ""))) for name in header[:3]] for row in rows]
    assert [row[:3] for row in read] == expected
    csv.writer(again := io.StringIO()).writerows([header, *read])
    assert again.getvalue() == written
