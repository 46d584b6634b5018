"""Training on many shapes, on all cores."""

import multiprocessing
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple, TypeVar

import fenlei
from benchmarks.harness import corpora, peers, shapes, weak_supervision
from benchmarks.harness.cache import DiskCache, remembered
from benchmarks.harness.shapes import Draw, Shape
from fenlei.training.knowledge import gather
from fenlei.training.parameters import Parameters
from fenlei.training.settings import Settings
from fenlei.training.trainer import learn

T = TypeVar("T")


class Trial(NamedTuple):
    shape: Shape
    parameters: Parameters = Parameters()
    peer: peers.Peer | None = None  # in fenlei's place
    encoder: str | None = None
    vectors: str | None = None


def trained(drawn: Draw, trial: Trial) -> fenlei.Model:
    settings = Settings().changed(
        other=trial.shape.other,
        categories=drawn.names,
        encoder=trial.encoder,
        vectors=trial.vectors,
    )
    with warnings.catch_warnings(action="ignore", category=fenlei.FenleiWarning):
        knowledge = gather(drawn.examples, drawn.rules, drawn.pool, settings)
        return learn(knowledge, settings, cache=DiskCache(), parameters=trial.parameters).model


def f1(model: fenlei.Model, test: Sequence[fenlei.Document]) -> tuple[float, float]:
    return corpora.f1(test, [decision.labels for decision in model.classify(test)])


def micro_f1(data: Path, held_out: bool, trial: Trial, seed: int) -> float:
    """In percent, on one draw."""
    drawn = shapes.draw(shapes.load(data, trial.shape.corpus, held_out), trial.shape, seed)
    if trial.peer is None:
        return 100 * f1(trained(drawn, trial), drawn.test)[0]

    def compute() -> dict[str, float]:
        answers = weak_supervision.answer(trial.peer, drawn)
        return {"f1": 100 * corpora.f1(drawn.test, answers)[0]}

    inputs = corpora.Corpus(str(trial.shape), drawn.examples + drawn.pool, drawn.test)
    return float(remembered([inputs.fingerprint, drawn.rules, repr(trial.peer)], compute)["f1"])


def in_parallel(work: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> list[T]:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as workers:
        return list(workers.map(work, *zip(*jobs, strict=True)))


def run(data: Path, trials: Iterable[Trial], draws: int, *, held_out: bool) -> dict[Trial, float]:
    """Each trial's mean over the draws. With `held_out`, no test split is read."""
    distinct = list(dict.fromkeys(trials))
    jobs = [(trial, seed) for trial in distinct for seed in range(draws)]
    scores = iter(in_parallel(partial(micro_f1, data, held_out), jobs))
    return {trial: mean(next(scores) for _ in range(draws)) for trial in distinct}
