"""ARAM's parameters. Side a is the features, side b the labels."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from fenlei.classic.methods.options import Count, Fraction, MethodOptions, Positive, Rate

ALPHA_PER_FEATURE = 0.025
"""With αa near 0, the wide boxes of large categories swallow the small categories."""

TRACKING_STEP = 1e-10
"""How far match tracking raises vigilance past a node's match."""

ROUNDING = 1e-12
"""A match this close to the vigilance reaches it, so an equal input passes a vigilance of 1."""


@dataclass(frozen=True)
class AramOptions(MethodOptions):
    alpha_a: Positive | None = None
    alpha_b: Positive = 0.1
    beta_a: Rate = 1.0
    beta_b: Rate = 1.0
    rho_a: Fraction = 0.8
    rho_b: Fraction = 1.0
    gamma: Fraction = 1.0
    match_tracking: bool = True
    epochs: Count = 1
    voters: Annotated[int, Meta(ge=1, le=100)] = 5
    vote: Literal["graded", "majority"] = "graded"

    @property
    def suited_norm(self) -> Literal["l1", "l2"]:
        return "l1"

    def alpha_for(self, features: int) -> float:
        """αa. It weighs a box's size against the distance to it by about αa / features."""
        return self.alpha_a or ALPHA_PER_FEATURE * features
