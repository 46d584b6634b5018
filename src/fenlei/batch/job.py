"""The work on one batch, from what the readers found to pieces that are ready to write.

Rows stay columns from the reader to the writer. Only where they are more than an id and a text, or
the output asks for more, do they become documents on the way in or decisions on the way out.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import compress, groupby
from typing import Any

import numpy as np

from fenlei.arrays import Array
from fenlei.batch.executor import beside_the_gil
from fenlei.batch.inputs import Batch, Item, size_of
from fenlei.batch.options import Options, Summary
from fenlei.batch.printing import json_lines
from fenlei.batch.selection import Selection
from fenlei.files import PathLike
from fenlei.json_io import are_plain, json_line, plain_line
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.model.classifying import Decided, decide
from fenlei.model.frames import verdicts_of
from fenlei.model.model import decided_chunks, parts_of, reading_for, tree_of
from fenlei.model.monitor import DriftMonitor, DriftSample
from fenlei.progress import Progress, quiet
from fenlei.readers import Block, Lines, RawPage, ReadOptions, documents_in
from fenlei.readers.cells import spelling
from fenlei.readers.columns import Columns
from fenlei.readers.names import ID, column_key
from fenlei.records import Decision, Document
from fenlei.strings import Strings
from fenlei.text import terms
from fenlei.text.compiling import prefer_kernels, worth_compiling
from fenlei.text.utf8 import decoded, joined
from fenlei.writers import Layout, OverwritePolicy, split
from fenlei.writers.evidence import check_language
from fenlei.writers.sheet import ID_COLUMN, Rows, column_of
from fenlei.writers.verdicts import Column

_LARGE_BATCH = _MANY_PAGES = 1 << 20  # bytes that are worth the kernels, or a process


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

    def __call__(self, batch: Batch) -> Outcome:
        if sum(size_of(found) for _, found in batch) >= _LARGE_BATCH:
            prefer_kernels()
        outcome = Outcome()
        # A block or a run of lines is classified alone, and any others in a row together.
        for _, run in groupby(batch, lambda item: isinstance(item[1], Block | Lines) and id(item)):
            if not self._add_block((items := list(run))[0], outcome):
                self._add_documents(items, outcome)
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

    def _add_block(self, item: Item, outcome: Outcome) -> bool:
        """False unless its rows can do without documents."""
        (name, block), with_ids = item, self._layout.with_ids
        if self._needs_objects or self.model.columns:
            return False
        if isinstance(block, Lines) and worth_compiling(0):
            block = block.block() or block
        if not (isinstance(block, Block) and isinstance(block.reader, Columns)):
            return False
        roles, found = block.reader.roles, block.ids_and_texts(f"{name}:" * bool(with_ids and name))
        if not found or (self.options.reading.id_column and not roles.id):
            return False
        (ids, texts), whole = found, terms.Batch(decoded(found[1]))
        draws = self._monitor.draws(whole.size, whole.strings[0])
        why, own = self._layout.needs_why, dict[str, Column]({ID_COLUMN: ids} if with_ids else {})
        for key in block.header if why else ():
            own[key] = block.strings.get(key) or column_of(block.values(key))

        def shown(first: int, kept: Array) -> Rows:
            rows = first + kept
            columns = {key: column[rows] for key, column in own.items() if len(kept)}
            return Rows(columns, list(columns), texts[rows].encoded(), [roles], kept * 0)

        for rows, decided in decide(parts_of(self.model), whole, self.options.top, why):
            outcome.samples.append(self._monitor.look_at_columns(draws[rows], decided))
            self._add_columns(decided, ids[rows], partial(shown, rows.start), outcome)
        return True

    def _add_documents(self, items: Sequence[Item], outcome: Outcome) -> None:
        found = [own for _, own in items]
        pages = sum(size_of(own) for own in found if isinstance(own, RawPage))
        spread: Any = beside_the_gil if pages > _MANY_PAGES else map
        read = zip(items, spread(documents_in, found), strict=True)
        documents = [self._named(name, own) for (name, _), some in read for own in some]
        options, first = self.options, 0
        why = not options.split and (options.why or self._layout.needs_why)
        draws = self._monitor.draws(len(documents), documents[0].content if documents else "")
        decisions: list[Decision] = []

        def shown(own: list[Document], ids: list[str], kept: Array) -> Rows:
            places = kept.tolist()
            return Rows.of([own[n] for n in places], [ids[n] for n in places], self.several)

        for named, decided in decided_chunks(self.model, documents, options.top, why):
            rows, ids = slice(first, first := first + len(decided.chosen)), list(named)
            outcome.samples.append(self._monitor.look_at_columns(draws[rows], decided))
            if self._needs_objects:
                decisions += decided.explained(ids) if why else decided.decisions(ids)
            else:
                own = partial(shown, documents[rows], ids)
                self._add_columns(decided, Strings.of(ids), own, outcome)
        if decisions:
            self._add_objects(items, documents, decisions, outcome)

    def _add_columns(
        self, decided: Decided, ids: Strings, shown: Callable[[Array], Rows], outcome: Outcome
    ) -> None:
        """`shown` gives a sheet's part of the rows that are kept."""
        layout, apart = self._layout, decided.decisions_apart()
        kept: Array = np.arange(len(ids))
        if self.options.selective:
            kept = np.flatnonzero(self._selection.rows(decided, apart))
        outcome.statuses.update(decided.statuses(apart))
        outcome.kept += len(kept)
        if layout.needs_why:
            verdicts = verdicts_of(decided, apart, layout.top, layout.language).taken(kept)
            outcome.pieces.append(layout.render_columns(shown(kept), verdicts))
        else:
            lines = json_lines(decided, apart, ids)
            whole = not apart and len(kept) == len(ids)
            outcome.pieces.append((lines if whole else joined([lines[kept]])).data.data)

    def _add_objects(
        self,
        items: Sequence[Item],
        documents: list[Document],
        decisions: list[Decision],
        outcome: Outcome,
    ) -> None:
        options = self.options
        if self.revise:
            decisions = self.revise(documents, decisions)
        outcome.statuses.update([decision.status for decision in decisions])
        results: Iterable[tuple[Document, Decision]] = zip(documents, decisions, strict=True)
        wanted = list(map(self._selection.labels, decisions)) * (options.split or options.selective)
        outcome.kept += sum(map(bool, wanted)) if options.selective else len(decisions)
        if options.split:
            lines = items[0][1]
            originals = lines.originals() if isinstance(lines, Lines) else [None] * len(documents)
            outcome.pieces.append(self._by_file(documents, decisions, wanted, originals))
        else:
            results = compress(results, wanted) if options.selective else results
            outcome.pieces.append(self._layout.render(results))

    @cached_property
    def _needs_objects(self) -> bool:
        options = self.options
        detailed = options.format == "jsonl" and (options.why or options.fields)
        return bool(self.revise or options.split or detailed or options.format == "table")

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

    def _named(self, name: str, document: Document) -> Document:
        numbered = self.several and name and document.id and document.id.isdecimal()
        if numbered and not _has_own_id(document, self.options.reading.id_column):
            document.id = f"{name}:{document.id}"
        return document

    def _by_file(
        self,
        documents: Sequence[Document],
        decisions: Sequence[Decision],
        wanted: Sequence[list[str]],
        originals: Sequence[bytes | None],
    ) -> dict[str, bytes]:
        lines: defaultdict[str, bytearray] = defaultdict(bytearray)
        fields = [each.fields for each, own in zip(documents, originals, strict=True) if not own]
        line = plain_line if are_plain(fields) else json_line
        for document, decision, labels, original in zip(
            documents, decisions, wanted, originals, strict=True
        ):
            names = [self._files[label] for label in labels]
            if not (names or self.options.selective):
                names = [split.status_file(decision.status)]
            for name in names:
                lines[name] += original or line(split.document_row(document))
        return {name: bytes(found) for name, found in lines.items()}


def _has_own_id(document: Document, id_column: str | None) -> bool:
    fields = document.fields or {}
    values = (fields[name] for name in _id_names(tuple(fields), id_column))
    return any(not isinstance(v, list | dict) and spelling(v) == document.id for v in values)


@lru_cache(1000)
def _id_names(header: tuple[str, ...], given: str | None) -> list[str]:
    keys = {column_key(given)} if given else ID[0] | ID[1]
    numbered = enumerate(header, 1)
    return [name for place, name in numbered if column_key(name) in keys or str(place) == given]
