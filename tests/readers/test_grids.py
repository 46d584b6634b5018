"""Rows that are read by columns equal those that are read one by one."""

import csv
import io
import random
import warnings

import pytest

from fenlei.readers import Block, ReadOptions, delimited, limits, read, read_raw, streams, tables

PIECES = ["股票", "a", " ", "　", "é", "😀", '"', ",", ";", "\t", "\n", "\r\n", "'", "text"]
SPOILERS = [b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"\xef\xbb\xbf", b"\n,,\n", b"x" * 300]


def random_table(rng, separator, spoiled):
    header = rng.choice([["text"], ["id", "text"], ["标题", "正文", "label"]])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending, text = rng.choice(["\n", "\r\n"]), io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([header, *[["股票上涨"] * len(header)] * 40])
    start = len(text.getvalue().encode())
    for _ in range(150):
        row = ["".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 6]))) for _ in header]
        writer.writerow(header if rng.random() < 0.01 else row)
    data = text.getvalue().encode()
    for _ in range(spoiled):
        at = rng.randrange(start, len(data))
        data = data[:at] + rng.choice(SPOILERS) + data[at + rng.randint(0, 1) :]
    return data[: rng.choice([None, -1])]


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("csv", ";"), ("tsv", "\t")])
def test_grids_equal_rows(suffix, separator, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 250)
    monkeypatch.setattr(tables, "SAMPLE_ROWS", 30)
    monkeypatch.setattr(streams, "HEAD_BYTES", 200)
    path, by_columns = tmp_path / f"in.{suffix}", 0

    def documents():
        with warnings.catch_warnings(record=True, action="always") as caught:
            return list(read(path, encoding="utf-8")), [str(each.message) for each in caught]

    for seed in range(20):
        rng = random.Random(f"{separator} {seed}")
        path.write_bytes(random_table(rng, separator, rng.choice([0, 2, 12])))
        monkeypatch.setattr(streams, "BLOCK_BYTES", rng.choice([7, 200, 5000]))
        monkeypatch.setattr(streams, "RUN_BYTES", rng.choice([100, 400]))
        with warnings.catch_warnings(action="ignore"):
            found = read_raw(path, ReadOptions("utf-8"))
            by_columns += sum(len(each.places) for each in found if isinstance(each, Block))
        with monkeypatch.context() as patch:
            patch.setattr(delimited._Rows, "grids", lambda *_: ())
            expected = documents()
        assert documents() == expected
    assert by_columns > (100 if separator == "\t" else 1000)
