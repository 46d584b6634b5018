"""Each kind of knowledge as a teacher, which scores documents and may be silent on a category."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from fenlei.arrays import Array, Flags, Floats


class Teacher(Protocol):
    """Rows are those of the `Dataset`, and columns the categories."""

    kind: str
    speaks: Flags  # on which categories; its scores for the others are ignored
    persistence: float  # the part of its scores that stays through self-training

    def scores(self, labelled: Array, asked: Array) -> Floats:
        """Log-odds for the `asked` rows, up to a constant, knowing only the `labelled` examples."""

    def held_out_scores(self, examples: int, folds: Sequence[Array]) -> Floats:
        """For each fold's examples in turn, without their labels."""
        everyone = np.arange(examples)
        return np.vstack([self.scores(np.setdiff1d(everyone, fold), fold) for fold in folds])

    def revised(self, scores: Floats, beliefs: Floats) -> Floats:
        """Its `scores` for all the documents, in the light of what is believed of them so far."""
        return scores

    def rescore(self, shares: Floats) -> Iterable[tuple[float, Floats]]:
        """For a teacher that learns along with the pool: scores for every column, each weighted.

        `shares` (documents, columns) is how much each document counts in each column so far.
        """
        return ()


class Opinion(NamedTuple):
    """A teacher's scores for some documents, and how far they count in each category."""

    teacher: Teacher
    scores: Floats
    weights: Floats

    def against_silence(self, beliefs: Floats, silence: float) -> Floats:
        """The scores, as wide as `beliefs`, shifted so that 0 neither favours nor starves a column.

        Silence is worth more than an outsider's usual score, and less than a member's.
        """
        columns = np.flatnonzero(self.teacher.speaks)
        spoken, inside = self.scores[:, columns], beliefs[:, columns]
        members, outsiders = (
            np.vdot(part, spoken) / (part.sum() + 1e-6) for part in (inside**2, 1 - inside)
        )
        shifted = np.zeros_like(beliefs)
        level = outsiders + silence * (members - outsiders)
        shifted[:, columns] = (spoken - level) * self.weights[columns]
        return shifted


def combined(
    opinions: Sequence[Opinion], beliefs: Floats, silence: float, *, lasting: bool = False
) -> Floats:
    """The opinions added up; with `lasting`, only the parts that stay through self-training."""
    total = np.zeros_like(beliefs)
    for opinion in opinions:
        part = opinion.teacher.persistence if lasting else 1
        total += np.float32(part) * opinion.against_silence(beliefs, silence)
    return total


def first_beliefs(opinions: Sequence[Opinion], shape: tuple[int, int], silence: float) -> Floats:
    """What the opinions come to. Even beliefs set the level of silence for a first guess."""
    even = np.full(shape, 1 / shape[1], np.float32)
    return as_beliefs(combined(opinions, even, silence))


def as_beliefs(scores: Floats) -> Floats:
    return np.asarray(softmax(scores, axis=1), np.float32)
