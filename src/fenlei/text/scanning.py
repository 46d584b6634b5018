"""One pass over a batch: its linear scores and its keywords, by the kernel or its reference."""

import threading
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.text import kernels
from fenlei.text.compiling import Kernel, worth_compiling
from fenlei.text.folding import Folded
from fenlei.text.keywords import Keywords
from fenlei.text.lanes import LANES
from fenlei.text.places import Characters, Places, Trace
from fenlei.text.terms import TF_WEIGHTS, Batch, Packed, terms, tokens
from fenlei.text.weight_tables import STRIP
from fenlei.text.weights import TermWeights
from fenlei.text.word_edges import CONTEXT

_NO_TERMS, _NO_TRACE, _NO_HITS = TermWeights.empty(0), Trace.room(0, 0), np.zeros((0, 3), np.int64)
_NO_BIASES = np.zeros(0, np.float32)
_DOCUMENT_COST = 50  # what the reference spends on a document, in characters
_USUAL_LENGTH = 1 << 14


class Scan(NamedTuple):
    margins: Floats  # (documents, columns): the sums over the norms, plus the biases
    norms: Floats  # 0 where no term is known
    lengths: Array  # in tokens
    hits: Array  # rows of document, keyword and count, in the order of the documents


class Traced(NamedTuple):
    """A scan of a batch in one piece, and what reasons are made from."""

    scan: Scan
    packed: Packed
    characters: Characters
    places: Places


class _Room(threading.local):
    """Each thread keeps its own, since making it takes longer than scoring a text."""

    def __init__(self) -> None:
        self.tally, self.listed = kernels.Tally.for_ids(0), kernels.Listed.room(0)
        self.scratch = kernels.Scratch.for_length(_USUAL_LENGTH)
        self.hits = np.empty((8192, 4 + 2 * CONTEXT), np.uint32)


_room, _kernel = _Room(), cast(Kernel, kernels.scan)


def scan(
    batch: Batch, keywords: Keywords, weights: TermWeights = _NO_TERMS, biases: Floats = _NO_BIASES
) -> Scan:
    """Score a batch and find its keywords. Kernel and reference answer alike."""
    if worth_scanning(batch):
        return scan_compiled(batch, keywords, weights, biases)
    return scan_plain(batch, keywords, weights, biases).scan


def scan_traced(batch: Batch, keywords: Keywords, weights: TermWeights, biases: Floats) -> Traced:
    """The same pass, which then takes up to 60 bytes a character."""
    if not worth_scanning(batch):
        return scan_plain(batch, keywords, weights, biases)
    room = Trace.room_for(packed := batch.in_one_piece(), keywords.folding)
    found = _scan([packed], batch.size, keywords, weights, biases, room)
    return Traced(found, packed, *room.filled())


def worth_scanning(batch: Batch) -> bool:
    """Whether this batch, after the work before it, pays for the kernel."""
    return worth_compiling(_DOCUMENT_COST * batch.size) or worth_compiling(
        sum(map(len, batch.strings))
    )


def scan_plain(batch: Batch, keywords: Keywords, weights: TermWeights, biases: Floats) -> Traced:
    packed = batch.in_one_piece()
    characters = Characters.folded(packed, keywords.folding)
    edges = list(pairwise(characters.bounds.tolist()))
    met = [
        (term.hash, start + term.start, start + term.end - 1, string)
        for string, (start, end) in enumerate(edges if len(weights.hashes) else ())
        for term in terms(characters.entries[start:end], weights.short, string % batch.fields)
    ]
    table = np.array(met, np.uint64).reshape(-1, 4)
    ids = weights.ids(table[:, 0]).astype(np.int32)
    (firsts, lasts, strings), ids = table[ids >= 0, 1:].T.astype(np.int32, "C"), ids[ids >= 0]
    bounds, counts = strings.searchsorted(np.arange(len(edges) + 1)), np.zeros(len(ids), np.intp)
    sums = np.zeros((batch.size, weights.width), np.float32)
    norms, lengths, hits = np.zeros(batch.size, np.float32), np.zeros(batch.size, np.int64), []
    for row, (start, end) in enumerate(edges[:: batch.fields]):
        own = slice(bounds[row * batch.fields], bounds[(row + 1) * batch.fields])
        tally = Counter(ids[own].tolist())
        counts[own] = [tally[term] for term in ids[own].tolist()]
        sums[row], norms[row] = weights.summed(*np.array([[*tally], [*tally.values()]], np.intp))
        folded = Folded(*(array[start : end - 1] for array in characters[:3]))
        lengths[row] = len(tokens(folded.entries))
        hits += [(row, keyword, count) for keyword, (count, _) in keywords.find(folded).items()]
    factors = TF_WEIGHTS.take(counts, mode="clip") * weights.steps[ids] / counts.astype(np.float32)
    margins: Array = sums / np.maximum(norms, kernels.TINY)[:, None] + biases
    found = Scan(margins, norms, lengths, np.array(hits, np.int64).reshape(-1, 3))
    return Traced(found, packed, characters, Places(firsts, lasts, ids, factors, bounds))


def scan_compiled(batch: Batch, keywords: Keywords, weights: TermWeights, biases: Floats) -> Scan:
    return _scan(batch.packed(), batch.size, keywords, weights, biases, _NO_TRACE)


def _scan(
    pieces: Iterable[Packed],
    size: int,
    keywords: Keywords,
    weights: TermWeights,
    biases: Floats,
    trace: Trace,
) -> Scan:
    folding, tables, words = keywords.folding.tables, weights.tables, keywords.tables
    step = STRIP if tables.in_strips else LANES
    sums = np.zeros((size, -(-tables.width // step) * step), np.float32)
    norms, lengths = np.empty(size, np.float32), np.empty(size, np.int64)
    if len(_room.tally.counts) <= (terms := len(weights.hashes)):
        _room.tally, _room.listed = kernels.Tally.for_ids(terms), kernels.Listed.room(terms)
    tally, room, rows = _room.tally, _room.hits, np.zeros(len(keywords.folded), np.int64)
    hits, kinds = [], (tables.dense.dtype, tables.sparse.dtype)
    for packed in pieces:
        scratch, listed, done = _room.scratch, _room.listed, 0
        if packed.longest > _USUAL_LENGTH:
            scratch = kernels.Scratch.for_length(kernels.longest(packed, folding))
        if tables.in_strips:
            listed = kernels.Listed.for_strips(packed, tables)
        while done * packed.fields < len(packed.bounds) - 1:
            given = (scratch, tally, listed, sums, norms, lengths, room, rows, trace)
            reached, found = _kernel.unchecked(kinds, packed, done, folding, tables, words, *given)
            if found:
                hits.append(keywords.confirmed(room[:found]))
            if reached == done:
                room = np.empty((4 * len(room), room.shape[1]), np.uint32)
            done = reached
        if tables.in_strips:
            kernels.add_strips(tables, listed, sums[packed.first :])
    margins = np.empty((size, len(biases)), np.float32)
    if tables.width:
        kernels.fill_margins(sums, norms, biases, margins)
    return Scan(margins, norms, lengths, np.concatenate([_NO_HITS, *hits]) if hits else _NO_HITS)
