"""Examples and rules may name any category of a tree. The model's columns are its leaves."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fenlei.errors import warn
from fenlei.messages import Message, some
from fenlei.model.branches import Binding
from fenlei.records import Document
from fenlei.rules.printing import format_rule
from fenlei.rules.ruleset import RuleSet
from fenlei.rules.syntax import Keyword, Or, Rule, Target
from fenlei.training.settings import Settings
from fenlei.tree import JOINT, SHOWN_JOINT, Taxonomy, Tree, entry


def whole_tree(settings: Settings, labelled: Iterable[Document], rules: Iterable[Rule]) -> Tree:
    """The taxonomy with all else that is named. Without one or a separator, it is empty."""
    given = Tree.of(settings.taxonomy, settings.path_separator)
    if not (given.parents or given.separator):
        return given
    names = {label for example in labelled for label in example.labels or ()}
    names |= {target.category for rule in rules for target in rule.targets if not target.negated}
    return given.grown(names | settings.categories.keys())


def with_levels(
    settings: Settings,
    documents: Iterable[Document],
    known: Iterable[str] = (),
    former: Mapping[str, str] | None = None,
) -> tuple[Settings, Callable[[Document], Document]]:
    """The taxonomy grown by the paths in columns of levels, and what gives a row its categories.

    A name that stands under several parents gets its parent's. `former` has renamed ones.
    """
    labels = {n for d in documents if d.origin and d.origin.levels for n in d.labels or ()}
    if not labels:
        return settings, lambda document: document
    today = former or {}
    paths = {n: tuple(today.get(step, step) for step in n.split(SHOWN_JOINT)) for n in labels}
    starts = {path[:end] for path in paths.values() for end in range(1, len(path) + 1)}
    tops = {path[0] for path in starts if len(path) > 1}
    uses = Counter(path[-1] for path in starts if len(path) > 1 or path[0] in tops)
    tree = Tree.of(settings.taxonomy, settings.path_separator)
    tree = tree.grown(known) if tree.separator else tree
    taxonomy, names = dict(settings.taxonomy), dict[tuple[str, ...], str]()
    # A row whose upper levels are blank comes last, to find its name among the others.
    for path in sorted(starts, key=lambda path: (path[0] not in tops, path)):
        parent, name = names.get(path[:-1], ""), path[-1]
        found = tree.meant(SHOWN_JOINT.join(path))
        if found not in tree.parents and not (len(path) == 1 and name in taxonomy):
            is_shared = parent and (uses[name] > 1 or name in tree.parents)
            found = f"{parent}{JOINT}{name}" if is_shared else name
            for above in tree.path(parent) if parent in tree.parents else ():
                taxonomy.setdefault(above, entry(tree.parents[above]))
            taxonomy[found] = entry(parent)
        names[path] = found

    def named(document: Document) -> Document:
        if not (document.labels and document.origin and document.origin.levels):
            return document
        own = {names[paths[name]] if name in paths else name for name in document.labels}
        return replace(document, labels=tuple(sorted(own)))

    return replace(settings, taxonomy=taxonomy), named


def warn_of_unlisted(categories: Iterable[str], settings: Settings) -> None:
    if message := unlisted(categories, settings):
        warn(message)


def unlisted(categories: Iterable[str], settings: Settings) -> Message | None:
    """Names those that a taxonomy lacks, if there is one."""
    listed = Tree.of(settings.taxonomy, settings.path_separator).parents
    if listed and (lacking := sorted(set(categories) - listed.keys())):
        return Message("taxonomy.unlisted", categories=some(lacking))
    return None


def placed(example: Document, tree: Tree) -> Document:
    if not (tree.parents and example.labels):
        return example
    return replace(example, labels=tree.place(example.labels))


def described_leaves(settings: Settings, tree: Tree) -> Settings:
    """`settings` whose `categories` are leaves, each described by all that is said on its path."""
    if not tree.parents:
        return settings
    said = {name: each["description"] for name, each in settings.taxonomy.items()}
    said |= {
        tree.find(name): text or said.get(tree.find(name), "")
        for name, text in settings.categories.items()
    }
    leaves = {leaf for name in said for leaf in tree.leaves(name)}
    described = {
        leaf: ", ".join(filter(None, map(said.get, reversed(tree.path(leaf))))) for leaf in leaves
    }
    return replace(settings, categories=dict(sorted(described.items())))


def keyword_rules(taxonomy: Taxonomy) -> list[Rule]:
    """The taxonomy's keywords as hints. They stand on no line of the rules, so theirs is 0."""
    rules = []
    for name, each in sorted(taxonomy.items()):
        if words := tuple(map(Keyword, each["keywords"])):
            condition, targets = Or(words) if len(words) > 1 else words[0], (Target(name),)
            rules.append(Rule(condition, targets, False, 0, format_rule(condition, targets, False)))
    return rules


def for_leaves(rule: Rule, tree: Tree) -> Rule:
    """What a rule says of a deeper category overrules what it says of one above."""
    negated: dict[str, bool] = {}
    for target in sorted(rule.targets, key=lambda each: len(tree.path(tree.find(each.category)))):
        negated |= dict.fromkeys(tree.leaves(tree.find(target.category)), target.negated)
    return replace(rule, targets=tuple(Target(*each) for each in negated.items()))


def loosened(
    ruleset: RuleSet, rules: Sequence[Rule], categories: Sequence[str], tree: Tree
) -> tuple[RuleSet, tuple[Binding, ...]]:
    """`=> parent` forces no leaf: it is a hint for each, and binds the answer to them."""
    targets, bindings = ruleset.targets, []
    forced = targets.forced.copy()
    for number, rule in enumerate(rules):
        for target in rule.targets if rule.forced else ():
            if not target.negated and (name := tree.find(target.category)) in tree.children:
                under = np.isin(categories, tree.leaves(name))[targets.columns]
                under &= (targets.rules == number) & ~targets.negated
                forced[under] = False
                bindings.append(Binding(number, targets.columns[under].tolist()))
    return replace(ruleset, targets=targets._replace(forced=forced)), tuple(bindings)
