"""Small seeded matrices that look like weighted texts."""

import numpy as np
from scipy import sparse


def topics(count=90, columns=3, multi_label=False, seed=0):
    """Each column owns ten features; ten more are common to all, and the last is never used."""
    random = np.random.default_rng(seed)
    targets = np.arange(count)[:, None] % columns == np.arange(columns)
    if multi_label:
        targets |= random.random(targets.shape) < 0.2
    chances = np.hstack([np.repeat(targets, 10, axis=1) * 0.7 + 0.02, np.full((count, 10), 0.4)])
    values = (random.random(chances.shape) < chances) * random.uniform(0.5, 1, chances.shape)
    values = np.pad(values / np.linalg.norm(values, axis=1, keepdims=True), ((0, 0), (0, 1)))
    return rows_of(values), targets


def rows_of(values):
    return sparse.csr_array(np.array(values, np.float32))
