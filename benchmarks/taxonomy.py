"""Trees of categories: the leaves' accuracy, and what falling back files at 95% precision."""

import random
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import fenlei
from benchmarks.harness import corpora, peers
from benchmarks.harness.corpora import Corpus
from benchmarks.harness.tables import Rows, markdown, percent
from fenlei import Document, Model

PACKAGES = ("hiclass", "scikit-learn")
DRAWS = {5: 5, 20: 3, None: 1}  # by the examples a category
PRECISION = 0.95
CUTS = np.linspace(0.3, 0.99, 70)
CHECKED = 3000  # further training documents, on which the cut is chosen


@dataclass(frozen=True)
class HiClass:
    """A classifier for each parent, on the peer's tf-idf."""

    package: ClassVar[str] = "hiclass"
    choice_characters: ClassVar[int] = 3_000_000
    terms: str
    svm: bool

    def answer(self, train: Sequence[Document], texts: Sequence[str]) -> list[list[str]]:
        from hiclass import LocalClassifierPerParentNode
        from sklearn.linear_model import LogisticRegression

        vectorizer, svm = peers.ScikitLearn(False, self.terms).pipeline()
        paths = [labels[0].split(".") for labels in corpora.labels(train)]
        depth = max(map(len, paths))
        model = LocalClassifierPerParentNode(svm if self.svm else LogisticRegression(C=30))
        rows = vectorizer.fit_transform(corpora.texts(train))
        model.fit(rows, np.array([path + [""] * (depth - len(path)) for path in paths]))
        return [
            [".".join(filter(None, path))] for path in model.predict(vectorizer.transform(texts))
        ]


def load(data: Path, name: str) -> Corpus:
    """With labels that are paths, joined by dots."""
    corpus = corpora.load(data, name)
    if name != "clinc150":
        return corpus
    lines = (data / name / "domains.tsv").read_text("utf-8").splitlines()
    paths = {(intent,): (f"{domain}.{intent}",) for domain, intent in map(str.split, lines)}
    train, test = (
        [replace(each, labels=paths[each.labels or ()]) for each in split]
        for split in (corpus.train, corpus.test)
    )
    return Corpus(name, train, test)


def drawn(corpus: Corpus, each: int | None, seed: int) -> tuple[list[Document], list[Document]]:
    """So many examples of each category, and the other training documents."""
    examples, rest, counts = [], [], dict.fromkeys(corpora.labels(corpus.train), 0)
    for document in random.Random(seed).sample(corpus.train, len(corpus.train)):
        counts[document.labels or ()] += 1
        (rest if each and counts[document.labels or ()] > each else examples).append(document)
    return examples, rest


def accuracy(model: Model, test: Sequence[Document]) -> float:
    return corpora.f1(test, [decision.labels for decision in model.classify(test)])[0]


def filed(model: Model, documents: Sequence[Document], cut: float) -> list[float]:
    """The share of documents that is filed, that share right, and the share filed at a leaf."""
    decisions = model.classify(documents, top=1, fall_back=cut)
    pairs = [
        (decision.labels[0], labels[0])
        for decision, labels in zip(decisions, corpora.labels(documents), strict=True)
        if decision.status == "filed"
    ]
    right = sum(f"{true}.".startswith(f"{given}.") for given, true in pairs)
    at_leaves = sum(given in model.categories for given, _ in pairs)
    return [len(pairs) / len(documents), right / max(len(pairs), 1), at_leaves / len(documents)]


def at_precision(
    model: Model, checked: Sequence[Document], test: Sequence[Document]
) -> list[float]:
    cut = next((cut for cut in CUTS if filed(model, checked, cut)[1] >= PRECISION), 1)
    return filed(model, test, cut)


def measure(data: Path) -> dict[str, Rows]:
    leaves: Rows = {}
    falling: Rows = {}
    for name in ("clinc150", "20news"):
        corpus = load(data, name)
        kinds = ("words", "characters") if name == "clinc150" else ("words",)
        variants = [HiClass(terms, svm) for terms in kinds for svm in (True, False)]
        peer = peers.choose(variants, drawn(corpus, 50, 0)[0])
        for each, draws in DRAWS.items():
            scores, shares = [], []
            for seed in range(draws):
                examples, rest = drawn(corpus, each, seed)
                with warnings.catch_warnings(action="ignore"):
                    models = (fenlei.train(examples), fenlei.train(examples, path_separator="."))
                    answers = peer.answer(examples, corpora.texts(corpus.test))
                ours = [accuracy(model, corpus.test) for model in models]
                scores.append([corpora.f1(corpus.test, answers)[0], *ours])
                if rest and name == "clinc150":
                    shares.append([at_precision(m, rest[:CHECKED], corpus.test) for m in models])
            row, means = f"{name}, {each or 'all'}", map(percent, np.mean(scores, axis=0))
            leaves[row] = dict(zip(("HiClass", "fenlei, flat", "fenlei, tree"), means, strict=True))
            if shares:
                flat, tree = np.mean(shares, axis=0)
                falling[row] = {
                    "flat: filed / right": percent(*flat[:2]),
                    "falling back: filed / right": percent(*tree[:2]),
                    "filed at a leaf": percent(tree[2]),
                }
    return {"taxonomy": leaves, "fall_back": falling}


def tables(results: dict[str, Any]) -> dict[str, str]:
    return {name: markdown(rows, "examples a category") for name, rows in results.items()}
