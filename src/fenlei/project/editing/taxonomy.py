"""Giving a project its tree, and moving a category in it. Each is one change."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from fenlei.display import printable
from fenlei.errors import FenleiError
from fenlei.messages import Message, wording
from fenlei.project.editing.renaming import name_targets, relabel
from fenlei.project.labels.categories import categories_in, known_category, tree_in
from fenlei.project.results import Change
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import Draft
from fenlei.project.store.history import stored
from fenlei.project.store.schema import EXAMPLE
from fenlei.training.taxonomy import warn_of_unlisted
from fenlei.tree import JOINT, Tree, check_parents, entry


class TreeChange(NamedTuple):
    """The `tree` after it, which has `new` categories and `kept` ones that the taxonomy lacks."""

    tree: Tree
    new: list[str]
    kept: list[str]
    gone: list[str]
    change: Change | None


def set_taxonomy(project: Transaction, changes: Mapping[str, Any], dry: bool = False) -> TreeChange:
    draft = Draft(project)
    before = {draft.ids.id(name): name for name in categories_in(draft)}
    retree(draft, changes)
    tree = tree_in(draft)
    summary = Message("taxonomy.set", count=len(tree.parents))
    listed = Tree.of(draft.settings.taxonomy, draft.settings.path_separator).parents.keys()
    after = categories_in(draft, trained=False) if dry else listed
    old = set(map(draft.ids.name, before))
    differences = (sorted(each) for each in (listed - old, after - listed, old - after))
    new, kept, gone = differences
    return TreeChange(
        tree, new, kept, gone, None if dry else stored(draft, project, "tree", summary)
    )


def add_category(project: Transaction, name: str) -> Change | None:
    """By its name alone."""
    draft = Draft(project)
    if not (name := name.strip()):
        raise FenleiError(Message("project.blank_name"))
    if tree_in(draft).find(name) in categories_in(draft):
        return None
    settings = draft.settings
    if settings.taxonomy:
        draft.set_settings(replace(settings, taxonomy={**settings.taxonomy, name: entry()}))
    else:
        draft.set_settings(replace(settings, categories={**settings.categories, name: ""}))
    return stored(
        draft, project, "tree", Message("project.category_added", category=printable(name))
    )


def retree(draft: Draft, changes: Mapping[str, Any]) -> None:
    """Take the taxonomy and the separator among `changes`. Labels follow, by their paths."""
    given = {name: changes[name] for name in ("taxonomy", "path_separator") if name in changes}
    settings = draft.settings.changed(**given)
    if settings == draft.settings:
        return
    old, new = tree_in(draft), Tree.of(settings.taxonomy, settings.path_separator)
    name_targets(draft)
    names = {}
    for name in categories_in(draft) - new.parents.keys():
        found = new.meant(old.shown(name))
        if (found := found if found in new.parents else new.meant(name)) != name:
            names[name] = found
    draft.set_settings(replace(draft.settings, taxonomy={}, path_separator=None))
    if names:
        relabel(draft, names)
    draft.set_settings(replace(settings, categories=draft.settings.categories))
    if "taxonomy" in given:
        warn_of_unlisted(categories_in(draft, trained=False), settings)


def move(project: Transaction, category: str, parent: str | None) -> Change | None:
    draft = Draft(project)
    category, tree = known_category(draft, category), tree_in(draft)
    parent = tree.find(parent.strip()) if parent and parent.strip() else ""
    if grown := tree.grown(filter(None, [parent])).parents.keys() - tree.parents.keys():
        parent = max(grown, key=len)  # a new path, as the tree spells it
    if parent == tree.parents.get(category, ""):
        return None
    names = {"category": printable(category), "parent": printable(parent)}
    summary = Message("taxonomy.moved" if parent else "taxonomy.moved_to_top", **names)
    if parent not in tree.children and parent in draft.label_names(EXAMPLE) - {category}:
        summary = Message(
            "taxonomy.moved_beside", rest=printable(_keep_as_leaf(draft, parent)), **names
        )
    place(draft, category, parent)
    return stored(draft, project, "move", summary)


def _keep_as_leaf(draft: Draft, category: str) -> str:
    """Only leaves are answers, so what a new parent held until now becomes a leaf under it."""
    tree = tree_in(draft)
    word = wording("taxonomy.rest", "en" if category.isascii() else "zh")
    rest = f"{category}{tree.separator or JOINT}{word}"
    if rest in categories_in(draft):
        raise FenleiError(Message("project.name_taken", category=rest))
    relabel(draft, {category: rest})
    taxonomy = dict(draft.settings.taxonomy)
    taxonomy[category] = entry(tree.parents.get(category, ""))
    taxonomy[rest] = taxonomy.get(rest, entry()) | {"parent": category}
    for above in tree.path(category)[:-1]:
        taxonomy.setdefault(above, entry(tree.parents[above]))
    draft.set_settings(replace(draft.settings, taxonomy=taxonomy))
    return rest


def place(draft: Draft, category: str, parent: str) -> None:
    """Either may be new. A name that holds its parent's changes with it, as do those below."""
    name_targets(draft)
    tree = tree_in(draft).grown(filter(None, [parent]))
    tree = replace(tree, parents={category: "", **tree.parents})
    check_parents({**tree.parents, category: parent})
    names = tree.renamed(category, tree.name_under(category, parent))
    if taken := categories_in(draft) & set(names.values()) - names.keys():
        raise FenleiError(Message("project.name_taken", category=min(taken)))
    if names:
        relabel(draft, names)
    taxonomy = {name: entry(tree.parents[name]) for name in filter(None, tree.path(parent))}
    taxonomy |= draft.settings.taxonomy
    name = names.get(category, category)
    taxonomy[name] = taxonomy.get(name, entry()) | {"parent": parent}
    draft.set_settings(replace(draft.settings, taxonomy=taxonomy))
