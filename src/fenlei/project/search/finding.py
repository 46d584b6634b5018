"""A search, and what it finds."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args, overload

import numpy as np

from fenlei.arrays import Array, Flags
from fenlei.display import shortened
from fenlei.errors import FenleiError, unwarned, warn
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.project.current.retraining import ModelKeeper
from fenlei.project.labels.categories import categories_in, ended_names, known_category, tree_in
from fenlei.project.review.disputes import lowest_taught
from fenlei.project.search.index import STATUSES, Coded, Decided, Index, Shelf, compiled
from fenlei.project.search.writing import policy_of, write_lines, write_sheet
from fenlei.project.store.database import Transaction, transaction
from fenlei.project.store.facts import CATEGORIES, MODEL, PRECISION, RULES, SETTINGS, Draft
from fenlei.project.store.schema import AUDIT, EXAMPLE, MACHINE
from fenlei.records import Decision, Document, Span
from fenlei.rules.joined_keywords import doubtful_keywords
from fenlei.rules.parser import parse_rules, parse_search
from fenlei.rules.printing import format_condition
from fenlei.rules.syntax import And, ColumnTest, Condition, Keyword, keywords_by_category
from fenlei.text.folding import Folding
from fenlei.tree import Tree
from fenlei.writers import Layout, choose_format

Among = Literal["pool", "examples", "audit", "machine"]

_READ_AT_ONCE = 1000
_ALIKE, _LIKEST = 0.5, 10  # at least so much of the mean likeness of the likest


@dataclass(frozen=True)
class Query:
    """As the arguments of `Project.find` and `Project.seek`. It is among the `keys`, if given."""

    match: str = ""
    like: str = ""
    category: str | None = None
    status: str | None = None
    confidence: tuple[float, float] = (0, 1)
    label: str | None = None
    by: str | None = None
    among: Among | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    seek: str | None = None
    passed: Collection[bytes] = ()
    keys: Collection[bytes] | None = None
    count: int | None = None

    def __post_init__(self) -> None:
        for given, known in ((self.status, STATUSES), (self.among, get_args(Among))):
            if given not in (None, *known):
                raise FenleiError(Message("search.unknown_choice", given=given, choices=known))
        if not 0 <= self.confidence[0] <= self.confidence[1] <= 1:
            raise FenleiError(Message("search.bad_confidence"))
        if self.seek is not None and not self.seek.strip():
            raise FenleiError(Message("project.blank_name"))

    @property
    def condition(self) -> Condition | None:
        tests = (Keyword(ColumnTest.of(*test)) for test in self.columns.items())
        parts = tuple(filter(None, [parse_search(self.match), *tests]))
        return And(parts) if len(parts) > 1 else next(iter(parts), None)


@dataclass(frozen=True)
class Match:
    """A `document` with the labels that stand, and who they are `by`; in the pool both are None.

    There is no `decision` without a model. `offsets` mark in the `text` what it was found by, and
    its `likeness` is at most 1.
    """

    key: str
    document: Document
    decision: Decision | None
    by: str | None
    audit: bool
    offsets: tuple[Span, ...]
    likeness: float | None

    @property
    def text(self) -> str:
        return self.document.content

    def excerpt(self, length: int) -> tuple[str, list[Span]]:
        """The stretch of the text round its first mark, and the offsets in that."""
        first = self.offsets[0] if self.offsets else (0, 0)
        start = 0 if first[1] <= length // 2 else max(first[0] - length // 8, 0)
        start = max(min(start, len(self.text) - length // 2), 0)
        opening = "…" * bool(start)
        shift, text = len(opening) - start, shortened(opening + self.text[start:], length)
        return text, [(a + shift, b + shift) for a, b in self.offsets if b + shift <= len(text)]

    def to_dict(self) -> dict[str, Any]:
        """The decision's JSON object, with the text and the `label` that a person gave it."""
        own = self.decision.to_dict() if self.decision else {}
        own |= {"id": self.document.id, "key": self.key, "text": self.text}
        own |= {"label": self.document.labels, "by": self.by, "offsets": self.offsets}
        more = {"likeness": self.likeness, "fields": self.document.fields}
        return own | {name: value for name, value in more.items() if value is not None}


@dataclass(frozen=True, eq=False, repr=False)
class Found(Sequence[Match]):
    """The matches, each made when it is read, as the project stood after that `change`.

    Counts come largest first. A parent's takes in those below it, and "" is none of the categories.
    """

    change: int
    condition: str  # as a rule would spell it
    _path: Path
    _shelf: Shelf
    _rows: Array
    _model: Model | None
    _decided: Decided | None
    _tree: Tree
    _marks: Callable[[Document], tuple[Span, ...]]
    _likeness: Array | None

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<fenlei: {len(self):,} matches>"

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> list[Match]: ...
    def __getitem__(self, index: int | slice) -> Match | list[Match]:
        matches = self._matches(np.atleast_1d(self._rows[index]).tolist())
        return matches if isinstance(index, slice) else matches[0]

    def __iter__(self) -> Iterator[Match]:
        for start in range(0, len(self), _READ_AT_ONCE):
            yield from self[start : start + _READ_AT_ONCE]

    @property
    def categories(self) -> dict[str, int]:
        """How many the model gives each category."""
        return self._counts(self._decided.labels) if self._decided else {}

    @property
    def labels(self) -> dict[str, int]:
        """How many people have given each."""
        return self._counts(self._shelf.labels)

    @property
    def statuses(self) -> dict[str, int]:
        if not self._decided:
            return {}
        sizes = np.bincount(self._decided.statuses[self._rows], minlength=len(STATUSES))
        return dict(zip(STATUSES, sizes.tolist(), strict=True))

    @property
    def authors(self) -> dict[str, int]:
        counts = self._shelf.people.counts(self._rows, tuple)
        return {name: count for name, count in counts.items() if name}

    def first(self, count: int) -> Self:
        return replace(self, _rows=self._rows[:count])

    def values(self, column: str) -> dict[str, int]:
        """How many have each value in one of their own columns."""
        counts = self._shelf.texts.column(column).counts(self._rows, tuple)
        return {value: count for value, count in counts.items() if value}

    def write(
        self,
        path: PathLike | None,
        *,
        format: str | None = None,
        language: str = "en",
        overwrite: bool = False,
    ) -> None:
        """As JSON Lines, or as a sheet that can be corrected and taught. None is stdout."""
        chosen, policy = choose_format(path, format), policy_of(self._path, overwrite)
        if chosen == "jsonl":
            write_lines((match.to_dict() for match in self), path, policy)
            return
        starts = range(0, len(self), _READ_AT_ONCE)
        pieces = (self._documents(self._rows[n : n + _READ_AT_ONCE].tolist()) for n in starts)
        layout = Layout(chosen, language=language)
        write_sheet(pieces, self.condition or "*", self._model, layout, path, policy)

    def _counts(self, labels: Coded) -> dict[str, int]:
        return labels.counts(self._rows, self._tree.with_ancestors)

    def _documents(self, rows: Sequence[int]) -> list[Document]:
        documents, labels = self._shelf.texts.documents, self._shelf.labels
        return [replace(documents[row], labels=labels.distinct[labels.codes[row]]) for row in rows]

    def _matches(self, rows: Sequence[int]) -> list[Match]:
        shelf, documents = self._shelf, self._documents(rows)
        with unwarned():
            decisions = self._model.classify(documents) if self._model else [None] * len(rows)
        return [
            Match(
                shelf.texts.keys[row].hex(),
                document,
                decision,
                shelf.authors.get(row),
                bool(shelf.audited[row]),
                self._marks(document),
                None if self._likeness is None else round(float(self._likeness[row]), 4),
            )
            for row, document, decision in zip(rows, documents, decisions, strict=True)
        ]


class _Settled(Draft):
    """The project's settings and categories, which outlive the transaction: writers wait for it."""

    def __init__(self, project: Transaction) -> None:
        super().__init__(project)
        draft, kinds = Draft(project), (CATEGORIES, MODEL, PRECISION, RULES, SETTINGS)
        self._facts = {kind: project.fact(kind) for kind in kinds}
        self._names = {kind: draft.label_names(kind) for kind in (EXAMPLE, AUDIT, MACHINE)}

    def stored(self, kind: str, key: bytes) -> str | None:
        return self._facts[kind]

    def label_names(self, kind: str) -> Set[str]:
        return self._names[kind]


def find(keeper: ModelKeeper, index: Index, query: Query) -> Found:
    condition = query.condition
    for keyword in doubtful_keywords(condition, query.match) if condition else ():
        warn(Message("search.several_words", keyword=keyword))
    if keeper.is_outdated():
        keeper.try_refresh()
    with transaction(keeper.path) as project:
        shelf, current, change = index.within(project), keeper.within(project), project.head()
        draft = _Settled(project)
    texts, tree = shelf.texts, tree_in(draft)
    decided = texts.decided(current, tuple(draft.ids.names.items())) if current else None
    chosen = _filtered(query, draft, shelf, decided)
    if condition and texts.keys:
        chosen &= texts.holding(condition)
    rows, likeness, terms = np.flatnonzero(chosen), None, list[str]()
    if query.seek and len(rows):
        rows, terms = _likeliest(query, draft, shelf, rows)
    elif query.like.strip() and len(rows):
        space = texts.likeness(draft)
        likeness = texts.kept("like", (space, query.like), lambda: space.to(query.like))
        rows = rows[np.argsort(-likeness[rows], kind="stable")]
        least = _ALIKE * likeness[rows[:_LIKEST]].mean()
        rows, terms = rows[likeness[rows] > max(least, 0)], space.telling_terms(query.like)
    spelled = format_condition(condition) if condition else ""
    about = (current and current.model, decided, tree, _marker(condition, terms), likeness)
    return Found(change, spelled, keeper.path, shelf, rows[: query.count], *about)


def _filtered(query: Query, draft: Draft, shelf: Shelf, decided: Decided | None) -> Flags:
    labelled = shelf.labels.where(lambda _: True)
    chosen = np.ones(len(labelled), bool)
    if query.among:
        among = {
            "pool": ~labelled,
            "examples": labelled & ~shelf.audited,
            "audit": shelf.audited,
            "machine": shelf.machines.where(bool),
        }
        chosen &= among[query.among]
    if query.keys is not None:
        chosen &= np.isin(np.arange(len(chosen)), _rows_of(shelf, query.keys))
    if query.by is not None:
        authors = shelf.machines if query.among == "machine" else shelf.people
        chosen &= authors.where(lambda names: query.by in names)
    if query.label is not None:
        chosen &= _under(draft, shelf.labels, query.label)
    if query.category is not None:
        chosen &= _under(draft, decided.labels if decided else shelf.labels, query.category)
    if query.status or query.confidence != (0, 1):
        if decided is None:
            raise FenleiError(Message("search.no_model"))
        low, high = query.confidence
        chosen &= (decided.confidences >= low) & (decided.confidences <= high)
        if query.status:
            chosen &= decided.statuses == STATUSES.index(query.status)
    return chosen


def _under(draft: Draft, labels: Coded, name: str) -> Flags:
    if not name:
        return labels.where(lambda own: not own)
    branch = set(tree_in(draft).branch(known_category(draft, ended_names(draft).get(name, name))))
    return labels.where(lambda own: not branch.isdisjoint(own))


def _rows_of(shelf: Shelf, keys: Collection[bytes]) -> Array:
    rows = shelf.texts.rows
    return np.array([rows[key] for key in keys if key in rows], int)


def _likeliest(query: Query, draft: Draft, shelf: Shelf, rows: Array) -> tuple[Array, list[str]]:
    """The unlabelled ones among the `rows`, in order, and the terms of what it started from."""
    from fenlei.training.dataset import name_words

    tree, settings, texts, typed = tree_in(draft), draft.settings, shelf.texts, query.seek or ""
    name = tree.find(ended_names(draft).get(typed, typed.strip()))
    keywords = keywords_by_category(parse_rules(draft.rules)).get(name, [])
    said = [name_words(tree.short(name)), settings.categories.get(name, ""), *keywords]
    if entry := settings.taxonomy.get(name):
        said += [entry["description"], *entry["keywords"]]
    hints = [", ".join(filter(None, said)), *filter(None, [query.like.strip()])]
    known, above = shelf.labels.where(lambda _: True), set(tree.path(name))
    belongs = _under(draft, shelf.labels, name) if name in categories_in(draft) else known & False
    teaching = np.flatnonzero(known & ~shelf.audited)
    teaching = teaching[np.argsort(shelf.changes[teaching], kind="stable")]
    strangers = shelf.labels.where(above.isdisjoint) & ~belongs
    passed = _rows_of(shelf, query.passed)
    others = np.append(teaching[strangers[teaching]], passed[~known[passed]])
    space = texts.likeness(draft)
    scores = space.belonging(hints, teaching[belongs[teaching]], others)
    rows = np.setdiff1d(rows[~known[rows]], passed, assume_unique=True)
    if lowest := lowest_taught(draft):
        rows = rows[[texts.keys[row] >= lowest for row in rows.tolist()]]
    return rows[np.argsort(-scores[rows], kind="stable")], space.telling_terms(", ".join(hints))


def _marker(
    condition: Condition | None, terms: Sequence[str]
) -> Callable[[Document], tuple[Span, ...]]:
    rules = condition and compiled(condition)
    edges = ((r"(?<![a-z])", r"(?![a-z])") if term.isascii() else ("", "") for term in terms)
    patterns = [re.compile(re.escape(t).join(own)) for t, own in zip(terms, edges, strict=True)]

    def marks(document: Document) -> tuple[Span, ...]:
        if not (rules or patterns):
            return ()
        folded = Folding.default().fold_with_offsets(document.content)
        if rules and (fired := rules.fired_on(folded, document)) and fired[0].offsets:
            return fired[0].offsets
        text = folded.text
        spans = (found.span() for pattern in patterns for found in pattern.finditer(text))
        return tuple(sorted((int(folded.starts[a]), int(folded.ends[b - 1])) for a, b in spans))

    return marks
