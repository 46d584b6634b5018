"""Fine-tuning, with a tiny encoder that starts at random and must learn the order of words."""

import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import fenlei
from fenlei import Project
from tests.cli.running import run_here

pytestmark = pytest.mark.slow

FILLERS = [f"w{letter}{other}" for letter in "abc" for other in "abcdefgh"]
ORDERS = {"first": "cat {} dog", "second": "dog {} cat"}


def rows(count, seed):
    """Both categories have the same words and the same pairs of words."""
    rng = random.Random(seed)
    labels = rng.choices(list(ORDERS), k=count)
    middles = (" ".join(rng.sample(FILLERS, 3)) for _ in labels)
    return [
        (f"{rng.choice(FILLERS)} {ORDERS[label].format(middle)} {rng.choice(FILLERS)}", label)
        for label, middle in zip(labels, middles, strict=True)
    ]


EXAMPLES, POOL, TEST = rows(300, 0), [text for text, _ in rows(300, 1)], rows(100, 2)
TEXTS = [text for text, _ in TEST]


def accuracy(model, names=None):
    answers = zip(model.classify(TEXTS), TEST, strict=True)
    return np.mean([each.labels == [(names or {}).get(true, true)] for each, (_, true) in answers])


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    folder, words = tmp_path_factory.mktemp("tiny"), ["cat", "dog", *FILLERS]
    vocabulary = {word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words])}
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(vocabulary), num_hidden_layers=1, **sizes)
    torch.manual_seed(0)
    torch.set_num_threads(1)  # on a busy machine, threads wait for each other at every small step
    transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def original(tiny, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("tuned") / "p.fenlei")
    project.train(EXAMPLES, pool=POOL, fine_tune=True, encoder=tiny, keep_encoder=True)
    return project.path


@pytest.fixture
def project(original, tmp_path):
    return Project(shutil.copy(original, tmp_path))


def tunes(train, *examples, **settings):
    stages = set()
    train(*examples, **settings, progress=lambda stage, *_: stages.add(stage))
    return any(stage.startswith("Fine-tuning") for stage in stages)


def test_it_learns_what_terms_cannot_and_is_measured_on_what_it_never_saw(project):
    assert accuracy(fenlei.train(EXAMPLES, pool=POOL)) < 0.7 < 0.9 < accuracy(project.model)
    status = project.status()
    assert 45 <= status.evaluation.documents <= 55
    assert status.learning.verdict(status.learning.sources[-1]) == "helps"


def test_an_export_is_whole_in_itself(project, tiny, tmp_path):
    project.export(path := tmp_path / "tuned.model")
    assert tiny.encode() not in path.read_bytes()
    model, texts = fenlei.load(path), [*TEXTS[:5], *POOL[:5], "123"]
    assert model.scores(texts) == pytest.approx(project.model.scores(texts), abs=2e-3)
    assert model.scores(texts[:1]) == pytest.approx(model.scores(texts)[:1], abs=2e-3)
    why = model.classify(TEXTS[:1], why=True)[0].why
    assert why.terms[0].field == "encoder"
    assert why.bias + sum(term.share for term in why.terms) == pytest.approx(why.margin, abs=1e-3)


def test_the_labelling_loop_needs_no_torch(project):
    script = f"""
import sys, fenlei
project = fenlei.Project({str(project.path)!r})
project.answer(project.next_review().key, ["first"])
assert project.train().trained and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_it_is_tuned_again_only_when_that_matters(project):
    names = {"first": "second", "second": "first"}
    for old, new in (("first", "x"), ("second", "first"), ("x", "second")):
        project.rename(old, new)
    more = [(text, names[label]) for text, label in rows(200, 3)]
    assert not tunes(project.train, fine_tune=True)
    assert not tunes(project.train, more[:20])
    assert accuracy(project.model, names) > 0.9
    assert tunes(project.train, more)
    project.undo()
    assert not tunes(project.train, more[20:21])
    assert tunes(project.train, fine_tune=True)


def test_changed_labels_and_an_erased_text_leave_nothing_behind(project):
    project.teach([(text, "third") for text, _ in EXAMPLES[:60]])
    assert tunes(project.train)
    project.forget([POOL[0]], erase=True)
    assert fenlei.Document(POOL[0]).key not in project.path.read_bytes()
    assert tunes(project.train)


def test_an_interrupt_keeps_the_last_model(project):
    def interrupt(stage, done, _):
        if stage.startswith("Fine-tuning") and done > 20:
            raise KeyboardInterrupt

    before = project.model.scores(POOL)
    with pytest.raises(KeyboardInterrupt):
        project.train(rows(200, 3), progress=interrupt)
    assert (Project(project.path).model.scores(POOL) == before).all()


def test_held_out_labels_turn_down_a_teacher_that_knows_less(tiny, tmp_path, capfd):
    """The words that tell these apart are all unknown to it."""
    rng, words = random.Random(0), {"first": "red pink rose", "second": "blue navy teal"}
    lines = [
        f"{text} {rng.choice(words[label].split())},{label}"
        for text, _ in EXAMPLES[:120]
        for label in [rng.choice(list(words))]
    ]
    lines += [f"{text} {rng.choice(words[rng.choice(list(words))].split())}," for text in POOL]
    (sheet := tmp_path / "sheet.csv").write_text("\n".join(["text,label", *lines]))
    said = run_here(
        capfd, "train", tmp_path / "a.fenlei", sheet, "--fine-tune", "--encoder", tiny
    ).err
    assert "will take about 1 minute" in said
    assert "The fine-tuned encoder was left out" in said
    plain = fenlei.train(fenlei.read(sheet))
    assert (fenlei.load(tmp_path / "a.fenlei").scores(TEXTS) == plain.scores(TEXTS)).all()


def test_too_few_labels_are_not_tuned_on():
    with pytest.warns(fenlei.FenleiWarning, match="takes 80 examples, and there are 20"):
        fenlei.train(EXAMPLES[:20], pool=POOL, fine_tune=True, encoder="/nowhere")


@pytest.mark.parametrize("kind", ["several", "none", "other", "tree"])
def test_every_kind_of_task(tiny, kind):
    def labelled(text, label):
        if kind == "several":
            return [label, *["early"] * ("waa" in text or "wab" in text)]
        if kind == "tree":
            return [f"order/{label}" if "waa" not in text else "early"]
        return [] if "waa" in text or "wab" in text else [label]

    examples = [(text, labelled(text, label)) for text, label in EXAMPLES + rows(150, 3)]
    settings = {"other": kind == "other", "path_separator": "/" * (kind == "tree")}
    model = fenlei.train(
        examples, pool=POOL, fine_tune=True, encoder=tiny, keep_encoder=True, **settings
    )
    answers = zip(model.classify(TEXTS), TEST, strict=True)
    assert np.mean([{*each.labels} == {*labelled(*row)} for each, row in answers]) > 0.75
