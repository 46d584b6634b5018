"""The words that a model has learned to take for each category."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags
from fenlei.classic.features.matrix import FeatureCounts, FeatureOptions
from fenlei.classic.features.weighting import document_frequencies
from fenlei.classic.methods.aram import Aram
from fenlei.classic.scorer import MatrixScorer
from fenlei.model.parts import Parts
from fenlei.text.keywords import Keywords
from fenlei.text.terms import Batch

_OPENING = 2000  # characters of each text that offer words
_MOST_WORDS = 20_000
_LONGEST_WORD = 24
_BLOCK = 1000


def learned_words(
    parts: Parts, texts: Sequence[str], answers: Flags, count: int
) -> list[list[str]]:
    """For each category, up to `count` folded words, best first.

    They are whole words of the texts, even where the model's own terms are characters or stems.
    The model must take them for the category, and the texts that it put there must hold them.
    """
    scorer = parts.scorer
    own = scorer.features.options.user_words if isinstance(scorer, MatrixScorer) else ()
    openings = [text[:_OPENING] for text in texts]
    counts = FeatureCounts.of(openings, FeatureOptions(user_words=own), parts.rules.keywords.folded)
    frequencies = document_frequencies(counts.matrix)
    commonest = np.argsort(-frequencies, kind="stable").tolist()
    kept = [term for term in commonest if _readable(counts.terms[term])][:_MOST_WORDS]
    words = [counts.terms[term] for term in kept]
    if not words:
        return [[] for _ in parts.categories]
    inside = counts.matrix[:, kept].sign().T @ answers.astype(np.float32)
    purity = inside / np.maximum(frequencies[kept], 1)[:, None]
    worth = _pulls(parts, words)[:, : answers.shape[1]] * inside * purity
    chosen = []
    for column in worth.T:
        best = [words[i] for i in np.argsort(-column, kind="stable")[: (column > 0).sum()]]
        # A lone character says little to a reader, so it is a last resort.
        chosen.append(([word for word in best if len(word) > 1] or best)[:count])
    return chosen


def _readable(word: str) -> bool:
    return len(word) <= _LONGEST_WORD and 2 * sum(map(str.isdigit, word)) <= len(word)


def _pulls(parts: Parts, words: Sequence[str]) -> Array:
    """[words, columns]: above 0 where the model takes a word for a column."""
    scorer = parts.scorer
    if isinstance(scorer, MatrixScorer) and isinstance(scorer.method, Aram):
        edges = _box_edges(scorer.method, len(scorer.features.terms))
        return np.asarray(scorer.features.rows(words) @ edges)
    nothing = Keywords([], parts.folding)
    blocks = (Batch(words[start : start + _BLOCK]) for start in range(0, len(words), _BLOCK))
    margins = np.vstack([scorer.score(block, nothing).margins for block in blocks])
    return np.asarray(margins - scorer.score(Batch([""]), nothing).margins)


def _box_edges(aram: Aram, features: int) -> Array:
    """[features, columns]: how far the boxes of a column reach, beyond those of all the rest.

    A lower edge says what every example of a node held, but it soon falls to 0, so the upper edge
    counts too.
    """
    nodes = [node for network in aram.networks for node in network.nodes()]
    reach = np.concatenate([node.lower + node.upper for node in nodes])
    bounds = np.cumsum([0, *(len(node.features) for node in nodes)])
    places = np.concatenate([node.features for node in nodes])
    boxes = csr_array((reach, places, bounds), shape=(len(nodes), features))
    having = np.array([node.labels > 0.5 for node in nodes])
    sides = (side / np.maximum(side.sum(axis=0), 1) for side in (having, ~having))
    return np.asarray(boxes.T @ np.subtract(*sides))
