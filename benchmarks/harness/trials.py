"""Training on many shapes, on all cores."""

import multiprocessing
import warnings
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import fenlei
from benchmarks.harness import corpora, shapes
from benchmarks.harness.shapes import Shape
from fenlei.training.knowledge import gather
from fenlei.training.parameters import Parameters
from fenlei.training.settings import Settings, named_categories
from fenlei.training.trainer import learn


class Trial(NamedTuple):
    shape: Shape
    parameters: Parameters = Parameters()


def micro_f1(data: Path, held_out: bool, trial: Trial, seed: int) -> float:
    """In percent, on one draw."""
    drawn = shapes.draw(shapes.load(data, trial.shape.corpus, held_out), trial.shape, seed)
    settings = Settings(other=trial.shape.other, categories=named_categories(drawn.names))
    with warnings.catch_warnings(action="ignore", category=fenlei.FenleiWarning):
        knowledge = gather(drawn.examples, drawn.rules, drawn.pool, settings)
        model = learn(knowledge, settings, parameters=trial.parameters).model
    return 100 * corpora.f1(drawn.test, [d.labels for d in model.classify(drawn.test)])[0]


def run(data: Path, trials: Iterable[Trial], draws: int, *, held_out: bool) -> dict[Trial, float]:
    """Each trial's mean over the draws. With `held_out`, no test split is read."""
    distinct = list(dict.fromkeys(trials))
    jobs = [(trial, seed) for trial in distinct for seed in range(draws)]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as workers:
        scores = workers.map(partial(micro_f1, data, held_out), *zip(*jobs, strict=True))
        return {trial: mean(next(scores) for _ in range(draws)) for trial in distinct}
