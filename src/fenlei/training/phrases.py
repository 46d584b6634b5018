"""The phrases to ignore, as a setting holds them."""

from collections.abc import Iterable

from fenlei.errors import TrainingError
from fenlei.messages import Message

MOST_PHRASES, LONGEST_PHRASE = 1000, 2000


def checked_phrases(phrases: Iterable[str]) -> list[str]:
    """Sorted, distinct and each on one line; blank ones are dropped."""
    if isinstance(phrases, str):
        raise TypeError("Give the phrases as a list, even for one: [phrase].")
    tidy = sorted({" ".join(phrase.split()) for phrase in phrases} - {""})
    if len(tidy) > MOST_PHRASES:
        raise TrainingError(Message("monitoring.many_phrases", count=len(tidy), limit=MOST_PHRASES))
    if (length := max(map(len, tidy), default=0)) > LONGEST_PHRASE:
        raise TrainingError(Message("monitoring.long_phrase", length=length, limit=LONGEST_PHRASE))
    return tidy
