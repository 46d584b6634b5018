"""What questions cost, and what came of them."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Self

from fenlei.messages import Message

_FAULTS = {
    "refused": "asking.refused",
    "cut": "asking.cut",
    "unreadable": "asking.unreadable",
    "unknown": "asking.unknown",
    "not_offered": "asking.not_offered",
    "forbidden": "asking.forbidden",
    "failed": "asking.no_reply",
}


@dataclass(frozen=True)
class Usage:
    """Replies and their tokens. Of `uncounted` ones, the server didn't give the tokens."""

    questions: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    uncounted: int = 0

    def __add__(self, other: Self) -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: Self) -> "Usage":
        return Usage(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))


def usage_message(usage: Usage) -> Message:
    used = Message("asking.usage", **_counts(usage))
    if usage.uncounted:
        return Message("asking.uncounted", used=used, count=usage.uncounted)
    return used


def estimate_message(url: str, name: str, usage: Usage) -> Message:
    return Message("asking.estimate", url=url, name=name, **_counts(usage))


def unanswered_messages(faults: Mapping[str, int]) -> list[Message]:
    """One, or none if all were answered."""
    causes = [Message(code, count=faults[key]) for key, code in _FAULTS.items() if faults.get(key)]
    return [Message("asking.unanswered", causes=causes)] if causes else []


def _counts(usage: Usage) -> dict[str, int]:
    return {"count": usage.questions, "read": usage.input_tokens, "written": usage.output_tokens}
