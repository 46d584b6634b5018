"""Texts that share no more than one character with all that a model knows.

A score is divided by the length of the known terms alone, so that character would speak for the
whole text, though it is mostly part of some other word, as 下 is of 下调 and of 下雨.
"""

import numpy as np

from fenlei.arrays import Flags
from fenlei.model.scorer import Scored, Scorer
from fenlei.text.terms import Batch

_SHORTEST = 3  # characters; in a shorter text, one is half of what it says


def rests_on_one_character(scorer: Scorer, batch: Batch, scored: Scored) -> Flags:
    found = scored.may_have_one_term()
    for index in np.flatnonzero(found).tolist():
        fields = batch.document(index)
        terms = scorer.explain(fields, 0).terms
        found[index] = [len(each.term) for each in terms] == [1] and len(
            fields[0].strip()
        ) >= _SHORTEST
    return found
