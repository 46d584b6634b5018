"""CSV that Excel opens rightly: UTF-8 with a byte-order mark, and no cell read as a formula."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import BinaryIO

from fenlei.errors import warn
from fenlei.readers.results import FORMULA
from fenlei.writers import excel
from fenlei.writers.sheet import Cell, Piece, as_text, spooled

_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def write(pieces: Iterable[Piece], stream: BinaryIO) -> None:
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream))
    written = 0
    with spooled(pieces) as sheet:
        for row in excel.fitted_rows(sheet):
            writer.writerow(map(_inert, row))
            written += 1
    if written > excel.MAX_ROWS:
        warn(
            f"The CSV has {written:,} rows, and Excel opens only the first {excel.MAX_ROWS:,}. "
            "For Excel, write xlsx, which goes on in further sheets."
        )


def _inert(cell: Cell) -> str:
    text = _CONTROL.sub(" ", as_text(cell))
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
