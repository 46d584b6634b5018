"""What each heuristic of the learner is worth, where it acts. No test split is read."""

from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.harness import trials
from benchmarks.harness.shapes import Shape
from benchmarks.harness.tables import Table
from benchmarks.harness.trials import Trial
from benchmarks.harness.word_vectors import table_for
from fenlei.training.parameters import Parameters

DRAWS = 3
EVEN_POWER, SKEWED_POWER = Parameters().size_powers


def on(corpora: str, *, vectors: bool = False, **known: Any) -> list[Trial]:
    known = {"pool": "large"} | known
    return [
        Trial(Shape(name, **known), vectors=table_for(name) if vectors else None)
        for name in corpora.split()
    ]


EXAMPLES = on("thucnews 20news fudan reuters90", examples=5)
RULES = on("thucnews 20news fudan reuters90", rules="all")
PARTIAL_POOL = on("thucnews 20news fudan", examples=5, pool="half")
PARTIAL_RULES = on("thucnews 20news fudan", rules="all", pool="half")
SKEWED = [*on("thucnews ynat", rules="all", feed="skewed"), *on("ynat", examples=5, feed="skewed")]
AS_THEY_COME = on("thucnews banking77", examples="random", feed="skewed", pool="")
SPOILED = on("20news fudan thucnews ynat", rules="spoiled")
OTHER = [
    *on("thucnews 20news tnews", examples=5, feed="foreign", other=True),
    *on("20news", categories=4, examples=5, feed="foreign", other=True),
    *on("thucnews 20news", rules="all", feed="mostly foreign", other=True),
]
VECTORS = on("thucnews tnews", examples=5, vectors=True) + on("thucnews", names=True, vectors=True)
MANY_EXAMPLES = on("qic webkb 20news", examples=100, rules="spoiled")
SHORT = on("banking77 clinc150", examples=20, pool="")

ABLATIONS: dict[str, tuple[dict[str, Any], list[Trial]]] = {
    "short texts' terms": ({"short_text": 0}, SHORT),
    "checking keywords": ({"straying": (1e6, 2e6)}, SPOILED),
    "self-training": ({"rounds": 0}, EXAMPLES + RULES),
    "the prior on skewed sizes": ({"size_powers": (EVEN_POWER, 0)}, SKEWED),
    "drawing even sizes together": ({"size_powers": (0, SKEWED_POWER)}, EXAMPLES[:2] + RULES[:2]),
    "the examples' own sizes": ({"pull": 0}, on("qic ynat webkb", examples="random")),
    "the examples' persistence": ({"persistence": 0}, EXAMPLES),
    "the word vectors' class means": ({"means_weight": 0}, VECTORS),
    "the categories' head start": ({"head_start": 0}, OTHER),
    "dropping topics": ({"topic_overlap": 1e6}, OTHER),
    "the discount on none": ({"none_discount": 0}, OTHER),
    "the lift for rare categories": ({"rarity": 0}, AS_THEY_COME),
    "Bayes in the fit with the pool": ({"pool_bayes": 0}, RULES[:3]),
    "stronger rules where the pool has little": ({"lone_hint_weight": 0}, PARTIAL_RULES),
    "stacking": ({"doubt": 0}, EXAMPLES + PARTIAL_POOL + MANY_EXAMPLES),
}


def measure(data: Path) -> Table:
    pairs = {
        name: [(trial, trial._replace(parameters=replace(Parameters(), **change))) for trial in of]
        for name, (change, of) in ABLATIONS.items()
    }
    every = (trial for listed in pairs.values() for pair in listed for trial in pair)
    scores = trials.run(data, every, DRAWS, held_out=True)
    rows: Table = {}
    for name, listed in pairs.items():
        worth = {usual.shape: scores[usual] - scores[without] for usual, without in listed}
        most = max(worth, key=worth.__getitem__)
        rows[name] = {
            "shapes": len(worth),
            "mean": f"{mean(worth.values()):+.1f}",
            "least": f"{min(worth.values()):+.1f}",
            "most": f"{worth[most]:+.1f}",
            "most on": most.corpus,
        }
    return rows
