"""One person's change meets another's: names, drafts, settlements, and what was seen."""

import pytest

import fenlei
from fenlei import Document, FenleiError, FenleiWarning
from fenlei.errors import ConflictError
from fenlei.rules.editing import merged_rules
from tests.project.samples import BASE, headlines, standing, trained

PATHS = [("射门", "体育/足球"), ("扣篮", "体育/篮球"), ("涨停", "财经/股票")]
TEXT = "央行发布年报"
KEY = Document(TEXT).key.hex()


@pytest.fixture
def project(tmp_path):
    project = fenlei.Project(tmp_path / "p.fenlei")
    project.add(BASE, pool=[TEXT])
    return project


def names(project):
    return {each.name: each.examples for each in project.status().categories if each.is_leaf}


@pytest.mark.parametrize(
    ("edit", "leaves"),
    [
        (lambda p: p.rename("体育/足球", "英超"), {"体育/英超": 1, "体育/篮球": 1}),
        (lambda p: p.rename("足球", "体育 / 英超 "), {"体育/英超": 1, "体育/篮球": 1}),
        (lambda p: p.merge(["足球"], "体育 > 篮球"), {"体育/篮球": 2}),
        (lambda p: p.merge(["足球", "篮球"], "球类"), {"体育/球类": 2}),
        (lambda p: p.merge(["体育"], "足球"), {"体育/足球/篮球": 1}),
        (lambda p: p.edit_rules(add="点球 -> 足球"), {"体育/足球": 1, "体育/篮球": 1}),
    ],
)
def test_a_name_among_paths_makes_no_second_category(tmp_path, edit, leaves):
    project = fenlei.Project(tmp_path / "p.fenlei")
    project.set_taxonomy({}, path_separator="/")
    project.add(PATHS)
    for taken in ("篮球", "体育 / 篮球", "体育/篮球 "):
        with pytest.raises(FenleiError, match="is a category already"):
            project.rename("体育/足球", taken)
    edit(project)
    assert names(project) == leaves | {"财经/股票": 1}


def test_space_round_a_name_makes_no_category(project):
    project.teach([("扣篮", "体育 ")])
    project.add([("射门", "\u3000体育")])
    project.answer(KEY, [" 财经"])
    project.rename("财经", "金融 ")
    assert names(project) == {"体育": 4, "金融": 3}


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("a -> x|b -> y|c -> z|", "# 甲|a -> x|b -> y|", "# 甲|a -> x|b -> y|c -> z|"),
        ("a -> x|b -> y|c -> z|", "a -> x # 甲|b -> y|", "a -> x # 甲|b -> y|c -> z|"),
        ("a -> x # 乙|b -> y|", "a -> x # 甲|b -> y|", "a -> x # 乙|# 甲|b -> y|"),
        ("b -> y|", "a -> x # 甲|b -> y|", "# 甲|b -> y|"),
        ("# 乙|a->x|b -> y|", "b -> y|d -> z|# 丙|", "# 乙|b -> y|d -> z|# 丙|"),
        ("a -> x|b -> y|c->z|", "a -> x|b -> y|c -> z|", "a -> x|b -> y|c->z|"),
    ],
)
def test_two_edits_of_the_rules_keep_both_comments(mine, theirs, merged):
    texts = (each.replace("|", "\n") for each in ("a -> x|b -> y|", mine, theirs))
    assert merged_rules(*texts) == merged.replace("|", "\n")


def test_a_draft_of_the_rules_follows_a_rename(project):
    project.set_rules(base := "比赛 -> 体育\n")
    project.rename("体育", "运动")
    with pytest.warns(FenleiWarning, match="运动"):
        project.set_rules(f"{base}冠军 -> 体育\n", base=base)
    assert project.rules == "比赛 -> 运动\n冠军 -> 运动\n"


@pytest.mark.filterwarnings("ignore::fenlei.FenleiWarning")
def test_a_settled_disagreement_stays_settled(project):
    project.answer(KEY, ["体育"], by="甲")
    project.answer(KEY, ["财经"], by="乙")
    project.settle(KEY, ["财经"], by="丙")
    with pytest.raises(ConflictError, match="丙 has settled this as 财经"):
        project.settle(KEY, ["体育"], by="甲")
    assert project.settle(KEY, ["财经"], by="乙").change is None
    assert standing(project)[TEXT] == ("财经",)


@pytest.mark.filterwarnings("ignore::fenlei.FenleiWarning")
@pytest.mark.parametrize("who", ["甲", "乙"])
def test_agreeing_after_seeing_the_other_answer_is_no_agreement(project, who):
    answers = {"甲": "体育", "乙": "财经"}
    for name, label in answers.items():
        project.answer(KEY, [label], by=name)
    assert [(pair.documents, pair.agreed) for pair in project.team().agreements] == [(1, 0)]
    project.retract(by=who)
    project.answer(KEY, [label for name, label in answers.items() if name != who], by=who)
    assert project.team().agreements == project.team().disagreements == ()


def test_a_text_whose_guess_was_seen_is_no_audit_for_that_person(project):
    project.train()
    assert project.next_review(only="teach", by="甲").suggestion
    project.release(by="甲")
    assert project.next_review(only="audit", by="甲") is None
    assert project.next_review(only="audit", by="乙").audit
    with pytest.warns(FenleiWarning, match="no audit label"):
        project.answer(KEY, ["财经"], audit=True, by="甲")
    assert project.status().audit == 0


@pytest.mark.slow
@pytest.mark.parametrize("way", ["teach", "label_found"])
def test_a_confirmed_suspect_stays_away(tmp_path, way):
    slip = Document(headlines("体育", 21)[-1][0], labels=("财经",))
    project = trained(tmp_path, [*headlines("体育", 20), *headlines("财经", 20), slip])
    assert [each.example.text for each in project.suspects()] == [slip.text]
    project.teach([slip]) if way == "teach" else project.label_found([slip.key.hex()], ["财经"])
    project.train(headlines("财经", 3, 1))
    assert project.suspects() == []
