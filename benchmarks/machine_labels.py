"""People's labels beside those of a simulated machine that errs in a consistent way."""

import random
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

import fenlei
from benchmarks.harness import corpora, trials
from benchmarks.harness.tables import Rows, percent

DRAWS, PEOPLE, MACHINE = 3, 100, 3000
# From a text's category, of ten, and a random share to the category that the machine gives it.
ERRORS: dict[str, Callable[[int, float], int]] = {
    "none": lambda true, _: true,
    "30% of each category go to the next": lambda true, luck: (true + (luck < 0.3)) % 10,
    "three categories are always called others": lambda true, _: true + 5 * (true < 3),
    "three categories trade their names": lambda true, _: (true + 1) % 3 if true < 3 else true,
    "a third of all go to one category": lambda true, luck: 0 if luck < 1 / 3 else true,
}
WAYS = ("people's alone", "the others as a pool", "all alike", "as machine labels")


def scores(data: Path, errors: str, seed: int) -> list[float]:
    corpus, rng = corpora.load(data, "thucnews"), random.Random(seed)
    names = rng.sample(sorted(set(corpora.labels(corpus.train))), 10)
    drawn = rng.sample(corpus.train, PEOPLE + MACHINE)
    people, texts = drawn[:PEOPLE], corpora.texts(drawn[PEOPLE:])
    truths = map(names.index, corpora.labels(drawn[PEOPLE:]))
    labels = [names[ERRORS[errors](true, rng.random())] for true in truths]
    machine = list(zip(texts, labels, strict=True))
    with warnings.catch_warnings(action="ignore"):
        models = (
            fenlei.train(people),
            fenlei.train(people, pool=texts),
            fenlei.train([*people, *machine]),
            fenlei.train(people, machine_labels=machine),
        )
    return [trials.f1(model, corpus.test)[0] for model in models]


def measure(data: Path) -> Rows:
    jobs = [(data, errors, seed) for errors in ERRORS for seed in range(DRAWS)]
    means = np.reshape(trials.in_parallel(scores, jobs), (len(ERRORS), DRAWS, -1)).mean(axis=1)
    return {
        errors: dict(zip(WAYS, map(percent, row), strict=True))
        for errors, row in zip(ERRORS, means, strict=True)
    }
