"""Learning with a tree, and deciding in it."""

import pickle
import random
import re

import numpy as np
import pytest

import fenlei
from fenlei import Decision, Document, FenleiError, FenleiWarning
from fenlei.evaluation import evaluate
from fenlei.tree import Tree
from tests.taxonomy.samples import PARENTS, as_paths, examples, text

SPORT = "球队，教练，冠军"  # and no word of either sport


@pytest.fixture(scope="module")
def model():
    return fenlei.train(examples(), taxonomy=PARENTS)


def decide(model, text, **options):
    return model.classify([text], **options)[0]


def test_a_decision_carries_its_path(model):
    record = decide(model, "门将扑出点球").to_dict()
    assert (record["labels"], record["paths"]) == (["足球"], [["体育", "足球"]])
    assert model.categories == tuple(sorted(PARENTS))
    assert model.parents == {name: parent for name, parent in PARENTS.items() if parent}


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_parent_is_never_less_probable_than_its_child(multi_label):
    model = fenlei.train(examples(), taxonomy=PARENTS, multi_label=multi_label)
    decisions = model.classify([text for text, _ in examples(seed=1, categories=["足球", "基金"])])
    for decision in decisions:
        assert decision.parent_scores
        for child, score in decision.scores.items():
            assert decision.parent_scores.get(PARENTS[child], 1) >= score


def test_falling_back_gives_the_deepest_category_that_is_sure(model):
    texts = ["门将扑出点球，射门越位", SPORT, "球队，教练，市场，资金", "hello"]
    leaf, parent, neither, unknown = model.classify(texts, fall_back=0.9)
    assert (leaf.status, leaf.labels) == ("filed", ["足球"])
    assert (parent.status, parent.labels, parent.paths) == ("filed", ["体育"], [["体育"]])
    assert parent.confidence == pytest.approx(
        parent.scores["足球"] + parent.scores["篮球"], abs=1e-5
    )
    assert next(iter(parent.scores)) == "体育"
    assert (neither.status, neither.labels) == ("review", decide(model, texts[2]).labels)
    assert (unknown.status, unknown.paths) == ("none", [])
    with pytest.raises(FenleiError, match="from 0 to 1"):
        model.classify(texts, fall_back=90)


def test_each_of_several_labels_falls_back_by_itself():
    model = fenlei.train(examples(), taxonomy=PARENTS, multi_label=True)
    usual = decide(model, SPORT)
    assert usual.confidence < usual.parent_scores["体育"]
    assert decide(model, SPORT, fall_back=usual.parent_scores["体育"]).labels == ["体育"]


def test_a_flat_model_is_as_it_was():
    flat = fenlei.train(as_paths(examples(), "/"))
    assert "体育/足球" in flat.categories
    assert "paths" not in decide(flat, SPORT).to_dict()
    assert decide(flat, SPORT, fall_back=0.99).status == "review"


def test_the_model_file_keeps_the_tree(tmp_path):
    model = fenlei.train(examples(), taxonomy=PARENTS, rules="奥运 => 体育")
    model.save(tmp_path / "model")
    texts = [SPORT, "奥运，涨停"]
    for copy in (fenlei.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.classify(texts, fall_back=0.9) == model.classify(texts, fall_back=0.9)


@pytest.mark.parametrize("separator", ["/", "##"])
def test_labels_are_paths_when_the_separator_is_named(separator):
    model = fenlei.train(as_paths(examples(), separator), path_separator=separator)
    assert decide(model, "射门").paths == [["体育", f"体育{separator}足球"]]


def test_a_label_with_its_parent_is_one_label():
    rows = [(text, {name, PARENTS[name] or name}) for text, name in examples()]
    assert not fenlei.train(rows, taxonomy=PARENTS).multi_label


@pytest.mark.slow
def test_the_order_of_the_knowledge_changes_no_answer():
    rows = [*examples(), *examples(categories=["体育"])]
    one = fenlei.train(rows, taxonomy=PARENTS)
    other = fenlei.train(rows[::-1], taxonomy=dict(reversed(PARENTS.items())))
    assert one.classify([SPORT]) == other.classify([SPORT])


@pytest.mark.slow
@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("given_as", ["examples", "machine_labels"])
def test_examples_of_a_parent_teach_its_branch(multi_label, given_as):
    rng = random.Random(0)
    coarse = [
        ("，".join(rng.sample(words.split(), 3)), name)
        for name, words in (
            ("体育", "奥运 金牌 体操 游泳 田径"),
            ("财经", "银行 利率 存款 贷款 央行"),
        )
        for _ in range(15)
    ]
    knowledge = {"examples": examples()}
    knowledge[given_as] = knowledge.get(given_as, []) + coarse
    model = fenlei.train(**knowledge, taxonomy=PARENTS, multi_label=multi_label)
    decisions = model.classify(["奥运游泳金牌", "央行存款利率", "射门，点球"])
    assert [decision.paths[0][0] for decision in decisions] == ["体育", "财经", "体育"]
    assert decisions[2].labels == ["足球"]
    assert "体育" not in model.categories


def test_examples_of_parents_and_keywords_of_leaves_are_enough(tmp_path):
    (tmp_path / "tree.csv").write_text(
        "category,parent,keywords\n体育,,\n财经,,\n足球,体育,射门 点球\n篮球,体育,扣篮 三分\n"
        "股票,财经,涨停 股价\n基金,财经,净值 申购\n",
        "utf-8",
    )
    leaves = ["足球", "篮球", "股票", "基金"]
    coarse = [(text, PARENTS[name]) for text, name in examples(40, categories=leaves)]
    model = fenlei.train(coarse, taxonomy=tmp_path / "tree.csv")
    decisions = model.classify(["门将，越位", "篮板，盖帽", "大盘，沪指", "赎回，定投"])
    assert [decision.labels[0] for decision in decisions] == leaves


def test_siblings_share_evidence():
    """Each leaf has words of its parent that only its siblings' examples show."""
    rng, parents = random.Random(0), {f"{p}.{c}": str(p) for p in range(6) for c in range(8)}

    def word():
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6))

    of_parent = {p: [word() for _ in range(40)] for p in "012345"}
    of_leaf = {c: word() for c in "01234567"}

    def rows(each):
        return [
            (" ".join([*rng.sample(of_parent[p], 3), of_leaf[name[2]]]), name)
            for name, p in parents.items()
            for _ in range(each)
        ]

    train, (texts, names) = rows(3), zip(*rows(10), strict=True)
    siblings = np.array([[name[0] == other[0] for other in parents] for name in names])
    flat, tree = (
        (model.scores(texts) * siblings).sum(axis=1).mean()
        for model in (fenlei.train(train), fenlei.train(train, path_separator="."))
    )
    assert tree > 0.99 and 1 - flat > 10 * (1 - tree)


def test_the_shares_of_a_why_add_up(model):
    why = decide(model, text("基金", random.Random(1)), why=True).why
    assert why.bias + sum(term.share for term in why.terms) == pytest.approx(why.margin, abs=1e-4)


@pytest.mark.parametrize(
    ("rules", "given", "status", "labels"),
    [
        ("奥运 => 体育", "奥运，涨停，股价，扣篮", "filed", ["篮球"]),
        ("奥运 => 体育\n男足 => 足球", "奥运，男足，扣篮", "filed", ["足球"]),
        ("奥运 => 体育, not 篮球", "奥运，扣篮", "filed", ["足球"]),
        ("奥运 => 体育\n个股 => 股票", "奥运，个股", "review", ["股票"]),
        ("奥运 => 体育\n央行 => 财经", "奥运，央行，扣篮，三分", "review", ["篮球"]),
    ],
)
def test_a_rule_may_bind_the_answer_to_a_parent(rules, given, status, labels):
    decision = decide(fenlei.train(examples(), taxonomy=PARENTS, rules=rules), given)
    assert (decision.status, decision.labels, decision.source) == (status, labels, "rule")


def test_rules_for_and_against_a_parent():
    rules = "奥运 => 体育\n央行 -> 财经\n彩票 => not 体育"
    model = fenlei.train(examples(), taxonomy=PARENTS, rules=rules)
    bound, hinted, barred = model.classify(["奥运", "央行", "彩票，射门，涨停"], fall_back=0.7)
    assert (bound.labels, bound.confidence) == (["体育"], pytest.approx(1, abs=1e-5))
    assert [hinted.paths[0][0], barred.paths[0][0]] == ["财经", "财经"]
    several = fenlei.train(examples(), taxonomy=PARENTS, rules=rules, multi_label=True)
    assert {"篮球", "股票"} <= set(decide(several, "奥运，涨停，股价，大盘，扣篮").labels)


def test_rules_alone_may_name_a_parent():
    model = fenlei.train(rules="射门 -> a/b\n扣篮 -> a/c\n比赛 => a\n涨停 -> d", path_separator="/")
    assert decide(model, "比赛", fall_back=0.9).labels == ["a"]


def test_a_label_outside_the_taxonomy_is_kept_and_named():
    with pytest.warns(FenleiWarning, match="lacks 足求"):
        model = fenlei.train([*examples(), Document("射门", labels=("足求",))], taxonomy=PARENTS)
    assert "足求" in model.categories


def test_a_cycle_in_a_mapping_is_refused():
    with pytest.raises(FenleiError, match=re.escape("b > a > b")):
        fenlei.train(examples(), taxonomy={"a": "b", "b": "a"})


def test_figures_for_each_level():
    tree = Tree({"a": "", "a1": "a", "a2": "a", "b": "", "b1": "b"})
    pairs = [("a1", "a1"), ("a1", "a2"), ("a1", "a"), ("a2", "b1"), ("a", "a2")]
    decisions = [Decision("", "filed", [given]) for _, given in pairs]
    measured = evaluate([[true] for true, _ in pairs], decisions, tree=tree)
    assert [(s.precision, s.recall) for s in measured.levels] == [(4 / 5, 4 / 5), (1 / 3, 1 / 4)]
    assert measured.hierarchical.f1 == 2 * 5 / (8 + 9)
    assert evaluate([["a1"]], decisions[:1]).hierarchical is None
