"""What a peer's user would do with rules and a pool: label by keywords, or self-train."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.harness import corpora, peers
from benchmarks.harness.shapes import Draw
from fenlei import Document

_ROUNDS, _ADDED = 5, 0.1  # of the pool in each


def answer(peer: peers.Peer, drawn: Draw) -> list[list[str]]:
    """With rules, the pool texts that hold a keyword join the examples; without, it self-trains."""
    texts, labelled = corpora.texts(drawn.test), {example.key for example in drawn.examples}
    pool = [document for document in drawn.pool if document.key not in labelled]
    if drawn.keywords or not pool:
        return peer.answer(drawn.examples + labelled_by_keywords(pool, drawn.keywords), texts)
    assert isinstance(peer, peers.ScikitLearn)
    return self_trained(peer, drawn.examples, pool, texts)


def labelled_by_keywords(
    pool: Sequence[Document], keywords: Mapping[str, Sequence[str]]
) -> list[Document]:
    """The texts that hold a keyword, each under the category with the most hits."""
    patterns = {name: re.compile("|".join(map(_pattern, w))) for name, w in keywords.items()}
    labelled = []
    for text in corpora.texts(pool):
        lowered = text.lower()
        hits = {category: len(pattern.findall(lowered)) for category, pattern in patterns.items()}
        if any(hits.values()):
            labelled.append(Document(text, labels=(max(hits, key=hits.__getitem__),)))
    return labelled


def _pattern(keyword: str) -> str:
    literal = re.escape(keyword.lower())
    return rf"(?<![a-z]){literal}(?![a-z])" if keyword.isascii() else literal


def self_trained(
    peer: peers.ScikitLearn,
    examples: Sequence[Document],
    pool: Sequence[Document],
    texts: Sequence[str],
) -> list[list[str]]:
    """scikit-learn's `SelfTrainingClassifier`, round a balanced logistic regression."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.semi_supervised import SelfTrainingClassifier

    vectorizer = peer.pipeline()[0]
    rows = vectorizer.fit_transform(corpora.texts([*examples, *pool]))
    names, known = np.unique(
        [labels[0] for labels in corpora.labels(examples)], return_inverse=True
    )
    base = LogisticRegression(C=10, class_weight="balanced", solver="liblinear", dual=True)
    # With few examples no probability passes the default threshold, and nothing would be added.
    model = SelfTrainingClassifier(
        OneVsRestClassifier(base.set_params(random_state=0)),
        criterion="k_best",
        k_best=max(int(_ADDED * len(pool)), 1),
        max_iter=_ROUNDS,
    ).fit(rows, np.append(known, np.full(len(pool), -1)))
    return [[str(name)] for name in names[model.predict(vectorizer.transform(texts))]]
