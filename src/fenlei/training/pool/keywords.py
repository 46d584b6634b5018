"""Finding keywords whose documents read like another category's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags, Floats
from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.training.knowledge import Knowledge
from fenlei.training.pool.self_training import SelfTraining
from fenlei.training.teachers.rules import KeywordHits, RulesTeacher

_CHECKS = 3
_DECISIVE = (0.15, 0.4)  # the share of its documents that a keyword decides
_SUSPECT = 0.35
_FEWEST_TO_SUSPECT = 10  # documents
_FEWEST_HITS, _OUTNUMBERED = 5, 3
_SHOWN = 20
_STRAYING = (0.7, 1.3)  # from full trust to none, in a usual keyword's likeness to its fellows
_HALF_WEIGHT = 20  # the documents at which a keyword has half of its weight


class Verdicts(NamedTuple):
    """A row for each entry."""

    agreements: Floats  # 1 for a category's best keyword
    rivals: Array  # the other category that its documents are most like
    documents: Floats  # how many documents' votes it decides
    hits: Array  # how many documents hold it
    astray: Flags  # its category is rarer in its documents than in the pool, and far behind a rival

    def trust(self, agreement: tuple[float, float]) -> Floats:
        """A keyword that others mostly outvote does little harm, and is hard to judge."""
        doubt = np.interp(self.agreements, agreement, (1, 0))
        power = np.interp(self.documents / self.hits, _DECISIVE, (0, 1))
        return np.asarray(1 - doubt * power, np.float32)


def checked_rules(knowledge: Knowledge, training: SelfTraining, width: int) -> RulesTeacher:
    """The rules, with each keyword counting as far as the pool bears it out; warns of the worst."""
    hits, parameters = training.hits, training.parameters

    def trusting(trust: Floats) -> RulesTeacher:
        return RulesTeacher(hits, parameters, np.where(hits.binding, np.float32(1), trust**2))

    teacher = RulesTeacher(hits, parameters)
    if parameters.compares_keywords:
        teacher = trusting(_first_trust(hits, training.views.blind))
    for _ in range(_CHECKS):
        scores = teacher.scores(training.labelled, np.arange(hits.counts.shape[0]))
        opinions = [
            each._replace(scores=scores) if each.teacher.kind == "rules" else each
            for each in training.opinions
        ]
        trial = replace(training, opinions=opinions)
        beliefs = trial.settled(trial.second_opinion(trial.round(trial.start(width))))
        verdicts = _judge(hits, beliefs[:, : len(knowledge.categories)])
        teacher = trusting(verdicts.trust(parameters.keyword_agreement))
    _report_suspects(knowledge, hits, verdicts)
    return teacher


def _first_trust(found: KeywordHits, blind: csr_array) -> Floats:
    """Low for a keyword whose documents are far more like another category's than its fellows'.

    No keyword judges itself here, so a common wrong one can't take its category over.
    """
    sole = csr_array(_deciding(found) > 0.5, dtype=np.float32)
    sizes, cells = sole.sum(axis=1), (np.arange(len(found.columns)), found.columns)
    means = csr_array((sole @ blind).multiply(1 / np.maximum(sizes, 1)[:, None]))
    weights = np.zeros((len(sizes), found.forced.shape[1]), np.float32)
    weights[cells] = sizes / (sizes + _HALF_WEIGHT)
    # Products of the mean documents, measured from the pool's centre.
    centre = blind.mean(axis=0)
    along = means @ centre
    products = means @ (means.T @ weights) - along @ weights
    products[cells] -= weights[cells] * (means.power(2).sum(axis=1) - along)
    others = weights.sum(axis=0) - weights
    likeness = products / np.maximum(others, 1e-3) - (along - centre @ centre)[:, None]
    likeness[others < 0.5] = 0
    # Of two keywords that differ, either may be the wrong one.
    fellows = np.bincount(found.columns, sizes >= _FEWEST_HITS)[found.columns]
    own, judged = likeness[cells], (fellows >= 3) & (sizes >= _FEWEST_TO_SUSPECT)
    if judged.sum() < 5:
        return np.ones(len(sizes), np.float32)
    straying = (likeness.max(axis=1) - own) / max(np.median(np.abs(own[judged])), 1e-9)
    return np.asarray(np.interp(straying * judged, _STRAYING, (1, 0)), np.float32)


def _deciding(found: KeywordHits) -> csr_array:
    """(entries, documents): a keyword answers for a document as far as it decides its vote."""
    votes = found.votes()
    weights = 1 / np.maximum((votes**2).sum(axis=1, keepdims=True), 1)
    return csr_array(found.counts.power(2).multiply(weights).T)


def _judge(found: KeywordHits, beliefs: Floats) -> Verdicts:
    """`beliefs` (documents, categories) were formed without seeing any keyword."""
    deciding = _deciding(found)
    tallies, cells = deciding @ beliefs, (np.arange(len(found.columns)), found.columns)
    own = tallies[cells]
    tallies[cells] = 0
    agreements = (own + 2) / (own + tallies.max(axis=1) + 3)
    best = np.zeros(beliefs.shape[1], np.float32)
    np.maximum.at(best, found.columns, agreements)
    hits = np.bincount(found.counts.indices, minlength=len(own))
    agreements /= best[found.columns]
    # In long texts other keywords outvote a wrong one, and only its company gives it away.
    company = found.counts.T @ beliefs / found.counts.sum(axis=0)[:, None]
    ceilings = np.minimum(beliefs.mean(axis=0)[found.columns], company.max(axis=1) / _OUTNUMBERED)
    astray = (company[cells] < ceilings) & (hits >= _FEWEST_HITS)
    rivals = np.where(astray, company.argmax(axis=1), tallies.argmax(axis=1))
    return Verdicts(agreements, rivals, deciding.sum(axis=1), hits, astray)


def _report_suspects(knowledge: Knowledge, found: KeywordHits, verdicts: Verdicts) -> None:
    suspect = (verdicts.agreements < _SUSPECT) & (verdicts.documents >= _FEWEST_TO_SUSPECT)
    suspect |= verdicts.astray
    rules, names = knowledge.ruleset, knowledge.categories
    if knowledge.tree.inner:  # the keyword of a parent need not suit each of its leaves
        pointed = set(zip(found.rules.tolist(), found.columns.tolist(), strict=True))
        suspect &= [pair not in pointed for pair in zip(found.rules, verdicts.rivals, strict=True)]
    lines = [
        Message(
            "training.suspect_keyword",
            keyword=rules.spellings[found.keywords[entry]],
            line=rules.lines[found.rules[entry]],
            category=names[found.columns[entry]],
            rival=names[verdicts.rivals[entry]],
        )
        for entry in sorted(np.flatnonzero(suspect), key=lambda entry: verdicts.agreements[entry])
    ]
    if lines:
        more = [Message("training.more_suspects", more=len(lines) - _SHOWN)] * (len(lines) > _SHOWN)
        warn(Message("training.suspect_keywords", keywords=[*lines[:_SHOWN], *more]))
