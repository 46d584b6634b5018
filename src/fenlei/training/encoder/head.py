"""Training the encoder's part of a model that keeps it, by kernel ridge regression."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.scorer import as_batch
from fenlei.pretrained.encoder.encoder import STORED
from fenlei.pretrained.encoder.head import Head, likeness
from fenlei.pretrained.encoder.space import Space
from fenlei.training.embeddings import Embeddings
from fenlei.training.fitted import Fitted, HeldOut, widened
from fenlei.training.knowledge import Knowledge
from fenlei.training.stacking import second_part

_FILLED_TO = 4_000  # landmarks; the pool adds its own until there are so many
_EXAMPLE_RIDGE, _GUESS_RIDGE = 0.2, 2.0
_HEAD_PART = 0.6  # of a margin, before held-out examples weigh it


class Blend(NamedTuple):
    head: Head  # its margins are already times its part
    terms_part: float
    held_out: HeldOut  # with the margins of both together


def fit_head(knowledge: Knowledge, embeddings: Embeddings, space: Space, terms: Fitted) -> Blend:
    categories, width = len(knowledge.categories), terms.scorer.width
    examples = len(embeddings.rows)
    guessed = min(len(embeddings.pool), max(_FILLED_TO - examples, 0))
    points = np.vstack([embeddings.examples, embeddings.pool[:guessed], embeddings.anchors])
    truths = widened(knowledge.targets[embeddings.rows], categories, width)
    guesses = _guesses(knowledge, terms, guessed)
    signs = np.where(np.vstack([truths, guesses, np.eye(categories, width) > 0]), 1, -1)
    biases = signs.mean(axis=0, dtype=np.float32)
    ridges = np.where(np.arange(len(points)) < examples, _EXAMPLE_RIDGE, _GUESS_RIDGE)
    embedded = np.isin(terms.held_out.rows, embeddings.rows)
    rows, of_terms = terms.held_out.rows[embedded], terms.held_out.margins[embedded]
    held = embeddings.rows.searchsorted(rows)
    landmarks = points.astype(STORED)
    centred = (signs - biases).astype(np.float32)
    weights, misses = regress(landmarks, centred, ridges, held, knowledge.groups[rows])
    of_head = (signs[held] - misses).astype(np.float32)
    logits = terms.scale * of_terms, terms.scale * of_head
    part = second_part(*logits, _HEAD_PART, truths[held], knowledge.multi_label)
    head = Head(space, landmarks, part * weights, part * biases)
    return Blend(head, 1 - part, HeldOut(rows, (1 - part) * of_terms + part * of_head))


def regress(
    points: Array, targets: Floats, ridges: Array, held: Array, groups: Array
) -> tuple[Floats, Floats]:
    """The weights, and by how much a fit would miss the targets of each `held` row.

    That fit lacks the row, and the other held rows that have its number in `groups`.
    """
    points = points.astype(np.float32)
    gram = likeness(points, points)
    gram[np.diag_indices(len(gram))] += ridges
    factor = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    weights = cho_solve((factor, True), targets, check_finite=False)
    picks = np.zeros((len(points), len(held)), np.float32, order="F")
    picks[held, np.arange(len(held))] = 1
    picks = solve_triangular(factor, picks, lower=True, overwrite_b=True, check_finite=False)
    misses = weights[held] / np.einsum("ij,ij->j", picks, picks)[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        own = groups == group
        misses[own] = np.linalg.solve(picks[:, own].T @ picks[:, own], weights[held[own]])
    return weights, misses


def _guesses(knowledge: Knowledge, terms: Fitted, count: int) -> Flags:
    """The term model's labels for the first of the pool: it has heard all the evidence."""
    if not count:
        return np.zeros((0, terms.scorer.width), bool)
    margins = terms.scorer.score(as_batch(knowledge.pool[:count]), knowledge.ruleset.keywords)[0]
    if knowledge.multi_label:
        return margins > 0
    return np.asarray(margins.argmax(axis=1)[:, None] == np.arange(margins.shape[1]))
