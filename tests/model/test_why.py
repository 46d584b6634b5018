import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest

import fenlei
from fenlei.model import excerpts
from fenlei.text import compiling, packing, scanning
from tests.project.samples import WORDS, headlines, noise
from tests.samples import BASE, bundled, bundled_rules


@pytest.fixture(scope="module", params=["zh", "en"])
def trained(request):
    pool = [text for text, _ in bundled(request.param, "pool")]
    rules = bundled_rules(request.param)
    return fenlei.train(bundled(request.param, "examples"), rules=rules, pool=pool), pool


@pytest.mark.slow
def test_shares_and_bias_add_up_to_the_margin(trained):
    model, texts = trained
    whys = [decision.why for decision in model.classify(texts, why=True)]
    assert any(term.field == "rule" for why in whys for term in why.terms)
    for why in whys:
        total = why.bias + sum(term.share for term in why.terms)
        assert total == pytest.approx(why.margin, abs=1e-4)
        total = why.bias + sum(phrase.share for phrase in why.phrases)
        assert total == pytest.approx(why.margin, abs=1e-4)


@pytest.mark.slow
def test_reasons_are_the_same_by_the_kernel_and_one_by_one(trained, monkeypatch):
    model, texts = trained
    texts = [*texts[:60], "", " ".join(texts[:40])]
    monkeypatch.setattr(compiling, "_WORTH_LOADING", -1)
    together = [decision.why for decision in model.classify(texts, why=True)]
    monkeypatch.setattr(compiling, "_WORTH_LOADING", float("inf"))
    assert [model.classify([text], why=True)[0].why for text in texts] == together


def test_phrases_are_whole_words_as_the_text_spells_them():
    examples = [*BASE, ("the goalkeeper saved", "体育"), ("shares fell", "财经")]
    texts = ["昨天足球聯賽開幕了", "Goalkeepers don't sleep"]
    chinese, english = fenlei.train(examples).classify(texts, why=True)
    assert {"球联", "赛开"} <= {term.term for term in chinese.why.terms}
    assert [phrase.term for phrase in chinese.why.phrases] == ["足球聯賽", "開幕", "…"]
    assert english.why.phrases[0].term == "Goalkeepers"
    assert english.why.phrases[0].offsets == ((0, 11),)


def test_an_ignored_phrase_is_no_reason():
    model = fenlei.train(BASE, ignored_phrases=["股票市场"])
    (decision,) = model.classify(["股票市场。球队赢得比赛"], why=True)
    assert not any("股票" in phrase.term for phrase in decision.why.phrases)
    assert decision.why.sentence == "球队赢得比赛"


@pytest.mark.slow
def test_the_way_taken_never_changes_an_answer(trained, monkeypatch):
    model, texts = trained
    monkeypatch.setattr(scanning, "worth_compiling", lambda *_: True)
    together, decisions = model.scores(texts), model.classify(texts)
    monkeypatch.setattr(scanning, "worth_compiling", lambda *_: False)
    np.testing.assert_array_equal(np.vstack([model.scores([text]) for text in texts]), together)
    assert [model.classify([text])[0].scores for text in texts] == [d.scores for d in decisions]
    assert together.dtype == np.float32
    assert [[model.categories[n]] for n in together.argmax(axis=1)] == [
        list(decision.scores)[:1] for decision in decisions
    ]


def test_offsets_and_sentence_are_in_the_original_text():
    text = "今天……下雨。足球聯\n賽開幕！明天再说。"
    why = fenlei.train(BASE).classify([text], why=True)[0].why
    spelled = {term.term: text[slice(*term.offsets[0])] for term in why.terms}
    assert spelled["联赛"] == "聯\n賽"
    assert (why.category, why.sentence) == ("体育", "足球聯\n賽開幕！")


def test_a_title_is_evidence_of_its_own():
    pages = [
        fenlei.Document("alpha beta", title=title, labels=(title,)) for title in ("alpha", "beta")
    ]
    page = fenlei.Document("gamma", title="beta")
    decision = fenlei.train(pages).classify([page], why=True)[0]
    assert decision.labels == ["beta"]
    assert (decision.why.terms[0].term, decision.why.terms[0].field) == ("beta", "title")


def test_sparse_rows_answer_as_dense_ones(monkeypatch):
    examples = bundled("zh", "examples")
    texts = [text for text, _ in bundled("zh", "test")]
    dense = fenlei.train(examples).scores(texts)
    monkeypatch.setattr(packing, "_ALL_DENSE_CELLS", 0)
    monkeypatch.setattr(packing, "_HEAD_CELLS", 100)
    sparse = fenlei.train(examples).scores(texts)
    assert not np.array_equal(sparse, dense)
    np.testing.assert_allclose(sparse, dense, atol=0.03)


def test_a_very_long_text_has_few_reasons_that_add_up():
    examples = [each for name in WORDS for each in headlines(name, 20)]
    model = fenlei.train(examples, rules="罕见词 -> 医疗")
    lines = [text for text, _ in headlines("体育", 4000) + noise(6000) + headlines("财经", 30)]
    text = "。".join([*lines, "罕见词"])
    assert len(text) > excerpts.LONGEST_EXPLAINED
    (decision,), (plain,) = model.classify([text], why=True), model.classify([text])
    why = decision.why
    assert (decision.labels, decision.confidence) == (["体育"], plain.confidence)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fenlei.model.explaining.LONGEST_EXPLAINED", len(text))
        whole = model.classify([text], why=True)[0].why
    assert why.margin == pytest.approx(whole.margin, abs=1e-3)
    for shares in (why.terms, why.phrases):
        assert why.bias + sum(each.share for each in shares) == pytest.approx(why.margin, abs=1e-3)
    shares = {term.term: term.share for term in whole.terms}
    offsets = {term.term: term.offsets for term in whole.terms}
    for term in (term for term in why.terms if term.field == "text"):
        assert term.share == pytest.approx(shares[term.term], abs=1e-4)
        assert {*term.offsets} <= {*offsets[term.term]}
    assert why.rules == whole.rules
    assert len(str(decision.to_dict())) < len(str(whole)) / 4


def test_parts_that_are_built_when_read_are_like_any_others():
    def fresh():
        return model.classify(["股票上涨。球队赢了", "足球"], why=True)[0]

    model = fenlei.train(BASE, rules="球队 -> 体育")
    read = fresh()
    assert read.why.terms is read.why.terms and read.scores is read.scores
    assert read == fresh() == replace(fresh()) == pickle.loads(pickle.dumps(fresh()))
    assert fresh().to_dict()["why"] == read.to_dict()["why"] == asdict(fresh().why)
    assert repr(fresh()) == repr(read) and hash(fresh().why) == hash(read.why)


@pytest.mark.parametrize("worth_loading", [-1, float("inf")])
def test_scores_are_ranked_as_by_sorting(worth_loading, monkeypatch):
    model = fenlei.train([each for name in WORDS for each in headlines(name, 5)])
    monkeypatch.setattr(compiling, "_WORTH_LOADING", worth_loading)
    texts = [text for text, _ in [*noise(20), *headlines("体育", 5)]] + [""]
    for top in (1, 2, 9):
        for decision, row in zip(model.classify(texts, top=top), model.scores(texts), strict=True):
            ranked = sorted(zip(model.categories, row.tolist(), strict=True), key=lambda x: -x[1])
            assert list(decision.scores.items()) == [(a, round(b, 6)) for a, b in ranked[:top]]
