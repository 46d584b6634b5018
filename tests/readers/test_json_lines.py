import random

import pytest

from fenlei.readers import ReadOptions, limits, read, read_raw, streams

KINDS = ('{"text": "股票"}', '"plain"', "", " \r", "{", '\ufeff{"text": "x"}', "[]", "9" * 80)


@pytest.mark.parametrize("seed", range(20))
def test_blocks_leave_no_mark(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    lines = [KINDS[0], *draw.choices(KINDS, k=60)]
    path = tmp_path / "in.jsonl"
    path.write_bytes(("\n".join(lines) + draw.choice(["", "\n"])).encode())
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 50)
    whole = list(read(path, encoding="utf-8"))
    places = [place for place, line in enumerate(lines, 1) if line.strip()]
    assert [document.id for document in whole] == [str(n + 1) for n in range(len(places))]
    for place, document in zip(places, whole, strict=True):
        assert document.error is None or f"line {place}:" in document.error
        assert ("limit" in (document.error or "")) == (lines[place - 1] == KINDS[-1])
    monkeypatch.setattr(streams, "HEAD_BYTES", 20)
    monkeypatch.setattr(streams, "RUN_BYTES", 20)
    monkeypatch.setattr(streams, "BLOCK_BYTES", draw.randint(1, 70))
    runs = list(read_raw(path, ReadOptions("utf-8")))
    assert len(runs) > 1 and [document for run in runs for document in run.documents()] == whole
    assert all(len(run.originals()) == len(run.documents()) for run in runs)
