"""What the readers found, as runs of rows that are classified together.

A block of a table stays columns. Whatever else was found is read as documents.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple, cast

from fenlei.arrays import Array
from fenlei.batch.executor import beside_the_gil
from fenlei.batch.inputs import Batch, Item, size_of
from fenlei.json_io import are_plain, json_line, plain_line
from fenlei.model import Model
from fenlei.model.model import batch_for
from fenlei.readers import Block, Lines, RawPage, documents_in
from fenlei.readers.cells import spelling
from fenlei.readers.columns import Columns
from fenlei.readers.names import ID, column_key
from fenlei.records import Document
from fenlei.strings import Strings
from fenlei.text import terms
from fenlei.text.compiling import worth_compiling
from fenlei.text.utf8 import decoded
from fenlei.writers.sheet import ID_COLUMN, Rows, column_of
from fenlei.writers.split import document_row
from fenlei.writers.verdicts import Column

_MANY_PAGES = 1 << 20  # bytes that are worth a process


class Run(NamedTuple):
    """The functions are for the writers, each of which calls the one that it needs."""

    batch: terms.Batch
    ids: Strings
    shown: Callable[[Array], Rows]  # a sheet's part of these rows
    documents: Callable[[], list[Document]]
    lines: Callable[[], list[bytes]]  # each document as JSON, if possible as it was written


@dataclass(frozen=True)
class RunReader:
    """With `several` inputs, a row's number follows its input's name."""

    model: Model
    several: bool
    id_column: str | None

    def runs(self, batch: Batch) -> Iterator[Run]:
        """A block or a run of lines stands alone, and any others in a row go together."""
        for _, own in groupby(batch, lambda item: isinstance(item[1], Block | Lines) and id(item)):
            if (run := self._run(list(own))).batch.size:
                yield run

    def _run(self, items: Sequence[Item]) -> Run:
        (name, first), documents = items[0], cache(lambda: self._documents(items))
        lines = cache(lambda: _lines(first, documents))
        if not self.model.columns:  # which only documents have
            block = first.block() if isinstance(first, Lines) and worth_compiling(0) else first
            if isinstance(block, Block) and (own := self._columns(name, block)):
                return Run(*own, documents, lines)
        held = documents()
        ids = [str(place) if own.id is None else own.id for place, own in enumerate(held, 1)]

        def shown(rows: Array) -> Rows:
            places = rows.tolist()
            return Rows.of([held[n] for n in places], [ids[n] for n in places], self.several)

        return Run(batch_for(self.model, held), Strings.of(ids), shown, documents, lines)

    def _columns(
        self, name: str, block: Block
    ) -> tuple[terms.Batch, Strings, Callable[[Array], Rows]] | None:
        if not (found := block.contents(f"{name}:" * bool(self.several and name))):
            return None
        (ids, texts, titles, urls), roles = found, cast(Columns, block.reader).roles
        if self.id_column and not roles.id:
            return None
        batch = terms.Batch(decoded(texts))
        if any(titles) or any(urls):
            fields = {"text": batch.strings, "title": titles, "url": urls}
            batch = terms.Batch.of_fields(len(ids), fields)

        @cache
        def columns() -> dict[str, Column]:
            own = {n: block.strings.get(n) or column_of(block.values(n)) for n in block.header}
            return {ID_COLUMN: ids, **own} if self.several else own

        def shown(rows: Array) -> Rows:
            own = {key: column[rows] for key, column in columns().items() if len(rows)}
            return Rows(own, list(own), texts[rows].encoded(), [roles], rows * 0)

        return batch, ids, shown

    def _documents(self, items: Sequence[Item]) -> list[Document]:
        found = [own for _, own in items]
        pages = sum(size_of(own) for own in found if isinstance(own, RawPage))
        spread: Any = beside_the_gil if pages > _MANY_PAGES else map
        read = zip(items, spread(documents_in, found), strict=True)
        return [self._named(name, own) for (name, _), some in read for own in some]

    def _named(self, name: str, document: Document) -> Document:
        numbered = self.several and name and document.id and document.id.isdecimal()
        if numbered and not _has_own_id(document, self.id_column):
            document.id = f"{name}:{document.id}"
        return document


def _lines(found: object, documents: Callable[[], list[Document]]) -> list[bytes]:
    originals = found.originals() if isinstance(found, Lines) else [None] * len(documents())
    if all(originals):
        return cast(list[bytes], originals)
    pairs = list(zip(originals, documents(), strict=True))
    line = plain_line if are_plain([each.fields for own, each in pairs if not own]) else json_line
    return [own or line(document_row(each)) for own, each in pairs]


def _has_own_id(document: Document, id_column: str | None) -> bool:
    fields = document.fields or {}
    values = (fields[name] for name in _id_names(tuple(fields), id_column))
    return any(not isinstance(v, list | dict) and spelling(v) == document.id for v in values)


@lru_cache(1000)
def _id_names(header: tuple[str, ...], given: str | None) -> list[str]:
    keys = {column_key(given)} if given else ID[0] | ID[1]
    numbered = enumerate(header, 1)
    return [name for place, name in numbered if column_key(name) in keys or str(place) == given]
