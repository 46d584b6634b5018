"""Each corpus's table of word vectors, and what a peer's user would do with the same table."""

import os
import re
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.harness import corpora, peers, weak_supervision
from benchmarks.harness.shapes import Draw
from fenlei import Document
from fenlei.pretrained.vectors import DEFAULTS, formats
from fenlei.progress import quiet


def table_for(corpus: str) -> str:
    language = "zh" if corpus in corpora.CHINESE else "ko" if corpus in corpora.KOREAN else "en"
    folder = os.environ.get("FENLEI_BENCHMARK_VECTORS")
    return str(Path(folder, language)) if folder else language


@cache
def _table(name: str) -> tuple[dict[str, int], np.ndarray]:
    if name in DEFAULTS:
        from huggingface_hub import snapshot_download

        name = snapshot_download(DEFAULTS[name], allow_patterns=list(formats.HUB_FILES))
    table = formats.read_table(formats.main_file(Path(name)), quiet)
    rows = zip(map(str.lower, reversed(table.words)), table.rows[::-1].tolist(), strict=True)
    return dict(rows), table.vectors  # of words that differ in case, the commonest stays


def _words(corpus: str, text: str) -> list[str]:
    """Korean words lose their endings until the table knows them."""
    known = _table(table_for(corpus))[0]
    words = re.findall(r"[^\W_]+", peers.least_preparation(text, corpus in corpora.CHINESE).lower())
    if corpus not in corpora.KOREAN:
        return words
    return [next((w[:n] for n in range(len(w), 1, -1) if w[:n] in known), w) for w in words]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


def _means(corpus: str, texts: Sequence[str]) -> np.ndarray:
    rows, vectors = _table(table_for(corpus))
    found = ([rows[word] for word in _words(corpus, text) if word in rows] for text in texts)
    return _unit(np.array([_unit(vectors[each]).sum(axis=0) for each in found]))


def _labelled(drawn: Draw) -> list[Document]:
    """The examples, the pool by keywords, and each name with its keywords as one more example."""
    names = {*drawn.names, *drawn.keywords, *(d.labels[0] for d in drawn.examples if d.labels)}
    phrases = [
        Document(" ".join([name, *drawn.keywords.get(name, ())]), labels=(name,))
        for name in sorted(names)
    ]
    by_keywords = weak_supervision.labelled_by_keywords(drawn.pool, drawn.keywords)
    return drawn.examples + by_keywords + phrases


def mean_vectors(corpus: str, drawn: Draw) -> list[list[str]]:
    """Logistic regression on standardised means, with C by cross-validation where that can be."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.preprocessing import StandardScaler

    train = _labelled(drawn)
    labels = [names[0] for names in corpora.labels(train)]
    rows = (scaler := StandardScaler()).fit_transform(_means(corpus, corpora.texts(train)))
    model = LogisticRegression(C=0.01, class_weight="balanced", max_iter=300)
    if min(map(labels.count, set(labels))) >= 3:
        model = GridSearchCV(model, {"C": [0.001, 0.01, 0.1]}, cv=3)
    tested = scaler.transform(_means(corpus, corpora.texts(drawn.test)))
    return [[str(label)] for label in model.fit(rows, labels).predict(tested)]


def fasttext_pretrained(corpus: str, drawn: Draw) -> list[list[str]]:
    """`pretrainedVectors`, cut to the words that it will meet, which changes no answer."""
    train, (rows, vectors) = corpora.sample(_labelled(drawn), 2**62), _table(table_for(corpus))
    lines = [_words(corpus, text) for text in corpora.texts(train + drawn.test)]
    met = sorted({word for line in lines for word in line} & rows.keys())
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "table.vec")).open("w", encoding="utf-8") as file:
            print(len(met), vectors.shape[1], file=file)
            for word in met:
                print(word, *_unit(vectors[rows[word]]).round(4).tolist(), file=file)
        model = peers.train_fasttext(
            list(map(" ".join, lines[: len(train)])),
            corpora.labels(train),
            epoch=25 if len(train) < 5000 else 5,
            dim=vectors.shape[1],
            pretrainedVectors=str(path),
        )
    ranked = (
        model.f.predict(f"{' '.join(line)}\n", 1, 0.0, "strict") for line in lines[len(train) :]
    )
    return [[name.removeprefix("__label__") for _, name in best] for best in ranked]
