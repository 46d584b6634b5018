"""The space in which one task's vectors are compared."""

from typing import NamedTuple, Self

import numpy as np

from fenlei.arrays import Floats
from fenlei.pretrained.encoder.encoder import unit

_WHITENING = 0.12  # 0.5 would give every direction the same variance


class Space(NamedTuple):
    """Without what all the documents share, and with their strongest directions damped."""

    centre: Floats
    axes: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        centre = vectors.sum(axis=0) / np.float32(len(vectors) + 1)  # a lone vector keeps a side
        centred = vectors - centre
        variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
        floor = variances.mean() * (0.1 + len(centre) / len(vectors)) + 1e-9
        return cls(centre, (axes * (variances + floor) ** -_WHITENING).astype(np.float32))

    def points(self, vectors: Floats) -> Floats:
        """Of length 1, or zero for a vector of zeros."""
        # In double precision, so that the order of adding, which the batch sets, doesn't show.
        centred = (vectors - self.centre).astype(np.float64) * vectors.any(axis=1, keepdims=True)
        return unit(centred @ self.axes)
