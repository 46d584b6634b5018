"""One label for many documents, as one change, and taking that change back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from fenlei.errors import ConflictError
from fenlei.messages import Message
from fenlei.project.current.freshness import is_learned
from fenlei.project.labels.categories import new_categories
from fenlei.project.labels.imports import replaced_note
from fenlei.project.labels.naming import Naming
from fenlei.project.labels.record import Labels, Record
from fenlei.project.results import Change, Counts, Replacement, Stored, Taught
from fenlei.project.review.answers import document_of
from fenlei.project.store.authors import author
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import LABELS, Draft
from fenlei.project.store.history import stored
from fenlei.project.store.models import outdate
from fenlei.project.store.wording import described, named_labels
from fenlei.training.knowledge import checked_examples, is_multi_label


def label_found(
    project: Transaction, keys: Iterable[bytes], labels: Sequence[str], since: int | None
) -> Taught:
    """What others have labelled `since` that change was not on show, and stays as it is.

    A text that has a label came up as it did then, and giving it again confirms it.
    """
    draft, me, change = Draft(project), author(), project.head() + 1
    documents = {key: document_of(project, key) for key in keys}
    if not documents:
        return Taught(0, 0, (), None)
    first = checked_examples([replace(next(iter(documents.values())), labels=tuple(labels))])
    former, typed = draft.ids.former_names(), first[0].labels or ()
    naming = Naming(draft, first, former, typed=typed, in_review=True)
    named = tuple(sorted(naming(first[0]).labels or ()))
    is_multi_label([replace(first[0], labels=named)], draft.settings.multi_label)
    later = {} if since is None else project.before(since + 1, change)
    examples, replaced, new, unseen, draft.origin = [], [], 0, 0, "typed"
    for key, document in documents.items():
        held, example = Labels.of(draft, key), replace(document, labels=named)
        old = held.stands
        if old and old.labels == [list(named)] and not held.is_disputed:
            held.amended(checked=True, recheck=None).write(draft, key)
        elif old and old.by != me and (LABELS, key) in later:
            unseen += 1
        else:
            record = Record([list(named)], "found", me, project.time, change=change)
            record = replace(record, how=old.how, checked=True) if old else record
            held = held.with_people([*held.people, record])
            replace(held, document=draft.details(example)).write(draft, key)
            examples.append(example)
            new += not old
            if old and old.by != me and old.labels != record.labels:
                replaced.append(Replacement(example, tuple(old.labels[0]), old.by))
    notes = (*naming.notes, *replaced_note(replaced))
    notes += (Message("search.labelled_meanwhile", count=unseen),) * bool(unseen)
    counts = Counts(new, len(examples) - new, len(documents) - len(examples))
    report = Stored(counts, replaced=tuple(replaced), twins=naming.findings.twins, notes=notes)
    summary = Message("search.labelled", count=len(documents) - unseen, labels=named_labels(named))
    if len(documents) == 1:
        summary = Message("history.taught", what=described([replace(first[0], labels=named)]))
    logged = stored(draft, project, "teach", summary)
    return Taught(len(examples), 0, new_categories(examples, draft), logged, report)


def take_back(project: Transaction, change: int) -> Change | None:
    """The labels of that `change`, whatever came after it, but for those changed since."""
    draft, entry = Draft(project), project.entry(change)
    later = project.before(change + 1, project.head())
    for (kind, key), old in project.before(change, change).items():
        held = project.fact(kind, key)
        if kind == LABELS and later.get((kind, key), held) == held:
            draft.edits[kind, key] = old
    if not (entry and entry.kind == "teach" and draft.edits):
        raise ConflictError(Message("project.undone_already"))
    if is_learned(project, change):
        outdate(draft, project)
    summary = Message("search.taken_back", summary=entry.summary)
    return stored(draft, project, "retract", summary)
