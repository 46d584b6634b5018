import json
import shutil
import zipfile
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import fenlei
from fenlei import Project
from tests.cli.running import run_here
from tests.monitoring.samples import feed

MARKUP = "=<b>北</b>"


def dated(documents, month):
    return [
        replace(
            each, fields={"日期": f"2026年{month}月{n % 28 + 1}日", "区": (MARKUP, "南")[n % 2]}
        )
        for n, each in enumerate(documents)
    ]


# In June, 甲 has four of seven documents.
FEED = dated(feed(300, 1), 1) + dated(feed(300, 3), 3) + dated(feed(300, 4, "甲甲甲甲乙丙丁"), 6)
POOL, TRUTH = [replace(each, labels=None) for each in FEED], {d.text: d.labels for d in FEED}


def before_and_after_answers(folder, seed=0):
    project = Project(folder / "feed.fenlei")
    project.train(feed(40, seed), pool=POOL)
    unanswered = shutil.copy(project.path, project.path.with_name("new.fenlei"))
    for _ in range(60):
        item = project.next_review()
        project.answer(item.key, TRUTH[item.document.text])
    project.train()
    return Project(unanswered), project


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return before_and_after_answers(tmp_path_factory.mktemp("report"))


@pytest.fixture
def project(originals):
    return originals[1]


@pytest.mark.slow
def test_most_intervals_of_counts_hold_the_truth(project, tmp_path_factory):
    """Of several projects, since the errors of one project's counts go together."""
    others = [before_and_after_answers(tmp_path_factory.mktemp("more"), n)[1] for n in (5, 6, 7, 8)]
    counts = [count for each in (project, *others) for count in each.report(POOL).counts]
    true = Counter(each.labels[0] for each in FEED)
    assert sum(each.low <= true[each.category] <= each.high for each in counts) >= 0.8 * 20


@pytest.mark.slow
def test_counts_are_estimates_with_intervals_and_typical_texts(project):
    report = project.report(POOL)
    assert (report.estimated, report.answers, report.documents) == (True, 60, 900)
    assert sum(each.count for each in report.counts) == 900
    assert report.counts[0].count == max(each.count for each in report.counts)
    assert all(0 < each.high - each.low < 150 for each in report.counts)
    typical = [TRUTH[text] == (each.category,) for each in report.counts for text in each.typical]
    assert len(typical) == 12
    assert sum(typical) >= 10
    assert project.report().documents == 940
    assert project.report(POOL * 2).documents == 1800


def test_without_answers_it_counts_decisions_and_says_how_to_correct_them(originals):
    new = [each.text for each in feed(200, 9)]
    for project, texts, step in ((originals[0], POOL, "label"), (originals[1], new, "train")):
        report = project.report(texts)
        decided = Counter(each.labels[0] for each in project.classify(texts))
        assert {each.category: each.count for each in report.counts} == decided
        assert not report.estimated
        assert "the model's decisions" in report.notes[0]
        assert f"documents with `fenlei {step}`" in report.notes[1]


def test_labelled_texts_are_counted_exactly(project):
    report = project.report(feed(40))
    exact = {name: (n, n, n) for name, n in Counter(d.labels[0] for d in feed(40)).items()}
    assert {c.category: (c.low, c.count, c.high) for c in report.counts} == exact
    assert report.notes == ("40 documents, counted by their labels.",)


def test_only_a_real_change_is_marked(project):
    report = project.report(group_by="日期")
    assert report.period == "month"
    sizes = {"2026-01": 300, "2026-03": 300, "2026-06": 300, None: 40}
    assert {group.name: group.documents for group in report.groups} == sizes
    marked = {(g.name, c.category): c.change for g in report.groups for c in g.counts if c.change}
    assert marked["2026-06", "甲"] == "up"
    assert {name for name, _ in marked} == {"2026-06"}
    assert report.findings[0].startswith("2026-06: 甲 rose from ")
    assert project.report(POOL, group_by="区").findings == ()
    assert len(project.report(POOL, group_by="日期", period="day").groups) == 3 * 28


def test_a_frame_is_grouped_by_its_own_dates(project):
    days = pd.date_range("2026-03-02", periods=42)
    frame = pd.DataFrame({"text": [each.text for each in POOL[:41]] + [None], "day": days})
    report = project.report(frame, group_by="day")
    assert [group.documents for group in report.groups] == [7, 7, 7, 7, 7, 6]
    assert (report.period, report.groups[1].name) == ("week", "2026-03-09")
    assert "Left out 1 document without a readable text." in report.notes


@pytest.mark.slow
def test_a_tree_is_counted_at_any_level_under_todays_names(project, tmp_path):
    project = Project(shutil.copy(project.path, tmp_path))
    project.set_taxonomy({"甲": "上", "乙": "上", "丙": None, "丁": None})
    project.rename("丙", "戊")
    leaves, top = ({c.category: c.count for c in project.report(level=n).counts} for n in (2, 1))
    assert (leaves.keys(), top.keys()) == ({*"甲乙戊丁"}, {*"上戊丁"})
    assert top["上"] == pytest.approx(leaves["甲"] + leaves["乙"], abs=1)


@pytest.mark.parametrize(
    ("asked", "fault"),
    [
        ({"group_by": "省"}, "Their columns are: 区, 日期"),
        ({"group_by": "区", "period": "month"}, "doesn't hold dates"),
        ({"period": "month"}, "needs a column"),
        ({"group_by": "日期", "period": "year"}, "day, week or month"),
        ({"level": 2}, "from 1, the top, to 1"),
        ({"texts": [" "]}, "no documents"),
    ],
)
def test_a_fault_names_its_cause(project, asked, fault):
    with pytest.raises(fenlei.FenleiError, match=fault):
        project.report(**asked)


@pytest.mark.slow
def test_the_command_writes_every_form_and_names_stay_text(project, tmp_path, capfd):
    def run(*more):
        return run_here(capfd, "report", project.path, "--group-by", "区", *more)

    assert f"  {MARKUP}\n" in run().out
    (printed,) = run("--json").rows
    assert printed["counts"][0].keys() >= {"category", "count", "low", "high"}
    for kind in ("json", "html", "xlsx"):
        assert run("-o", tmp_path / f"r.{kind}", "--language", "zh").code == 0
    assert json.loads((tmp_path / "r.json").read_bytes())["groups"] == printed["groups"]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "=&lt;b&gt;北" in page
    assert "各类篇数" in page
    assert not any(each in page for each in ("<b>北", "<script", "http"))
    book = CalamineWorkbook.from_path(tmp_path / "r.xlsx")
    first = printed["counts"][0]
    assert book.get_sheet_by_index(0).to_python()[1][:2] == [first["category"], first["count"]]
    assert MARKUP in [row[0] for row in book.get_sheet_by_index(1).to_python()]
    assert sum("charts/chart" in n for n in zipfile.ZipFile(tmp_path / "r.xlsx").namelist()) == 2
    for refused in (project.path, tmp_path / "r.pdf"):
        assert run("-o", refused).code == 1


def test_a_workbook_of_decisions_has_a_summary_and_can_be_taught(project, tmp_path, capfd):
    project = Project(shutil.copy(project.path, tmp_path))
    (sheet := tmp_path / "new.txt").write_text("\n".join(d.text for d in feed(20, 9)), "utf-8")
    out = tmp_path / "out.xlsx"
    run_here(capfd, "classify", project.path, sheet, "--input-format", "lines", "-o", out)
    book = CalamineWorkbook.from_path(out)
    assert book.sheet_names == ["decisions", "fenlei_summary"]
    decided = Counter(row.fields["fenlei_labels"] for row in fenlei.read(out))
    assert {row[0]: row[1] for row in book.get_sheet_by_index(1).to_python()[1:5]} == decided
    assert project.teach(fenlei.read(out), all_rows=True).stored.examples.new == 20
