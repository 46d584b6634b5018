"""The next document to label. Its cost doesn't grow with the pool."""

import json
from collections.abc import Collection, Set
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from fenlei.errors import StorageError
from fenlei.model import Model
from fenlei.project.answering import Answering, ModelRecord, uncorrected
from fenlei.project.answers import document_of
from fenlei.project.audit_sample import is_always_labelled, is_fileable, unfiled_keys
from fenlei.project.authors import author
from fenlei.project.contents import (
    AUDIT,
    CORRECTION,
    EXAMPLE,
    GIVEN,
    MODEL,
    POOL,
    PRECISION,
    RECHECK,
    SHARED,
    Draft,
    stored_documents,
    to_json,
)
from fenlei.project.disputes import disputed_keys, disputed_label, lowest_taught
from fenlei.project.leases import Leases
from fenlei.project.results import ReviewItem
from fenlei.project.store import Transaction, transaction

Only = Literal["audit", "teach"] | None

_LABELLED = (EXAMPLE, AUDIT)
SAMPLE, _QUEUE = 1500, 100
_USUAL_AUDIT = 300
_REACH = 200  # keys read at once


class _Unfiled(NamedTuple):
    """Which documents one model would not file, as far as it has been asked."""

    stamp: str
    model: Model
    floor: float
    verdicts: dict[bytes, bool]


class Review:
    """Keeps a queue of the documents most worth labelling, for as long as the model stands."""

    def __init__(self, answering: Answering) -> None:
        self._answering = answering
        self._queue: tuple[object, list[bytes]] = (None, [])
        self._unfiled: _Unfiled | None = None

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
                found = self._drawn(project, skip)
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
        machine = disputed_label(project, model, key)
        return ReviewItem(key.hex(), document, audit, guess, machine=machine)

    def drawn_with(self, project: Transaction, key: bytes) -> list[str]:
        """For an audit answer: those passed over just before it, and itself if not fileable."""
        known = unfiled_keys(project)
        keys = project.keys(POOL, len(known) + _REACH, lacking=_LABELLED)
        if key not in keys or key in known:
            return []
        earlier = keys[: keys.index(key)][::-1]
        run = list(takewhile(lambda k: k not in known and self._passes(project, k), earlier))
        return [each.hex() for each in run + [key] * self._is_unfiled(project, key)]

    def _drawn(self, project: Transaction, skip: Set[bytes]) -> bytes | None:
        """The lowest key that wants a label; when none is left, those passed over get theirs."""
        passed, start = None, b""
        while keys := project.keys(POOL, _REACH, start, _LABELLED):
            for key in (key for key in keys if key not in skip):
                if not self._passes(project, key):
                    return key
                passed = passed or key
            start = keys[-1] + b"\0"
        return passed

    def _passes(self, project: Transaction, key: bytes) -> bool:
        return not is_always_labelled(key) and self._is_unfiled(project, key)

    def _is_unfiled(self, project: Transaction, key: bytes) -> bool:
        """Without a target the audit measures all answers alike, and nothing is passed over."""
        stamp, judged = project.fact(MODEL), self._unfiled
        if not (stamp and project.fact(PRECISION)):
            return False
        if judged is None or judged.stamp != stamp:
            model, trust = self._answering.within(project), json.loads(stamp)["trust"] or {}
            assert model
            judged = self._unfiled = _Unfiled(
                stamp, uncorrected(model, 0), trust.get("floor", 0), {}
            )
        if key not in judged.verdicts:
            decision = judged.model.classify(stored_documents(project, POOL, [key]), top=1)[0]
            judged.verdicts[key] = not is_fileable(decision, judged.floor)
        return judged.verdicts[key]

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
        lowest = lowest_taught(draft)
        starts = (max(bytes.fromhex(record.key) if record else b"", lowest), lowest)
        keys = (k for s in starts for k in project.keys(POOL, SAMPLE + len(skip), s, _LABELLED))
        queue = [key for key in dict.fromkeys(keys) if key not in skip][:SAMPLE]
        if model and queue:
            from fenlei.advice.picking import labelling_order

            picks = labelling_order(model, stored_documents(project, POOL, queue), _QUEUE)
            disputed = [key for key in disputed_keys(project, model) if key not in skip]
            queue = disputed + [queue[pick.place] for pick in picks]
        self._queue = (stamp, queue[:_QUEUE])
        return queue[0] if queue else None


def _state(project: Transaction, key: bytes) -> list[str | None]:
    return [project.fact(kind, key) for kind in (*_LABELLED, GIVEN, RECHECK)]


def _wants_audit(project: Transaction) -> bool:
    record = ModelRecord.read(Draft(project))
    met = record and record.trust and (record.trust["met"] or record.trust.get("estimated"))
    return not met or project.count(AUDIT) < _USUAL_AUDIT
