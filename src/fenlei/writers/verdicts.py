"""Decisions by columns, as sheets and frames get them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fenlei.arrays import Array
from fenlei.display import LABEL_SEPARATOR
from fenlei.records import Decision
from fenlei.strings import Strings
from fenlei.tree import Tree

Column = Strings | Array
"""An array has floats, of which NaN is blank, or else cells of any kind."""

LABELS, REASON, PATH = "fenlei_labels", "fenlei_reason", "fenlei_path"
DIGITS = 4  # of a probability


class Verdicts(NamedTuple):
    """Row n has the labels `sets[picks[n]]`. `ranked` are the best categories and scores."""

    sets: Sequence[tuple[str, ...]]
    picks: Array
    statuses: Strings
    confidences: Array
    sources: Strings
    reasons: Strings
    ranked: Sequence[Column]

    @classmethod
    def of(
        cls,
        decisions: Sequence[Decision],
        reasons: Sequence[str],
        top: int,
        tree: Tree,
        digits: int = DIGITS,
    ) -> Self:
        """After a fall back, the best leaves are what a reader wants to choose from."""
        sets: dict[tuple[str, ...], int] = {}
        picks = [sets.setdefault(tuple(decision.labels), len(sets)) for decision in decisions]
        leaves = [
            [each for each in decision.scores.items() if each[0] not in tree.children]
            for decision in (decisions if top else ())
        ]
        ranked: list[Column] = []
        for place in range(top):
            own = [each[place] if place < len(each) else ("", np.nan) for each in leaves]
            ranked += [Strings.of(a for a, _ in own), np.array([round(b, digits) for _, b in own])]
        return cls(
            list(sets),
            np.array(picks, np.intp),
            Strings.of(decision.status for decision in decisions),
            np.array([round(float(decision.confidence), digits) for decision in decisions]),
            Strings.of(decision.source for decision in decisions),
            Strings.of(reasons),
            ranked,
        )

    def taken(self, rows: Array) -> "Verdicts":
        usual: list[Any] = [column[rows] for column in self[1:-1]]
        return Verdicts._make([self.sets, *usual, [column[rows] for column in self.ranked]])

    def replaced(self, rows: Array, other: "Verdicts") -> "Verdicts":
        def column(own: Any, new: Any) -> Any:
            if isinstance(own, Strings):
                return own.replaced(rows, new)
            own = own.copy()
            own[rows] = new
            return own

        other = other._replace(picks=other.picks + len(self.sets))
        usual, ranked = map(column, self[1:-1], other[1:-1]), map(column, self.ranked, other.ranked)
        return Verdicts._make([[*self.sets, *other.sets], *usual, list(ranked)])

    def named(self, tree: Tree) -> dict[str, Column]:
        columns: dict[str, Column] = {
            LABELS: Strings.of(map(LABEL_SEPARATOR.join, self.sets))[self.picks],
            "fenlei_status": self.statuses,
            "fenlei_confidence": self.confidences,
            "fenlei_source": self.sources,
            REASON: self.reasons,
        }
        if tree.inner:
            paths = (LABEL_SEPARATOR.join(map(tree.shown, labels)) for labels in self.sets)
            columns[PATH] = Strings.of(paths)[self.picks]
        for place, column in enumerate(self.ranked):
            columns[f"fenlei_top{place // 2 + 1}{'_score' * (place % 2)}"] = column
        return columns


def keeps_empty_texts(name: str) -> bool:
    """In any other column, an empty text is a missing value."""
    return name in (LABELS, REASON, PATH)


def cells_of(column: Column, name: str = "") -> list[Any]:
    """With None for what is missing."""
    cells: list[Any] = column.tolist()
    if isinstance(column, Strings):
        return cells if keeps_empty_texts(name) else [cell or None for cell in cells]
    return cells if column.dtype == object else [c if c == c else None for c in cells]
