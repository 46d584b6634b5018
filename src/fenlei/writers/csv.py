"""CSV that Excel opens rightly: UTF-8 with a byte-order mark, and no cell read as a formula."""

import codecs
import re
from collections.abc import Iterable
from typing import BinaryIO, cast

from fenlei.errors import warn
from fenlei.readers.results import FORMULA
from fenlei.writers import excel
from fenlei.writers.display import encodable
from fenlei.writers.sheet import Block, Cell, Piece, as_text, spooled

_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_LOW_CONTROLS = bytes(code for code in range(128) if _CONTROL.match(chr(code)))
_HIGH_CONTROL = re.compile(b"\xc2[\x80-\x9f]")
# A packed column has a NUL between its fields, which hold none.
_FORMULA_WITHIN = re.compile(f"\0(?:{FORMULA.pattern})")


def pack(block: Block) -> tuple[list[bytes], int]:
    """Its columns, ready to be joined into rows, and how many of those were cut."""
    columns, cut = [], set[int]()
    for cells in block:
        texts = _texts(cells)
        if max(map(len, texts)) > excel.SAFE:
            texts = list(map(encodable, texts))
            cut.update(excel.fit(texts))
        columns.append(_quoted(_inert_column(texts)))
    return columns, len(cut)


def write(pieces: Iterable[Piece], stream: BinaryIO) -> None:
    written, cut = 1, 0  # the header is a row
    with spooled(pieces) as sheet:
        stream.write(codecs.BOM_UTF8 + b",".join(pack(excel.header(sheet))[0]) + b"\r\n")
        for size, (columns, own_cut), places in sheet.pieces:
            fields = ([b""] * size if n is None else columns[n].split(b"\0") for n in places)
            stream.write(b"\r\n".join([*map(b",".join, zip(*fields, strict=True)), b""]))
            written, cut = written + size, cut + own_cut
    excel.warn_of_cuts(cut)
    if written > excel.MAX_ROWS:
        warn(
            f"The CSV has {written:,} rows, and Excel opens only the first {excel.MAX_ROWS:,}. "
            "For Excel, write xlsx, which goes on in further sheets."
        )


def _texts(cells: list[Cell]) -> list[str]:
    kinds = set(map(type, cells))
    if kinds == {str}:
        return cast(list[str], cells)
    return list(map(str if kinds <= {int, float} else as_text, cells))


def _inert_column(texts: list[str]) -> bytes:
    """It is searched whole, since few cells need a change."""
    whole = "\0".join(texts)
    try:
        data = whole.encode()
    except UnicodeError:
        data = encodable(whole).encode()
    controls = len(data) - len(data.translate(None, _LOW_CONTROLS))
    if controls >= len(texts) or _HIGH_CONTROL.search(data) or _FORMULA_WITHIN.search(f"\0{whole}"):
        return encodable("\0".join(map(_inert, texts))).encode()
    return data


def _quoted(column: bytes) -> bytes:
    quote, comma, feed, back = marks = b'",\n\r'
    if not any(mark in column for mark in marks):
        return column
    fields = column.replace(b'"', b'""').split(b"\0")
    return b"\0".join(
        [b'"%b"' % f if quote in f or comma in f or feed in f or back in f else f for f in fields]
    )


def _inert(text: str) -> str:
    text = _CONTROL.sub(" ", text)
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
