"""Excel workbooks, a row at a time."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing
from datetime import date, datetime
from pathlib import Path
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.writers import excel
from fenlei.writers.sheet import Cell, Piece, Sheet, as_text, spooled

# Excel keeps 15 digits of a number, and its calendar is wrong before March 1900.
_MAX_EXACT = 10**15
_FIRST_DAY = date(1900, 3, 1).toordinal()
_WIDE_COLUMNS = ("text", "content", "body", "title", "正文", "内容", "标题", "fenlei_reason")


def write(pieces: Iterable[Piece], stream: BinaryIO) -> None:
    # The workbook is zipped in a folder of its own, so that no half-made part outlives a failure.
    with spooled(pieces) as sheet, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "decisions.xlsx")
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with closing(Workbook(path, options)) as workbook:
                _Book(workbook).fill(sheet)
        except FileCreateError as error:
            raise error.args[0] from None
        with path.open("rb") as made:
            shutil.copyfileobj(made, stream)


class _Book:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        # No clock, so that the same decisions give the same bytes.
        workbook.set_properties({"created": datetime(1980, 1, 1)})
        self.heading = workbook.add_format({"bold": True, "bottom": 1})
        self.day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self.page: Any = None

    def fill(self, sheet: Sheet) -> None:
        rows = (row for block in excel.fitted_blocks(sheet) for row in zip(*block, strict=True))
        header = list(map(as_text, next(rows)))
        self._start_page(header)
        number = 0
        for row in rows:
            number += 1
            if number == excel.MAX_ROWS:
                self._start_page(header)
                number = 1
            for column, cell in enumerate(row):
                self._write_cell(number, column, cell)
        if (pages := len(self.workbook.worksheets())) > 1:
            warn(Message("writers.several_sheets", limit=excel.MAX_ROWS, count=pages))

    def _start_page(self, header: list[str]) -> None:
        pages = len(self.workbook.worksheets())
        self.page = self.workbook.add_worksheet(f"decisions {pages + 1}" if pages else "decisions")
        self.page.freeze_panes(1, 0)
        for column, name in enumerate(header):
            self.page.set_column(column, column, 60 if name.lower() in _WIDE_COLUMNS else 19)
            self._write_text(0, column, name, self.heading)

    def _write_cell(self, row: int, column: int, cell: Cell) -> None:
        match cell:
            case None | "":
                pass
            case bool():
                self.page.write_boolean(row, column, cell)
            case int() | float() if isinstance(cell, float) or abs(cell) < _MAX_EXACT:
                self.page.write_number(row, column, cell)
            case date() if cell.toordinal() >= _FIRST_DAY:
                style = self.moment if isinstance(cell, datetime) else self.day
                self.page.write_datetime(row, column, cell, style)
            case _:
                self._write_text(row, column, str(cell))

    def _write_text(self, row: int, column: int, text: str, style: Any = None) -> None:
        # XlsxWriter takes <r>...</r> for its own rich-text XML and would copy it in unescaped.
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "
        self.page.write_string(row, column, text, style)
