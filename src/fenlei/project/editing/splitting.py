"""Splitting a category: it becomes the parent of two, which get the examples that are sure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fenlei.advice.splitting import part_in_two
from fenlei.display import printable
from fenlei.errors import ConflictError, FenleiError
from fenlei.messages import Message
from fenlei.project.editing.taxonomy import place
from fenlei.project.labels.categories import categories_in, known_category, tree_in
from fenlei.project.labels.contents import Contents
from fenlei.project.labels.record import Labels, Record
from fenlei.project.results import Split
from fenlei.project.store.authors import author
from fenlei.project.store.category_ids import renamed_rows
from fenlei.project.store.database import transaction
from fenlei.project.store.facts import LABELS
from fenlei.project.store.history import stored
from fenlei.project.store.schema import AUDIT
from fenlei.records import Document
from fenlei.rules.printing import quote
from fenlei.tree import JOINT


def split(path: Path, category: str, into: Mapping[str, Sequence[str]], dry: bool) -> Split:
    """`into` has each part's name and keywords; without it, the parts are only proposed."""
    with transaction(path) as project:
        contents = Contents.read(project, texts_of=(LABELS,))
    category, examples = _checked(contents, category, into)
    keywords = [[word.strip() for word in own if word.strip()] for own in into.values()] or [[], []]
    for word in (word for own in keywords for word in own):
        quote(word)  # refuses what no rule can hold
    parting = part_in_two(examples, keywords, list(into), contents.settings.seed)
    if dry or not into:
        return Split(parting.parts, len(examples) - int(parting.sure.sum()), None)
    with transaction(path, write=True) as project:
        contents = Contents.read(project, texts_of=(LABELS,))
        if _checked(contents, category, into)[1] != examples:
            raise ConflictError(Message("taxonomy.changed_meanwhile", category=category))
        names = _part_names(contents, category, list(into))
        for name, own in zip(names, keywords, strict=True):
            _add_part(contents, category, name, own)
        for example, group, sure in zip(examples, parting.groups, parting.sure, strict=True):
            _sort(contents, example.key, category, names[group], sure)
        for key, held in contents.labelled(AUDIT).items():  # only a person may label the audit
            if held.stands and category in held.stands.labels[0]:
                held.amended(recheck=category).write(contents, key)
        sorted_now = (Labels.of(contents, example.key).stands for example in examples)
        doubtful = sum(each.recheck in names for each in sorted_now if each)
        shown = list(map(printable, names))
        summary = Message("taxonomy.split", category=printable(category), parts=shown)
        change = stored(contents, project, "split", summary)
    return Split(parting.parts, doubtful, change)


def _checked(
    contents: Contents, category: str, into: Mapping[str, Sequence[str]]
) -> tuple[str, list[Document]]:
    category = known_category(contents, category)
    if category in tree_in(contents).children:
        raise FenleiError(Message("taxonomy.split_inner", category=category))
    if into and not len(into) == len({name.strip() for name in into} - {""}) == 2:
        raise FenleiError(Message("taxonomy.two_parts"))
    examples = {each.key: each for each in contents.examples if category in (each.labels or ())}
    if not examples:
        raise FenleiError(Message("taxonomy.nothing_to_split", category=category))
    return category, list(examples.values())


def _part_names(contents: Contents, category: str, given: Sequence[str]) -> list[str]:
    """A name holds the category's if it is taken, or if that is a path."""
    settings, known = contents.settings, categories_in(contents)
    separator = settings.path_separator
    is_path = separator and (separator in category or category not in settings.taxonomy)
    start = category + (separator or JOINT)
    names = [name.strip().removeprefix(start) for name in given]
    names = [start + name if is_path or name in known else name for name in names]
    if taken := known.intersection(names):
        raise FenleiError(Message("project.name_taken", category=min(taken)))
    if names[0] == names[1]:
        raise FenleiError(Message("taxonomy.two_parts"))
    return names


def _add_part(contents: Contents, category: str, name: str, keywords: list[str]) -> None:
    place(contents, name, category)
    taxonomy = dict(contents.settings.taxonomy)
    taxonomy[name]["keywords"] = keywords
    contents.set_settings(replace(contents.settings, taxonomy=taxonomy))


def _sort(contents: Contents, key: bytes, category: str, part: str, sure: bool) -> None:
    """A doubtful example keeps its label, which is still true, and waits in review."""
    held = Labels.of(contents, key)
    if sure and held.stands and not held.is_disputed:
        labels, old = renamed_rows(held.stands.labels, {category: part}), held.stands
        new = Record(labels, "split", author(), contents.time, change=old.change)
        held.with_people([*held.people, new]).write(contents, key)
    else:
        held.amended(recheck=part).write(contents, key)
