import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from fenlei.training import solver
from fenlei.training.solver import HardNegatives, solve


@pytest.mark.parametrize(("seed", "columns"), [(0, 1), (1, 5), (2, 16)])
def test_the_solver_agrees_with_liblinear(seed, columns):
    rng = np.random.default_rng(seed)
    rows = sparse.random_array(
        (80, 40), density=0.15, format="csr", dtype=np.float32, random_state=rng
    )
    targets = rng.random((80, columns)) < 0.3
    costs = rng.choice([0, 0.2, 1], targets.shape).astype(np.float32)
    weights, biases = solve(rows, targets, costs, seed, tolerance=1e-5)
    for column in range(columns):
        kept = costs[:, column] > 0
        reference = LinearSVC(tol=1e-8, dual=False)
        reference.fit(rows[kept].toarray(), targets[kept, column], costs[kept, column])
        np.testing.assert_allclose(weights[:, column], reference.coef_[0], atol=2e-3)
        assert biases[column] == pytest.approx(reference.intercept_[0], abs=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_equals_its_plain_twin_to_the_bit(seed, monkeypatch):
    found = []
    for compiled in (True, False):
        monkeypatch.setattr(solver, "worth_compiling", lambda *_, answer=compiled: answer)
        found.append(np.vstack(solve(*sparse_task(seed, 150, 7), seed)))
    assert found[0].any()
    np.testing.assert_array_equal(*found)


def sparse_task(seed, count, columns):
    rng = np.random.default_rng(seed)
    rows = sparse.random_array(
        (count, 3000), density=0.003, format="csr", dtype="f4", random_state=rng
    )
    targets = rng.random((count, columns)) < np.linspace(0, 0.02, columns)
    return rows, targets, rng.choice([0, 0.2, 1], targets.shape).astype(np.float32)


@pytest.mark.parametrize(("seed", "count"), [(0, 100), (1, 2000)])
def test_hard_negatives_equal_the_solver_on_the_chosen_rows(seed, count):
    rows, targets, costs = sparse_task(seed, count, 5)
    solver, chosen = HardNegatives(rows), np.zeros(targets.shape, bool)
    for column, members in enumerate(targets.T):
        chosen[solver.choose(np.flatnonzero(members)), column] = True
    assert chosen[targets].all()
    assert chosen.all() == (count == 100)
    expected = solve(rows, targets, costs * chosen, seed, tolerance=1e-5)
    for found, plain in zip(solver.solve(targets, costs, seed, 1e-5), expected, strict=True):
        np.testing.assert_allclose(found, plain, atol=2e-3)


def test_the_rows_most_like_the_members_are_chosen():
    rows, members = sparse_task(2, 3000, 1)[0], np.arange(0, 3000, 200)
    frequencies = np.maximum((rows != 0).sum(axis=0), 1)
    likeness = rows @ (rows[members].sum(axis=0) / np.sqrt(frequencies))
    chosen = HardNegatives(rows).choose(members)
    assert len(chosen) == len(set(chosen)) < np.count_nonzero(likeness)
    assert likeness[np.setdiff1d(chosen, members)].min() >= np.delete(likeness, chosen).max()
