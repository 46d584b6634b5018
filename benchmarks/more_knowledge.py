"""What a pool, rules or `--other` add to five examples a category, on the test splits."""

from dataclasses import replace
from pathlib import Path

from benchmarks.harness import trials, word_vectors
from benchmarks.harness.shapes import Shape
from benchmarks.harness.tables import Rows
from benchmarks.harness.trials import Trial

CORPORA = ("thucnews", "tnews", "ynat", "20news", "banking77")
DRAWS = 5
ADDITIONS = {
    "the pool": ({}, {"pool": "large"}),
    "a pool of 200": ({}, {"pool": "tiny"}),
    "a pool that holds half of the categories": ({}, {"pool": "half"}),
    "to the pool, rules for half": ({"pool": "large"}, {"rules": "half"}),
    "half are wanted: the pool and `--other`": (
        {"feed": "foreign"},
        {"pool": "large", "other": True},
    ),
}


def gains(data: Path, draws: int, *, with_vectors: bool) -> Rows:
    pairs = {}
    for name in CORPORA:
        table = word_vectors.table_for(name) if with_vectors else None
        for row, (known, added) in ADDITIONS.items():
            before = Shape(name, examples=5, **known)
            pairs[row, name] = [Trial(s, vectors=table) for s in (before, replace(before, **added))]
    scores = trials.run(data, (t for pair in pairs.values() for t in pair), draws, held_out=False)
    return {
        row: {name: " → ".join(f"{scores[t]:.1f}" for t in pairs[row, name]) for name in CORPORA}
        for row in ADDITIONS
    }


def measure(data: Path) -> Rows:
    return gains(data, DRAWS, with_vectors=False)
