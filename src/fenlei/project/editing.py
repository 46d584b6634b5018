"""Changes that bring no label and need no training. Each is one line of the log."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fenlei.errors import FenleiError, warn
from fenlei.messages import Message
from fenlei.project.categories import categories_in
from fenlei.project.contents import (
    AUDIT,
    CORRECTION,
    EXAMPLE,
    GIVEN,
    IGNORED,
    MACHINE,
    RECHECK,
    RENAMES,
    SHARED,
    Contents,
    Draft,
)
from fenlei.project.history import stored
from fenlei.project.labels import renamed_given, renamed_rows
from fenlei.project.results import Change
from fenlei.project.rule_text import renamed_rules
from fenlei.project.store import Transaction
from fenlei.project.wording import described, quoted
from fenlei.records import Document
from fenlei.rules.checks import check_rules
from fenlei.rules.parser import parse_rules
from fenlei.rules.syntax import Rule
from fenlei.text.folding import Folding
from fenlei.writers.display import printable, shortened


def forget(project: Transaction, documents: Sequence[Document]) -> Change | None:
    draft = Draft(project)
    distinct = {document.key: replace(document, labels=None) for document in documents}
    for key, document in distinct.items():
        if not any(draft.get(kind, key) for kind in (EXAMPLE, AUDIT, MACHINE)):
            raise FenleiError(Message("project.not_an_example", text=quoted(document)))
        for kind in (EXAMPLE, AUDIT, MACHINE, CORRECTION, RECHECK, GIVEN, SHARED):
            draft.set(kind, key, None)
    summary = Message("history.forgot", what=described(list(distinct.values())))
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


def _relabel(contents: Contents, names: dict[str, str]) -> None:
    for kind in (EXAMPLE, AUDIT, MACHINE):
        for key, fact in contents.facts(kind).items():
            record = json.loads(fact)
            contents.set(kind, key, record | {"labels": renamed_rows(record["labels"], names)})
    for key, fact in contents.facts(GIVEN).items():
        contents.set(GIVEN, key, renamed_given(fact, names))
    for key in contents.facts(RECHECK):
        category = contents.get(RECHECK, key)
        contents.set(RECHECK, key, names.get(category, category))
    contents.set_rules(renamed_rules(contents.rules, names))
    if names.keys() & contents.settings.categories:
        sentences: dict[str, str] = {}
        for old, sentence in contents.settings.categories.items():
            name = names.get(old, old)
            sentences[name] = f"{sentences.get(name, '')} {sentence}".strip()
        contents.set_settings(replace(contents.settings, categories=sentences))
    contents.set(RENAMES, b"", [*contents.get(RENAMES, default=()), *names.items()])
