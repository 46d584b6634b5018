"""Raw text in, classes out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from fenlei.arrays import Array
from fenlei.training.trainer import train


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`fenlei.train` as an estimator; the parameters are that function's.

    `y` is a class for each text, or a 0/1 matrix for several labels. A rule names a class by its
    `str`, or a column of that matrix by its number. `model_` is the `fenlei.Model`.

    >>> classifier = TextClassifier().fit(["球队赢得比赛", "股票市场上涨"], ["体育", "财经"])
    >>> classifier.predict(["股票大涨"]).tolist()
    ['财经']
    """

    def __init__(
        self,
        *,
        rules: str = "",
        pool: Sequence[str] | None = None,
        vectors: str | None = None,
        method: str = "linear",
        options: Mapping[str, object] | None = None,
        random_state: int = 0,
    ) -> None:
        self.rules = rules
        self.pool = pool
        self.vectors = vectors
        self.method = method
        self.options = options
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Any) -> Self:
        texts = _texts(X)
        check_consistent_length(texts, y)
        check_classification_targets(y)
        multi_label = type_of_target(y) == "multilabel-indicator"
        if multi_label:
            y = y.toarray() if sparse.issparse(y) else np.asarray(y)
            classes = np.arange(y.shape[1])
            labels = [[str(column) for column in np.flatnonzero(row)] for row in y]
        else:
            y = column_or_1d(y, warn=True)
            classes, labels = np.unique(y), [[str(label)] for label in y]
        self.model_ = train(
            zip(texts, labels, strict=True),
            rules=self.rules,
            pool=() if self.pool is None else self.pool,
            vectors=self.vectors,
            method=self.method,
            options=self.options,
            multi_label=multi_label,
            seed=self.random_state,
        )
        from_rules = sorted(set(self.model_.categories) - set(map(str, classes)))
        if from_rules and not isinstance(classes[0], str):
            raise ValueError(f"The rules name {from_rules[0]!r}, which is not among the classes.")
        self.classes_ = np.union1d(classes, from_rules) if from_rules else classes
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        """Probabilities (texts, classes), in the order of `classes_`."""
        check_is_fitted(self)
        scores = self.model_.scores(_texts(X))
        probabilities = np.zeros((len(scores), len(self.classes_)))
        probabilities[:, self._places(self.model_.categories)] = scores
        return probabilities

    def predict(self, X: Iterable[str]) -> Array:
        """The likeliest class, even for a text with no known term, or a 0/1 matrix."""
        check_is_fitted(self)
        if not self.model_.multi_label:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        decisions = self.model_.classify(_texts(X))
        chosen = np.zeros((len(decisions), len(self.classes_)), int)
        for row, decision in zip(chosen, decisions, strict=True):
            row[[int(label) for label in decision.labels]] = 1
        return chosen

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    def _places(self, names: Iterable[str]) -> list[int]:
        places = {str(label): place for place, label in enumerate(self.classes_)}
        return [places[name] for name in names]


def _texts(X: Any) -> list[str]:
    if isinstance(X, str) or getattr(X, "ndim", 1) != 1:
        raise ValueError("X must be a one-dimensional sequence of texts, such as one column.")
    return list(X)
