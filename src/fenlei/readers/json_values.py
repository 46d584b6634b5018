"""JSON values as Documents, whatever the file that held them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from fenlei.errors import InputError
from fenlei.json_io import loads
from fenlei.messages import Message, message_of, without_place
from fenlei.readers import limits
from fenlei.readers.columns import Columns, NoTextColumn, bad_row
from fenlei.readers.exports.spacy import rows_in
from fenlei.readers.rows import Reshaped, reader_for, surveyed
from fenlei.readers.streams import Source
from fenlei.records import Document

# So many rows without a text, before any with one, are a fault of the file and not of a row.
TRIAL_ROWS = 100
_REMEMBERED_SHAPES = 1000


@dataclass(frozen=True, slots=True)
class Fault:
    cause: Message


def value_or_fault(line: bytes) -> Any:
    try:
        return loads(line)
    except UnicodeError:
        return Fault(Message("readers.line_encoding"))
    except (ValueError, RecursionError) as error:
        cause, _, column = json_fault(error)
        return Fault(Message("readers.bad_json_line", cause=cause, column=column))


def json_fault(error: Exception) -> tuple[str, int, int]:
    """Its cause, line and column."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting"), error.lineno, error.colno
    return str(error).partition(";")[0], 1, 1


class RowReader:
    """Reads each row by itself, so that any run of them can be read in any thread."""

    def __init__(self, source: Source, unit: str) -> None:
        """`unit` is the code that words the place of a row."""
        self._source = source
        self._unit = unit
        self._shapes: dict[tuple[str, ...], Columns | Reshaped] = {}

    def check(self, rows: Iterable[Any]) -> None:
        """Raise what is wrong with the whole file, as its first rows show."""
        no_text, rows = None, iter(rows)
        first = [row for row in islice(rows, TRIAL_ROWS) if isinstance(row, dict)]
        self._source = surveyed(self._source, first, (r for r in rows if isinstance(r, dict)))
        for row in first:
            try:
                self._columns(row)
            except NoTextColumn as error:
                no_text = no_text or error
            else:
                return
        if no_text and not self._source.live:
            raise no_text

    def documents(self, rows: Iterable[tuple[int, Any]], first: int = 1) -> Iterator[Document]:
        """`rows` come with their places in the file, and are numbered from `first`."""
        shapes, unit = self._shapes, self._unit
        for number, (place, row) in enumerate(rows, first):
            if type(row) is dict and (columns := shapes.get(tuple(row))):
                yield columns.document(row, number, unit, place)
            else:
                yield self._unfamiliar(row, number, place)

    def _columns(self, row: dict[str, Any]) -> Columns | Reshaped:
        if len(self._shapes) >= _REMEMBERED_SHAPES:
            self._shapes.clear()
        columns = self._shapes[tuple(row)] = reader_for(row, self._source, table=False)
        return columns

    def _unfamiliar(self, row: Any, number: int, place: int) -> Document:
        source, unit = self._source, self._unit
        identity = f"{source.row_prefix}{number}"
        if isinstance(row, str) and limits.is_too_large(row):
            row = Fault(limits.too_large(limits.DOCUMENT_BYTES))
        if isinstance(row, str):
            return Document(row, identity)
        if isinstance(row, list):
            row = next(rows_in(row))
        if not isinstance(row, dict):
            cause = row.cause if isinstance(row, Fault) else Message("readers.not_an_object")
            return bad_row(source, identity, unit, place, cause)
        try:
            columns = self._columns(row)
        except InputError as error:
            own = row.get(source.options.id_column or "id")
            identity = str(own) if isinstance(own, str | int) else identity
            return bad_row(source, identity, unit, place, without_place(message_of(error)), row)
        return columns.document(row, number, self._unit, place)
