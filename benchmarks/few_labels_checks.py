"""Wrong keywords, calibration and a large pool."""

import random
import re
import warnings
from pathlib import Path

import fenlei
from benchmarks.harness import corpora, shapes, trials
from benchmarks.harness.corpora import RULED, Corpus
from benchmarks.harness.shapes import Shape
from benchmarks.harness.tables import Rows, markdown, percent
from benchmarks.harness.timing import in_child
from fenlei.evaluation.confidence import calibration_bins, calibration_error

HEADLINES = 1_000_000


def trained_on(corpus: Corpus, shape: Shape) -> tuple[float, set[str]]:
    """The accuracy, and the keywords warned of."""
    drawn = shapes.draw(corpus, shape, 0)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = fenlei.train(rules=drawn.rules, pool=drawn.pool)
    said = "\n".join(str(warning.message) for warning in caught)
    return trials.f1(model, drawn.test)[0], set(re.findall(r"(\S+) \(line \d+\) points to", said))


def with_wrong_keywords(corpus: Corpus) -> dict[str, object]:
    wrong = shapes.wrong_keywords(corpus)
    clean, alarms = trained_on(corpus, Shape(corpus.name, rules="all", pool="whole"))
    spoiled, named = trained_on(corpus, Shape(corpus.name, rules="spoiled", pool="whole"))
    return {
        "clean rules": percent(clean),
        "with wrong keywords": percent(spoiled),
        "wrong keywords named": f"{len(named & set(wrong.values()))} of {len(wrong)}",
        "keywords named in the clean rules": len(alarms),
    }


def calibration(corpus: Corpus) -> dict[str, object]:
    errors: dict[str, object] = {}
    for each, column in ((0, "no examples"), (20, "20 a category")):
        shape = Shape(corpus.name, examples=each, rules="all", pool="large")
        drawn = shapes.draw(corpus, shape, 0)
        decisions = trials.trained(drawn, trials.Trial(shape)).classify(drawn.test)
        error = calibration_error(calibration_bins(corpora.labels(drawn.test), decisions))
        errors[column] = f"{error:.3f}"
    return errors


def large_pool(data: Path) -> None:
    """Each made-up headline is a real one with three characters of another."""
    corpus, rng = corpora.load(data, "thucnews"), random.Random(0)
    texts = corpora.texts(corpus.train)
    pool = [f"{rng.choice(texts)} {rng.choice(texts)[:3]}" for _ in range(HEADLINES)]
    fenlei.train(rules=corpus.rules, pool=pool)


def fudan_pool(data: Path) -> None:
    corpus = corpora.load(data, "fudan")
    fenlei.train(rules=corpus.rules, pool=corpus.train)


def measure(data: Path) -> dict[str, Rows]:
    works = {f"{HEADLINES:,} headlines": large_pool, "fudan": fudan_pool}
    return {
        "few_labels_wrong": {n: with_wrong_keywords(shapes.load(data, n, False)) for n in RULED},
        "few_labels_calibration": {n: calibration(shapes.load(data, n, True)) for n in RULED},
        "few_labels_memory": {row: {"peak MB": in_child(w, data)[1]} for row, w in works.items()},
    }


def tables(results: dict[str, Rows]) -> dict[str, str]:
    return {name: markdown(rows) for name, rows in results.items()}
