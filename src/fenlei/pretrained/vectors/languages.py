"""Which of the four languages some text is in, by its script."""

import re
from collections.abc import Sequence

from fenlei.text.words import HAN, HANGUL, KANA, LETTER

OTHER = "other"
_OPENING, _MOST_TEXTS = 200, 500
_SCRIPTS = re.compile(f"([{HAN}])|([{KANA}])|([{HANGUL}])|({LETTER}+)")
_KANA_SHARE = 0.1  # of Japanese text; Chinese has none
_ENGLISH_SHARE = 0.95  # of words in plain ASCII


def language_of(texts: Sequence[str]) -> str | None:
    """`zh`, `ja`, `ko`, `en` or `OTHER`; None if no script is that of most words."""
    sample = " ".join(text[:_OPENING] for text in texts[:: len(texts) // _MOST_TEXTS + 1])
    columns = list(zip(*_SCRIPTS.findall(sample), strict=True)) or [()] * 4
    han, kana, hangul = (sum(map(bool, column)) for column in columns[:3])
    words = [word for word in columns[3] if word.isalpha()]
    english = sum(map(str.isascii, words)) >= _ENGLISH_SHARE * len(words)
    sizes = {
        "ja" if kana > _KANA_SHARE * han else "zh": han + kana,
        "ko": hangul,
        "en" if english else OTHER: len(words),
    }
    language = max(sizes, key=sizes.__getitem__)
    return language if 3 * sizes[language] > 2 * sum(sizes.values()) else None
