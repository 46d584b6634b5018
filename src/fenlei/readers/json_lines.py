"""JSON Lines, in runs of lines that any thread can parse."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from fenlei.errors import InputError
from fenlei.json_io import loads
from fenlei.readers import limits
from fenlei.readers.blocks import Block, is_plain
from fenlei.readers.columns import Columns
from fenlei.readers.decoding import TOO_LONG, line_runs, utf8_blocks
from fenlei.readers.json_values import Fault, RowReader, value_or_fault
from fenlei.readers.streams import Lookahead, Source
from fenlei.records import Document, TextColumns

if TYPE_CHECKING:
    from fenlei.arrays import Array

_TRIAL_RUNS = 25


@dataclass(slots=True)
class Lines:
    """Rows that have been found but not yet parsed.

    Each is a stretch of `data` that ends in a line break, or an empty one if it is over the limit.
    """

    data: bytes
    starts: "Array"
    ends: "Array"
    places: "Array"  # line numbers; blank lines are no rows
    first_row: int
    reader: RowReader

    def rows(self, wanted: slice = slice(None)) -> Iterator[tuple[int, Any]]:
        """Each row's value, after its line number."""
        for place, line in zip(self.places[wanted].tolist(), self._lines(wanted), strict=True):
            if not line:
                yield place, Fault(limits.too_large(limits.DOCUMENT_BYTES))
            elif type(value := value_or_fault(line)) is Fault:
                yield place, value_or_fault(_trimmed(line))
            else:
                yield place, value

    def documents(self, wanted: slice = slice(0, None)) -> list[Document]:
        return list(self.reader.documents(self.rows(wanted), self.first_row + wanted.start))

    def block(self) -> Block | None:
        """By pyarrow, if each line is one object that has only the first one's keys and types."""
        import numpy as np
        import pyarrow as pa
        import pyarrow.json

        from fenlei.readers.arrow import strings_in

        first = next((row for _, row in self.rows(slice(1))), None)
        if not (isinstance(first, dict) and (reader := self._columns(first))):
            return None
        codes, name = np.frombuffer(self.data, np.uint8), reader.roles.id
        lasts = np.where(codes[self.ends - 2] == ord("\r"), self.ends - 3, self.ends - 2)
        framed = (codes[self.starts] == ord("{")) & (codes[lasts] == ord("}"))
        if not (framed & (self.ends > self.starts)).all():
            return None
        try:
            kinds = {
                k: pa.int64() if k == name and type(v) is int else _type(v)
                for k, v in first.items()
            }
            table = pyarrow.json.read_json(
                pa.BufferReader(self.data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(self.data) + 1),
                pyarrow.json.ParseOptions(pa.schema(kinds), unexpected_field_behavior="error"),
            )
            table.validate(full=True)
            (batch,) = table.combine_chunks().to_batches()
        except (pa.ArrowException, RecursionError, UnicodeError):
            return None
        read = TextColumns(reader.roles.title, reader.roles.texts).names
        if len(batch) != len(self.starts) or any(batch[own].null_count for own in read):
            return None
        parsed = cache(lambda: list(map(loads, self._lines(slice(None)))))

        def values(key: str) -> list[Any]:
            """Other numbers than ids stay as they are written."""
            is_id = batch[key].type == pa.int64()
            return batch[key].to_pylist() if is_id else [row.get(key) for row in parsed()]

        columns = (list(first), strings_in(batch, checked=True), values)
        return Block(reader, *columns, "readers.line", self.places, self.first_row, len(self.data))

    def originals(self) -> list[bytes | None]:
        """For each document, its line as it stands in the file, if that is not too large."""
        return [_trimmed(line) + b"\n" if line else None for line in self._lines(slice(None))]

    def _columns(self, row: dict[str, Any]) -> Columns | None:
        with suppress(InputError):
            reader = self.reader._shapes.get(tuple(row)) or self.reader._columns(row)
            return reader if is_plain(reader) else None
        return None

    def _lines(self, wanted: slice) -> Iterator[bytes]:
        cuts = map(slice, self.starts[wanted].tolist(), self.ends[wanted].tolist())
        return map(self.data.__getitem__, cuts)


def _type(value: Any) -> Any:
    import pyarrow as pa

    match value:
        case dict():
            return pa.struct({key: _type(item) for key, item in value.items()})
        case list():
            return pa.list_(_type(next(iter(value), None)))
        case int() | float():
            return pa.bool_() if isinstance(value, bool) else pa.float64()
    return pa.string()


def _trimmed(line: bytes) -> bytes:
    # Joined files leave their byte-order marks at the starts of lines.
    return line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\x1a")


def read_json_lines(source: Source) -> Iterator[Lines]:
    """The first rows are parsed here too: they show whether the file has texts at all."""
    reader = RowReader(source, "readers.line")
    runs = Lookahead(_numbered(line_runs(utf8_blocks(source), source.live), reader))
    first = islice(runs.peek(), 1 if source.live else _TRIAL_RUNS)
    reader.check(row for lines in first for _, row in lines.rows())
    yield from runs


def _numbered(runs: Iterator[bytes], reader: RowReader) -> Iterator[Lines]:
    import numpy as np

    line = row = 1
    for data in runs:
        codes = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(codes == ord("\n")) + 1
        starts = np.append(0, ends[:-1])
        too_large = ends - starts >= limits.DOCUMENT_BYTES
        too_large[0] |= data.startswith(TOO_LONG)
        kept = too_large | (codes[starts] == ord("{"))
        for place in np.flatnonzero(~kept).tolist():
            kept[place] = bool(_trimmed(data[starts[place] : ends[place]]))
        rows, ends = np.flatnonzero(kept), np.where(too_large, starts, ends)
        yield Lines(data, starts[rows], ends[rows], rows + line, row, reader)
        line, row = line + len(kept), row + len(rows)
