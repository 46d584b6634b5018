"""The precision at each cut, as well as a few labels can tell it.

Counting errors above a cut wastes the labels below it. But the chance of being right rises with
confidence in much the same way for any corpus, once confidence is measured against that of new
documents. So a logistic curve with that shape as its prior is fitted to all the labels, and is
then averaged over the documents that a cut would file.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from fenlei.arrays import Array
from fenlei.project.guesses import NO_CUT, Guesses

_FEWEST_GUESSES = 20
_BOUND = 1.645  # standard errors to a one-sided 95% bound
# In log-odds, for: any guess; each standard deviation of confidence; each one above the mean; a
# forced answer; and each by which the examples lie below the mean, as close calls do.
_PRIOR = np.array([1.3, 1.4, 0.0, 1.0, 0.4])
_PRIOR_AMONG_OTHERS = np.array([1.3, 1.0, -0.2, 1.0, 0.4])  # a foreign text can be a sure guess
_PRIOR_ERRORS = np.array([0.8, 0.3, 1.0, 1.0, 0.3])


class Estimate(NamedTuple):
    """For each of `cuts`, highest first: the share filed, its precision, and one-sided bounds."""

    cuts: Array
    filed: Array
    precision: Array
    low: Array
    high: Array
    guessed: float  # the share of the documents that get a label
    checked: int  # labelled guesses


def estimate(examples: Guesses, fair: Sequence[Guesses], other: bool) -> Estimate | None:
    """`fair` are random documents, with labels or without. None if there are too few of any."""
    sources = [examples, *fair]
    if sum(each.highest.sum() for each in fair) < examples.highest.sum() / 4:
        fair = sources
    if sum(each.highest.sum() for each in fair) < _FEWEST_GUESSES:
        return None
    confidences = np.concatenate([each.confidences for each in fair])
    usual = _log_odds(confidences[confidences < NO_CUT] if confidences.min() <= 1 else confidences)

    def features(guesses: Guesses) -> Array:
        forced = guesses.confidences == NO_CUT
        score = (_log_odds(guesses.confidences) - usual.mean()) / max(usual.std(), 0.1) * ~forced
        close = min(score.mean(), 0) if guesses is examples and len(score) else 0
        columns = (1, score, np.maximum(score, 0), forced, close * (examples not in fair))
        return np.column_stack(np.broadcast_arrays(*columns))

    prior = (_PRIOR_AMONG_OTHERS if other else _PRIOR) + np.eye(5)[0] * _lean(confidences)
    weights, covariance = _fit(
        np.vstack([features(each)[each.labelled] for each in sources]),
        np.concatenate([each.right[each.labelled] for each in sources]),
        np.concatenate([1 / np.bincount(s.places)[s.places][s.labelled] for s in sources]),
        prior,
    )
    cuts = np.unique(confidences)[::-1]
    totals = np.zeros((len(cuts), 2 + len(weights)))
    for each in fair:
        chances = expit((rows := features(each)) @ weights)
        slopes = rows * (chances * (1 - chances))[:, None]
        totals += each.totals(np.column_stack([np.ones(len(rows)), chances, slopes]), cuts)
    counts, precision = totals[:, 0], (totals[:, 1] / totals[:, 0]).clip(1e-9, 1 - 1e-9)
    slopes = totals[:, 2:] / (counts * precision * (1 - precision))[:, None]
    reach = _BOUND * np.sqrt((slopes @ covariance * slopes).sum(axis=1))
    documents = [decision for each in fair for decision in each.decisions]
    return Estimate(
        cuts,
        counts / len(documents),
        precision,
        expit(logit(precision) - reach),
        expit(logit(precision) + reach),
        sum(bool(decision.labels) for decision in documents) / len(documents),
        int(sum((each.labelled & each.highest).sum() for each in sources)),
    )


def _log_odds(confidences: Array) -> Array:
    return np.asarray(logit(confidences.clip(1e-4, 1 - 1e-4)))


def _lean(confidences: Array) -> float:
    """The model's own opinion of itself counts half."""
    return float(_log_odds(confidences.clip(0, 1).mean(keepdims=True))[0]) / 2


def _fit(rows: Array, right: Array, counts: Array, prior: Array) -> tuple[Array, Array]:
    """The likeliest weights, and their covariance by Laplace's approximation."""

    def loss(weights: Array) -> tuple[float, Array]:
        odds, off = rows @ weights, (weights - prior) / _PRIOR_ERRORS
        value = counts @ (np.logaddexp(0, odds) - right * odds) + off @ off / 2
        return value, rows.T @ (counts * (expit(odds) - right)) + off / _PRIOR_ERRORS

    weights = minimize(loss, prior, jac=True).x
    chances = expit(rows @ weights)
    information = rows.T * (counts * chances * (1 - chances)) @ rows
    return weights, np.linalg.inv(information + np.diag(_PRIOR_ERRORS**-2))
