"""Other columns as evidence: Reuters' PLACES, and made-up columns of known worth."""

import random
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import fenlei
from benchmarks.harness import corpora
from benchmarks.harness.cache import unpacked
from benchmarks.harness.corpora import Corpus
from benchmarks.harness.tables import Rows, percent
from benchmarks.taxonomy import drawn
from fenlei import Document
from fenlei.experiments import reuters_split

POOL, TEST = 3000, 3000
SOURCES = 30
_STORY = re.compile(r'NEWID="(\d+)".*?<PLACES>(.*?)</PLACES>', re.DOTALL)

Cell = Callable[[Document, random.Random], object]


def reuters(data: Path) -> tuple[Corpus, Cell]:
    """The articles that have a topic, and their PLACES."""
    files = sorted(unpacked(data / "reuters21578.tar.xz").rglob("*.sgm"))
    places = dict(story for file in files for story in _STORY.findall(file.read_text("latin-1")))
    parts = reuters_split((article for file in files for article in fenlei.read(file)), "ModApte")
    corpus = Corpus("ModApte", *([each for each in part if each.labels] for part in parts))
    return corpus, lambda article, _: re.findall("<D>(.*?)</D>", places[article.id])


def random_cell(_: Document, rng: random.Random) -> int:
    return rng.randrange(SOURCES)


def telling_cell(document: Document, rng: random.Random) -> int:
    """Half of a category's documents come from two sources of its own choosing."""
    own = random.Random(str(document.labels)).sample(range(SOURCES), 2)
    return rng.choice(own) if rng.random() < 0.5 else rng.randrange(SOURCES)


def compared(corpus: Corpus, cells: dict[str, Cell], each: int | None, pool: bool) -> list[float]:
    """Micro F1 without a column, then with each; the mean over the draws."""
    runs = []
    for seed in range(3 if each else 1):
        rng = random.Random(seed)

        def filled(documents: Sequence[Document], rng: random.Random = rng) -> list[Document]:
            return [replace(d, fields={n: f(d, rng) for n, f in cells.items()}) for d in documents]

        examples, rest = drawn(corpus, each, seed) if each else (corpus.train, [])
        examples, rest = filled(examples), filled(rest[: POOL * pool])
        test = filled(rng.sample(corpus.test, min(TEST, len(corpus.test))))
        with warnings.catch_warnings(action="ignore"):
            chosen = [[], *([name] for name in cells)]
            models = [fenlei.train(examples, pool=rest, evidence_columns=own) for own in chosen]
        runs.append([corpora.f1(test, [d.labels for d in m.classify(test)])[0] for m in models])
    return list(np.mean(runs, axis=0))


def measure(data: Path) -> Rows:
    rows: Rows = {}
    for name, each, pool in [
        ("ModApte", None, False),
        ("ModApte", 2, False),
        ("thucnews", 5, False),
        ("thucnews", 5, True),
        ("thucnews", 100, False),
        ("banking77", 5, False),
    ]:
        corpus, telling = (
            reuters(data) if name == "ModApte" else (corpora.load(data, name), telling_cell)
        )
        cells = {"a random column": random_cell, "a telling column": telling}
        found = compared(corpus, cells, each, pool)
        row = f"{name}, {each or 'all'}{', and a pool' * pool}"
        rows[row] = dict(zip(("no column", *cells), map(percent, found), strict=True))
    return rows
