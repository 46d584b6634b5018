"""The changes that need no training. Each is one transaction, and one line of the log."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from fenlei.errors import FenleiError, TrainingError, warn
from fenlei.messages import Message
from fenlei.project.answering import ModelRecord
from fenlei.project.contents import (
    AUDIT,
    CORRECTION,
    EXAMPLE,
    IGNORED,
    RECHECK,
    RENAMES,
    Contents,
    Draft,
)
from fenlei.project.history import stored
from fenlei.project.results import Change, Taught
from fenlei.project.rule_text import renamed_rules
from fenlei.project.store import Transaction
from fenlei.records import Document
from fenlei.rules.checks import check_rules
from fenlei.rules.parser import parse_rules
from fenlei.rules.syntax import Rule
from fenlei.text.folding import Folding
from fenlei.training.knowledge import is_multi_label
from fenlei.writers.display import LABEL_SEPARATOR, printable, shortened


def teach(project: Transaction, examples: Sequence[Document], unchanged: int) -> Taught:
    draft = Draft(project)
    _check(examples, draft)
    draft.add_examples(examples, taught_in=project.head() + 1)
    change = stored(draft, project, "teach", Message("history.taught", what=_described(examples)))
    return Taught(len(examples), unchanged, _new_categories(examples, draft), change)


def audit(project: Transaction, examples: Sequence[Document]) -> Taught:
    draft, kept, known = Draft(project), [], 0
    _check(examples, draft)
    for key, (first, *_) in groupby(examples, lambda example: example.key):
        if draft.get(EXAMPLE, key):
            if not draft.get(AUDIT, key):
                known += 1
                continue
            draft.label(EXAMPLE, [first])
        draft.label(AUDIT, [first])
        kept.append(first)
    if known:
        warn(Message("project.audit_of_examples", count=known))
    change = stored(
        draft,
        project,
        "audit",
        Message("history.audited", what=_described(kept, "history.documents")),
    )
    return Taught(len(kept), 0, _new_categories(kept, draft), change)


def add(
    project: Transaction, examples: Sequence[Document], pool: Sequence[Document]
) -> Change | None:
    draft = Draft(project)
    is_multi_label(examples, draft.settings.multi_label)
    draft.add_examples(examples)
    draft.add_pool(pool)
    summary = Message("history.added", examples=len(examples), pool=len(pool))
    return stored(draft, project, "add", summary)


def forget(project: Transaction, documents: Sequence[Document]) -> Change | None:
    draft = Draft(project)
    distinct = {document.key: replace(document, labels=None) for document in documents}
    for key, document in distinct.items():
        if not (draft.get(EXAMPLE, key) or draft.get(AUDIT, key)):
            raise FenleiError(Message("project.not_an_example", text=_quoted(document)))
        for kind in (EXAMPLE, AUDIT, CORRECTION, RECHECK):
            draft.set(kind, key, None)
    summary = Message("history.forgot", what=_described(list(distinct.values())))
    return stored(draft, project, "forget", summary)


def checked_rules(project: Transaction, text: str) -> list[Rule]:
    """Raises for a rule that this project can't use, and warns of contradictions."""
    rules, multi_label = parse_rules(text), bool(Draft(project).settings.multi_label)
    for warning in check_rules(rules, multi_label=multi_label, fold=Folding.default().fold):
        warn(warning)
    return rules


def set_rules(project: Transaction, text: str) -> Change | None:
    draft, rules = Draft(project), checked_rules(project, text)
    old, new = {rule.text for rule in parse_rules(draft.rules)}, {rule.text for rule in rules}
    draft.set_rules(text)
    return stored(draft, project, "rules", _rule_changes(new - old, old - new))


def _rule_changes(added: set[str], removed: set[str]) -> Message:
    def named(rules: set[str]) -> str:
        if len(rules) > 1:
            return Message("history.rules", count=len(rules))
        return printable(min(rules))[:80]

    if added and removed:
        return Message("history.rules_changed", added=named(added), removed=named(removed))
    if added:
        return Message("history.rules_added", rules=named(added))
    if removed:
        return Message("history.rules_removed", rules=named(removed))
    return Message("history.rules_rearranged")


def ignore(project: Transaction, keywords: list[str]) -> Change | None:
    draft = Draft(project)
    ignored = draft.get(IGNORED, default=[])
    if keywords and keywords not in ignored:
        draft.set(IGNORED, b"", [*ignored, keywords])
    summary = Message("history.ignored", keywords=printable(" ".join(keywords)))
    return stored(draft, project, "ignore", summary)


def rename(project: Transaction, olds: Iterable[str], new: str, *, merge: bool) -> Change | None:
    contents = Contents.read(project, texts_of=())
    known = categories_in(contents)
    if not new.strip():
        raise FenleiError(Message("project.blank_name"))
    olds = list(dict.fromkeys(olds))
    for old in olds:
        if old not in known:
            listed = shortened(", ".join(sorted(known)), 300) or Message("project.none_yet")
            raise FenleiError(Message("project.unknown_category", category=old, known=listed))
    names = {old: new for old in olds if old != new}
    if not names:
        return None
    if new in known and not merge:
        raise FenleiError(Message("project.name_taken", category=new))
    _relabel(contents, names)
    code = "history.merged" if merge else "history.renamed"
    summary = Message(code, old=list(map(printable, names)), new=printable(new))
    return stored(contents, project, "merge" if merge else "rename", summary)


def categories_in(contents: Contents) -> set[str]:
    """All that the knowledge or the model names."""
    record = ModelRecord.read(contents)
    facts = [*contents.facts(EXAMPLE).values(), *contents.facts(AUDIT).values()]
    return {
        *(label for fact in facts for row in json.loads(fact)["labels"] for label in row),
        *(target.category for rule in parse_rules(contents.rules) for target in rule.targets),
        *contents.settings.categories,
        *(record.names(contents).values() if record else ()),
    }


def _relabel(contents: Contents, names: dict[str, str]) -> None:
    for kind in (EXAMPLE, AUDIT):
        for key, fact in contents.facts(kind).items():
            record = json.loads(fact)
            rows = {tuple(sorted({names.get(n, n) for n in row})) for row in record["labels"]}
            contents.set(kind, key, record | {"labels": sorted(rows)})
    for key in contents.facts(RECHECK):
        category = contents.get(RECHECK, key)
        contents.set(RECHECK, key, names.get(category, category))
    contents.set_rules(renamed_rules(contents.rules, names))
    if names.keys() & contents.settings.categories:
        described: dict[str, str] = {}
        for old, sentence in contents.settings.categories.items():
            name = names.get(old, old)
            described[name] = f"{described.get(name, '')} {sentence}".strip()
        contents.set_settings(replace(contents.settings, categories=described))
    contents.set(RENAMES, b"", [*contents.get(RENAMES, default=()), *names.items()])


def _check(examples: Sequence[Document], draft: Draft) -> None:
    is_multi_label(examples, draft.settings.multi_label)
    if any(not example.content.strip() for example in examples):
        raise TrainingError(Message("project.empty_text"))


def _new_categories(examples: Sequence[Document], draft: Draft) -> tuple[str, ...]:
    record = ModelRecord.read(draft)
    labels = {label for example in examples for label in example.labels or ()}
    return tuple(sorted(labels - set(record.names(draft).values() if record else ())))


def _described(documents: Sequence[Document], several: str = "history.examples") -> Message:
    if len(documents) != 1:
        return Message(several, count=len(documents))
    text, labels = _quoted(documents[0]), documents[0].labels
    if labels is None:
        return text
    answer = printable(LABEL_SEPARATOR.join(labels)) or Message("history.none")
    return Message("history.answer", text=text, labels=answer)


def _quoted(document: Document) -> Message:
    return Message("history.text", text=printable(shortened(document.content, 40)))
