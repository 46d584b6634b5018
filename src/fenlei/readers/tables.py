"""Rows of cells to Documents: finding the header, or doing without one."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from fenlei.messages import Message
from fenlei.readers.cells import spelling
from fenlei.readers.columns import Columns, UnclearColumns, bad_row, listing
from fenlei.readers.marks import are_marks, is_mark
from fenlei.readers.names import (
    KEYWORDS,
    LABEL,
    LIKE_BODY,
    LIKE_LABEL,
    LIKE_TITLE,
    column_key,
    is_like,
    known_names,
)
from fenlei.readers.rows import Reshaped, reader_for, surveyed
from fenlei.readers.streams import Source, Unreadable, failing
from fenlei.records import Document, Origin

SAMPLE_ROWS = 200
_HEADER_ROWS = 30
_PADDLE_PATH = r"\w##\w"  # PaddleNLP joins a path so, and several labels with commas


class Row(NamedTuple):
    """The cells that start on `line`, or the `fault` that spoils them."""

    line: int
    cells: Sequence[Any]
    fault: Message | None = None


def filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def non_empty(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if row.fault or any(map(filled, row.cells)))


def find_header(rows: Sequence[Row], known: Container[str]) -> tuple[int, int]:
    """How many known names the header has (0 without one), and its index below any title."""
    best, widest_above = (0, 0), 0
    for index, row in enumerate(rows[:_HEADER_ROWS]):
        score = sum(column_key(cell) in known for cell in row.cells)
        width = sum(map(filled, row.cells))
        # One known name below rows as wide as its own is a document that happens to say it.
        if score > best[0] and (score > 1 or widest_above < max(width, 2)):
            best = (score, index)
        widest_above = max(widest_above, width)
    return best


def read_table(rows: Iterable[Row], source: Source, unit: str, tabs: bool) -> Iterator[Document]:
    """Documents from rows. With `tabs`, two columns need no header."""
    sample, rest = _sample(non_empty(rows), _HEADER_ROWS if source.live else SAMPLE_ROWS)
    if not sample:
        next(rest, None)
        return
    known = known_names(source.options)
    score, index = find_header(sample, known)
    if score == 1 and tabs and _is_a_label(sample[index], sample[index + 1 :], known):
        score = 0
    if not score and (unusual := _unusual_header(sample, source)) is not None:
        score, index = 1, unusual
    header = list(sample[index].cells) if score else []
    if score:
        sample = sample[index + 1 :]
    elif sample[1:] and _is_numbering(sample[0].cells):
        indexed = len(sample[0].cells) == 3
        sample, source = sample[1:], _without_header(sample[1:], source, True, indexed)
    else:
        source = _without_header(sample, source, tabs)
    width = len(header) or max(len(row.cells) for row in sample)
    names = _distinct([spelling(cell).strip() for cell in header] or [""] * width)
    used = [
        position
        for position in range(width)
        if not header
        or filled(header[position])
        or any(any(map(filled, row.cells[position : position + 1])) for row in sample)
    ]
    whole = [row for row in sample if not row.fault and row.cells != header] or [Row(0, ())]
    padded = ([*row.cells, *[""] * width] for row in whole)
    first = [{names[at]: cells[at] for at in used} for cells in padded]
    columns = reader_for(first[0], surveyed(source, first), table=True)
    unused = [name for position, name in enumerate(names) if position not in set(used)]
    body = (row for row in chain(sample, rest) if row.fault or row.cells != header)
    for number, row in enumerate(body, 1):
        yield _document(row, number, names, unused, columns, unit)


def _sample(rows: Iterator[Row], size: int) -> tuple[list[Row], Iterator[Row]]:
    """The first rows and the rest. A fault among the first waits for its turn."""
    sample: list[Row] = []
    try:
        sample.extend(islice(rows, size))
    except Unreadable as error:
        return sample, failing(error)
    return sample, rows


def _unusual_header(sample: Sequence[Row], source: Source) -> int | None:
    """The first row of several cells, if its names are like a header's or stand above marks."""
    index = next((at for at, row in enumerate(sample) if sum(map(filled, row.cells)) > 1), None)
    if index is None or any(name.isdecimal() for name in source.options.text_columns):
        return None
    cells, below = sample[index].cells, sample[index + 1 :]
    columns = [
        [c for row in below for c in row.cells[at:][:1] if filled(c)] for at in range(len(cells))
    ]
    unique = [cell for cell, own in zip(cells, columns, strict=True) if cell not in own]
    texts = any(
        is_like(like, cell) for cell in unique for like in (LIKE_BODY, LIKE_TITLE, KEYWORDS)
    )
    marked = sum(
        filled(cell) and not is_mark(cell) and are_marks(own)
        for cell, own in zip(cells, columns, strict=True)
    )
    named = texts and any(is_like(LIKE_LABEL, cell) for cell in unique)
    return index if named or marked > 1 else None


def _is_a_label(row: Row, below: Sequence[Row], known: frozenset[str]) -> bool:
    """Whether the row's known name, such as `question`, is a category that others have too."""
    return any(
        column_key(cell) in known and any(other.cells[position:][:1] == [cell] for other in below)
        for position, cell in enumerate(row.cells)
        if column_key(cell) not in LABEL[0]
    )


def _document(
    row: Row,
    number: int,
    names: list[str],
    unused: list[str],
    columns: Columns | Reshaped,
    unit: str,
) -> Document:
    fields = dict(zip(names, chain(row.cells, [""] * len(names)), strict=False))
    for name in unused:
        if not filled(fields[name]):
            del fields[name]
    fault, source = row.fault, columns.source
    roles = columns.roles if isinstance(columns, Columns) else Origin(source.name, (names[0],))
    if not fault and len(row.cells) != len(names):
        counts = Message("readers.row_width", columns=len(names), cells=len(row.cells))
        if any(map(filled, row.cells[len(names) :])):
            fault = Message("readers.row_too_wide", counts=counts)
        elif all(name in names[len(row.cells) :] for name in roles.texts):
            fault = Message("readers.row_too_narrow", counts=counts)
    if fault:
        identity = spelling(fields.get(roles.id or "")) or f"{source.row_prefix}{number}"
        return bad_row(source, identity, unit, row.line, fault, fields)
    return columns.document(fields, number, unit, row.line)


def _distinct(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell or f"column {position}"
        names[f"{name} ({position})" if name in names else name] = None
    return list(names)


def _is_numbering(cells: Sequence[Any]) -> bool:
    """Whether it is the header that pandas gives to columns without names."""
    names = [spelling(cell) for cell in cells if not isinstance(cell, list | dict)]
    return len(names) > 1 and names == ["", *map(str, range(len(cells) - 1))]


def _without_header(sample: list[Row], source: Source, tabs: bool, margin: int = 0) -> Source:
    """The source with its columns named by number."""
    options = source.options
    if options.text_columns and all(name.isdecimal() for name in options.text_columns):
        return source
    pairs = [row.cells[margin:] for row in sample if _is_a_pair(row.cells[margin:])]
    if tabs and not options.text_columns and len(pairs) * 2 > len(sample):
        # Labels repeat more than texts do or, failing that, are shorter.
        sides = [[str(pair[side]) for pair in pairs] for side in (0, 1)]
        sizes = [sum(map(len, side)) for side in sides]
        paths = [any(re.search(_PADDLE_PATH, cell) for cell in side) for side in sides]
        label = min((1, 0), key=lambda at: (len(set(sides[at])), not paths[at], sizes[at]))
        labels, texts = sides[label], sides[1 - label]
        repeats = len(set(labels)) < len(labels)
        heading = repeats and labels.count(labels[0]) == 1 and _is_short(texts[0], texts[1:])
        if not heading:
            text_column, label_column = str(margin + 2 - label), str(margin + 1 + label)
            numbered = replace(options, text_columns=[text_column], label_column=label_column)
            if not options.label_separator and paths[label]:
                numbered = replace(numbered, label_separator=",")
            return replace(source, options=numbered)
    first = max(sample[:_HEADER_ROWS], key=lambda row: min(sum(map(filled, row.cells)), 2))
    wanted = listing(options.text_columns) or Message("readers.usual_names")
    raise UnclearColumns(
        Message(
            "readers.no_header",
            name=source.name,
            wanted=wanted,
            cells=listing(filter(filled, first.cells)),
        )
    )


def _is_a_pair(cells: Sequence[Any]) -> bool:
    return [position for position, cell in enumerate(cells) if filled(cell)] == [0, 1]


def _is_short(text: str, others: list[str]) -> bool:
    return len(text) <= 20 and " " not in text.strip() and len(text) < min(map(len, others))
