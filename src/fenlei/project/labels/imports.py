"""Labels and pool coming into a project in bulk. Imports merge with what it holds."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any, Literal, NamedTuple

from fenlei.errors import TrainingError
from fenlei.messages import Message, some
from fenlei.model.scorer import as_document
from fenlei.project.labels.categories import categories_in, tree_in
from fenlei.project.labels.columns import SEARCH, dumped_label, dumped_record, other_columns
from fenlei.project.labels.naming import Naming
from fenlei.project.labels.record import Labels, Record
from fenlei.project.results import Counts, How, Replacement, Stored
from fenlei.project.store.authors import author
from fenlei.project.store.category_ids import Rows, renamed_rows, sorted_rows
from fenlei.project.store.facts import COLUMNS, FIELDS, IMPORTS, LABELS, POOL, Draft
from fenlei.project.store.models import learned_up_to
from fenlei.project.store.wording import named_author, named_labels, quoted
from fenlei.readers.annotations import opinions
from fenlei.readers.columns import columns_read
from fenlei.readers.examples import InOnlyFolder, offered_labels, without_wrapping
from fenlei.readers.frames import examples_in
from fenlei.records import NO_COLUMNS, Document, KnownColumns
from fenlei.training.knowledge import (
    Example,
    checked_examples,
    distinct_examples,
    distinct_machine_labels,
    distinct_pool,
    is_multi_label,
    pool_texts,
    split_by_weight,
    split_unlabelled,
)
from fenlei.training.label_checks import mended
from fenlei.tree import SHOWN_JOINT, Tree

Purpose = Literal["add", "teach", "audit"]


class Row(NamedTuple):
    """A person's labels for a text. `file` is None if they were typed, and "" for a program's list.

    `sheet` tells one results sheet from another, and `follows` is the name under which this one was
    taught before. A `corrected` row is there because its author changed it.
    """

    document: Document
    file: str | None
    sheet: str = ""
    follows: str | None = None
    corrected: bool = False


@dataclass
class Delivery:
    """What one call brings, checked."""

    rows: list[Row] = field(default_factory=list)
    machine_labels: list[Document] = field(default_factory=list)
    pool: list[Document] = field(default_factory=list)
    pool_repeats: int = 0


def delivered(
    purpose: Purpose,
    examples: Iterable[Example],
    pool: Iterable[str | Document] = (),
    machine_labels: Iterable[Example] = (),
    known: KnownColumns = NO_COLUMNS,
) -> Delivery:
    examples, unlabelled = split_unlabelled(examples) if purpose == "add" else (examples, [])
    people, by_machine = split_by_weight(checked_examples(examples))
    known = known.after([*unlabelled, *people])
    machine_labels = examples_in(machine_labels, known=known)
    dumped = [each for each in people if dumped_label(each).get("origin") == "machine"]
    by_machine += checked_examples(machine_labels, True) + checked_examples(dumped, True)
    rows = [
        Row(each, each.origin.file if each.origin else "" if purpose == "add" else None)
        for each in people
        if dumped_label(each).get("origin") != "machine"
    ]
    texts = [_trimmed(each) for each in chain(unlabelled, pool_texts(pool, known))]
    usable = sum(bool(each.error is None and each.content.strip()) for each in texts)
    distinct = list(distinct_pool(texts).values())
    return Delivery(rows, by_machine, distinct, usable - len(distinct))


def _trimmed(given: str | Document) -> Document:
    """A large pool is not held with all of its cells."""
    document = as_document(given)
    return (
        replace(document, fields=other_columns(document, in_pool=True))
        if document.fields
        else document
    )


class Import:
    """Makes the edits in `draft`. `names` maps new categories to the ones meant.

    With a `correction`, the number of this change, examples answer at once. With `overwrite`, rows
    count as new though they were imported before.
    """

    def __init__(
        self,
        draft: Draft,
        purpose: Purpose = "add",
        *,
        names: Mapping[str, str] | None = None,
        correction: int | None = None,
        overwrite: bool = False,
    ) -> None:
        self._draft, self._purpose = draft, purpose
        self._former = {**draft.ids.former_names(), **(names or {})}
        self._correction, self._overwrite = correction, overwrite
        self._by, self._time, self._learned = author(), draft.time, learned_up_to(draft)
        self._naming: Naming
        self._tally: Counter[str] = Counter()
        self._replaced: list[Replacement] = []
        self._outdated: list[Document] = []
        self._notes: list[Message] = []
        self.stored: list[Document] = []  # the examples that it changed something for

    def take(self, delivery: Delivery, declared: Iterable[str] = ()) -> Stored:
        """The `declared` categories, like those that it has, are taken as they are written."""
        delivery = self._mended(self._unwrapped(delivery), declared)
        rows, draft = delivery.rows, self._draft
        if self._purpose != "add" and any(not row.document.content.strip() for row in rows):
            raise TrainingError(Message("project.empty_text"))
        machine = distinct_machine_labels(delivery.machine_labels)
        if machine and self._purpose == "audit":
            self._notes.append(Message("labels.machine_no_truth", count=len(machine)))
            machine = []
        texts: dict[bytes, list[Row]] = {}
        for row in rows:
            texts.setdefault(row.document.key, []).append(row)
        fresh = {key: self._fresh(key, own) for key, own in texts.items()}
        labelled = [*(row.document for row in rows), *machine]
        said = {id(row) for own in fresh.values() for row in own}
        naming = self._naming = Naming(
            draft,
            [*(row.document for row in rows if id(row) in said), *machine],
            self._former,
            typed={n for row in rows if row.file is None for n in row.document.labels or ()},
            expects_none=self._purpose != "add",
        )
        self._notes += naming.notes
        chosen = [naming(row.document) for own in fresh.values() for row in own]
        examples, machine = distinct_examples(chosen), list(map(naming, machine))
        is_multi_label([*examples, *machine], draft.settings.multi_label)
        for key, group in groupby(examples, lambda example: example.key):
            self._label(key, list(group), fresh[key][-1])
        for key, own in texts.items():
            self._note_import(key, own, bool(fresh[key]), record=bool(chosen))
        pool = self._take_pool(delivery)
        if pool.new and not labelled and (known := categories_in(draft)):
            self._notes += filter(None, [offered_labels(delivery.pool, known)])
        by_machine = self._take_machine_labels(machine, len(delivery.machine_labels))
        self._remember_columns([*delivery.pool, *labelled])
        files = [row.file for own in fresh.values() for row in own]
        files += [each.origin.file for each in [*machine, *delivery.pool] if each.origin]
        draft.files = list(dict.fromkeys(filter(None, files)))
        if chosen or machine:
            from_file = any(row.file for own in fresh.values() for row in own)
            draft.origin = "file" if from_file else "typed" if chosen else "machine"
        new, changed = self._tally["new"], self._tally["changed"]
        unchanged = len(texts) - new - changed - self._tally["examples"]
        counts = Counts(new, changed, unchanged, len(rows) - len(texts))
        held = (tuple(self._replaced), len(self._outdated), naming.findings.twins)
        stored = Stored(counts, pool, by_machine, *held, notes=tuple(self._all_notes()))
        used = {(each.key, naming.meant(n)) for each in labelled for n in each.labels or ()}
        found = Counter(name for _, name in used)
        ranked = dict(sorted(found.items(), key=lambda each: (-each[1], each[0])))
        files_read = {each.origin.file for each in labelled if each.origin}
        others = (
            each for each in delivery.pool if each.origin and each.origin.file not in files_read
        )
        read = (*columns_read(labelled), *columns_read(others, labelled=False))
        return replace(stored, categories=ranked, missing=tuple(naming.findings.missing), read=read)

    def _remember_columns(self, documents: Sequence[Document]) -> None:
        """A file of corrections doesn't change how the tables so far are read."""
        old, given = self._draft.known_columns, NO_COLUMNS.after(documents)
        if given != NO_COLUMNS:
            new = given.before(old) if self._purpose == "add" else old.before(given)
            self._draft.set(COLUMNS, b"", new)

    def _unwrapped(self, delivery: Delivery) -> Delivery:
        """An archive's only folder may be no category, and its files then join the pool."""
        rows = delivery.rows
        if self._purpose != "add" or not any(isinstance(r.document, InOnlyFolder) for r in rows):
            return delivery
        documents = without_wrapping([row.document for row in rows], categories_in(self._draft))
        kept = [row for row, each in zip(rows, documents, strict=True) if each.labels is not None]
        pool = distinct_pool([*delivery.pool, *(each for each in documents if each.labels is None)])
        return replace(delivery, rows=kept, pool=list(pool.values()))

    def _mended(self, delivery: Delivery, declared: Iterable[str]) -> Delivery:
        rows, given = (
            delivery.rows,
            [*(r.document for r in delivery.rows), *delivery.machine_labels],
        )
        if not any(each.origin for each in given):
            return delivery
        known = categories_in(self._draft).union(self._former, declared)
        documents, notes = mended(given, known, self._draft.settings.path_separator or "")
        self._notes += notes
        kept = [
            row._replace(document=own) for row, own in zip(rows, documents, strict=False) if own
        ]
        return replace(
            delivery, rows=kept, machine_labels=list(filter(None, documents[len(rows) :]))
        )

    def _fresh(self, key: bytes, rows: Sequence[Row]) -> list[Row]:
        """Those rows of a text that say something new."""
        earlier, fresh = self._draft.get(IMPORTS, key, []), {}
        for (file, sheet), own in _by_source(rows).items():
            said, names = _said(own), (own[0].follows, file)
            records = [each for each in earlier if each.get("sheet", "") == self._sheet(sheet)]
            # Against its own last import if there is one, so that a cell can be set back.
            mine = [r for n in names for r in records if (r["file"], r["by"]) == (n, self._by)]
            old = any(record["labels"] == said for record in mine[:1] or records)
            if file is None or self._overwrite or not old:
                fresh[file] = own
        return [row for own in fresh.values() for row in own]

    def _sheet(self, sheet: str) -> str:
        """A file given as the audit is not the same import as that file given as examples."""
        return "audit" if self._purpose == "audit" else sheet

    def _note_import(self, key: bytes, rows: Sequence[Row], fresh: bool, record: bool) -> None:
        draft, records = self._draft, self._draft.get(IMPORTS, key, [])
        sources = {source: own for source, own in _by_source(rows).items() if source[0] is not None}
        for (file, sheet), own in sources.items() if record else ():
            source = {"file": file, "by": self._by}
            source |= {"sheet": self._sheet(sheet)} if self._sheet(sheet) else {}
            others = [each for each in records if each | {"labels": 0} != source | {"labels": 0}]
            if (latest := source | {"labels": _said(own)}) not in records:
                records = [*others, latest]
        draft.set(IMPORTS, key, records or None)
        if fresh or not rows[-1].sheet:
            self._note_columns(key, other_columns(rows[-1].document), fresh or len(records) == 1)
        if not fresh:
            stands, tree = Labels.of(draft, key).stands, self._tree
            now_held = stands.labels if stands else []
            said = [rows for own in sources.values() for rows in _said(own)]
            said += [sorted(tree.deepest(map(tree.meant, row))) for row in said]
            said += [sorted(name.rpartition(SHOWN_JOINT)[2] for name in row) for row in said]
            if not any(row in now_held for row in [*said, *renamed_rows(said, self._former)]):
                self._outdated.append(rows[-1].document)

    @cached_property
    def _tree(self) -> Tree:
        return self._naming.tree if self._naming.tree.parents else tree_in(self._draft)

    def _note_columns(self, key: bytes, columns: Mapping[str, Any], fresh: bool) -> None:
        if columns:
            held = self._draft.get(FIELDS, key, {})
            self._draft.set(FIELDS, key, {**held, **columns} if fresh else {**columns, **held})

    def _label(self, key: bytes, examples: Sequence[Document], row: Row) -> None:
        draft, typed = self._draft, row.file is None
        held = new = Labels.of(draft, key)
        old, for_audit = held.stands, held.is_audit or self._purpose == "audit"
        if old and for_audit and not held.is_audit:
            self._tally["examples"] += 1
            return
        self._tally["audited"] += held.is_audit and self._purpose != "audit"
        labels = sorted_rows(each.labels or () for each in examples[: 1 if for_audit else None])
        differs, change = not old or old.labels != labels, None if for_audit else self._correction
        if differs or (old and typed and (old.by != self._by or held.is_disputed)):
            how: How = "corrected" if typed or row.corrected else "imported"
            how = "found" if SEARCH in (row.document.fields or {}) else how
            record = Record(labels, how, self._by, self._time, row.file or None, change=change)
            record = replace(record, **dumped_record(row.document))
            record = replace(record, how="audited") if for_audit else record
            new = held.with_people([*held.people, *self._by_annotators(record, row.document)])
            new = replace(new, document=draft.details(examples[0])) if differs else new
        if typed:
            new = new.amended(recheck=None)
        if change and not new.is_correction(self._learned):
            new = new.amended(change=change)
        if change and old and typed and new != held:
            new = new.amended(checked=True)
        if differs:
            self._tally["changed" if old else "new"] += 1
        lost = next((each for each in old.labels if each not in labels), None) if old else None
        if old and lost is not None and (not typed or old.by != self._by):
            self._replaced.append(Replacement(examples[0], tuple(lost), old.by))
        if new != held:
            new.write(draft, key)
            self.stored.append(examples[0])

    def _by_annotators(self, record: Record, document: Document) -> list[Record]:
        """An export's own authors. The others' answers are second ones, as in Review."""
        if not (answers := opinions(document)):
            return [record]
        others = []
        for answer in answers[1:]:
            labels = [sorted(self._naming(Document("", labels=answer.labels)).labels or ())]
            others.append(replace(record, labels=labels, by=answer.by, second=True))
        return [replace(record, by=answers[0].by), *others]

    def _take_pool(self, delivery: Delivery) -> Counts:
        draft, new = self._draft, 0
        for document in delivery.pool:
            key = document.key
            new += not (draft.stored(POOL, key) or "stands" in draft.get(LABELS, key, ()))
            draft.add_pool(document)
            self._note_columns(key, document.fields or {}, fresh=False)
        return Counts(new, 0, len(delivery.pool) - new, delivery.pool_repeats)

    def _take_machine_labels(self, documents: Sequence[Document], rows: int) -> Counts:
        """Their texts join the pool, so that people are asked about them too."""
        draft, new, changed = self._draft, 0, 0
        for document in documents:
            key, file = document.key, document.origin and document.origin.file
            held = Labels.of(draft, key)
            # As stored, since this change may have cleared it.
            old = Labels.read(json.loads(draft.stored(LABELS, key) or "{}"), draft.ids).machine
            said = sorted_rows([document.labels or ()])
            record = Record(said, "imported", self._by, self._time, file or None, document.weight)
            record = replace(record, **dumped_record(document))
            if old and (old.labels, old.weight) == (said, document.weight):
                record = old
            else:
                new, changed = new + (not old), changed + bool(old)
                draft.add_pool(document)
                self._note_columns(key, other_columns(document), fresh=False)
            details = held.document or draft.details(document)
            replace(held, machine=record, document=details).write(draft, key)
        repeated = rows - len(documents) if documents else 0
        return Counts(new, changed, len(documents) - new - changed, repeated)

    def _all_notes(self) -> Iterable[Message]:
        yield from self._notes
        if count := self._tally["audited"]:
            yield Message("project.examples_in_audit", count=count)
        if count := self._tally["examples"]:
            yield Message("project.audit_of_examples", count=count)
        yield from replaced_note(self._replaced)
        if outdated := self._outdated:
            yield Message("labels.outdated", count=len(outdated), text=quoted(outdated[0]))


def replaced_note(replaced: Sequence[Replacement]) -> Iterable[Message]:
    authors = Counter(each.by for each in replaced).most_common()
    whose = [Message("labels.count_by", count=n, by=named_author(by)) for by, n in authors]
    for first in replaced[:1]:
        yield Message(
            "labels.replaced",
            whose=some(whose),
            text=quoted(first.document),
            before=named_labels(first.before),
            after=named_labels(first.document.labels),
        )


def _by_source(rows: Iterable[Row]) -> dict[tuple[str | None, str], list[Row]]:
    sources: dict[tuple[str | None, str], list[Row]] = {}
    for row in rows:
        sources.setdefault((row.file, row.sheet), []).append(row)
    return sources


def _said(rows: Iterable[Row]) -> Rows:
    return sorted_rows(row.document.labels or () for row in rows)
