import io
import json
import os
import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from fenlei.errors import FenleiWarning, InputError
from fenlei.readers import ReadOptions, labelled, limits, read, read_stream
from tests.readers.samples import (
    CSV,
    EXPECTED,
    JSON_LINES,
    PAIRS,
    examples,
    lines,
    pairs,
    workbook,
    write,
)

ROWS = [{"text": text, "label": label} for text, label in PAIRS]
FILES = [
    ("a.jsonl", JSON_LINES),
    ("a.jsonl", JSON_LINES.replace("\n", "\r\n\r\n")),
    ("a.jsonl", json.dumps(ROWS, indent=1)),
    ("a.json", JSON_LINES),
    ("a.json", json.dumps({"title": "导出", "data": ROWS}, ensure_ascii=False)),
    ("a.txt", JSON_LINES),
    ("a.csv", CSV),
    ("a.txt", CSV),
    ("a.csv", CSV.replace(",", ";").replace("\n", "\r")),
    ("a.csv", CSV.replace(",", ", ")),
    ("a.csv", CSV.replace("\n", ",,\r\n,,,\r\n")),
    ("a.csv", "sep=|\n" + CSV.replace(",", "|")),
    ("a.csv", "十月新闻, 已核对\n\n" + CSV.replace("text,label", " TEXT ,Label")),
    ("a.csv", "类别,正文\n" + lines("%(label)s,%(text)s\n")),
    ("a.csv", "新闻,分类\n" + lines("%(text)s,%(label)s\n")),
    ("a.tsv", CSV.replace(",", "\t")),
    ("a.tsv", lines("%(text)s\t%(label)s\t\n")),
    ("a.txt", lines("%(text)s\t%(label)s\n")),
    ("a.txt", lines("%(label)s\t%(text)s\n")),
    ("a.train", lines("__label__%(label)s %(text)s\n")),
]


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(("name", "content"), FILES)
def test_every_way_of_saving_gives_the_same_examples(tmp_path, name, content, encoding):
    documents = examples(write(tmp_path / name, content, encoding))
    assert pairs(documents) == EXPECTED
    assert len({document.id for document in documents}) == 4


@pytest.mark.parametrize("text", ["café", "it’s", "ok 👍🏽", "好😀😀😀", "猫", "서울", "𠮷野家"])
def test_a_few_characters_of_utf8_are_enough(tmp_path, text):
    assert pairs(read(write(tmp_path / "a.txt", text))) == [(text, None)]


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_the_encoding_may_first_show_far_into_the_file(tmp_path, encoding):
    content = "text,label\n" + "plain words,x\n" * 30_000 + lines("%(text)s,%(label)s\n")
    assert pairs(read(write(tmp_path / "a.csv", content, encoding)))[-4:] == EXPECTED


def test_a_character_cut_by_the_end_of_a_block_does_not_change_the_encoding(tmp_path):
    for shift in range(1, 4):
        text = "a" * (2**18 - 5 - shift) + "😀é"
        assert pairs(read(write(tmp_path / "a.csv", f"text\n{text}\n"))) == [(text, None)]


def test_a_guess_from_a_few_bytes_is_warned_of(tmp_path):
    path = write(tmp_path / "a.txt", "café crème", "cp1252")
    with pytest.warns(FenleiWarning, match="too few characters.*--encoding"):
        list(read(path))
    assert pairs(read(path, encoding="cp1252")) == [("café crème", None)]


@pytest.mark.parametrize("flaw", [b"\xff", b"\0", b"&nbsp"])
def test_gbk_survives_one_flaw(tmp_path, flaw):
    half = "股票市场上涨，银行下调利率。".encode("gbk")
    (document,) = read(write(tmp_path / "a.txt", half + flaw + half))
    assert document.text.count("股票市场上涨，银行下调利率。") == 2


def test_labels_are_opaque(tmp_path):
    values = ["Real Estate", "a,b", "科技/AI", "01", 1, 2.0, ["x", "y"], [], None, ""]
    content = "".join(json.dumps({"text": "t", "labels": value}) + "\n" for value in values)
    assert [document.labels for document in read(write(tmp_path / "a.jsonl", content))] == [
        *[("Real Estate",), ("a,b",), ("科技/AI",), ("01",), ("1",), ("2",), ("x", "y")],
        *[(), None, None],
    ]


def test_a_row_keeps_its_columns_and_joins_its_title(tmp_path):
    (document,) = read(write(tmp_path / "a.csv", "ID,标题,作者,内容,标签\n007,快讯,李,股票上涨,\n"))
    assert (document.id, document.title, document.text) == ("007", "快讯", "快讯\n股票上涨")
    assert list(document.fields) == ["ID", "标题", "作者", "内容", "标签"]
    assert document.labels is None


def test_options_name_the_columns(tmp_path):
    path = write(tmp_path / "a.csv", "key,q,a,kind\nk,why,because,x | y\n")
    (document,) = read(
        path, text_columns=["Q", "a"], label_column="kind", id_column="key", label_separator="|"
    )
    assert (document.id, document.text, document.labels) == ("k", "why\nbecause", ("x", "y"))
    bare = write(tmp_path / "b.csv", lines("%(text)s,%(label)s\n"))
    assert pairs(read(bare, text_columns=["1"], label_column="2")) == EXPECTED


def test_lists_that_pandas_wrote_are_lists(tmp_path):
    path = write(tmp_path / "a.csv", "text,labels\na,\"['x', 'y']\"\nb,[]\nc,[体育]\n")
    assert [document.labels for document in read(path)] == [("x", "y"), (), ("[体育]",)]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "text,content\na,b\n", {}, "'text', 'content'.*--text-column"),
        ("a.csv", "text,text\na,b\n", {}, "could be the text"),
        ("a.csv", "text,label,category\na,b,c\n", {}, "'label', 'category'.*--label-column"),
        ("a.csv", "foo,bar\na,b\n", {}, "'foo', 'bar'.*--text-column"),
        ("a.tsv", "新闻\t频道\n" + lines("%(text)s\t%(label)s\n"), {}, "'新闻', '频道'"),
        ("a.csv", CSV, {"label_column": "kind"}, "no column 'kind'.*'text', 'label'"),
        ("a.jsonl", '{"foo": "a"}\n', {}, "'foo'.*--text-column"),
        ("a.json", '[{"text": "a"},', {}, "line 1: it is not JSON"),
        ("a.csv", CSV, {"encoding": "nope"}, "--encoding"),
        ("a.csv", CSV, {"input_format": "nope"}, "--input-format"),
    ],
)
def test_a_fault_of_the_whole_file_names_the_way_out(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=message):
        examples(write(tmp_path / name, content), **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv was not found"):
        list(read(tmp_path / "gone.csv"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": \n{"text": ""}\n'),
        ("a.jsonl", '{"text": "a"}\n{"id": 5}\n{"text": ""}\n'),
        ("a.jsonl", '{"text": "a"}\n{"text": null}\n{"text": ""}\n'),
        ("a.jsonl", '{"text": "a"}\n{"text": ["b"]}\n{"text": ""}\n'),
        ("a.jsonl", '{"text": "a"}\n{"text": "' + "b" * 500 + '"}\n{"text": ""}\n'),
    ],
)
def test_a_bad_json_row_spoils_only_itself(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    first, bad, last = read(write(tmp_path / name, content))
    assert (first.text, last.text, last.error) == ("a", "", None)
    assert f"{name}, line 2: " in bad.error


@pytest.mark.parametrize("row", ['"open,x', "one,too,many", "b" * 500 + ",x"])
def test_a_bad_csv_row_spoils_only_itself(tmp_path, monkeypatch, row):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    content = f'text,label\n"two\nlines",x\n{row}\nb,x\n"c",x\n'
    first, bad, *rest = read(write(tmp_path / "a.csv", content))
    assert [document.text for document in (first, *rest)] == ["two\nlines", "b", "c"]
    assert "a.csv, line 4: " in bad.error


def test_quotes_in_unquoted_tsv_are_text(tmp_path):
    texts = ['"open here', "in between", 'close here"', '"Hi" he said']
    path = write(tmp_path / "a.tsv", "".join(f"{text}\tquestion\n" for text in texts))
    assert pairs(read(path)) == [(text, ("question",)) for text in texts]


def test_a_sheet_under_a_title_with_merged_categories(tmp_path):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("说明").write(0, 0, "请勿修改")
        book.add_worksheet("空")
        sheet = book.add_worksheet()
        sheet.merge_range("B2:D2", "十月新闻")
        sheet.write_row("B4", ["编号", "正文", "类别"])
        sheet.write_column("B5", [11, 12, 13, 14])
        sheet.write_column("C5", [text for text, _ in PAIRS])
        sheet.merge_range("D5:D6", "体育")
        sheet.merge_range("D7:D8", "财经")
    assert pairs(read(path)) == EXPECTED
    assert [document.id for document in read(path)] == ["11", "12", "13", "14"]
    assert pairs(read_stream(io.BytesIO(path.read_bytes()), "up.xlsx", ReadOptions())) == EXPECTED


def test_one_of_several_sheets_must_be_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=[["text"], ["a"]], New=[["text", "label"], *PAIRS])
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        list(read(path))
    assert pairs(read(path, sheet="new")) == EXPECTED


@pytest.mark.slow
def test_a_sheet_with_a_far_cell_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "x")
    (document,) = read(tmp_path / "a.xlsx")
    assert "XFD1048576" in document.error


def test_parquet_whole_and_cut(tmp_path):
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), path)
    assert pairs(read(path)) == EXPECTED
    (document,) = read(write(path, path.read_bytes()[:-20]))
    assert "cut short" in document.error


def test_text_is_one_document_unless_lines_are_asked_for(tmp_path):
    path = write(tmp_path / "a.txt", "一行\r\n\r\n两行\r\n")
    assert pairs(read(path)) == [("一行\n\n两行", None)]
    assert [(d.id, d.text) for d in read(path, input_format="lines")] == [
        ("1", "一行"),
        ("3", "两行"),
    ]
    with pytest.warns(FenleiWarning, match="--input-format lines"):
        list(read(write(path, "a line\n" * 60)))


@pytest.mark.parametrize("line", ["股票上涨\n", '{"text": "股票上涨"}\n'])
def test_standard_input_gives_a_document_before_it_ends(monkeypatch, line):
    out, into = os.pipe()
    with os.fdopen(out, "rb") as reader, os.fdopen(into, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=reader))
        documents = read("-")
        for number in "12":
            writer.write(line.encode())
            document = next(documents)
            assert (document.id, document.text) == (number, "股票上涨")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "head", "row"), [("a.csv", "text\n", "%s\n"), ("a.jsonl", "", '"%s"\n')]
)
def test_memory_does_not_follow_the_size(tmp_path, name, head, row):
    def peak(rows):
        path = write(tmp_path / name, head + row % ("股票" * 500) * rows)
        tracemalloc.start()
        assert sum(1 for _ in read(path)) == rows
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(1500) * 1.2 > peak(9000)


def test_the_gate_names_the_first_bad_row(tmp_path):
    path = write(tmp_path / "a.jsonl", JSON_LINES + "{\n{\n")
    with pytest.raises(InputError, match=r"a\.jsonl, line 5: .* 1 more"):
        labelled(examples(path), "a.jsonl")


def test_the_gate_needs_a_label(tmp_path):
    with pytest.raises(InputError, match=r"'text', 'kind'.*--label-column"):
        labelled(examples(write(tmp_path / "a.csv", "text,kind\na,b\n")), "a.csv")


@pytest.mark.parametrize(("row", "message"), [("b,", "1 document without"), (",x", "empty text")])
def test_the_gate_names_what_it_leaves_out(tmp_path, row, message):
    path = write(tmp_path / "a.csv", f"text,label\na,Sport\n{row}\n")
    with pytest.warns(FenleiWarning, match=message):
        assert len(labelled(examples(path), "a.csv")) == 1


def test_importing_loads_no_format_library():
    heavy = {"numpy", "pyarrow", "python_calamine", "resiliparse", "tarfile", "warcio", "ssl"}
    code = f"import sys, fenlei.readers; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_named_wide_encoding_needs_no_byte_order_mark(tmp_path, encoding):
    path = write(tmp_path / "rows.csv", "text,label\n球队,体育\n", f"{encoding}-le")
    assert [document.text for document in read(path, encoding=encoding)] == ["球队"]


@pytest.mark.parametrize("encoding", ["idna", "undefined", "base64", "utf\0", "nonsense"])
def test_a_codec_that_is_not_for_files_is_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="not a known encoding"):
        list(read(write(tmp_path / "rows.csv", "text\n球队\n", "utf-8"), encoding=encoding))
