"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Callable, Container, Iterator
from functools import cache
from itertools import count, islice
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from fenlei.errors import InputError
from fenlei.messages import Message
from fenlei.readers.blocks import Block
from fenlei.readers.columns import listing
from fenlei.readers.names import column_key, known_names
from fenlei.readers.results import SUMMARY_SHEET
from fenlei.readers.sheet_sizes import check_size
from fenlei.readers.streams import Source, Unreadable
from fenlei.readers.tables import SAMPLE_ROWS, Row, find_header, non_empty, read_table
from fenlei.records import Document

_RowsOf = Callable[[CalamineSheet], Iterator[Row]]


def read_workbook(source: Source) -> Iterator[Document | Block]:
    return read_table(
        sheet_rows(source, known_names(source.options)), source, "readers.row", tabs=False
    )


def sheet_rows(source: Source, known: Container[str]) -> Iterator[Row]:
    """The rows of the sheet that was named, or of the only one with `known` column names."""
    try:
        with source.seekable() as file:
            if zipfile.is_zipfile(file):
                check_size(file, source)
            file.seek(0)
            unformatted = cache(lambda name: _unformatted(file, name))

            def rows(sheet: CalamineSheet) -> Iterator[Row]:
                return _rows(sheet, _values(sheet, unformatted))

            with CalamineWorkbook.from_filelike(file) as book:
                sheet = _choose(book, source, known, rows)
            yield from () if sheet is None else rows(sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Unreadable(Message("readers.bad_workbook", name=source.name, cause=error)) from error


def _choose(
    book: CalamineWorkbook, source: Source, known: Container[str], rows: _RowsOf
) -> CalamineSheet | None:
    if (wanted := source.options.sheet) is not None:
        for name in sorted(book.sheet_names, key=lambda name: name != wanted):
            if column_key(name) == column_key(wanted):
                return _sheet(book, name)
        raise InputError(
            Message(
                "readers.no_sheet",
                name=source.name,
                wanted=wanted,
                sheets=listing(book.sheet_names),
            )
        )
    visible = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    names = (each.name for each in visible if each.name != SUMMARY_SHEET)
    sheets = [sheet for name in names if (sheet := _sheet(book, name)).height]
    tables = [
        sheet
        for sheet in sheets
        if find_header(list(islice(non_empty(rows(sheet)), SAMPLE_ROWS)), known)[0]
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


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _values(sheet: CalamineSheet, unformatted: Callable[[str], list[Any]]) -> Iterator[list[Any]]:
    """A row with a date or a duration that Python can't hold comes as plain numbers."""
    rows = sheet.iter_rows()
    for index in count():
        try:
            values = next(rows, None)
        except BaseException as error:
            if type(error).__name__ not in ("OverflowError", "ValueError", "PanicException"):
                raise
            values = unformatted(sheet.name)[index]
        if values is None:
            return
        yield values


def _unformatted(file: IO[bytes], name: str) -> list[Any]:
    """Without the workbook's styles, no number is a date."""
    copy = io.BytesIO()
    with zipfile.ZipFile(file) as parts, zipfile.ZipFile(copy, "w") as kept:
        styles = {"xl/styles.xml", "xl/styles.bin"}
        if styles.isdisjoint(parts.namelist()):
            raise CalamineError(Message("readers.bad_date"))
        for part in set(parts.namelist()) - styles:
            kept.writestr(part, parts.read(part))
    copy.seek(0)
    return list(_sheet(CalamineWorkbook.from_filelike(copy), name).iter_rows())


def _rows(sheet: CalamineSheet, rows: Iterator[list[Any]]) -> Iterator[Row]:
    if sheet.start is None:
        return
    left = sheet.start[1]
    # A cell merged down a column, as a category often is, stands in each of its rows.
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in _merged(sheet):
        if bottom > top and 0 <= column - left < sheet.width:
            merged.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[Any, int]] = {}
    for index, values in enumerate(rows):
        if index not in merged and values.count("") == len(values):
            continue
        cells: list[Any] = [int(v) if type(v) is float and v.is_integer() else v for v in values]
        if any(cell != "" for cell in cells):
            for position, (value, bottom) in carried.items():
                if index <= bottom:
                    cells[position] = value
        for position, bottom in merged.get(index, ()):
            carried[position] = (cells[position], bottom)
        yield Row(index + 1, cells)
