"""Porter's stems of English words."""

import threading
from functools import lru_cache

_local = threading.local()


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """The stem of a lower-case word. As in Porter's own program, one or two letters stay whole."""
    if len(word) <= 2 or not (word.isascii() and word.isalpha()):
        return word
    if not hasattr(_local, "stemmer"):  # a stemmer is not safe to share between threads
        from Stemmer import Stemmer

        _local.stemmer = Stemmer("porter", 0)
    return str(_local.stemmer.stemWord(word))
