"""The word lattice of a text, and the plain search for its best path.

An edge is an entry of the lexicon. The first entries are shapes rather than words: the atoms,
which cover any text, then a guess at an unknown word for each kind and length.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from fenlei.arrays import Array
from fenlei.classic.segmenter.lexicon import Lexicon, code_points
from fenlei.text.fold_table import CODE_POINTS
from fenlei.text.folding import decode
from fenlei.text.words import HAN, HANGUL, LETTER, SOUTHEAST_ASIAN

FIRST_HAN, HAN_COUNT = 0x4E00, 0x5200

CHARACTER, MARK, SPACE, NUMBER, LETTERS = range(5)
ATOMS = (("zg", 1e-8), ("w", 0.1), ("w", 0.01), ("m", 1e-5), ("eng", 1e-5))
"""The class and share of each atom."""
_KINDS = (
    (".", MARK),
    (f"[{HAN}]", CHARACTER),
    # From here on, neighbours of one kind make one atom.
    (LETTER, LETTERS),
    (r"\s", SPACE),
    *((f"[{script}]", LETTERS) for script in (HANGUL, SOUTHEAST_ASIAN, "ァ-ヺー", "ぁ-ゖ")),
    *((re.escape(mark), MARK) for mark in ".—-"),
)
_ALPHANUMERIC = 2
_ATOM_OF_KIND = np.array([atom for _, atom in _KINDS], np.int32)
_NUMBER_MARK = re.compile(r"[.,%](?<=\d.)(?:(?<=\.)(?=\d)|(?<=,)(?=\d{3}(?!\d))|(?<=%))")

GUESSES = (("nr", 0.01), ("nrt", 0.01), ("ns", 0.01), ("n", 0.01))
"""The class of each kind of unknown word, and its share of running text."""
LONGEST_GUESS = 5
FIRST_GUESS = len(ATOMS)
FIRST_WORD = FIRST_GUESS + len(GUESSES) * (LONGEST_GUESS - 1)
BEGIN, MIDDLE, END = range(3)


class Costs(NamedTuple):
    """Whole-numbered negative logs, so that every search adds them up alike."""

    entries: Array  # [entry]
    classes: Array  # [entry]
    transitions: Array  # [previous class, class]
    spelling: Array  # [character, kind of guess, place in the word]


def cost(probability: Array) -> Array:
    logs = np.log(np.maximum(probability, 1e-30), dtype=np.float64)
    return np.asarray(np.rint(-256 * logs), np.int32)


def with_shapes(lexicon: Lexicon) -> tuple[Lexicon, Array]:
    """The lexicon behind the entries for shapes, and the spelling costs of the guesses.

    An unknown word is taken to be spelled like the known words of its class: its characters are
    drawn by their place, first, middle or last.
    """
    shapes = list(ATOMS)
    names = tuple(dict.fromkeys([*lexicon.class_names, *(name for name, _ in ATOMS + GUESSES)]))
    lengths = lexicon.lengths
    owners = np.repeat(np.arange(len(lengths)), lengths)
    places = np.full(len(owners), MIDDLE)
    places[np.cumsum(lengths) - 1] = END
    places[np.cumsum(lengths) - lengths] = BEGIN
    characters = code_points("".join(lexicon.words)) - FIRST_HAN
    usable = (characters >= 0) & (characters < HAN_COUNT)
    counts = np.full((HAN_COUNT, len(GUESSES), 3), 0.1)
    for kind, (name, share) in enumerate(GUESSES):
        models = (lexicon.classes == names.index(name)) & (lengths > 1) & (lengths <= LONGEST_GUESS)
        seen = usable & models[owners]
        np.add.at(counts, (characters[seen], kind, places[seen]), 1)
        by_length = np.bincount(lengths[models], minlength=LONGEST_GUESS + 1)[2:] + 1
        shapes += [(name, share * part) for part in by_length / by_length.sum()]
    extended = Lexicon(
        [""] * FIRST_WORD + lexicon.words,
        np.append([share for _, share in shapes], lexicon.shares),
        np.append([names.index(name) for name, _ in shapes], lexicon.classes),
        names,
    )
    return extended, cost(counts / counts.sum(axis=0)).astype(np.int16)


def atoms(text: str, codes: Array) -> tuple[Array, Array]:
    """For each place, the length of the atom that starts there (0 inside one), and its entry."""
    kinds = _kinds()[codes]
    marks = [mark.start() for mark in _NUMBER_MARK.finditer(text)]
    kinds[marks] = _ALPHANUMERIC
    apart = np.ones(len(codes) + 1, bool)
    apart[1:-1] = (kinds[1:] != kinds[:-1]) | (kinds[1:] < _ALPHANUMERIC) | (codes[:-1] == ord("%"))
    bounds = np.flatnonzero(apart)
    lengths = apart.astype(np.int32)
    lengths[bounds[:-1]] = bounds[1:] - bounds[:-1]
    entries = _ATOM_OF_KIND[kinds]
    letters = (kinds == _ALPHANUMERIC) & (codes > ord("9"))
    worded = np.logical_or.reduceat(letters, bounds[:-1])
    entries[bounds[:-1][(kinds[bounds[:-1]] == _ALPHANUMERIC) & ~worded]] = NUMBER
    return lengths, entries


@cache
def _kinds() -> Array:
    """For each code point, its place in `_KINDS`."""
    kinds = np.zeros(CODE_POINTS, np.uint8)
    characters = decode(np.arange(0x40000, dtype=np.uint32))
    for kind, (pattern, _) in enumerate(_KINDS):
        for run in re.finditer(f"{pattern}+", characters):
            kinds[run.start() : run.end()] = kind
    return kinds


def best_path(
    text: str, index: Mapping[str, int], longest: int, costs: Costs
) -> tuple[Array, Array]:
    """The end and the entry of each word on the cheapest path: Viterbi over (place, class)."""
    lengths, atom_entries = atoms(text, code_points(text))

    def edges(start: int) -> Iterator[tuple[int, int, int]]:
        """(end, entry, cost of spelling)"""
        yield start + int(lengths[start]), int(atom_entries[start]), 0
        for end in range(start + 1, min(start + longest, len(text)) + 1):
            if lengths[end] and text[start:end] in index:
                yield end, index[text[start:end]], 0
        for kind in range(len(GUESSES)):
            for size in range(2, min(LONGEST_GUESS, len(text) - start) + 1):
                rows = [ord(character) - FIRST_HAN for character in text[start : start + size]]
                if all(0 <= row < HAN_COUNT for row in rows):
                    places = [BEGIN, *[MIDDLE] * (size - 2), END]
                    entry = FIRST_GUESS + kind * (LONGEST_GUESS - 1) + size - 2
                    yield start + size, entry, int(costs.spelling[rows, kind, places].sum())

    # best[place][class] is (cost, start of the last word, class before it, its entry).
    best: list[dict[int, tuple[int, int, int, int]]] = [{} for _ in range(len(text) + 1)]
    best[0][int(costs.classes[MARK])] = (0, 0, 0, 0)
    for start in np.flatnonzero(lengths[:-1]).tolist():
        for end, entry, spelling in edges(start):
            own = int(costs.classes[entry])
            for before, (so_far, *_) in best[start].items():
                total = so_far + int(costs.transitions[before, own] + costs.entries[entry])
                if own not in best[end] or total + spelling < best[end][own][0]:
                    best[end][own] = (total + spelling, start, before, entry)

    path = []
    end, own = len(text), min(best[-1], key=lambda name: best[-1][name][0])
    while end:
        _, start, own, entry = best[end][own]
        path.append((end, entry))
        end = start
    ends, entries = np.array(path[::-1], np.int32).reshape(-1, 2).T
    return ends, entries
