"""How far a workbook's sheets reach. A sheet is loaded with room for every cell up to its last."""

import re
import zipfile
from collections.abc import Iterator
from string import ascii_uppercase
from typing import IO

from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.streams import Source, Unreadable, read_blocks

# A cell with only a style closes at once. What the sheet says of its own size counts those too.
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*+>(?!</)')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[ />])([^>]*+)>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,9})"')

_Reach = tuple[int, int, int]  # columns, rows and filled cells


def check_size(file: IO[bytes], source: Source) -> None:
    with zipfile.ZipFile(file) as parts:
        size = sum(part.file_size for part in parts.infolist())
        if size > limits.WHOLE_FILE_BYTES:
            limit = limits.too_large(limits.WHOLE_FILE_BYTES)
            raise Unreadable(Message("readers.unpacked", name=source.name, limit=limit))
        source.packing.grow(size, source.name)
        for name in parts.namelist():
            if name == "content.xml" or ("sheets/" in name and name.endswith(".xml")):
                with parts.open(name) as part:
                    pieces = _whole_tags(read_blocks(part, source.name))
                    for reach in (_ods if name == "content.xml" else _xlsx)(pieces):
                        _check_reach(*reach, source.name)


def _check_reach(columns: int, rows: int, filled: int, name: str) -> None:
    limit = max(limits.SPARSE_CELLS, min(limits.SHEET_CELLS, filled * limits.CELLS_FOR_A_VALUE))
    if columns * rows > limit:
        letters = ""
        while columns:
            columns, letter = divmod(columns - 1, 26)
            letters = ascii_uppercase[letter] + letters
        cell = f"{letters}{rows}"
        raise Unreadable(Message("readers.sheet_too_large", name=name, cell=cell, limit=limit))


def _whole_tags(blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        piece, opening, after = (rest + block).rpartition(b"<")
        rest = (opening + after)[:4096]
        yield piece


def _xlsx(pieces: Iterator[bytes]) -> Iterator[_Reach]:
    names: set[bytes] = set()
    rows = filled = 0
    for piece in pieces:
        if cells := _FILLED_CELL.findall(piece):
            letters, numbers = zip(*cells, strict=True)
            names.update(letters)
            rows, filled = max(rows, *map(int, set(numbers))), filled + len(cells)
    places = (sum((c - 64) * 26**power for power, c in enumerate(name[::-1])) for name in names)
    yield max(places, default=0), rows, filled


def _ods(pieces: Iterator[bytes]) -> Iterator[_Reach]:
    columns = rows = filled = row = column = 0
    for piece in pieces:
        for tag, attributes in _ODS_TAG.findall(piece):
            repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
            if tag == b"table":
                yield columns, rows, filled
                columns = rows = filled = row = 0
            elif tag == b"table-row":
                row, column = row + repeats, 0
            else:
                column += repeats
                if b"value-type" in attributes:
                    columns, rows, filled = max(columns, column), row, filled + 1
    yield columns, rows, filled
