"""JSON by msgspec. The standard library serves only where that can't.

That is for lone surrogates and NaN, for `raw_decode`, and for bytes that are stored or hashed.
"""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from itertools import chain
from typing import Any

import msgspec

from fenlei.display import encodable

_DEEPEST = 254


class Written(float):
    """A number that Python would spell otherwise than its file did, as 1e400 or 1.10."""

    text: str

    @classmethod
    def of(cls, text: str) -> float:
        if repr(value := float(text)) == text:
            return value
        number = cls(value)
        number.text = text
        return number

    def __str__(self) -> str:
        return self.text


def loads(data: bytes) -> Any:
    """JSON, or what Python's `json` writes beyond it: NaN, Infinity and halves of characters."""
    try:
        return _DECODER.decode(data)
    except msgspec.DecodeError:
        return json.loads(data.decode(), strict=False, parse_float=Written.of)


def json_line(value: object) -> bytes:
    """Strict JSON for any value; one of a type that JSON lacks becomes its text."""
    return _ENCODER.encode_lines([_mended(value)])


def plain_line(value: object) -> bytes:
    """The same, far faster, for a value that is made of JSON's own types."""
    try:
        return _ENCODER.encode_lines([value])
    except (UnicodeError, TypeError):  # a lone surrogate, or an odd key
        return json_line(value)


def are_plain(values: Sequence[Any]) -> bool:
    """Whether `plain_line` will do for them all. A level at a time, this is fast."""
    for _ in range(_DEEPEST):
        kinds = set(map(type, values))
        if not kinds <= _PLAIN or (float in kinds and any(map(_is_huge, values))):
            return False
        if kinds.isdisjoint((dict, list)):
            return True
        inner = [v.values() if type(v) is dict else v for v in values if type(v) in (dict, list)]
        values = list(chain.from_iterable(inner))
    return False


def _is_huge(value: object) -> bool:
    """msgspec would drop the + of its exponent."""
    return type(value) is float and 1e16 <= abs(value) < math.inf


def _mended(value: Any, depth: int = _DEEPEST) -> Any:
    match value:
        case Mapping() | list() | tuple() if not depth:
            return "…"
        case Mapping():
            return {encodable(str(key)): _mended(item, depth - 1) for key, item in value.items()}
        case list() | tuple():
            return [_mended(item, depth - 1) for item in value]
        case Written():
            return msgspec.Raw(value.text)
        case float():
            number = float(value)
            return msgspec.Raw(repr(number)) if _is_huge(number) else number
        case None | int():
            return value
    if type(value) in (date, datetime, time):
        return value.isoformat()
    is_numpys = type(value).__module__ == "numpy"
    return _mended(value.tolist(), depth) if is_numpys else encodable(str(value))


_PLAIN = {dict, list, str, int, float, bool, type(None), Written, date}
_DECODER = msgspec.json.Decoder(float_hook=Written.of)
_ENCODER = msgspec.json.Encoder(enc_hook=_mended)
