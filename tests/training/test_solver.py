import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from fenlei.training.solver import solve


@pytest.mark.parametrize(("seed", "columns"), [(0, 1), (1, 5), (2, 16)])
def test_the_solver_agrees_with_liblinear(seed, columns):
    rng = np.random.default_rng(seed)
    rows = sparse.random_array((80, 40), density=0.15, format="csr", dtype=np.float32, rng=rng)
    targets = rng.random((80, columns)) < 0.3
    costs = rng.choice([0, 0.2, 1], targets.shape).astype(np.float32)
    weights, biases = solve(rows, targets, costs, seed, tolerance=1e-5)
    for column in range(columns):
        kept = costs[:, column] > 0
        reference = LinearSVC(tol=1e-8, dual=False)
        reference.fit(rows[kept], targets[kept, column], costs[kept, column])
        np.testing.assert_allclose(weights[:, column], reference.coef_[0], atol=2e-3)
        assert biases[column] == pytest.approx(reference.intercept_[0], abs=2e-3)
