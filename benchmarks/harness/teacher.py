"""A simulated language model, which knows the true labels and errs on confusable categories."""

import json
import random
from collections.abc import Sequence

import numpy as np

from benchmarks.harness import corpora
from benchmarks.harness.cache import remembered
from benchmarks.harness.corpora import Corpus
from benchmarks.harness.peers import ScikitLearn
from fenlei import Document
from fenlei.pretrained.language_model.client import LanguageModel, Question, Reply


class Teacher(LanguageModel):
    """It answers in this process, and opens no connection."""

    def __init__(self, corpus: Corpus, right: float, on_hard: bool, seed: int) -> None:
        super().__init__("http://simulated.invalid/v1", "simulated", parallel=1)
        self.answers, self.seed = _answers(corpus, right, on_hard, seed), seed

    def reply(self, question: Question) -> Reply:
        return Reply(json.dumps({"labels": [self.answers[question.text]]}))


def _answers(corpus: Corpus, right: float, on_hard: bool, seed: int) -> dict[str, str]:
    """Its label for each text of both splits.

    A wrong one is drawn from what scikit-learn mistakes the true category for. `on_hard`, half of
    the errors are on the texts that scikit-learn finds hardest, and name its best wrong category.
    """
    documents = [*corpus.train, *corpus.test]
    names = sorted({document.labels[0] for document in documents})
    truths = np.array([names.index(document.labels[0]) for document in documents])
    cached = remembered([corpus.fingerprint, "held-out margins"], lambda: _margins(documents))
    margins = np.array(cached["margins"])
    confusions = np.zeros((len(names), len(names)))
    np.add.at(confusions, (truths, margins.argmax(axis=1)), 1)
    np.fill_diagonal(confusions, 0)
    rows, rng = np.arange(len(documents)), random.Random(seed)
    own = margins[rows, truths].copy()
    margins[rows, truths] = -np.inf
    errors, given = round((1 - right) * len(documents)), truths.copy()
    hardest = np.argsort(own - margins.max(axis=1))[: errors // 2 * on_hard]
    given[hardest] = margins[hardest].argmax(axis=1)
    for row in rng.sample(np.setdiff1d(rows, hardest).tolist(), errors - len(hardest)):
        given[row] = rng.choices(range(len(names)), confusions[truths[row]])[0]
    return {text: names[n] for text, n in zip(corpora.texts(documents), given, strict=True)}


def _margins(documents: Sequence[Document]) -> dict[str, list[list[float]]]:
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    pipeline = ScikitLearn(True, "characters").pipeline()
    texts, labels = corpora.texts(documents), [document.labels[0] for document in documents]
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    found = cross_val_predict(pipeline, texts, labels, cv=folds, method="decision_function")
    return {"margins": found.round(3).tolist()}
