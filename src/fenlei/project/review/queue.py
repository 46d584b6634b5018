"""The next document to label. Its cost doesn't grow with the pool."""

import threading
from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Literal

from fenlei.errors import StorageError
from fenlei.model import Model
from fenlei.project.current.model import Current, uncorrected
from fenlei.project.current.retraining import ModelKeeper
from fenlei.project.labels.audit_sample import is_always_labelled, is_fileable, unfiled_keys
from fenlei.project.labels.contents import stored_documents
from fenlei.project.labels.record import Draw, Labels, Record
from fenlei.project.results import ReviewItem
from fenlei.project.review.answers import document_of
from fenlei.project.review.disputes import disputed_label
from fenlei.project.review.draws import Draws
from fenlei.project.review.leases import Leases, note_seen, seen
from fenlei.project.store.authors import author
from fenlei.project.store.database import Follower, Transaction, transaction
from fenlei.project.store.facts import LABELS, OVERLAP, POOL, PRECISION, Draft
from fenlei.project.store.schema import AUDIT, RECHECK

Only = Literal["audit", "teach"] | None

_USUAL_AUDIT = 300
_REACH = 200  # how far from the lowest key that wants a label an audit answer counts as drawn
_STRIDE = 16  # keys read at once


@dataclass
class _AuditDraw:
    """How far the audit's draw has come under one model.

    The unlabelled documents below `start` are all passed over, and `listed` are those that an
    answer says so of. `unfiled` tells whether the model would not file a document.
    """

    stamp: object
    model: Model | None
    floor: float
    unfiled: dict[bytes, bool] = field(default_factory=dict)
    start: bytes = b""
    listed: set[bytes] = field(default_factory=set)
    changes: Follower = field(default_factory=Follower)


class Review:
    """Second answers and rechecks come first; then the audit and the draws take turns."""

    def __init__(self, keeper: ModelKeeper) -> None:
        self._keeper = keeper
        self._draws = Draws()
        self._draw, self._drawing = _AuditDraw(None, None, 0), threading.Lock()

    def lease_next(self, skip: Set[bytes], only: Only, client: str) -> ReviewItem | None:
        """The next document that no other reviewer holds. Choosing it takes no lock."""
        path = self._refreshed()
        while True:
            with transaction(path) as project:
                found = self._next(project, skip, only, Leases(project, client).of_others())
                if found is None:
                    return None
                key, (item, draw) = found[0], self._item(project, *found)
                state = project.fact(LABELS, key)
            try:
                with transaction(path, write=True) as project:
                    leases = Leases(project, client)
                    if key not in leases.of_others() and project.fact(LABELS, key) == state:
                        leases.take(key, draw)
                        if item.suggestion:
                            note_seen(project, "guess", [key])
                        return item
            except StorageError:
                return item  # where nothing can be stored, no answers can clash

    def again(self, key: bytes, taken: Record) -> ReviewItem:
        """A document whose answer was taken back."""
        with transaction(self._refreshed()) as project:
            return self._item(project, key, taken.how == "audited", taken.draw)[0]

    def _refreshed(self) -> Path:
        if self._keeper.is_outdated():
            self._keeper.refresh_for_review()
        return self._keeper.path

    def _next(
        self, project: Transaction, skip: Set[bytes], only: Only, leased: Set[bytes]
    ) -> tuple[bytes, bool, Draw | None] | None:
        """Its key, whether it is for the audit, and how it was drawn."""
        draft, turn, skip = Draft(project), len(skip) + project.head(), skip | leased
        shared = project.answered_once(draft.get(OVERLAP, default=0), not_by=author())
        swaying = set(seen(project, "guess"))
        for key in [*sorted(shared), *project.keys(RECHECK, len(skip) + 1)]:
            audited = Labels.of(draft, key).is_audit
            is_fair = not (audited and key in swaying)
            if key not in skip and is_fair and only != ("teach" if audited else "audit"):
                return key, audited, None
        current = self._keeper.within(project)
        order: list[str] = [only] if only else ["teach"]
        if only is None and draft.get(PRECISION):
            audits = turn % 2 == 0 and _wants_audit(project, current)
            order = ["audit", "teach"] if audits else ["teach", "audit"]
        for kind in order:
            if kind == "audit" and (audited_next := self._drawn(project, skip | swaying)):
                return audited_next, True, None
            if kind == "teach" and (drawn := self._draws.next(project, current, skip)):
                return drawn[0], False, drawn[1]
        return None

    def _item(
        self, project: Transaction, key: bytes, audit: bool, draw: Draw | None
    ) -> tuple[ReviewItem, Draw | None]:
        """The draw comes back with the guess."""
        stands, document = Labels.of(Draft(project), key).stands, document_of(project, key)
        if category := stands and stands.recheck:
            return ReviewItem(key.hex(), document, audit, recheck=None if audit else category), None
        if document.labels is not None:
            return ReviewItem(key.hex(), replace(document, labels=None), audit, second=True), None
        model = None if audit else self._keeper.model_within(project)
        guess = model.classify([document], why=True)[0] if model else None
        machine = disputed_label(project, model, key)
        item = ReviewItem(key.hex(), document, audit, guess, machine=machine)
        if draw is None:
            return item, None
        if guess and not draw.shown:
            item = replace(item, suggestion=None, machine=None, hidden=True)
        draw = replace(draw, guess=sorted(guess.labels) if guess else None)
        return replace(item, probability=draw.probability), draw

    def drawn_with(self, project: Transaction, key: bytes) -> list[str]:
        """For an audit answer: those passed over just before it, and itself if not fileable."""
        with self._drawing:
            draw = self._present_draw(project)
            if key in draw.listed or key not in project.unlabelled(POOL, _REACH, draw.start):
                return []
            earlier = project.unlabelled_below(POOL, key, _REACH)
            run = takewhile(lambda k: k not in draw.listed and _passes(project, draw, k), earlier)
            return [each.hex() for each in [*run, *[key] * _is_unfiled(project, draw, key)]]

    def _drawn(self, project: Transaction, skip: Set[bytes]) -> bytes | None:
        """The lowest key that wants a label; when none is left, those passed over get theirs."""
        with self._drawing:
            draw = self._present_draw(project)
            wanted = next(_wanting(project, draw, skip), None)
        passed = [] if wanted else project.unlabelled(POOL, len(skip) + 1)
        return wanted or next((key for key in passed if key not in skip), None)

    def _present_draw(self, project: Transaction) -> _AuditDraw:
        """Without a target the audit measures all answers alike, and nothing is passed over."""
        current = self._keeper.within(project) if project.fact(PRECISION) else None
        floor = (current.record.trust or {}).get("floor", 0) if current else 0
        if self._draw.stamp != (stamp := (current and current.record.key, floor)):
            self._draw = _AuditDraw(
                stamp, uncorrected(current.model, 0) if current else None, floor
            )
        draw = self._draw
        touched = draw.changes.touched(project, (POOL, LABELS))
        if touched is None or not draw.changes.saw_only_answers(project):
            draw.start, draw.listed = b"", set(unfiled_keys(project))
        else:
            draw.listed |= unfiled_keys(project, touched)
        draw.changes.see(project)
        draw.start = next(_wanting(project, draw, ()), draw.start)
        return draw


def held_by_others(path: Path, client: str) -> int:
    """How many unanswered documents other reviewers hold."""
    with transaction(path) as project:
        draft, keys = Draft(project), Leases(project, client).of_others()
        return sum(not Labels.of(draft, key).seconds for key in keys)


def _wanting(project: Transaction, draw: _AuditDraw, skip: Collection[bytes]) -> Iterator[bytes]:
    """The keys from the draw's start on that want a label."""
    start = draw.start
    while keys := project.unlabelled(POOL, len(skip) + _STRIDE, start):
        yield from (key for key in keys if key not in skip and not _passes(project, draw, key))
        start = keys[-1] + b"\0"


def _passes(project: Transaction, draw: _AuditDraw, key: bytes) -> bool:
    return not is_always_labelled(key) and _is_unfiled(project, draw, key)


def _is_unfiled(project: Transaction, draw: _AuditDraw, key: bytes) -> bool:
    if draw.model and key not in draw.unfiled:
        decision = draw.model.classify(stored_documents(project, POOL, [key]), top=1)[0]
        draw.unfiled[key] = not is_fileable(decision, draw.floor)
    return draw.unfiled.get(key, False)


def _wants_audit(project: Transaction, current: Current | None) -> bool:
    trust = current.record.trust if current else None
    met = trust and (trust["met"] or trust.get("estimated"))
    return not met or len(project.keys(AUDIT, _USUAL_AUDIT)) < _USUAL_AUDIT
