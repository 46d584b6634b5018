"""Several fits over the same term scales, and the one linear model that any mix of them is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.messages import Message
from fenlei.model.linear_scorer import LinearScorer
from fenlei.progress import Progress
from fenlei.text.packing import pack_weights, spell
from fenlei.text.terms import FIELDS
from fenlei.training.dataset import Dataset
from fenlei.training.parameters import Parameters
from fenlei.training.svm import Block, Features, LinearTask

SCALE = 3.0
"""Log-odds for a margin of 1, until held-out examples say better."""

MOST_ADDED_WEIGHTS = 5_000_000
"""The terms that a model knows from word vectors alone, times its columns."""


@dataclass(frozen=True)
class Ensemble:
    """A task's parts are three fits, then its classes' rarities. `shares` are by task and part."""

    tasks: Sequence[LinearTask]
    scales: Floats
    unseen_scale: float  # of a term that only the word vectors know
    seed: int

    @property
    def width(self) -> int:
        return self.tasks[0].width

    @property
    def rarities(self) -> Floats:
        return np.array([task.rarities for task in self.tasks])

    def margins(self, features: Features) -> Floats:
        """(tasks, parts, documents, columns)."""
        each = ([block.margins(features) for block in self._fit(task)] for task in self.tasks)
        fits = np.array([np.concatenate(blocks, axis=-1) for blocks in each])
        rarities = np.broadcast_to(self.rarities[:, None, None], fits[:, :1].shape)
        return np.concatenate([fits, rarities], axis=1)

    def mixed(self, shares: Floats) -> Iterator[tuple[Floats, Floats]]:
        """The fits' weights (features, a few columns) and biases. All are never held at once."""
        used = np.flatnonzero(shares.any(axis=1)).tolist()
        for blocks in zip(*(self._fit(self.tasks[task]) for task in used), strict=True):
            weights, biases = blocks[0].mixed(shares[used[0]])
            for block, share in zip(blocks[1:], shares[used[1:]], strict=True):
                more, more_biases = block.mixed(share)
                weights += more
                biases += more_biases
            yield weights, biases

    def _fit(self, task: LinearTask) -> Iterator[Block]:
        return task.blocks(self.scales, self.seed)


def part_shares(dataset: Dataset, parameters: Parameters) -> Floats:
    """The usual ones, of an SVM, Bayes, the word vectors and the classes' sizes.

    Bayes and the vectors suit short texts of one label. Long ones hold enough words of their own.
    """
    sparse = dataset.short and not dataset.knowledge.multi_label
    vectors = parameters.vectors_share * bool(dataset.table) / (1 if sparse else 3)
    return np.array([1, parameters.bayes_share * sparse, vectors, parameters.rarity], np.float32)


def as_scorer(
    dataset: Dataset, ensemble: Ensemble, shares: Floats, shifts: Floats, progress: Progress
) -> LinearScorer:
    """Word vectors are folded into the terms' weights, and the table's own terms come last."""
    terms, table, used = dataset.terms, dataset.table, np.flatnonzero(ensemble.scales)
    spellings, fields, width = terms.spellings(), terms.fields.tolist(), ensemble.width
    spelled = spell(
        f"{FIELDS[fields[t]]}:{spellings[t]}" if fields[t] else spellings[t] for t in used.tolist()
    )
    hashes, scales = terms.hashes[used], ensemble.scales[used]
    places: Array = dataset.places[used]
    if table:
        unseen = np.ones(len(table.hashes), bool)
        unseen[places[places >= 0]] = False
        added = np.flatnonzero(unseen)[: MOST_ADDED_WEIGHTS // width]
        hashes, places = np.append(hashes, table.hashes[added]), np.append(places, added)
        scales = np.append(scales, np.full(len(added), ensemble.unseen_scale, np.float32))
        spelled = np.concatenate([spelled, spell(["", ""])[: len(used)], table.spellings(added)])
    biases: list[float] = []

    def columns() -> Iterator[Floats]:
        progress(Message("stages.training"), 0, width)
        for weights, own_biases in ensemble.mixed(shares[:, :-1]):
            biases.extend(own_biases)
            if table:
                folded = table.along(weights[len(terms.hashes) :], places) / scales[:, None]
                folded[: len(used)] += weights[used]
            yield folded if table else weights[used]
            progress(Message("stages.training"), len(biases), width)

    packed = pack_weights(hashes, scales, columns(), width, dataset.short)
    shifts = shifts + shares[:, -1] @ ensemble.rarities
    return LinearScorer(dataset.knowledge.folding, packed, shifts + np.array(biases, "f4"), spelled)
