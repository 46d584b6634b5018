import pytest

import fenlei
from fenlei import FenleiError, Project
from fenlei.project.store.database import Transaction
from tests.project.samples import BASE, headlines, labels, trained

EXAMPLES = headlines("体育", 10) + headlines("财经", 10)
POOL = dict(row for name in ("体育", "财经", "医疗") for row in headlines(name, 30, 1))


@pytest.mark.slow
def test_a_pool_alone_leads_to_a_model(tmp_path):
    project = Project(tmp_path / "news.fenlei")
    assert project.status().next_step.kind == "start"
    assert not project.path.exists()
    assert not project.train(pool=list(POOL)).trained
    assert project.status().next_step.kind == "discover"
    assert project.next_review().suggestion is None
    first, second, third, *_ = topics = project.discover()
    project.ignore(third.keywords)
    assert third not in project.discover()
    project.undo()
    assert project.discover() == topics
    project.adopt(first.keywords, "甲")
    project.adopt(second.keywords, "a b")
    assert project.status().next_step.kind == "train"
    assert project.train().categories == ("a b", "甲")


@pytest.mark.slow
def test_review_mixes_in_the_audit_and_ends(tmp_path):
    project = trained(tmp_path, EXAMPLES, pool=list(POOL), precision=0.9)
    first = project.next_review()
    assert project.next_review(skip=[first.key]).key != first.key
    items = []
    while item := project.next_review():
        assert (item.suggestion is None) == (item.audit or item.hidden)
        project.answer(item.key, [POOL[item.document.text]], audit=item.audit)
        items.append(item)
    assert [item.audit for item in items[:20]] == [False, True] * 10
    assert sorted(item.document.text for item in items) == sorted(POOL.keys() - dict(EXAMPLES))
    audited = [item.key for item in items if item.audit]
    assert audited == sorted(audited)
    with pytest.raises(FenleiError, match="no document"):
        project.answer("00", ["体育"])


@pytest.mark.slow
def test_review_reads_no_more_of_a_larger_pool(tmp_path, monkeypatch):
    project, read, counts = trained(tmp_path), [], []
    text = Transaction.text
    monkeypatch.setattr(Transaction, "text", lambda *given: read.append(1) or text(*given))
    for size in (2000, 8000):
        project.add(pool=[f"比赛股票{number}" for number in range(size)])
        read.clear()
        assert Project(project.path).next_review()
        counts.append(len(read))
    assert counts[0] == counts[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "lesson", [{"examples": headlines("医疗", 3, 2)}, {"rules": "疫苗 -> 医疗"}]
)
def test_a_new_category_sends_its_nones_back_to_review(tmp_path, lesson):
    medical = ["医院疫苗医生患者", "疫苗门诊护士治疗手术"]
    nones = [(text, ()) for text in medical + [text for text, _ in headlines("天气", 6)]]
    project = trained(tmp_path, EXAMPLES + nones)
    assert project.train(**lesson).rechecks == 2
    assert project.status().next_step.kind == "recheck"
    for _ in medical:
        item = project.next_review()
        assert (item.document.text in medical, item.recheck) == (True, "医疗")
        project.answer(item.key, ["医疗"])
    assert project.next_review() is None


def test_a_preview_shows_matches_fixes_and_breaks(tmp_path):
    project = trained(tmp_path, pool=["前" * 50 + "，比赛", "提高考试成绩"])
    project.teach([("电竞比赛概念股", "财经")])
    preview, absent = project.preview("比赛 => 财经\n高考 -> 教育")
    assert (preview.example_matches, preview.pool_matches, preview.searched) == (2, 1, 7)
    assert [m.excerpt[slice(*m.offsets[0])] for m in preview.samples] == ["比赛"] * 3
    assert preview.fixes == ()  # the training learns that correction with or without the rule
    assert [move.document.text for move in preview.breaks] == ["球队赢得比赛"]
    assert (absent.line, absent.samples, project.rules) == (2, (), "")
    project.add([(f"比赛{mark}", "体育") for mark in "，。！"] + [("比赛 ", "财经")])
    (preview,) = project.preview("比赛 => 财经")
    assert "财经" in {label for move in preview.fixes for label in move.after}


def test_rules_are_edited_line_by_line(tmp_path):
    project = trained(tmp_path, rules="# 说明\n比赛 -> 体育\n股票 -> 财经")
    assert project.edit_rules(add="IF 比赛 THEN 体育") is None
    project.edit_rules(add="疫苗 => 医疗", remove=["股票->财经"])
    assert project.rules == "# 说明\n比赛 -> 体育\n疫苗 => 医疗\n"
    for edit in ({"remove": [1]}, {"add": "a b -> c"}, {"add": "a -> b, c"}, {"add": "# 无"}):
        with pytest.raises(FenleiError):
            project.edit_rules(**edit)
    project.train()
    assert labels(project, "疫苗") == ["医疗"]


def test_held_out_quality_is_measured_once(tmp_path):
    project = trained(tmp_path, EXAMPLES)
    assert project.status().evaluation is None
    quality = project.quality()
    assert (quality.source, len(quality.documents), quality.evaluation.micro_f1) == (
        "held-out",
        20,
        1,
    )
    assert Project(project.path).quality(lambda *_: pytest.fail("trained again")) == quality
    assert project.status().evaluation == quality.evaluation
    assert project.evaluate(BASE + BASE).documents == 8


def test_dumped_files_make_the_same_project(tmp_path):
    examples = [*BASE, ("=今天\n多云", ()), ("疫苗", "a,b")]
    project = trained(tmp_path, examples, rules="比赛 -> 体育", pool=["足球比赛", "银行股票"])
    files = {path.stem: path for path in project.dump(tmp_path / "plain")}
    copy = Project(tmp_path / "copy.fenlei")
    rules = files["rules"].read_text("utf-8")
    copy.train(fenlei.read(files["examples"]), rules=rules, pool=fenlei.read(files["pool"]))
    texts = ["多云", "比赛", "疫苗"]
    assert copy.classify(texts) == project.classify(texts)
    with pytest.raises(FenleiError, match="already holds"):
        project.dump(tmp_path / "plain")


@pytest.mark.slow
@pytest.mark.parametrize("multi_label", [False, True])
def test_every_view_works_between_a_merge_and_the_next_training(tmp_path, multi_label):
    examples = EXAMPLES + headlines("医疗", 10) + headlines("天气", 10)
    rules = "台风 -> 天气\n疫苗 => 医疗"
    project = trained(tmp_path, examples, pool=list(POOL), rules=rules, multi_label=multi_label)
    project.merge(["体育", "医疗"], "民生")
    project.teach([("新书发布", "文化")])
    present = {"民生", "财经", "天气", "文化"}
    assert {category.name for category in project.status().categories} == present
    assert set(project.suggest_keywords()) == set(project.next_review().suggestion.scores) | {
        "文化"
    }
    assert set(project.quality().evaluation.categories) <= present
    assert project.preview("疫苗 -> 民生")[0].breaks == ()
    assert project.discover() == project.suspects() == []
    with pytest.raises(FenleiError, match="learned the merge"):
        project.extract_rules()
    project.export(tmp_path / "small.model", quantize=True)
    answers = fenlei.load(tmp_path / "small.model").classify(["疫苗", "新书发布"])
    assert [(d.labels, d.source) for d in answers] == [(["民生"], "rule"), (["文化"], "correction")]
