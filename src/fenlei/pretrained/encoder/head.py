"""From vectors to margins."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fenlei.arrays import Array, Floats, State
from fenlei.pretrained.encoder.space import Space

_NARROWNESS = 3.0  # stored models rely on it
_ROWS_A_STEP = 256


@dataclass(frozen=True)
class Head:
    """A margin is a bias plus the weighted likenesses to `landmarks`, the points learned from."""

    space: Space
    landmarks: Array  # in half precision
    weights: Floats  # (landmarks, columns)
    biases: Floats

    def margins(self, vectors: Floats) -> Floats:
        """A vector of zeros gets the biases alone."""
        landmarks, weights = self._in_double_precision
        points = self.space.points(vectors).astype(np.float64)
        margins = np.zeros((len(points), len(self.biases)), np.float32)
        for start in range(0, len(points), _ROWS_A_STEP):
            step = slice(start, start + _ROWS_A_STEP)
            margins[step] = likeness(points[step], landmarks) @ weights + self.biases
        margins[~vectors.any(axis=1)] = self.biases
        return margins

    def state(self) -> State:
        own = {"landmarks": self.landmarks, "weights": self.weights, "biases": self.biases}
        return State(arrays=own | self.space._asdict())

    @classmethod
    def from_state(cls, state: State) -> Self:
        arrays = state.arrays
        space = Space(arrays["centre"], arrays["axes"])
        return cls(space, arrays["landmarks"], arrays["weights"], arrays["biases"])

    @cached_property
    def _in_double_precision(self) -> tuple[Array, Array]:
        """So that the size of a batch doesn't show in a margin."""
        return self.landmarks.astype(np.float64), self.weights.astype(np.float64)


def likeness(points: Array, others: Array) -> Array:
    """The Gaussian kernel of unit vectors."""
    cells: Array = points @ others.T
    cells -= 1
    cells *= _NARROWNESS
    np.exp(cells, out=cells)
    return cells
