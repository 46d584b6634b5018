"""One ARAM network against artlib's fuzzy ARTMAP: the same nodes, and the time to learn them."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import corpora
from benchmarks.harness.tables import Rows, times
from benchmarks.harness.timing import best_seconds
from fenlei.arrays import Array
from fenlei.classic.methods.aram import Aram, AramOptions, Network

PACKAGES = ("artlib", "numba")
LEARNED, ASKED, FEATURES = 1500, 500, 2000
SETTINGS = {
    "αa 0.1": AramOptions(voters=1, alpha_a=0.1),
    "αa auto": AramOptions(voters=1),
    "αa 0.1, βa 0.5": AramOptions(voters=1, alpha_a=0.1, beta_a=0.5),
}


def measure(data: Path) -> Rows:
    rows, classes = _matrix(data)
    return {name: _compare(rows, classes, settings) for name, settings in SETTINGS.items()}


def _matrix(data: Path) -> tuple[Any, Array]:
    """Words of fudan articles in a seeded order: chi-square, tf-idf and the L1 norm."""
    import rjieba
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.feature_selection import SelectKBest, chi2

    train = corpora.read_split(data, "fudan", "train")
    drawn = [train[i] for i in np.random.default_rng(0).permutation(len(train))[: LEARNED + ASKED]]
    classes = np.unique([names[0] for names in corpora.labels(drawn)], return_inverse=True)[1]
    counts = CountVectorizer(analyzer=rjieba.cut, min_df=3).fit_transform(corpora.texts(drawn))
    chosen = SelectKBest(chi2, k=FEATURES).fit(counts > 0, classes).get_support()
    rows = TfidfTransformer(norm="l1", sublinear_tf=True).fit_transform(counts[:, chosen])
    return rows.astype(np.float32), classes


def _compare(rows: Any, classes: Array, settings: AramOptions) -> dict[str, Any]:
    from artlib import FuzzyARTMAP

    # artlib's C++ back end gets its dense, complement-coded input outside the timing.
    dense = rows.toarray().astype(np.float64)
    coded = np.hstack([dense, 1 - dense])
    known, targets = rows[:LEARNED], classes[:LEARNED, None] == np.arange(classes.max() + 1)
    alpha = settings.alpha_for(FEATURES)
    peer = FuzzyARTMAP(rho=settings.rho_a, alpha=alpha, beta=settings.beta_a, backend="c++")
    seconds = best_seconds(
        {
            "fenlei": lambda: Aram.fit(known, targets, settings),
            "artlib": lambda: peer.fit(coded[:LEARNED], classes[:LEARNED]),
        },
        rounds=2,
    )
    model = Aram.fit(known, targets, settings)
    ours, theirs = _weights(model.networks[0]), np.array(peer.module_a.W)
    labels = model.networks[0].labels.argmax(axis=1)
    same_nodes = sum(
        np.allclose(our, their, rtol=0, atol=1e-6) and labels[node] == peer.map[node]
        for node, (our, their) in enumerate(zip(ours, theirs, strict=False))
    )
    same_answers = model.margins(rows[LEARNED:]).argmax(axis=1) == peer.predict(coded[LEARNED:])
    return {
        "nodes": len(ours),
        "equal to artlib's": f"{same_nodes} of {len(theirs)}",
        "equal predictions": f"{same_answers.sum()} of {ASKED}",
        "fenlei, ms": 1000 * seconds["fenlei"],
        "artlib, ms": 1000 * seconds["artlib"],
        "ratio": times(seconds["artlib"] / seconds["fenlei"]),
    }


def _weights(network: Network) -> Array:
    """Each node as artlib keeps it: (u, 1 − v)."""
    lower, upper = np.zeros((2, len(network), network.width))
    for number, node in enumerate(network.nodes()):
        lower[number, node.features], upper[number, node.features] = node.lower, node.upper
    return np.hstack([lower, 1 - upper])
