"""Fitting the linear model: choosing its recipe, and making its weights a scorer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags, Floats
from fenlei.messages import Message
from fenlei.model.calibration import Calibration
from fenlei.model.linear_scorer import LinearScorer
from fenlei.progress import Progress
from fenlei.text.packing import pack_weights, spell
from fenlei.text.terms import FIELDS
from fenlei.training.calibration import fit_scale
from fenlei.training.dataset import Dataset
from fenlei.training.svm import Block, LinearTask, spread, unit_rows

_VALIDATING = Message("stages.validating")
SCALE = 3.0
"""Log-odds for a margin of 1, until held-out examples say better."""

BAYES_SHARE = 0.25

_ENOUGH_TO_CHOOSE = 300  # held-out examples
_COSTS, _MULTI_LABEL_COST = (1.0, 0.3, 3.0), 0.5
_BAYES_SHARES = (BAYES_SHARE, 0.5, 0.0)

Blocks = Iterable[tuple[Floats, Floats]]
"""Weights (terms, a few columns) with their biases. All the columns are never held at once."""


class Recipe(NamedTuple):
    cost: float
    bayes: float  # the factor on the Bayes weights
    margins: Floats  # held out

    def blocks(self, task: LinearTask, scales: Floats, seed: int) -> Blocks:
        for block in task.blocks(scales, self.cost, seed):
            yield _added(block, self.bayes)


def choose_recipe(
    task: LinearTask,
    folds: Sequence[Array],
    short: bool,
    seed: int,
    progress: Progress,
    cost: float | None = None,
) -> Recipe:
    """On short texts, cross-validation picks the share of Bayes and, unless it is given, C."""
    truths = task.targets[np.concatenate([np.zeros(0, int), *folds])]
    tuned = short and not task.multi_label
    choosing = tuned and len(truths) >= _ENOUGH_TO_CHOOSE
    costs = [_MULTI_LABEL_COST] if task.multi_label else _COSTS[: None if choosing else 1]
    costs = [cost] if cost else costs
    if not folds:
        return Recipe(costs[0], 0, np.zeros(truths.shape, np.float32))
    recipes = []
    held_out = held_out_margins(task, folds, costs, seed, progress)
    for each, (svm, bayes) in zip(costs, held_out, strict=True):
        ratio = spread(svm) / spread(bayes)
        for share in _BAYES_SHARES[: None if choosing else 1] if tuned else [0]:
            recipes.append(Recipe(each, share * ratio, svm + np.float32(share * ratio) * bayes))
    return (
        min(recipes, key=lambda recipe: _brier(recipe.margins, truths)) if choosing else recipes[0]
    )


def held_out_margins(
    task: LinearTask,
    folds: Sequence[Array],
    costs: Sequence[float],
    seed: int,
    progress: Progress,
    stage: str = _VALIDATING,
) -> Floats:
    """Margins (costs, SVM or Bayes, held-out rows, columns)."""
    margins = []
    for done, fold in enumerate(folds):
        progress(stage, done, len(folds))
        rest = task.without(fold)
        scales = rest.term_scales()
        rows = unit_rows(task.rows[fold], scales)
        by_cost = [
            [(rows @ b.svm + b.biases, rows @ b.bayes) for b in rest.blocks(scales, cost, seed)]
            for cost in costs
        ]
        margins.append([np.concatenate(blocks, axis=-1) for blocks in by_cost])
    progress(stage, len(folds), len(folds))
    return np.concatenate(margins, axis=2, dtype=np.float32)


def _brier(margins: Floats, truths: Flags) -> float:
    """Smoother than accuracy, so that the choice is steady."""
    calibration = Calibration(False, fit_scale(margins, truths, SCALE))
    return float(((calibration.probabilities(margins) - truths) ** 2).sum())


def weights_of(
    task: LinearTask, scales: Floats, cost: float, bayes_share: float, probe: csr_array, seed: int
) -> Blocks:
    """An SVM plus Bayes, whose spread on the unit rows of `probe` is that share of the SVM's."""
    factor = None
    for block in task.blocks(scales, cost, seed):
        if factor is None:
            factor = bayes_share * spread(probe @ block.svm) / spread(probe @ block.bayes)
        yield _added(block, factor)


def _added(block: Block, bayes_factor: float) -> tuple[Floats, Floats]:
    """In the block's own array of Bayes weights, to save memory."""
    weights = block.bayes
    weights *= np.float32(bayes_factor)
    weights += block.svm
    return weights, block.biases


def margins_of(rows: csr_array, blocks: Blocks) -> Floats:
    return np.hstack([rows @ weights + biases for weights, biases in blocks])


def as_scorer(
    dataset: Dataset, scales: Floats, blocks: Blocks, width: int, progress: Progress
) -> LinearScorer:
    used = np.flatnonzero(scales)
    biases: list[float] = []

    def columns() -> Iterator[Floats]:
        progress(Message("stages.training"), 0, width)
        for weights, own_biases in blocks:
            biases.extend(own_biases)
            yield weights[used]
            progress(Message("stages.training"), len(biases), width)

    terms = dataset.terms
    packed = pack_weights(terms.hashes[used], scales[used], columns(), width, dataset.short)
    spellings, fields = terms.spellings(), terms.fields.tolist()
    spelled = spell(
        f"{FIELDS[fields[t]]}:{spellings[t]}" if fields[t] else spellings[t] for t in used.tolist()
    )
    return LinearScorer(dataset.knowledge.folding, packed, np.array(biases, np.float32), spelled)
