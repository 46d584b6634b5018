"""What a model is made of, and its stored form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from fenlei.arrays import Array, State
from fenlei.model.branches import Binding, Branches
from fenlei.model.calibration import Calibration
from fenlei.model.columns import ColumnWeights
from fenlei.model.corrections import Corrections
from fenlei.model.ignoring import IgnoredPhrases
from fenlei.model.linear_scorer import LinearScorer
from fenlei.model.profile import Profile
from fenlei.model.scorer import Scorer
from fenlei.records import NO_COLUMNS, KnownColumns, Owner
from fenlei.rules.ruleset import RuleSet
from fenlei.text.column_values import distinct_columns
from fenlei.text.folding import Folding
from fenlei.text.terms import Batch, scheme_of
from fenlei.tree import FLAT, Tree


@dataclass(frozen=True)
class Parts:
    """`renames` and `corrections` came after training. Several categories may share a new name."""

    categories: tuple[str, ...]
    method: str
    folding: Folding
    scorer: Scorer
    rules: RuleSet
    calibration: Calibration
    review_below: float = 0.0  # a guess of lower confidence goes to review, unless a rule forces it
    ignores_stray_characters: bool = False  # a text's only known character is then no evidence
    renames: Mapping[str, str] = field(default_factory=dict)
    corrections: Corrections | None = None
    tree: Tree = FLAT  # under today's names; empty for a flat list
    bindings: tuple[Binding, ...] = ()
    fall_back: float = 0.0  # a label of lower probability gives way to a category above it
    evidence: tuple[ColumnWeights, ...] = ()
    ignored: IgnoredPhrases | None = None
    profile: Profile | None = None  # the first release made none
    estimated_precision: float | None = None  # what `review_below` aims at, unshown by an audit
    mark: str = ""  # the start of its key in the project that trained it, for results sheets
    known_columns: KnownColumns = NO_COLUMNS  # of the tables that it learned from
    owner: Owner = field(default_factory=Owner)  # of the file that it was read from; not stored

    def present_name(self, category: str) -> str:
        return self.renames.get(category, category)

    @cached_property
    def present_categories(self) -> tuple[str, ...]:
        """The trained ones under today's names, then any that only corrections have."""
        new = sorted(self.corrections.categories - {*self.tree.inner}) if self.corrections else ()
        return tuple(dict.fromkeys([*map(self.present_name, self.categories), *new]))

    @cached_property
    def present_names(self) -> Array:
        return np.array(self.present_categories, object)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The documents' other columns that are evidence, or that a rule tests."""
        return tuple(distinct_columns([*(e.name for e in self.evidence), *self.rules.columns]))

    @cached_property
    def branches(self) -> Branches:
        names = list(map(self.present_name, self.categories))
        return Branches(self.tree, names, self.calibration.multi_label)

    def read(self, batch: Batch) -> Batch:
        """As the scorer and the rules must see it. Corrections go by the whole text."""
        return self.ignored.blank_batch(batch) if self.ignored else batch

    def falling_back(self, probability: float) -> Self:
        """A copy that keeps what is cached, since it may be made for every request."""
        copy = replace(self, fall_back=probability)
        vars(copy).update(branches=self.branches, present_categories=self.present_categories)
        return copy

    def renamed(self, columns: Array) -> Array:
        """Merged categories take their best column, so that no other answer moves."""
        if not self.renames:
            return columns
        names = list(map(self.present_name, self.categories))
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        merged = np.zeros((len(columns), len(places)), columns.dtype)
        for name, column in zip(names, columns.T, strict=True):
            np.maximum(merged[:, places[name]], column, out=merged[:, places[name]])
        return merged

    def state(self) -> State:
        values = {
            "categories": self.categories,
            "method": self.method,
            "term_scheme": scheme_of(self.folding.tables.entries),
            "scorer_kind": self.scorer.kind,
            "calibration": asdict(self.calibration),
            "review_below": self.review_below,
        }
        if self.ignores_stray_characters:
            values["ignores_stray_characters"] = True
        if self.tree.parents or self.bindings or self.fall_back:
            values["tree"] = {
                "parents": list(self.tree.parents.items()),
                "separator": self.tree.separator,
                "bindings": self.bindings,
                "fall_back": self.fall_back,
            }
        if self.columns:
            values["evidence_columns"] = len(self.evidence)
        if self.ignored:
            values["ignored_phrases"] = self.ignored.phrases
        if self.estimated_precision:
            values["estimated_precision"] = self.estimated_precision
        if self.mark:
            values["mark"] = self.mark
        if self.known_columns != NO_COLUMNS:
            values["known_columns"] = self.known_columns
        state = State(values)
        if self.profile:
            state.add("profile", self.profile.state())
        for number, evidence in enumerate(self.evidence):
            state = state.add(f"evidence{number}", evidence.state())
        amendments = State({"names": dict(self.renames)})
        if self.corrections:
            amendments.add("corrections", self.corrections.state())
        return (
            state.add("folding", self.folding.state())
            .add("scorer", self.scorer.state())
            .add("rules", self.rules.state())
            .add("amendments", amendments)
        )

    @classmethod
    def from_state(cls, state: State) -> Self:
        values, amendments = state.values, state.part("amendments")
        folding = Folding.from_state(state.part("folding"))
        corrected = "corrections" in amendments.values
        tree, phrases = values.get("tree", {}), values.get("ignored_phrases")
        return cls(
            tuple(values["categories"]),
            values["method"],
            folding,
            _scorer_class(values["scorer_kind"]).from_state(state.part("scorer"), folding),
            RuleSet.from_state(state.part("rules"), folding),
            Calibration(**values["calibration"]),
            values["review_below"],
            values.get("ignores_stray_characters", False),
            amendments.values["names"],
            Corrections.from_state(amendments.part("corrections")) if corrected else None,
            Tree(dict(tree.get("parents", ())), tree.get("separator", "")),
            tuple(Binding(*each) for each in tree.get("bindings", ())),
            tree.get("fall_back", 0.0),
            tuple(
                ColumnWeights.from_state(state.part(f"evidence{number}"))
                for number in range(values.get("evidence_columns", 0))
            ),
            IgnoredPhrases(phrases, folding) if phrases else None,
            Profile.from_state(state.part("profile")) if "profile" in values else None,
            values.get("estimated_precision"),
            values.get("mark", ""),
            KnownColumns.from_json(values.get("known_columns")),
        )


def _scorer_class(kind: str) -> type[Scorer]:
    """The others are imported only when a model needs them."""
    if kind == "matrix":
        from fenlei.classic.scorer import MatrixScorer

        return MatrixScorer
    if kind == "encoder":
        from fenlei.model.encoder_scorer import EncoderScorer

        return EncoderScorer
    if kind == "tuned":
        from fenlei.model.tuned_scorer import TunedScorer

        return TunedScorer
    return LinearScorer
