"""A model's decisions on documents of its own training, as if it had never met them."""

from collections.abc import Container, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from fenlei.arrays import Floats
from fenlei.model import Model
from fenlei.model.model import parts_of
from fenlei.model.scorer import Scored, Scorer
from fenlei.records import Document
from fenlei.text.keywords import Keywords
from fenlei.text.terms import Batch
from fenlei.training.fitted import Fitted, HeldOut
from fenlei.training.knowledge import Knowledge

MOST_UNSEEN, _MOST_CHARACTERS = 2000, 3_000_000


@dataclass(frozen=True)
class Unseen:
    """Documents, with their margins from fits that left them out; None if the model's own do."""

    documents: Sequence[Document] = ()
    margins: Floats | None = field(default=None, repr=False)

    def without(self, keys: Set[bytes]) -> "Unseen":
        kept = [place for place, each in enumerate(self.documents) if each.key not in keys]
        margins = None if self.margins is None else self.margins[kept]
        return Unseen([self.documents[place] for place in kept], margins)

    def through(self, model: Model) -> Model:
        """`model` for one pass over the `documents`, with its rules, calibration and tree."""
        if self.margins is None:
            return model
        parts = parts_of(model)
        return Model(replace(parts, scorer=cast(Scorer, _Replay(parts.scorer, self.margins))))


class _Replay:
    """A scorer that hands out the given margins in turn."""

    kind = "replay"

    def __init__(self, scorer: Scorer, margins: Floats) -> None:
        self._scorer, self._margins = scorer, margins
        self.width, self.explain = scorer.width, scorer.explain

    def score(self, batch: Batch, keywords: Keywords) -> Scored:
        own, self._margins = np.split(self._margins, [batch.size])
        return self._scorer.score(batch, keywords)._replace(margins=own.copy())


def unseen_examples(knowledge: Knowledge, fitted: Fitted) -> Unseen:
    return _bounded(knowledge.examples, fitted.held_out, knowledge.drawn)


def unseen_pool(knowledge: Knowledge, fitted: Fitted) -> Unseen:
    """Empty if the model learned from the pool, and no fit left any of it out."""
    if fitted.held_out_pool is not None:
        rows, margins = fitted.held_out_pool
        fair = [knowledge.pool[row].key not in knowledge.coarse for row in rows]
        return _bounded(knowledge.pool, HeldOut(rows[fair], margins[fair]))
    if fitted.learning.uses_pool or fitted.scorer.kind != "linear":
        return Unseen()
    pool = knowledge.pool[-MOST_UNSEEN:]
    return Unseen(fair_sample([each for each in pool if each.key not in knowledge.coarse]))


def fair_sample(documents: Sequence[Document]) -> Sequence[Document]:
    """Of documents in the order of their content hash, as many as are quickly classified."""
    first = documents[:MOST_UNSEEN]
    characters = np.cumsum([len(each.text) for each in first])
    return first[: int(characters.searchsorted(_MOST_CHARACTERS)) + 1]


def _bounded(
    documents: Sequence[Document], held_out: HeldOut, first: Container[bytes] = ()
) -> Unseen:
    later = np.array([documents[row].key not in first for row in held_out.rows], bool)
    order = np.lexsort((held_out.rows, later))
    held = fair_sample([documents[row] for row in held_out.rows[order]])
    return Unseen(held, held_out.margins[order[: len(held)]].astype(np.float32))
