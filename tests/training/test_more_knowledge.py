"""True knowledge never makes the model worse: the grid in small, on made-up subjects."""

import random
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import fenlei
from fenlei.model.model import model_bytes
from fenlei.training.knowledge import gather
from fenlei.training.settings import Settings
from fenlei.training.trainer import learn

SUBJECTS = tuple(f"subject{letter}" for letter in "abcdefgh")
HALF = SUBJECTS[:4]
pytestmark = pytest.mark.filterwarnings("ignore::fenlei.FenleiWarning")


@cache
def vocabulary(subject):
    rng = random.Random(subject)
    return [subject, *("".join(rng.choices("bcdfghklmnpqrstvwxz", k=6)) for _ in range(149))]


def texts(subject, count, seed):
    """Words fall in frequency, and some come from other subjects, so a few examples miss many."""
    rng, weights = random.Random(f"{subject}{seed}"), [1 / (rank + 8) for rank in range(150)]

    def text():
        sources = [subject] * 5 + ["common"] * 4 + rng.sample(SUBJECTS, 2)
        return " ".join(rng.choices(vocabulary(source), weights)[0] for source in sources)

    return [text() for _ in range(count)]


def examples(subjects=SUBJECTS, count=5):
    return [(text, subject) for subject in subjects for text in texts(subject, count, "example")]


def pool(subjects=SUBJECTS, sizes=(80,) * 8):
    return [
        text for s, size in zip(subjects, sizes, strict=False) for text in texts(s, size, "pool")
    ]


def rules(subjects=SUBJECTS, keywords=3):
    return "\n".join(f"{' or '.join(vocabulary(s)[:keywords])} -> {s}" for s in subjects)


def f1(model, subjects=SUBJECTS):
    """On new texts of every subject, where only `subjects` are wanted."""
    truths = [subject for subject in SUBJECTS for _ in range(100)]
    answers = model.classify([text for subject in SUBJECTS for text in texts(subject, 100, "test")])
    right = sum(truth in answer.labels for truth, answer in zip(truths, answers, strict=True))
    return 2 * right / (100 * len(subjects) + sum(len(answer.labels) for answer in answers))


def trained(given=(), rules="", pool=(), categories=(), **settings):
    settings = Settings().changed(categories=categories, **settings)
    return learn(gather(given, rules, pool, settings), settings)


FIVE, POOL = {"examples": examples()}, {"pool": pool()}
# What is known, what is added, and the least gain.
ADDITIONS = {
    "pool": (FIVE, POOL, 0.1),
    "tiny pool": (FIVE, {"pool": pool(sizes=(4,) * 8)}, -0.01),
    "pool of half": (FIVE, {"pool": pool(HALF)}, -0.01),
    "skewed pool": (FIVE, {"pool": pool(sizes=(400, 150, 60, 20, 8, 4, 2, 1))}, -0.01),
    "foreign pool": (FIVE, {"pool": pool(["one", "two", "three"])}, -0.01),
    "pool, several labels": (FIVE | {"multi_label": True}, POOL, 0.05),
    "pool, uneven examples": ({"examples": examples(HALF, 30) + examples(count=2)}, POOL, 0.1),
    "rules for half": (FIVE, {"rules": rules(HALF)}, -0.01),
    "rules for half, with a pool": (FIVE | POOL, {"rules": rules(HALF)}, -0.01),
    "thin rules, with a pool": (FIVE | POOL, {"rules": rules(keywords=1)}, -0.01),
    "names, with a pool": (FIVE | POOL, {"categories": SUBJECTS}, -0.01),
    "rules for half, to names": (POOL | {"categories": SUBJECTS}, {"rules": rules(HALF)}, -0.01),
    "examples of half": (POOL | {"rules": rules()}, {"examples": examples(HALF, 20)}, -0.01),
}


@pytest.mark.parametrize(("known", "added", "gain"), ADDITIONS.values(), ids=ADDITIONS)
def test_more_knowledge_never_hurts(known, added, gain):
    assert f1(fenlei.train(**known, **added)) >= f1(fenlei.train(**known)) + gain


@pytest.mark.parametrize("count", [3, 10])
def test_other_with_examples_alone_helps(count):
    with_other = fenlei.train(examples(HALF, count), pool=pool(), other=True)
    assert f1(with_other, HALF) >= f1(fenlei.train(examples(HALF, count)), HALF) + 0.2


def test_under_other_a_category_of_few_examples_and_keywords_keeps_its_documents():
    given = examples(HALF[:3], 40) + examples(HALF[3:], 7)
    keywords = f"{rules(HALF[:3], 10)}\n{rules(HALF[3:], 2)}"
    model = fenlei.train(given, rules=keywords, pool=pool(), other=True)
    answers = model.classify(texts(HALF[3], 100, "test"))
    assert np.mean([answer.labels == [HALF[3]] for answer in answers]) >= 0.7


def test_under_other_a_few_examples_do_not_drive_out_the_foreign_topics():
    known = {"rules": rules(HALF, 2), "pool": pool(), "other": True}
    assert f1(fenlei.train(examples(HALF, 1), **known), HALF) >= 0.9


def test_under_other_examples_that_flatten_the_scale_do_not_turn_all_into_none():
    answers = [*([subject] for subject in HALF), []]
    close = list(zip(texts("unheard", 40, "close"), answers * 8, strict=True))
    model = fenlei.train(close, rules=rules(HALF), pool=pool(), other=True)
    assert not model.calibrated and f1(model, HALF) >= 0.75


def test_held_out_examples_show_what_the_pool_and_rules_are_worth():
    learning = trained(examples(), rules(), pool()).learning
    assert (learning.held_out, learning.starved) == (40, ())
    assert [source.kind for source in learning.sources] == ["rules", "pool"]
    assert all(s.weight > 0.5 and s.after > s.before for s in learning.sources)


def test_examples_outweigh_rules_that_are_all_wrong():
    wrong = "\n".join(
        f"{' or '.join(vocabulary(one)[:8])} -> {other}"
        for one, other in zip(SUBJECTS, SUBJECTS[::-1], strict=True)
    )
    result = trained(examples(count=20), wrong, pool())
    assert result.learning.sources[0].weight == 0
    assert f1(result.model) >= f1(trained(examples(count=20), "", pool()).model) - 0.02


def test_a_pool_that_misleads_is_left_out():
    """Each of its texts is of two subjects, so that their words seem to belong together."""
    pairs = zip(pool(sizes=(200,) * 8), pool(SUBJECTS[::-1], (200,) * 8), strict=True)
    given = examples(count=30)
    result = trained(given, pool=[f"{one} {other}" for one, other in pairs])
    assert result.learning.sources[0].weight < 1
    assert f1(result.model) >= f1(trained(given).model) - 0.01


def test_one_character_more_moves_little_at_the_edge_of_short_texts():
    def padded(length):
        given = [(text.ljust(length, "."), label) for text, label in examples()]
        return fenlei.train(given, pool=[text.ljust(length, ".") for text in pool()])

    short, long = padded(250), padded(251)
    assert model_bytes(short) != model_bytes(long)
    assert abs(f1(short) - f1(long)) <= 0.06


def by_machine(wrong, count=60):
    """`wrong` gives the label that a subject's texts get, by their number."""
    return [
        (text, wrong(subject, number))
        for subject in SUBJECTS
        for number, text in enumerate(texts(subject, count, "pool"))
    ]


NEXT = dict(zip(SUBJECTS, SUBJECTS[1:] + SUBJECTS[:1], strict=True))
ERRORS = {
    "a third goes to the next": lambda subject, n: subject if n % 3 else NEXT[subject],
    "two are never given": lambda subject, n: NEXT[subject] if subject in HALF[::2] else subject,
    "two are swapped": lambda s, n: {HALF[0]: HALF[1], HALF[1]: HALF[0]}.get(s, s),
}


@pytest.mark.parametrize("wrong", ERRORS.values(), ids=ERRORS)
def test_machine_labels_that_err_consistently_beat_both_plain_ways(wrong):
    people, machine = examples(count=8), by_machine(wrong)
    weighed = f1(fenlei.train(people, machine_labels=machine))
    assert weighed >= f1(fenlei.train(people)) + 0.05
    assert weighed >= f1(fenlei.train(people + machine)) + 0.02


def test_right_machine_labels_alone_do_as_well_as_examples():
    machine = by_machine(lambda subject, _: subject)
    assert f1(fenlei.train(machine_labels=machine)) >= f1(fenlei.train(machine)) - 0.01


def test_a_few_machine_labels_outweigh_misleading_names_in_a_large_pool():
    names = {subject: vocabulary(NEXT[subject])[20] for subject in SUBJECTS}
    few = [(text, names[subject]) for text, subject in examples()]
    model = fenlei.train(pool=pool(sizes=(150,) * 8), categories=names.values(), machine_labels=few)
    right = [d.labels == [names[s]] for s in SUBJECTS for d in model.classify(texts(s, 25, "test"))]
    assert np.mean(right) >= 0.9


def test_a_weight_under_one_makes_a_machine_label_and_a_persons_label_stays():
    machine = by_machine(lambda subject, _: subject, 20)
    weighted = [fenlei.Document(text, labels=(label,), weight=0.7) for text, label in machine]
    disputed = (machine[0][0], SUBJECTS[-1])
    knowledge = gather([disputed, *weighted], "", [], Settings())
    assert [(example.text, *example.labels) for example in knowledge.examples] == [disputed]
    assert len(knowledge.pool) == len(machine) - 1
    assert model_bytes(fenlei.train(weighted)) == model_bytes(fenlei.train(machine_labels=weighted))
    with pytest.raises(fenlei.FenleiError, match="weight 70"):
        fenlei.train([fenlei.Document("a", labels=("b",), weight=70)])


@pytest.mark.parametrize("multi_label", [False, True])
def test_machine_labels_of_none(multi_label):
    machine = by_machine(lambda subject, _: [subject] if subject in HALF else [])
    model = fenlei.train(examples(HALF), machine_labels=machine, multi_label=multi_label)
    assert f1(model, HALF) >= 0.85


def test_machine_labels_of_several_categories():
    pairs = zip(texts(HALF[0], 60, "one"), texts(HALF[1], 60, "two"), strict=True)
    both = [(f"{one} {other}", HALF[:2]) for one, other in pairs]
    labels = by_machine(lambda subject, _: subject) + both[20:]

    def found(model):
        answers = model.classify([text for text, _ in both[:20]])
        return sum(set(answer.labels) == set(HALF[:2]) for answer in answers)

    assert found(fenlei.train(machine_labels=labels)) >= 10


@pytest.mark.parametrize("count", [15, 60])
def test_corrected_mistakes_do_not_overrule_the_rules_and_the_pool(count):
    feed = [(text.split(" ", 2)[2], s) for s in SUBJECTS for text in texts(s, 300, "pool")]
    short = [text for text, _ in feed]
    before = trained(rules=rules(), pool=short).model
    answers = before.classify(short)
    wrong = [row for row, answer in zip(feed, answers, strict=True) if answer.labels != [row[1]]]
    with warnings.catch_warnings(record=True, action="always") as said:
        knowledge = gather(random.Random(0).sample(wrong, count), rules(), short, Settings())
        corrected = {example.key for example in knowledge.examples}
        after = learn(replace(knowledge, corrected=corrected), Settings())
    assert f1(after.model) > 0.94  # taken for a fair sample, they give 0.91 and 0.86
    assert any("can't check the model" in str(each.message) for each in said) == (count > 30)


def test_a_fair_sample_still_judges_rules_that_are_wrong():
    swapped = zip(SUBJECTS, SUBJECTS[1:] + SUBJECTS[:1], strict=True)
    wrong = "\n".join(f"{' or '.join(vocabulary(a)[:3])} -> {b}" for a, b in swapped)
    after = trained(examples(count=10), wrong, **POOL)
    assert after.learning.held_out == 80
    assert f1(after.model) > 0.7


def test_a_few_answers_of_none_turn_the_hidden_topics_on():
    result = trained([(text, ()) for text in texts(SUBJECTS[-1], 2, "none")], rules(HALF), pool())
    assert result.facts["hidden_topics"] and f1(result.model, HALF) >= 0.85


def test_a_category_that_the_pool_lacks_lives_on_its_rules():
    result = trained(rules=rules(), pool=pool(HALF))
    answers = result.model.classify([f"{SUBJECTS[-1]} {t}" for t in texts(SUBJECTS[-1], 50, "new")])
    assert np.mean([answer.labels == [SUBJECTS[-1]] for answer in answers]) >= 0.8


def test_a_dominant_category_keeps_its_documents():
    model = trained(examples(), pool=pool(sizes=(700, *(25,) * 7))).model
    answers = model.classify(texts(SUBJECTS[0], 100, "test"))
    assert np.mean([answer.labels == [SUBJECTS[0]] for answer in answers]) >= 0.85


def test_the_style_of_a_few_long_examples_does_not_give_one_category_the_pool():
    def long(subject, count, seed, style):
        return [f"{t} {' '.join(texts(style, 4, t))}" for t in texts(subject, count, seed)]

    one, other = SUBJECTS[:2]
    given = [(t, one) for t in long(one, 3, "example", "common")]
    given += [(t, other) for t in long(other, 3, "example", "rare")]
    model = trained(given, pool=[t for s in (one, other) for t in long(s, 150, "pool", "common")])
    assert not model.learning.starved


def test_rules_find_a_dominant_category_and_those_that_the_pool_lacks_are_named():
    feed = pool(HALF, (600, 100, 100, 100))
    result = trained(rules=rules(HALF) + "\nunheard or unseen -> absent", pool=feed)
    answers = [answer.labels for answer in result.model.classify(feed)]
    assert answers[:600].count([HALF[0]]) > 570 and answers.count(["absent"]) < 15
    assert result.learning.starved == ("absent",)


@pytest.mark.parametrize(("more", "calibrated"), [(0, False), (20, True)])
def test_a_small_quota_of_examples_does_not_vouch_for_the_confidence(more, calibrated):
    assert fenlei.train(examples() + examples(HALF, more)).calibrated == calibrated


def test_a_pool_stands_aside_where_most_examples_are_of_none():
    given = [(text, name if name in HALF[:2] else ()) for text, name in examples(count=10)]
    result = trained(given, pool=pool())
    assert [(source.kind, source.weight) for source in result.learning.sources] == [("pool", 0)]
    assert f1(result.model, HALF[:2]) == f1(trained(given).model, HALF[:2])


def test_a_small_pool_keeps_what_the_rules_alone_get_right():
    feed = [(text, [subject]) for subject in SUBJECTS for text in texts(subject, 100, "test")]
    alone = fenlei.train(rules=rules())
    matched = [row for row in feed if alone.classify([row[0]])[0].labels]

    def right(model):
        answers = model.classify([text for text, _ in matched])
        return sum(a.labels == truth for a, (_, truth) in zip(answers, matched, strict=True))

    assert right(fenlei.train(rules=rules(), pool=pool(sizes=(20, *(2,) * 7)))) >= 0.98 * right(
        alone
    )


def test_holding_out_one_of_two_examples_does_not_give_its_category_away():
    """Its category is then the smallest, which the lift for small ones would pick out."""
    given = [(text, f"c{n}") for n in range(30) for text in texts("common", 2, n)]
    assert trained(given, pool=pool()).learning.sources[0].after < 0.15
