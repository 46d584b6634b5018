"""A project's documents: all of them as a copy, or some by their keys."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, field
from typing import Self

from fenlei.project.labels.record import Labels, as_document
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import (
    ESTIMATED,
    FALL_BACK,
    FIELDS,
    LABELS,
    POOL,
    PRECISION,
    RULES,
    SETTINGS,
    Draft,
)
from fenlei.project.store.models import learned_up_to
from fenlei.project.store.schema import AUDIT, EXAMPLE, to_json
from fenlei.records import Document
from fenlei.rules.parser import parse_rules
from fenlei.rules.syntax import column_tests

_KNOWLEDGE = (LABELS, POOL, RULES, SETTINGS, PRECISION, FALL_BACK, ESTIMATED)


@dataclass
class Contents(Draft):
    """A draft over a copy of all the facts, so that it outlives its transaction."""

    original: defaultdict[str, dict[bytes, str]]
    texts: dict[bytes, str]
    time: str
    edits: dict[tuple[str, bytes], str | None] = field(default_factory=dict)
    _read: dict[tuple[object, str], Labels] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        project: Transaction,
        texts_of: Iterable[str] = (LABELS, POOL),
        without: Collection[str] = (),
    ) -> Self:
        """The kinds `without` read as empty, which is quicker."""
        texts = {key: text for kind in texts_of for key, text in project.texts(kind).items()}
        kinds = (kind for kind in project.kinds() if kind not in without)
        facts = defaultdict(dict, {kind: project.facts(kind) for kind in kinds})
        return cls(facts, texts, project.time)

    def stored(self, kind: str, key: bytes) -> str | None:
        return self.original[kind].get(key)

    def facts(self, kind: str) -> dict[bytes, str]:
        edited = {key: value for (own, key), value in self.edits.items() if own == kind}
        return {k: fact for k, fact in (self.original[kind] | edited).items() if fact is not None}

    def labelled(self, kind: str = "") -> dict[bytes, Labels]:
        """By key, in order: all, or those with an example, an audit label or a machine label."""
        ids, facts = self.ids, sorted(self.facts(LABELS).items())
        for _, fact in facts:
            if (ids, fact) not in self._read:
                self._read[ids, fact] = Labels.read(json.loads(fact), ids)
        every = ((key, self._read[ids, fact]) for key, fact in facts)
        return {key: held for key, held in every if not kind or held.record(kind)}

    def label_names(self, kind: str) -> Set[str]:
        records = filter(None, (held.record(kind) for held in self.labelled().values()))
        return {label for record in records for row in record.labels for label in row}

    def unlabelled(self) -> Set[bytes]:
        """The keys of the pool's documents that no person has labelled."""
        return self.facts(POOL).keys() - {k for k, held in self.labelled().items() if held.stands}

    def corrections(self) -> Set[bytes]:
        learned = learned_up_to(self)
        return {key for key, held in self.labelled().items() if held.is_correction(learned)}

    def documents(self, kind: str) -> list[Document]:
        """In the order of their keys. A text in the audit is no other kind of document."""
        return [
            document
            for key, held in self.labelled().items()
            if (record := held.record(kind)) and held.is_audit == (kind == AUDIT)
            for document in held.documents(record, self.texts[key], self.get(FIELDS, key))
        ]

    @property
    def examples(self) -> list[Document]:
        return self.documents(EXAMPLE)

    @property
    def pool(self) -> list[Document]:
        """The part to train on."""
        keys = sorted(self.facts(POOL).keys() - self.labelled(AUDIT).keys())
        return [first_document(self, POOL, key, self.texts[key]) for key in keys]

    def digest(self) -> str:
        """Equal for equal knowledge, however it came about."""
        digest = hashlib.sha256()
        labels = {key: to_json(held.knowledge) for key, held in self.labelled().items()}
        for kind in knowledge_kinds(self):
            for key, value in sorted((labels if kind == LABELS else self.facts(kind)).items()):
                digest.update(kind.encode() + key + value.encode())
        return digest.hexdigest()


def knowledge_kinds(draft: Draft) -> tuple[str, ...]:
    """The kinds of fact that a training reads."""
    reads_columns = draft.settings.evidence_columns or column_tests(parse_rules(draft.rules))
    return (*_KNOWLEDGE, FIELDS) if reads_columns else _KNOWLEDGE


def first_document(draft: Draft, kind: str, key: bytes, text: str) -> Document:
    fields = draft.get(FIELDS, key)
    if kind != POOL and (record := (held := Labels.of(draft, key)).record(kind)):
        return held.documents(record, text, fields)[0]
    return as_document(text, draft.get(POOL, key), fields)


def stored_documents(project: Transaction, kind: str, keys: Iterable[bytes]) -> list[Document]:
    """Of the pool, or the first row of each example, audit label or machine label."""
    draft = Draft(project)
    return [first_document(draft, kind, key, project.text(key)) for key in keys]
