"""What is predicted from stored arrays equals what scikit-learn predicts."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Perceptron as ReferencePerceptron
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from fenlei.classic.methods import svm
from fenlei.classic.methods.bayes import Bayes, BayesOptions
from fenlei.classic.methods.knn import Knn, KnnOptions
from fenlei.classic.methods.mlp import Mlp, MlpOptions
from fenlei.classic.methods.perceptron import Perceptron, PerceptronOptions
from fenlei.classic.methods.svm import Svm, SvmOptions
from fenlei.errors import FenleiWarning, TrainingError
from tests.classic.methods.samples import rows_of, topics

ROWS, TARGETS = topics(multi_label=True)
ASKED, _ = topics(20, seed=1)


@pytest.mark.parametrize(
    ("kernel", "gram_rows"),
    [("linear", 1000), *product(["polynomial", "rbf", "sigmoid"], [0, 1000])],
)
def test_svm(kernel, gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "SHARED_GRAM_ROWS", gram_rows)
    shared = {"C": 2, "gamma": 0.7, "coef0": 0.3, "degree": 2}
    model = Svm.fit(ROWS, TARGETS, SvmOptions(kernel, **shared), True)
    reference = SVC(kernel=kernel.replace("polynomial", "poly"), **shared)
    reference.fit(ROWS.toarray(), TARGETS[:, 1])
    expected = reference.decision_function(ASKED.toarray())
    assert_allclose(model.margins(ASKED)[:, 1], expected, atol=5e-3)
    assert model.facts()["support_vectors_by_category"][1] == len(reference.support_)


def test_a_large_linear_svm_is_close_to_a_small_one(monkeypatch):
    targets = np.c_[TARGETS, np.zeros(90, bool)]
    small = Svm.fit(ROWS, targets, None, True)
    monkeypatch.setattr(svm, "SHARED_GRAM_ROWS", 0)
    large = Svm.from_state(Svm.fit(ROWS, targets, None, True).state())
    # liblinear regularises the bias too.
    assert_allclose(large.margins(ASKED), small.margins(ASKED), atol=0.2)
    assert_allclose(*(m.facts()["support_vectors_by_category"] for m in (large, small)), atol=3)


def test_the_default_cost_is_svmlights():
    assert Svm.fit(ROWS * 2, TARGETS).facts()["C"] == pytest.approx(1 / 4)


def test_a_polynomial_that_would_overflow_is_refused():
    with pytest.raises(TrainingError, match="Lower gamma"):
        Svm.fit(ROWS, TARGETS, SvmOptions("polynomial", gamma=1000, degree=20))


def test_an_svm_that_has_not_settled_says_so(monkeypatch):
    monkeypatch.setattr(svm, "MOST_STEPS", 2)
    with pytest.warns(FenleiWarning, match="3 of the categories"):
        Svm.fit(ROWS, TARGETS)


def test_the_mlp_can_train_on_the_support_vectors_alone():
    rows, targets = topics()
    model = Mlp.fit(rows, targets, MlpOptions(support_vectors=True, C=100))
    vectors = Svm.fit(rows, targets, SvmOptions(C=100)).facts()["support_vectors"]
    assert model.facts()["examples"] == vectors < len(targets)


@pytest.mark.parametrize("distance", ["cosine", "euclidean", "l1"])
def test_knn_with_features_of_either_sign(distance):
    random = np.random.default_rng(0)
    values = random.normal(size=(110, 12)) * (random.random((110, 12)) < 0.7)
    known, asked = values[:90], values[90:]
    model = Knn.fit(rows_of(known), TARGETS, KnnOptions(5, distance), True)
    reference = KNeighborsClassifier(5, metric=distance).fit(known, TARGETS)
    assert_array_equal(model.margins(rows_of(asked)) > 0, reference.predict(asked))
    neighbours = [model.explain(rows_of([row]), 0).neighbours for row in asked]
    assert_array_equal(neighbours, reference.kneighbors(asked)[1])


def test_noisy_labels_call_for_more_neighbours():
    rows, targets = topics(150)
    assert Knn.fit(rows, targets).facts()["k"] == 1
    targets[::5] = np.roll(targets[::5], 1, axis=1)
    assert Knn.fit(rows, targets).facts()["k"] > 1


def test_bayes():
    rows, targets = topics(80)
    reference = MultinomialNB(alpha=0.5).fit(rows[:, :-1], targets.argmax(axis=1))
    expected = reference.predict_log_proba(ASKED[:, :-1])
    margins = Bayes.fit(rows, targets, BayesOptions(0.5, True)).margins(ASKED)
    assert_allclose(margins, expected - expected.mean(axis=1, keepdims=True), atol=1e-4)


def test_perceptron():
    model = Perceptron.fit(ROWS, TARGETS, PerceptronOptions(3, averaged=False), True, seed=4)
    reference = ReferencePerceptron(max_iter=3, tol=None, random_state=4).fit(
        ROWS.astype(float), TARGETS[:, 2]
    )
    assert_allclose(model.margins(ASKED)[:, 2], reference.decision_function(ASKED), atol=1e-4)
