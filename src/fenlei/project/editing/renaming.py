"""Renaming and merging categories. Labels and the model follow by their ids."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fenlei.display import printable
from fenlei.errors import FenleiError
from fenlei.messages import Message
from fenlei.project.labels.categories import categories_in, known_category, tree_in
from fenlei.project.results import Change
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import Draft
from fenlei.project.store.history import stored
from fenlei.rules.editing import renamed_rules
from fenlei.rules.parser import parse_rules
from fenlei.tree import SHOWN_JOINT, Entry, Taxonomy, Tree, check_parents, entry


def meant_name(draft: Draft, olds: Sequence[str], typed: str, merge: bool) -> str:
    """As the tree spells it. A short name for a path stays under the same parent."""
    if not (name := typed.strip()):
        raise FenleiError(Message("project.blank_name"))
    tree, known = tree_in(draft), categories_in(draft)
    if typed in known or not (joint := tree.separator):
        return typed if typed in known else tree.find(name) if merge else name
    name = joint.join(filter(None, map(str.strip, name.replace(SHOWN_JOINT, joint).split(joint))))
    parents = {tree.parents[old] if tree.short(old) != old else "" for old in olds}
    if joint not in name and len(parents) == 1 and (parent := parents.pop()):
        sibling = tree.name_under(olds[0], parent).removesuffix(tree.short(olds[0])) + name
        if sibling in known or not merge or tree.find(name) not in known:
            return sibling
    if merge or joint in name:
        head, _, short = name.rpartition(joint)
        name = tree.find(name)
        if name not in known and tree.meant(head) in known:
            return tree.meant(head) + joint + short
    return name or typed


def rename(project: Transaction, olds: Iterable[str], new: str, *, merge: bool) -> Change | None:
    draft = Draft(project)
    known, tree = categories_in(draft), tree_in(draft)
    olds = [old if old in known else known_category(draft, old) for old in olds]
    new = meant_name(draft, olds, new, merge)
    names = {old: new for old in olds if old != new}
    if not names:
        return None
    below = {low: name for old in names for low, name in tree.renamed(old, new).items()} | names
    if merge:  # what is merged into may lie below, and stays as it is
        below = {
            low: name
            for low, name in below.items()
            if low not in {*tree.branch(new)} - names.keys()
        }
    if (taken := known & set(below.values()) - below.keys()) and not merge:
        raise FenleiError(Message("project.name_taken", category=min(taken)))
    relabel(draft, below)
    code = "history.merged" if merge else "history.renamed"
    summary = Message(code, old=list(map(printable, names)), new=printable(new))
    return stored(draft, project, "merge" if merge else "rename", summary)


def name_targets(draft: Draft) -> None:
    """Rules that give a category by its path get its name, which no edit of the tree spoils."""
    tree = tree_in(draft)
    targets = {target.category for rule in parse_rules(draft.rules) for target in rule.targets}
    names = {target: name for target in targets if (name := tree.meant(target)) != target}
    draft.set_rules(renamed_rules(draft.rules, names))


def relabel(draft: Draft, names: dict[str, str]) -> None:
    name_targets(draft)
    if taxonomy := draft.settings.taxonomy:
        taxonomy = _renamed_entries(taxonomy, tree_in(draft), names)
        draft.set_settings(replace(draft.settings, taxonomy=taxonomy))
    draft.rename(names)
    draft.set_rules(renamed_rules(draft.rules, names))
    if names.keys() & draft.settings.categories:
        sentences: dict[str, str] = {}
        for old, sentence in draft.settings.categories.items():
            name = names.get(old, old)
            sentences[name] = f"{sentences.get(name, '')} {sentence}".strip()
        draft.set_settings(replace(draft.settings, categories=sentences))


def _renamed_entries(taxonomy: Taxonomy, tree: Tree, names: Mapping[str, str]) -> Taxonomy:
    """Merged categories pool their children and words, at the place of the one that stays."""
    renamed: dict[str, Entry] = {}
    for old in sorted(taxonomy, key=names.__contains__):
        name, own = names.get(old, old), taxonomy[old]
        stays = name if name in tree.parents and name not in names else old
        above = [each for up in tree.path(stays)[:-1] if (each := names.get(up, up)) != name]
        # A name that is a path says where it stands.
        is_path = tree.separator and tree.separator in stays and stays != name
        new = renamed.setdefault(name, entry("" if is_path or not above else above[-1]))
        new["description"] = f"{new['description']} {own['description']}".strip()
        new["keywords"] = list(dict.fromkeys([*new["keywords"], *own["keywords"]]))
    for parent in {each["parent"] for each in renamed.values()} - {""}:
        renamed.setdefault(parent, entry())
    check_parents({name: each["parent"] for name, each in renamed.items()})
    return renamed
