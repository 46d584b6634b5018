import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from fenlei.classic.features import ranking, weighting


@pytest.mark.parametrize(("norm", "order"), [("l1", 1), ("l2", 2), ("max", np.inf)])
def test_weights_follow_the_formula(norm, order):
    counts = np.random.default_rng(0).poisson(0.8, (12, 7))
    counts[[0, 5, 11]] = 0
    idf = np.log2(12 / (counts > 0).sum(axis=0))
    plain = np.where(counts, 1 + np.log2(np.maximum(counts, 1)), 0) * idf
    plain /= np.maximum(np.linalg.norm(plain, order, axis=1, keepdims=True), 1e-9)
    matrix = sparse.csr_matrix(counts)
    rows = weighting.weigh(matrix, weighting.inverse_frequencies(matrix), norm)
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows.toarray(), plain, rtol=1e-5)
    np.testing.assert_array_equal(matrix.toarray(), counts)


def test_the_measures_agree_with_scipy_and_scikit_learn():
    table = np.array([[12, 3], [8, 77]])  # term by category
    cells = (np.array([12.0]), np.array([15.0]), 20, 100)
    chi2 = stats.chi2_contingency(table, correction=False).statistic
    bits = mutual_info_score(None, None, contingency=table) / np.log(2)
    assert ranking.chi_square(*cells)[0] == pytest.approx(chi2)
    assert ranking.information_gain(*cells)[0] == pytest.approx(bits)
    assert ranking.mutual_information(*cells)[0] == pytest.approx(2)


def test_a_strong_term_is_one_that_related_documents_share():
    counts = sparse.csr_matrix([[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 1, 1]])
    assert ranking.term_strength(counts).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("name", [*ranking.MEASURES, "strength"])
def test_a_small_category_keeps_its_terms(name):
    owner = np.repeat([0, 1, 2], [50, 50, 2])
    counts = (owner[:, None] == np.repeat([0, 1, 2], 10)).astype(int)
    everywhere = np.ones((102, 1), int)
    matrix = sparse.csr_matrix(np.hstack([counts, everywhere]))
    chosen = ranking.select(matrix, owner[:, None] == np.arange(3), name, 6)
    assert sorted(chosen // 10) == [0, 0, 1, 1, 2, 2]
