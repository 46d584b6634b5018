"""CSV that Excel opens rightly: UTF-8 with a byte-order mark, and no cell read as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import BinaryIO

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array, Flags
from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.readers.results import FORMULA
from fenlei.strings import Strings, pooled
from fenlei.text import lanes
from fenlei.text.compiling import kernel, worth_compiling
from fenlei.text.lanes import COPIED
from fenlei.text.utf8 import size_of_all
from fenlei.writers import excel
from fenlei.writers.sheet import Piece, as_text, spooled
from fenlei.writers.verdicts import DIGITS, Column, cells_of

# A spreadsheet can do nothing with these but show them.
_PLAIN = re.compile(
    r"[-+][$¥￥€£]?(?:[0-9][0-9, ]*)?(?:\.[0-9]+)?(?:(?<=[0-9])[eE][-+]?[0-9]+|%)?|-+"
)
_CONTROL = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]|\xc2[\x80-\x9f]")
_QUOTE, _COMMA, _RETURN, _BREAK, _SPACE = b'",\r\n '
_QUOTED, _CHANGED = 1, 2  # what a byte does to its cell
_MARKS = np.zeros(256, np.int64)
_MARKS[[_COMMA, _RETURN, _BREAK, 0, _QUOTE]] = *[_QUOTED] * 3, _CHANGED, _QUOTED | _CHANGED


def pack(columns: Sequence[Column]) -> bytes:
    """Its rows, as they stand in the file."""
    if not worth_compiling(0):
        texts = ([_inert(as_text(cell)) for cell in cells_of(column)] for column in columns)
        return _written(zip(*texts, strict=True))
    pool, table = pooled(list(map(_inert_texts, columns)), COPIED)
    out = np.empty(2 * size_of_all(pool.starts, pool.ends, table) + 4 * table.size + COPIED, "u1")
    return out[: _write_rows(pool.data, pool.starts, pool.ends, table, out)].tobytes()


def write(pieces: Iterable[Piece], stream: BinaryIO) -> None:
    def put(data: bytes) -> None:
        stream.write(_CONTROL.sub(b" ", data) if stream.isatty() else data)

    written = 1  # the header is a row
    with spooled(pieces) as sheet:
        put(codecs.BOM_UTF8 + _written([[_inert(heading.name) for heading in sheet.header]]))
        for size, data, places in sheet.pieces:
            if places != list(range(len(places))):  # other rows have other columns
                csv.field_size_limit(max(csv.field_size_limit(), len(data)))
                rows = csv.reader(io.StringIO(data.decode(), newline=""))
                data = _written(["" if n is None else row[n] for n in places] for row in rows)
            put(data)
            written += size
    if written > excel.MAX_ROWS:
        warn(Message("writers.too_many_rows", count=written, limit=excel.MAX_ROWS))


def _written(rows: Iterable[Sequence[str]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def _inert(text: str) -> str:
    text = text.replace("\0", " ")  # most programs take it for the end
    return f"'{text}" if FORMULA.match(text) and not _PLAIN.fullmatch(text) else text


def _inert_texts(column: Column) -> Strings:
    if not isinstance(column, Strings):
        if column.dtype == object:
            return Strings.of(_inert(as_text(cell)) for cell in column)
        picks = np.rint(np.nan_to_num(column * 10**DIGITS, nan=10**DIGITS + 1))
        return _probabilities()[picks.astype(np.intp)]
    own = column.narrowed()
    rows = np.flatnonzero(own.ends > own.starts)
    first, second = (own.data.take(own.starts[rows] + n, mode="clip") for n in (0, 1))
    if len(rows := rows[_formula_openings()[first, second]]):
        mended = Strings.of(map(_inert, own.distinct()[rows].tolist()))
        return own.distinct().replaced(rows, mended)[own.places()]
    return own


@cache
def _probabilities() -> Strings:
    return Strings.of([*(str(n / 10**DIGITS) for n in range(10**DIGITS + 1)), ""])


@cache
def _formula_openings() -> Flags:
    """By a cell's first two bytes, whether it may be a formula."""
    doubtful = np.zeros((256, 256), bool)
    spaces = filter(str.isspace, map(chr, range(0x3001)))
    for first, *further in map(str.encode, [*map(chr, range(0x20)), *spaces, *"-+=@－＋＝＠"]):
        doubtful[first, further[0] if further else slice(None)] = True
    return doubtful


@kernel
def _write_rows(data: Array, starts: Array, ends: Array, table: Array, out: Array) -> int:
    """It quotes only the cells that need it, which pyarrow can't. Gives the bytes written."""
    at = 0
    for row in range(u64(table.shape[1])):
        for column in range(u64(len(table))):
            start, end, marks = starts[u64(table[column, row])], ends[u64(table[column, row])], 0
            for place in range(u64(start), u64(end)):
                marks |= _MARKS[data[place]]
            out[u64(at)] = _QUOTE
            at += marks & _QUOTED
            if marks & _CHANGED:
                for place in range(u64(start), u64(end)):
                    out[u64(at)], out[u64(at + 1)] = data[place] or _SPACE, _QUOTE
                    at += 1 + (data[place] == _QUOTE)
            else:
                for done in range(0, end - start, COPIED):
                    lanes.copy(out, at + done, data, start + done)
                at += end - start
            out[u64(at)] = _QUOTE
            at += (marks & _QUOTED) + 1
            out[u64(at - 1)] = _COMMA
        out[u64(at - 1)], out[u64(at)] = _RETURN, _BREAK
        at += 1
    return at
