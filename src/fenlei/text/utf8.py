"""Columns of UTF-8: to code points, from them, and side by side. Each kernel has its reference."""

from collections.abc import Sequence

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array
from fenlei.display import on_one_line, printable
from fenlei.strings import Strings, pooled
from fenlei.text import lanes
from fenlei.text.code_points import CodePoints
from fenlei.text.compiling import kernel, worth_compiling
from fenlei.text.folding import decode
from fenlei.text.kernels import i64
from fenlei.text.lanes import COPIED

_LAST_BLANK = 0x3000
_BLANKS = np.array([*map(str.isspace, printable(decode(np.arange(_LAST_BLANK + 2, dtype="u4"))))])


def decoded(texts: Strings) -> Sequence[str]:
    if not worth_compiling(0):
        return texts.tolist()
    starts, ends = map(np.ascontiguousarray, texts.spans())
    codes, bounds = np.empty((ends - starts).sum(), np.uint32), np.zeros(len(texts) + 1, np.int64)
    _decode(texts.data, starts, ends, codes, bounds)
    return CodePoints(codes, bounds)


def one_line_each(codes: Array, starts: Array, ends: Array) -> Strings:
    """Stretches of code points, as `on_one_line` shows them."""
    if not worth_compiling(0):
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return Strings.of(on_one_line(decode(codes[start:end])) for start, end in spans)
    out, bounds = np.empty(4 * (ends - starts).sum(), np.uint8), np.zeros(len(starts) + 1, np.int64)
    _encode(codes, starts.astype(np.int64), ends.astype(np.int64), out, bounds)
    return Strings(out[: bounds[-1]], bounds[:-1], bounds[1:])


def joined(columns: Sequence[Strings], cuts: Array | None = None) -> Strings:
    """Each row's texts as one, and the rows one after another in `data`.

    With `cuts`, a new row is made of all from one cut to the next.
    """
    if worth_compiling(0):
        pool, table = pooled(columns if columns[1:] else [columns[0].narrowed()], COPIED)
        bounds = np.zeros(table.shape[1] + 1, np.int64)
        out = np.empty(size_of_all(pool.starts, pool.ends, table) + COPIED, np.uint8)
        _join(pool.data, pool.starts, pool.ends, table, out, bounds)
        rows = Strings(out[: bounds[-1]], bounds[:-1], bounds[1:])
    else:
        rows = Strings.of_bytes([*map(b"".join, zip(*map(Strings.encoded, columns), strict=True))])
    if cuts is None:
        return rows
    bounds = np.append(0, rows.ends)[cuts]
    return Strings(rows.data, bounds[:-1], bounds[1:])


@kernel
def _decode(data: Array, starts: Array, ends: Array, codes: Array, bounds: Array) -> None:
    used = 0
    for row in range(len(starts)):
        at, end, high = starts[row], ends[row], np.uint8(0)
        for step in range(u64(end - at if at < end and data[at] < 0x80 else 0)):  # vectorised
            codes[u64(used) + step] = data[u64(at) + step]
            high = max(high, data[u64(at) + step])
        if 0 < high < 0x80:
            at, used = end, used + end - at
        while at < end:
            code, size = i64(data[u64(at)]), 1
            if code >> 4 == 0xE:  # nearly all of Chinese
                second, third = i64(data[u64(at + 1)]) & 0x3F, i64(data[u64(at + 2)]) & 0x3F
                code, size = (code & 0xF) << 12 | second << 6 | third, 3
            elif code >= 0x80:
                size = 4 if code >= 0xF0 else 2
                code &= 0x7F >> size
                for step in range(1, size):
                    code = code << 6 | i64(data[u64(at + step)]) & 0x3F
            codes[u64(used)] = code
            at, used = at + size, used + 1
        bounds[row + 1] = used


@kernel
def _encode(codes: Array, starts: Array, ends: Array, out: Array, bounds: Array) -> None:
    at = 0
    for row in range(len(starts)):
        first, parted = at, False
        for place in range(u64(starts[row]), u64(ends[row])):
            code = i64(codes[place])
            if _BLANKS[u64(min(code, _LAST_BLANK + 1))]:
                parted = at > first
                continue
            out[u64(at)] = ord(" ")
            at, parted = at + parted, False
            code = 0xFFFD if code >> 11 == 0xD800 >> 11 else code
            size = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
            for step in range(1, size):
                out[u64(at + size - step)] = 0x80 | code & 0x3F
                code >>= 6
            out[u64(at)] = code if size == 1 else 0xF00 >> size & 0xFF | code
            at += size
        bounds[row + 1] = at


@kernel
def size_of_all(starts: Array, ends: Array, table: Array) -> int:
    size = 0
    for pick in table.flat:
        size += ends[u64(pick)] - starts[u64(pick)]
    return size


@kernel
def _join(data: Array, starts: Array, ends: Array, table: Array, out: Array, bounds: Array) -> None:
    at = 0
    for row in range(u64(table.shape[1])):
        for column in range(u64(len(table))):
            pick = u64(table[column, row])
            start, size, done = starts[pick], ends[pick] - starts[pick], COPIED
            lanes.copy(out, at, data, start)
            while done < size:
                lanes.copy(out, at + done, data, start + done)
                done += COPIED
            at += size
        bounds[row + u64(1)] = at
