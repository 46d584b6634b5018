"""Hidden topics for the part of a pool that no category covers."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fenlei.arrays import Array, Flags, Floats
from fenlei.progress import Progress, quiet
from fenlei.training.pool.self_training import STAGE, SelfTraining
from fenlei.training.teachers import combined

_DOCUMENTS_FOR_TOPIC = 25
_DIMENSIONS = 20
_PRUNED_BEFORE = (2, 5)  # rounds
_LONGEST_HEAD_START = 3  # rounds


def coordinates(rows: csr_array, seed: int) -> Floats:
    """Each document's direction among the leading singular vectors, but for the first."""
    if min(rows.shape) <= 2:
        return np.zeros((rows.shape[0], 1), np.float32)
    dimensions = min(_DIMENSIONS, *rows.shape)
    left, values, _ = randomized_svd(rows, dimensions, n_iter=2, random_state=seed % 2**32)
    return np.asarray(normalize(left[:, 1:] * np.sqrt(values[1:])), np.float32)


def with_background(
    training: SelfTraining, points: Floats, seed: int, progress: Progress = quiet
) -> Floats:
    """Beliefs (documents, categories and hidden topics). `points` are the `coordinates`.

    The categories start from their surest documents, and the rest are clustered into topics.
    A topic that turns out to be a part of a category is dropped.
    """
    parameters, rows = training.parameters, training.views.whole
    documents, categories = rows.shape[0], training.labels.shape[1]
    terms = max(rows.nnz / documents, 1)
    topics = max(parameters.topics * terms**0.5, 1.5 * categories)
    beliefs = _surest(training, round(parameters.first_members * documents / (categories + topics)))
    # The fewer terms a short text has, the more of a category the teachers miss: let it grow first.
    # But many categories would share out the whole pool.
    head_start = min(parameters.head_start / terms / (1 + categories / 25), _LONGEST_HEAD_START)
    for done in range(0 if training.views.share_style else int(np.ceil(head_start))):
        beliefs += np.float32(min(head_start - done, 1)) * (training.round(beliefs) - beliefs)
    rest = training.settled(beliefs)[:, categories:]
    count = int(np.clip(rest.sum() // _DOCUMENTS_FOR_TOPIC, 1, topics))
    members = _clusters(points, rest[:, 0] ** 2, count, seed)[:, None] == np.arange(count)
    beliefs = np.hstack([beliefs[:, :categories], members * rest])
    for done in range(parameters.rounds):
        if done in _PRUNED_BEFORE:
            beliefs = beliefs[:, _apart(training, beliefs)]
        beliefs = training.round(beliefs)
        progress(STAGE, done + 1, parameters.rounds)
    return beliefs


def _surest(training: SelfTraining, count: int) -> Floats:
    """Beliefs with `count` documents in each category at most, and the rest in one of none."""
    categories = training.labels.shape[1]
    scores = combined(training.opinions, training.start(categories + 1))[:, :categories]
    scores = np.where(scores == scores.max(axis=1, keepdims=True), scores, 0)
    chosen = (scores >= np.sort(scores, axis=0)[-max(count, 1)]) & (scores > 0)
    return np.column_stack([chosen, ~chosen.any(axis=1)]).astype(np.float32)


def _clusters(points: Floats, weights: Floats, count: int, seed: int) -> Array:
    count = min(count, len(np.unique(points[: 10 * count].round(2), axis=0)))
    means = KMeans(count, n_init=1, max_iter=15, random_state=seed % 2**32)
    return np.asarray(means.fit_predict(points, sample_weight=weights + np.float32(1e-9)))


def _apart(training: SelfTraining, beliefs: Floats) -> Flags:
    """The columns to keep: the categories, and topics where no teacher finds much of one."""
    categories = training.labels.shape[1]
    members = training.second_opinion(beliefs) ** 2
    members[training.labelled] = 0
    members /= members.sum(axis=0) + np.float32(1e-6)
    shares = {}  # by the kind of teacher: (topics, categories), or NaN where it can't judge
    for opinion in training.opinions:
        means = members.T @ opinion.scores
        means -= np.quantile(means, 0.25, axis=0, method="lower")
        judged = opinion.teacher.covers & (opinion.weights > 0) & (means.diagonal() > 0)
        own = np.where(judged, means.diagonal(), np.nan)
        shares[opinion.teacher.kind] = means[categories:] / own
    if "examples" in shares:  # their scores are noisy, and the best of many is high by chance
        shares["examples"] /= np.log2(max(categories, 2)) ** 0.5
    if {"rules", "examples"} <= shares.keys():  # a few examples find their category in any topic
        shares["rules"] = np.fmin(shares["rules"], shares.pop("examples"))
    overlaps = np.zeros(beliefs.shape[1] - categories)
    for each in shares.values():
        overlaps = np.maximum(overlaps, np.nan_to_num(each).max(axis=1, initial=0))
    parameters, kinds = training.parameters, {o.teacher.kind for o in training.opinions}
    most = parameters.topic_overlap * (2 if kinds & {"encoder", "vectors"} else 1)
    kept = overlaps <= max(most, overlaps.min())
    return np.append(np.ones(categories, bool), kept)
