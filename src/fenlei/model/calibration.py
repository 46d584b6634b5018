"""From margins to probabilities."""

from dataclasses import dataclass

import numpy as np

from fenlei.arrays import Floats

MANY_COLUMNS = 200
"""Past this, training and scoring take shortcuts whose results are close, not equal."""

_FEW_ROWS, _LEAST = 200, np.array(1e-30, np.float32)


@dataclass(frozen=True)
class Calibration:
    """Logits are `scale` × margins, which `bend` flattens far from `centre`.

    For one label they go through a softmax, with `shift` added to the last, which then means none.
    For several they go through a sigmoid, with `shift` added to all; those whose margin is above
    `cut` are chosen and, if `at_least_one`, the best in any case. `calibrated` says that held-out
    examples set these numbers.
    """

    multi_label: bool
    scale: float
    shift: float = 0.0
    cut: float = 0.0
    at_least_one: bool = False
    calibrated: bool = False
    bend: float = 0.0
    centre: float = 0.0

    def probabilities(self, margins: Floats) -> Floats:
        """A margin of minus infinity has probability 0."""
        # Columns first, if they are few: NumPy is slow to reduce along short rows.
        many = margins.shape[1] > MANY_COLUMNS
        logits = np.subtract(margins.T, np.float32(self.centre), order="F" if many else "C")
        if self.bend:
            bent = np.log(1 + np.float32(self.bend) * np.abs(logits)) / np.float32(self.bend)
            logits = np.copysign(bent, logits)
        logits *= np.float32(self.scale)
        if self.multi_label:
            odds = np.exp(np.minimum(logits + np.float32(self.shift), 80))
            return np.ascontiguousarray((odds / (1 + odds)).T, np.float32)
        if self.shift:
            logits[-1] += np.float32(self.shift)
        logits -= np.maximum.reduce(logits, axis=0, initial=-1e30)
        odds = np.exp(logits, out=logits)
        # One order of adding, whatever the size of the batch.
        if many or len(margins) < _FEW_ROWS:
            total = odds.sum(axis=0) if many else odds.cumsum(axis=0)[-1]
        else:
            total = sum(odds[1:], odds[0])
        odds /= np.maximum(total, _LEAST)
        return np.ascontiguousarray(odds.T, np.float32)
