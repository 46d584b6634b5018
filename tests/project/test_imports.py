"""Imports merge, and every label has an author."""

import csv
import getpass
import json
from dataclasses import replace
from datetime import datetime
from itertools import count

import pytest

import fenlei
from fenlei import Document, FenleiError, FenleiWarning, Project
from fenlei.project.results import Counts
from fenlei.training.similar_names import find_similar_names
from tests.cli.running import run_here
from tests.project.samples import BASE, headlines, labels, standing, trained

ROWS = [row for name in ("体育", "财经", "医疗") for row in headlines(name, 10)]


@pytest.fixture
def sheet(tmp_path):
    def write(rows, name="labels.csv", header=("text", "label")):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return list(fenlei.read(tmp_path / name))

    return write


@pytest.mark.slow
@pytest.mark.parametrize("door", ["train", "add", "teach"])
@pytest.mark.parametrize("name", ["labels.csv", "copy.csv"])
def test_the_same_sheet_again_changes_nothing(tmp_path, sheet, door, name):
    project = trained(tmp_path, sheet(ROWS))
    project.teach([(ROWS[0][0], "财经")])
    project.forget([ROWS[1][0]])
    project.rename("体育", "运动")
    project.merge(["医疗", "财经"], "民生")
    project.train()
    before, log = standing(project), project.log()
    with pytest.warns(FenleiWarning, match="corrected or forgotten since: 2,"):
        result = getattr(project, door)(sheet(ROWS, name), by="other")
    assert (standing(project), project.log()) == (before, log)
    assert result is None or result.stored.examples == Counts(unchanged=30)


def test_a_grown_sheet_adds_its_new_rows_under_todays_names(tmp_path, sheet):
    project = trained(tmp_path, sheet(ROWS))
    project.rename("体育", "球类")
    project.merge(["球类", "医疗"], "健康")
    with pytest.warns(FenleiWarning, match="'体育' is now called '健康'"):
        summary = project.train(sheet([*ROWS, ("女排夺冠", "体育")]))
    assert (summary.stored.examples, summary.categories) == (Counts(1, 0, 30), ("健康", "财经"))
    for _ in range(3):
        project.undo()
    project.redo()
    project.add(sheet([("女排夺冠", "体育")]))
    assert standing(project)["女排夺冠"] == ("球类",)


def test_a_row_that_says_something_new_wins_and_names_whom_it_replaced(tmp_path, sheet):
    project = trained(tmp_path, sheet(ROWS), by="甲")
    project.teach([("电竞战队", "体育")], by="乙")
    edited = [("电竞战队", "财经"), (ROWS[0][0], "医疗"), *ROWS[1:]]
    with pytest.warns(FenleiWarning, match="1 by 甲.*1 by 乙|1 by 乙.*1 by 甲"):
        stored = project.add(sheet(edited), by="甲").stored
    assert stored.examples == Counts(0, 2, 29)
    assert {(r.by, r.before) for r in stored.replaced} == {("甲", ("体育",)), ("乙", ("体育",))}
    with pytest.warns(FenleiWarning, match="from 医疗 to 体育"):  # the cell is set back
        project.add(sheet(ROWS), by="甲")


def test_an_undone_import_can_be_made_again_and_overwrite_puts_rows_back(tmp_path, sheet):
    project = trained(tmp_path)
    project.add(sheet(ROWS))
    project.undo()
    assert project.add(sheet(ROWS)).stored.examples == Counts(30)
    project.forget([text for text, _ in ROWS[:5]])
    assert project.teach(sheet(ROWS), overwrite=True).stored.examples == Counts(5, 0, 25)


def test_counts_are_of_what_was_stored(tmp_path, sheet, capfd):
    project = trained(tmp_path, pool=[text for text, _ in ROWS[:20]])
    sheet(ROWS[10:] * 2)
    sheet([[text] for text, _ in ROWS] * 2, "pool.csv", ["text"])
    files = (tmp_path / "labels.csv", "--pool", tmp_path / "pool.csv")
    said = run_here(capfd, "train", project.path, *files).err
    assert "Labels: 20 new, 20 repeated.\nPool: 0 new, 30 unchanged, 30 repeated." in said
    assert (project.status().examples, project.status().pool) == (24, 10)
    said = run_here(capfd, "teach", project.path, files[0]).err
    assert "0 new, 20 unchanged, 20 repeated.\nTaught 0 examples. Nothing changed." in said


def without_id(label):
    return replace(label, document=replace(label.document, id=None))


def test_log_and_dump_show_author_time_origin_and_columns(tmp_path, sheet, capfd):
    project = trained(tmp_path)
    sheet([("疫苗接种", "医疗", "电话", "")], header=("text", "label", "渠道", "备注"))
    run_here(capfd, "teach", project.path, tmp_path / "labels.csv", "--by", "甲")
    assert '甲 (labels.csv): taught "疫苗' in run_here(capfd, "log", project.path, "--table").out
    run_here(capfd, "teach", project.path, "--text", "疫苗接种", "--label", "财经", "--by", "乙")
    assert [(c.by, c.origin) for c in project.log()] == [
        (getpass.getuser(), "typed"),
        ("甲", "file"),
        ("乙", "typed"),
    ]
    listed = run_here(capfd, "log", project.path, "--labels", "--table").out
    assert "医疗  疫苗接种  (甲, file, labels.csv, replaced, 渠道=电话)" in listed

    project.add(pool=[Document("门诊", fields={"渠道": "网页"})], machine_labels=[("手术", "医疗")])
    paths = {path.name: path for path in project.dump(tmp_path / "dump")}
    rows = map(json.loads, paths["examples.jsonl"].read_text("utf-8").splitlines())
    row = next(row for row in rows if row["text"] == "疫苗接种")
    assert (row["by"], row["origin"], row["fields"]) == ("乙", "typed", {"渠道": "电话"})
    assert (row["time"], row["others"][0]["by"]) == (project.log()[2].time, "甲")

    copy = Project(tmp_path / "copy.fenlei")
    examples = [*fenlei.read(paths["examples.jsonl"]), *fenlei.read(paths["machine-labels.jsonl"])]
    copy.add(examples, pool=fenlei.read(paths["pool.jsonl"]), by="丙")
    standing = [label for label in project.labels() if label.state == "stands"]
    assert list(map(without_id, copy.labels())) == list(map(without_id, standing))
    again = map(json.loads, copy.dump(tmp_path / "again")[1].read_bytes().splitlines())
    pool = {row["text"]: row.get("fields") for row in again}
    assert pool == {"门诊": {"渠道": "网页"}, "手术": None}  # a machine's text joins the pool


def test_a_label_has_the_time_of_its_change_however_long_that_takes(tmp_path, monkeypatch):
    class Clock(datetime):
        ticks = count()

        @classmethod
        def now(cls, zone):
            return datetime.fromtimestamp(next(cls.ticks), zone)

    monkeypatch.setattr("fenlei.project.store.database.datetime", Clock)
    project = trained(tmp_path)
    project.teach([("疫苗接种", "财经")])
    assert max(label.time for label in project.labels()) == project.log()[-1].time


@pytest.mark.parametrize("by", ["", " ", "甲" * 101])
def test_a_bad_name_stores_nothing(tmp_path, by):
    with pytest.raises(FenleiError, match="1 to 100 characters"):
        Project(tmp_path / "news.fenlei").add(BASE, by=by)
    assert not list(tmp_path.iterdir())


TWINS = {"ＩＴ": "IT", "財經": "财经", "科枝": "科技", "Sprots": "Sports"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "twin"), TWINS.items())
def test_a_twin_is_named_at_every_door(tmp_path, sheet, name, twin):
    project, rows = Project(tmp_path / "news.fenlei"), [("新闻", name)]
    known = [(f"{category}消息", category) for category in TWINS.values()]
    project.add(known, pool=["新闻"])
    for door in (
        lambda: project.teach(rows),
        lambda: project.audit(rows),
        lambda: project.add(sheet(rows)),
        lambda: project.add(machine_labels=rows),
        lambda: project.train(rows),
        lambda: project.answer(Document("新闻").key.hex(), [name]),
    ):
        with pytest.warns(FenleiWarning, match=f"{name!r} is a new category.* like {twin!r}"):
            door()
        project.undo()


def test_real_neighbours_are_no_twins():
    known = ["体育", "国内", "足球", "sport", "grade_a", "level 1", "C++", "一级", "car"]
    new = ["教育", "国际", "篮球", "grade_b", "level 2", "C#", "二级", "cat", "support"]
    assert find_similar_names(new, known) == {}
    with pytest.warns(FenleiWarning, match="are two categories"):
        fenlei.train([*BASE, ("利率", "財經")])


def test_an_edit_of_the_rules_keeps_what_others_changed_meanwhile(tmp_path):
    project = trained(tmp_path, rules="比赛 -> 体育\n股票 -> 财经\n银行 -> 财经\n")
    base = project.rules
    project.edit_rules(add="联赛 -> 体育", remove=["银行 -> 财经"])
    project.set_rules("# 备注\n比赛 or 球队 -> 体育\n股票 -> 财经\n银行 -> 财经\n", base=base)
    assert project.rules == "# 备注\n比赛 or 球队 -> 体育\n股票 -> 财经\n联赛 -> 体育\n"


def test_machine_labels_teach_but_replace_nothing_and_are_no_truth(tmp_path, sheet, capfd):
    project = trained(tmp_path, by="甲")
    sheet([*ROWS, (BASE[0][0], "财经")], "model.csv")
    machine = ("train", project.path, "--machine-labels", tmp_path / "model.csv", "--by", "a-model")
    assert "Machine labels: 31 new." in run_here(capfd, *machine).err
    assert labels(project, "医院的护士") == ["医疗"]
    assert standing(project) == {text: (label,) for text, label in BASE}
    status = project.status()
    assert (status.examples, status.machine_labels, project.quality()) == (4, 31, None)
    assert [(a.name, a.labels, a.machine_labels) for a in project.team().authors] == [
        ("甲", 4, 0),
        ("a-model", 0, 31),
    ]
    project.rename("医疗", "健康")
    project.train()
    log = project.log()
    assert "0 new, 31 unchanged" in run_here(capfd, *machine).err
    assert project.log() == log
    assert project.next_review(only="audit").suggestion is None
    assert project.train(clear_machine_labels=True).categories == ("体育", "财经")


def test_a_weight_column_is_read_only_for_machine_labels(tmp_path, sheet):
    project, header = trained(tmp_path), ("text", "label", "Weight")
    rows = [("女排夺冠", "体育", 0.5), ("基金净值", "财经", 0.5), ("债券发行", "财经", 0.6)]
    assert project.evaluate(sheet(rows, header=header)).documents == 3
    stored = project.teach(sheet(rows, header=header)).stored
    assert (stored.examples.new, stored.machine_labels.new) == (3, 0)
    assert project.labels()[-1].document.fields["Weight"] == "0.5"

    parcels = sheet([("哑铃", "体育", 0.5), ("杠铃", "体育", 20)], header=header)
    with pytest.raises(FenleiError, match="from 0 to 1"):
        project.add(machine_labels=parcels)
