"""Keywords that were probably meant as several."""

import re
from collections.abc import Iterator, Sequence

from fenlei.messages import Message
from fenlei.readers.keyword_cells import has_operators, split_keywords
from fenlei.rules.syntax import ColumnTest, Condition, Rule, literals

_JOINED = re.compile(r"\w[|｜/／或；;]\w")
_ACRONYMS = re.compile(r"[A-Z]{2,5}(?: [A-Z]{2,5})+")  # NBA CBA, but not New York
_QUOTES = re.compile("[\"＂“'‘「『]")
_NAMED = 3


def joined_keywords(rules: Sequence[Rule]) -> Iterator[Message]:
    found = [
        Message(code, line=rule.line, keyword=keyword)
        for rule in rules
        for keyword in dict(literals(rule.condition))
        if not isinstance(keyword, ColumnTest) and (code := _doubt(keyword, rule.text))
    ]
    yield from found[:_NAMED]


def doubtful_keywords(condition: Condition, typed: str) -> list[str]:
    words = (word for word in dict(literals(condition)) if not isinstance(word, ColumnTest))
    return [word for word in words if _doubt(word, typed)][:_NAMED]


def _doubt(keyword: str, typed: str) -> str | None:
    """Quotes say that signs are meant as letters."""
    if not _QUOTES.search(typed) and has_operators(keyword):
        return "keywords.operators"
    return "keywords.several" if _looks_like_several(keyword) else None


def _looks_like_several(keyword: str) -> bool:
    if _JOINED.search(keyword):
        return len(split_keywords([keyword])) > 1
    return _ACRONYMS.fullmatch(keyword) is not None
