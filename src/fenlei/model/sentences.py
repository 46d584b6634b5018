"""The sentence of a text that speaks most for a category.

A sentence ends with a stop and its closing quotes, with a point and a space, or with a blank line.
Text without those goes by its lines. Python runs the kernel as it is for a few documents.
"""

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array
from fenlei.text.compiling import kernel, when_worthwhile
from fenlei.text.terms import Packed

_STOPS, _CLOSERS = "。！？!?；", "”’」』\"')）"
_LONGEST_SENTENCE = 300

_SPACE, _CLOSER, _STOP, _POINT, _BREAK = 1, 2, 4, 8, 16
_LAST = 0xFFFF  # it and all later characters have no role
_ROLES = np.zeros(_LAST + 1, np.uint8)
_ROLES[[code for code in range(0x3001) if chr(code).isspace()]] = _SPACE
_ROLES[list(map(ord, _CLOSERS))], _ROLES[list(map(ord, _STOPS))] = _CLOSER, _STOP
_ROLES[ord(".")], _ROLES[ord("\n")] = _POINT, _BREAK | _SPACE


def weightiest_sentences(packed: Packed, origins: Array, shares: Array) -> Array:
    """In each document's first string: the start, the end, and whether that is only a part of it.

    What starts at the ascending `origins` has these `shares`. Without any, start and end are 0.
    """
    found = np.zeros((3, (len(packed.bounds) - 1) // packed.fields), np.int64)
    origins = np.append(origins, np.int32(len(packed.codes)))
    when_worthwhile(_find_weightiest, len(packed.codes))(packed, origins, shares, found)
    return found


@kernel
def _role(codes: Array, at: int) -> int:
    return int(_ROLES[min(u64(codes[u64(at)]), u64(_LAST))])


@kernel
def _sentence_end(codes: Array, at: int, end: int) -> int:
    while at < end:
        role, at = _role(codes, at), at + 1
        if role >= _STOP:
            while role == _STOP and at < end and _role(codes, at) == _CLOSER:
                at += 1
            met = 0
            while at < end and _role(codes, at) & _SPACE:
                met, at = met | _role(codes, at), at + 1
            if role == _STOP or met & (_SPACE if role == _POINT else _BREAK):
                return at
    return end


@kernel
def _after_last(codes: Array, mark: int, start: int, limit: int) -> int:
    while limit > start and codes[u64(limit - 1)] != mark:
        limit -= 1
    return limit if limit > start else 0


@kernel
def _stripped(codes: Array, start: int, end: int) -> tuple[int, int]:
    while start < end and _role(codes, start) & _SPACE:
        start += 1
    while start < end and _role(codes, end - 1) & _SPACE:
        end -= 1
    return start, end


@kernel
def _find_weightiest(packed: Packed, origins: Array, shares: Array, found: Array) -> None:
    codes, met = packed.codes, 0
    for document in range(found.shape[1]):
        begin, end = (
            packed.bounds[document * packed.fields],
            packed.bounds[document * packed.fields + 1],
        )
        while origins[u64(met)] < begin:
            met += 1
        start, stop, most, best = begin, begin, -np.inf, (begin - begin, begin - begin)
        while start < end:
            stop = cut = _sentence_end(codes, start, end) if start == stop else stop
            if stop - start > _LONGEST_SENTENCE:
                limit = start + _LONGEST_SENTENCE
                line = _after_last(codes, ord("\n"), start, limit)
                cut = line or _after_last(codes, ord(" "), start, limit) or limit
            weight, first = 0.0, met
            while origins[u64(met)] < cut:
                weight, met = weight + shares[u64(met)], met + 1
            if met > first and weight > most:
                most, best = weight, (start, cut)
            start = cut
        found[0, document], found[1, document] = best = _stripped(codes, best[0], best[1])
        found[2, document] = best[0] < best[1] and best != _stripped(codes, begin, end)
