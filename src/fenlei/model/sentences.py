"""The sentence of a text that speaks most for a category."""

import re

import numpy as np

from fenlei.arrays import Array

# One set of first characters, which the engine searches for far faster than for alternatives.
_SENTENCE_END = re.compile(
    r"[。！？!?；.\n](?:(?<=\.)\s+|(?<=\n)\s*\n\s*|(?<![.\n])[”’」』\"')）]*\s*)"
)
_LONGEST_SENTENCE = 300


def weightiest_sentences(
    text: str, edges: Array, fields: int, origins: Array, shares: Array
) -> list[str | None]:
    """For each document's first string, of those that `edges` part `text` into.

    The characters that start at the ascending `origins` have these `shares`.
    """
    begins, ends = edges[:-1:fields], edges[1::fields]
    bounds = zip(begins.tolist(), ends.tolist(), strict=True)
    inner = [at for start, end in bounds for at in _sentence_starts(text, start, end)]
    cuts = np.unique(np.append(edges, np.array(inner, np.int64)))
    firsts = origins.searchsorted(cuts[:-1])
    held = np.flatnonzero(np.diff(firsts, append=len(origins)))
    found: list[str | None] = [None] * len(begins)
    if not len(held):
        return found
    weights = np.add.reduceat(shares, firsts[held])
    strings = edges.searchsorted(cuts[held], "right") - 1
    kept = np.logical_or.reduceat(shares != 0, firsts[held]) & (strings % fields == 0)
    held, documents = held[kept], strings[kept] // fields
    order = np.lexsort((-weights[kept], documents))
    best = order[np.flatnonzero(np.diff(documents, prepend=-1))]
    spans = (each.tolist() for each in (documents[best], cuts[held[best]], cuts[held[best] + 1]))
    for document, start, end in zip(*spans, strict=True):
        found[document] = text[start:end].strip()
    return found


def _sentence_starts(text: str, start: int, end: int) -> list[int]:
    """But for the first. Text without full stops goes by its lines."""
    stops = [stop.end() for stop in _SENTENCE_END.finditer(text, start, end)]
    if end - start <= _LONGEST_SENTENCE:
        return stops
    starts = []
    for stop in [*stops, end]:
        while stop - start > _LONGEST_SENTENCE:
            limit = start + _LONGEST_SENTENCE
            start = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
            starts.append(start)
        starts.append(start := stop)
    return starts
