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
from fenlei.text.compiling import kernel, worth_compiling
from fenlei.writers import excel
from fenlei.writers.sheet import Piece, as_text, spooled
from fenlei.writers.verdicts import DIGITS, Column, cells_of

# A spreadsheet can do nothing with these but show them.
_PLAIN = re.compile(
    r"[-+][$¥￥€£]?(?:[0-9][0-9, ]*)?(?:\.[0-9]+)?(?:(?<=[0-9])[eE][-+]?[0-9]+|%)?|-+"
)
_CONTROL = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]|\xc2[\x80-\x9f]")
_QUOTE, _COMMA, _RETURN, _BREAK, _SPACE = b'",\r\n '


def pack(columns: Sequence[Column]) -> bytes:
    """Its rows, as they stand in the file."""
    if not worth_compiling(0):
        texts = ([_inert(as_text(cell)) for cell in cells_of(column)] for column in columns)
        return _written(zip(*texts, strict=True))
    pool, picks = pooled(list(map(_texts, columns)), 2)
    table = np.array(picks, np.int32)
    openings = pool.data[pool.starts].astype(np.intp) << 8 | pool.data[pool.starts + 1]
    if (doubtful := _formula_openings()[openings] & (pool.ends > pool.starts)).any():
        cells = np.unique(table[doubtful[table]])
        inert = pool.replaced(cells, Strings.of(map(_inert, pool[cells].tolist())))
        pool, table = inert, inert.places()[table].astype(np.int32)
    out = np.empty(2 * (pool.ends - pool.starts).take(table).sum() + 4 * table.size, np.uint8)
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


def _texts(column: Column) -> Strings:
    if isinstance(column, Strings):
        return column
    if column.dtype == object:
        return Strings.of(map(as_text, column))
    picks = np.rint(np.nan_to_num(column * 10**DIGITS, nan=10**DIGITS + 1))
    return _probabilities()[picks.astype(np.intp)]


@cache
def _probabilities() -> Strings:
    return Strings.of([*(str(n / 10**DIGITS) for n in range(10**DIGITS + 1)), ""])


@cache
def _formula_openings() -> Flags:
    """By a cell's first two bytes, whether it may be a formula."""
    doubtful = np.zeros((256, 256), bool)
    for character in ["\0", *map(chr, range(0x3001)), *"－＋＝＠"]:
        if character == "\0" or FORMULA.match(f"{character}="):
            first, *further = character.encode()
            doubtful[first, further[0] if further else slice(None)] = True
    return doubtful.ravel()


@kernel
def _write_rows(data: Array, starts: Array, ends: Array, table: Array, out: Array) -> int:
    """It quotes only the cells that need it, which pyarrow can't. Gives the bytes written."""
    at = u64(0)
    for row in range(u64(table.shape[1])):
        for column in range(u64(len(table))):
            start, end = u64(starts[u64(table[column, row])]), u64(ends[u64(table[column, row])])
            quoted, escaped = False, False
            for step in range(end - start):  # vectorised
                out[at + step] = byte = data[start + step]
                quoted |= (byte == _COMMA) | (byte == _BREAK) | (byte == _RETURN)
                escaped |= (byte == _QUOTE) | (byte == 0)
            if escaped:
                for place in range(start, end):
                    quoted |= data[place] == _QUOTE
            out[at] = _QUOTE if quoted else out[at]
            at += u64(quoted)
            if escaped:
                for place in range(start, end):
                    out[at], out[at + u64(1)] = data[place] or _SPACE, _QUOTE
                    at += u64(1 + (data[place] == _QUOTE))
            else:
                for step in range(end - start if quoted else u64(0)):
                    out[at + step] = data[start + step]
                at += end - start
            out[at] = _QUOTE
            at += u64(quoted)
            out[at] = _COMMA
            at += u64(1)
        out[at - u64(1)], out[at] = _RETURN, _BREAK
        at += u64(1)
    return int(at)
