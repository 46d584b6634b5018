"""The label record, and the one fact that holds all the records of a text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from fenlei.project.results import How, Label
from fenlei.project.store.category_ids import CategoryIds, Rows
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import FIELDS, LABELS, Draft
from fenlei.project.store.schema import AUDIT, EXAMPLE, MACHINE
from fenlei.records import Document

_REMEMBERED = 20  # of one text; the log has them all


@dataclass(frozen=True)
class Draw:
    """How Review came to a text: with that `probability`, `among` so many unlabelled ones.

    The `pool` then held so many texts, and it held `joined` when this one came, which tells the
    draws that could have found it. The `guess` is that of a model of `learned` examples.
    """

    probability: float
    among: int
    pool: int
    joined: int
    shown: bool = False
    guess: list[str] | None = None
    learned: int = 0

    @classmethod
    def read(cls, stored: Mapping[str, Any], ids: CategoryIds) -> Self:
        guess = stored["guess"] and ids.named([stored["guess"]])[0]
        return cls(**{**stored, "guess": guess})

    def stored(self, ids: CategoryIds) -> dict[str, Any]:
        return vars(self) | {"guess": self.guess and list(map(ids.id, self.guess))}


@dataclass(frozen=True)
class Record:
    """One author's labels for a text, and `how` the text came up. Stored, categories are ids."""

    labels: Rows
    how: How
    by: str | None = None
    time: str | None = None
    file: str | None = None
    weight: float | None = None  # of a machine's
    change: int | None = None  # that taught it; it is a correction until a model has learned that
    client: str | None = None  # of an answer in Review, which its author may take back
    second: bool | None = None  # given without sight of the one before it
    swayed: bool | None = None  # a second answer whose author had seen the other after all
    checked: bool | None = None  # a person has looked at the text's label, and given this one
    unfiled: list[str] | None = None  # keys drawn with it for the audit; see `audit_sample`
    recheck: str | None = None  # a newer category that puts it in doubt
    draw: Draw | None = None  # if it was drawn at random, so that it measures as well as teaches

    @classmethod
    def read(cls, stored: Mapping[str, Any], ids: CategoryIds) -> Self:
        recheck = (own := stored.get("recheck")) and ids.name(own)
        draw = (drawn := stored.get("draw")) and Draw.read(drawn, ids)
        labels = ids.named(stored["labels"])
        return cls(**{**stored, "labels": labels, "recheck": recheck, "draw": draw})

    @property
    def origin(self) -> Literal["typed", "file", "split"] | None:
        if not (self.by or self.time):
            return None
        return "split" if self.how == "split" else "file" if self.file else "typed"

    def stored(self, ids: CategoryIds) -> dict[str, Any]:
        recheck = self.recheck and ids.id(self.recheck)
        own = vars(self) | {"labels": ids.identified(self.labels), "recheck": recheck}
        own["draw"] = self.draw and self.draw.stored(ids)
        return {name: value for name, value in own.items() if value is not None}


@dataclass(frozen=True)
class Labels:
    """A person's record `stands`, after those that it `replaced` and before any `seconds`.

    The `document` is the text's id, title, url and headings.
    """

    stands: Record | None = None
    replaced: tuple[Record, ...] = ()
    seconds: tuple[Record, ...] = ()
    machine: Record | None = None
    document: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, draft: Draft, key: bytes) -> Self:
        return cls.read(draft.get(LABELS, key, {}), draft.ids)

    @classmethod
    def read(cls, fact: Mapping[str, Any], ids: CategoryIds) -> Self:
        stands, machine = (
            Record.read(fact[name], ids) if name in fact else None for name in ("stands", "machine")
        )
        replaced, seconds = (
            tuple(Record.read(each, ids) for each in fact.get(name, ()))
            for name in ("replaced", "seconds")
        )
        return cls(stands, replaced, seconds, machine, fact.get("document", {}))

    def write(self, draft: Draft, key: bytes) -> None:
        ids = draft.ids
        fact = {
            "stands": self.stands and self.stands.stored(ids),
            "replaced": [each.stored(ids) for each in self.replaced],
            "seconds": [each.stored(ids) for each in self.seconds],
            "machine": self.machine and self.machine.stored(ids),
            "document": (self.stands or self.machine) and self.document,
        }
        draft.set(LABELS, key, {name: value for name, value in fact.items() if value} or None)

    @property
    def people(self) -> list[Record]:
        """Oldest first."""
        return [*self.replaced, self.stands, *self.seconds] if self.stands else []

    def with_people(self, people: list[Record]) -> Self:
        """The last that is no second answer stands."""
        if not people:
            return replace(self, stands=None, replaced=(), seconds=())
        place = max(place for place, each in enumerate(people) if not each.second)
        replaced = tuple(people[max(len(people) - _REMEMBERED, 0) : place])
        return replace(
            self, stands=people[place], replaced=replaced, seconds=(*people[place + 1 :],)
        )

    def amended(self, **changes: Any) -> Self:
        """With these changes to the record that stands."""
        return replace(self, stands=self.stands and replace(self.stands, **changes))

    @property
    def drawn(self) -> Record | None:
        """The answer to a random draw. A later label is the better truth, but no new draw."""
        return next((each for each in self.people if each.draw), None)

    @property
    def is_imported(self) -> bool:
        """Whether the text first came up in a lot, and not by a person's or a model's choice."""
        return any(each.how in ("imported", "unknown") for each in self.people[:1])

    @property
    def is_audit(self) -> bool:
        return self.stands is not None and self.stands.how == "audited"

    @property
    def is_picked(self) -> bool:
        """Whether a person chose the text, to correct or by a search: it is no fair sample."""
        return self.stands is not None and self.stands.how in ("corrected", "found")

    @property
    def is_checked(self) -> bool:
        return bool(self.stands and self.stands.checked)

    @property
    def is_disputed(self) -> bool:
        return any(self.stands and each.labels != self.stands.labels for each in self.seconds)

    def is_correction(self, learned: int) -> bool:
        """To a model that has `learned` all up to that change."""
        return not self.is_audit and ((self.stands and self.stands.change) or 0) > learned

    def record(self, kind: str) -> Record | None:
        """As an example, an audit label or a machine label."""
        if kind == MACHINE:
            return self.machine
        return self.stands if kind == (AUDIT if self.is_audit else EXAMPLE) else None

    @property
    def knowledge(self) -> object:
        """All that a training reads of it."""
        stands, machine = self.stands, self.machine
        said = (stands and stands.labels, machine and (machine.labels, machine.weight))
        origin = (self.is_imported, (drawn := self.drawn) and drawn.draw and vars(drawn.draw))
        return (*said, self.is_audit, self.document, *origin, self.is_picked)

    def documents(self, record: Record, text: str, fields: Any) -> list[Document]:
        """One for each of the record's rows."""
        whole = as_document(text, self.document, fields)
        return [replace(whole, labels=tuple(row), weight=record.weight) for row in record.labels]


def as_document(text: str, details: Mapping[str, Any], fields: Any) -> Document:
    title, url, headings = details.get("title"), details.get("url"), details.get("headings", ())
    return Document(text, details.get("id"), None, title, url, fields, None, tuple(headings))


def shown_labels(draft: Draft, key: bytes, text: str) -> Iterator[Label]:
    """People's labels of a text, oldest first, and then a machine's."""
    held, fields = Labels.of(draft, key), draft.get(FIELDS, key)
    for each in filter(None, [*held.people, held.machine]):
        by_machine = each is held.machine
        state: Any = "second" if any(each is own for own in held.seconds) else "replaced"
        state = "stands" if each is (held.stands or held.machine) else state
        origin: Any = "machine" if by_machine else each.origin
        about = (origin, each.file, state, held.is_audit and not by_machine, each.how)
        for row in held.documents(each, text, fields):
            yield Label(row, each.by, each.time, *about)


def read_labels(project: Transaction, change: int | None) -> Iterator[Label]:
    """Of every labelled text, or of those whose labels a change touched."""
    draft, touched = Draft(project), project.before(change or 0, change or 0)
    keys = project.keys(LABELS) if change is None else (k for own, k in touched if own == LABELS)
    for key in sorted(keys):
        yield from shown_labels(draft, key, project.text(key))
