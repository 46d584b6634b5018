"""A batch's decisions by columns, with an object only for a document out of the ordinary."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fenlei.arrays import Array, Flags
from fenlei.batch.parsing import Parsed
from fenlei.batch.printing import Fragments, json_lines
from fenlei.model import Model
from fenlei.model.classifying import STATUSES, Decided, chunks, decide
from fenlei.model.model import parts_of
from fenlei.records import Decision, Document
from fenlei.text.terms import Batch
from fenlei.writers.jsonl import json_line


@dataclass(frozen=True)
class Answers:
    """`replaced` rows were not what `decided` saw, and have a text and a decision of their own."""

    ids: Sequence[str]
    decided: Decided
    replaced: Mapping[int, tuple[Document, Decision]]

    @cached_property
    def apart(self) -> dict[int, Decision]:
        """The decisions that the columns don't hold whole."""
        rows = np.flatnonzero(self.decided.apart)
        found = dict(zip(rows.tolist(), self.decisions(rows), strict=True)) if len(rows) else {}
        return found | {row: decision for row, (_, decision) in self.replaced.items()}

    @cached_property
    def plain(self) -> Flags:
        plain = np.ones(len(self.ids), bool)
        plain[list(self.apart)] = False
        return plain

    def decisions(self, rows: Array) -> list[Decision]:
        made = self.decided.decisions([self.ids[row] for row in rows.tolist()], rows)
        return [
            self.replaced[row][1] if row in self.replaced else decision
            for row, decision in zip(rows.tolist(), made, strict=True)
        ]

    def text(self, row: int) -> str:
        replaced = self.replaced.get(row)
        return replaced[0].content if replaced else self.decided.whole.document(row)[0]

    def statuses(self) -> Counter[str]:
        counts = np.bincount(self.decided.ranking.statuses[self.plain], minlength=len(STATUSES))
        of_apart = Counter[str](decision.status for decision in self.apart.values())
        return of_apart + Counter(dict(zip(STATUSES, counts.tolist(), strict=True)))

    def json_lines(self, fragments: Fragments, wanted: Flags) -> Iterator[memoryview | bytes]:
        rows = np.flatnonzero(wanted & self.plain)
        data, bounds = json_lines(fragments, self.decided, self.ids, rows)
        others, done = np.flatnonzero(wanted & ~self.plain), 0
        for row, at in zip(
            others.tolist(), bounds[rows.searchsorted(others)].tolist(), strict=True
        ):
            yield data.data[done:at]
            yield json_line(self.apart[row].to_dict())
            done = at
        yield data.data[done:]


def answers_of(
    model: Model, parsed: Parsed, left: Sequence[Document], top: int
) -> Iterator[Answers]:
    """`left` are the documents of the rows that the parser left."""
    parts = parts_of(model)
    results = list(zip(left, model.classify(left, top=top), strict=True))
    for rows in chunks(parts, len(parsed.ids)):
        own = slice(*parsed.left.searchsorted([rows.start, rows.stop]))
        replaced = dict(zip((parsed.left[own] - rows.start).tolist(), results[own], strict=True))
        yield Answers(parsed.ids[rows], decide(parts, Batch(parsed.texts[rows]), top), replaced)
