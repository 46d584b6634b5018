"""F1 with the default encoder: as a teacher of the pool, and kept in the model."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import corpora
from benchmarks.harness.cache import DiskCache
from benchmarks.harness.tables import Rows, percent
from fenlei import Document
from fenlei.training.knowledge import gather
from fenlei.training.settings import Settings
from fenlei.training.trainer import learn

PACKAGES = ("sentence-transformers", "torch")
DRAWS = 5


class Task(NamedTuple):
    corpus: str
    examples: int | None  # of each category; None is all of them, with the encoder kept


TASKS = {
    "banking77, all examples, encoder kept": Task("banking77", None),
    "tnews, all examples, encoder kept": Task("tnews", None),
    "thucnews, names and pool, taught": Task("thucnews", 0),
    "banking77, names and pool, taught": Task("banking77", 0),
    "banking77, 5 examples a category and pool, taught": Task("banking77", 5),
}


def drawn(documents: Sequence[Document], count: int, seed: int) -> list[Document]:
    by_category = defaultdict(list)
    for document in random.Random(seed).sample(documents, len(documents)):
        by_category[document.labels].append(document)
    return [document for members in by_category.values() for document in members[:count]]


def accuracy(corpus: corpora.Corpus, count: int | None, encoder: str | None, draw: int) -> float:
    names = {label for labels in corpora.labels(corpus.train) for label in labels}
    settings = Settings().changed(
        categories=names if count == 0 else (),
        encoder=encoder,
        keep_encoder=encoder is not None and count is None,
    )
    examples = corpus.train if count is None else drawn(corpus.train, count, draw)
    knowledge = gather(examples, "", [] if count is None else corpora.texts(corpus.train), settings)
    model = learn(knowledge, settings, cache=DiskCache()).model
    return corpora.f1(corpus.test, [d.labels for d in model.classify(corpus.test)])[0]


def measure(data: Path) -> Rows:
    rows: Rows = {}
    for name, task in TASKS.items():
        corpus, draws = corpora.load(data, task.corpus), range(DRAWS if task.examples else 1)
        rows[name] = {
            column: percent(
                float(np.mean([accuracy(corpus, task.examples, encoder, draw) for draw in draws]))
            )
            for column, encoder in (("no encoder", None), ("with the encoder", "default"))
        }
    return rows
