"""Changes to the rules, and to the topics that are ignored."""

from collections.abc import Iterable

from fenlei.display import printable
from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.project.labels.categories import categories_in, ended_names, tree_in
from fenlei.project.results import Change
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import IGNORED, Draft
from fenlei.project.store.history import stored
from fenlei.rules.checks import check_rules
from fenlei.rules.editing import merged_rules, renamed_rules
from fenlei.rules.parser import parse_rules
from fenlei.rules.syntax import Rule
from fenlei.text.folding import Folding
from fenlei.training.similar_names import find_similar_names


def checked_rules(project: Transaction, text: str) -> list[Rule]:
    """Raises for a rule that this project can't use, and warns of contradictions."""
    draft, rules, fold = Draft(project), parse_rules(text), Folding.default().fold
    multi_label, tree = bool(draft.settings.multi_label), tree_in(draft)
    for target in (target for rule in rules for target in rule.targets):
        tree.find(target.category)  # refuses a name that several categories have
    for warning in check_rules(rules, multi_label=multi_label, fold=fold, tree=tree):
        warn(warning)
    return rules


def rebased(draft: Draft, text: str, base: str) -> str:
    """An edit of the rules as they were in `base`, under today's names and with others' edits."""
    ended = ended_names(draft)
    named = {target.category for rule in parse_rules(text) for target in rule.targets}
    for old in sorted(named & ended.keys()):
        warn(Message("labels.former_name", old=old, new=ended[old]))
    return merged_rules(renamed_rules(base, ended), renamed_rules(text, ended), draft.rules)


def with_paths(draft: Draft, text: str) -> str:
    """Where only labels' paths make the tree, the end of a path would be a category of its own."""
    tree, listed = tree_in(draft), draft.settings.taxonomy
    targets = {target.category for rule in parse_rules(text) for target in rule.targets}
    meant = {target: tree.meant(target) for target in targets} if tree.separator else {}
    return renamed_rules(text, {a: b for a, b in meant.items() if a != b and b not in listed})


def warn_of_new_categories(draft: Draft, rules: Iterable[Rule]) -> None:
    known, tree = categories_in(draft), tree_in(draft)
    new = sorted({tree.meant(t.category) for rule in rules for t in rule.targets} - known)
    similar = find_similar_names(new, known)
    for name in new if known else ():
        if name in similar:
            warn(Message("project.rule_like_category", category=name, similar=similar[name]))
        else:
            warn(Message("project.rule_makes_category", category=name))


def set_rules(project: Transaction, text: str) -> Change | None:
    text = with_paths(draft := Draft(project), text)
    rules = checked_rules(project, text)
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
