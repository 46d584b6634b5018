"""Parting a category's examples in two, by keywords or by clusters."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from fenlei.advice.clustering import cluster, leave_one_out_fits
from fenlei.advice.sampling import opening, term_rows
from fenlei.advice.topics import group_keywords
from fenlei.advice.words import Words
from fenlei.arrays import Array, Flags, Floats
from fenlei.errors import FenleiWarning
from fenlei.records import Document
from fenlei.rules.printing import quote
from fenlei.text.folding import Folding
from fenlei.text.keywords import Keywords
from fenlei.text.scanning import scan
from fenlei.text.terms import Batch
from fenlei.training.trainer import train

_SURE = 5.0  # log-odds; they run high, as the parts were drawn to fit these very texts
_FEWEST_TO_JUDGE = 3  # texts in each part
_SAMPLES = 3


@dataclass(frozen=True)
class Part:
    """`size` examples surely belong to it. `samples` are the surest."""

    keywords: tuple[str, ...]
    samples: tuple[Document, ...]
    size: int


@dataclass(frozen=True)
class Parting:
    """`groups` has each text's likelier part, 0 or 1."""

    groups: Array
    sure: Flags
    parts: tuple[Part, Part]


def part_in_two(
    documents: Sequence[Document],
    keywords: Sequence[Sequence[str]] = ((), ()),
    names: Sequence[str] = (),
    seed: int = 0,
) -> Parting:
    """By each part's `keywords`; one may have none, and takes the rest.

    Without any, the larger cluster is the first part, unless the `names` occur the other way round.
    """
    rows, held = term_rows(documents), _holding(documents, keywords)
    groups = np.zeros(len(documents), int)
    if any(keywords):
        groups = _by_keywords(documents, keywords, seed)
    elif rows.nnz:
        with threadpool_limits(1):
            groups = cluster(rows, 2, seed)[0]
        groups = groups ^ (groups.mean() > 0.5)
        named = _holding(documents, [[name] for name in names] or [[], []])
        groups = groups ^ (
            named[groups == 0, 0].sum() + named[groups == 1, 1].sum() < named.sum() / 2
        )
    decided = held.sum(axis=1) == 1
    groups = np.where(decided, held.argmax(axis=1), groups)
    odds = np.zeros(len(documents))
    if rows.nnz and np.bincount(groups, minlength=2).min() >= _FEWEST_TO_JUDGE:
        odds = _log_odds(leave_one_out_fits(rows, groups, 2), groups)
    sure = decided | (odds > _SURE)
    words = Words([opening(document) for document in documents], Folding.default())

    def part(group: int) -> Part:
        members = np.flatnonzero(sure & (groups == group))
        surest = members[np.argsort(-odds[members], kind="stable")[:_SAMPLES]]
        found = map(words.spelling, group_keywords(words, groups == group))
        samples = tuple(documents[place] for place in surest)
        return Part(tuple(keywords[group] or found), samples, len(members))

    return Parting(groups, sure, (part(0), part(1)))


def _holding(documents: Sequence[Document], keywords: Sequence[Sequence[str]]) -> Flags:
    """Whether each document holds any keyword of each part."""
    held, folding = np.zeros((len(documents), 2), bool), Folding.default()
    batch = Batch([document.content for document in documents])
    for part, own in enumerate(keywords):
        if folded := sorted(filter(None, set(map(folding.fold, own)))):
            held[scan(batch, Keywords(folded, folding)).hits[:, 0], part] = True
    return held


def _by_keywords(
    documents: Sequence[Document], keywords: Sequence[Sequence[str]], seed: int
) -> Array:
    """The keywords are rules, and the documents a pool."""
    parts = [part for part, own in enumerate(keywords) if own]
    rules = "\n".join(f"{' or '.join(map(quote, keywords[part]))} -> {part}" for part in parts)
    with warnings.catch_warnings(action="ignore", category=FenleiWarning):
        model = train(rules=rules, pool=documents, other=len(parts) == 1, seed=seed)
    return np.where(model.scores(documents)[:, 0] > 0.5, parts[0], 1 - parts[0])


def _log_odds(fits: Floats, groups: Array) -> Array:
    """Of each text's own group, if the two groups' scores are normal with one variance."""
    scores = fits[:, 1] - fits[:, 0]
    means = np.array([scores[groups == group].mean() for group in (0, 1)])
    variance = ((scores - means[groups]) ** 2).mean() + 1e-9
    gap = max(means[1] - means[0], 0)
    return np.asarray((scores - means.mean()) * (2 * groups - 1) * gap / variance)
