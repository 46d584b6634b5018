"""The next document to label. Its cost doesn't grow with the pool."""

from collections.abc import Collection, Set
from dataclasses import replace
from pathlib import Path
from typing import Literal

from fenlei.errors import StorageError
from fenlei.model import Model
from fenlei.project.answering import Answering, ModelRecord
from fenlei.project.answers import document_of
from fenlei.project.authors import author
from fenlei.project.contents import (
    AUDIT,
    CORRECTION,
    EXAMPLE,
    GIVEN,
    POOL,
    PRECISION,
    RECHECK,
    SHARED,
    Draft,
    stored_documents,
    to_json,
)
from fenlei.project.leases import Leases
from fenlei.project.results import ReviewItem
from fenlei.project.store import Transaction, transaction

Only = Literal["audit", "teach"] | None

_LABELLED = (EXAMPLE, AUDIT)
SAMPLE, _QUEUE = 1500, 100
_USUAL_AUDIT = 300
# A key is a hash, so the order of keys is a random one. The audit goes up from the lowest; hard
# documents are picked from above this key, lest the audit be left with the easy ones.
_AUDIT_REACH = b"\x55"


class Review:
    """Keeps a queue of the documents most worth labelling, for as long as the model stands."""

    def __init__(self, answering: Answering) -> None:
        self._answering = answering
        self._queue: tuple[object, list[bytes]] = (None, [])

    def lease_next(
        self, path: Path, skip: Set[bytes], only: Only, client: str
    ) -> ReviewItem | None:
        """The next document that no other reviewer holds. Choosing it takes no lock."""
        while True:
            with transaction(path) as project:
                item = self.next(project, skip, only, Leases(project, client).of_others())
                state = item and _state(project, bytes.fromhex(item.key))
            if item is None:
                return None
            key = bytes.fromhex(item.key)
            try:
                with transaction(path, write=True, keep_format=True) as project:
                    leases = Leases(project, client)
                    if key not in leases.of_others() and _state(project, key) == state:
                        leases.take(key)
                        return item
            except StorageError:
                return item  # where nothing can be stored, no answers can clash

    def next(
        self, project: Transaction, skip: Set[bytes], only: Only, leased: Set[bytes] = frozenset()
    ) -> ReviewItem | None:
        draft, turn, skip = Draft(project), len(skip), skip | leased
        for key in project.keys_without(SHARED, to_json(author())):
            audited = draft.get(AUDIT, key) is not None
            if key not in skip and only != ("teach" if audited else "audit"):
                return self.item(project, key, audited)
        for key in project.keys(RECHECK, len(skip) + 1):
            audited = draft.get(AUDIT, key) is not None
            if key not in skip and only != ("teach" if audited else "audit"):
                return self.item(project, key, audited)
        turn += project.count(AUDIT) + project.count(CORRECTION)
        order: list[str] = [only] if only else ["teach"]
        if only is None and draft.get(PRECISION):
            order = ["audit", "teach"] if turn % 2 and _wants_audit(project) else ["teach", "audit"]
        for kind in order:
            if kind == "audit":
                keys = project.keys(POOL, len(skip) + 1, lacking=_LABELLED)
                found = next((key for key in keys if key not in skip), None)
            else:
                found = self._closest_call(project, self._answering.within(project), skip)
            if found:
                return self.item(project, found, kind == "audit")
        return None

    def item(self, project: Transaction, key: bytes, audit: bool) -> ReviewItem:
        draft, document = Draft(project), document_of(project, key)
        if category := draft.get(RECHECK, key):
            return ReviewItem(key.hex(), document, audit, recheck=None if audit else category)
        if document.labels is not None:
            return ReviewItem(key.hex(), replace(document, labels=None), audit, second=True)
        model = None if audit else self._answering.within(project)
        guess = model.classify([document], why=True)[0] if model else None
        return ReviewItem(key.hex(), document, audit, guess)

    def _closest_call(
        self, project: Transaction, model: Model | None, skip: Collection[bytes]
    ) -> bytes | None:
        draft = Draft(project)
        record = ModelRecord.read(draft)
        stamp = (record and record.key, draft.get(PRECISION))
        for key in self._queue[1] if self._queue[0] == stamp else ():
            labelled = any(project.fact(kind, key) for kind in _LABELLED)
            if key not in skip and not labelled and project.fact(POOL, key):
                return key
        # Each model draws its sample from another stretch of the keys.
        lowest = _AUDIT_REACH if draft.get(PRECISION) else b""
        starts = (max(bytes.fromhex(record.key) if record else b"", lowest), lowest)
        keys = (k for s in starts for k in project.keys(POOL, SAMPLE + len(skip), s, _LABELLED))
        queue = [key for key in dict.fromkeys(keys) if key not in skip][:SAMPLE]
        if model and queue:
            from fenlei.advice.picking import labelling_order

            picks = labelling_order(model, stored_documents(project, POOL, queue), _QUEUE)
            queue = [queue[pick.place] for pick in picks]
        self._queue = (stamp, queue[:_QUEUE])
        return queue[0] if queue else None


def _state(project: Transaction, key: bytes) -> list[str | None]:
    return [project.fact(kind, key) for kind in (*_LABELLED, GIVEN, RECHECK)]


def _wants_audit(project: Transaction) -> bool:
    record = ModelRecord.read(Draft(project))
    met = record and record.trust and record.trust["met"]
    return not met or project.count(AUDIT) < _USUAL_AUDIT
