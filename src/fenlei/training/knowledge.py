"""What the user knows, checked and put in an order that doesn't depend on theirs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fenlei.arrays import Array, Flags, Floats
from fenlei.errors import TrainingError, warn
from fenlei.messages import Message
from fenlei.model.branches import Binding
from fenlei.model.scorer import as_document
from fenlei.readers.annotations import answered, joined
from fenlei.readers.columns import listing
from fenlei.readers.examples import read_weights
from fenlei.readers.frames import examples_in, is_missing, texts_in
from fenlei.readers.results import are_of_several_projects
from fenlei.readers.streams import readable
from fenlei.records import NO_COLUMNS, Document, KnownColumns
from fenlei.rules.checks import check_rules
from fenlei.rules.parser import parse_rules
from fenlei.rules.ruleset import RuleSet
from fenlei.rules.syntax import Rule, keywords_by_category
from fenlei.text.folding import Folding
from fenlei.training import taxonomy
from fenlei.training.settings import Settings
from fenlei.training.similar_names import find_similar_names
from fenlei.tree import FLAT, Tree

MOST_CATEGORIES = 10_000
_SAMPLE = 250
_FEWEST_FAIR = 30  # examples
_COARSE_GUESS = 0.5  # the weight of a machine's inner label, whose errors are not estimated

Example = Document | tuple[str, str | Iterable[str] | None]


@dataclass(frozen=True)
class Knowledge:
    """Examples and pool are sorted by content hash, and the pool holds no example's text.

    `targets` has a row for each example and a column for each category. In a single-label task
    with examples of none, one more column stands for none. `machine_labels` are by key; those of
    them that are no examples open the pool, after the `coarse` examples.

    In a `tree` the categories are its leaves, and `rules` name only those. A coarse example, known
    by its key, names an inner category: it belongs to some leaf under that.
    """

    examples: list[Document]
    targets: Flags
    categories: tuple[str, ...]
    multi_label: bool
    rules: list[Rule]
    ruleset: RuleSet
    pool: list[Document]
    folding: Folding
    machine_labels: Mapping[bytes, Document] = field(default_factory=dict)
    tree: Tree = FLAT
    coarse: Mapping[bytes, Document] = field(default_factory=dict)
    bindings: tuple[Binding, ...] = ()
    drawn: Mapping[bytes, float] = field(default_factory=dict)  # their weights beside 1 for others
    corrected: Set[bytes] = frozenset()  # the examples that were taught to put a model right
    found: Set[bytes] = frozenset()  # those of them that a search found
    seen: Set[bytes] = frozenset()  # those that a teacher was tuned on, which are never held out
    taught: Mapping[bytes, Floats] = field(
        default_factory=dict
    )  # its chances for `targets`' columns

    @cached_property
    def uncorrected(self) -> Flags:
        """The examples that may be a fair sample: all, if there was little else to correct.

        Even then, those found by a search stand in only for a category that has no others.
        """
        fair = np.array([each.key not in self.corrected for each in self.examples], bool)
        if self.rules or fair.sum() >= _FEWEST_FAIR:
            return fair
        found = np.array([each.key in self.found for each in self.examples], bool)
        return np.asarray(~(found & self.targets[:, self.targets[~found].any(axis=0)].any(axis=1)))

    @cached_property
    def median_length(self) -> float:
        """In characters, of the examples and the pool."""
        return float(np.median([len(each.text) for each in self.examples + self.pool] or [0]))

    @cached_property
    def groups(self) -> Array:
        """A number for each example, counting from 0, which its near-duplicates share."""
        from fenlei.training.near_duplicates import (
            near_duplicate_groups,
        )  # classifying needs no SciPy

        texts = [example.content for example in self.examples]
        return near_duplicate_groups(texts, self.folding)

    @cached_property
    def keywords(self) -> dict[str, list[str]]:
        """By category, sorted, so that the order of the rules changes nothing."""
        found = sorted(keywords_by_category(self.rules).items())
        return {name: sorted(own) for name, own in found if own}

    def sample(self, settings: Settings) -> list[str]:
        """Some of the texts or, without any, the words that describe them."""
        documents = self.examples[:_SAMPLE] + self.pool[:_SAMPLE]
        described = [word for words in self.keywords.values() for word in words]
        described += filter(None, settings.categories.values())
        return [document.content for document in documents] or described or [*self.categories]

    def holding_out(self, rows: Array) -> tuple["Knowledge", list[Document]]:
        """The knowledge without these examples, and the examples."""
        rest = np.setdiff1d(np.arange(len(self.examples)), rows)
        kept, held = ([self.examples[row] for row in part] for part in (rest, rows))
        return replace(self, examples=kept, targets=self.targets[rest]), held


def gather(
    examples: Iterable[Example],
    rules: str,
    pool: Iterable[str | Document],
    settings: Settings,
    machine_labels: Iterable[Example] = (),
) -> Knowledge:
    parsed, folding = parse_rules(rules), Folding.default()
    given, guessed = _distinct(examples), distinct_machine_labels(machine_labels)
    tree = taxonomy.whole_tree(settings, [*given, *guessed], parsed)
    given, guessed = ([taxonomy.placed(each, tree) for each in part] for part in (given, guessed))
    ordered, weighted = split_by_weight(_without_implied(given, tree))
    by_machine = {each.key: each for each in [*weighted, *guessed]}
    multi_label = is_multi_label([*ordered, *by_machine.values()], settings.multi_label)
    ordered, by_machine, coarse = _without_coarse(ordered, by_machine, tree)
    labelled = [*ordered, *by_machine.values()]
    for contradiction in check_rules(parsed, multi_label=multi_label, fold=folding.fold, tree=tree):
        warn(contradiction)
    parsed += taxonomy.keyword_rules(settings.taxonomy)
    of_leaves = [taxonomy.for_leaves(rule, tree) for rule in parsed]
    named = [*labelled, *coarse.values()]
    categories = _categories(named, of_leaves, taxonomy.described_leaves(settings, tree), tree)
    keys, distinct = {each.key for each in ordered}, distinct_pool(pool) | by_machine | coarse
    order = sorted(distinct.keys() - keys, key=lambda k: (k not in coarse, k not in by_machine, k))
    unlabelled = [distinct[key] for key in order]
    has_none = any(not example.labels for example in labelled)
    if len(categories) == 1 and (ordered or unlabelled) and not (has_none or settings.other):
        raise TrainingError(Message("training.one_category", category=categories[0]))
    if settings.other and not (unlabelled or has_none):
        raise TrainingError(Message("training.other_without_pool"))
    columns = {category: column for column, category in enumerate(categories)}
    targets = np.zeros((len(ordered), len(columns) + (has_none and not multi_label)), bool)
    for row, example in enumerate(ordered):
        targets[row, [columns[label] for label in example.labels or ()]] = True
        targets[row, len(columns) :] = not example.labels
    ruleset = RuleSet.compile(of_leaves, categories, folding)
    ruleset, bindings = taxonomy.loosened(ruleset, parsed, categories, tree)
    parts = (categories, multi_label, of_leaves, ruleset, unlabelled, folding, by_machine)
    return Knowledge(ordered, targets, *parts, tree, coarse, bindings)


def _without_implied(examples: Sequence[Document], tree: Tree) -> list[Document]:
    """A row that names a parent doesn't dispute another of its text that names the child."""
    if tree.inner:
        implied = {
            (each.key, (above,))
            for each in examples
            for label in each.labels or ()
            for above in tree.path(label)[:-1]
            if each.weight in (None, 1)
        }
        examples = [each for each in examples if (each.key, each.labels) not in implied]
    return distinct_examples(examples) if tree.parents else _warned_of_disputes(examples)


def _without_coarse(
    examples: Sequence[Document], by_machine: Mapping[bytes, Document], tree: Tree
) -> tuple[list[Document], dict[bytes, Document], dict[bytes, Document]]:
    """Both without the labels that name an inner category, and those; a person's come first."""

    def is_coarse(example: Document) -> bool:
        return any(label in tree.children for label in example.labels or ())

    coarse = {
        key: replace(each, weight=_COARSE_GUESS if each.weight is None else each.weight)
        for key, each in by_machine.items()
        if is_coarse(each)
    }
    guessed = {key: each for key, each in by_machine.items() if key not in coarse}
    coarse |= {each.key: each for each in examples if is_coarse(each)}
    return [each for each in examples if not is_coarse(each)], guessed, coarse


def split_unlabelled(rows: Iterable[Example]) -> tuple[list[Example], list[Document]]:
    """The examples, and the rows without a label, which join the pool."""
    examples: list[Example] = []
    pool: list[Document] = []
    for row in joined(examples_in(rows, unlabelled=True)):
        if isinstance(row, Document) and row.labels is None and row.error is None:
            pool.append(row)
        elif isinstance(row, tuple | list) and len(row) == 2 and is_missing(row[1]):
            pool += [] if is_missing(row[0]) else [as_document(row[0])]
        else:
            examples.append(row)
    return examples, pool


def checked_examples(examples: Iterable[Example], by_machine: bool = False) -> list[Document]:
    """Copies with sorted labels. Only those `by_machine` take a weight from their file."""
    rows = answered(examples_in(examples))
    documents = [_as_example(given, number) for number, given in enumerate(rows, 1)]
    if by_machine:
        read_weights(documents)
    return documents


def distinct_examples(examples: Iterable[Example]) -> list[Document]:
    """One example for each text and set of labels; texts whose rows disagree get a warning."""
    return _warned_of_disputes(_distinct(examples))


def _distinct(examples: Iterable[Example]) -> list[Document]:
    kept: dict[tuple[bytes, tuple[str, ...]], Document] = {}
    for example in checked_examples(examples):
        key = (example.key, example.labels or ())
        kept[key] = min(example, kept[key], key=_tie_break) if key in kept else example
    return [kept[key] for key in sorted(kept)]


def _warned_of_disputes(examples: Sequence[Document]) -> list[Document]:
    keys = [example.key for example in examples]
    rows = Counter(keys)
    disputed = [example for key, example in zip(keys, examples, strict=True) if rows[key] > 1]
    if disputed:
        warn(
            Message(
                "training.disputed",
                count=len({d.key for d in disputed}),
                text=disputed[0].content[:40],
            )
        )
    return list(examples)


def split_by_weight(examples: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """People's labels, and those whose weight under 1 makes them a machine's."""
    people = [each for each in examples if each.weight in (None, 1)]
    return people, [each for each in examples if each.weight not in (None, 1)]


def people_labels(examples: Iterable[Example]) -> list[Document]:
    """Those to measure by, which a machine's labels never are."""
    people, by_machine = split_by_weight(checked_examples(examples))
    if by_machine and not people:
        raise TrainingError(Message("labels.machine_no_truth", count=len(by_machine)))
    if by_machine:
        warn(Message("labels.machine_no_truth", count=len(by_machine)))
    return people


def distinct_machine_labels(labels: Iterable[Example]) -> list[Document]:
    """One for each text: the weightiest and, of equals, the last by its labels."""
    rows = checked_examples(labels, by_machine=True)
    rows.sort(key=lambda row: (1 if row.weight is None else row.weight, row.labels))
    kept = {row.key: row for row in rows if row.content.strip()}
    return [kept[key] for key in sorted(kept)]


def is_multi_label(examples: Sequence[Document], setting: bool | None) -> bool:
    several = next((example for example in examples if len(example.labels or ()) > 1), None)
    if several and setting is False:
        raise TrainingError(
            Message(
                "training.several_labels", text=several.content[:40], labels=several.labels or ()
            )
        )
    return bool(setting or several)


def _as_example(given: Example, number: int) -> Document:
    if isinstance(given, Document):
        example, labels = given, given.labels
    elif isinstance(given, tuple | list) and len(given) == 2:
        example, labels = as_document(given[0]), given[1]  # type: ignore[assignment]
    else:
        raise TypeError(f"Example {number} is {given!r:.40}; give a Document or (text, label).")
    if example.error is not None:
        raise TrainingError(example.error)
    if (origin := example.origin) and are_of_several_projects(origin.rivals):
        raise TrainingError(
            Message("results.whose_columns", columns=listing(origin.rivals)).at(origin.file)
        )
    if labels is None:
        raise TrainingError(Message("training.no_label", example=example.id or number))
    if example.weight is not None and not 0 <= example.weight <= 1:
        raise TrainingError(
            Message("training.bad_weight", example=example.id or number, weight=example.weight)
        )
    names = (
        list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    )
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise TrainingError(
                Message("training.bad_label", example=example.id or number, label=repr(name))
            )
    return replace(example, labels=tuple(sorted(set(map(str, names)))))


def pool_texts(
    pool: Iterable[str | Document], known: KnownColumns = NO_COLUMNS
) -> Iterable[str | Document]:
    if isinstance(pool, str):
        raise TypeError("Give the pool as a list of texts.")
    return texts_in(pool, known)


def distinct_pool(pool: Iterable[str | Document]) -> dict[bytes, Document]:
    kept: dict[bytes, Document] = {}
    for document in readable(map(as_document, pool_texts(pool))):
        if document.content.strip():
            key = document.key
            kept[key] = min(document, kept[key], key=_tie_break) if key in kept else document
    return kept


def _tie_break(document: Document) -> tuple[object, ...]:
    page = (document.title or "", document.headings, document.url or "")
    return *page, document.id or "", str(document.fields)


def _categories(
    examples: Sequence[Document], rules: Sequence[Rule], settings: Settings, tree: Tree
) -> tuple[str, ...]:
    names = {label for example in examples for label in example.labels or ()}
    names = names - tree.children.keys() | settings.categories.keys()
    similar = find_similar_names(
        (target.category for rule in rules for target in rule.targets), names
    )
    for rule in rules:
        for target in rule.targets:
            if other := similar.get(target.category):
                warn(
                    Message(
                        "training.similar_category",
                        line=rule.line,
                        category=target.category,
                        similar=other,
                    )
                )
    names |= {target.category for rule in rules for target in rule.targets if not target.negated}
    for rule in rules:
        for target in rule.targets:
            if target.category not in names:
                warn(Message("training.excludes_unknown", line=rule.line, category=target.category))
    if not names:
        raise TrainingError(Message("training.no_category"))
    if len(names) > MOST_CATEGORIES:
        raise TrainingError(
            Message("training.too_many_categories", count=len(names), limit=MOST_CATEGORIES)
        )
    return tuple(sorted(names))
