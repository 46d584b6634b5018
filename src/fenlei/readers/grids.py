"""The cells of delimited text, found for many rows at once. The reference is the `csv` module.

It takes rows only while they are regular, and leaves any other to be read alone. No library tells
which those are, and finding that out finds the cells too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array
from fenlei.readers import limits
from fenlei.readers.decoding import sound_bytes
from fenlei.strings import Strings

_QUOTE, _BREAK = b'"\n'
# By its first byte, whether a character is surely no white space.
_VISIBLE = ~np.isin(np.arange(256), [*range(0x21), 0xC2, 0xE1, 0xE2, 0xE3])


class Grid(NamedTuple):
    columns: list[Strings]
    lines: Array  # on which each row starts, from 0
    size: int  # the bytes that they took
    height: int  # and the lines
    is_last: bool  # whether an irregular row is next


def grid_of(data: bytes, separator: str, width: int, headers: Sequence[list[str]]) -> Grid | None:
    """Of whole lines. A regular row is rightly quoted, is not blank, and repeats no header."""
    codes = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero((codes == ord(separator)) | (codes == _BREAK) | (codes == _QUOTE))
    kinds = codes[marks]
    quotes, breaks = marks[is_quote := kinds == _QUOTE], marks[kinds == _BREAK]
    ends = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    if len(ends) < width:
        return None
    starts: Array = np.append(0, ends[:-1] + 1)
    starts, ends = (own[: len(own) // width * width].reshape(-1, width).T for own in (starts, ends))
    row_ends, lines = ends[-1].copy(), breaks.searchsorted(starts[0])

    is_edge = np.isin(np.arange(256), [ord(separator), _BREAK, _QUOTE])
    opening, closing = quotes[::2], quotes[1::2]
    strays = (opening[~is_edge[codes[opening - 1]]], closing[~is_edge[codes[closing + 1]]])
    regular = row_ends < np.concatenate(strays).min(initial=sound_bytes(data))
    regular &= (codes[ends[:-1]] != _BREAK).all(axis=0) & (codes[row_ends] == _BREAK)
    regular &= row_ends - starts[0] < limits.DOCUMENT_BYTES - 1
    if separator == "\t":  # where a quote that spans lines is mostly a stray one
        regular &= breaks.take(lines, mode="clip") == row_ends

    quoted, doubled = codes[starts] == _QUOTE, closing[codes[closing + 1] == _QUOTE]
    starts, ends = np.add(starts, quoted, order="C"), np.subtract(ends, quoted, order="C")
    doubtful = ~(_VISIBLE[codes.take(starts, mode="clip")] & (ends > starts)).any(axis=0)
    if len(doubled):
        codes = np.delete(codes, doubled)
        starts, ends = starts - doubled.searchsorted(starts), ends - doubled.searchsorted(ends)
    for header in (own for own in headers if len(own) == width):
        doubtful |= ([len(name.encode()) for name in header] == (ends - starts).T).all(axis=1)
    count = len(regular) if regular.all() else int(regular.argmin())
    for row in np.flatnonzero(doubtful[:count]).tolist():
        spans = zip(starts[:, row].tolist(), ends[:, row].tolist(), strict=True)
        cells = [codes[start:end].tobytes().decode() for start, end in spans]
        if cells in headers or not "".join(cells).strip():
            count = row
            break
    if not count:
        return None
    columns = [Strings(codes, a[:count], b[:count]) for a, b in zip(starts, ends, strict=True)]
    size = row_ends.item(count - 1) + 1
    return Grid(columns, lines[:count], size, int(breaks.searchsorted(size)), count < len(regular))
