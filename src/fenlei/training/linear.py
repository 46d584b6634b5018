"""Training the default method."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.methods.linear import LinearTask, unit_rows
from fenlei.model.calibration import Calibration
from fenlei.model.linear_scorer import LinearScorer
from fenlei.progress import Progress
from fenlei.records import Document
from fenlei.text.packing import pack_weights, spell
from fenlei.text.terms import FIELDS
from fenlei.text.weights import TermWeights
from fenlei.training.calibrating import FEWEST_HELD_OUT, fit_scale
from fenlei.training.corpus import Corpus, build_corpus
from fenlei.training.fitted import Fitted, HeldOut, widened
from fenlei.training.folds import held_out_folds
from fenlei.training.knowledge import Knowledge
from fenlei.training.lessons import lessons
from fenlei.training.pool.labelling import Labeller, Labels
from fenlei.training.pool.names import name_texts, with_names
from fenlei.training.pool.sampling import sampled
from fenlei.training.settings import Settings

_SCALE = 3.0
_HINT_WEIGHT = 3.0
_POOL_SCALES = {True: 2.1, False: 3.3}  # by whether the texts are short
_POOL_HINT_WEIGHT = 1.0  # a pool has already taught the keywords
_POOL_FOLDS = 4
_POOL_MATTERS = 0.2  # its weight, as a share of the examples'
_POOL_BAYES_SHARES = {True: 0.7, False: 0.3}  # by whether the texts are short
_ENOUGH_TO_CHOOSE = 300  # held-out examples
_COSTS, _MULTI_LABEL_COST = (1.0, 0.3, 3.0), 0.5
_BAYES_SHARES = (0.25, 0.5, 0.0)

Without = Callable[[Array], LinearTask]
"""The lessons that remain when some examples are held out."""


class Recipe(NamedTuple):
    cost: float
    bayes: float  # the factor on the Bayes weights
    margins: Floats  # held out


def fit_linear(
    knowledge: Knowledge, settings: Settings, progress: Progress, teacher: Floats | None = None
) -> Fitted:
    """`teacher` is outside evidence on the pool: probabilities (pool documents, categories).

    It needs rows only for the pool of `sampled(knowledge)`. A row of zeros says nothing.
    """
    knowledge, names = sampled(knowledge), name_texts(knowledge, settings)
    if not (knowledge.examples or knowledge.pool or names):
        return _rules_alone(knowledge)
    pool, examples = len(knowledge.pool), len(knowledge.examples)
    if not (examples or pool):  # a corpus needs some text; these rows get no label
        knowledge = replace(knowledge, pool=[Document(text) for text in names.values()])
    corpus = build_corpus(with_names(knowledge, names), progress)
    labels = Labels(knowledge.targets, np.ones(examples, np.float32))
    if pool:
        teacher = None if teacher is None else teacher[:pool]
        labeller = Labeller.prepare(knowledge, corpus, settings, progress, teacher)
        labels = labeller.labels(progress)
    task = lessons(knowledge, corpus, labels)
    folds = held_out_folds(knowledge, 3000 if corpus.short else 1000, settings.seed)
    held = np.concatenate([np.zeros(0, int), *folds])
    pooled = bool(pool) and task.weights[examples:].sum() > _POOL_MATTERS * examples
    if pooled:
        held = held if len(held) >= FEWEST_HELD_OUT else held[:0]

        def without(fold: Array) -> LinearTask:
            return lessons(knowledge, corpus, labeller.without(fold).labels()).without(fold)

        recipe = _pool_recipe(task, without, held, corpus.short, settings.seed, progress)
    else:
        truths = widened(knowledge.targets[held], len(knowledge.categories), task.targets.shape[1])
        recipe = _choose_recipe(task, folds, truths, corpus.short, settings.seed, progress)
    scorer = _scorer(knowledge, corpus, task, recipe, settings.seed, progress)
    facts = {"terms": len(scorer.weights.hashes)}
    if pool and settings.other and not knowledge.multi_label:
        facts["hidden_topics"] = scorer.width - len(knowledge.categories)
    priors = (_POOL_SCALES[corpus.short], _POOL_HINT_WEIGHT) if pooled else (_SCALE, _HINT_WEIGHT)
    return Fitted(scorer, HeldOut(held, recipe.margins), *priors, facts)


def _rules_alone(knowledge: Knowledge) -> Fitted:
    """With no text to learn terms from, a text that no rule matches is none."""
    width = len(knowledge.categories)
    width += width == 1 and not knowledge.multi_label  # or a lone category would be certain
    biases = np.zeros(width, np.float32)
    scorer = LinearScorer(knowledge.folding, TermWeights.empty(width), biases, spell([]))
    held_out = HeldOut(np.zeros(0, int), np.zeros((0, width), np.float32))
    return Fitted(scorer, held_out, _SCALE, _HINT_WEIGHT)


def _choose_recipe(
    task: LinearTask,
    folds: Sequence[Array],
    truths: Flags,
    short: bool,
    seed: int,
    progress: Progress,
) -> Recipe:
    """On short texts, cross-validation picks C and the share of Bayes; on long ones it is idle."""
    tuned = short and not task.multi_label
    choosing = tuned and len(truths) >= _ENOUGH_TO_CHOOSE
    costs = [_MULTI_LABEL_COST] if task.multi_label else _COSTS[: None if choosing else 1]
    if not folds:
        return Recipe(costs[0], 0, np.zeros(truths.shape, np.float32))
    recipes = []
    for cost, (svm, bayes) in zip(
        costs, _held_out(task, task.without, folds, costs, seed, progress), strict=True
    ):
        ratio = _spread(svm) / max(_spread(bayes), 1e-3)
        for share in _BAYES_SHARES[: None if choosing else 1] if tuned else [0]:
            recipes.append(Recipe(cost, share * ratio, svm + np.float32(share * ratio) * bayes))
    return (
        min(recipes, key=lambda recipe: _brier(recipe.margins, truths)) if choosing else recipes[0]
    )


def _pool_recipe(
    task: LinearTask, without: Without, held: Array, short: bool, seed: int, progress: Progress
) -> Recipe:
    """The pool is labelled anew for each fold, or it would pass on the held-out labels.

    With no example to hold out, a fifth of the lessons measure the spreads.
    """
    share = 0 if task.multi_label else _POOL_BAYES_SHARES[short]
    cost = _MULTI_LABEL_COST if task.multi_label else _COSTS[0]
    folds = np.array_split(held, _POOL_FOLDS)
    if not len(held):
        folds, without = [np.arange(4, len(task.targets), 5)], task.without
        if not (share and len(folds[0])):
            return Recipe(cost, 0, np.zeros((0, task.targets.shape[1]), np.float32))
    ((svm, bayes),) = _held_out(task, without, folds, [cost], seed, progress)
    factor = share * _spread(svm) / max(_spread(bayes), 1e-3)
    return Recipe(cost, factor, (svm + np.float32(factor) * bayes)[: len(held)])


def _held_out(
    task: LinearTask,
    without: Without,
    folds: Sequence[Array],
    costs: Sequence[float],
    seed: int,
    progress: Progress,
) -> Floats:
    """Margins (costs, SVM or Bayes, held-out rows, columns)."""
    margins = []
    for done, fold in enumerate(folds):
        progress("Cross-validating", done, len(folds))
        rest = without(fold)
        scales = rest.term_scales()
        rows = unit_rows(task.rows[fold], scales)
        by_cost = [
            [(rows @ b.svm + b.biases, rows @ b.bayes) for b in rest.blocks(scales, cost, seed)]
            for cost in costs
        ]
        margins.append([np.concatenate(blocks, axis=-1) for blocks in by_cost])
    progress("Cross-validating", len(folds), len(folds))
    return np.concatenate(margins, axis=2, dtype=np.float32)


def _spread(margins: Floats) -> float:
    return float((margins - margins.mean(axis=1, keepdims=True)).std())


def _brier(margins: Floats, truths: Flags) -> float:
    """Smoother than accuracy, so that the choice is steady."""
    calibration = Calibration(False, fit_scale(margins, truths, _SCALE))
    return float(((calibration.probabilities(margins) - truths) ** 2).sum())


def _scorer(
    knowledge: Knowledge,
    corpus: Corpus,
    task: LinearTask,
    recipe: Recipe,
    seed: int,
    progress: Progress,
) -> LinearScorer:
    scales, width = task.term_scales(), task.targets.shape[1]
    used = np.flatnonzero(scales)
    biases: list[float] = []

    def columns() -> Iterator[Floats]:
        progress("Training", 0, width)
        for block in task.blocks(scales, recipe.cost, seed):
            biases.extend(block.biases)
            yield block.svm[used] + np.float32(recipe.bayes) * block.bayes[used]
            progress("Training", len(biases), width)

    terms = corpus.terms
    weights = pack_weights(terms.hashes[used], scales[used], columns(), width, corpus.short)
    spellings, fields = terms.spellings(), terms.fields.tolist()
    spelled = spell(
        f"{FIELDS[fields[t]]}:{spellings[t]}" if fields[t] else spellings[t] for t in used.tolist()
    )
    return LinearScorer(knowledge.folding, weights, np.array(biases, np.float32), spelled)
