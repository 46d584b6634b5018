"""CSV and TSV, and the tables that people copy from a chat."""

import csv
import re
from collections import deque
from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, cast

from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.blocks import Block
from fenlei.readers.decoding import TextLines, decode, plain_newlines
from fenlei.readers.names import known_names
from fenlei.readers.streams import Source
from fenlei.readers.tables import Row, find_header, non_empty, read_table
from fenlei.records import Document

if TYPE_CHECKING:
    from fenlei.readers.grids import Grid

_SEPARATORS = ",\t;|，"
_SAMPLE_ROWS = 40
_MOST_TRIES = 20  # a grid is worth making if it takes such a part of the lines at hand
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*\n')
_FENCE = re.compile(r"```\w*\s*")
_MARKDOWN_RULE = re.compile(r" *\|? *:?-+:? *(?:\| *:?-+:? *)+\|? *\n")


def is_markdown_table(head: str) -> bool:
    """Whether the first line that holds a bar has dashes below it, and is in no quoted cell."""
    before, _, after = head.partition("|")
    return bool(_MARKDOWN_RULE.match(after.partition("\n")[2])) and not before.count('"') % 2


def read_delimited(source: Source) -> Iterator[Document | Block]:
    rows, separator = delimited_rows(source, known_names(source.options))
    grids = rows.grids if isinstance(rows, _Rows) and rows.has_grids else None
    return read_table(rows, source, "readers.line", separator == "\t", grids)


def delimited_rows(source: Source, known: Container[str]) -> tuple[Iterator[Row], str]:
    """The rows, by the separator that gives a header of `known` names or an even table."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    head = plain_newlines(decode(source.head(), source.options.encoding))
    lines: Iterator[str | None] = TextLines(source)
    if is_markdown_table(head):
        return _markdown_rows(lines), "|"
    if _FENCE.fullmatch(head.lstrip().partition("\n")[0]):
        lines = ("\n" if line and _FENCE.fullmatch(line) else line for line in lines)
    if hint := _EXCEL_HINT.match(head):
        separator = hint[1]
        lines = chain(["\n"], islice(lines, 1, None))
    else:
        usual = "\t" if "tsv" in (source.suffix, source.options.input_format) else ","
        separator = max(usual + _SEPARATORS, key=lambda each: _fit(head, each, known))
    first = next((row.cells for row in sample_rows(head, separator) if len(row.cells) > 1), [])
    padded = separator != "\t" and any(cell.startswith(" ") for cell in first[1:])
    return _Rows(lines, separator, padded), separator


def _markdown_rows(lines: Iterator[str | None]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line is None:
            yield _stray(line, number, "|")
        elif "|" in line and not _MARKDOWN_RULE.match(line):
            cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
            yield Row(number, [cell.strip().replace("\\|", "|") for cell in cells])


def sample_rows(head: str, separator: str) -> list[Row]:
    lines = (f"{line}\n" for line in head.split("\n"))
    return list(islice(non_empty(_Rows(lines, separator, padded=False)), _SAMPLE_ROWS))


def _fit(head: str, separator: str, known: Container[str]) -> tuple[int, ...]:
    rows = sample_rows(head, separator)
    score, index = find_header(rows, known)
    if score:
        return (score, len(rows[index].cells))
    widths = [len(row.cells) for row in rows if len(row.cells) > 1]
    if len(widths) * 2 <= len(rows):
        return (0, False)
    return (0, True, separator == "\t", len(set(widths)) == 1, -head.find(separator))


class _Rows(Iterator[Row]):
    """Rows of cells. A stray quote spoils its own line, and not the lines that it swallows."""

    def __init__(self, lines: Iterator[str | None], separator: str, padded: bool) -> None:
        self._lines, self._separator = lines, separator
        self.has_grids = isinstance(lines, TextLines) and separator.isascii() and not padded
        self._again: deque[str | None] = deque()
        self._taken: list[str | None] = []
        self._reader = partial(
            csv.reader, delimiter=separator, strict=True, skipinitialspace=padded
        )
        self._cells = self._reader(self._feed())
        self._number, self._irregular_run = 1, 0

    def __next__(self) -> Row:
        number, taken = self._number, self._taken
        taken.clear()
        try:
            cells = next(self._cells)
            if self._separator == "\t" and _are_whole_rows(taken, len(cells)):
                raise csv.Error
        except csv.Error:
            self._again.extendleft(reversed(taken[1:]))
            self._cells, self._number = self._reader(self._feed()), number + 1
            return _stray(taken[0], number, self._separator)
        self._number += len(taken)
        return Row(number, cells)

    def grids(self, width: int, headers: Sequence[list[str]]) -> Iterator["Grid"]:
        """The next rows, as long as they are regular. Where few are, it waits for the next run."""
        lines = cast(TextLines, self._lines)
        while not self._again and lines.runs_read > self._irregular_run:
            from fenlei.readers.grids import grid_of

            if data := lines.held():
                grid = grid_of(data, self._separator, width, headers)
                if not grid or grid.size * _MOST_TRIES < len(data):
                    self._irregular_run = lines.runs_read
                    return
                lines.skip(grid.size, grid.height)
                first, self._number = self._number, self._number + grid.height
                yield grid._replace(lines=grid.lines + first)
                if grid.is_last:
                    return
            if not lines.read_on():
                return

    def _feed(self) -> Iterator[str]:
        while line := self._again.popleft() if self._again else next(self._lines, ""):
            self._taken.append(line)
            yield line
        if line is None:
            self._taken.append(None)
            raise csv.Error


def _are_whole_rows(lines: list[str | None], width: int) -> bool:
    tabs = (line.count("\t") for line in lines if line and line.strip())
    return len(lines) > 1 and width > 1 and all(count == width - 1 for count in tabs)


def _stray(line: str | None, number: int, separator: str) -> Row:
    if line is None:
        return Row(number, [], limits.too_large(limits.DOCUMENT_BYTES))
    cells = line.rstrip("\n").split(separator)
    if separator == "\t":  # Most programs write TSV without quoting.
        return Row(number, cells)
    fault = Message("readers.stray_quote")
    return Row(number, cells, fault)
