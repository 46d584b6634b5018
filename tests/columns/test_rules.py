"""Rules that test a column or a page's host."""

import pickle

import pytest

import fenlei
from fenlei import Document
from fenlei.errors import FenleiWarning, RuleError
from fenlei.rules.parser import parse_rules
from fenlei.rules.printing import format_rule
from tests.columns.samples import COMPLAINT, complaint, tickets
from tests.samples import BASE


def printed(text):
    (rule,) = parse_rules(text)
    return format_rule(rule.condition, rule.targets, rule.forced)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("渠道 ＝ 热线", "渠道 = 热线"),
        ("渠道 ==热线", "渠道 = 热线"),
        ('渠道="热线 2"', '渠道 = "热线 2"'),
        ('"sales channel" = web', '"sales channel" = web'),
        ("渠道 = (热线 or 门店、App)", "渠道 = 热线 or 渠道 = 门店 or 渠道 = App"),
        ("投诉 and 渠道 != 门店", "投诉 and not 渠道 = 门店"),
        ('"a=" = "="', "a= = ="),
        ("渠道=热线", "渠道=热线"),
        ("a= or =b or =", "a= or =b or ="),
    ],
)
def test_spellings(typed, meant):
    assert printed(f"{typed} -> X") == f"{meant} -> X" == printed(f"{meant} -> X")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("渠道 = -> X", "value is missing"),
        ("渠道 = (a or b -> X", "bracket"),
        ('渠道 "=" 热线 -> X', "and"),
        ("渠道 != 热线 -> X", "empty text"),
    ],
)
def test_faults(text, fault):
    with pytest.raises(RuleError, match=fault):
        parse_rules(text)


def test_a_rule_tests_a_cell_or_one_of_its_values():
    rules = '渠道 = APP => 线上\n投诉 and 渠道 = 热线 => 电话\n渠道 = "甲, 乙" => 两者'
    model = pickle.loads(pickle.dumps(fenlei.train(BASE, rules=rules)))
    cells = ["app", "门店；App", "热线", ["乙", "甲"], "甲", "Apple"]
    decisions = model.classify([*map(complaint, cells), Document("app", fields={})], why=True)
    assert [d.labels for d in decisions[:4]] == [["线上"], ["线上"], ["电话"], ["两者"]]
    assert [d.source for d in decisions] == ["rule"] * 4 + ["model"] * 3
    assert [[r.offsets for r in d.why.rules] for d in decisions[1:3]] == [[()], [((5, 7),)]]


@pytest.mark.parametrize("column", ["host", "Host", "域名"])
def test_a_host_covers_those_below_it(column):
    model = fenlei.train(BASE, rules=f"{column} = Goal.example => 体育")
    urls = ["https://goal.example", "http://m.GOAL.example:80/a", "goal.example/b"]
    urls += ["https://owngoal.example", "https://coin.example/goal.example", "http://[", None]
    decisions = model.classify([Document("股票", url=url) for url in urls])
    assert [d.labels for d in decisions] == [["体育"]] * 3 + [["财经"]] * 4


def test_hints_on_a_column_teach_the_pool_and_show_their_share():
    pool = [Document(d.text, fields={"组": d.fields["处理组"][:2]}) for d in tickets()]
    model = fenlei.train(rules="组 = 物流 -> 物流\n组 = (门店 or 热线) -> 投诉", pool=pool)
    documents = [Document("包裹还没发货", fields={"组": ""}), complaint("热线", "组")]
    first, second = model.classify(documents, why=True)
    assert (first.labels, second.labels) == (["物流"], ["投诉"])
    assert second.why.terms[0].term.startswith("组 = ") or second.why.rules[0].line == 2
    shares = sum(term.share for term in second.why.terms)
    assert second.why.bias + shares == pytest.approx(second.why.margin, abs=1e-4)
    with pytest.warns(FenleiWarning, match="'组', which these documents lack"):
        model.classify([COMPLAINT])


def test_a_test_without_spaces_or_with_a_value_that_no_row_has_is_named():
    with pytest.warns(FenleiWarning, match="渠道 = 热线"):
        fenlei.train(tickets(), rules="渠道=热线 -> 热线投诉")
    with pytest.warns(FenleiWarning, match="渠道 = 传真"):
        fenlei.train(tickets(), rules="渠道 = 传真 -> 热线投诉", pool=["别的"])


def test_a_project_previews_renames_and_learns_them(tmp_path):
    project, rule = fenlei.Project(tmp_path / "p.fenlei"), "处理组 = 热线投诉组 => 热线投诉"
    project.train(tickets(), evidence_columns=["楼层"])
    (preview,) = project.preview(rule)
    assert preview.example_matches == len({d.text for d in tickets()[60:]}) and not preview.breaks
    project.train(rules=rule)
    project.rename("热线投诉", "电话")
    assert project.rules == "处理组 = 热线投诉组 => 电话"
    assert project.classify([complaint("热线投诉组", "处理组")])[0].labels == ["电话"]


def test_aram_makes_no_node_of_a_test_which_still_acts():
    with pytest.warns(FenleiWarning):
        model = fenlei.train(BASE, rules="渠道 = 热线 => 财经", method="aram")
    assert model.classify([Document("球队", fields={"渠道": "热线"})])[0].labels == ["财经"]
