from dataclasses import replace

import pytest

import fenlei
from fenlei import FenleiWarning
from fenlei.classic.choice import METHODS, Choice, parse_words
from fenlei.classic.rule_nodes import rule_nodes
from fenlei.errors import TrainingError
from fenlei.model.model import model_bytes, model_from_bytes, parts_of
from fenlei.rules.parser import parse_rules
from tests.model.test_laws import BASE, EXAMPLES


def features_of(examples, method, **options):
    return parts_of(fenlei.train(examples, method=method, options=options)).scorer.features


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("forest", {}, "no method 'forest'.*linear, aram"),
        ("svm", {"k": 3}, "svm has no setting 'k'.*kernel.*ranking"),
        ("linear", {"C": 3}, "linear has no setting 'C'.*terms"),
        ("knn", {"norm": "l3"}, "norm can't be 'l3'.*l1, l2, max"),
        ("knn", {"features": 0}, "features can't be '0'"),
        ("aram", {"rho_a": 2}, "rho_a can't be '2'"),
        ("bayes", {"user_words": "my words.txt"}, "a file's name"),
        ("bayes", {"min_df": 9}, "lower min_df"),
    ],
)
def test_bad_choices_are_refused(method, options, message):
    with pytest.raises(TrainingError, match=message):
        fenlei.train(BASE, method=method, options=options)


def test_names_keys_and_values_take_any_case():
    typed = Choice.parse(" SVM", {"Kernel": "RBF", "c": "2", "MIN-DF": "２", "Features": "ALL"})
    assert typed == Choice.parse("svm", {"kernel": "rbf", "C": 2, "min_df": 2, "features": "all"})
    assert typed.text == {"min_df": 2, "features": None}
    assert Choice.parse("linear", {"norm": "auto"}).is_default


def test_defaults_follow_the_length_of_the_texts_and_the_method():
    short = Choice.parse("aram", {}).feature_options(["短文"])
    long = Choice.parse("svm", {"stem": "yes"}).feature_options(["长文" * 200])
    assert (short.terms, short.stop_list, short.norm) == ("pairs", False, "l1")
    assert (long.terms, long.stop_list, long.norm, long.stem) == ("words", True, "l2", True)


@pytest.mark.parametrize("method", ["balanced-svm", "bayes"])
def test_text_settings_reach_the_features(method):
    examples = [("the ponies and 云原生技术", "a"), ("the running dogs", "b")]
    options = {"terms": "words", "stem": True, "stop_list": True, "user_words": "云原生"}
    assert features_of(examples, method, **options).terms == [
        "dog",
        "poni",
        "run",
        "云原生",
        "技术",
    ]
    assert len(features_of(EXAMPLES[:20], method, features=6, ranking="ig").terms) == 6


def test_words_as_people_list_them():
    listed = "\ufeff云原生 12 n\r\nA股，区块链 元宇宙、Real Madrid\n\n"
    assert set(parse_words(listed)) == {"云原生", "A股", "区块链", "元宇宙", "Real Madrid"}


def test_words_may_come_as_a_list():
    assert Choice.parse("svm", {"user_words": ["云原生", "A股"]}).text == {
        "user_words": ("A股", "云原生")
    }
    assert (
        "云原生"
        in features_of([("云原生技术", "a"), ("猫", "b")], "bayes", user_words=["云原生"]).terms
    )


@pytest.mark.parametrize("method", METHODS[2:])
def test_a_method_that_needs_examples_says_so(method):
    with pytest.raises(TrainingError, match="needs examples"):
        fenlei.train(rules="疫苗 -> 医疗\n股票 -> 财经", method=method)


def test_the_pool_and_other_are_not_silently_dropped():
    with pytest.warns(FenleiWarning, match="doesn't learn from the pool"):
        fenlei.train(BASE, pool=["天气晴朗"], method="bayes")
    with pytest.raises(TrainingError, match="--no-other"):
        fenlei.train(BASE, pool=["天气晴朗"], method="bayes", other=True)


def test_knn_names_its_neighbours_and_takes_any_k():
    model = fenlei.train(EXAMPLES, method="knn", options={"k": 3})
    neighbours = model.classify([EXAMPLES[7].text], why=True)[0].why.neighbours
    assert (len(neighbours), neighbours[0]) == (3, "d7")
    model = fenlei.train(BASE[1:3], method="knn", options={"k": 99})
    assert (model.classify(["股票"])[0].labels, model.calibrated) == (["财经"], False)


def test_svm_reports_its_support_vectors_by_category(tmp_path):
    facts = fenlei.Project(tmp_path / "a.fenlei").train(BASE, method="svm").facts
    assert facts["support_vectors"] == 4
    assert facts["support_vectors_by_category"] == {"体育": 4, "财经": 4}


def test_aram_makes_a_node_of_each_conjunction_and_needs_no_example():
    model = fenlei.train(rules="(疫苗 or C++) and 接种 -> 医疗\n股票 -> 财经", method="aram")
    scorer = parts_of(model).scorer
    nodes = {
        (*(scorer.features.terms[f] for f in node.features), model.categories[node.labels.argmax()])
        for node in scorer.method.networks[0].nodes()
    }
    assert nodes == {("c++", "接种", "医疗"), ("接种", "疫苗", "医疗"), ("股票", "财经")}
    decision = model.classify(["疫苗接种"], why=True)[0]
    assert (decision.labels, decision.why.rules[0].line) == (["医疗"], 1)


def nodes_of(text, multi_label=False):
    nodes = rule_nodes(parse_rules(text), multi_label, str.lower)
    return [(sorted(node.keywords), sorted(node.categories)) for node in nodes]


def test_aram_warns_of_what_it_cannot_express():
    with pytest.warns(FenleiWarning, match=r"'not' \(lines 1, 2\)"):
        assert nodes_of("a or (b and not c) -> X\nd -> not X") == [(["a"], ["X"])]
    with pytest.warns(FenleiWarning, match=r"combinations of keywords \(line 1\)"):
        assert nodes_of(" and ".join(f"(a{n} or b{n})" for n in range(11)) + " -> X") == []


def test_aram_detects_contradictions():
    text = "Apple and pie -> X\nplum or (pie and apple) -> Y"
    with pytest.warns(FenleiWarning, match=r"X \(line 1\) and Y \(line 2\)"):
        assert nodes_of(text) == [(["plum"], ["Y"])]
    assert nodes_of(text, multi_label=True)[0] == (["apple", "pie"], ["X", "Y"])


def test_linear_with_a_text_setting_says_that_it_is_another_method(recwarn):
    named = fenlei.train(BASE, method="balanced-svm", options={"norm": "l2"})
    assert not recwarn
    with pytest.warns(FenleiWarning, match="trains balanced-svm instead.*no pool.*--set norm="):
        spelled = fenlei.train(BASE, options={"norm": "l2"})
    assert model_bytes(spelled) == model_bytes(named)


def test_balanced_svm_stored_as_linear_still_opens():
    model = fenlei.train(BASE, method="balanced-svm")
    parts = parts_of(model)
    old = fenlei.Model(replace(parts, method="linear", scorer=replace(parts.scorer, name="linear")))
    opened = model_from_bytes(model_bytes(old), "old")
    assert opened.classify(["股票大涨"]) == model.classify(["股票大涨"])
