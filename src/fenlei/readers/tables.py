"""Rows of cells to Documents: finding the header, or doing without one."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from fenlei.messages import Message
from fenlei.readers.blocks import Block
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
    level_of,
    names_no_labels,
)
from fenlei.readers.rows import Reshaped, reader_for, surveyed
from fenlei.readers.streams import Lookahead, Source
from fenlei.records import Document, KnownColumns, Origin, TextColumns

if TYPE_CHECKING:
    from fenlei.readers.grids import Grid
    from fenlei.strings import Strings

SAMPLE_ROWS = 200
_HEADER_ROWS = 30
_TAG = '{"ImportId"'
_PART = re.compile(r"[^\W\d].{0,19}")  # of what a merged name spans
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


def read_table(
    rows: Iterable[Row],
    source: Source,
    unit: str,
    tabs: bool,
    grids: Callable[[int, Sequence[list[str]]], Iterable["Grid"]] | None = None,
) -> Iterator[Document | Block]:
    """Documents from rows. With `tabs`, two columns need no header.

    Between two rows, `grids` gives further ones by columns, for a width and the header's rows.
    """
    first_rows = Lookahead(non_empty(rows))
    sample = list(islice(first_rows.peek(), _HEADER_ROWS if source.live else SAMPLE_ROWS))
    rest = islice(first_rows, len(sample), None)
    if not sample:
        next(rest, None)
        return
    known = known_names(source.options)
    score, index = find_header(sample, known)
    if score == 1 and tabs and _is_a_label(sample[index], sample[index + 1 :], known):
        score = 0
    if (tags := _survey_tags(sample)) and (not score or index < tags):
        score, index = 1, index if score else 0
        source = _with_questions(sample[index].cells, sample[tags].cells, source)
        del sample[index + 1 : tags + 1]
    if not score and (unusual := _unusual_header(sample, source, tabs)) is not None:
        score, index = 1, unusual
    header = list(sample[index].cells) if score else []
    repeats = [header]
    if score:
        sample = sample[index + 1 :]
        while sample[1:] and _is_a_subheader(header, sample[0].cells, sample[1:], known):
            repeats.append(list(sample.pop(0).cells))
            header = _with_subheader(header, repeats[-1], sample)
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

    def cells_of(rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
        whole = (
            [*row.cells, *[""] * width]
            for row in rows
            if not row.fault and row.cells not in repeats
        )
        return ({names[at]: cells[at] for at in used} for cells in whole)

    first = list(cells_of(sample)) or list(cells_of([Row(0, ())]))
    ahead = Lookahead(rest)
    further = () if source.live else cells_of(ahead.peek())
    columns = reader_for(first[0], surveyed(source, first, further), table=True)
    unused = [name for position, name in enumerate(names) if position not in set(used)]
    # A sheet of results is read in order, since a row may go by the one above it.
    if unused or (isinstance(columns, Columns) and columns.results):
        grids = None
    number = 0
    for place, row in enumerate(chain(sample, ahead), 1):
        if row.fault or row.cells not in repeats:
            yield _document(row, number := number + 1, names, unused, columns, unit)
        if grids and place > len(sample) and not ahead.is_ahead:
            for grid in grids(width, repeats):
                strings = dict(zip(names, grid.columns, strict=True))
                values = partial(_texts_of, strings)
                yield Block(
                    columns, names, strings, values, unit, grid.lines, number + 1, grid.size
                )
                number += len(grid.lines)


def _texts_of(columns: Mapping[str, "Strings"], name: str) -> list[str]:
    return columns[name].tolist()


def _survey_tags(sample: Sequence[Row]) -> int:
    """The place of the last of Qualtrics's header rows, or 0."""
    tagged = (at for at, row in enumerate(sample[:3]) if str(row.cells[:1])[2:].startswith(_TAG))
    return next(tagged, 0)


def _with_questions(header: Sequence[Any], tags: Sequence[Any], source: Source) -> Source:
    """A survey's one open question is the text, and its one closed question the label."""
    asked = {
        spelling(n).strip(): str(t)
        for n, t in zip(header, tags, strict=False)
        if '"QID' in str(t) and filled(n)
    }
    texts = tuple(name for name, tag in asked.items() if '_TEXT"' in tag)
    labels = tuple(name for name in asked if name not in texts)
    readings = (TextColumns(None, texts),) * (len(texts) == 1)
    known = source.options.known.before(KnownColumns(readings, labels * (len(labels) == 1)))
    return replace(source, options=replace(source.options, known=known))


def _is_a_subheader(
    header: Sequence[Any], cells: Sequence[Any], below: Sequence[Row], known: Container[str]
) -> bool:
    """Whether each cell repeats the name above it, is like a name, or is under a merged one."""
    above = [*header, *[""] * (len(cells) + 1)]

    def is_heading(at: int, cell: Any) -> bool:
        if type(cell) is not str or cell in _column(below, at):
            return False
        is_merged = not filled(above[at]) or (at + 1 < len(header) and not filled(above[at + 1]))
        is_a_part = is_merged and not names_no_labels(above[at]) and _PART.fullmatch(cell)
        return bool(cell == above[at] or _is_a_name(cell, known) or is_a_part)

    own = [(at, cell) for at, cell in enumerate(cells) if filled(cell)]
    return len(own) > 1 and all(is_heading(*each) for each in own)


def _is_a_name(cell: str, known: Container[str] = ()) -> bool:
    alike = any(is_like(like, cell) for like in (LIKE_BODY, LIKE_TITLE, LIKE_LABEL))
    return alike or column_key(cell) in known or level_of(cell) > 0


def _with_subheader(header: Sequence[Any], cells: Sequence[Any], below: Sequence[Row]) -> list[Any]:
    """The columns under a merged name get their own, before that one if it says too little."""
    names, merged = list(header), ""
    for at, cell in enumerate(cells[: len(header)]):
        merged = spelling(header[at]).strip() or merged
        if filled(cell) and cell != merged and not all(map(filled, header[at : at + 2])):
            is_enough = _is_a_name(cell) or are_marks(_column(below, at))
            names[at] = cell if is_enough else f"{cell} {merged}"
    return names


def _column(rows: Sequence[Row], at: int) -> list[Any]:
    return [cell for row in rows for cell in row.cells[at : at + 1] if filled(cell)]


def _unusual_header(sample: Sequence[Row], source: Source, tabs: bool) -> int | None:
    """The first row of several cells, if its names are like a header's or stand above marks."""
    index = next((at for at, row in enumerate(sample) if sum(map(filled, row.cells)) > 1), 0)
    if any(name.isdecimal() for name in source.options.text_columns):
        return None
    cells, below = sample[index].cells, sample[index + 1 :]
    columns = [_column(below, at) for at in range(len(cells))]
    unique = [cell for cell, own in zip(cells, columns, strict=True) if cell not in own]
    texts = any(
        is_like(like, cell) for cell in unique for like in (LIKE_BODY, LIKE_TITLE, KEYWORDS)
    )
    marked = sum(
        filled(cell) and not is_mark(cell) and are_marks(own)
        for cell, own in zip(cells, columns, strict=True)
    )
    # In `text<TAB>label`, a first text may well end in such a name.
    sure = not (tabs and len(cells) == 2) and len(unique) == len(cells)
    named = texts and (sure or sum(map(_is_a_name, unique)) > 1)
    named = named or (sure and any(is_like(LIKE_LABEL, c) or level_of(c) for c in unique))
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
