"""What goes in and what comes out."""

import gc
import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import starmap
from types import MethodType
from typing import Any, Literal, NamedTuple

Status = Literal["filed", "review", "none", "unreadable"]
Source = Literal["correction", "rule", "model", "language_model"]
Span = tuple[int, int]
Share = tuple[str, float, tuple[Span, ...], str]
"""The fields of a `TermShare`."""


class TextColumns(NamedTuple):
    """The columns that make a text. A title that has no body is its one text too."""

    title: str | None
    texts: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.title, *self.texts))))


class KnownColumns(NamedTuple):
    """How earlier tables were read, the latest first, where the usual names would not tell."""

    texts: tuple[TextColumns, ...] = ()
    labels: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, value: Any) -> "KnownColumns":
        texts, labels = value or ((), ())
        return cls(tuple(TextColumns(title, tuple(own)) for title, own in texts), tuple(labels))

    @property
    def latest(self) -> tuple[str, ...]:
        return self.texts[0].names if self.texts else ()

    def before(self, older: "KnownColumns") -> "KnownColumns":
        texts, labels = (*self.texts, *older.texts), (*self.labels, *older.labels)
        return KnownColumns(tuple(dict.fromkeys(texts)), tuple(dict.fromkeys(labels)))

    def after(self, documents: Iterable["Document"]) -> "KnownColumns":
        """With what there is to remember of these documents' tables."""
        known = self
        for origin in dict.fromkeys(document.origin for document in documents):
            known = origin.remember.before(known) if origin else known
        return known


NO_COLUMNS = KnownColumns()


class Origin(NamedTuple):
    """The name of the file that a document was read from, and the columns that made it.

    In a sheet of results, `label` may be merely the last of its `rivals`, and the text is found
    `by_stamp`, unless the user named those columns. `label_columns` are all that the labels were
    read from; if they are `levels`, a label is a path.
    """

    file: str
    texts: tuple[str, ...] = ()
    title: str | None = None
    label: str | None = None
    id: str | None = None
    url: str | None = None
    rivals: tuple[str, ...] = ()
    by_stamp: bool = False
    label_columns: tuple[str, ...] = ()
    levels: bool = False
    named: bool = False  # if the user said which columns hold the text
    remember: KnownColumns = NO_COLUMNS


class Owner(NamedTuple):
    """Whose a model's results are: a file's name, and the marks of all the models that it held."""

    name: str = ""
    marks: frozenset[str] = frozenset()


@dataclass(slots=True)
class Document:
    """A text to learn from or to file.

    `labels=None` is unlabelled; `labels=()` is none of the categories. `fields` holds the user's
    own columns, and `error` says why no text could be read. Labels with a `weight` under 1 are a
    machine's: evidence that may be wrong, and counts so far. `read` sets the `origin`.
    """

    text: str
    id: str | None = None
    labels: tuple[str, ...] | None = None
    title: str | None = None
    url: str | None = None
    fields: Mapping[str, Any] | None = None
    error: str | None = None
    headings: tuple[str, ...] = ()
    weight: float | None = None
    origin: Origin | None = field(default=None, compare=False, repr=False)

    @property
    def content(self) -> str:
        """The text with its title in front, once. Offsets in a `Why` count in this string."""
        if self.title and not self.text.startswith(self.title):
            return f"{self.title}\n{self.text}"
        return self.text

    @property
    def key(self) -> bytes:
        """The document's identity: a hash of its content."""
        return key_of(self.content)


def key_of(content: str) -> bytes:
    return hashlib.sha256(content.encode("utf-8", "surrogatepass")).digest()[:16]


@dataclass(frozen=True, slots=True)
class TermShare:
    """What one term adds to the margin.

    `field` is `text`, `rule` (a hint's keywords), `title`, `headings`, `url`, `column` or
    `encoder`. The offsets of the last five are empty: they are evidence beside the text.
    """

    term: str
    share: float
    offsets: tuple[Span, ...] = ()
    field: str = "text"


@dataclass(frozen=True, slots=True)
class FiredRule:
    """A rule that a document satisfies, and where its keywords stand."""

    rule: str
    line: int
    offsets: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class Why:
    """The evidence for `category`: `bias` and the shares of all `terms` add up to `margin`.

    `terms` come largest share first. `neighbours` are the ids of the examples that decided, for
    methods that compare with examples. `phrases` are for a person: the strongest whole words and
    phrases, and last the share of all else, whose `field` is `rest`. They add up as `terms` do.
    """

    category: str | None = None
    margin: float = 0.0
    bias: float = 0.0
    terms: tuple[TermShare, ...] = ()
    rules: tuple[FiredRule, ...] = ()
    sentence: str | None = None
    neighbours: tuple[str, ...] = ()
    phrases: tuple[TermShare, ...] = ()


@dataclass(slots=True)
class Decision:
    """The answer for one document. `scores` come best first.

    With a tree of categories, `paths` lead from the top to each label, and `parent_scores` are
    the probabilities of the categories on the way.
    """

    id: str
    status: Status
    labels: list[str] = field(default_factory=list)
    confidence: float = 0.0
    calibrated: bool = False
    source: Source = "model"
    scores: dict[str, float] = field(default_factory=dict)
    why: Why | None = None
    error: str | None = None
    paths: list[list[str]] | None = None
    parent_scores: dict[str, float] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The decision as its JSON object; the fields that may be None appear only when set."""
        record: dict[str, Any] = {
            "id": self.id,
            "status": self.status,
            "labels": self.labels,
            "confidence": self.confidence,
            "calibrated": self.calibrated,
            "source": self.source,
            "scores": self.scores,
        }
        if self.paths is not None:
            record |= {"paths": self.paths, "parent_scores": self.parent_scores}
        if (why := self.why) is not None:
            record["why"] = _as_dict(why)
        if self.error is not None:
            record["error"] = self.error
        return record


class uncollected:
    """While many objects are made and none is freed, the collector would take most of the time."""

    def __enter__(self) -> None:
        self._was_on = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_on:
            gc.enable()


def _built_when_read(owner: type, name: str, finish: Callable[[Any], Any] | None = None) -> Any:
    """The field may be given a bound method, which is called for its value when that is first read.

    Gives the field's slot, where the method waits.
    """
    slot = getattr(owner, name)

    def get(record: object) -> Any:
        if type(value := slot.__get__(record)) is MethodType:
            slot.__set__(record, value := finish(value()) if finish else value())
        return value

    setattr(owner, name, property(get, slot.__set__))
    return slot


_built_when_read(Decision, "scores")
_built_when_read(Decision, "why")
_TERMS, _PHRASES = (
    _built_when_read(Why, name, lambda shares: tuple(starmap(TermShare, shares)))
    for name in ("terms", "phrases")
)


def _as_dict(why: Why) -> dict[str, Any]:
    """As `dataclasses.asdict`, which takes longer than finding the evidence does."""
    return {
        "category": why.category,
        "margin": why.margin,
        "bias": why.bias,
        "terms": _as_dicts(_TERMS.__get__(why)),
        "rules": tuple({"rule": r.rule, "line": r.line, "offsets": r.offsets} for r in why.rules),
        "sentence": why.sentence,
        "neighbours": why.neighbours,
        "phrases": _as_dicts(_PHRASES.__get__(why)),
    }


def _as_dicts(held: Any) -> tuple[dict[str, Any], ...]:
    own = held() if callable(held) else ((t.term, t.share, t.offsets, t.field) for t in held)
    return tuple([{"term": a, "share": b, "offsets": c, "field": d} for a, b, c, d in own])


@dataclass(frozen=True)
class Topic:
    """`size` estimates how many of the texts are on it, and `share` is that as a part of 1.

    `keywords` come best first, each fit for a rule; `samples` are typical texts.
    """

    keywords: tuple[str, ...]
    samples: tuple[Document, ...]
    size: int
    share: float
