"""Encodings, and values at the edges of their formats."""

import json

import brotli
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from fenlei import read
from fenlei.errors import FenleiWarning
from fenlei.readers import limits, read_html
from fenlei.readers.warc import zstd
from tests.readers.samples import CSV, EXPECTED, pairs, write
from tests.readers.test_pages import response

pytestmark = pytest.mark.filterwarnings("error::fenlei.FenleiWarning")


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ('<meta charset="euc-kr"><p>야구 경기'.encode("cp949"), "야구 경기"),
        ('<meta charset="big5"><p>股票'.encode("big5"), "股票"),
        ('<meta charset="windows-1250"><p>Drużyna'.encode("cp1250"), "Drużyna"),
        ('<meta charset="utf-8"><p>股票市场上涨'.encode("gbk"), "股票市场上涨"),
        ("<!-- 这是很长的一段页面注释 -->".encode("gbk") + "<title>股票</title>".encode(), "股票"),
        ("<p>© 1996 Réseaux".encode("cp1252"), "© 1996 Réseaux"),
    ],
)
def test_a_short_page(page, text):
    assert read_html(page).content == text


def test_the_servers_charset_counts(tmp_path):
    record = response("a", "<p>야구".encode("cp949"), "Content-Type: text/html; charset=euc-kr")
    assert pairs(read(write(tmp_path / "a.warc", record))) == [("야구", None)]


@pytest.mark.parametrize(
    "rows",
    [
        [("球队", "体育")],
        [("球队", "体育"), ("上市", "财经")],
        [("退款", "售后"), ("发票", "财务")],
        [("芯片发布😀", "科技")],
        [("Where is my new card? It has not come yet.", "卡片"), ("I want a refund.", "退款")],
        [("Great value.", "正面"), ("It broke.", "负面")] * 50,
        [("Great value.", "好评"), ("It broke.", "差评")] * 50,
    ],
)
def test_a_short_csv_in_gb18030(tmp_path, rows):
    content = "text,label\n" + "".join(f"{text},{label}\n" for text, label in rows)
    found = pairs(read(write(tmp_path / "a.csv", content, "gb18030")))
    assert found == [(text, (label,)) for text, label in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_an_early_broken_character_spoils_only_itself(tmp_path, encoding):
    data = CSV.encode(encoding).replace(b"\n", b"\n\xe8,x\n", 1)
    with pytest.warns(FenleiWarning, match="line 2: some bytes"):
        assert pairs(read(write(tmp_path / "a.csv", data)))[1:] == EXPECTED


def test_a_replacement_character_may_be_the_text(tmp_path):
    assert pairs(read(write(tmp_path / "a.csv", "text\n球\ufffd\n"))) == [("球\ufffd", None)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_what_pythons_json_writes(tmp_path, name):
    rows = [
        {"id": 10**22 + 1, "text": "a", "score": 1.5},
        {"id": 2, "text": "b\ud83d", "score": float("nan")},
    ]
    content = json.dumps(rows) if name == "a.json" else "\n".join(map(json.dumps, rows))
    found = [(each.id, each.text) for each in read(write(tmp_path / name, content))]
    assert found == [(str(10**22 + 1), "a"), ("2", "b\ud83d")]


@pytest.mark.parametrize(("name", "pack"), [("br", brotli.compress), ("zstd", zstd.compress)])
def test_a_crawled_page_may_be_packed(tmp_path, name, pack):
    record = response("a", pack("<p>股票市场上涨".encode() * 9), f"Content-Encoding: {name}")
    (page,) = read(write(tmp_path / "a.warc", record))
    assert page.text.count("股票市场上涨") == 9


def test_a_warc_may_bring_its_dictionary(tmp_path):
    records = [response(str(n), f"<p>第 {n * n} 页".encode()) for n in range(200)]
    trained = zstd.train_dict(records, 1000)
    size = len(trained.dict_content).to_bytes(4, "little")
    frames = [zstd.compress(record, zstd_dict=trained) for record in records[:2]]
    data = b"".join([b"\x5d\x2a\x4d\x18", size, trained.dict_content, *frames])
    assert [page.text for page in read(write(tmp_path / "a.warc.zst", data))] == [
        "第 0 页",
        "第 1 页",
    ]


def far_workbook(path, value, *cells):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "球队"])
        for cell in cells:
            sheet.write(cell, value, book.add_format({"bold": True}))
    return path


def test_far_cells_count_only_if_they_hold_something(tmp_path):
    styled = far_workbook(tmp_path / "a.xlsx", None, "A1048576", "AMJ1")
    assert pairs(read(styled)) == [("球队", None)]
    (refused,) = read(far_workbook(tmp_path / "b.xlsx", "x", "CU1000000"))
    assert "reaches cell CU1000000" in refused.error


@pytest.mark.parametrize("style", ["yyyy-mm-dd", "[h]:mm:ss"])
@pytest.mark.parametrize("number", [1e7, 1e15, -1e9, 1e300])
def test_a_workbooks_date_may_be_out_of_range(tmp_path, style, number):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "球队", "股票"])
        sheet.write(0, 1, "when")
        sheet.write(1, 1, number, book.add_format({"num_format": style}))
    assert pairs(read(path)) == [("球队", None), ("股票", None)]


@pytest.mark.parametrize("kind", [pa.timestamp("ms"), pa.duration("s"), pa.list_(pa.duration("s"))])
def test_parquets_date_may_be_out_of_range(tmp_path, kind):
    when = pa.array([[2**60] if pa.types.is_list(kind) else 2**60], kind)
    parquet.write_table(pa.table({"text": ["球队"], "when": when}), path := tmp_path / "a.parquet")
    assert pairs(read(path)) == [("球队", None)]


def test_a_json_file_is_refused_by_its_size(tmp_path):
    with (path := tmp_path / "a.json").open("wb") as file:
        file.write(b"[" + b'{"text": "a"},' * 100_000)
        file.truncate(limits.WHOLE_FILE_BYTES + 1)
    (refused,) = read(path)
    assert "limit of 1000 MB" in refused.error
