"""The teachers that the knowledge gives, and how far each counts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.training.dataset import Dataset
from fenlei.training.parameters import Parameters
from fenlei.training.report import Contribution, SourceKind
from fenlei.training.settings import Settings
from fenlei.training.stacking import stack
from fenlei.training.teachers import Opinion, Teacher, first_beliefs
from fenlei.training.teachers.examples import ExamplesTeacher
from fenlei.training.teachers.keywords import keyword_trust
from fenlei.training.teachers.machine import MachineTeacher
from fenlei.training.teachers.names import NamesTeacher
from fenlei.training.teachers.rules import KeywordHits, RulesTeacher
from fenlei.training.teachers.vectors import VectorsTeacher
from fenlei.training.views import Views


class Weighed(NamedTuple):
    weights: Mapping[str, Floats]  # for each kind of teacher, in each category
    sources: list[Contribution]


def teachers_of(
    dataset: Dataset, views: Views, hits: KeywordHits, settings: Settings, parameters: Parameters
) -> list[Teacher]:
    """Those that have anything to say."""
    knowledge, teachers = dataset.knowledge, list[Teacher]()
    if hits.counts.nnz:
        trust = None
        if knowledge.pool and views.blind.nnz:
            trust = keyword_trust(knowledge, hits, views.blind, parameters.straying)
        teachers.append(RulesTeacher(hits, parameters, trust))
    if settings.categories and dataset.documents:
        teachers.append(NamesTeacher(dataset, parameters))
    if dataset.table and knowledge.pool:
        teachers.append(VectorsTeacher(dataset, parameters))
    if knowledge.pool and knowledge.machine_labels:
        teachers.append(MachineTeacher(dataset, views, parameters))
    if knowledge.examples:
        teachers.append(ExamplesTeacher(dataset, settings, parameters))
    return [teacher for teacher in teachers if teacher.covers.any()]


def weigh_teachers(
    dataset: Dataset, teachers: Sequence[Teacher], folds: Sequence[Array], parameters: Parameters
) -> Weighed:
    """By stacking on the `folds`. Examples can't judge a teacher in a category that has none."""
    categories = len(dataset.knowledge.categories)
    weights = {teacher.kind: np.ones(categories, np.float32) for teacher in teachers}
    kinds = cast(list[SourceKind], sorted(weights.keys() & {"rules", "names", "encoder"})[::-1])
    classes = dataset.classes[np.concatenate([np.zeros(0, int), *folds])]
    present = classes.any(axis=0)
    if present.sum() < 2 or not weights.keys() - {"examples", "vectors"}:
        return Weighed(weights, [Contribution(kind, 1) for kind in kinds])
    opinions = [
        Opinion(teacher, teacher.held_out_scores(dataset.examples, folds), weights[teacher.kind])
        for teacher in teachers
    ]
    beliefs = first_beliefs(opinions, classes.shape)
    scores = np.array([each.centred(beliefs) for each in opinions])
    factors = stack(
        scores[..., present], classes[:, present], False, parameters.doubt, rescaled=False
    )
    if not factors.any():  # examples that bear out nothing, not even each other, judge nothing
        factors = np.array([kind != "examples" for kind in weights], np.float32)
    if "examples" in weights and not weights.keys() & {"rules", "machine"}:
        factors[list(weights).index("examples")] = 1  # a name is too little to stand in for them
    # Teachers that say the same share their weight in a stack, so a third of it is enough.
    factors = 1 - np.float32(dataset.coverage) * (1 - np.minimum(3 * factors, 1))
    for kind, factor in zip(weights, factors, strict=True):
        weights[kind][present[:categories]] = factor

    def accuracy(without: str) -> float:
        answers = np.tensordot(factors * [k != without for k in weights], scores, 1).argmax(axis=1)
        return round(float(classes[np.arange(len(classes)), answers].mean()), 4)

    by_kind = dict(zip(weights, factors.tolist(), strict=True))
    sources = [Contribution(k, round(by_kind[k], 2), accuracy(k), accuracy("")) for k in kinds]
    return Weighed(weights, sources)
