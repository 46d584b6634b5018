"""The work on one batch, from what the readers found to pieces that are ready to write.

Every run of rows is decided by columns. A writer then takes the columns or, where it shows more
than they hold, the documents and their decisions.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fenlei.arrays import Array
from fenlei.batch.inputs import Batch, size_of
from fenlei.batch.options import Options, Summary
from fenlei.batch.printing import json_lines
from fenlei.batch.runs import Run, RunReader
from fenlei.batch.selection import Selection
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.model.classifying import STATUSES, Decided, check_top, decide
from fenlei.model.frames import verdicts_of
from fenlei.model.model import parts_of, reading_for, tree_of
from fenlei.model.monitor import DriftMonitor, DriftSample
from fenlei.progress import Progress, quiet
from fenlei.readers import ReadOptions
from fenlei.records import Decision, Document
from fenlei.text.compiling import prefer_kernels
from fenlei.text.utf8 import joined
from fenlei.writers import Layout, OverwritePolicy, split
from fenlei.writers.evidence import check_language

_LARGE_BATCH = 1 << 20  # bytes that are worth the kernels


@dataclass
class Outcome:
    pieces: list[Any] = field(default_factory=list)
    statuses: Counter[str] = field(default_factory=Counter)
    kept: int = 0
    samples: list[DriftSample] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """It pickles, and gives the same outcome in any thread. `several` is for several inputs."""

    model: Model
    options: Options
    several: bool = False
    revise: Callable[[list[Document], list[Decision]], list[Decision]] | None = None

    def __post_init__(self) -> None:
        self._selection  # noqa: B018 (making it checks the options)
        self._layout  # noqa: B018 (a pickled model forgets its owner)
        check_language(self.options.language)
        check_top(self.options.top)

    def __call__(self, batch: Batch) -> Outcome:
        if sum(size_of(found) for _, found in batch) >= _LARGE_BATCH:
            prefer_kernels()
        outcome, options, parts = Outcome(), self.options, parts_of(self.model)
        why = not options.split and (options.why or self._layout.needs_why)
        for run in RunReader(self.model, self.several, options.reading.id_column).runs(batch):
            draws = self._monitor.draws(run.batch.size, run.batch.strings[0])
            for rows, decided in decide(parts, run.batch, options.top, why):
                outcome.samples.append(self._monitor.look_at_columns(draws[rows], decided))
                self._add(run, rows, decided, why, outcome)
        return outcome

    def write(
        self,
        outcomes: Iterable[Outcome],
        path: PathLike | None,
        progress: Progress = quiet,
        note: Callable[[DriftSample], None] = lambda _: None,
        policy: OverwritePolicy | None = None,
    ) -> Summary:
        """Write to a file or folder that appears whole or not at all, or to stdout.

        `note` gets what was seen of the documents, for a `DriftMonitor` to add up.
        """
        summary = Summary()

        def pieces() -> Iterator[Any]:
            for outcome in outcomes:
                summary.statuses.update(outcome.statuses)
                summary.kept += outcome.kept
                for sample in outcome.samples:
                    note(sample)
                progress(Message("stages.classifying"), summary.statuses.total(), None)
                yield from outcome.pieces

        if self.options.split and path is not None:
            split.write_split(pieces(), path)
        else:
            self._layout.write(pieces(), path, policy)
        summary.statuses = Counter(dict(sorted((+summary.statuses).items())))
        return summary

    @cached_property
    def reading(self) -> ReadOptions:
        return reading_for(self.model, self.options.reading)

    def new_monitor(self) -> DriftMonitor:
        return DriftMonitor(parts_of(self.model))

    def _add(self, run: Run, rows: slice, decided: Decided, why: bool, outcome: Outcome) -> None:
        options, layout, ids = self.options, self._layout, run.ids[rows]
        if self._by_objects:
            decisions = (decided.explained if why else decided.decisions)(ids.tolist())
            if self.revise:
                decisions = self.revise(run.documents()[rows], decisions)
            apart = dict(enumerate(decisions))
        else:
            apart = decided.decisions_apart()
        kept: Array = np.arange(len(ids))
        if options.selective:
            kept = np.flatnonzero(self._selection.rows(decided, apart))
        outcome.statuses.update(decided.statuses(apart))
        outcome.kept += len(kept)
        piece: Any
        if options.split:
            piece = self._by_file(run.lines()[rows], decided, apart)
        elif self._by_objects:
            documents = run.documents()[rows]
            piece = layout.render((documents[row], apart[row]) for row in kept.tolist())
        elif layout.needs_why:
            verdicts = verdicts_of(decided, apart, layout.top, layout.language).taken(kept)
            piece = layout.render_columns(run.shown(rows.start + kept), verdicts)
        else:
            lines = json_lines(decided, apart, ids)
            piece = (joined([lines[kept]]) if apart or options.selective else lines).data.data
        outcome.pieces.append(piece)

    def _by_file(
        self, lines: Sequence[bytes], decided: Decided, apart: Mapping[int, Decision]
    ) -> dict[str, bytes]:
        labelled = self._selection.by_label(decided, apart)
        files = {self._files[label]: rows for label, rows in labelled.items()}
        others = set(range(len(lines))).difference(*files.values())
        for row in () if self.options.selective else sorted(others):
            status = apart[row].status if row in apart else STATUSES[decided.ranking.statuses[row]]
            files.setdefault(split.status_file(status), []).append(row)
        return {name: b"".join(map(lines.__getitem__, rows)) for name, rows in files.items()}

    @cached_property
    def _by_objects(self) -> bool:
        """Whether every row's decision stands apart from the columns."""
        options = self.options
        detailed = options.format == "jsonl" and (options.why or options.fields)
        return bool(self.revise or ((detailed or options.format == "table") and not options.split))

    @cached_property
    def _monitor(self) -> DriftMonitor:
        """It only looks, at this process's batches."""
        return self.new_monitor()

    @cached_property
    def _layout(self) -> Layout:
        options, parts = self.options, parts_of(self.model)
        top = min(options.top, len(self.model.categories)) if options.top_columns else 0
        about = (parts.tree, parts.mark, options.language, parts.owner)
        return Layout(options.format, options.fields, self.several, top, *about)

    @property
    def _categories(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.model.categories, *tree_of(self.model).inner]))

    @cached_property
    def _selection(self) -> Selection:
        options = self.options
        return Selection(
            self._categories, tree_of(self.model), options.keep, options.min_confidence
        )

    @cached_property
    def _files(self) -> dict[str, str]:
        return split.file_names(self._categories)
