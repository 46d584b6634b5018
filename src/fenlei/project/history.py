"""The log, and taking changes back."""

from collections.abc import Sequence
from pathlib import Path

from fenlei.errors import ConflictError, FenleiError, warn
from fenlei.messages import Message
from fenlei.progress import Progress
from fenlei.project.contents import MODEL, Contents, Draft
from fenlei.project.models import (
    MODELS_KEPT,
    contents_at_training,
    drop_old_models,
    model_key,
    recorded_key,
)
from fenlei.project.results import Change
from fenlei.project.store import Entry, Transaction, transaction


def read_log(project: Transaction) -> list[Change]:
    """Oldest first."""
    entries = project.log()
    done = {entry.number for entry in _stacks(entries)[0]}
    return [
        Change(**entry._asdict(), undone=entry.reverts is None and entry.number not in done)
        for entry in entries
    ]


def stored(draft: Draft, project: Transaction, kind: str, summary: Message) -> Change | None:
    return _latest(project) if draft.store(project, kind, summary) else None


def can_redo(project: Transaction) -> bool:
    return bool(_stacks(project.log())[1])


def undo_change(path: Path, number: int, progress: Progress) -> Change:
    """Take back that change and the trainings after it, but never somebody else's work."""
    while (undone := step(path, "undo", progress, number)).number != number:
        pass
    return undone


def step(path: Path, kind: str, progress: Progress, towards: int | None = None) -> Change:
    """Undo or redo; gives the change that was taken back, or made again."""
    rebuilt: dict[bytes, bytes] = {}
    while True:
        with transaction(path, write=path.exists()) as project:
            done, undone = _stacks(project.log())
            if towards is not None:
                _check_only_trainings_follow(done, towards)
            if not (done if kind == "undo" else undone):
                nothing = "project.no_undo" if kind == "undo" else "project.no_redo"
                raise FenleiError(Message(nothing, path=path))
            subject, reverted = (done[-1], done[-1]) if kind == "undo" else undone[-1]
            edits = project.before(reverted.number, reverted.number)
            record = edits.get((MODEL, b""))
            key = recorded_key(record) if record else None
            if key in rebuilt:
                project.add_model(key, rebuilt[key])
            if key is None or project.has_model(key):
                summary = Message("history.change", number=subject.number, summary=subject.summary)
                project.change(kind, summary, edits, reverted.number)
                drop_old_models(project)
                return Change(**subject._asdict(), undone=kind == "undo")
            contents = contents_at_training(project, record or "")
        rebuilt[key] = _trained_again(path, contents, key, progress)


def _check_only_trainings_follow(done: Sequence[Entry], number: int) -> None:
    later = [entry for entry in done if entry.number >= number]
    if not later or later[0].number != number:
        raise ConflictError(Message("project.undone_already"))
    if any(entry.kind != "train" for entry in later[1:]):
        raise ConflictError(Message("project.later_changes"))


def _trained_again(path: Path, contents: Contents, key: bytes, progress: Progress) -> bytes:
    from fenlei.model.model import model_bytes
    from fenlei.project.knowledge import train_contents

    data = model_bytes(train_contents(path, contents, progress).model)
    if model_key(data) != key:
        warn(Message("project.trained_again", kept=MODELS_KEPT))
    return data


def _latest(project: Transaction) -> Change:
    return Change(**project.log(project.head() - 1)[0]._asdict())


def _stacks(entries: Sequence[Entry]) -> tuple[list[Entry], list[tuple[Entry, Entry]]]:
    """The changes in force, and those that a redo can bring back, each with its undo."""
    done: list[Entry] = []
    undone: list[tuple[Entry, Entry]] = []
    for entry in entries:
        if entry.kind == "undo":
            undone.append((done.pop(), entry))
        elif entry.kind == "redo":
            done.append(undone.pop()[0])
        else:
            done.append(entry)
            undone.clear()
    return done, undone
