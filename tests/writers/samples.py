"""Documents with their decisions, and ways to read what was written."""

import csv
from itertools import islice

import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook

from fenlei.records import Decision, Document, FiredRule, TermShare, Why
from fenlei.writers import Layout, choose_format

TEXT = "国足赢得比赛，股票上涨"
WHY = Why(
    category="体育",
    margin=1.0,
    bias=-0.1,
    phrases=(
        TermShare("国足", 0.7, ((0, 2),)),
        TermShare("足赢", 0.5, ((1, 3),)),
        TermShare("股票", -0.2, ((7, 9),)),
        TermShare("…", 0.1, field="rest"),
    ),
    rules=(FiredRule("比赛 -> 体育", 3, ((4, 6),)),),
    sentence="国足赢得比赛",
)


def result(text=TEXT, *, id="1", labels=("体育",), fields=None, why=None):
    decision = Decision(id, "filed", list(labels), 0.97, True, "model", {"体育": 0.97}, why)
    return Document(text, fields=fields), decision


def unreadable():
    return Document("", error="a PDF"), Decision("2", "unreadable", error="a PDF")


def write_decisions(results, *, path, format, **options):
    layout = Layout(choose_format(path, format), **options)
    results = iter(results)
    layout.write(map(layout.render, iter(lambda: list(islice(results, 50)), [])), path)


def read_sheet(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))
    if path.suffix == ".xlsx":
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    table = pq.read_table(path)
    rows = [["" if cell is None else cell for cell in row.values()] for row in table.to_pylist()]
    return [table.column_names, *rows]
