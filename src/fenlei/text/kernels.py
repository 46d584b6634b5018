"""The compiled pass from code points to sums of weights, keyword hits and term counts.

The reference is `scanning.scan_plain`. The inner loops avoid branches that text makes
unpredictable: they always write, and advance by a comparison. Indices are unsigned to spare numba's
check for negative ones.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy import uint64 as u64

from fenlei.arrays import Array
from fenlei.text import lanes
from fenlei.text.compiling import kernel
from fenlei.text.fold_table import (
    CODE,
    COMBINES,
    EXPANDS,
    HANGUL,
    KIND_SHIFT,
    LETTER,
    LONGEST_EXPANSION,
    SIGN,
    SPACE,
    UNSPACED,
)
from fenlei.text.folding import Tables
from fenlei.text.keywords import FILTER_SHIFT, INDEX_SHIFT, RIVAL_BITS, KeywordTables
from fenlei.text.lanes import LANES
from fenlei.text.places import Characters, Places, Trace, expanding
from fenlei.text.terms import FIELD_STEP, LONGEST_SPELLING, MULTIPLIER, SEED, TF_WEIGHTS, Packed
from fenlei.text.weight_tables import ID_BITS, STRIP, WeightTables
from fenlei.text.word_edges import CONTEXT, DOUBTFUL

_SEED, _FIELD_STEP, _MULTIPLIER = u64(SEED), u64(FIELD_STEP), u64(MULTIPLIER)
_ID_BITS, _ID_MASK = u64(ID_BITS), u64((1 << ID_BITS) - 1)
_ONE, _THREE_CODES = u64(1), u64((1 << 63) - 1)
i64: Any = np.int64  # in numba, int() leaves an unsigned number unsigned
DROPPED_SPACE = UNSPACED | SPACE  # in place of the last kind, after a space that was left out
# By the last kind: the bits of an entry that can't just be copied after it.
_NEEDS_CARE = np.full(16, EXPANDS | COMBINES, np.uint32)
_NEEDS_CARE[[SPACE, UNSPACED, DROPPED_SPACE]] |= SPACE << KIND_SHIFT
_NEEDS_CARE[SPACE] |= UNSPACED << KIND_SHIFT
_PREFETCH_DISTANCE, _WIDE_DISTANCE = 64, 24  # in terms; the second where rows are wide
_FEW_TERMS = 256  # too few to prefetch from a distance: all of theirs is fetched a step early
_HUGE = 1 << 20
TINY = np.float32(2e-38)  # in place of a norm of 0, whose sums are 0


def longest(packed: Packed, folding: Tables) -> int:
    """A length for `Scratch`, which allows for every character to expand. In huge texts few do."""
    if packed.longest <= _HUGE:
        return packed.longest
    more = expanding(folding.entries, packed.codes)
    return min(packed.longest, packed.longest // LONGEST_EXPANSION + 1 + more)


class Scratch(NamedTuple):
    """Room for one document. Place 0 of `folded` and `tokens` stands before the text."""

    folded: Array
    tokens: Array
    starts: Array
    hashes: Array

    @classmethod
    def for_length(cls, characters: int) -> Self:
        size = characters * LONGEST_EXPANSION + 2 * _PREFETCH_DISTANCE
        folded, starts = np.empty((2, size), np.uint32)
        return cls(folded, np.empty(size, np.uint64), starts, np.empty(3 * size, np.uint64))


class Tally(NamedTuple):
    """Counts by id, all zero between documents, and the ids met, in order."""

    counts: Array
    seen: Array

    @classmethod
    def for_ids(cls, ids: int) -> Self:
        return cls(np.zeros(ids + 1, np.uint32), np.empty(ids + 2, np.uint32))


class Listed(NamedTuple):
    """The terms with dense rows that were met, and the factor on each row.

    Rows in strips wait here for `add_strips`, and `starts` says where each document's begin.
    """

    terms: Array
    factors: Array
    starts: Array

    @classmethod
    def room(cls, size: int, documents: int = 0) -> Self:
        terms = np.empty(size + _PREFETCH_DISTANCE, np.uint32)
        return cls(terms, np.empty(size, np.float32), np.zeros(documents + 1, np.int64))

    @classmethod
    def for_strips(cls, packed: Packed, weights: WeightTables) -> Self:
        documents = (len(packed.bounds) - 1) // packed.fields
        most = 3 * LONGEST_EXPANSION * len(packed.codes)
        return cls.room(min(weights.dense_terms * documents, most), documents)


@kernel
def _search(keys: Array, low: int, high: int, key: int) -> int:
    """The first place from `low` to `high` whose key is not less than `key`."""
    while low < high:
        middle = (low + high) >> 1
        if keys[u64(middle)] < key:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _composed(tables: Tables, base: int, mark: int) -> int:
    """The entry that two make, or 0."""
    key = (base & CODE) << 21 | (mark & CODE)
    place = _search(tables.pairs, 0, len(tables.pairs) - 1, key)
    return int(i64(tables.composed[place])) if tables.pairs[place] == key else 0


@kernel
def put(tables: Tables, folded: Array, length: int, last: int, entry: int) -> tuple[int, int]:
    """Append any entry after one of the kind `last`; gives the new length and kind."""
    for part in range(LONGEST_EXPANSION if entry & EXPANDS else 1):
        piece = i64(tables.expansions[entry & CODE, part]) if entry & EXPANDS else entry
        kind, composed = piece >> KIND_SHIFT, 0
        if piece & COMBINES and not last & SPACE:
            composed = _composed(tables, i64(folded[length]), piece)
        if composed:
            folded[length] = composed
        elif kind == SPACE and last & (SPACE | UNSPACED):
            last |= SPACE
        elif piece:
            length += kind != UNSPACED or last != SPACE
            folded[length], last = piece, kind
    return length, last


@kernel
def _fold(tables: Tables, codes: Array, start: int, end: int, folded: Array) -> int:
    """Fold into `folded[1 : length + 1]`, with punctuation on either side; gives the length."""
    length, last, position = 0, DROPPED_SPACE, start
    while position < end:
        entry = i64(tables.entries[codes[u64(position)]])
        while not entry & _NEEDS_CARE[u64(last)] and position + 1 < end:
            length, last, position = length + 1, entry >> KIND_SHIFT, position + 1
            folded[u64(length)] = entry
            entry = i64(tables.entries[codes[u64(position)]])
        length, last = put(tables, folded, length, last, entry)
        position += 1
    length -= last == SPACE
    folded[0] = folded[length + 1] = 0
    return length


@kernel
def _fold_with_offsets(
    tables: Tables, codes: Array, start: int, end: int, folded: Array, kept: Characters, string: int
) -> int:
    """As `_fold`, and the string is `kept`, with where each character came from."""
    base = kept.bounds[string]
    entries, starts, ends = kept.entries[base:], kept.starts[base:], kept.ends[base:]
    length, last, folded[0] = 0, DROPPED_SPACE, 0
    for position in range(start, end):
        entry = i64(tables.entries[codes[u64(position)]])
        if not entry & _NEEDS_CARE[u64(last)]:
            starts[u64(length)], ends[u64(length)] = position, position + 1
            length, last = length + 1, entry >> KIND_SHIFT
            folded[u64(length)] = entry
            continue
        before, latest = length, folded[length]
        length, last = put(tables, folded, length, last, entry)
        if folded[u64(before)] != latest:  # composed, or in the place of a space
            ends[before - 1] = position + 1
            if latest >> KIND_SHIFT == SPACE:
                starts[before - 1] = position
        for place in range(u64(before), u64(length)):
            starts[place], ends[place] = position, position + 1
    length -= last == SPACE
    folded[length + 1], starts[length], ends[length] = 0, end, end
    for place in range(u64(length + 1)):
        entries[place] = folded[place + _ONE]
    kept.bounds[string + 1] = base + length + 1
    return length


@kernel
def _seed(field: int) -> u64:
    return _SEED + u64(field) * _FIELD_STEP


@kernel
def tokenise(scratch: Scratch, length: int, field: int) -> int:
    """Fill `tokens` and `starts` from place 1; gives the number of tokens."""
    folded, tokens, starts = scratch.folded, scratch.tokens, scratch.starts
    seed = _seed(field)
    count, value, in_word = u64(0), seed, u64(0)
    for position in range(_ONE, u64(length + 1)):
        entry = u64(folded[position])
        letter = u64(entry >> u64(KIND_SHIFT) == LETTER)
        value = ((value if in_word & letter else seed) ^ entry & u64(CODE)) * _MULTIPLIER
        starts[count + _ONE] = position
        count += u64(entry >= LETTER << KIND_SHIFT) - (in_word & letter)
        tokens[count + u64(entry < LETTER << KIND_SHIFT)] = value
        in_word = letter
    tokens[0] = starts[0] = 0
    return int(i64(count))


@kernel
def _pair(first: u64, second: u64) -> u64:
    return ((first << u64(32) | first >> u64(32)) + second) * _MULTIPLIER


@kernel
def second_term(scratch: Scratch, token: int, short: bool) -> tuple[bool, bool]:
    """Whether a token pairs with the one before it, and whether it gives a second term at all."""
    start = u64(scratch.starts[u64(token)])
    kind = scratch.folded[start] >> KIND_SHIFT
    paired = scratch.folded[start - _ONE] >> KIND_SHIFT >= LETTER
    if short:
        before = scratch.folded[scratch.starts[u64(token - 1)]] >> KIND_SHIFT
        paired |= (kind == LETTER) & (before == LETTER)
    return paired, paired | (kind == HANGUL)


@kernel
def list_terms(scratch: Scratch, token_count: int, short: bool) -> int:
    tokens, hashes = scratch.tokens, scratch.hashes
    count, previous = u64(0), u64(0)
    for token in range(1, token_count + 1):
        value = tokens[u64(token)]
        paired, second = second_term(scratch, token, short)
        hashes[count] = value
        hashes[count + _ONE] = _pair(previous if paired else u64(0), value)
        count += _ONE + u64(second)
        previous = value
    return int(i64(count))


@kernel
def _letter(entry: int) -> u64:
    return u64(entry & CODE) if entry >> KIND_SHIFT == LETTER else u64(0)


@kernel
def has_piece(entry: int) -> bool:
    return bool((entry >> KIND_SHIFT == LETTER) | (entry & SIGN != 0))


@kernel
def _shape(entry: int) -> u64:
    return _letter(entry & ~CODE | ord("0") if entry & SIGN else i64(entry))


@kernel
def _piece(folded: Array, position: u64) -> u64:
    """Its three characters, of 21 bits each."""
    entry, following = folded[position], folded[position + _ONE]
    if entry >> KIND_SHIFT != LETTER:
        return u64(entry & CODE) << u64(21)
    after = _shape(following)
    if entry & SIGN and not after and following >> KIND_SHIFT != SPACE:
        after = u64(following & CODE)
    return _shape(folded[position - _ONE]) << u64(42) | _shape(entry) << u64(21) | after


@kernel
def list_pieces(scratch: Scratch, length: int, field: int, count: int) -> int:
    """Add a piece for each letter and sign to the `count` hashes listed; gives the new count."""
    folded, seed = scratch.folded, _seed(field)
    letters = _shape(folded[1])  # the last three shapes, of 21 bits each
    for position in range(_ONE, u64(length + 1)):
        letters = (letters << u64(21) | _shape(folded[position + _ONE])) & _THREE_CODES
        piece = _piece(folded, u64(position)) if folded[position] & SIGN else letters
        scratch.hashes[u64(count)] = _pair((piece ^ seed) * _MULTIPLIER, _ONE)
        count += has_piece(folded[position])
    return count


@kernel
def _probe(slots: Array, shift: int, value: u64) -> u64:
    """The place of a hash in an open-addressing table, or of the empty slot that it would take."""
    place, tag = value >> u64(shift), value << _ID_BITS
    # One comparison says "empty or equal"; the table's slack ends every run of full slots.
    while min(slots[place], slots[place] ^ tag) > _ID_MASK:
        place += _ONE
    return place


@kernel
def fill_slots(slots: Array, shift: int, hashes: Array) -> None:
    """Give the hashes the ids 1, 2, ...; the earlier ones get the shorter probes."""
    for index in range(len(hashes)):
        slots[_probe(slots, shift, hashes[index])] = hashes[index] << _ID_BITS | u64(index + 1)


@kernel
def count_known(weights: WeightTables, hashes: Array, count: int, tally: Tally, met: int) -> int:
    slots, shift, counts, seen = weights.slots, u64(weights.shift), tally.counts, tally.seen
    for index in range(min(count, _PREFETCH_DISTANCE)):
        lanes.prefetch(slots, hashes[u64(index)] >> shift)
    for index in range(count):
        lanes.prefetch(slots, hashes[u64(index + _PREFETCH_DISTANCE)] >> shift)
        term = slots[_probe(slots, weights.shift, hashes[u64(index)])] & _ID_MASK
        hashes[u64(index)] = term
        if count < _FEW_TERMS:
            lanes.prefetch(counts, term)
            lanes.prefetch(weights.scales, term + term)
    counts[0] = 1  # id 0, the unknown term, is never new
    for index in range(count):
        lanes.prefetch(counts, hashes[u64(index + _PREFETCH_DISTANCE)])
        term = hashes[u64(index)]
        seen[u64(met)] = term
        met += counts[term] == 0
        counts[term] += 1
    return met


@kernel
def _prefetch_sparse(weights: WeightTables, seen: Array, index: int, met: int) -> None:
    """The start of a row far ahead, and the cells of a nearer one, whose start has come by now."""
    far = i64(seen[u64(min(index + _WIDE_DISTANCE, met - 1))])
    near = i64(seen[u64(min(index + _WIDE_DISTANCE // 2, met - 1))])
    lanes.prefetch(weights.row_starts, max(far - weights.dense_terms - 1, 0))
    cell = weights.row_starts[u64(max(near - weights.dense_terms - 1, 0))]
    lanes.prefetch(weights.columns, cell)
    lanes.prefetch(weights.sparse, cell)


@kernel
def _add_rows(weights: WeightTables, listed: Listed, kept: int, sums: Array) -> None:
    """Two vectors of columns at once while there are two, since fetching a row is what costs."""
    dense, width, terms, factors = weights.dense, u64(weights.width), listed.terms, listed.factors
    paired = (weights.width + LANES - 1) // (2 * LANES) * (2 * LANES)
    for column in range(0, paired, 2 * LANES):
        total, further = lanes.load(sums, column), lanes.load(sums, column + LANES)
        for index in range(kept):
            far = u64(terms[u64(index + _PREFETCH_DISTANCE)]) * width + u64(column)
            lanes.prefetch(dense, far)
            lanes.prefetch(dense, far + u64(2 * LANES - 1))
            cell, factor = u64(terms[u64(index)]) * width + u64(column), factors[u64(index)]
            total = lanes.add_scaled(total, lanes.load(dense, cell), factor)
            further = lanes.add_scaled(further, lanes.load(dense, cell + u64(LANES)), factor)
        lanes.store(sums, column, total)
        lanes.store(sums, column + LANES, further)
    for column in range(paired, weights.width, LANES):
        total = lanes.load(sums, column)
        for index in range(kept):
            row_part = lanes.load(dense, u64(terms[u64(index)]) * width + u64(column))
            total = lanes.add_scaled(total, row_part, factors[u64(index)])
        lanes.store(sums, column, total)


@kernel
def _sum_weights(
    weights: WeightTables, tally: Tally, met: int, listed: Listed, document: int, sums: Array
) -> float:
    """Add up the rows of the terms met into `sums`, and clear the tally; gives the squared norm."""
    counts, seen, dense, width = tally.counts, tally.seen, weights.dense, u64(weights.width)
    terms, factors = listed.terms, listed.factors
    squares, kept = 0.0, listed.starts[document] if weights.in_strips else 0
    for index in range(met):
        term = u64(seen[u64(index)])
        ahead = u64(seen[u64(min(index + _PREFETCH_DISTANCE, met - 1))])
        lanes.prefetch(weights.scales, ahead + ahead)
        if weights.in_strips:
            _prefetch_sparse(weights, seen, index, met)
        elif met < _FEW_TERMS:
            lanes.prefetch(dense, term * width)
            lanes.prefetch(dense, term * width + width - _ONE)
        weight = TF_WEIGHTS[min(u64(counts[term]), u64(len(TF_WEIGHTS) - 1))]
        counts[term] = 0
        value = np.float64(weight * weights.scales[term, 0])
        squares += value * value
        factor = weight * weights.scales[term, 1]
        if term <= u64(weights.dense_terms):
            terms[u64(kept)], factors[u64(kept)] = term, factor
            kept += 1
        else:
            row = term - u64(weights.dense_terms)
            for cell in range(u64(weights.row_starts[row - _ONE]), u64(weights.row_starts[row])):
                sums[weights.columns[cell]] += factor * np.float32(weights.sparse[cell])
    if weights.in_strips:
        listed.starts[document + 1] = kept
    else:
        _add_rows(weights, listed, kept, sums)
    return squares


@kernel
def add_strips(weights: WeightTables, listed: Listed, sums: Array) -> int:
    """Add the listed rows to `sums`. A strip stays in the cache while all the documents use it.

    The result means nothing; it keeps the compiler from dropping the reads that fetch a strip.
    """
    touched = 0
    terms, factors, size = listed.terms, listed.factors, (weights.dense_terms + 1) * STRIP
    for strip in range(len(weights.dense) // size):
        cells = weights.dense[strip * size :]
        # Memory is far faster in order. So many prefetches in a row would be dropped.
        if listed.starts[-1] > weights.dense_terms:
            for cell in range(0, size, 64 // cells.itemsize):
                touched += cells[u64(cell)]
        for document in range(len(listed.starts) - 1):
            own = sums[document, strip * STRIP :]
            # Four totals, so that no addition waits for the one before it.
            a, b = lanes.load(own, 0), lanes.load(own, LANES)
            c, d = lanes.load(own, 2 * LANES), lanes.load(own, 3 * LANES)
            for index in range(u64(listed.starts[document]), u64(listed.starts[document + 1])):
                ahead = u64(terms[index + u64(_WIDE_DISTANCE)]) * u64(STRIP)
                lanes.prefetch(cells, ahead)
                lanes.prefetch(cells, ahead + u64(2 * LANES))
                row, factor = u64(terms[index]) * u64(STRIP), factors[index]
                a = lanes.add_scaled(a, lanes.load(cells, row), factor)
                b = lanes.add_scaled(b, lanes.load(cells, row + u64(LANES)), factor)
                c = lanes.add_scaled(c, lanes.load(cells, row + u64(2 * LANES)), factor)
                d = lanes.add_scaled(d, lanes.load(cells, row + u64(3 * LANES)), factor)
            lanes.store(own, 0, a)
            lanes.store(own, LANES, b)
            lanes.store(own, 2 * LANES, c)
            lanes.store(own, 3 * LANES, d)
    return touched


@kernel
def fill_margins(sums: Array, norms: Array, biases: Array, margins: Array) -> None:
    for document in range(u64(len(norms))):
        norm = max(norms[document], TINY)
        for column in range(u64(len(biases))):
            margins[document, column] = sums[document, column] / norm + biases[column]


@kernel
def _bit(bits: Array, place: u64) -> u64:
    return u64(bits[place >> u64(3)]) >> (place & u64(7)) & _ONE


@kernel
def _rival_strength(keywords: KeywordTables, side: int, neighbour: int) -> int:
    code = i64(neighbour & CODE)
    if not _bit(keywords.rival_filter, u64(side * RIVAL_BITS + code % RIVAL_BITS)):
        return 0
    end = keywords.rival_starts[side + 1]
    place = _search(keywords.rivals, keywords.rival_starts[side], end, 4 * code)
    if place == end or keywords.rivals[place] >> 2 != code:
        return 0
    return int(keywords.rivals[place] & 3)


@kernel
def _note_hit(
    keywords: KeywordTables,
    keyword: int,
    folded: Array,
    length: int,
    start: int,
    hits: Array,
    rows: Array,
    found: int,
) -> int:
    """Count `keyword` if it stands at `start`. `rows` has each keyword's latest row in `hits`."""
    first = keywords.bounds[keyword]
    end = start + keywords.bounds[keyword + 1] - first
    if start < 1 or end > length + 1 or found + 3 > len(hits):
        return found
    for step in range(u64(end - start)):
        if folded[u64(start) + step] != keywords.entries[u64(first) + step]:
            return found
    if _letter(folded[u64(end - 1)]) and _letter(folded[u64(end)]):
        return found
    row = rows[keyword]
    document = hits[found, 0]  # the caller keeps it in the first free row
    if row >= found or hits[row, 0] != document or hits[row, 1] != keyword or not hits[row, 2]:
        row = rows[keyword] = found
        found += 1
        hits[row, 1], hits[row, 2], hits[row, 3], hits[found, 0] = keyword, 0, 1, document
    hits[row, 2] += 1
    if hits[row, 3]:
        doubt = _rival_strength(keywords, 2 * keyword, folded[start - 1])
        hits[row, 3] = doubt + _rival_strength(keywords, 2 * keyword + 1, folded[end]) >= DOUBTFUL
    if hits[row, 3]:
        hits[found, 1], hits[found, 2], hits[found, 3] = keyword, 0, row
        for step in range(CONTEXT):
            hits[found, 4 + step] = folded[max(start - CONTEXT + step, 0)] & CODE
            hits[found, 4 + CONTEXT + step] = folded[min(end + step, length + 1)] & CODE
        found += 1
        hits[found, 0] = document
    return found


@kernel
def _find_keywords(
    keywords: KeywordTables,
    scratch: Scratch,
    length: int,
    token_count: int,
    hits: Array,
    rows: Array,
    found: int,
) -> int:
    """Look for each keyword where its first token, or its first two, stand."""
    folded, tokens, candidates = scratch.folded, scratch.tokens, scratch.hashes
    count, shift = u64(0), u64(FILTER_SHIFT)
    for token in range(_ONE, u64(token_count)):
        candidates[count] = token << _ONE | _ONE
        count += _bit(keywords.filter, _pair(tokens[token], tokens[token + _ONE]) >> shift)
    for token in range(_ONE, u64(token_count + 1 if keywords.single else 0)):
        candidates[count] = token << _ONE
        count += _bit(keywords.filter, tokens[token] >> shift)
    for index in range(count):
        token, is_pair = candidates[index] >> _ONE, candidates[index] & _ONE
        value = _pair(tokens[token], tokens[token + _ONE]) if is_pair else tokens[token]
        place = i64(keywords.anchor_starts[value >> u64(INDEX_SHIFT)])
        while place < len(keywords.anchors) and keywords.anchors[place] <= value:
            if keywords.anchors[place] == value:
                keyword = keywords.anchored[place]
                start = i64(scratch.starts[token]) - keywords.leads[keyword]
                found = _note_hit(keywords, keyword, folded, length, start, hits, rows, found)
            place += 1
    for keyword in keywords.unanchored:
        for start in range(1, length + 1):
            found = _note_hit(keywords, keyword, folded, length, start, hits, rows, found)
    return found


@kernel
def _token_end(folded: Array, start: int) -> int:
    end = start + 1
    while folded[u64(start)] >> KIND_SHIFT == LETTER and folded[u64(end)] >> KIND_SHIFT == LETTER:
        end += 1
    return end


@kernel
def _note_places(
    scratch: Scratch, length: int, tokens: int, short: bool, base: int, places: Places, found: int
) -> int:
    """Of the known ones among the terms that were listed and counted. `base` is that of place 0."""
    folded, starts, ids, listed = scratch.folded, scratch.starts, places.terms, 0
    for token in range(1, tokens + 1):
        paired, second = second_term(scratch, token, short)
        # Back from the next token, since gaps are easier to predict than words.
        last = i64(starts[u64(token + 1)]) - 1 if token < tokens else length
        while folded[u64(last)] >> KIND_SHIFT < LETTER:
            last -= 1
        for part in range(2):
            places.firsts[u64(found)] = base + i64(starts[u64(token - part * paired)])
            places.lasts[u64(found)], ids[u64(found)] = (
                base + last,
                scratch.hashes[u64(listed + part)],
            )
            found += (scratch.hashes[u64(listed + part)] != 0) & (part <= second)
        listed += 1 + second
    end = 1
    while short and end <= length:
        start, end = end, _token_end(folded, end)
        for _ in range(end - start if has_piece(folded[u64(start)]) else 0):
            places.firsts[u64(found)], places.lasts[u64(found)] = base + start, base + end - 1
            ids[u64(found)] = scratch.hashes[u64(listed)]
            found += scratch.hashes[u64(listed)] != 0
            listed += 1
    return found


@kernel
def _note_factors(
    weights: WeightTables, tally: Tally, places: Places, first: int, end: int
) -> None:
    for place in range(u64(places.bounds[first]), u64(places.bounds[end])):
        term = u64(places.terms[place])
        count = u64(tally.counts[term])
        factor = TF_WEIGHTS[min(count, u64(len(TF_WEIGHTS) - 1))] * weights.scales[term, 1]
        places.factors[place] = factor / np.float32(i64(count))
        places.terms[place] = term - _ONE  # in the tables, 0 is the unknown term


@kernel
def scan(
    packed: Packed,
    resume: int,
    folding: Tables,
    weights: WeightTables,
    keywords: KeywordTables,
    scratch: Scratch,
    tally: Tally,
    listed: Listed,
    sums: Array,
    norms: Array,
    lengths: Array,
    hits: Array,
    rows: Array,
    trace: Trace,
) -> tuple[int, int]:
    """Score documents from number `resume` until they end or `hits` is full.

    A row of `hits` is a document, a keyword, its count, and whether all of its hits are doubtful.
    A row with count 0 is one doubtful hit: it has the keyword's row, and the characters round the
    hit. Gives the next document and the rows filled.
    """
    documents, found = (len(packed.bounds) - 1) // packed.fields, 0
    (kept, places), codes, traced = trace, packed.codes, len(trace.places.bounds) > 1
    for index in range(resume, documents):
        document, met = packed.first + index, 0
        for field in range(packed.fields):
            string = index * packed.fields + field
            start, end = packed.bounds[string], packed.bounds[string + 1]
            if traced:
                length = _fold_with_offsets(
                    folding, codes, start, end, scratch.folded, kept, string
                )
            else:
                length = _fold(folding, codes, start, end, scratch.folded)
            token_count = tokenise(scratch, length, field)
            if field == 0:
                lengths[document] = token_count
                if len(rows):
                    hits[found, 0] = document
                    filled = _find_keywords(
                        keywords, scratch, length, token_count, hits, rows, found
                    )
                    if filled + 3 > len(hits):
                        return index, found
                    found = filled
            if weights.width:
                short = weights.short or field > 0
                count = list_terms(scratch, token_count, short)
                if short:
                    count = list_pieces(scratch, length, field, count)
                met = count_known(weights, scratch.hashes, count, tally, met)
                if traced:
                    base, noted = kept.bounds[string] - 1, places.bounds[string]
                    noted = _note_places(scratch, length, token_count, short, base, places, noted)
                    places.bounds[string + 1] = noted
        if traced:
            _note_factors(
                weights, tally, places, index * packed.fields, (index + 1) * packed.fields
            )
        norms[document] = np.sqrt(_sum_weights(weights, tally, met, listed, index, sums[document]))
    return documents, found


@kernel
def _spell(folded: Array, start: int, last_start: int, letters: Array, used: int) -> int:
    """Copy a term that ends with the token at `last_start`, cut short if huge, and a newline."""
    for position in range(start, min(_token_end(folded, last_start), start + LONGEST_SPELLING)):
        letters[used] = folded[position] & CODE
        used += 1
    letters[used] = ord("\n")
    return used + 1


class Growing(NamedTuple):
    """A vocabulary under construction. `sizes` holds its number of terms and of letters."""

    slots: Array
    shift: int
    hashes: Array
    kinds: Array  # twice the field, plus 1 for a term that only short texts have
    letters: Array
    sizes: Array


@kernel
def _count_growing(vocabulary: Growing, hashes: Array, count: int, tally: Tally, met: int) -> int:
    """Count the hashes listed, and put each one's id in its place."""
    slots, sizes = vocabulary.slots, vocabulary.sizes
    for index in range(count):
        lanes.prefetch(slots, hashes[index + _PREFETCH_DISTANCE] >> u64(vocabulary.shift))
        value = hashes[index]
        place = _probe(slots, vocabulary.shift, value)
        if slots[place] == 0:
            vocabulary.hashes[sizes[0]] = value
            sizes[0] += 1
            slots[place] = value << _ID_BITS | u64(sizes[0])
        hashes[index] = tally.seen[met] = term = slots[place] & _ID_MASK
        met += tally.counts[term] == 0
        tally.counts[term] += 1
    return met


@kernel
def _describe(
    vocabulary: Growing,
    known: int,
    scratch: Scratch,
    token_count: int,
    short: bool,
    field: int,
) -> None:
    """Record the kind and spelling of the terms listed whose ids are past `known`."""
    folded, ids, starts = scratch.folded, scratch.hashes, scratch.starts
    letters, used, listed = vocabulary.letters, vocabulary.sizes[1], 0
    for token in range(1, token_count + 1):
        paired, second = second_term(scratch, token, short)
        for part in range(1 + second):
            if ids[listed] > known:
                is_pair = part == 1 and paired
                apart = folded[starts[token] - 1] >> KIND_SHIFT < LETTER
                vocabulary.kinds[known] = 2 * field + (is_pair and apart)
                used = _spell(
                    folded, i64(starts[token - is_pair]), i64(starts[token]), letters, used
                )
                known += 1
            listed += 1
    position = 0
    while known < vocabulary.sizes[0]:
        position += 1
        if has_piece(folded[position]):
            if ids[listed] > known:
                vocabulary.kinds[known] = 2 * field + 1
                letters[used], letters[used + 4] = ord("~"), ord("\n")
                for step in range(3):
                    code = _piece(folded, u64(position)) >> u64(42 - 21 * step) & u64(CODE)
                    letters[used + 1 + step] = code or u64(ord("_"))
                used, known = used + 5, known + 1
            listed += 1
    vocabulary.sizes[1] = used


@kernel
def count_terms(
    packed: Packed,
    resume: int,
    folding: Tables,
    short_texts: bool,
    vocabulary: Growing,
    scratch: Scratch,
    tally: Tally,
    ids: Array,
    counts: Array,
    row_sizes: Array,
) -> tuple[int, int]:
    """Write each document's distinct terms and their counts, adding new terms to `vocabulary`.

    Stops before a document for which there is no room. Gives it, and the cells written before it.
    """
    documents, cells = (len(packed.bounds) - 1) // packed.fields, 0
    sizes = vocabulary.sizes
    for index in range(resume, documents):
        met = 0
        for field in range(packed.fields):
            string = index * packed.fields + field
            start, end = packed.bounds[string], packed.bounds[string + 1]
            length = _fold(folding, packed.codes, start, end, scratch.folded)
            token_count = tokenise(scratch, length, field)
            if (
                sizes[0] + 3 * length > len(vocabulary.hashes)
                or sizes[1] + 10 * length > len(vocabulary.letters)
                or cells + met + 3 * length > len(ids)
            ):
                return index, cells
            short = short_texts or field > 0
            count = list_terms(scratch, token_count, short)
            if short:
                count = list_pieces(scratch, length, field, count)
            known = sizes[0]
            met = _count_growing(vocabulary, scratch.hashes, count, tally, met)
            if sizes[0] > known:
                _describe(vocabulary, known, scratch, token_count, short, field)
        for term in tally.seen[:met]:
            ids[cells], counts[cells] = term - 1, tally.counts[term]
            tally.counts[term] = 0
            cells += 1
        row_sizes[packed.first + index] = met
    return documents, cells
