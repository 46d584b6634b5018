"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from fenlei.errors import InputError
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.columns import column_key, known_names, listing
from fenlei.readers.streams import Source, Unreadable
from fenlei.readers.tables import SAMPLE_ROWS, Row, find_header, non_empty, read_table
from fenlei.records import Document

_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(source: Source) -> Iterator[Document]:
    return read_table(
        sheet_rows(source, known_names(source.options)), source, "readers.row", tabs=False
    )


def sheet_rows(source: Source, known: frozenset[str]) -> Iterator[Row]:
    """The rows of the sheet that was named, or of the only one with `known` column names."""
    try:
        with source.seekable() as file:
            if zipfile.is_zipfile(file):
                _check_size(file, source)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet = _choose(book, source, known)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Unreadable(Message("readers.bad_workbook", name=source.name, cause=error)) from error
    return iter(()) if sheet is None else _rows(sheet)


def _check_size(file: IO[bytes], source: Source) -> None:
    """A sheet is loaded whole, with room for every cell up to its last."""
    with zipfile.ZipFile(file) as parts:
        size = sum(part.file_size for part in parts.infolist())
        if size > limits.WHOLE_FILE_BYTES:
            raise Unreadable(
                Message(
                    "readers.unpacked",
                    name=source.name,
                    limit=limits.too_large(limits.WHOLE_FILE_BYTES),
                )
            )
        source.packing.grow(size, source.name)
        for name in parts.namelist():
            with parts.open(name) as part:
                last = _LAST_CELL.search(part.read(4096))
            if last is None:
                continue
            width = sum((letter - 64) * 26**power for power, letter in enumerate(last[1][::-1]))
            if width * int(last[2]) > limits.SHEET_CELLS:
                raise Unreadable(
                    Message(
                        "readers.sheet_too_large",
                        name=source.name,
                        cell=(last[1] + last[2]).decode(),
                        limit=limits.SHEET_CELLS,
                    )
                )


def _choose(book: CalamineWorkbook, source: Source, known: frozenset[str]) -> CalamineSheet | None:
    if (wanted := source.options.sheet) is not None:
        for name in sorted(book.sheet_names, key=lambda name: name != wanted):
            if column_key(name) == column_key(wanted):
                return book.get_sheet_by_name(name)
        raise InputError(
            Message(
                "readers.no_sheet",
                name=source.name,
                wanted=wanted,
                sheets=listing(book.sheet_names),
            )
        )
    visible = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    sheets = [sheet for each in visible if (sheet := book.get_sheet_by_name(each.name)).height]
    tables = [
        sheet
        for sheet in sheets
        if find_header(list(islice(non_empty(_rows(sheet)), SAMPLE_ROWS)), known)[0]
    ] or sheets
    if len(tables) > 1:
        raise InputError(
            Message(
                "readers.several_sheets",
                name=source.name,
                sheets=listing(sheet.name for sheet in tables),
            )
        )
    return tables[0] if tables else None


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    left = sheet.start[1]
    # A cell merged down a column, as a category often is, stands in each of its rows.
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if bottom > top and 0 <= column - left < sheet.width:
            merged.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[Any, int]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells: list[Any] = [int(v) if type(v) is float and v.is_integer() else v for v in values]
        if any(cell != "" for cell in cells):
            for position, (value, bottom) in carried.items():
                if index <= bottom:
                    cells[position] = value
        for position, bottom in merged.get(index, ()):
            carried[position] = (cells[position], bottom)
        yield Row(index + 1, cells)
