"""Spreading what the teachers say of some documents over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags, Floats, shares_of_one
from fenlei.messages import Message
from fenlei.progress import Progress, quiet
from fenlei.training.bayes import leave_one_out_scores
from fenlei.training.parameters import Parameters
from fenlei.training.pool.sizes import PRIOR_SIZE, fairness, size_powers, with_prior
from fenlei.training.svm import spread
from fenlei.training.teachers import Opinion, as_beliefs, combined, first_beliefs
from fenlei.training.teachers.rules import KeywordHits
from fenlei.training.views import Views

STAGE = Message("stages.labelling")
_RULED_OUT, _DISCOURAGED = -1e3, -3.0  # log-odds
_MANY = 40_000  # documents, which settle in half the rounds


@dataclass(frozen=True)
class SelfTraining:
    """Beliefs have a row for each example, then each pool document.

    Their columns are the categories, then any that mean none of them. Examples that are not
    `labelled` are treated as pool documents.
    """

    views: Views
    opinions: Sequence[Opinion]
    labelled: Array
    labels: Flags  # the categories of the labelled examples
    hits: KeywordHits
    parameters: Parameters

    def closed(self, width: int, fair: Flags, progress: Progress = quiet) -> Floats:
        """The beliefs, where each document belongs to one of `width` known classes.

        Of the labelled examples, only the `fair` ones may tell the classes' sizes.
        """
        rounds = self.parameters.rounds // (1 + (self.views.whole.shape[0] > _MANY))
        labels = self.labels[fair]
        counts = np.append(labels.sum(axis=0), (~labels.any(axis=1)).sum())[:width]
        beliefs, (even, skewed) = self.start(width), self.parameters.size_powers
        # On long texts only keywords can anchor the sizes, and names alone never can.
        if self.views.share_style or {each.teacher.kind for each in self.opinions} <= {"names"}:
            skewed *= self.hits.votes().any(axis=0).mean()
        for done in range(rounds):
            scores, sizes = self._scores(beliefs), self.settled(beliefs).sum(axis=0) + PRIOR_SIZE
            # Any skew gets half of the rounds to show.
            powers = size_powers(sizes, even if 2 * done >= rounds else skewed, skewed)
            pull = self.parameters.pull * fairness(scores, self.labelled[fair], counts)
            beliefs = with_prior(self._believed(scores, beliefs), sizes, powers, counts, pull)
            progress(STAGE, done + 1, rounds)
        return beliefs

    def start(self, width: int) -> Floats:
        """What the teachers believe."""
        beliefs = first_beliefs(self.opinions, (self.views.whole.shape[0], width))
        return as_beliefs(combined(self.opinions, beliefs) + self._constraints(width))

    def round(self, beliefs: Floats) -> Floats:
        """Each document is judged by all the others, and by the teachers."""
        return self._believed(self._scores(beliefs), beliefs)

    def _scores(self, beliefs: Floats) -> Floats:
        shares = self._shares(beliefs)
        scores = _standardised(self._bayes(self.views.whole, shares), beliefs)
        for opinion in self.opinions:
            if (own := opinion.teacher.rescore(shares)) is not None:
                weight = self.parameters.means_weight * opinion.weights.mean()
                scores += np.float32(weight) * _standardised(own, beliefs)
        return scores * np.float32(self.parameters.sharpness / spread(scores))

    def _believed(self, scores: Floats, beliefs: Floats) -> Floats:
        settled = self.settled(beliefs)
        opinions = [o._replace(scores=o.teacher.revised(o.scores, settled)) for o in self.opinions]
        lasting = combined(opinions, beliefs, lasting=True)
        return as_beliefs(scores + lasting + self._constraints(beliefs.shape[1]))

    def second_opinion(self, beliefs: Floats) -> Floats:
        """Beliefs from the other documents alone, with the keywords hidden."""
        scores = self._bayes(self.views.blind, self._shares(beliefs))
        scores = _standardised(scores, beliefs)
        return as_beliefs(np.float32(self.parameters.sharpness) * scores)

    def settled(self, beliefs: Floats) -> Floats:
        """The beliefs with the examples' own labels; one of none keeps its likeliest topics."""
        none = ~self.labels.any(axis=1, keepdims=True)
        topics = (beliefs[self.labelled, self.labels.shape[1] :] + np.float32(1e-9)) * none
        beliefs = beliefs.copy()
        beliefs[self.labelled] = shares_of_one(np.hstack([self.labels, topics]))
        return beliefs

    def _shares(self, beliefs: Floats) -> Floats:
        """How much each document counts in each column."""
        settled = self.settled(beliefs)
        shares = np.float32(self.parameters.guess_share) * settled**2
        shares[self.labelled] = settled[self.labelled]
        return shares

    def _bayes(self, rows: csr_array, shares: Floats) -> Floats:
        if not rows.nnz:
            return np.zeros_like(shares)
        return leave_one_out_scores(rows, shares)

    def _constraints(self, width: int) -> Floats | np.float32:
        """What `=>` and `-> not` rules say against each column."""
        flags = (self.hits.forced, self.hits.forbidden, self.hits.discouraged)
        if not any(each.any() for each in flags):
            return np.float32(0)
        padding = ((0, 0), (0, width - self.labels.shape[1]))
        forced, forbidden, discouraged = (np.pad(each, padding) for each in flags)
        ruled_out = forbidden | forced.any(axis=1, keepdims=True) & ~forced
        return np.asarray(_RULED_OUT * ruled_out + _DISCOURAGED * discouraged, np.float32)


def _standardised(scores: Floats, beliefs: Floats) -> Floats:
    """Bayes favours columns that know more terms, so each is centred on its outsiders' scores."""
    weights = 1 - beliefs
    scores = scores - (weights * scores).sum(axis=0) / (weights.sum(axis=0) + np.float32(1e-6))
    scores -= scores.mean(axis=1, keepdims=True)
    return np.asarray(scores / np.float32(spread(scores)))
