import random

import numpy as np
import pytest
from sklearn.base import clone

import fenlei
from fenlei.errors import FenleiWarning, InputError, TrainingError
from fenlei.model.model import model_bytes, parts_of
from fenlei.model.scorer import as_batch
from fenlei.pretrained.vectors import load_vectors
from fenlei.progress import quiet
from fenlei.server.access import Access
from fenlei.sklearn import TextClassifier
from fenlei.training import linear
from fenlei.training.dataset import build_dataset
from fenlei.training.knowledge import gather
from fenlei.training.parameters import Parameters
from fenlei.training.settings import Settings
from tests.cli.running import run_here
from tests.server.serving import in_process
from tests.vectors.tables import EXAMPLES, UNSEEN, WORDS, as_text, vectors

TEXTS, TRUTHS = [text for text, _ in UNSEEN], [[label] for _, label in UNSEEN]
RULES = "\n".join(f"{words[0]} or {words[1]} -> {name}" for name, words in WORDS.items())


def made_up(count, seed=0, first=0, last=12):
    rng = random.Random(seed)
    return [
        ("，".join(rng.sample(words[first:last], 3)), name)
        for name, words in WORDS.items()
        for _ in range(count)
    ]


def answers(model, texts=TEXTS):
    return [decision.labels for decision in model.classify(texts)]


POOL = [text for text, _ in made_up(15, last=4) + made_up(15, first=4)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "known",
    [
        {"examples": EXAMPLES},
        {"examples": EXAMPLES[::2]},
        {"rules": RULES},
        {"categories": {name: words[0] for name, words in WORDS.items()}},
        {"examples": EXAMPLES, "pool": POOL},
        {"rules": RULES, "pool": POOL},
        {"examples": EXAMPLES, "multi_label": True},
    ],
    ids=str,
)
def test_every_kind_of_knowledge_reaches_words_that_it_never_held(known, table):
    assert answers(fenlei.train(**known, vectors=table)) == TRUTHS
    assert answers(fenlei.train(**known)) != TRUTHS


def test_other_topics_stay_none(table):
    model = fenlei.train(EXAMPLES[:4], pool=POOL, other=True, vectors=table)
    assert answers(model) == [*TRUTHS[:6], [], [], []]


def test_one_categorys_rules_alone_file_only_their_matches(table):
    model = fenlei.train(rules="足球 -> 体育", vectors=table)
    assert answers(model, ["足球", "银行"]) == [["体育"], []]


def test_folded_weights_give_the_margins_of_terms_and_vectors(table):
    knowledge = gather(made_up(4, last=6), "", TEXTS, Settings())
    dataset = build_dataset(knowledge, {}, Parameters(), quiet, load_vectors(str(table), []))
    alone = build_dataset(
        gather(made_up(4, last=6), "", [], Settings()), {}, Parameters(), quiet, dataset.table
    )
    fits = []
    for each in (dataset, alone):  # only the first has the tested texts' terms among its own
        task = each.task()
        fits.append(linear.Ensemble([task], task.term_scales(), task.unseen_scale, 0))
    rows, shares = np.arange(dataset.examples, dataset.documents), np.float32([[1, 0.3, 2, 0.1]])
    expected = np.tensordot(shares, fits[0].margins(dataset.features(rows, fits[0].scales)), 2)
    scorer = linear.as_scorer(alone, fits[1], shares, np.zeros(3, "f4"), quiet)
    margins = scorer.score(as_batch(knowledge.pool), knowledge.ruleset.keywords).margins
    assert np.allclose(margins, expected, atol=2e-3)
    assert len(scorer.spellings()) == len(set(scorer.spellings())) == len(scorer.weights.hashes)


def test_a_reason_names_a_word_of_the_table_and_the_model_needs_no_table(table, tmp_path):
    fenlei.train(EXAMPLES, vectors=table).save(tmp_path / "m.model")
    table.unlink()
    why = fenlei.load(tmp_path / "m.model").classify(["奖牌"], why=True)[0].why
    assert (why.category, why.terms[0].term) == ("体育", "奖牌")


def test_the_order_of_rows_changes_no_byte(table):
    first = fenlei.train(EXAMPLES, pool=POOL, vectors=table)
    second = fenlei.train(EXAMPLES[::-1], pool=POOL[::-1], vectors=table)
    assert model_bytes(first) == model_bytes(second)


def test_the_added_terms_are_capped(table, monkeypatch):
    monkeypatch.setattr(linear, "MOST_ADDED_WEIGHTS", 30)
    with_vectors = parts_of(fenlei.train(EXAMPLES, vectors=table)).scorer.spellings()
    plain = parts_of(fenlei.train(EXAMPLES, categories=list(WORDS))).scorer.spellings()
    assert len(with_vectors) == len(plain) + 10


def test_held_out_examples_turn_down_vectors_that_mislead(tmp_path):
    twins = vectors()
    for own, other in zip(WORDS["体育"], WORDS["财经"], strict=True):
        twins[other] = twins[own]
    (tmp_path / "twins.vec").write_bytes(as_text(twins))
    project = fenlei.Project(tmp_path / "p.fenlei")
    summary = project.train(made_up(40), vectors=tmp_path / "twins.vec")
    (source,) = summary.learning.sources
    assert source.after >= source.before == 1
    assert answers(project.model) == TRUTHS


def test_a_project_records_its_table_and_answers_without_it(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = fenlei.Project(tmp_path / "p.fenlei")
    assert project.train(EXAMPLES).learning.wants_vectors
    summary = project.train(vectors=table.name)
    assert summary.facts["vectors"] == project.status().settings["vectors"] == str(table)
    assert not summary.learning.wants_vectors
    table.unlink()
    assert answers(project.model) == TRUTHS
    with pytest.raises(InputError, match=r"were not found.*--no-vectors"):
        project.train([("滑雪", "体育")])
    with pytest.warns(FenleiWarning, match="were not found"):
        project.suggest_keywords()
    assert "vectors" not in project.train(vectors="").facts


def test_keywords_are_suggested_with_no_documents(table, tmp_path):
    project = fenlei.Project(tmp_path / "p.fenlei")
    project.train(rules=RULES, vectors=table)
    for name, found in project.suggest_keywords(4).items():
        assert len({each.keyword for each in found} & set(WORDS[name][2:])) == 4
        assert {(each.matches, each.precision) for each in found} == {(0, None)}


def test_topics_join_texts_that_share_no_word(table, tmp_path):
    pairs = [
        f"{w[n]}，{w[n + 1]}{k}" for w in WORDS.values() for n in range(0, 12, 2) for k in "甲乙"
    ]
    project = fenlei.Project(tmp_path / "p.fenlei")
    project.train(pool=pairs, vectors=table)
    topics = project.discover()
    assert [topic.size for topic in topics] == [12] * 3
    assert all(any(set(t.keywords) <= set(own) for own in WORDS.values()) for t in topics)


def test_the_command(table, tmp_path, capfd):
    (tmp_path / "rules.txt").write_text(RULES, "utf-8")
    project = tmp_path / "p.fenlei"
    said = run_here(capfd, "train", project, "--rules", tmp_path / "rules.txt", "--vectors", table)
    assert f"Word vectors: {table}" in said.err
    run_here(capfd, "train", project, "--no-vectors")
    assert fenlei.Project(project).status().settings["vectors"] is None


def test_only_a_local_workbench_may_name_a_file(table, tmp_path):
    token = "t" * 16
    with in_process(tmp_path / "p.fenlei", Access(token=token)) as client:
        asked = {"json": {"vectors": str(table)}, "headers": {"Authorization": f"Bearer {token}"}}
        assert client.post("/private/train", **asked).status_code == 403
        assert client.post("/v1/train", **asked).status_code == 422


def test_the_estimator_and_a_classic_method(table):
    classifier = clone(TextClassifier(vectors=str(table))).fit(*zip(*EXAMPLES, strict=True))
    assert classifier.predict(TEXTS).tolist() == [label for (label,) in TRUTHS]
    with pytest.raises(TrainingError, match="takes no word vectors"):
        fenlei.train(EXAMPLES, vectors=table, method="knn")


@pytest.mark.parametrize("code", ["{}", "C0{}", "class_{}"])
def test_a_code_for_a_name_is_not_learned_as_a_word(code, table):
    codes = {name: code.format(number) for number, name in enumerate(WORDS)}
    model = fenlei.train([(text, codes[name]) for text, name in EXAMPLES], vectors=table)
    assert answers(model) == [[codes[name]] for (name,) in TRUTHS]
    assert not any(answers(model, list(codes.values())))
