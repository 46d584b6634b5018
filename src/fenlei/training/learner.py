"""The default method from end to end: weigh the teachers, learn from the pool, check, and fit."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.model.linear_scorer import LinearScorer
from fenlei.progress import Progress
from fenlei.text.packing import spell
from fenlei.text.weights import TermWeights
from fenlei.training.calibration import FEWEST_HELD_OUT
from fenlei.training.dataset import Dataset, build_dataset
from fenlei.training.fitted import Fitted, HeldOut
from fenlei.training.folds import held_out_folds
from fenlei.training.guard import weigh_teachers
from fenlei.training.knowledge import Knowledge
from fenlei.training.linear import SCALE, as_scorer, choose_recipe
from fenlei.training.parameters import Parameters
from fenlei.training.pool.checking import Weights, learn_from_pool
from fenlei.training.pool.fitting import PoolLearner
from fenlei.training.pool.rows import views_of
from fenlei.training.pool.sampling import sampled
from fenlei.training.pool.self_training import STAGE
from fenlei.training.report import Contribution, Learning, SourceKind
from fenlei.training.settings import Settings
from fenlei.training.teachers import Opinion, Teacher, combined, first_beliefs
from fenlei.training.teachers.examples import ExamplesTeacher
from fenlei.training.teachers.names import NamesTeacher
from fenlei.training.teachers.rules import RulesTeacher, find_keyword_hits

_ENOUGH_HELD_OUT = {True: 3000, False: 1000}  # by whether the texts are short
_FEW_PHRASES = 0.02  # against the examples: too few to move a held-out margin


def fit_linear(
    knowledge: Knowledge,
    settings: Settings,
    parameters: Parameters,
    progress: Progress,
    outside: Sequence[Teacher] = (),
) -> Fitted:
    """`outside` are further teachers, of the examples and the pool of `sampled(knowledge)`."""
    knowledge, seed = sampled(knowledge), settings.seed
    if not (knowledge.examples or knowledge.pool or _says_more(settings, knowledge)):
        return _rules_alone(knowledge, parameters)
    dataset = build_dataset(knowledge, settings.categories, parameters, progress)
    folds = held_out_folds(knowledge, _ENOUGH_HELD_OUT[dataset.short], seed)
    task = dataset.task()
    recipe = choose_recipe(task, folds, dataset.short, seed, progress)
    held_out = HeldOut(np.concatenate([np.zeros(0, int), *folds]), recipe.margins)
    checked = folds if parameters.guards and len(held_out.rows) >= FEWEST_HELD_OUT else []

    hits, teachers = find_keyword_hits(knowledge), list(outside)
    if knowledge.rules:
        teachers.append(RulesTeacher(hits, parameters))
    if settings.categories and dataset.documents:
        teachers.append(NamesTeacher(dataset, parameters))
    if knowledge.examples:
        teachers.append(ExamplesTeacher(dataset, held_out, settings.other, parameters, seed))
    teachers = [teacher for teacher in teachers if teacher.speaks.any()]
    weights, sources = _weigh(dataset, teachers, checked, parameters)

    if len(dataset.phrase_columns):
        phrases = zip(dataset.phrase_sources, dataset.phrase_columns, strict=True)
        task = dataset.task(np.array([weights[k][c] if k in weights else 1 for k, c in phrases]))
        if len(dataset.phrase_columns) > _FEW_PHRASES * dataset.examples:
            recipe = choose_recipe(task, folds, dataset.short, seed, progress, recipe.cost)
            held_out = held_out._replace(margins=recipe.margins)

    found = None
    if knowledge.pool:
        progress(STAGE, 0, None)
        views = views_of(dataset, parameters.most_terms)
        parts = (dataset, views, hits, teachers, weights, task, recipe.cost, settings, parameters)
        found, source = learn_from_pool(PoolLearner(*parts), held_out, checked, progress)
        sources.append(source)
    hint_weight = parameters.pool_hint_weight if found else parameters.hint_weight
    if found is None:
        scales = task.term_scales()
        blocks, width = recipe.blocks(task, scales, seed), task.targets.shape[1]
        found = Weights(scales, blocks, width, held_out)

    scorer = as_scorer(dataset, found.scales, found.blocks, found.width, progress)
    facts = {"terms": len(scorer.weights.hashes)}
    if knowledge.pool and settings.other and not knowledge.multi_label:
        facts["hidden_topics"] = scorer.width - len(knowledge.categories)
    learning = Learning(sum(map(len, checked)), tuple(sources))
    return Fitted(scorer, found.held_out, SCALE, hint_weight, facts, learning)


def _says_more(settings: Settings, knowledge: Knowledge) -> bool:
    """Whether there is a description, or a name that has no rule."""
    described = settings.categories.items()
    return any(text or name not in knowledge.keywords for name, text in described)


def _rules_alone(knowledge: Knowledge, parameters: Parameters) -> Fitted:
    """With no text to learn terms from, a text that no rule matches is none."""
    width = len(knowledge.categories)
    width += width == 1 and not knowledge.multi_label  # or a lone category would be certain
    biases = np.zeros(width, np.float32)
    scorer = LinearScorer(knowledge.folding, TermWeights.empty(width), biases, spell([]))
    learning = Learning(sources=(Contribution("rules", 1),))
    return Fitted(scorer, HeldOut.empty(width), SCALE, parameters.hint_weight, learning=learning)


def _weigh(
    dataset: Dataset, teachers: Sequence[Teacher], folds: Sequence[Array], parameters: Parameters
) -> tuple[Mapping[str, Floats], list[Contribution]]:
    """Each teacher's weight in each category, and what it adds to the others on the folds."""
    categories = len(dataset.knowledge.categories)
    weights = {teacher.kind: np.ones(categories, np.float32) for teacher in teachers}
    kinds = cast(list[SourceKind], sorted(weights.keys() - {"examples"}, reverse=True))
    if not (folds and (kinds or dataset.knowledge.pool)) or dataset.classes.any(axis=0).sum() < 2:
        return weights, [Contribution(kind, 1) for kind in kinds]
    classes = dataset.classes[np.concatenate(folds)]
    opinions = [
        Opinion(teacher, teacher.held_out_scores(dataset.examples, folds), weights[teacher.kind])
        for teacher in teachers
    ]
    factors = weigh_teachers(opinions, classes, parameters)
    for kind, factor in factors.items():
        weights[kind][classes[:, :categories].any(axis=0)] = factor
    beliefs = first_beliefs(opinions, classes.shape, parameters.silence)

    def accuracy(without: str) -> float:
        others = [opinion for opinion in opinions if opinion.teacher.kind != without]
        answers = combined(others, beliefs, parameters.silence).argmax(axis=1)
        return round(float(classes[np.arange(len(classes)), answers].mean()), 4)

    return weights, [
        Contribution(kind, factors[kind], accuracy(kind), accuracy("")) for kind in kinds
    ]
