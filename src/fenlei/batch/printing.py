"""Decisions by columns straight to JSON Lines. The reference is `writers.jsonl.render`.

A line is put together from fragments that the reference's own encoder spelled.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache

import numpy as np

from fenlei.arrays import Array
from fenlei.json_io import plain_line
from fenlei.model.classifying import ONE, SOURCES, STATUSES, Decided
from fenlei.records import Decision
from fenlei.strings import Strings
from fenlei.text.utf8 import joined

_MARKS = Strings.of(['{"id":"', "}}\n"])
_STATUSES = Strings.of(f'","status":"{status}","labels":' for status in STATUSES)
_SOURCES = Strings.of(
    f',"calibrated":{calibrated},"source":"{source}","scores":{{'
    for calibrated in ("false", "true")
    for source in SOURCES
)
_ESCAPED = np.isin(np.arange(256), [*range(0x20), *b'"\\'])


def json_lines(decided: Decided, apart: Mapping[int, Decision], ids: Strings) -> Strings:
    parts, ranking, (sets, picks) = decided.parts, decided.ranking, decided.label_sets()
    columns = [
        _MARKS[picks * 0],
        _escaped(ids),
        _STATUSES[ranking.statuses],
        _fragments(b"", sets, b',"confidence":')[picks],
        *_numbers(ranking.confidences),
        _SOURCES[ranking.sources + len(SOURCES) * parts.calibration.calibrated],
        *_members(parts.present_categories, ranking.order, ranking.scores, ranking.shown),
    ]
    if parts.tree.parents:
        paths = [[parts.tree.path(label) for label in labels] for labels in sets]
        places = parts.branches.places
        above = [[*dict.fromkeys(places[n] for path in own for n in path[:-1])] for own in paths]
        counts = np.array(list(map(len, above)))
        order = np.array([own + [0] * (counts.max() - len(own)) for own in above], np.intp)[picks]
        scores = np.rint(np.take_along_axis(decided.of_inner(), order, 1) * ONE).astype(np.int64)
        columns.append(_fragments(b'},"paths":', paths, b',"parent_scores":{')[picks])
        columns += _members(tuple(places), order, scores, counts[picks])
    lines = joined([*columns, _MARKS[picks * 0 + 1]])
    if not apart:
        return lines
    rows = np.array(list(apart))
    for decision, identity in zip(apart.values(), ids[rows].tolist(), strict=True):
        decision.id = identity
    return lines.replaced(rows, Strings.of_bytes([plain_line(d.to_dict()) for d in apart.values()]))


def _fragments(before: bytes, values: Iterable[object], after: bytes) -> Strings:
    return Strings.of_bytes([before + plain_line(value)[:-1] + after for value in values])


def _escaped(ids: Strings) -> Strings:
    ids = joined([ids])
    if not _ESCAPED.take(ids.data).any():
        return ids
    return Strings.of_bytes([plain_line(identity)[1:-2] for identity in ids.tolist()])


def _members(names: Sequence[str], order: Array, scores: Array, counts: Array) -> Iterator[Strings]:
    """Of an object: the first so many names in each row of `order`, with their scores."""
    keys, fewest = _keys(names), counts.min()
    for place in range(order.shape[1]):
        own = (keys[2 * order[:, place] + (place > 0)], *_numbers(scores[:, place]))
        for column in own:  # the last of whose stretches is blank
            picks = column.places()
            picks = (
                picks if place < fewest else np.where(place < counts, picks, len(column.ends) - 1)
            )
            yield column.distinct()[picks]


@lru_cache(8)
def _keys(names: Sequence[str]) -> Strings:
    spelled = (plain_line(name)[:-1] + b":" for name in names)
    return Strings.of_bytes([comma + key for key in spelled for comma in (b"", b",")] + [b""])


def _numbers(millionths: Array) -> tuple[Strings, Strings]:
    """In two halves, of three digits each."""
    high = millionths // 1000
    low, (firsts, seconds) = millionths - 1000 * high, _halves()
    return firsts[2 * high + (low > 0)], seconds[low + 1000 * (high == 0)]


@cache
def _halves() -> tuple[Strings, Strings]:
    """Under a thousandth, the second half is all of a number."""
    firsts = [b"", b""]
    for high in range(1, 1001):
        firsts += [plain_line(high / 1000)[:-1], b"0.%03d" % high]
    seconds = [(b"%03d" % low).rstrip(b"0") for low in range(1000)]
    seconds += [plain_line(low / ONE)[:-1] for low in range(1000)]
    return Strings.of_bytes([*firsts, b""]), Strings.of_bytes([*seconds, b""])
