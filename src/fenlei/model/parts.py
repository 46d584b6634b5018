"""What a model is made of, and its stored form."""

from dataclasses import asdict, dataclass, field
from typing import Self

from fenlei.arrays import State
from fenlei.model.amendments import Amendments
from fenlei.model.calibration import Calibration
from fenlei.model.scorer import Scorer, scorer_class
from fenlei.rules.ruleset import RuleSet
from fenlei.text.folding import Folding
from fenlei.text.terms import SCHEME


@dataclass(frozen=True)
class Parts:
    categories: tuple[str, ...]
    method: str
    folding: Folding
    scorer: Scorer
    rules: RuleSet
    calibration: Calibration
    review_below: float = 0.0  # a guess of lower confidence goes to review, unless a rule forces it
    amendments: Amendments = field(default_factory=Amendments)
    ignores_stray_characters: bool = False  # see `stray_characters`

    def state(self) -> State:
        values = {
            "categories": self.categories,
            "method": self.method,
            "term_scheme": SCHEME,
            "scorer_kind": self.scorer.kind,
            "calibration": asdict(self.calibration),
            "review_below": self.review_below,
        }
        if self.ignores_stray_characters:
            values["ignores_stray_characters"] = True
        return (
            State(values)
            .add("folding", self.folding.state())
            .add("scorer", self.scorer.state())
            .add("rules", self.rules.state())
            .add("amendments", self.amendments.state())
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        values = state.values
        folding = Folding.from_state(state.part("folding"))
        return cls(
            tuple(values["categories"]),
            values["method"],
            folding,
            scorer_class(values["scorer_kind"]).from_state(state.part("scorer"), folding),
            RuleSet.from_state(state.part("rules"), folding),
            Calibration(**values["calibration"]),
            values["review_below"],
            Amendments.from_state(state.part("amendments")),
            values.get("ignores_stray_characters", False),
        )
