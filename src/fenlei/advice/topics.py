"""The topics of a pool, and which of them no category covers."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from fenlei.advice.clustering import cluster, merge_alike
from fenlei.advice.coverage import covered_groups
from fenlei.advice.sampling import opening, sample_by_content, term_rows, tf_idf
from fenlei.advice.words import Words, overlaps
from fenlei.arrays import Array, Flags
from fenlei.model import Model
from fenlei.pretrained.vectors import VectorTable
from fenlei.records import Document, Topic
from fenlei.text.folding import Folding

MOST_TEXTS = 10_000
"""Of more texts, only so many are looked at: those of lowest `Document.key`."""

_MOST_EXAMPLES = 2000
_MOST_GROUPS = 24
_KEYWORDS = 8
_SAMPLES = 3
_FEWEST_TEXTS = 3
_LEAST_PRECISION = 0.4
_SHORT_TEXT = 250


def find_topics(
    texts: Iterable[str | Document],
    model: Model | None = None,
    *,
    examples: Iterable[Document] = (),
    ignored: Iterable[Sequence[str]] = (),
    seed: int = 0,
    table: VectorTable | None = None,
) -> list[Topic]:
    """The topics of `texts`, largest first.

    Those that a category of `model` covers are left out: pass the `examples` it was trained on
    too. So are those like any in `ignored`, which holds the `keywords` of earlier topics.
    """
    sample, folding = sample_by_content(texts, MOST_TEXTS), Folding.default()
    pool, labelled = sample.documents, sample_by_content(examples if model else (), _MOST_EXAMPLES)
    documents = pool + labelled.documents
    words = Words([opening(document) for document in documents], folding)
    if len(pool) < _FEWEST_TEXTS or not words.folded:
        return []
    short = np.median([len(document.content) for document in documents]) <= _SHORT_TEXT
    word_rows = tf_idf(words.counts)
    count = min(max(round(len(documents) ** 0.5 / 2), 2), _MOST_GROUPS)
    with threadpool_limits(1):
        vectors = table.embed(list(map(opening, documents))) if table and short else None
        groups, fits = cluster(term_rows(documents) if short else word_rows, count, seed, vectors)
        groups = merge_alike(word_rows, groups)
    unwanted = [{folding.fold(keyword) for keyword in keywords} for keywords in ignored]
    topics = []
    covered = covered_groups(model, pool, labelled.documents, groups) if model else False
    for group in np.setdiff1d(groups, np.flatnonzero(covered)):
        columns = group_keywords(words, groups == group)
        members = (groups == group) & (np.arange(len(groups)) < len(pool))
        folded = {words.folded[column] for column in columns}
        if len(columns) < 2 or any(_alike(folded, other) for other in unwanted):
            continue
        share = int(members.sum()) / len(pool)
        typical = _typical(words.present[:, columns], members, fits)
        topics.append(
            Topic(
                tuple(map(words.spelling, columns)),
                tuple(documents[row] for row in typical),
                round(share * sample.population),
                round(share, 4),
            )
        )
    return sorted(topics, key=lambda topic: -topic.size)


def group_keywords(words: Words, members: Flags) -> list[int]:
    """The columns of words that many of the members hold, and few other texts."""
    inside = words.present.T @ members.astype(np.float32)
    precision = inside / (words.present.sum(axis=0) + 1)
    worth = inside * precision**2 * (precision >= _LEAST_PRECISION) * (inside > 1)
    chosen: list[int] = []
    for column in np.argsort(-worth, kind="stable")[: np.count_nonzero(worth)].tolist():
        if not any(overlaps(words.folded[column], words.folded[other]) for other in chosen):
            chosen.append(column)
        if len(chosen) == _KEYWORDS:
            break
    return chosen


def _alike(keywords: set[str], others: set[str]) -> bool:
    return 3 * len(keywords & others) >= max(min(len(keywords), len(others)), 1)


def _typical(keywords: csr_array, members: Flags, fits: Array) -> list[int]:
    """For each of the first keywords, the member that holds it and fits best."""
    chosen: list[int] = []
    for holders in keywords.toarray().T.astype(bool):
        rows = np.setdiff1d(np.flatnonzero(holders & members), chosen)
        if len(rows) and len(chosen) < _SAMPLES:
            chosen.append(int(rows[fits[rows].argmax()]))
    return chosen
