"""Rules bound to a model's columns, ready to match."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fenlei.arrays import Array, State, stretches
from fenlei.errors import RuleError
from fenlei.messages import Message
from fenlei.records import Document, FiredRule
from fenlei.rules.firing import Programs, compile_conditions, fire
from fenlei.rules.syntax import ColumnTest, Rule, column_tests, literals
from fenlei.text.column_values import column_values, distinct_columns, wanted_values
from fenlei.text.folding import Folded, Folding
from fenlei.text.keywords import MOST_KEYWORDS, Keywords
from fenlei.text.scanning import scan
from fenlei.text.terms import TF_WEIGHTS, Batch

_SHORT_TEXT = 32  # tokens; a hint fades in longer texts, as one term does under the L2 norm


class Targets(NamedTuple):
    """A row for each target of each rule, in the rules' order."""

    rules: Array
    columns: Array
    negated: Array
    forced: Array
    weights: Array  # what a hint adds to its column's margin, at strength 1


class Effects(NamedTuple):
    """A row for each target of each rule that fires on a document."""

    documents: Array
    targets: Array
    totals: Array

    def strengths(self, lengths: Array) -> Array:
        """More hits are stronger, and longer texts weaker."""
        hits = TF_WEIGHTS.take(self.totals.astype(np.intp), mode="clip")
        return np.asarray(hits / np.sqrt(1 + lengths[self.documents] / _SHORT_TEXT))


@dataclass(frozen=True)
class RuleSet:
    texts: list[str]
    lines: list[int]
    keywords: Keywords
    programs: Programs
    targets: Targets
    tests: Sequence[ColumnTest] = ()  # numbered after the keywords

    @classmethod
    def compile(cls, rules: Sequence[Rule], categories: Sequence[str], folding: Folding) -> Self:
        """Targets outside `categories` are left out. Hints start with no weight."""
        tests, words = column_tests(rules), (k for r in rules for k, _ in literals(r.condition))
        folded = {k: folding.fold(k) for k in words if not isinstance(k, ColumnTest)}
        distinct = {keyword: n for n, keyword in enumerate(sorted(set(folded.values())))}
        if len(distinct) > MOST_KEYWORDS:
            raise RuleError(
                Message("rules.too_many_keywords", count=len(distinct), limit=MOST_KEYWORDS)
            )
        columns = {category: column for column, category in enumerate(categories)}
        rows = [
            (number, columns[target.category], target.negated, rule.forced, 0)
            for number, rule in enumerate(rules)
            for target in rule.targets
            if target.category in columns
        ]
        table = np.array(rows, np.int64).reshape(-1, 5).T
        kinds = (np.int64, np.int64, bool, bool, np.float32)
        numbers = {keyword: distinct[own] for keyword, own in folded.items()}
        numbers |= {test: number for number, test in enumerate(tests, len(distinct))}
        return cls(
            [rule.text for rule in rules],
            [rule.line for rule in rules],
            Keywords(list(distinct), folding),
            compile_conditions([rule.condition for rule in rules], numbers),
            Targets(*(row.astype(kind) for row, kind in zip(table, kinds, strict=True))),
            tests,
        )

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self:
        return cls(
            state.values["texts"],
            state.values["lines"],
            Keywords.from_state(state.part("keywords"), folding),
            Programs(**state.part("programs").arrays),
            Targets(**state.part("targets").arrays),
            list(map(ColumnTest, state.values.get("tests", ()))),
        )

    def state(self) -> State:
        tests = {"tests": list(self.tests)} if self.tests else {}
        return (
            State({"texts": self.texts, "lines": self.lines, **tests})
            .add("keywords", self.keywords.state())
            .add("programs", State(arrays=self.programs._asdict()))
            .add("targets", State(arrays=self.targets._asdict()))
        )

    @property
    def spellings(self) -> list[str]:
        """The keywords and tests, by their numbers."""
        return [*self.keywords.folded, *(f"{test.column} = {test.value}" for test in self.tests)]

    @cached_property
    def columns(self) -> list[str]:
        return distinct_columns(test.column for test in self.tests)

    def scan(self, batch: Batch) -> tuple[Array, Array]:
        """The hits of keywords and tests, and the documents' lengths."""
        _, _, lengths, hits = scan(batch, self.keywords)
        return self.with_tests(hits, batch.documents, lengths), lengths

    def with_tests(self, hits: Array, documents: Sequence[str | Document], lengths: Array) -> Array:
        """The hits of keywords, and among them those of the tests that the documents pass.

        A cell speaks for the whole text, as a keyword would that stood in each short stretch.
        """
        passed = [
            (place, number, 1 + lengths[place] // _SHORT_TEXT)
            for column, by_value in self._tests_by_value.items()
            for place, cell in enumerate(column_values(documents, column, self.keywords.folding))
            for value in cell or ()
            for number, others in by_value.get(value, ())
            if others.issubset(cell or ())
        ]
        if not passed:
            return hits
        hits = np.vstack([hits, np.array(passed, np.int64)])
        return np.asarray(hits[np.argsort(hits[:, 0], kind="stable")])

    @cached_property
    def _tests_by_value(self) -> dict[str, dict[str, list[tuple[int, frozenset[str]]]]]:
        """By column and first value: each test's number, and the further values that it wants."""
        found: dict[str, dict[str, list[tuple[int, frozenset[str]]]]] = {}
        for number, test in enumerate(self.tests, len(self.keywords.folded)):
            if wanted := wanted_values(test.column, test.value, self.keywords.folding):
                tests = found.setdefault(test.column, {}).setdefault(wanted[0], [])
                tests.append((number, frozenset(wanted[1:])))
        return found

    def effects(self, hits: Array) -> Effects:
        """The targets that a scan's hits reach. `totals` add up the hits' counts."""
        fired = fire(self.programs, hits)
        starts = self.targets.rules.searchsorted(np.arange(len(self.texts) + 1))
        rows, targets = stretches(starts[fired.rules], np.diff(starts)[fired.rules])
        return Effects(fired.documents[rows], targets, fired.totals[rows])

    def bonuses(self, effects: Effects, lengths: Array) -> Array:
        """What each effect adds to its margin, on a grid that sums exactly in any order."""
        exact = self.targets.weights[effects.targets] * effects.strengths(lengths)
        return np.asarray(np.round(exact * 2**20) / 2**20)

    def add_bonuses(self, margins: Array, effects: Effects, lengths: Array) -> None:
        cells = effects.documents * margins.shape[1] + self.targets.columns[effects.targets]
        bonuses = np.bincount(cells, self.bonuses(effects, lengths), margins.size)
        margins += bonuses.reshape(margins.shape).astype(np.float32)

    def fired_on(self, folded: Folded, document: str | Document = "") -> dict[int, FiredRule]:
        """The rules that fire on one text, and its `document`'s columns, by their number."""
        found = self.keywords.find(folded)
        hits = np.array([(0, keyword, 1) for keyword in found], np.int64).reshape(-1, 3)
        hits = self.with_tests(hits, [document], np.zeros(1, np.int64))
        spans: dict[int, set[tuple[int, int]]] = {
            rule: set() for rule in sorted(fire(self.programs, hits).rules.tolist())
        }
        for keyword, (_, places) in found.items():
            for rule in spans.keys() & self.helped_by(keyword):
                spans[rule].update(places)
        return {
            rule: FiredRule(self.texts[rule], self.lines[rule], tuple(sorted(places)))
            for rule, places in spans.items()
        }

    def helped_by(self, keyword: int) -> list[int]:
        """The rules that a keyword's presence helps to fire."""
        start, end = self.programs.helped_starts[keyword : keyword + 2]
        return list(self.programs.helped[start:end].tolist())
