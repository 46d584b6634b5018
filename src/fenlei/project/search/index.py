"""A project's documents in memory, by columns, so that a search reads nothing from the file."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np

from fenlei.arrays import Array, Flags
from fenlei.errors import FenleiError, unwarned
from fenlei.messages import Message
from fenlei.model import Model, classifying
from fenlei.model.model import batch_for, parts_of
from fenlei.project.current.model import Current, uncorrected
from fenlei.project.labels.record import Labels, as_document
from fenlei.project.store.database import Follower, Transaction
from fenlei.project.store.facts import FIELDS, LABELS, POOL, Draft
from fenlei.project.store.models import ModelRecord
from fenlei.records import Document, uncollected
from fenlei.rules.ruleset import RuleSet
from fenlei.rules.syntax import And, ColumnTest, Condition, Keyword, Not, Or, Rule
from fenlei.text.column_values import column_values, wanted_values
from fenlei.text.folding import Folding
from fenlei.text.terms import Batch

if TYPE_CHECKING:
    from fenlei.advice.likeness import Likeness

STATUSES = ("filed", "review", "none")
_KEPT = 8  # results of each kind
_Result = TypeVar("_Result")
Names = tuple[str, ...] | None


class Coded(NamedTuple):
    """A tuple of names for each row, as its place among the `distinct` ones."""

    codes: Array
    distinct: Sequence[Names]

    @classmethod
    def of(cls, values: Iterable[Names]) -> Self:
        places: dict[Names, int] = {}
        codes = [places.setdefault(value, len(places)) for value in values]
        return cls(np.array(codes, np.int32), list(places))

    def with_rows(self, values: Mapping[int, Names]) -> Self:
        places, codes = {value: n for n, value in enumerate(self.distinct)}, self.codes.copy()
        codes[list(values)] = [places.setdefault(value, len(places)) for value in values.values()]
        return self._replace(codes=codes, distinct=list(places))

    def where(self, test: Callable[[tuple[str, ...]], bool]) -> Flags:
        """False where a row has None."""
        passed = [value is not None and test(value) for value in self.distinct]
        return np.asarray(np.array(passed, bool)[self.codes])

    def counts(
        self, rows: Array, names: Callable[[Iterable[str]], Iterable[str]]
    ) -> dict[str, int]:
        """Largest first. An empty tuple counts under the empty name."""
        counted, sizes = Counter[str](), np.bincount(self.codes[rows], minlength=len(self.distinct))
        for value, size in zip(self.distinct, sizes.tolist(), strict=True):
            if size and value is not None:
                counted.update(dict.fromkeys(names(value) or [""], int(size)))
        return dict(sorted(counted.items(), key=lambda each: (-each[1], each[0])))


class Decided(NamedTuple):
    labels: Coded
    statuses: Array  # places in `STATUSES`
    confidences: Array


class Texts:
    """The documents without their labels. What is worked out from them is kept with them."""

    def __init__(self, documents: Mapping[bytes, Document]) -> None:
        # Not by key: the audit is drawn in that order, and must not be the first thing on show.
        order = {k: (len(d.id or ""), d.id or "", k[::-1]) for k, d in documents.items()}
        self.keys = sorted(documents, key=order.__getitem__)
        self.rows = {key: row for row, key in enumerate(self.keys)}
        self.documents = [documents[key] for key in self.keys]
        self.contents = [document.content for document in self.documents]
        self._kept: defaultdict[str, dict[Hashable, Any]] = defaultdict(dict)
        self._lock = threading.RLock()

    def kept(
        self, kind: str, stamp: Hashable, make: Callable[[], _Result], most: int = _KEPT
    ) -> _Result:
        with self._lock:
            held = self._kept[kind]
            result: _Result = held.pop(stamp) if stamp in held else make()
            self._kept[kind] = dict([*held.items(), (stamp, result)][-most:])
            return result

    def holding(self, condition: Condition) -> Flags:
        """By a rule's matching; but unlike a rule, it may hold where no keyword does."""
        return self.kept("condition", condition, lambda: self._holding(condition))

    def _holding(self, whole: Condition) -> Flags:
        rules = compiled(whole)
        hits = rules.scan(Batch(self.contents))[0] if rules.keywords.folded else np.zeros((0, 3))

        def holds(condition: Condition) -> Flags:
            match condition:
                case Keyword(ColumnTest() as test):
                    return self._passing(test)
                case Keyword(text):
                    number = rules.spellings.index(Folding.default().fold(text))
                    present = np.zeros(len(self.keys), bool)
                    present[hits[hits[:, 1] == number, 0]] = True
                    return present
                case Not(operand):
                    return ~holds(operand)
                case And(operands) | Or(operands):
                    join = np.logical_and if isinstance(condition, And) else np.logical_or
                    return reduce(join, map(holds, operands))

        return holds(whole)

    def _passing(self, test: ColumnTest) -> Flags:
        wanted = set(wanted_values(test.column, test.value, Folding.default()))
        return self.column(test.column).where(lambda cell: bool(wanted) and wanted.issubset(cell))

    def column(self, name: str) -> Coded:
        """Its folded values."""
        found = self.kept("column", name, lambda: self._column(name))
        if found.distinct == [None]:
            raise FenleiError(Message("search.no_column", column=name))
        return found

    def _column(self, name: str) -> Coded:
        """Of the rows that have the same cell, one is read."""
        firsts: dict[object, int] = {}
        cells = (document.fields and document.fields.get(name) for document in self.documents)
        rows = [
            firsts.setdefault(cell, row) if type(cell) in (str, int) else row
            for row, cell in enumerate(cells)
        ]
        read, places = np.unique(rows, return_inverse=True)
        documents = [self.documents[row] for row in read.tolist()]
        found = Coded.of(column_values(documents, name, Folding.default()))
        return found._replace(codes=found.codes[places])

    def decided(self, current: Current, names: Hashable) -> Decided:
        """As the model classifies them. An answer of a person's costs no new pass of the model."""
        model, record = current.model, current.record
        stamp = (record.key, record.review_below, current.basis, names)
        with unwarned():
            plain = self.kept("decisions", stamp, lambda: self._decided(uncorrected(model)), 1)
        parts = parts_of(model)
        if not (corrections := parts.corrections):
            return plain

        def corrected() -> Decided:
            answers = corrections.answers(self.contents, parts.folding)
            statuses, confidences = plain.statuses.copy(), plain.confidences.copy()
            statuses[list(answers)] = [
                STATUSES.index("filed" if own else "none") for own in answers.values()
            ]
            confidences[list(answers)] = 1
            return Decided(plain.labels.with_rows(answers), statuses, confidences)

        return self.kept("corrected", (stamp, corrections), corrected, 1)

    def _decided(self, model: Model) -> Decided:
        sets: dict[Names, int] = {}
        size = len(self.keys)
        codes, statuses, confidences = np.empty(size, "i4"), np.empty(size, "i1"), np.empty(size)
        places = np.array(list(map(STATUSES.index, classifying.STATUSES)))
        batch = batch_for(model, self.documents)
        for rows, own in classifying.decide(parts_of(model), batch, 1, False):
            distinct, picks = own.label_sets()
            codes[rows] = np.array([sets.setdefault(each, len(sets)) for each in distinct])[picks]
            statuses[rows] = places[own.ranking.statuses]
            confidences[rows] = own.ranking.confidences / classifying.ONE
            for place, decision in own.decisions_apart().items():
                row = rows.start + place
                confidences[row] = decision.confidence
                codes[row] = sets.setdefault(tuple(decision.labels), len(sets))
                statuses[row] = STATUSES.index(decision.status)
        return Decided(Coded(codes, list(sets)), statuses, confidences)

    def likeness(self, draft: Draft) -> "Likeness":
        from fenlei.advice.likeness import Likeness
        from fenlei.project.current.knowledge import vectors_for

        record = ModelRecord.read(draft)
        stamp = (draft.settings.vectors, record and record.facts.get("vectors", ""))
        return self.kept(
            "likeness",
            stamp,
            lambda: Likeness(self.contents, vectors_for(draft, lambda: self.contents)),
            1,
        )


def compiled(condition: Condition) -> RuleSet:
    return RuleSet.compile([Rule(condition, (), False, 1, "")], (), Folding.default())


@dataclass(frozen=True)
class Shelf:
    """The `texts` as one change left them: each row's `labels` that stand, and who gave any."""

    texts: Texts
    labels: Coded
    people: Coded
    machines: Coded
    audited: Flags
    changes: Array  # that taught each label; 0 for an import
    authors: Mapping[int, str | None]  # of the labels that stand

    @classmethod
    def unlabelled(cls, texts: Texts) -> Self:
        size = len(texts.keys)
        nothing = Coded(np.zeros(size, np.int32), [None])
        return cls(texts, nothing, nothing, nothing, np.zeros(size, bool), np.zeros(size, int), {})

    def with_labels(self, labels: Mapping[bytes, Labels]) -> Self:
        rows = {self.texts.rows[key]: held for key, held in labels.items()}
        audited, changes = self.audited.copy(), self.changes.copy()
        audited[list(rows)] = [held.is_audit for held in rows.values()]
        changes[list(rows)] = [(held.stands and held.stands.change) or 0 for held in rows.values()]
        given: dict[int, Names] = dict.fromkeys(rows)
        people, machines, authors = dict(given), dict(given), dict(self.authors)
        for row, held in rows.items():
            authors[row] = held.stands.by if held.stands else None
            people[row] = tuple({each.by or "": 0 for each in held.people})
            if held.stands:
                given[row] = tuple(held.stands.labels[0])
            if held.machine:
                machines[row] = (held.machine.by or "",)
        return replace(
            self,
            labels=self.labels.with_rows(given),
            people=self.people.with_rows(people),
            machines=self.machines.with_rows(machines),
            audited=audited,
            changes=changes,
            authors=authors,
        )


class Index:
    """Follows the file. Labels cost only their own rows; other documents cost all that is kept."""

    def __init__(self) -> None:
        self._lock, self._changes = threading.Lock(), Follower()
        self._shelf = Shelf.unlabelled(Texts({}))
        self._names: object = None

    def within(self, project: Transaction) -> Shelf:
        with self._lock:
            if not self._changes.has_seen(project):
                with uncollected():
                    self._shelf, self._names = self._read(project), Draft(project).ids.names
                self._changes.see(project)
            return self._shelf

    def _read(self, project: Transaction) -> Shelf:
        draft, shelf, texts = Draft(project), self._shelf, self._shelf.texts
        touched = self._changes.touched(project, (POOL, FIELDS, LABELS))
        if touched is None or len(touched) > max(len(texts.keys) // 10, 1000):
            texts = Texts(_documents(project, None))
        else:
            now = _documents(project, touched)
            old = {key: texts.documents[texts.rows[key]] for key in touched if key in texts.rows}
            if now != old:
                kept = zip(texts.keys, texts.documents, strict=True)
                texts = Texts({key: each for key, each in kept if key not in touched} | now)
            elif self._names == draft.ids.names:
                return shelf.with_labels({key: Labels.of(draft, key) for key in now})
        facts = _parsed(project.facts(LABELS)).items()
        return Shelf.unlabelled(texts).with_labels({k: Labels.read(v, draft.ids) for k, v in facts})


def _documents(project: Transaction, keys: Collection[bytes] | None) -> dict[bytes, Document]:
    """Those that the project holds, of these or of all."""

    def facts(kind: str) -> dict[bytes, Any]:
        if keys is None:
            return _parsed(project.facts(kind))
        return _parsed({key: fact for key in keys if (fact := project.fact(kind, key))})

    details = {key: fact.get("document", {}) for key, fact in facts(LABELS).items()} | facts(POOL)
    fields, texts = facts(FIELDS), project.texts(POOL) if keys is None else {}
    return {
        key: as_document(texts.get(key) or project.text(key), own, fields.get(key))
        for key, own in details.items()
    }


def _parsed(facts: Mapping[bytes, str]) -> dict[bytes, Any]:
    return dict(zip(facts, json.loads(f"[{','.join(facts.values())}]"), strict=True))
