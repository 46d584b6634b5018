import numpy as np
import pytest

from fenlei.training.calibration import calibrate, refined


def fitted(margins, labels, none=False):
    targets = labels[:, None] == np.arange(margins.shape[1])
    return refined(calibrate(margins, targets, False, 3.0, False), margins, targets, none)


def drawn(logits, rng):
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def test_a_true_softmax_is_found_and_stays_straight():
    rng = np.random.default_rng(0)
    margins = rng.normal(-0.5, 0.5, (3000, 6)).astype(np.float32)
    calibration = fitted(margins, drawn(5 * margins, rng))
    assert (calibration.scale, calibration.bend) == (pytest.approx(5, rel=0.1), 0)


def test_large_margins_that_are_often_wrong_are_not_overstated():
    rng = np.random.default_rng(0)
    margins = rng.standard_t(2, (3000, 6)).astype(np.float32)
    labels = drawn(2 * np.sign(margins) * np.log1p(abs(margins)), rng)
    probabilities = fitted(margins, labels).probabilities(margins)
    surest = np.argsort(probabilities.max(axis=1))[-600:]
    right = probabilities[surest].argmax(axis=1) == labels[surest]
    assert probabilities[surest].max(axis=1).mean() == pytest.approx(right.mean(), abs=0.03)


def test_a_none_column_that_always_wins_is_shifted_down():
    rng = np.random.default_rng(0)
    margins = rng.normal(0, 0.5, (2000, 3)).astype(np.float32)
    labels = drawn(4 * margins, rng)
    margins[:, -1] += 1
    probabilities = fitted(margins, labels, none=True).probabilities(margins)
    assert probabilities[:, -1].mean() == pytest.approx((labels == 2).mean(), abs=0.03)


def test_the_cut_reaches_a_category_whose_margins_are_all_low():
    targets = np.arange(200)[:, None] < [10, 0]
    margins = np.where(targets, -0.7, -1).astype(np.float32)
    assert -1 < calibrate(margins, targets, True, 3.0, False).cut < -0.7


def test_the_cut_is_found_among_margins_that_lie_within_a_hair():
    rng = np.random.default_rng(0)
    targets = np.arange(400)[:, None] // 4 == np.arange(5)
    margins = np.float32(-1 + 0.04 * targets + rng.normal(0, 0.004, targets.shape))
    assert ((margins > calibrate(margins, targets, True, 3.0, False).cut) == targets).all()
