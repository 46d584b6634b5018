"""Choosing the cut that meets a precision target, and judging it, on the audit.

Trying many cuts would let one pass by luck. So the cuts are fixed by the confidences alone, and a
walk tests them in order, ever lower, and stops at the first failure: it can only pass a bad cut by
passing the first bad one. Three walks start at different places, and share a risk of 5%.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, repeat
from math import ceil

import numpy as np
from scipy.special import betainc, betaincinv
from scipy.stats import binom

from fenlei.arrays import Array
from fenlei.model import Model
from fenlei.model.model import parts_of
from fenlei.project.answering import uncorrected
from fenlei.project.results import Trust
from fenlei.records import Document

RISK = 0.05
NO_CUT = 2.0
"""Above every confidence: only what a rule forces is filed."""

_WALKS = {0.12: 0.002, 0.33: 0.046, 0.75: 0.002}  # the share of guesses to start at, and the risk
_FEWEST_TO_GO_BY = 30
_MOST_LABELS = 20_000
_NO_ROWS = np.zeros((0, 2))


def judge_model(
    model: Model, audit: Sequence[Document], target: float | None, falls_back: bool = False
) -> Trust:
    decisions = uncorrected(model, 0).classify(audit, top=1)
    forced = [d.status == "filed" for d in uncorrected(model, NO_CUT).classify(audit, top=1)]
    parts = parts_of(model)
    of_inner = parts.branches.probabilities(model.scores(audit)) if falls_back else None
    rows, gains = [], []
    for place, (document, decision) in enumerate(zip(audit, decisions, strict=True)):
        if decision.status != "filed":
            continue
        ladder = [replace(decision, confidence=NO_CUT) if forced[place] else decision]
        if of_inner and not forced[place]:
            ladder += parts.branches.fall_backs(decision, of_inner[place])
        true = set(parts.tree.with_ancestors(document.labels or ()))
        steps = [(each.confidence, {*each.labels} <= true) for each in ladder]
        rows.append(steps[-1])
        gains += [(low, deep - high) for (low, deep), (_, high) in pairwise(steps)]
    confidences, right = np.array(rows, float).reshape(-1, 2).T
    deeper = np.array(gains, float).reshape(-1, 2)
    cut = lowest_cut(confidences, right, target, deeper) if target else None
    counted = right[confidences >= (cut or 0)]
    hits = int(counted.sum() + deeper[deeper[:, 0] >= (cut or 0), 1].sum())
    filed = len(counted) if cut is not None or not target else sum(forced)
    guesses = sum(bool(decision.labels) for decision in decisions)
    relevant = [d for document, d in zip(audit, decisions, strict=True) if document.labels]
    low, high = bounds(hits, len(counted)) if len(counted) else (None, None)
    unmet = target and cut is None
    return Trust(
        target=target,
        met=cut is not None,
        cut=cut,
        audited=len(audit),
        precision=_share(hits, len(counted)),
        low=low,
        high=high,
        filed_share=_share(filed, len(audit)),
        review_share=_share(guesses - filed, len(audit)),
        lost_share=_share(sum(d.status == "none" for d in relevant), len(relevant)),
        more_labels=more_labels(confidences, right, len(audit), target or 0) if unmet else None,
    )


def lowest_cut(
    confidences: Array, right: Array, target: float, deeper: Array = _NO_ROWS
) -> float | None:
    """The lowest confidence from which precision is shown to reach `target`.

    A guess that falls back has the confidence of its highest answer. A row of `deeper` has that of
    a lower one, and what giving it adds to the count of right answers: 1, 0 or -1.
    """
    order = np.argsort(-confidences)
    ranked, hits, passed = confidences[order], right[order].cumsum(), []
    for start, risk in _WALKS.items():
        for rank in _ranks(len(ranked), start, risk, target):
            cut = ranked[rank - 1]
            filed = int(np.count_nonzero(ranked >= cut))
            count = hits[filed - 1] + deeper[deeper[:, 0] >= cut, 1].sum()
            if not _shown(count, filed, target, risk):
                break
            passed.append(float(cut))
    return min(passed, default=None)


def bounds(right: int, total: int) -> tuple[float, float]:
    """Clopper and Pearson's, each one-sided at 95%."""
    wrong = total - right
    low = betaincinv(right, wrong + 1, RISK) if right else 0
    high = betaincinv(right + 1, wrong, 1 - RISK) if wrong else 1
    return float(low), float(high)


def more_labels(confidences: Array, right: Array, audited: int, target: float) -> int | None:
    """How many more it takes, if they turn out as these did."""
    starts, risks = np.array(list(_WALKS.items())).T
    if len(confidences) >= _FEWEST_TO_GO_BY:
        hits = right[np.argsort(-confidences)].cumsum()
        ranks = np.ceil(starts * len(hits)).astype(int)
        precisions = (hits[ranks - 1] + target) / (ranks + 1)
    else:  # suppose that the surest guesses have a third of the errors allowed
        precisions = np.full(len(starts), (2 + target) / 3)
    more = 10
    while audited + more <= _MOST_LABELS:
        filed = starts * (len(confidences) + 1) / (audited + 1) * (audited + more)
        if any(map(_shown, filed * precisions, filed, repeat(target), risks)):
            return more
        more = ceil(more * 0.11) * 10
    return None


def _ranks(guesses: int, start: float, risk: float, target: float) -> list[int]:
    """A walk's steps: each count of guesses at which the test forgives one more error, then all."""
    counts = np.arange(1, guesses + 1)
    steps = counts[np.diff(binom.ppf(risk, counts, 1 - target), prepend=0) > 0].tolist()
    steps += [guesses] * bool(guesses)
    first = min(steps, key=lambda count: abs(count - start * guesses), default=0)
    return [count for count in steps if count >= first]


def _shown(right: float, total: float, target: float, risk: float) -> bool:
    """The exact binomial test that precision is above `target`."""
    return bool(right and betainc(right, total - right + 1, target) <= risk)


def _share(part: float, whole: int) -> float | None:
    return float(part / whole) if whole else None
