import numpy as np
import pytest
from scipy.sparse import csr_array

from fenlei.training.bayes import leave_one_out_scores


def plain_scores(rows, shares):
    """Each document against counts that are made anew without it."""
    totals = (rows.T @ shares).sum(axis=0)
    background = 0.9 * (rows.T @ shares / totals).mean(axis=1) + 0.1 * rows.sum(0) / rows.sum()
    scores = []
    for index, row in enumerate(rows):
        counts = np.delete(rows, index, 0).T @ np.delete(shares, index, 0)
        ratios = 0.7 * counts / totals / background[:, None] + 0.3
        scores.append(row @ np.log(ratios / 0.3) / row.sum())
    return np.array(scores)


@pytest.mark.parametrize("small", [0, 10**6])
@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_equals_leaving_each_document_out(seed, small, monkeypatch):
    monkeypatch.setattr("fenlei.training.bayes._SMALL", small)
    rng = np.random.default_rng(seed)
    rows = (rng.random((40, 25)) * (rng.random((40, 25)) < 0.4)).astype(np.float32)
    shares = (rng.uniform(0.1, 1, (40, 4)) * (rng.random((40, 4)) < 0.5)).astype(np.float32)
    scores = leave_one_out_scores(csr_array(rows), shares)
    np.testing.assert_allclose(scores, plain_scores(rows, shares), atol=1e-4)
