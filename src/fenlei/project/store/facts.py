"""What each kind of fact holds, and edits that are not yet stored."""

import json
from collections.abc import Sequence, Set
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from fenlei.messages import Message
from fenlei.project.store.category_ids import CategoryIds
from fenlei.project.store.database import Transaction
from fenlei.project.store.schema import to_json
from fenlei.records import Document, KnownColumns
from fenlei.training.settings import NEW_SETTINGS, Settings

# By a text's key:
LABELS = "labels"  # its label records; see `labels/record.py`
POOL = "pool"  # its id, title, url and headings
IMPORTS = "imports"  # what each file's rows said of it when they were last imported
FIELDS = "fields"  # its row's other columns
# By a date, as text:
DAY = "day"  # what that day's documents were like: a `Day`
# With the empty key:
CATEGORIES = "categories"  # the `names` of `CategoryIds`, as pairs
OVERLAP = "overlap"  # the share of Review's documents that go to two people
RULES = "rules"  # their text
SETTINGS = "settings"
INSTRUCTIONS = "instructions"  # what the user adds to a language model's prompt
PRECISION = "precision"  # the target
ESTIMATED = "estimated"  # true if the cut for the target is estimated, and not shown
FALL_BACK = "fall back"  # true if the target may be met with categories above the leaves
MODEL = "model"  # a `ModelRecord`
OUTDATED = "outdated"  # the latest change since training that says it outdates the model
COLUMNS = "columns"  # the `KnownColumns` of the tables that it was given
IGNORED = "ignored"  # the keywords of each topic not to show again
MARKS = "marks"  # of the models of the project that this one was restored from


class Draft:
    """Facts as they stand in `project`, under `edits` that are not yet stored."""

    origin: str | None = None  # of the labels among the edits, for the log
    files: Sequence[str] = ()
    _ids: CategoryIds | None = None

    def __init__(self, project: Transaction) -> None:
        self._project, self.time = project, project.time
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
    def ids(self) -> CategoryIds:
        self._ids = self._ids or _category_ids(self.stored(CATEGORIES, b"") or "[]")
        return self._ids

    def rename(self, names: dict[str, str]) -> None:
        self._ids = self.ids.renamed(names)
        self.set(CATEGORIES, b"", list(self._ids.names.items()) or None)

    def label_names(self, kind: str) -> Set[str]:
        """The categories in the stored examples, audit labels or machine labels."""
        facts = map(json.loads, self._project.label_rows(kind))
        return {self.ids.name(own) for rows in facts for row in rows for own in row}

    @property
    def rules(self) -> str:
        return str(self.get(RULES, default=""))

    @property
    def settings(self) -> Settings:
        return Settings(**stored) if (stored := self.get(SETTINGS)) else NEW_SETTINGS

    @property
    def known_columns(self) -> KnownColumns:
        return KnownColumns.from_json(self.get(COLUMNS))

    def set_rules(self, text: str) -> None:
        self.set(RULES, b"", text or None)

    def set_settings(self, settings: Settings) -> None:
        if self.get(SETTINGS) is None or settings != self.settings:  # format 1 has fewer fields
            self.set(SETTINGS, b"", asdict(settings))

    def add_pool(self, document: Document) -> None:
        key, details = document.key, self.details(document)
        if held := self.get(POOL, key):  # a row's number may have shifted
            details["id"] = held.get("id")
        self.set(POOL, key, {name: value for name, value in details.items() if value})

    def details(self, document: Document) -> dict[str, Any]:
        """What a fact keeps of a document. Its text is stored with the edits."""
        self.texts[document.key] = document.content
        names = ("id", "title", "url", "headings")
        return {name: value for name in names if (value := getattr(document, name))}

    def store(self, project: Transaction, kind: str, summary: Message) -> bool:
        """Log the edits as one change, if there are any."""
        if self.edits:
            keys = sorted({key for _, key in self.edits} & self.texts.keys())
            project.add_texts((key, self.texts[key]) for key in keys)
            project.change(kind, summary, self.edits, None, self.origin, self.files)
        return bool(self.edits)


@lru_cache(4)
def _category_ids(fact: str) -> CategoryIds:
    return CategoryIds(json.loads(fact))
