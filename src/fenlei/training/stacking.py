"""Stacking: held-out examples weigh several sets of scores against each other, down to zero."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from fenlei.arrays import Array, Flags, Floats
from fenlei.training.parameters import Parameters

FEWEST_TO_STACK = 12  # held-out examples
_MOST_CELLS = 500_000  # held-out examples × columns
_NEGLIGIBLE = 0.1  # of a usual weight


def stack(
    logits: Floats,
    targets: Flags,
    multi_label: bool,
    doubt: float = Parameters.doubt,
    weights: Array | None = None,
    *,
    rescaled: bool = True,
) -> Floats:
    """A factor on each of `logits` (sources, examples, columns), by logistic regression.

    Few examples are a noisy guide, so each factor has a normal prior: 1, give or take `doubt`.
    If the logits will be `rescaled`, only the factors' ratios matter.
    """
    count = len(logits)
    rows = np.arange(len(targets)) if multi_label else np.flatnonzero(targets.any(axis=1))
    if len(rows) < FEWEST_TO_STACK or not doubt:
        return np.ones(count, np.float32)
    rows = rows[:: -(-len(rows) // max(_MOST_CELLS // targets.shape[1], 1))]
    counts = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean()
    flat, targets = logits[:, rows].reshape(count, -1), targets[rows]
    # After the factors come the log of a common scale, and a shift.
    start, spreads = np.append(np.ones(count), [0, 0]), np.append(np.full(count, doubt), [1, 4])

    def loss(numbers: Array) -> tuple[float, Array]:
        scale, strays = np.exp(numbers[-2]), (numbers - start) / spreads
        mixed = (numbers[:count].astype(np.float32) @ flat).reshape(targets.shape) * scale
        value, slopes = _loss(mixed + numbers[-1], targets, multi_label, counts)
        of_factors = scale * (flat @ slopes.ravel().astype(np.float32))
        gradient = np.append(of_factors, [np.vdot(slopes, mixed), slopes.sum()])
        return value + strays @ strays / 2, gradient + strays / spreads

    bounds = [(0, None)] * count + [(-5 * rescaled, 5 * rescaled), (None, None)]
    factors = minimize(loss, start, jac=True, bounds=bounds, tol=1e-6).x[:count].round(2)
    factors *= factors >= _NEGLIGIBLE
    return np.asarray(factors, np.float32)


def second_part(
    first: Floats, second: Floats, usual: float, targets: Flags, multi_label: bool
) -> float:
    """From 0 to 1: the part that the `second` logits get in a mix with the `first`."""
    parts = np.array([1 - usual, usual], np.float32)
    parts *= stack(parts[:, None, None] * np.array([first, second]), targets, multi_label)
    return float(parts[1] / parts.sum()) if parts.any() else usual


def _loss(logits: Array, targets: Flags, multi_label: bool, counts: Array) -> tuple[float, Array]:
    """With its gradient. Under a softmax, a row with several true columns is right in any.

    It is 2 (1 − √p), for the chance p of the truth: the generalised cross-entropy of Zhang and
    Sabuncu. The log loss would give most say to the hopeless rows, and cost right answers.
    """
    if multi_label:
        right = expit(np.where(targets, logits, -logits))
        slopes = expit(logits) - targets
    else:
        probabilities = softmax(logits, axis=1) + 1e-100
        right = (probabilities * targets).sum(axis=1, keepdims=True)
        slopes = probabilities * (1 - targets / right)
    roots = np.sqrt(right, dtype=float)
    return 2 * counts @ (1 - roots).sum(axis=1), slopes * roots * counts[:, None]
