import numpy as np
import pytest

from fenlei import Document
from fenlei.errors import TrainingError
from fenlei.experiments import Experiment
from tests.model.test_laws import EXAMPLES, UNSEEN


@pytest.fixture(scope="module")
def experiment():
    return Experiment(EXAMPLES, [*UNSEEN, Document("奥运")], {"terms": "words"}, "奥运 -> 体育")


def test_each_category_is_a_binary_task(experiment):
    together = experiment.run("svm")
    truths = [[name in d.labels for name in experiment.categories] for d in UNSEEN]
    assert (together.margins[:-1] > 0).tolist() == truths
    alone = experiment.run("svm", categories=["财经"])
    np.testing.assert_allclose(alone.margins[:, 0], together.margins[:, 2], atol=1e-6)


def test_a_run_equals_an_experiment_on_its_own_examples_alone(experiment):
    part = experiment.run("bayes", {"features": 9}, examples=range(20))
    fresh = Experiment(EXAMPLES[:20], UNSEEN[:3], {"terms": "words", "features": 9}).run("bayes")
    np.testing.assert_array_equal(part.margins[:3], fresh.margins)


def test_rules_add_a_feature_and_a_node_only_when_asked(experiment):
    plain, ruled = (
        experiment.run("aram", categories=["体育"], insert_rules=wanted) for wanted in (False, True)
    )
    assert ruled.facts["features"] == plain.facts["features"] + 1
    assert ruled.margins[-1, 0] > max(plain.margins[-1, 0], 0)


def test_bad_runs_are_refused(experiment):
    with pytest.raises(TrainingError, match="tokenised already"):
        experiment.run("svm", {"stem": True})
    with pytest.raises(TrainingError, match="Only aram"):
        experiment.run("svm", insert_rules=True)
    with pytest.raises(TrainingError, match="has the label '天气'"):
        experiment.run("svm", categories=["天气"])
