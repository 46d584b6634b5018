"""Looking for drift while classifying, on a sample whose cost hardly grows with the input."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array
from fenlei.messages import Message
from fenlei.model.classifying import Decided
from fenlei.model.drift import Observation, compare
from fenlei.model.parts import Parts
from fenlei.model.profile import OPENING
from fenlei.records import Decision, Document

_SAMPLE = 1000
_FINDINGS_SHOWN = 2
_STEP = (5**0.5 - 1) / 2  # its multiples fall evenly, whatever period the input has


class DriftSample(NamedTuple):
    """Of so many documents, some, each with the number from 0 to 1 that it drew."""

    documents: int
    drawn: list[tuple[float, Observation]]


class DriftMonitor:
    """A copy in any process may look at a batch; one must `add` up all the samples.

    The lowest draws make the sample, so it doesn't depend on who looked at which batch.
    """

    def __init__(self, parts: Parts) -> None:
        self._parts, self._looked_at = parts, 0
        self._all = DriftSample(0, [])

    def draws(self, count: int, first_text: str) -> Array:
        """For a run of so many documents."""
        self._looked_at += count
        start = zlib.crc32(first_text[:OPENING].encode("utf-8", "replace")) / 2**32
        draws = start + _STEP * np.arange(count)
        return np.asarray(draws - np.floor(draws))

    def look_at(self, results: Sequence[tuple[Document, Decision]]) -> DriftSample:
        draws = self.draws(len(results), results[0][0].content if results else "")
        return self._look(
            draws, lambda rows: ((results[n][0].content, results[n][1]) for n in rows)
        )

    def look_at_columns(self, draws: Array, decided: Decided) -> DriftSample:
        def results(rows: Array) -> Iterable[tuple[str, Decision]]:
            texts = (decided.whole.document(row)[0] for row in rows.tolist())
            return zip(texts, decided.decisions(repeat(""), rows), strict=True)

        return self._look(draws, results)

    def _look(
        self, draws: Array, results_at: Callable[[Array], Iterable[tuple[str, Decision]]]
    ) -> DriftSample:
        """It asks only for those that are drawn."""
        if not self._parts.profile:
            return DriftSample(0, [])
        rows = np.flatnonzero(draws * self._looked_at < _SAMPLE)
        results = zip(draws[rows].tolist(), results_at(rows), strict=True) if len(rows) else ()
        drawn = [
            (draw, Observation.of(self._parts, text, decision))
            for draw, (text, decision) in results
            if decision.status != "unreadable" and text and not text.isspace()
        ]
        return DriftSample(len(draws), drawn)

    def add(self, sample: DriftSample) -> None:
        documents, drawn = self._all.documents + sample.documents, self._all.drawn
        drawn += sample.drawn
        if len(drawn) > 2 * _SAMPLE:
            drawn = [each for each in drawn if each[0] * documents < _SAMPLE]
        self._all = DriftSample(documents, drawn)

    def notes(self) -> list[Message]:
        """What a run should end by saying: that its cut is an estimate, and any drift."""
        parts, (documents, drawn) = self._parts, self._all
        notes = []
        if parts.estimated_precision and parts.review_below <= 1:
            notes.append(Message("monitoring.estimated", percent=100 * parts.estimated_precision))
        # Copies of a text are no further evidence.
        sample = {each.opening: each for draw, each in drawn if draw * documents < _SAMPLE}
        if parts.profile and sample:
            findings = compare(parts, parts.profile, list(sample.values())).findings()
            if findings:
                notes.append(Message("monitoring.drift", findings=findings[:_FINDINGS_SHOWN]))
        return notes
