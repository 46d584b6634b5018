"""What is surely wrong is mended. Each doubt names a way out, which gives the right categories."""

import json
import re
import shlex

import pytest

import fenlei
from fenlei.errors import FenleiWarning, unwarned
from tests.cli.running import run_here
from tests.readers.samples import CSV, PAIRS, write, zipped

CLEAN = "体育 (2), 财经 (2)"
BOTH = "体育 (3), 财经 (3)"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dry_run(capfd, *arguments):
    run = run_here(capfd, "train", "p.fenlei", *arguments, "--dry-run")
    assert run.code == 0, run.err
    return run


def found(run):
    return re.search(r"Categories found: (.*)\.", run.out)[1]


def way_out(warning):
    flags = re.findall(r"--(?:label-separator|missing-label) '[^']+'", warning)
    return shlex.split(" ".join(flags))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "categories"),
    [
        *((f'球队上市,"体育{mark}财经"', BOTH) for mark in "/+& "),
        ("球队上市,【体育】【财经】", BOTH),
        ("球队上市,体育;科技", "体育 (3), 财经 (2), 科技 (1)"),
        ("球队上市,体育 and 财经", BOTH),
        ("球队上市,体育和财经", BOTH),
        ("冠军,#体育\n基金,#财经", BOTH),
        ("冠军,类别：体育\n基金,类别：财经", BOTH),
        ("下雨,待定\n刮风,无", CLEAN),
        ("制表人：甲,财务部", CLEAN),
    ],
)
def test_the_way_out_works(capfd, tmp_path, rows, categories):
    write(tmp_path / "a.csv", f"{CSV}{rows}\n")
    first = dry_run(capfd, "a.csv")
    assert found(first) != categories
    again = dry_run(capfd, "a.csv", *way_out(first.err))
    assert found(again) == categories
    assert "If so" not in again.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("above", "below", "categories"),
    [
        *(("", f'球队上市,"体育{mark}财经"', BOTH) for mark in [*"┋#;；|,，、\n", "||"]),
        *(("", f'球队上市,"{cell}"', BOTH) for cell in ("[体育, 财经]", "{体育,财经}")),
        ("", "冠军,__label__体育\n基金,__label__财经", BOTH),
        ("", "球队上市,__label__体育 __label__财经", BOTH),
        ("", "下雨,#N/A\n刮风,nan\n打雷,-\n下雪,(跳过)\n起雾,（空）\n结冰,NULL", CLEAN),
        ("", "文本,类别", CLEAN),
        ("", "合计,4", CLEAN),
        ("", "Total,4\n制表人：甲,2024-01-01", CLEAN),
        ("", "nan,体育", CLEAN),
        ("文本,类别\n", "", CLEAN),
        ("string,string\n", "", CLEAN),
        ("请填写正文,请选择类别\n", "", CLEAN),
        ("（必填）,（单选）\n", "", CLEAN),
        ("工单的原始内容,从两个类别里选一个\n", "", CLEAN),
        ("Paste the ticket here,Choose one\n例：球队夺冠,例：体育\n", "", CLEAN),
        ("您遇到了什么问题？,它属于哪一类？\n", "", CLEAN),
        ("说明：每行一条,体育或财经\n", "", CLEAN),
        ("新闻原文,人工判断\n", "", CLEAN),
        ("球队要上市吗？,体育;财经\n", "", BOTH),
        ("请问明天能请假吗,请假\n", "", f"{CLEAN}, 请假 (1)"),
        ("请问怎么填写志愿？,教育\n", "", f"{CLEAN}, 教育 (1)"),
    ],
)
def test_what_is_surely_wrong_is_never_stored(capfd, tmp_path, above, below, categories):
    path = write(tmp_path / "a.csv", CSV.replace("\n", f"\n{above}", 1) + below)
    run = dry_run(capfd, "a.csv")
    assert found(run) == categories and "If so" not in run.err
    with unwarned():
        assert {*fenlei.train(fenlei.read(path)).categories} == {
            *re.findall(r"(\w+) \(", categories)
        }


def test_a_test_file_is_mended_as_examples_are(capfd, tmp_path):
    write(tmp_path / "a.csv", CSV)
    write(tmp_path / "b.csv", f"{CSV}合计,4\n")
    run_here(capfd, "train", "p.fenlei", "a.csv")
    run = run_here(capfd, "evaluate", "p.fenlei", "b.csv", "--json")
    assert run.rows[0]["micro_f1"] == 1 and "left out 1 row" in run.err


def test_a_category_of_the_project_is_read_as_written(capfd, tmp_path):
    write(tmp_path / "a.csv", "text,label\n球队,1.0\n股票,0.0\n基金,N/A\n")
    assert found(dry_run(capfd, "a.csv")) == "0 (1), 1 (1)"
    assert found(dry_run(capfd, "a.csv", "--categories", "N/A")) == "0 (1), 1 (1), N/A (1)"
    fenlei.Project("p.fenlei").train([("比赛", "1.0"), ("银行", "0.0"), ("下雨", "N/A")])
    assert found(dry_run(capfd, "a.csv")) == "0.0 (1), 1.0 (1), N/A (1)"


def test_a_minus_beside_a_plus_is_a_category(capfd, tmp_path):
    write(tmp_path / "a.csv", "text,label\n很好,+\n很差,-\n")
    assert found(dry_run(capfd, "a.csv")) == "+ (1), - (1)"


def test_unfinished_rows_can_become_the_pool(capfd, tmp_path):
    rows = [{"text": text, "label": [label]} for text, label in PAIRS]
    rows += [{"text": f"第 {number} 篇", "label": []} for number in range(16)]
    write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    first = dry_run(capfd, "a.jsonl")
    assert "16 of 20 rows" in first.err
    again = dry_run(capfd, "a.jsonl", *way_out(first.err))
    assert "4 examples, 0 rules and 16 pool documents" in again.out
    assert "16 of 20 rows" not in dry_run(capfd, "a.jsonl", "--other").err


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("甲,体育？", "'体育？' .* '体育'"),
        ("甲,体育（待定）", "'体育（待定）' .* '体育'"),
        ("甲,同上", "mark for no value"),
        (",体育", "empty text"),
        ("#N/A,体育", "left out 1 row"),
        ("甲,体育##足球", "--path-separator '##'"),
    ],
)
def test_it_is_named(capfd, tmp_path, rows, named):
    write(tmp_path / "a.csv", f"{CSV}{rows}\n")
    assert re.search(named, dry_run(capfd, "a.csv").err)


def test_a_vector_without_brackets(capfd, tmp_path):
    write(tmp_path / "a.csv", "text,label\n球队,1 0\n股票,0 1\n基金,0 1\n")
    assert found(dry_run(capfd, "a.csv", *way_out(dry_run(capfd, "a.csv").err))) == "1 (2), 0 (1)"


def test_row_numbers_are_no_texts(capfd, tmp_path):
    write(tmp_path / "a.csv", ",label\n0,体育\n1,财经\n2,体育\n")
    assert "--text-column" in run_here(capfd, "train", "p.fenlei", "a.csv").err


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["C#", "C++", "R&D", "Real Estate", "科技/AI", "Food, Drink", "文化、艺术", "5G"],
)
def test_an_honest_name_is_not_doubted(capfd, tmp_path, name):
    write(tmp_path / "a.csv", f'{CSV}甲,"{name}"\n')
    assert not dry_run(capfd, "a.csv").err


def test_every_door_checks(tmp_path):
    project, doubtful = fenlei.Project(tmp_path / "p.fenlei"), [("球队上市", "体育;财经")]
    project.train(PAIRS)
    for door in (project.evaluate, project.add, project.teach, project.audit):
        with pytest.warns(FenleiWarning, match="looks like several"):
            door(doubtful)
        if door != project.evaluate:
            project.undo()
    for given in ({"examples": PAIRS + doubtful}, {"examples": PAIRS, "machine_labels": doubtful}):
        with pytest.warns(FenleiWarning, match="looks like several"):
            fenlei.train(**given)


def test_train_lists_what_it_found_and_warns_once(capfd, tmp_path):
    write(tmp_path / "a.csv", f"{CSV}球队赢得比赛,财经\n")
    said = run_here(capfd, "train", "p.fenlei", "a.csv").err
    assert "a.csv: text from 'text'; labels from 'label'." in said
    assert "Categories found: 财经 (3), 体育 (2)." in said
    assert said.count("Warning") == 1


def test_a_dry_run_shows_the_reading_and_stores_nothing(capfd, tmp_path):
    write(tmp_path / "a.csv", CSV)
    write(tmp_path / "k.csv", "体育,财经\n比赛,股票\n冠军,基金\n")
    write(tmp_path / "pool.csv", "标题\n今天下雨\n")
    assert dry_run(capfd, "a.csv", "--rules", "k.csv", "--pool", "pool.csv").out.splitlines() == [
        "a.csv: 4 examples; text from 'text'; labels from 'label'.",
        *(f"  {text} → {label}" for text, label in PAIRS[:3]),
        "pool.csv: 1 pool document; text from '标题'.",
        "  今天下雨",
        "Rules:",
        '  "比赛" or "冠军" -> "体育"',
        '  "股票" or "基金" -> "财经"',
        "Labels: 4 new.",
        "Pool: 1 new.",
        f"Categories found: {CLEAN}.",
        "Nothing was stored. p.fenlei would hold 2 categories, 4 examples, 2 rules and "
        "1 pool document.",
    ]
    assert not (tmp_path / "p.fenlei").exists()


@pytest.mark.parametrize(
    "table",
    [
        "类别,关键词\n体育,比赛、冠军\n财经,股票、基金\n",
        "体育\t财经\n比赛\t股票\n冠军\t基金\n",
        "类别,关键词,排除词\n体育,比赛,电竞\n财经,股票,\n",
    ],
)
def test_keywords_given_as_examples(capfd, tmp_path, table):
    write(tmp_path / "k.csv", table)
    assert "give it as --rules" in run_here(capfd, "train", "p.fenlei", "k.csv", "--dry-run").err


def test_a_zip_of_one_folder_is_a_pool(capfd, tmp_path):
    write(tmp_path / "a.zip", zipped({f"pages/{n}.html": f"<p>第 {n} 页" for n in range(3)}))
    assert "0 examples, 0 rules and 3 pool documents" in dry_run(capfd, "a.zip").out


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["train", "p.fenlei", "--categories", "tax.xlsx"], "--taxonomy"),
        (["export", "p.fenlei", "-o", "m.onnx"], "m.model"),
    ],
)
def test_a_file_name_of_the_wrong_kind(capfd, arguments, advice):
    run = run_here(capfd, *arguments)
    assert run.code and advice in run.err


def test_labels_that_are_questions_are_no_instructions(capfd, tmp_path):
    asked = ["怎么申请退款？", "运费？", "运费？", "发票？", "发票？"]
    rows = [f"请问第 {number} 单呢？,{label}" for number, label in enumerate(asked)]
    write(tmp_path / "a.csv", "\n".join(["text,label", *rows]))
    assert "怎么申请退款？ (1)" in found(dry_run(capfd, "a.csv"))
