"""What a training used, and what that was worth."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from fenlei.messages import Message, some

SourceKind = Literal["rules", "names", "encoder", "tuning", "vectors", "machine", "pool", "columns"]
Verdict = Literal["helps", "used", "reduced", "left_out", "unmeasured"]

_NEARLY_USUAL = 0.9  # of a source's weight
_LEAST_GAIN = 0.05  # the pool is measured on only a few hundred examples, however many there are


@dataclass(frozen=True)
class Contribution:
    """A kind of knowledge beside the examples.

    `weight` runs from 0, not used, to 1, as much as usual. `before` and `after` are shares on
    held-out examples without and with it, or None where that was not measured. For rules, names
    and the encoder they are the first guess's accuracy; else the model's micro F1.
    """

    kind: SourceKind
    weight: float
    before: float | None = None
    after: float | None = None


@dataclass(frozen=True)
class Learning:
    """`held_out` examples weighed the `sources`. `starved` categories get next to no documents.

    `wants_vectors` says that word vectors were not used, and would probably help.
    `missing_vectors` is their language, if that is because no table could be had.
    `wants_tuning` says that `fine_tune` would probably help.
    """

    held_out: int = 0
    sources: tuple[Contribution, ...] = ()
    starved: tuple[str, ...] = ()
    wants_vectors: bool = False
    missing_vectors: str | None = None
    wants_tuning: bool = False

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        sources = tuple(Contribution(**source) for source in stored["sources"])
        return cls(**{**stored, "sources": sources, "starved": tuple(stored["starved"])})

    @property
    def uses_pool(self) -> bool:
        return any(each.weight for each in self.sources if each.kind in ("pool", "machine"))

    def verdict(self, source: Contribution) -> Verdict:
        """What may be said of a source. It helps only if it gains more than chance would."""
        if not source.weight:
            return "left_out"
        if source.before is None or source.after is None:
            return "unmeasured"
        if source.weight < _NEARLY_USUAL:
            return "reduced"
        chance = max(self.held_out, 1) ** -0.5  # two standard errors of a share, at the most
        return "helps" if source.after - source.before >= max(chance, _LEAST_GAIN) else "used"


def starved_message(names: Sequence[str]) -> str:
    return Message("learning.starved", names=some(names))


def tip_message(learning: Learning) -> Message | None:
    """What would probably make a better model of the same knowledge."""
    if language := learning.missing_vectors:
        from fenlei.pretrained.vectors import DEFAULTS

        return Message("learning.missing_vectors", package=DEFAULTS[language].partition("/")[2])
    if learning.wants_vectors:
        return Message("learning.vectors_tip")
    return Message("learning.tuning_tip") if learning.wants_tuning else None


def log_missing_vectors(learning: Learning) -> None:
    """Not a warning: the program is not at fault, and one that stops at warnings must go on."""
    if learning.missing_vectors:
        logging.getLogger("fenlei").warning(tip_message(learning))
