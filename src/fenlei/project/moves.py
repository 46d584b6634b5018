"""What the last training moved, on any documents, and the sheet of it."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from fenlei.errors import FenleiError
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.model.model import model_digest, tree_of
from fenlei.model.scorer import as_document
from fenlei.project.answering import Answering
from fenlei.project.contents import AUDIT, CORRECTION, EXAMPLE, MODEL, RENAMES, Contents, Draft
from fenlei.project.effects import compare_models
from fenlei.project.history import read_log
from fenlei.project.models import recorded_key
from fenlei.project.results import Move, Movement
from fenlei.project.store import Edits, Transaction, transaction
from fenlei.records import Document, Origin
from fenlei.writers import Layout, choose_format, refuse_input
from fenlei.writers.display import LABEL_SEPARATOR

_PIECE = 1000


def moved(
    path: Path,
    answering: Answering,
    texts: Iterable[str | Document] | None,
    output: PathLike | None,
) -> Movement:
    layout = None if output is None else Layout(choose_format(output, None), with_fields=True)
    if output is not None:
        refuse_input(output, [path])
    with transaction(path) as project:
        old, new = Answering(path).within(_BeforeTraining(project)), answering.within(project)
        documents = _own(Contents.read(project)) if texts is None else _numbered(texts)
    assert old and new
    movement = compare_models(old, new, documents)
    if layout:
        layout = replace(layout, model=model_digest(new), tree=tree_of(new))
        moves = movement.moves
        starts = range(0, len(moves), _PIECE)
        layout.write((_piece(layout, new, moves[s : s + _PIECE]) for s in starts), output)
    return movement


def has_earlier_model(path: Path) -> bool:
    with transaction(path) as project:
        return bool(_before_training(project))


def _before_training(project: Transaction) -> Edits:
    """What the last training replaced; nothing if that was no model, or one no longer kept."""
    in_force = {each.number for each in read_log(project) if not (each.reverts or each.undone)}
    change = next((number for number, _ in project.versions(MODEL) if number in in_force), 0)
    before = project.before(change, change)
    record = before.get((MODEL, b""))
    return before if record and project.has_model(recorded_key(record)) else {}


class _BeforeTraining(Transaction):
    """The project as it is, but with the model and the corrections that its last training ended."""

    def __init__(self, project: Transaction) -> None:
        super().__init__(project._sql)
        if not (before := _before_training(project)):
            raise FenleiError(Message("monitoring.no_earlier_model"))
        renames = json.loads(before.get((RENAMES, b"")) or "[]") + Draft(project).get(
            RENAMES, b"", []
        )
        self._whole = {MODEL: before[MODEL, b""], RENAMES: json.dumps(renames)}
        self._corrections = {
            key: value
            for (kind, key), value in before.items()
            if kind == CORRECTION and value is not None and project.fact(EXAMPLE, key)
        }

    def fact(self, kind: str, key: bytes = b"") -> str | None:
        return self._whole.get(kind) or super().fact(kind, key)

    def facts(self, kind: str) -> dict[bytes, str]:
        return (self._corrections if kind == CORRECTION else {}) | super().facts(kind)


def _own(contents: Contents) -> Iterable[Document]:
    labelled = contents.documents(AUDIT, outside=EXAMPLE) + contents.documents(EXAMPLE)
    return {document.key: document for document in contents.pool + labelled}.values()


def _numbered(texts: Iterable[str | Document]) -> Iterable[Document]:
    for place, document in enumerate(map(as_document, texts), 1):
        yield replace(document, id=str(place)) if document.id is None else document


def _piece(layout: Layout, model: Model, moves: Iterable[Move]) -> object:
    """Rows as `classify` writes them, so that a corrected sheet can be taught."""
    rows = list(map(_with_earlier_answer, moves))
    decisions = model.classify(rows, why=layout.needs_why)
    return layout.render(zip(rows, decisions, strict=True))


def _with_earlier_answer(move: Move) -> Document:
    document, before = move.document, move.before
    fields, origin = document.fields or {}, document.origin
    if not (fields and origin):  # no row of a table: its text needs a column
        fields = {**fields, "id": document.id, "text": document.content}
        origin = Origin("", ("text",))
    earlier = {
        "fenlei_effect": move.effect,
        "fenlei_before": LABEL_SEPARATOR.join(before.labels),
        "fenlei_before_status": before.status,
        "fenlei_before_confidence": round(before.confidence, 4),
    }
    return replace(document, fields={**fields, **earlier}, origin=origin)
