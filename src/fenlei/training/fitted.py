"""What a method hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.scorer import Scorer
from fenlei.training.report import Learning


class HeldOut(NamedTuple):
    """Examples, by their row in the knowledge, with margins from a fit that didn't see them."""

    rows: Array
    margins: Floats

    @classmethod
    def empty(cls, width: int) -> "HeldOut":
        return cls(np.zeros(0, int), np.zeros((0, width), np.float32))


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    held_out: HeldOut
    scale: float  # the calibration's scale where examples are too few to set it
    # A hint's log-odds before examples are heard, for all categories or each; 0 ignores hints.
    hint_weight: Floats | float
    facts: Mapping[str, Any] = field(default_factory=dict)  # worth showing after training
    learning: Learning = field(default_factory=Learning)
    method: str = "linear"
    held_out_pool: HeldOut | None = None  # by their places in a pool that was learned from
    cut: float | None = None  # for several labels, where the held-out examples are not to choose it


def widened(targets: Flags, categories: int, width: int) -> Flags:
    """`targets` for margins of `width` columns, where each past `categories` means none."""
    none = ~targets[:, :categories].any(axis=1, keepdims=True)
    return np.hstack([targets[:, :categories], np.repeat(none, width - categories, axis=1)])
