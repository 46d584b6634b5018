"""The one constraint on self-training: a prior on the classes' sizes."""

import numpy as np

from fenlei.arrays import Array, Flags, Floats, shares_of_one

PRIOR_SIZE = 4  # documents, in each class
_SKEWED = (0.04, 0.13)  # from even to skewed: the sizes' divergence from equal ones, in nats
_UNLIKE = (1.5, 2.5)  # from a fair sample to none: the mean squared t between examples and pool


def is_lacking(sizes: Array) -> Flags:
    """Whether the pool probably holds nothing of each class."""
    return np.asarray(10 * sizes < sizes.mean())


def size_powers(sizes: Floats, even: float, skewed: float) -> Array:
    """A class's odds go by its size to this power, or small ones fill with parts of large ones.

    But a broad class loses its edges to sharper ones, so nearly `even` sizes are drawn together.
    The smallest may be that one, so it is no sign of skew. One that the pool lacks is left small.
    """
    shares = np.sort(sizes)[int(len(sizes) > 2) :]
    shares /= shares.mean()
    power = np.interp((shares * np.log(shares)).mean(), _SKEWED, (even, skewed))
    return np.where(is_lacking(sizes), skewed, power)


def fairness(scores: Floats, labelled: Array, counts: Array) -> float:
    """From 0 to 1: how far the examples' `counts` tell the sizes.

    A quota of so many a class doesn't, and nor do examples whose `scores` are unlike the pool's.
    """
    counts, pool = counts[counts > 0], np.delete(scores, labelled, axis=0)
    if not (len(counts) and len(pool)):
        return 0
    variances = scores.var(axis=0) * (1 / len(labelled) + 1 / len(pool)) + 1e-9
    unlike = ((scores[labelled].mean(axis=0) - pool.mean(axis=0)) ** 2 / variances).mean()
    return float(np.interp(unlike, _UNLIKE, (1, 0)) * min(counts.var() / counts.mean(), 1))


def with_prior(beliefs: Floats, sizes: Floats, powers: Array, counts: Array, pull: float) -> Floats:
    """Each class's odds go by its size, and by its examples for that size to the power `pull`.

    The sizes move with the odds, in short steps, since whole ones would swing to and fro.
    """
    held = counts > 0
    for _ in range(6):
        logs = powers * np.log(sizes / sizes.mean())
        if pull:
            lacks = np.log((counts + 1) / sizes)[held]
            logs[held] += pull * (lacks - lacks.mean())
        odds = np.exp((logs - logs.max()).clip(-40), dtype=np.float32)
        sizes = sizes**0.75 * (1 / (beliefs @ odds) @ beliefs * odds + PRIOR_SIZE) ** 0.25
    return shares_of_one(beliefs * odds)
