"""JSON Lines, in runs of lines that any process can parse."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import orjson

from fenlei.readers import limits
from fenlei.readers.decoding import utf8_blocks
from fenlei.readers.json_values import TRIAL_ROWS, Fault, RowReader, value_or_fault
from fenlei.readers.streams import Source, Unreadable, failing
from fenlei.records import Document

_OPENING_BRACE = ord("{")


@dataclass(slots=True)
class Lines:
    """Lines that have been found but not yet parsed. They pickle, so a worker can parse them."""

    lines: list[bytes | None]  # None for one that is over the limit
    size: int
    first_line: int
    first_row: int  # blank lines are no rows
    reader: RowReader

    def rows(self) -> Iterator[tuple[int, Any]]:
        """Each row's value, after its line number."""
        for place, line in enumerate(self.lines, self.first_line):
            if line is None:
                yield place, Fault(limits.too_large(limits.DOCUMENT_BYTES))
                continue
            try:
                yield place, orjson.loads(line)
            except orjson.JSONDecodeError:
                if line := _trimmed(line):
                    yield place, value_or_fault(line)

    def documents(self) -> list[Document]:
        return list(self.reader.documents(self.rows(), self.first_row))

    def originals(self) -> list[bytes | None]:
        """For each document, its line as it stands in the file, if that is not too large."""
        trimmed = (line and _trimmed(line) for line in self.lines)
        return [line and line + b"\n" for line in trimmed if line != b""]


def _trimmed(line: bytes) -> bytes:
    # Joined files leave their byte-order marks at the starts of lines.
    return line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\x1a")


def read_json_lines(source: Source) -> Iterator[Lines]:
    """The first rows are parsed here too: they show whether the file has texts at all."""
    reader = RowReader(source, "readers.line")
    rest = _numbered(_runs(source), reader)
    ahead: list[Lines] = []

    def first_rows() -> Iterator[Any]:
        nonlocal rest
        try:
            for lines in islice(rest, 1 if source.live else TRIAL_ROWS):
                ahead.append(lines)
                yield from (row for _, row in lines.rows())
        except Unreadable as error:
            rest = failing(error)

    reader.check(first_rows())
    while ahead:
        yield ahead.pop(0)
    yield from rest


def _numbered(runs: Iterator[list[bytes | None]], reader: RowReader) -> Iterator[Lines]:
    line = row = 1
    for lines in runs:
        yield Lines(lines, sum(map(len, filter(None, lines))), line, row, reader)
        blank = [x for x in lines if x and x[0] != _OPENING_BRACE and not _trimmed(x)]
        line += len(lines)
        row += len(lines) - len(blank)


def _runs(source: Source) -> Iterator[list[bytes | None]]:
    """The whole lines of each block, as soon as it is read."""
    limit = limits.DOCUMENT_BYTES
    begun: list[bytes] = []
    begun_size = 0
    for block in filter(None, utf8_blocks(source)):
        lines = io.BytesIO(block).readlines()
        tail = b"" if block.endswith(b"\n") else lines.pop()
        if lines:
            first = b"".join([*begun, lines[0]]) if begun_size + len(lines[0]) < limit else None
            others = lines[1:]
            yield [first, *(others if len(block) < limit else (_within(x, limit) for x in others))]
            begun, begun_size = [], 0
        begun_size += len(tail)
        if begun_size < limit:
            begun.append(tail)
    if begun_size:
        yield [b"".join(begun) if begun_size < limit else None]


def _within(line: bytes, limit: int) -> bytes | None:
    return line if len(line) < limit else None
