import numpy as np
import pytest

from fenlei.training.stacking import stack


@pytest.mark.parametrize("multi_label", [False, True])
def test_stacking_keeps_what_tells_and_drops_what_misleads(multi_label):
    rng = np.random.default_rng(0)
    targets = rng.integers(4, size=400)[:, None] == np.arange(4)
    noise = rng.normal(size=(2, *targets.shape))
    logits = np.float32([2 * targets - 1 + noise[0], noise[1] - targets])
    telling, misleading = stack(logits, targets, multi_label, 0.5)
    assert telling > 0.5 and misleading == 0
    assert stack(logits[:, :5], targets[:5], multi_label, 0.5).tolist() == [1, 1]


def test_a_few_hopeless_rows_do_not_outweigh_many_right_answers():
    rng = np.random.default_rng(0)
    targets = rng.integers(4, size=1000)[:, None] == np.arange(4)
    bold = 6.0 * np.where(np.arange(1000)[:, None] < 50, -4 * targets, targets)
    timid = targets + rng.normal(size=targets.shape)
    logits = np.float32([bold, timid])
    mixed = np.tensordot(stack(logits, targets, False), logits, 1)
    assert (mixed.argmax(axis=1) == targets.argmax(axis=1)).mean() > 0.94


def test_weights_say_whose_answers_count():
    targets = np.arange(200)[:, None] % 2 == np.arange(2)
    logits = np.float32(np.broadcast_to(np.eye(2)[:, None], (2, 200, 2)))
    first, second = stack(logits, targets, False, weights=targets @ [3, 1])
    assert first > 2 * second
