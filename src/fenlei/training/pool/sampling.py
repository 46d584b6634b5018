"""How much of a pool is learned from."""

from dataclasses import replace

import numpy as np

from fenlei.training.knowledge import Knowledge

MOST_DOCUMENTS = 200_000
MOST_CHARACTERS = 60_000_000
MOST_CELLS = 10_000_000  # documents × categories


def sampled(knowledge: Knowledge) -> Knowledge:
    """The pool's first documents by content hash, a fair sample, until a limit is passed."""
    pool = knowledge.pool[: min(MOST_DOCUMENTS, MOST_CELLS // len(knowledge.categories))]
    characters = np.cumsum([len(document.text) for document in pool])
    pool = pool[: int(characters.searchsorted(MOST_CHARACTERS)) + 1]
    return knowledge if len(pool) == len(knowledge.pool) else replace(knowledge, pool=pool)
