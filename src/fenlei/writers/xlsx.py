"""Excel workbooks. XlsxWriter makes all but the tables' rows, which it is too slow for."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, BinaryIO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from fenlei.display import category_name
from fenlei.errors import warn
from fenlei.messages import Message, wording
from fenlei.readers.results import SUMMARY_SHEET
from fenlei.writers import excel
from fenlei.writers.sheet import Cell, Piece, Sheet, compact, spooled

# Excel keeps 15 digits of a number, and its calendar is wrong before March 1900.
_MAX_EXACT = 10**15
_FIRST_DAY = date(1900, 3, 1).toordinal()
_DAY_ZERO = datetime(1899, 12, 30)
# What XML can't hold, and what Excel would take for the escape of such a character.
_UNFIT = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff_](?<!_(?!x[0-9a-fA-F]{4}_))")
_FORMATS = (
    {"bold": True, "bottom": 1},
    *({"num_format": own} for own in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "0.0%")),
)
# A workbook numbers its formats from 1, as they are first used.
_HEADING, _DAY, _MOMENT, _SHARE = (f' s="{number}"' for number in range(1, len(_FORMATS) + 1))
_BARS, _UNCHARTED = 30, 1_048_575  # the last row
_WIDE_COLUMNS = ("text", "content", "body", "title", "正文", "内容", "标题", "fenlei_reason")

pack = compact


def write(pieces: Iterable[Piece], stream: BinaryIO, language: str = "en") -> None:
    # The workbook is zipped in a folder of its own, so that no half-made part outlives a failure.
    with spooled(pieces) as sheet, tempfile.TemporaryDirectory() as folder:
        with new_book(path := Path(folder, "decisions.xlsx")) as book:
            _add_decisions(book, sheet)
            _add_summary(book, sheet.decided, language)
        with path.open("rb") as made:
            shutil.copyfileobj(made, stream)


def _add_decisions(book: "Book", sheet: Sheet) -> None:
    rows = excel.fitted_rows(sheet)
    header, pages = next(rows), 1
    book.add_table("decisions", header, islice(rows, excel.MAX_ROWS - 1))
    for first in rows:
        pages += 1
        more = chain([first], islice(rows, excel.MAX_ROWS - 2))
        book.add_table(f"decisions {pages}", header, more)
    if pages > 1:
        warn(Message("writers.several_sheets", limit=excel.MAX_ROWS, count=pages))


def _add_summary(
    book: "Book", decided: Counter[tuple[tuple[str, ...], str]], language: str
) -> None:
    counts, held = Counter[str | None](), Counter[str | None]()
    readable = {key: count for key, count in decided.items() if key[1] != "unreadable"}
    for (labels, status), count in readable.items():
        for name in labels or [None]:
            counts[name] += count
            held[name] += count * (status == "review")
    total = sum(readable.values())
    ranked = sorted(counts, key=lambda name: (-counts[name], name or ""))
    rows: list[list[Cell]] = [
        [category_name(name, language), counts[name], counts[name] / total, held[name]]
        for name in ranked
    ]
    header = [wording(f"terms.column.{name}", language) for name in ("category", "count", "share")]
    header.append(wording("reports.status.review", language))
    book.add_counts(
        SUMMARY_SHEET, header, rows, [wording("report.of_sheet", language, count=total)]
    )


@contextmanager
def new_book(path: Path) -> Iterator["Book"]:
    with tempfile.TemporaryFile() as rows:
        with closing(Workbook(frame := BytesIO(), {"in_memory": True})) as workbook:
            yield (book := Book(workbook, rows))
        with ZipFile(frame) as parts, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as whole:
            for name in parts.namelist():
                with whole.open(name, "w", force_zip64=book.size > ZIP64_LIMIT // 2) as part:
                    part.writelines(book.filled(name, parts.read(name)))


class Book:
    """Tables, in whose cells a text stays text, and charts of them. Their rows wait in a file."""

    def __init__(self, workbook: Any, rows: IO[bytes]) -> None:
        self.workbook, self.size, self._rows = workbook, 0, rows
        # No clock, so that the same decisions give the same bytes.
        workbook.set_properties({"created": datetime(1980, 1, 1)})
        self._formats = list(map(workbook.add_format, _FORMATS))
        self._tables: dict[str, tuple[int, int, str]] = {}  # by part: start, end and last cell
        self.page: Any = None

    def add_table(
        self,
        name: str,
        header: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        shares: int | None = None,
    ) -> None:
        """On a new sheet. The column `shares` shows as percentages."""
        self.page = self.workbook.add_worksheet(name)
        self.page.freeze_panes(1, 0)
        for column, style in enumerate(self._formats):  # the table's rows replace these
            self.page.write_blank(_UNCHARTED, column, None, style)
        for column, heading in enumerate(header):
            self.page.set_column(column, column, 60 if heading.lower() in _WIDE_COLUMNS else 19)
        letters, start, number = list[str](), self.size, 0
        for number, row in enumerate(chain([header], rows), 1):
            while len(letters) < len(row):
                letters.append(xl_col_to_name(len(letters)))
            style = _HEADING if number == 1 else ""
            cells = [
                f'<c r="{letters[n]}{number}"{self._xml(cell, _SHARE if n == shares else "")}'
                if type(cell) is not str
                else f'<c r="{letters[n]}{number}"{style}{_text(cell)}'
                for n, cell in enumerate(row)
                if cell is not None and cell != ""
            ]
            line = f'<row r="{number}">{"".join(cells)}</row>'
            self.size += self._rows.write(line.encode(errors="replace"))
        part = f"xl/worksheets/sheet{len(self._tables) + 1}.xml"
        self._tables[part] = start, self.size, f"{letters[-1]}{number}"

    def filled(self, name: str, part: bytes) -> Iterator[bytes]:
        """A part of the workbook, with the rows that belong in it."""
        if name not in self._tables:
            yield part
            return
        start, end, last = self._tables[name]
        head, tail = re.split(b"<sheetData>.*</sheetData>", part)
        yield re.sub(b'(?<=<dimension ref=")[^"]*', f"A1:{last}".encode(), head) + b"<sheetData>"
        for place in range(self._rows.seek(start), end, 1 << 20):
            yield self._rows.read(min(end - place, 1 << 20))
        yield b"</sheetData>" + tail

    def add_counts(
        self, name: str, header: Sequence[str], rows: list[list[Cell]], notes: Sequence[str]
    ) -> None:
        """Each row opens with a category, its count and its share. Notes and a chart follow."""
        self.add_table(name, header, [*rows, [], *([each] for each in notes)], shares=2)
        self.add_chart({"type": "column"}, [1], min(len(rows), _BARS), len(rows) + len(notes) + 3)

    def add_chart(
        self, kind: Mapping[str, str], columns: Sequence[int], rows: int, at: int
    ) -> None:
        """Of the last table's first `rows`, by its first column. It stands `at` that row."""
        if not rows:
            return
        chart, name = self.workbook.add_chart(kind), self.page.name
        for column in columns:
            cells = {"categories": [name, 1, 0, rows, 0], "values": [name, 1, column, rows, column]}
            chart.add_series(cells | {"name": [name, 0, column]})
        chart.set_legend({"none": len(columns) == 1})
        chart.set_size({"width": 760, "height": 360})
        self.page.insert_chart(at, 0, chart)

    def _xml(self, cell: Cell, style: str) -> str:
        """What follows a cell's place."""
        match cell:
            case bool():
                return f' t="b"><v>{cell:d}</v></c>'
            case int() | float() if isinstance(cell, float) or abs(cell) < _MAX_EXACT:
                return f"{style}><v>{cell:.16G}</v></c>"
            case datetime() if cell.toordinal() >= _FIRST_DAY:
                return self._xml((cell - _DAY_ZERO) / timedelta(1), _MOMENT)
            case date() if cell.toordinal() >= _FIRST_DAY:
                return self._xml((datetime.combine(cell, time()) - _DAY_ZERO).days, _DAY)
        return _text(str(cell))


def _text(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if "_" in text or not text.isprintable():
        text = _UNFIT.sub(lambda unfit: f"_x{ord(unfit[0]):04X}_", text)
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
