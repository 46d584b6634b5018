"""Which knowledge a project's answers must come from, told by its log in constant time.

People's answers hold at once as corrections, and renames apply to the model as it is. Any other
change to the knowledge outdates the model. The answers then come from one that is trained on the
project as the latest such change left it, so they never depend on when someone asked.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

from fenlei.project.labels.contents import Contents, knowledge_kinds
from fenlei.project.labels.record import Labels
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import DAY, FIELDS, LABELS, OUTDATED, Draft
from fenlei.project.store.models import ModelRecord, learned_up_to, outdate

# Kinds of change. One of another kind that outdates the model says so itself, by `outdate`.
_OUTDATING = ("add", "forget", "rules", "tree", "move", "split", "phrases", "accept", "ask")


class Basis(NamedTuple):
    """The changes that left the knowledge for the answers, and that last trained and erased."""

    change: int
    training: int
    erasure: int
    outdated: bool


def basis_of(project: Transaction) -> Basis:
    training = project.latest_of(["train"])
    later = max(project.latest_of(_OUTDATING, training), int(project.fact(OUTDATED) or 0))
    return Basis(max(later, training), training, project.last_erasure(), later >= max(training, 1))


def last_settled(project: Transaction) -> int:
    """The latest change that did more than give answers, or take back unlearned ones."""
    return max(project.last_beside_answers(), int(project.fact(OUTDATED) or 0))


def contents_at(project: Transaction, change: int) -> Contents:
    """The project as that change left it."""
    contents = Contents.read(project)
    for (kind, key), value in project.before(change + 1, project.head()).items():
        if value is None:
            contents.original[kind].pop(key, None)
        else:
            contents.original[kind][key] = value
            if key and kind != DAY and key not in contents.texts:
                contents.texts[key] = project.text(key)
    return contents


def is_stale(project: Transaction) -> bool:
    """Whether a training has anything new to learn or judge."""
    basis, record = basis_of(project), ModelRecord.read(draft := Draft(project))
    return bool(
        record is None
        or project.fact(OUTDATED) == str(basis.training)
        or (basis.erasure > basis.training and not project.has_model(bytes.fromhex(record.key)))
        or project.corrections(record.head, 1)
        or any(old != new for old, new in record.names(draft).items())
        or next(_new_knowledge(project, basis.training), None)
    )


def is_overtaken(project: Transaction, head: int) -> bool:
    """Whether the changes since `head` outdate a model that was trained on what it left."""
    draft = Draft(project)

    def is_answer(kind: str, key: bytes) -> bool:
        held = Labels.of(draft, key)
        return kind in (LABELS, FIELDS) and (held.is_audit or held.is_correction(head))

    changed = _new_knowledge(project, head)
    return draft.get(OUTDATED, default=0) > head or not all(is_answer(*each) for each in changed)


def is_learned(project: Transaction, change: int) -> bool:
    """Whether the model that answers was trained on what that change left."""
    basis = basis_of(project)
    return change <= (basis.change if basis.outdated else learned_up_to(Draft(project)))


def outdate_if_learned(draft: Draft, project: Transaction, key: bytes, answer: int) -> None:
    """For a `draft` that takes back the label which the change `answer` gave."""
    new = Labels.of(draft, key).knowledge
    earlier = project.before(answer, answer).get((LABELS, key))
    unseen = not is_learned(project, answer) and knowledge_in(earlier, draft) == new
    if not unseen and knowledge_in(project.fact(LABELS, key), draft) != new:
        outdate(draft, project)


def knowledge_in(fact: str | None, draft: Draft) -> object:
    return Labels.read(json.loads(fact or "{}"), draft.ids).knowledge


def _new_knowledge(project: Transaction, change: int) -> Iterator[tuple[str, bytes]]:
    kinds = knowledge_kinds(draft := Draft(project))
    for kind, key, old in project.changed_since(change):
        if kind in kinds and (
            kind != LABELS or knowledge_in(old, draft) != Labels.of(draft, key).knowledge
        ):
            yield kind, key
