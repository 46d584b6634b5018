"""A preview against what saving the rule and training give."""

import shutil

import pytest

import fenlei
from tests.samples import bundled

EXAMPLES = bundled("zh", "examples")
TEXTS = [text for text, _ in EXAMPLES]


@pytest.fixture(scope="module", params=[False, True], ids=["one label", "several"])
def base(request, tmp_path_factory):
    project = fenlei.Project(tmp_path_factory.mktemp("preview") / "news.fenlei")
    project.train(EXAMPLES, multi_label=request.param)
    return project.path


@pytest.fixture
def project(base, tmp_path):
    return fenlei.Project(shutil.copy(base, tmp_path))


def broken(preview):
    return {move.document.text: list(move.after) for move in preview.breaks}


def wrong(project):
    answers = zip(EXAMPLES, project.classify(TEXTS), strict=True)
    return {text: sorted(d.labels) for (text, labels), d in answers if d.labels != list(labels)}


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["国足 => not 体育", "国足 => 财经", "国足 => 足球"])
def test_a_forced_rule_shows_what_training_gives_before_and_after_it_is_saved(project, rule):
    before = broken(project.preview(rule)[0])
    project.set_rules(rule)
    assert broken(project.preview(rule)[0]) == before
    project.train()
    given = wrong(project)
    assert broken(project.preview(rule)[0]) == given != {}
    assert before.keys() == given.keys()
    assert [len(labels) for labels in before.values()] == [len(given[text]) for text in before]


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["国足 -> 财经", "国足 -> not 体育", "国足 or 央行 -> 彩票"])
def test_a_hint_is_said_to_break_just_what_saving_it_breaks(project, rule):
    (preview,) = project.preview(rule)
    assert preview.example_matches and not wrong(project)
    project.set_rules(rule)
    assert broken(preview) == wrong(project)


def test_a_preview_names_a_category_that_saving_would_make(project):
    with pytest.warns(fenlei.FenleiWarning, match="no category 財經 yet, though there is 财经"):
        project.preview("央行 -> 財經")


def test_saved_rules_count_unless_they_are_replaced(project):
    project.train(rules="国足 => not 体育")
    rule = "国足 or 蹴鞠 => not 体育"
    assert not project.preview(rule)[0].breaks
    assert broken(project.preview(rule, replacing=True)[0]) == wrong(project)


def test_rules_use_todays_names(project):
    project.merge(["体育", "财经"], "要闻")
    for rule, holds in (("国足 => not 要闻", "要闻".__ne__), ("国足 => 体育", "体育".__eq__)):
        (preview,) = project.preview(rule)
        assert len(preview.breaks) == preview.example_matches > 0
        assert all(any(map(holds, move.after or [""])) for move in preview.breaks)


def test_before_any_training_only_a_forced_rule_breaks_examples(tmp_path):
    project = fenlei.Project(tmp_path / "new.fenlei")
    project.add([("球队赢得比赛", "体育"), ("股票上涨", "财经")])
    forced, hint = project.preview("比赛 => 财经\n股票 -> 体育")
    assert (broken(forced), broken(hint)) == ({"球队赢得比赛": ["财经"]}, {})
