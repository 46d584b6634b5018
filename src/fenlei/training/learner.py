"""The default method from end to end: weigh the teachers, learn from the pool, check, and fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.model.linear_scorer import LinearScorer
from fenlei.progress import Progress
from fenlei.text.packing import spell
from fenlei.text.weights import TermWeights
from fenlei.training.calibration import FEWEST_HELD_OUT
from fenlei.training.dataset import Dataset, build_dataset, keywords_of
from fenlei.training.fitted import Fitted, HeldOut
from fenlei.training.folds import held_out_folds
from fenlei.training.guard import Judge, choose_none_discount, choose_pool_share, weigh_teachers
from fenlei.training.hints import hint_strengths
from fenlei.training.knowledge import Knowledge
from fenlei.training.linear import SCALE, Blocks, as_scorer, choose_recipe
from fenlei.training.parameters import Parameters
from fenlei.training.pool.fitting import PoolLearner
from fenlei.training.pool.keywords import checked_rules
from fenlei.training.pool.rows import views_of
from fenlei.training.pool.sampling import sampled
from fenlei.training.pool.self_training import STAGE
from fenlei.training.report import Learning, Source, SourceKind
from fenlei.training.settings import Settings
from fenlei.training.teachers import Opinion, Teacher, combined, first_beliefs
from fenlei.training.teachers.examples import ExamplesTeacher
from fenlei.training.teachers.names import NamesTeacher
from fenlei.training.teachers.rules import RulesTeacher, find_keyword_hits

_HINT_WEIGHT, _POOL_HINT_WEIGHT = 3.0, 2.0  # log-odds; a pool has already taught the keywords
_ENOUGH_HELD_OUT = {True: 3000, False: 1000}  # by whether the texts are short
_ENOUGH_FOR_THE_POOL = 400  # held-out examples: each fold labels the pool anew
_FEW_PHRASES = 0.02  # against the examples: too few to move a held-out margin


class _Weights(NamedTuple):
    scales: Floats
    blocks: Blocks
    width: int
    held_out: HeldOut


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
        return _rules_alone(knowledge)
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
        found, source = _with_pool(
            _checking_keywords(PoolLearner(*parts)), held_out, checked, progress
        )
        sources.append(source)
    hint_weight = _POOL_HINT_WEIGHT if found else _HINT_WEIGHT
    if found is None:
        scales = task.term_scales()
        found = _Weights(scales, recipe.blocks(task, scales, seed), task.targets.shape[1], held_out)

    scorer = as_scorer(dataset, found.scales, found.blocks, found.width, progress)
    facts = {"terms": len(scorer.weights.hashes)}
    if knowledge.pool and settings.other and not knowledge.multi_label:
        facts["hidden_topics"] = scorer.width - len(knowledge.categories)
    learning = Learning(sum(map(len, checked)), tuple(sources))
    return Fitted(scorer, found.held_out, SCALE, hint_weight, facts, learning)


def _says_more(settings: Settings, knowledge: Knowledge) -> bool:
    """Whether there is a description, or a name that has no rule."""
    ruled = keywords_of(knowledge)
    return any(text or name not in ruled for name, text in settings.categories.items())


def _rules_alone(knowledge: Knowledge) -> Fitted:
    """With no text to learn terms from, a text that no rule matches is none."""
    width = len(knowledge.categories)
    width += width == 1 and not knowledge.multi_label  # or a lone category would be certain
    biases = np.zeros(width, np.float32)
    scorer = LinearScorer(knowledge.folding, TermWeights.empty(width), biases, spell([]))
    learning = Learning(sources=(Source("rules", 1),))
    return Fitted(scorer, HeldOut.empty(width), SCALE, _HINT_WEIGHT, learning=learning)


def _weigh(
    dataset: Dataset, teachers: Sequence[Teacher], folds: Sequence[Array], parameters: Parameters
) -> tuple[Mapping[str, Floats], list[Source]]:
    """Each teacher's weight in each category, and what it adds to the others on the folds."""
    categories = len(dataset.knowledge.categories)
    weights = {teacher.kind: np.ones(categories, np.float32) for teacher in teachers}
    kinds = cast(list[SourceKind], sorted(weights.keys() - {"examples"}, reverse=True))
    if not (folds and (kinds or dataset.knowledge.pool)) or dataset.classes.any(axis=0).sum() < 2:
        return weights, [Source(kind, 1) for kind in kinds]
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

    return weights, [Source(kind, factors[kind], accuracy(kind), accuracy("")) for kind in kinds]


def _checking_keywords(learner: PoolLearner) -> PoolLearner:
    dataset = learner.dataset
    checkable = learner.hits.counts.nnz and learner.views.blind.nnz
    if not (checkable and learner.parameters.checks_keywords and dataset.classes.shape[1] > 1):
        return learner
    training = learner.self_training(np.arange(dataset.examples))
    rules = checked_rules(dataset.knowledge, training, dataset.classes.shape[1])
    return replace(learner, teachers=[rules if t.kind == "rules" else t for t in learner.teachers])


def _with_pool(
    learner: PoolLearner, alone: HeldOut, folds: Sequence[Array], progress: Progress
) -> tuple[_Weights | None, Source]:
    """The weights that the pool gives, or None if the examples do better `alone`."""
    knowledge, parameters = learner.dataset.knowledge, learner.parameters
    folds = folds[: int(np.cumsum([0, *map(len, folds)]).searchsorted(_ENOUGH_FOR_THE_POOL))]
    held, nothing = alone.rows[: sum(map(len, folds))], np.zeros(0, int)
    hints = hint_strengths(knowledge, held) * np.float32(_POOL_HINT_WEIGHT / SCALE)
    judge = Judge(knowledge.targets[held], hints, knowledge.multi_label)
    if learner.settings.other:
        return _with_other(learner, folds, judge, progress), Source("pool", 1)
    share, source = parameters.pool_share, Source("pool", 1)
    shares = (share, *parameters.pool_shares)
    if not learner.dataset.classes.any(axis=0).all():
        share = parameters.unexampled_share
        shares = (share,)
    held_out = HeldOut.empty(knowledge.targets.shape[1])
    if folds:
        by_fold = []
        for done, fold in enumerate(folds):
            progress("Cross-validating", done, len(folds))
            fits, rows = learner.fit(fold), learner.dataset.rows[fold]
            by_fold.append([fits.margins(rows, with_pool=flag) for flag in (True, False)])
        pooled, direct = np.concatenate(by_fold, axis=1)
        margins = {s: s * pooled + (1 - s) * direct for s in shares}
        margins[0] = alone.margins[: len(held)]
        share = choose_pool_share(margins, judge, parameters) if len(shares) > 1 else share
        weight = round(min(share / parameters.pool_share, 1), 2)
        source = Source("pool", weight, judge.f1(margins[0]), judge.f1(margins[share]))
        held_out = HeldOut(held, margins[share])
    if not share:
        return None, source
    fits = learner.fit(nothing, progress)
    return _Weights(fits.scales, fits.mixed(share), fits.width, held_out), source


def _with_other(
    learner: PoolLearner, folds: Sequence[Array], judge: Judge, progress: Progress
) -> _Weights:
    """Only the pool knows what none is like, so the guard chooses how readily to answer so."""
    dataset, parameters = learner.dataset, learner.parameters
    categories, multi_label = len(dataset.knowledge.categories), judge.multi_label
    fits = learner.fit(np.zeros(0, int), progress)
    discount, held_out = parameters.none_discount, HeldOut.empty(fits.width)
    of_examples, of_pool = [], []
    for done, fold in enumerate(folds):
        progress("Cross-validating", done, len(folds))
        pool = np.arange(dataset.examples + done, dataset.documents, 2 * len(folds) + 8)
        rows = np.append(fold, pool[:-1])
        margins = learner.fit(rows).margins(dataset.rows[rows], with_pool=True)
        margins = _as_wide_as(margins, categories, fits.width)
        of_examples.append(margins[: len(fold)])
        of_pool.append(margins[len(fold) :])
    if folds:
        margins = np.vstack(of_examples)
        if not multi_label:
            discount = choose_none_discount(margins, np.vstack(of_pool), judge, parameters)
        margins[:, categories:] -= discount
        held_out = HeldOut(np.concatenate(folds), margins)
    return _Weights(fits.scales, fits.discounted(categories, discount), fits.width, held_out)


def _as_wide_as(margins: Floats, categories: int, width: int) -> Floats:
    """Each fold finds topics of its own: keep a document's best, and make up the number."""
    topics = -np.sort(-margins[:, categories:], axis=1)[:, : width - categories]
    margins = np.hstack([margins[:, :categories], topics])
    return np.pad(margins, ((0, 0), (0, width - margins.shape[1])), "edge")
