"""What correcting only mistakes adds to rules and a pool, on the test splits."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import shapes, trials
from benchmarks.harness.shapes import Shape
from benchmarks.harness.tables import Rows, percent
from benchmarks.harness.trials import Trial
from fenlei.training.parameters import Parameters

CORPORA = ("thucnews", "ynat", "20news", "banking77")
DRAWS = 3
COLUMNS = {
    "none": (0, Parameters()),
    "20 mistakes": (20, Parameters()),
    "100 mistakes": (100, Parameters()),
    "100, taken for a fair sample": (100, Parameters(mistakes_accuracy=0)),
}


def scores(data: Path, shape: Shape, seed: int) -> list[float]:
    corpus = shapes.load(data, shape.corpus, False)
    drawn = shapes.draw(corpus, shape, seed)
    seen = shapes.draw(replace(corpus, test=corpus.train), shape, seed).test
    answers = trials.trained(drawn, Trial(shape)).classify(seen)
    wrong = [d for d, a in zip(seen, answers, strict=True) if {*a.labels} != {*(d.labels or ())}]
    models = (
        trials.trained(drawn._replace(examples=wrong[:count]), Trial(shape, parameters))
        for count, parameters in COLUMNS.values()
    )
    return [trials.f1(model, drawn.test)[0] for model in models]


def measure(data: Path) -> Rows:
    rows = {name: Shape(name, rules="all", pool="large") for name in CORPORA}
    for name in CORPORA[:3]:
        rows[f"{name}, `--other`"] = replace(rows[name], feed="foreign", other=True)
    jobs = [(data, shape, seed) for shape in rows.values() for seed in range(DRAWS)]
    means = np.reshape(trials.in_parallel(scores, jobs), (len(rows), DRAWS, -1)).mean(axis=1)
    return {
        row: dict(zip(COLUMNS, map(percent, own), strict=True))
        for row, own in zip(rows, means, strict=True)
    }
