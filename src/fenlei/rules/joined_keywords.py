"""Keywords that were probably meant as several."""

import re
from collections.abc import Iterator, Sequence

from fenlei.messages import Message
from fenlei.readers.keyword_tables import split_keywords
from fenlei.rules.syntax import Rule, literals

_JOINED = re.compile(r"\w[|｜/／或；;]\w")
_ACRONYMS = re.compile(r"[A-Z]{2,5}(?: [A-Z]{2,5})+")  # NBA CBA, but not New York
_NAMED = 3


def joined_keywords(rules: Sequence[Rule]) -> Iterator[Message]:
    found = [
        (rule.line, keyword)
        for rule in rules
        for keyword in dict(literals(rule.condition))
        if isinstance(keyword, str) and _looks_like_several(keyword)
    ]
    for line, keyword in found[:_NAMED]:
        yield Message("keywords.several", line=line, keyword=keyword)


def _looks_like_several(keyword: str) -> bool:
    if _JOINED.search(keyword):
        return len(split_keywords([keyword])) > 1
    return _ACRONYMS.fullmatch(keyword) is not None
