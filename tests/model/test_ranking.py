"""From margins to a ranking: the kernels against plain statements."""

import numpy as np
import pytest

from fenlei.model import classifying
from fenlei.model.calibration import Calibration
from fenlei.text import compiling


@pytest.mark.parametrize("width", [1, 2, 10, 77])
@pytest.mark.parametrize(("shift", "bend"), [(0.0, 0.0), (-0.7, 0.0), (0.3, 4.9)])
def test_compiled_probabilities_equal_numpys_to_the_bit(width, shift, bend, monkeypatch):
    rng = np.random.default_rng(width)
    margins = rng.normal(size=(300, width)).astype(np.float32) ** 3
    margins[rng.random(margins.shape) < 0.2] = -np.inf
    calibration, found = Calibration(False, 4.3, shift, bend=bend, centre=-0.8), []
    for worth_loading in (float("inf"), -1):
        monkeypatch.setattr(compiling, "_WORTH_LOADING", worth_loading)
        found.append(calibration.probabilities(margins))
    np.testing.assert_array_equal(*found, strict=True)


@pytest.mark.parametrize(
    "rank", [classifying._rank_rows, compiling.interpreted(classifying._rank_rows)]
)
@pytest.mark.parametrize(("count", "top"), [(1, 1), (10, 5), (16, 16), (37, 2)])
def test_the_ranking_is_that_of_a_stable_sort(rank, count, top):
    rng = np.random.default_rng(count)
    probabilities = rng.random((40, count + 1), np.float32).round(1)
    chosen = rng.random(probabilities.shape) < 1 / count
    labels, none = chosen[:, :count].sum(axis=1), np.zeros(40, bool)
    keys = probabilities.view(np.int32) | chosen * np.int32(classifying._CHOSEN)
    ranking = classifying.Ranking(np.empty((5 + 2 * max(top, labels.max()), 40), np.int64))
    room = np.zeros(48, np.uint64)
    assert rank(probabilities, keys, count, none, none, none, top, ranking.table, room) == sum(
        labels == 0
    )
    order = np.argsort(-(probabilities + 2.0 * chosen)[:, :count], stable=True)[:, : ranking.width]
    assert ranking.order.tolist() == order.tolist() and ranking.labels.tolist() == labels.tolist()
    assert ranking.scores / classifying.ONE == pytest.approx(
        np.take_along_axis(probabilities, order, 1)
    )
