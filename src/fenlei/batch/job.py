"""The work on one batch, from what the readers found to bytes that are ready to write."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from fenlei.batch.inputs import Batch
from fenlei.batch.options import Options, Summary
from fenlei.errors import FenleiError
from fenlei.files import PathLike
from fenlei.progress import Progress, quiet
from fenlei.readers import Lines, RawPage
from fenlei.readers.cells import spelling
from fenlei.readers.columns import listing
from fenlei.readers.names import ID, column_key
from fenlei.records import Decision, Document
from fenlei.tree import Tree
from fenlei.writers import Layout, split

if TYPE_CHECKING:
    from fenlei.model import Model


class Outcome(NamedTuple):
    piece: Any
    statuses: Counter[str]
    kept: int


@dataclass(frozen=True)
class Job:
    """It pickles, and gives the same outcome in any process. `several` is for several inputs."""

    model: "Model"
    options: Options
    several: bool = False
    revise: Callable[[list[Document], list[Decision]], list[Decision]] | None = None

    def __post_init__(self) -> None:
        options, categories = self.options, self._categories
        if isinstance(options.keep, str):
            raise TypeError("Give a list of categories to keep, even for one: [category].")
        if unknown := [name for name in options.keep if self._tree.find(name) not in categories]:
            raise FenleiError(
                f"The model has no category {listing(unknown)}. It has {listing(categories)}. "
                "Give each one its own --keep."
            )
        if not 0 <= (options.min_confidence or 0) <= 1:
            raise FenleiError(f"--min-confidence is {options.min_confidence}. Give 0 to 1.")

    def __call__(self, batch: Batch) -> Outcome:
        documents = [document for item in batch for document in self._documents(*item)]
        options, layout = self.options, self._layout
        why = not options.split and (options.why or layout.needs_why)
        decisions = self.model.classify(documents, why=why, top=options.top)
        if self.revise:
            decisions = self.revise(documents, decisions)
        statuses: Counter[str] = Counter([decision.status for decision in decisions])
        results: Iterable[tuple[Document, Decision]] = zip(documents, decisions, strict=True)
        if not (options.split or options.selective):
            return Outcome(layout.render(results), statuses, len(decisions))
        wanted = list(map(self._wanted, decisions))
        kept = sum(map(bool, wanted)) if options.selective else len(decisions)
        if options.split:
            return Outcome(self._by_file(results, wanted, _original_lines(batch)), statuses, kept)
        return Outcome(layout.render(compress(results, wanted)), statuses, kept)

    def write(
        self, outcomes: Iterable[Outcome], path: PathLike | None, progress: Progress = quiet
    ) -> Summary:
        """Write to a file or folder that appears whole or not at all, or to stdout."""
        summary = Summary()

        def pieces() -> Iterator[Any]:
            for outcome in outcomes:
                summary.statuses.update(outcome.statuses)
                summary.kept += outcome.kept
                progress("Classifying", summary.statuses.total(), None)
                yield outcome.piece

        if self.options.split and path is not None:
            split.write_split(pieces(), path)
        else:
            self._layout.write(pieces(), path)
        return summary

    def warm_up(self) -> None:
        """Load the kernels, for a process that will meet much text."""
        from fenlei.text.compiling import worth_compiling

        worth_compiling(1 << 40)
        self.model.classify(["预热 warm"])

    @cached_property
    def _layout(self) -> Layout:
        from fenlei.model.model import model_digest

        options = self.options
        top = min(options.top, len(self.model.categories)) if options.top_columns else 0
        layout = Layout(options.format, options.fields, self.several, top, self._tree)
        return replace(layout, model=model_digest(self.model)) if layout.needs_why else layout

    @property
    def _tree(self) -> Tree:
        from fenlei.model.model import tree_of

        return tree_of(self.model)

    @property
    def _categories(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.model.categories, *self._tree.inner]))

    def _documents(self, name: str, found: Document | RawPage | Lines) -> list[Document]:
        if isinstance(found, Lines):
            documents = found.documents()
        else:
            documents = [found.document() if isinstance(found, RawPage) else found]
        if self.several and name:
            id_column = self.options.reading.id_column
            for document in documents:
                if document.id and document.id.isdecimal() and not _has_own_id(document, id_column):
                    document.id = f"{name}:{document.id}"
        return documents

    def _wanted(self, decision: Decision) -> list[str]:
        """The categories that it was filed under and that pass."""
        least = self.options.min_confidence or 0
        labels = decision.labels if decision.status == "filed" else []
        scores = decision.scores | (decision.parent_scores or {})
        return [name for name in labels if name in self._kept and scores[self._kept[name]] >= least]

    @cached_property
    def _kept(self) -> dict[str, str]:
        """The categories to keep, each with the highest one that it is kept for."""
        tree = self._tree
        if not (named := {tree.find(name) for name in self.options.keep}):
            return {name: name for name in self._categories}
        return {
            name: kept
            for name in self._categories
            for kept in reversed(tree.path(name))
            if kept in named
        }

    @cached_property
    def _files(self) -> dict[str, str]:
        return split.file_names(self._categories)

    def _by_file(
        self,
        results: Iterable[tuple[Document, Decision]],
        wanted: Sequence[list[str]],
        originals: Iterable[bytes | None],
    ) -> dict[str, bytes]:
        lines: defaultdict[str, bytearray] = defaultdict(bytearray)
        for (document, decision), labels, original in zip(results, wanted, originals, strict=True):
            names = [self._files[label] for label in labels]
            if not (names or self.options.selective):
                names = [split.status_file(decision.status)]
            for name in names:
                lines[name] += original or split.document_line(document)
        return {name: bytes(found) for name, found in lines.items()}


def _original_lines(batch: Batch) -> Iterator[bytes | None]:
    for _, found in batch:
        yield from found.originals() if isinstance(found, Lines) else [None]


def _has_own_id(document: Document, id_column: str | None) -> bool:
    fields = document.fields or {}
    values = (fields[name] for name in _id_names(tuple(fields), id_column))
    return any(not isinstance(v, list | dict) and spelling(v) == document.id for v in values)


@lru_cache(1000)
def _id_names(header: tuple[str, ...], given: str | None) -> list[str]:
    keys = {column_key(given)} if given else ID[0] | ID[1]
    numbered = enumerate(header, 1)
    return [name for place, name in numbered if column_key(name) in keys or str(place) == given]
