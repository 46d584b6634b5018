"""Groups of texts on one subject."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fenlei.arrays import Array
from fenlei.training.pool.bayes import leave_one_out_scores

_DIMENSIONS_PER_GROUP = 2
_ROUNDS = 10
_SAME_SUBJECT = 0.7  # the cosine of two groups' centres


def cluster(rows: csr_array, count: int, seed: int) -> tuple[Array, Array]:
    """Each row's group, of at most `count`, and how well it fits there."""
    dimensions = min(_DIMENSIONS_PER_GROUP * count, *rows.shape)
    left, sizes, _ = randomized_svd(rows, dimensions, n_iter=3, random_state=seed)
    points = normalize(left * sizes)
    count = min(count, len(np.unique(points.round(2), axis=0)))
    groups = KMeans(count, n_init=2, max_iter=30, random_state=seed).fit_predict(points)
    for _ in range(_ROUNDS):
        fits = leave_one_out_fits(rows, groups, count)
        groups = fits.argmax(axis=1)
    return groups, fits.max(axis=1)


def merge_alike(rows: csr_array, groups: Array) -> Array:
    """Join groups with nearly the same terms: a pool may have fewer subjects than were sought."""
    centres = normalize(np.eye(groups.max() + 1, dtype=np.float32)[groups].T @ rows)
    _, joined = connected_components(centres @ centres.T > _SAME_SUBJECT, directed=False)
    return np.asarray(joined[groups])


def leave_one_out_fits(rows: csr_array, groups: Array, count: int) -> Array:
    """Bayes scores (rows, groups). A row's own terms don't count for its group."""
    return leave_one_out_scores(rows, np.eye(count, dtype=np.float32)[groups])
