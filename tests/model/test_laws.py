"""What holds for a model, whatever its method."""

import os
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

import fenlei
from fenlei import Document
from fenlei.classic.choice import METHODS
from fenlei.errors import TrainingError
from fenlei.model.model import model_bytes

pytestmark = pytest.mark.filterwarnings("ignore::fenlei.FenleiWarning")

VARIANTS = {method: (method, {}) for method in METHODS} | {
    "linear-stems": ("linear", {"stem": True}),
    "svm-rbf": ("svm", {"kernel": "rbf"}),
    "knn-l1": ("knn", {"distance": "l1"}),
}
BASE = [
    ("球队赢得比赛", "体育"),
    ("足球联赛开幕", "体育"),
    ("股票市场上涨", "财经"),
    ("银行下调利率", "财经"),
]
TOPICS = {
    "体育": "球队 比赛 足球 联赛 冠军 教练 goal",
    "财经": "股票 市场 银行 利率 基金 投资 bank",
    "医疗": "医院 疫苗 患者 手术 药物 医生 nurse",
}
FILLERS = "今天 报道 表示 北京 消息 最新"
RULES = "奥运 or 冠军 -> 体育\n央行 and not 球迷 => 财经\n宠物 => not 医疗"


def made_up(count, seed, topics=1):
    rng, documents = random.Random(seed), []
    for number in range(count):
        labels = rng.sample(sorted(TOPICS), rng.randint(1, topics))
        words = [word for label in labels for word in rng.sample(TOPICS[label].split(), 3)]
        text = "，".join(words + rng.sample(FILLERS.split(), 2))
        documents.append(Document(text, f"d{number}", tuple(sorted(labels))))
    return documents


EXAMPLES, UNSEEN = made_up(45, 0), made_up(20, 1)
TEXTS = [document.text for document in UNSEEN] + ["", "央行和球队", "奥运", "宠物医院", "zzqx"]


def train(variant, examples, **more):
    method, options = VARIANTS[variant]
    return fenlei.train(examples, method=method, options=options, **more)


@cache
def trained(variant):
    return train(variant, EXAMPLES, rules=RULES)


@cache
def base(variant):
    return train(variant, BASE)


def labels(model, *texts):
    return [decision.labels for decision in model.classify(texts)]


@pytest.fixture(params=VARIANTS)
def variant(request):
    return request.param


def test_it_learns_and_is_calibrated(variant):
    decisions = trained(variant).classify(UNSEEN)
    assert [tuple(d.labels) for d in decisions] == [document.labels for document in UNSEEN]
    assert all(decision.calibrated for decision in decisions)
    assert np.mean([decision.confidence for decision in decisions]) > 0.8


def test_scores_are_probabilities(variant):
    scores = trained(variant).scores(TEXTS)
    assert (scores.dtype, scores.shape) == (np.float32, (len(TEXTS), 3))
    assert scores.min() >= 0
    np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-5)
    assert trained(variant).scores([]).shape == (0, 3)


def test_a_batch_equals_one_by_one(variant):
    model = trained(variant)
    singly = np.vstack([model.scores([text]) for text in TEXTS])
    np.testing.assert_allclose(model.scores(TEXTS), singly, atol=1e-6)
    assert labels(model, *TEXTS) == [labels(model, text)[0] for text in TEXTS]


def test_asking_changes_nothing_even_from_threads(variant):
    model = trained(variant)
    stored, first = model_bytes(model), model.classify(TEXTS)
    model.classify(["从未见过的词 unheard"], why=True)
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(model.classify, [TEXTS] * 2)) == [first] * 2
    assert model_bytes(model) == stored


def test_saving_and_pickling_change_nothing(variant, tmp_path):
    model = trained(variant)
    model.save(tmp_path / "a.model")
    for copy in fenlei.load(tmp_path / "a.model"), pickle.loads(pickle.dumps(model)):
        assert copy.classify(TEXTS, why=True) == model.classify(TEXTS, why=True)
        assert model_bytes(copy) == model_bytes(model)


def test_the_order_of_rows_changes_nothing(variant):
    by_category = sorted(EXAMPLES, key=lambda document: document.labels)
    assert model_bytes(train(variant, by_category, rules=RULES)) == model_bytes(trained(variant))


def test_the_hash_seed_changes_nothing():
    script = (
        "import hashlib, tests.model.test_laws as t\n"
        "for v in t.VARIANTS:\n"
        "    model = t.train(v, t.EXAMPLES[:12], rules=t.RULES + '\\n甲 and 乙 and 丙 -> 其他')\n"
        "    print(v, hashlib.sha256(t.model_bytes(model)).hexdigest())"
    )
    outputs = [
        subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            check=True,
        ).stdout
        for seed in "12"
    ]
    assert outputs[0] == outputs[1]
    assert len(outputs[0].splitlines()) == len(VARIANTS)


def test_a_reason_adds_up_and_points_into_the_text(variant):
    text = "最新：足球聯賽的冠軍，ＧＯＡＬ"
    why = trained(variant).classify([text], why=True)[0].why
    assert why.category == "体育"
    assert why.bias + sum(term.share for term in why.terms) == pytest.approx(why.margin, abs=1e-3)
    assert why.terms[0].share > 0
    marked = {text[start:end] for term in why.terms for start, end in term.offsets}
    assert {"足球", "冠軍", "ＧＯＡＬ"} <= marked


def test_forcing_rules_always_hold(variant):
    forced, spared, barred = trained(variant).classify(
        ["央行：球队 比赛 足球", "央行球迷：球队 比赛 足球", "宠物 医院 疫苗 手术"], why=True
    )
    assert (forced.labels, forced.source, forced.why.rules[0].line) == (["财经"], "rule", 2)
    assert (spared.labels, spared.source) == (["体育"], "model")
    assert "医疗" not in barred.labels


def test_a_hint_reaches_words_that_no_example_has(variant):
    decision = trained(variant).classify(["奥运"], why=True)[0]
    assert (decision.labels, decision.source) == (["体育"], "model")
    assert [fired.line for fired in decision.why.rules] == [1]


def test_a_category_may_come_from_a_rule_alone(variant):
    model = train(variant, BASE, rules="疫苗 -> 医疗")
    assert labels(model, "疫苗接种", "足球比赛") == [["医疗"], ["体育"]]


def test_several_labels(variant):
    model = train(variant, made_up(90, 2, topics=2))
    assert model.multi_label
    found = labels(model, "球队，足球，冠军，股票，银行，基金", "医院，疫苗，患者")
    assert list(map(set, found)) == [{"体育", "财经"}, {"医疗"}]


def test_examples_of_none(variant):
    examples = [(d.text, d.labels if d.labels == ("体育",) else ()) for d in EXAMPLES[:24]]
    decisions = train(variant, examples).classify(["球队，足球，冠军", "股票，银行，基金"])
    assert [(d.status, d.labels) for d in decisions] == [("filed", ["体育"]), ("none", [])]


def test_pages_and_unreadable_documents(variant):
    page = Document("银行，基金", title="股票", url="https://example.com/a", headings=("利率",))
    documents = [page, Document("", error="Damaged."), "医院，疫苗"]
    decisions = trained(variant).classify(documents, why=True)
    assert [d.labels for d in decisions] == [["财经"], [], ["医疗"]]
    assert decisions[1].status == "unreadable"


def test_white_space_inside_chinese_changes_nothing(variant):
    decisions = base(variant).classify(["股票\n上涨", "股票 上涨", "股票上涨"])
    assert [decision.labels for decision in decisions] == [["财经"]] * 3
    assert decisions[0].scores == decisions[1].scores == decisions[2].scores


def test_no_known_term_is_none(variant):
    decisions = base(variant).classify(["", "！！", "zzqx qqq", "\ud800"], why=True)
    assert [(d.status, d.labels) for d in decisions] == [("none", [])] * 4


def test_a_word_repeated_5000_times(variant):
    decision = base(variant).classify(["股票" * 5000])[0]
    assert decision.labels == labels(base(variant), "股票股票")[0]
    assert 0 <= decision.confidence <= 1


def test_one_example_of_one_character_a_category(variant):
    model = train(variant, [("猫", "宠物"), ("车", "交通")])
    assert labels(model, "猫") == [["宠物"]]
    assert not model.calibrated


def test_traditional_and_full_width_forms_score_as_plain_ones(variant):
    model = trained(variant)
    forms = model.scores(["足球聯賽開幕", "ＢＡＮＫ"]), model.scores(["足球联赛开幕", "bank"])
    np.testing.assert_array_equal(*forms)


def test_labels_are_opaque(variant, tmp_path):
    names = ["Real Estate", "a,b", "科技/AI", "01", "1"]
    texts = ["house rent", "comma list", "芯片算法", "zebra stripes", "tiger claws"]
    train(variant, list(zip(texts, names, strict=True))).save(tmp_path / "a.model")
    assert labels(fenlei.load(tmp_path / "a.model"), *texts) == [[name] for name in names]


def test_one_category_is_refused(variant):
    with pytest.raises(TrainingError, match=r"only one category.*Add"):
        train(variant, BASE[:2])


def test_a_category_seen_later_swallows_no_other(variant, tmp_path):
    method, options = VARIANTS[variant]
    project = fenlei.Project(tmp_path / "a.fenlei")
    project.train(BASE, method=method, options=options)
    rng, words = random.Random(0), (TOPICS["医疗"] + " " + FILLERS).split()
    project.train([("，".join(rng.sample(words, 4)), "医疗") for _ in range(200)])
    assert labels(project, "疫苗，患者", "足球比赛") == [["医疗"], ["体育"]]
