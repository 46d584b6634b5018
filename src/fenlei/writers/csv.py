"""CSV that Excel opens rightly: UTF-8 with a byte-order mark, and no cell read as a formula."""

import codecs
import re
from collections.abc import Iterable
from typing import BinaryIO

from fenlei.errors import warn
from fenlei.readers.results import FORMULA
from fenlei.writers import excel
from fenlei.writers.sheet import Cell, Piece, as_text, spooled

_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_LOW_CONTROLS = bytes(code for code in range(128) if _CONTROL.match(chr(code)))
_HIGH_CONTROL = re.compile(b"\xc2[\x80-\x9f]")


def write(pieces: Iterable[Piece], stream: BinaryIO) -> None:
    written = 0
    with spooled(pieces) as sheet:
        stream.write(codecs.BOM_UTF8)
        for block in excel.fitted_blocks(sheet):
            rows = map(b",".join, zip(*map(_fields, block), strict=True))
            stream.write(b"\r\n".join([*rows, b""]))
            written += len(block[0])
    if written > excel.MAX_ROWS:
        warn(
            f"The CSV has {written:,} rows, and Excel opens only the first {excel.MAX_ROWS:,}. "
            "For Excel, write xlsx, which goes on in further sheets."
        )


def _fields(cells: list[Cell]) -> list[bytes]:
    """A column is searched whole, since few cells need more than quotes."""
    texts = [cell if type(cell) is str else as_text(cell) for cell in cells]
    fields = list(map(str.encode, texts))
    whole = b"".join(fields)
    has_control = len(whole.translate(None, _LOW_CONTROLS)) < len(whole)
    if has_control or _HIGH_CONTROL.search(whole) or any(map(FORMULA.match, texts)):
        fields = [_inert(text).encode() for text in texts]
    if b'"' in whole:
        fields = [field.replace(b'"', b'""') for field in fields]
    elif not (b"," in whole or b"\n" in whole or b"\r" in whole):
        return fields
    quote, comma, feed, back = b'",\n\r'
    return [
        b'"%b"' % f if quote in f or comma in f or feed in f or back in f else f for f in fields
    ]


def _inert(text: str) -> str:
    text = _CONTROL.sub(" ", text)
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
