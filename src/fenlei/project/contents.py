"""A project's knowledge as facts: what each kind holds, and edits that are not yet stored."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any, Self

from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.project.store import Transaction
from fenlei.records import Document
from fenlei.training.settings import Settings

# By a document's key:
EXAMPLE = "example"  # its `labels`, a list for each row, and its id, title, url and headings
AUDIT = "audit"  # the same, for a document that is never trained on
POOL = "pool"  # the same, without labels
CORRECTION = "correction"  # the change that taught an example which the model hasn't learned
RECHECK = "recheck"  # the new category that a document labelled none resembles
# With the empty key:
RULES = "rules"  # their text
SETTINGS = "settings"
PRECISION = "precision"  # the target
MODEL = "model"  # a `ModelRecord`
RENAMES = "renames"  # old and new name of each category renamed since training, in order
IGNORED = "ignored"  # the keywords of each topic not to show again

_KNOWLEDGE = (EXAMPLE, AUDIT, POOL, RULES, SETTINGS, PRECISION)
_OTHERS = (CORRECTION, RECHECK, MODEL, RENAMES, IGNORED)


def to_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


class Draft:
    """Facts as they stand in `project`, under `edits` that are not yet stored."""

    def __init__(self, project: Transaction) -> None:
        self._project = project
        self.texts: dict[bytes, str] = {}
        self.edits: dict[tuple[str, bytes], str | None] = {}

    def stored(self, kind: str, key: bytes) -> str | None:
        return self._project.fact(kind, key)

    def get(self, kind: str, key: bytes = b"", default: Any = None) -> Any:
        value = self.edits[kind, key] if (kind, key) in self.edits else self.stored(kind, key)
        return default if value is None else json.loads(value)

    def set(self, kind: str, key: bytes, value: object) -> None:
        """None removes the fact."""
        written = None if value is None else to_json(value)
        if written == self.stored(kind, key):
            self.edits.pop((kind, key), None)
        else:
            self.edits[kind, key] = written

    @property
    def rules(self) -> str:
        return str(self.get(RULES, default=""))

    @property
    def settings(self) -> Settings:
        return Settings(**self.get(SETTINGS, default={}))

    def set_rules(self, text: str) -> None:
        self.set(RULES, b"", text or None)

    def set_settings(self, settings: Settings) -> None:
        if self.get(SETTINGS) is None or settings != self.settings:  # format 1 has fewer fields
            self.set(SETTINGS, b"", asdict(settings))

    def add_examples(self, examples: Iterable[Document], taught_in: int | None = None) -> None:
        """Rows of one text must stand together. They supersede what was known of that text."""
        audited = 0
        for key, group in groupby(examples, lambda example: example.key):
            rows = list(group)
            self.label(EXAMPLE, rows)
            if self.get(AUDIT, key):
                audited += 1
                self.label(AUDIT, rows[:1])
                self.set(CORRECTION, key, self.get(CORRECTION, key, 0))
            if taught_in is not None:
                self.set(CORRECTION, key, taught_in)
        if audited:
            warn(Message("project.examples_in_audit", count=audited))

    def label(self, kind: str, rows: Sequence[Document]) -> None:
        key = self._add(kind, rows[0], {"labels": [row.labels for row in rows]})
        self.set(RECHECK, key, None)

    def add_pool(self, documents: Iterable[Document]) -> None:
        for document in documents:
            self._add(POOL, document, {})

    def store(self, project: Transaction, kind: str, summary: Message) -> bool:
        """Log the edits as one change, if there are any."""
        if self.edits:
            keys = sorted({key for _, key in self.edits} & self.texts.keys())
            project.add_texts((key, self.texts[key]) for key in keys)
            project.change(kind, summary, self.edits)
        return bool(self.edits)

    def _add(self, kind: str, document: Document, record: dict[str, Any]) -> bytes:
        key = document.key
        self.texts[key] = document.content
        details = {name: getattr(document, name) for name in ("id", "title", "url", "headings")}
        self.set(kind, key, record | {name: value for name, value in details.items() if value})
        return key


@dataclass
class Contents(Draft):
    """A draft over a copy of all the facts, so that it outlives its transaction."""

    original: dict[str, dict[bytes, str]]
    texts: dict[bytes, str]
    edits: dict[tuple[str, bytes], str | None] = field(default_factory=dict)

    @classmethod
    def read(cls, project: Transaction, texts_of: Iterable[str] = (EXAMPLE, AUDIT, POOL)) -> Self:
        texts = {key: text for kind in texts_of for key, text in project.texts(kind).items()}
        return cls({kind: project.facts(kind) for kind in _KNOWLEDGE + _OTHERS}, texts)

    def stored(self, kind: str, key: bytes) -> str | None:
        return self.original[kind].get(key)

    def facts(self, kind: str) -> dict[bytes, str]:
        edited = {key: value for (own, key), value in self.edits.items() if own == kind}
        return {
            k: value for k, value in (self.original[kind] | edited).items() if value is not None
        }

    def documents(self, kind: str, outside: str | None = None) -> list[Document]:
        """In the order of their keys, without those that have a fact of the kind `outside`."""
        left_out = self.facts(outside) if outside else {}
        return [
            document
            for key, value in sorted(self.facts(kind).items())
            if key not in left_out
            for document in as_documents(self.texts[key], json.loads(value))
        ]

    @property
    def examples(self) -> list[Document]:
        """Those to train on."""
        return self.documents(EXAMPLE, outside=AUDIT)

    @property
    def pool(self) -> list[Document]:
        """The part to train on."""
        return self.documents(POOL, outside=AUDIT)

    def digest(self) -> str:
        """Equal for equal knowledge, however it came about."""
        digest = hashlib.sha256()
        for kind in _KNOWLEDGE:
            for key, value in sorted(self.facts(kind).items()):
                digest.update(kind.encode() + key + value.encode())
        return digest.hexdigest()


def as_documents(text: str, record: Mapping[str, Any]) -> list[Document]:
    """A document for each row of a fact."""
    title, url, headings = record.get("title"), record.get("url"), tuple(record.get("headings", ()))
    rows = map(tuple, record["labels"]) if "labels" in record else [None]
    return [Document(text, record.get("id"), row, title, url, headings=headings) for row in rows]


def stored_documents(project: Transaction, kind: str, keys: Iterable[bytes]) -> list[Document]:
    """The first row of each of these facts."""
    draft = Draft(project)
    return [as_documents(project.text(key), draft.get(kind, key))[0] for key in keys]
