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
