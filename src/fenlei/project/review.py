"""The next document to label. Its cost doesn't grow with the pool."""

from collections.abc import Collection
from typing import Literal

from fenlei.model import Model
from fenlei.project.answering import Answering, ModelRecord
from fenlei.project.contents import (
    AUDIT,
    CORRECTION,
    EXAMPLE,
    POOL,
    PRECISION,
    RECHECK,
    Draft,
    stored_documents,
)
from fenlei.project.results import ReviewItem
from fenlei.project.store import Transaction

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

    def next(
        self, project: Transaction, skip: Collection[bytes], only: Literal["audit", "teach"] | None
    ) -> ReviewItem | None:
        draft = Draft(project)
        model = self._answering.within(project)
        for key in project.keys(RECHECK, len(skip) + 1):
            audited = draft.get(AUDIT, key) is not None
            if key not in skip and only != ("teach" if audited else "audit"):
                document = stored_documents(project, AUDIT if audited else EXAMPLE, [key])[0]
                category = None if audited else draft.get(RECHECK, key)
                return ReviewItem(key.hex(), document, audited, None, category)
        turn = project.count(AUDIT) + project.count(CORRECTION) + len(skip)
        order: list[str] = [only] if only else ["teach"]
        if only is None and draft.get(PRECISION):
            order = ["audit", "teach"] if turn % 2 and _wants_audit(project) else ["teach", "audit"]
        for kind in order:
            if kind == "audit":
                keys = project.keys(POOL, len(skip) + 1, lacking=_LABELLED)
                found = next((key for key in keys if key not in skip), None)
            else:
                found = self._closest_call(project, model, skip)
            if found:
                document = stored_documents(project, POOL, [found])[0]
                if model is None or kind == "audit":
                    return ReviewItem(found.hex(), document, kind == "audit")
                guess = model.classify([document], why=True)[0]
                return ReviewItem(found.hex(), document, False, guess)
        return None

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


def _wants_audit(project: Transaction) -> bool:
    record = ModelRecord.read(Draft(project))
    met = record and record.trust and record.trust["met"]
    return not met or project.count(AUDIT) < _USUAL_AUDIT
