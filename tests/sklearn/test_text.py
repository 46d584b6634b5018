import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fenlei.sklearn import TextClassifier
from tests.samples import BASE, bundled, bundled_rules

TEXTS = [text for text, _ in BASE]


def test_classes_keep_their_type_and_order():
    classifier = TextClassifier().fit(np.array(TEXTS), [10, 10, 2, 2])
    assert classifier.classes_.tolist() == [2, 10]
    assert classifier.predict(["足球", "股票"]).tolist() == [10, 2]
    probabilities = classifier.predict_proba(["足球", ""])
    assert probabilities[0, 1] > 0.5
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)


def test_a_matrix_of_labels():
    targets = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1]]
    assert TextClassifier().fit(TEXTS, targets).predict(TEXTS).tolist() == targets


def test_a_rule_may_bring_a_class():
    classifier = TextClassifier(rules="疫苗 -> 医疗").fit(TEXTS, [label for _, label in BASE])
    assert pickle.loads(pickle.dumps(classifier)).predict(["疫苗"]).tolist() == ["医疗"]


def test_grid_search_over_a_pipeline():
    texts, labels = zip(
        *((text, names[0]) for text, names in bundled("zh", "examples")), strict=True
    )
    pipeline = clone(make_pipeline(FunctionTransformer(list), TextClassifier()))
    grid = {"textclassifier__rules": ["", bundled_rules("zh")]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(texts, labels)
    assert search.best_params_["textclassifier__rules"]


def test_a_table_is_refused():
    with pytest.raises(ValueError, match="one-dimensional"):
        TextClassifier().fit(np.array(TEXTS)[:, None], [0, 0, 1, 1])


NUMBERED = (TEXTS * 2, [1, 1, 2, 2] * 2)


def voted(classifier):
    return VotingClassifier([("a", classifier)], voting="soft").fit(*NUMBERED)


def test_renumbered_classes_are_never_the_wrong_ones():
    classifier = TextClassifier(rules="疫苗 -> 1")
    with pytest.raises(ValueError, match=r"renumbers .* classes="):
        voted(classifier)
    with pytest.raises(ValueError, match="cross_val_predict renumbers"):
        cross_val_predict(classifier, *NUMBERED, cv=2, method="predict_proba")
    assert voted(classifier.set_params(classes=[1, 2])).predict(["疫苗"]).tolist() == [1]


def test_probabilities_across_folds_follow_the_named_classes():
    classifier = TextClassifier(rules="球 -> 体育", classes=["财经", "体育"])
    labels = [label for _, label in BASE] * 2
    found = cross_val_predict(classifier, TEXTS * 2, labels, cv=2, method="predict_proba")
    assert np.unique(labels)[found.argmax(axis=1)].tolist() == labels
