"""From margins to probabilities."""

from dataclasses import dataclass

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Floats
from fenlei.text.compiling import kernel, worth_compiling

MANY_COLUMNS = 200
"""Past this, training and scoring take shortcuts whose results are close, not equal."""

_FEW_ROWS, _LEAST = 200, np.float32(1e-30)
_LOWEST = np.float32(-1e30)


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
        many = margins.shape[1] > MANY_COLUMNS
        if self.multi_label or many or margins.dtype != np.float32 or not worth_compiling(0):
            return self._by_numpy(margins, many)
        # NumPy's `exp` and `log` stay, since any others would round otherwise.
        centre, odds = self.centre, np.empty(margins.shape, np.float32)
        if self.bend:
            centre, margins = 0.0, self._bent(margins - np.float32(centre))
        _below_the_peak(np.ascontiguousarray(margins), centre, self.scale, self.shift, odds)
        _over_the_total(np.exp(odds, odds))
        return odds

    def _bent(self, centred: Floats) -> Floats:
        bend = np.float32(self.bend)
        return np.asarray(np.copysign(np.log(1 + bend * np.abs(centred)) / bend, centred))

    def _by_numpy(self, margins: Floats, many: bool) -> Floats:
        """Columns first, if they are few: NumPy is slow to reduce along short rows."""
        logits = np.subtract(margins.T, np.float32(self.centre), order="F" if many else "C")
        logits = self._bent(logits) if self.bend else logits
        logits *= np.float32(self.scale)
        if self.multi_label:
            odds = np.exp(np.minimum(logits + np.float32(self.shift), 80))
            return np.ascontiguousarray((odds / (1 + odds)).T, np.float32)
        if self.shift:
            logits[-1] += np.float32(self.shift)
        logits -= np.maximum.reduce(logits, axis=0, initial=_LOWEST)
        odds = np.exp(logits, out=logits)
        # One order of adding, whatever the size of the batch.
        if many or len(margins) < _FEW_ROWS:
            total = odds.sum(axis=0) if many else odds.cumsum(axis=0)[-1]
        else:
            total = sum(odds[1:], odds[0])
        odds /= np.maximum(total, _LEAST)
        return np.ascontiguousarray(odds.T, np.float32)


@kernel
def _below_the_peak(
    margins: Floats, centre: float, scale: float, shift: float, out: Floats
) -> None:
    width = u64(out.shape[1])
    for row in range(u64(len(out))):
        for column in range(width):
            out[row, column] = (margins[row, column] - np.float32(centre)) * np.float32(scale)
        if shift:
            out[row, -1] += np.float32(shift)
        peak = _LOWEST
        for column in range(width):
            peak = out[row, column] if out[row, column] > peak else peak
        for column in range(width):
            out[row, column] -= peak


@kernel
def _over_the_total(odds: Floats) -> None:
    for row in range(u64(len(odds))):
        total = np.float32(0)
        for column in range(u64(odds.shape[1])):
            total += odds[row, column]
        for column in range(u64(odds.shape[1])):
            odds[row, column] /= max(total, _LEAST)
