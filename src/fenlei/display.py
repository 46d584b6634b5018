"""Users' text, made fit to store or to show."""

import re
from unicodedata import east_asian_width

from fenlei.messages import wording

LABEL_SEPARATOR = "; "

_SURROGATE = re.compile("[\ud800-\udfff]")
# Controls move a terminal's cursor, and direction overrides reorder whatever follows them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def encodable(text: str) -> str:
    """`text` with U+FFFD for each lone surrogate, which UTF-8 can't hold."""
    return _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """`text` on one line, with a space for each control character."""
    return _CONTROL.sub(" ", encodable(text))


def on_one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def width(text: str) -> int:
    """The columns that `text` takes on a terminal."""
    return len(text) + sum(east_asian_width(each) in "WF" for each in text)


def category_name(category: str | None, language: str = "en") -> str:
    return wording("common.no_category", language) if category is None else printable(category)
