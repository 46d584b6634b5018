"""A project's categories, and what renamed ones were called before."""

from collections.abc import Iterable
from pathlib import Path

from fenlei.display import shortened
from fenlei.errors import FenleiError
from fenlei.messages import Message
from fenlei.project.store.database import transaction
from fenlei.project.store.facts import Draft
from fenlei.project.store.models import ModelRecord
from fenlei.project.store.schema import AUDIT, EXAMPLE, MACHINE
from fenlei.records import Document
from fenlei.rules.parser import parse_rules
from fenlei.training.similar_names import find_similar_names
from fenlei.tree import FLAT, Tree


def categories_in(draft: Draft, trained: bool = True) -> set[str]:
    """All that the knowledge or the model names, and those above them."""
    names = _named(draft, trained)
    return set(tree_over(draft, names).parents) or names


def tree_in(draft: Draft) -> Tree:
    """Empty in a project that has no taxonomy and whose labels are no paths."""
    settings = draft.settings
    return tree_over(draft, _named(draft)) if settings.taxonomy or settings.path_separator else FLAT


def known_category(draft: Draft, name: str) -> str:
    """The category that has this name or path."""
    found, known = tree_in(draft).find(name), categories_in(draft)
    if found not in known:
        listed = shortened(", ".join(sorted(known)), 300) or Message("project.none_yet")
        raise FenleiError(Message("project.unknown_category", category=name, known=listed))
    return found


def _named(draft: Draft, trained: bool = True) -> set[str]:
    record = ModelRecord.read(draft) if trained else None
    return {
        *(label for kind in (EXAMPLE, AUDIT, MACHINE) for label in draft.label_names(kind)),
        *(target.category for rule in parse_rules(draft.rules) for target in rule.targets),
        *draft.settings.categories,
        *(record.names(draft).values() if record else ()),
    }


def tree_over(draft: Draft, names: Iterable[str]) -> Tree:
    """The project's taxonomy, with these names too if it has one or its labels are paths."""
    settings = draft.settings
    tree = Tree.of(settings.taxonomy, settings.path_separator)
    return tree.grown(names) if tree.parents or tree.separator else tree


def new_categories(examples: Iterable[Document], draft: Draft) -> tuple[str, ...]:
    """Those of theirs that the model last trained lacks."""
    record = ModelRecord.read(draft)
    labels = {label for example in examples for label in example.labels or ()}
    trained = record.names(draft).values() if record else ()
    return tuple(sorted(labels - set(tree_over(draft, trained).with_ancestors(trained))))


def ended_names(draft: Draft) -> dict[str, str]:
    """Today's name for each that a rename or a merge ended, and that is not in use again."""
    former = draft.ids.former_names()
    return {old: former[old] for old in former.keys() - categories_in(draft)} if former else {}


def trimmed_names(draft: Draft, names: Iterable[str]) -> dict[str, str]:
    """Space round a name is no part of it, unless the project has a category that is so named."""
    padded = {name for name in names if name.strip() not in ("", name)}
    return {name: name.strip() for name in padded - categories_in(draft)} if padded else {}


def present_labels(path: Path, labels: Iterable[str]) -> list[str]:
    with transaction(path) as project:
        ended = ended_names(Draft(project))
    return [ended.get(label, label) for label in labels]


def similar_category(path: Path, name: str) -> str | None:
    """The category that a new name was probably meant as."""
    with transaction(path) as project:
        return find_similar_names([name], categories_in(Draft(project))).get(name)
