"""What a pool, rules or `--other` add to five examples a category, on the test splits."""

from dataclasses import replace
from pathlib import Path

from benchmarks.harness import trials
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


def measure(data: Path) -> Rows:
    pairs = {}
    for name in CORPORA:
        for row, (known, added) in ADDITIONS.items():
            before = Shape(name, examples=5, **known)
            pairs[row, name] = (Trial(before), Trial(replace(before, **added)))
    scores = trials.run(data, (t for pair in pairs.values() for t in pair), DRAWS, held_out=False)
    return {
        row: {name: " → ".join(f"{scores[t]:.1f}" for t in pairs[row, name]) for name in CORPORA}
        for row in ADDITIONS
    }
