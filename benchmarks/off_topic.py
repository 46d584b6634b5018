"""Whether confidence tells requests that fit no category from those that fit one."""

from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fenlei
from benchmarks.harness import corpora
from benchmarks.harness.tables import Rows, percent
from fenlei.arrays import Array

PACKAGES = ("scikit-learn",)
HELD_BACK = 0.05


def caught(on_topic: Array, off_topic: Array) -> float:
    """The share of off-topic scores below the cut that holds back 5% of the on-topic ones."""
    return float(np.mean(off_topic < np.quantile(on_topic, HELD_BACK)))


def measure(data: Path) -> Rows:
    corpus = corpora.load(data, "clinc150")
    splits = (corpus.test, corpora.read_split(data, "clinc150", "off_topic"))
    model = fenlei.train(corpus.train)
    on_topic, off_topic = (
        np.array([d.confidence * (d.status == "filed") for d in model.classify(split)])
        for split in splits
    )
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)), LinearSVC())
    peer.fit(corpora.texts(corpus.train), [label for (label,) in corpora.labels(corpus.train)])
    margins = (peer.decision_function(corpora.texts(split)).max(axis=1) for split in splits)
    return {
        "clinc150": {
            "scikit-learn's margin": percent(caught(*margins)),
            "fenlei's confidence": percent(caught(on_topic, off_topic)),
        }
    }
