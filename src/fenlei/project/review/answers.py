"""Answers in Review: storing one beside a colleague's, settling a clash, and taking one back."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fenlei.errors import ConflictError, FenleiError
from fenlei.messages import Message
from fenlei.project.current.freshness import outdate_if_learned
from fenlei.project.labels.categories import new_categories
from fenlei.project.labels.contents import stored_documents
from fenlei.project.labels.imports import replaced_note
from fenlei.project.labels.naming import Naming
from fenlei.project.labels.record import Draw, Labels, Record
from fenlei.project.results import Counts, How, Replacement, Stored, Taught
from fenlei.project.review.leases import note_seen, seen
from fenlei.project.store.authors import author
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import LABELS, POOL, Draft
from fenlei.project.store.history import stored
from fenlei.project.store.models import learned_up_to
from fenlei.project.store.schema import AUDIT, EXAMPLE
from fenlei.project.store.wording import described, named_author, named_labels, quoted
from fenlei.records import Document
from fenlei.training.knowledge import checked_examples, is_multi_label

_UNCHANGED = Stored(Counts(unchanged=1))


def document_of(project: Transaction, key: bytes) -> Document:
    held = Labels.of(Draft(project), key)
    if not (held.stands or project.fact(POOL, key)):
        raise FenleiError(Message("project.no_document", key=key.hex()))
    kind = AUDIT if held.is_audit else EXAMPLE if held.stands else POOL
    return stored_documents(project, kind, [key])[0]


class Answer:
    """The present author's labels for one of the project's documents."""

    def __init__(self, project: Transaction, key: bytes, labels: Iterable[str]) -> None:
        self._project, self._key, self._draft = project, key, (draft := Draft(project))
        self._held, draft.origin = Labels.of(draft, key), "typed"
        given = checked_examples([replace(document_of(project, key), labels=tuple(labels))])
        typed, former = given[0].labels or (), draft.ids.former_names()
        self._naming = Naming(draft, given, former, typed=typed, in_review=True)
        self._example = self._naming(given[0])
        is_multi_label([self._example], draft.settings.multi_label)
        self._rows = [sorted(self._example.labels or ())]

    def give(self, client: str, unfiled: list[str] | None, draw: Draw | None) -> Taught:
        """A label that the reviewer can't have seen stays, and this answer is kept beside it.

        An answer for the audit has the keys that were drawn with it, as `unfiled`.
        """
        old, me, for_audit = self._held.stands, author(), unfiled is not None
        own = old and (
            (old.by, old.client) == (me, client) or (not client and old.by in (None, me))
        )
        if old and not (own or old.recheck):
            return self._beside(old, client)
        if old and for_audit and not self._held.is_audit:
            notes = (Message("project.audit_of_examples", count=1),)
            return Taught(0, 0, (), None, Stored(notes=notes))
        if for_audit and not old and self._key in seen(self._project, "guess"):
            taught = self._stand("drawn", client=client, draw=draw)
            said = (*taught.stored.notes, Message("project.guess_was_seen"))
            return replace(taught, stored=replace(taught.stored, notes=said))
        if for_audit:
            return self._stand("audited", client=client, unfiled=unfiled)
        return self._stand("drawn", client=client, draw=None if old else draw)

    def settle(self) -> Taught:
        """The text came up as it did for the label that stood. Another's settlement stays."""
        held, old = self._held, self._held.stands
        is_settled = held.replaced and held.replaced[-1].second and not held.is_disputed
        if old and is_settled and old.by != author():
            if old.labels == self._rows:
                return Taught(0, 0, (), None, _UNCHANGED)
            said = {"by": named_author(old.by), "labels": named_labels(old.labels[0])}
            raise ConflictError(Message("project.settled_already", **said))
        return self._stand(old.how if old else "corrected", checked=old and True)

    def _stand(self, how: How, **marks: Any) -> Taught:
        draft, held, old, example = self._draft, self._held, self._held.stands, self._example
        differs = old is None or old.labels != self._rows
        holds = held.is_audit or held.is_correction(learned_up_to(draft))
        if (
            old
            and holds
            and old.by == author()
            and not (differs or old.recheck or held.is_disputed)
        ):
            return Taught(0, 0, (), None, _UNCHANGED)
        held = held.with_people([*held.people, self._record(how, **marks)])
        replace(held, document=draft.details(example)).write(draft, self._key)
        if held.is_audit:
            kind, summary = "audit", Message("history.audited", what=described([example]))
        else:
            kind, summary = "teach", Message("history.taught", what=described([example]))
        lost = [row for row in old.labels if row not in self._rows] if old else []
        others = [Replacement(example, (*lost[0],), old.by)] if old and lost else []
        others = [each for each in others if each.by != author()]
        report = Stored(
            Counts(
                new=int(not old), changed=int(bool(old) and differs), unchanged=int(not differs)
            ),
            replaced=tuple(others),
            twins=self._naming.findings.twins,
            notes=(*self._naming.notes, *replaced_note(others)),
            categories=dict.fromkeys(self._rows[0], 1),
        )
        change = stored(draft, self._project, kind, summary)
        return Taught(1, 0, new_categories([example], draft), change, report)

    def _beside(self, first: Record, client: str) -> Taught:
        held, example = self._held, self._example
        own = [each for each in held.seconds if (each.by, each.client) == (author(), client)]
        if any(each.labels == self._rows for each in own):
            return Taught(0, 0, (), None, _UNCHANGED, held.is_disputed)
        swayed = self._key in seen(self._project, "answer") or None
        new = self._record("drawn", client=client, second=True, swayed=swayed)
        seconds = (*(each for each in held.seconds if each not in own), new)
        replace(held, seconds=seconds).write(self._draft, self._key)
        summary = Message("labels.second_answer", what=described([example]))
        change = stored(self._draft, self._project, "audit" if held.is_audit else "teach", summary)
        said = {"by": named_author(first.by), "labels": named_labels(first.labels[0])}
        clash = Message("labels.clash", text=quoted(example), **said)
        notes = (clash,) if self._rows != first.labels else ()
        for name in (author(), first.by) if notes else ():
            note_seen(self._project, "answer", [self._key], name)
        return Taught(1, 0, (), change, Stored(Counts(new=1), notes=notes), bool(notes))

    def _record(self, how: How, **marks: Any) -> Record:
        how, change = "audited" if self._held.is_audit else how, self._project.head() + 1
        return Record(self._rows, how, author(), self._project.time, change=change, **marks)


def retract(project: Transaction, key: bytes | None, client: str) -> tuple[bytes, Record]:
    """Take back this reviewer's last answer, or that on `key`, and nothing else.

    Gives its key, and the answer.
    """
    draft = Draft(project)
    if not (found := next(_own_answers(project, key, client), None)):
        raise ConflictError(Message("labels.no_answer", by=author()))
    key, place = found
    held, document = Labels.of(draft, key), document_of(project, key)
    taken = (people := held.people).pop(place)
    if not taken.second and people[place:] and people[place].second:
        draw = taken.draw and replace(taken.draw, guess=None)  # who knows what the other saw
        people[place] = replace(people[place], second=None, draw=draw)
    if not people:
        draft.add_pool(document)
    held.with_people(people).write(draft, key)
    outdate_if_learned(draft, project, key, taken.change or 0)
    what = described([replace(document, labels=tuple(taken.labels[0]))])
    draft.store(project, "retract", Message("labels.retracted", what=what))
    return key, taken


def _own_answers(
    project: Transaction, key: bytes | None, client: str
) -> Iterator[tuple[bytes, int]]:
    """Each one's text and its place among that text's records, latest first."""
    draft, me = Draft(project), author()
    changes = (e.number for e in project.in_force() if e.by == me and e.kind in ("teach", "audit"))
    texts = ((n, own) for n in changes for kind, own in project.before(n, n) if kind == LABELS)
    for change, text in [(None, key)] if key else texts:
        for place, each in reversed(list(enumerate(Labels.of(draft, text).people))):
            is_own = each.by == me and each.client is not None and client in ("", each.client)
            if is_own and change in (None, each.change):
                yield text, place
