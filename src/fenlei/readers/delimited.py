"""CSV and TSV, and the tables that people copy from a chat."""

import csv
import re
from collections import deque
from collections.abc import Container, Iterator
from itertools import chain, islice

from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.decoding import decode, plain_newlines, text_lines
from fenlei.readers.names import known_names
from fenlei.readers.streams import Source
from fenlei.readers.tables import Row, find_header, non_empty, read_table
from fenlei.records import Document

_SEPARATORS = ",\t;|，"
_SAMPLE_ROWS = 40
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*\n')
_FENCE = re.compile(r"```\w*\s*")
_MARKDOWN_RULE = re.compile(r" *\|? *:?-+:? *(?:\| *:?-+:? *)+\|? *\n")


def is_markdown_table(head: str) -> bool:
    """Whether the first line that holds a bar has dashes below it, and is in no quoted cell."""
    before, _, after = head.partition("|")
    return bool(_MARKDOWN_RULE.match(after.partition("\n")[2])) and not before.count('"') % 2


def read_delimited(source: Source) -> Iterator[Document]:
    rows, separator = delimited_rows(source, known_names(source.options))
    return read_table(rows, source, "readers.line", tabs=separator == "\t")


def delimited_rows(source: Source, known: Container[str]) -> tuple[Iterator[Row], str]:
    """The rows, by the separator that gives a header of `known` names or an even table."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    head = plain_newlines(decode(source.head(), source.options.encoding))
    lines = text_lines(source)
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
    return _rows(lines, separator, padded), separator


def _markdown_rows(lines: Iterator[str | None]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line is None:
            yield _stray(line, number, "|")
        elif "|" in line and not _MARKDOWN_RULE.match(line):
            cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
            yield Row(number, [cell.strip().replace("\\|", "|") for cell in cells])


def sample_rows(head: str, separator: str) -> list[Row]:
    lines = (f"{line}\n" for line in head.split("\n"))
    return list(islice(non_empty(_rows(lines, separator, padded=False)), _SAMPLE_ROWS))


def _fit(head: str, separator: str, known: Container[str]) -> tuple[int, ...]:
    rows = sample_rows(head, separator)
    score, index = find_header(rows, known)
    if score:
        return (score, len(rows[index].cells))
    widths = [len(row.cells) for row in rows if len(row.cells) > 1]
    if len(widths) * 2 <= len(rows):
        return (0, False)
    return (0, True, separator == "\t", len(set(widths)) == 1, -head.find(separator))


def _rows(lines: Iterator[str | None], separator: str, padded: bool) -> Iterator[Row]:
    """Rows of cells. A stray quote spoils its own line, and not the lines that it swallows."""
    again: deque[str | None] = deque()
    taken: list[str | None] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line
        if line is None:
            taken.append(None)
            raise csv.Error

    number = 1
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, strict=True, skipinitialspace=padded
            ):
                if separator == "\t" and _are_whole_rows(taken, len(cells)):
                    raise csv.Error
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield _stray(taken[0], number, separator)
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            number += 1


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
