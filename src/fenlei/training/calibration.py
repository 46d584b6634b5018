"""Setting probabilities and cuts on held-out margins."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.calibration import MANY_COLUMNS, Calibration

FEWEST_HELD_OUT = 30
"""With fewer held-out examples, a model is uncalibrated."""

# The logs of the gain in scale and of the bend (in logits), and the shift.
_START, _PRIOR_WEIGHTS = np.array([0, -1.5, 0]), np.array([2, 1, 0.1])
_WORTH_BENDING = 0.025  # in log loss a document
_RUNS = 100

Weights = Array | float
"""Of the rows. They undo the favour that a draw shows to close calls."""


def calibrate(
    margins: Floats,
    targets: Flags,
    multi_label: bool,
    scale: float,
    at_least_one: bool,
    weights: Weights = 1.0,
) -> Calibration:
    """Fit by likelihood, drawn towards `scale` so that flawless examples don't mean certainty."""
    if len(margins) < FEWEST_HELD_OUT:
        return Calibration(multi_label, scale, at_least_one=at_least_one)
    if not multi_label:
        return Calibration(False, fit_scale(margins, targets, scale, weights), calibrated=True)
    cut = _best_cut(margins, targets, at_least_one, weights)
    sigmoid = _fit_sigmoid(margins, targets, scale, weights)
    return Calibration(True, *sigmoid, cut, at_least_one, True)


def _condensed(margins: Floats, targets: Flags) -> tuple[Floats, Flags, Floats | None]:
    """Very many columns as a few, to fit on, and the number of categories that each stands for.

    A row's margins are sorted into runs, the lower the longer, and each run gives its mean. Then
    come the true margins once more, with a size of 0, and the last column as it is.
    """
    width = margins.shape[1]
    if width <= MANY_COLUMNS:
        return margins, targets, None
    edges = np.unique(width - np.geomspace(1, width, _RUNS).round().astype(int))
    sizes = np.diff(edges).astype(np.float32)
    means = np.add.reduceat(np.sort(margins[:, :-1]), edges[:-1], axis=1) / sizes
    rows, columns = np.divmod(np.flatnonzero(targets[:, :-1]), width - 1)
    places = len(sizes) + np.arange(len(rows)) - rows.searchsorted(rows)
    added = places.max(initial=len(sizes)) + 1 - len(sizes)
    fewer = np.hstack([means, means[:, :1].repeat(added, axis=1), margins[:, -1:]])
    true = np.zeros(fewer.shape, bool)
    fewer[rows, places], true[rows, places] = margins[rows, columns], True
    true[:, -1] = targets[:, -1]
    return fewer, true, np.concatenate([sizes, np.zeros(added), [1]], dtype=np.float32)


def softmax_loss(
    logits: Array, targets: Flags, sizes: Floats | None = None, weights: Weights = 1.0
) -> float:
    """A row with several true columns is right in any of them, and one with none is left out."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    right = (odds * targets).sum(axis=1) / (odds.sum(axis=1) if sizes is None else odds @ sizes)
    return float(-(weights * np.log(right + 1e-300))[targets.any(axis=1)].sum())


def _sigmoid_loss(
    logits: Array, targets: Flags, sizes: Floats | None = None, weights: Weights = 1.0
) -> float:
    if sizes is None:
        losses = np.logaddexp(0, np.where(targets, -logits, logits)).sum(axis=1, dtype=float)
    else:
        losses = np.logaddexp(0, logits, dtype=float) @ sizes - logits.sum(axis=1, where=targets)
    return float((weights * losses).sum())


def _fit_sigmoid(
    margins: Floats, targets: Flags, prior: float, weights: Weights = 1.0
) -> tuple[float, float]:
    """The scale and the shift."""
    margins, targets, sizes = _condensed(margins, targets)

    def loss(numbers: Array) -> float:
        doubt = (numbers[0] - np.log(prior)) ** 2 + numbers[1] ** 2 / 4
        logits = np.exp(numbers[0]) * margins + numbers[1]
        return _sigmoid_loss(logits, targets, sizes, weights) + float(doubt)

    log_scale, shift = minimize(loss, [np.log(prior), 0], method="Nelder-Mead", tol=0.01).x
    return float(np.exp(log_scale)), float(shift)


def fit_scale(margins: Floats, targets: Flags, prior: float, weights: Weights = 1.0) -> float:
    """The softmax's scale."""
    margins, targets, sizes = _condensed(margins, targets)

    def loss(log_scale: float) -> float:
        doubt = (log_scale - np.log(prior)) ** 2
        return softmax_loss(np.exp(log_scale) * margins, targets, sizes, weights) + float(doubt)

    bounds = (np.log(prior) - 9, np.log(prior) + 9)
    return float(np.exp(minimize_scalar(loss, bounds=bounds, options={"xatol": 0.005}).x))


def refined(
    calibration: Calibration, margins: Floats, targets: Flags, none: bool, weights: Weights = 1.0
) -> Calibration:
    """With `none`, shift a fitted softmax's last column; and bend it, if that clearly pays.

    On noisy labels a straight softmax overstates large margins. Elsewhere it is kept, because it
    is the better at doubting texts that fit no category.
    """
    if calibration.multi_label or not calibration.calibrated:
        return calibration
    possible = targets.any(axis=1)
    counts = np.broadcast_to(weights, len(margins))[possible]
    centre = float(margins.mean())
    margins, targets, sizes = _condensed(margins[possible], targets[possible])

    def trial(numbers: Array, bends: bool) -> Calibration:
        gain, bend = np.exp(numbers[:2]).tolist()
        scale, shift = calibration.scale * gain, float(numbers[2]) if none else 0.0
        bend *= scale * bends
        return replace(calibration, scale=scale, shift=shift, bend=bend, centre=centre)

    def loss(numbers: Array, bends: bool) -> float:
        probabilities = trial(numbers, bends).probabilities(margins)
        right = (probabilities * targets).sum(axis=1, dtype=float)
        if sizes is not None:
            right /= probabilities @ sizes
        return float(
            (_PRIOR_WEIGHTS * (numbers - _START) ** 2).sum() - counts @ np.log(right + 1e-30)
        )

    simplex = np.vstack([_START, _START + 0.5 * np.eye(3)])
    options = {"initial_simplex": simplex, "xatol": 0.03, "fatol": 0.03}
    straight, bent = (
        minimize(loss, _START, (bends,), "Nelder-Mead", options=options) for bends in (False, True)
    )
    bends = float(straight.fun - bent.fun) > _WORTH_BENDING * counts.sum()
    return trial((bent if bends else straight).x, bends)


def _best_cut(margins: Floats, targets: Flags, at_least_one: bool, weights: Weights) -> float:
    """By micro and some macro F1. Margins near a cut count in part, which steadies it.

    Where examples are rare among many texts of none, all the margins lie within a hair of −1.
    """
    if targets.all() or not targets.any():
        return 0.0
    low = float(np.median(margins[~targets]))
    span = max(min(float(np.quantile(margins[targets], 0.9)), 0.3) - low, 1e-3)
    best = (margins == margins.max(axis=1, keepdims=True)) & at_least_one
    present, counts = targets.any(axis=0), np.full(len(margins), weights, np.float32)

    def f1(cut: float) -> float:
        chosen = np.maximum((0.5 + (margins - np.float32(cut)) * (10 / span)).clip(0, 1), best)
        right, sizes = 2 * counts @ (chosen * targets), counts @ chosen + counts @ targets
        macro = (right[present] / sizes[present]).sum() / max(present.sum(), 1)
        return float(right.sum() / max(sizes.sum(), 1) + macro / 2)

    return float(max(low + span * np.linspace(1, 0.1, 25), key=f1))
