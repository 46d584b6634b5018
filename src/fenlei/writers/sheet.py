"""Decisions as rows: the user's own columns, then fenlei's.

A late row may bring a new column, so rows wait in a temporary file until the header is known.
"""

import math
import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain, count
from typing import Any, NamedTuple, Self

import numpy as np

from fenlei.arrays import Array
from fenlei.display import LABEL_SEPARATOR, encodable
from fenlei.errors import StorageError
from fenlei.json_io import Written, json_line
from fenlei.messages import Message
from fenlei.readers.names import column_key
from fenlei.readers.results import STAMP, Stamp, result_columns, stamp_end, stamp_keys, stamp_start
from fenlei.records import Document, Origin, Owner
from fenlei.strings import Strings
from fenlei.text.utf8 import joined
from fenlei.tree import FLAT, Tree
from fenlei.writers.verdicts import Column, Verdicts, cells_of

Cell = str | int | float | bool | date | datetime | None

ID_COLUMN = "fenlei_id"
MAX_COLUMNS = 16_384 - 6
_LONGEST_ENDING = 40
_NO_ORIGIN, _OF_A_TEXT = Origin(""), Origin("", ("text",))


@dataclass
class Heading:
    """`kinds` are the types of a column's cells, blank ones aside. fenlei's own have a `role`."""

    name: str
    kinds: set[type] = field(default_factory=set)
    role: str = ""


class Rows(NamedTuple):
    """What a sheet needs of some documents. Row n was read as `origins[picks[n]]` says."""

    columns: Mapping[str, Column]
    from_tables: Sequence[str]  # those of them that are the user's own
    contents: Iterable[bytes]
    origins: Sequence[Origin]
    picks: Array

    @classmethod
    def of(cls, documents: Sequence[Document], ids: Iterable[str], with_ids: bool) -> Self:
        """`with_ids` puts each id in front of the user's own columns."""
        cells = [
            ({ID_COLUMN: identity, **own.fields} if with_ids else own.fields)
            if own.fields
            else {"id": identity, "text": own.content}
            for identity, own in zip(ids, documents, strict=True)
        ]
        keys = dict.fromkeys(chain.from_iterable(cells))
        _check_width(len(keys))
        tabled = (row for row, own in zip(cells, documents, strict=True) if own.fields)
        origins: dict[Origin, int] = {}
        read = (own.origin or _NO_ORIGIN if own.fields else _OF_A_TEXT for own in documents)
        picks = np.array([origins.setdefault(origin, len(origins)) for origin in read], np.intp)
        return cls(
            {_name(key): column_of([row.get(key) for row in cells]) for key in keys},
            list(map(_name, dict.fromkeys(chain.from_iterable(tabled)))),
            (own.content.encode("utf-8", "surrogatepass") for own in documents),
            list(origins),
            picks,
        )


class Piece(NamedTuple):
    """Some rows as they wait, and what they tell of the header."""

    stored: bytes  # their number, the names of the user's columns, and what `pack` made of all
    kinds: dict[str, set[type]]
    from_tables: Sequence[str]
    ours: Mapping[str, type]
    ending: str  # of the names of all of fenlei's columns
    decided: Counter[tuple[tuple[str, ...], str]]  # how many have each set of labels, by status


class Stored(NamedTuple):
    """A piece's rows. Of the packed columns, `places` has each one of the sheet's, or None."""

    size: int
    packed: Any
    places: list[int | None]


@dataclass
class Sheet:
    header: list[Heading]
    pieces: Iterator[Stored]
    decided: Counter[tuple[tuple[str, ...], str]]

    def blocks(self) -> Iterator[list[Column]]:
        """Of pieces that were packed by `compact`."""
        for size, columns, places in self.pieces:
            blank = Strings.of([""])[np.zeros(size, np.intp)]
            yield [blank if place is None else columns[place] for place in places]


def render(
    rows: Rows,
    verdicts: Verdicts,
    tree: Tree,
    mark: str,
    owner: Owner,
    pack: Callable[[list[Column]], Any],
    counted: bool = False,
) -> Piece:
    """The piece has what was `decided` only if it is `counted`."""
    _check_width(len(own := rows.columns))
    usual = list(verdicts.named(tree).items())
    ours = dict([*usual[:5], (STAMP, _stamps(rows, verdicts, mark)), *usual[5:]])
    size, decided = len(rows.picks), Counter[tuple[tuple[str, ...], str]]()
    if counted:
        labels = map(verdicts.sets.__getitem__, verdicts.picks.tolist())
        decided.update(zip(labels, verdicts.statuses.tolist(), strict=True))
    return Piece(
        pickle.dumps((size, list(own), pack([*own.values(), *ours.values()]))) if size else b"",
        {name: _kinds(column) for name, column in own.items()},
        rows.from_tables,
        {name: str if isinstance(column, Strings) else float for name, column in ours.items()},
        _ending(own, owner),
        decided,
    )


@contextmanager
def spooled(pieces: Iterable[Piece]) -> Iterator[Sheet]:
    """Read all of `pieces`, and give them back under one header."""
    empty = render(Rows.of([], [], False), Verdicts.of([], [], 0, FLAT), FLAT, "", Owner(), list)
    columns: dict[str, Heading] = {}
    from_tables: dict[str, None] = {}
    ours, sizes, ending, decided = empty.ours, [], "", empty.decided

    def read(size: int) -> Stored:
        rows, own, packed = pickle.loads(spool.read(size))
        places = {name: place for place, name in enumerate(own)}
        return Stored(
            rows, packed, [*map(places.get, names), *range(len(own), len(own) + len(ours))]
        )

    with tempfile.TemporaryFile() as spool:
        for piece in pieces:
            from_tables |= dict.fromkeys(piece.from_tables)
            decided.update(piece.decided)
            ours, ending = piece.ours, ending or piece.ending
            for name, kinds in piece.kinds.items():
                columns.setdefault(name, Heading(name)).kinds |= kinds
            _check_width(len(columns))
            sizes.append(spool.write(piece.stored))
        columns = columns or {name: Heading(name) for name in ("id", "text")}
        names = list(from_tables | dict.fromkeys(columns))
        spool.seek(0)
        header = [columns[name] for name in names] + _decision_columns(names, ours, ending)
        yield Sheet(header, map(read, filter(None, sizes)), decided)


def compact(columns: list[Column]) -> list[Column]:
    """Each text column in a buffer of its own, row after row."""
    return [joined([own]) if isinstance(own, Strings) else own for own in columns]


def column_of(values: list[Any]) -> Column:
    """The user's own values, as cells that every format can hold."""
    if (kinds := {*map(type, values)}) <= {str, type(None)}:
        return Strings.of([value or "" for value in values])
    is_sound = kinds == {int} and max(values) < 1 << 63 and min(values) > -1 << 63
    return np.fromiter(values if is_sound else map(_cell, values), object, len(values))


def as_text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(cell)


def _kinds(column: Column) -> set[type]:
    if isinstance(column, Strings):
        return {str} if column.sizes().any() else set()
    return {float if kind is Written else kind for kind in {*map(type, column)}} - {type(None)}


def _check_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise StorageError(Message("writers.too_many_columns", count=count, limit=MAX_COLUMNS))


def _name(key: object) -> str:
    return encodable(str(key))


def _ending(columns: Mapping[str, Column], owner: Owner) -> str:
    """The owner's name, if the rows hold another project's results."""
    stamps = (cells_of(columns[name]) for name in result_columns(tuple(columns)).values() if name)
    firsts = (next(filter(None, map(Stamp.read, cells)), None) for cells in stamps)
    shared = any(stamp and stamp.mark not in owner.marks for stamp in firsts)
    name = re.sub(r"\W+", "_", owner.name).strip("_")[:_LONGEST_ENDING]
    return f"_{name}" if shared and name else ""


def _decision_columns(taken: list[str], ours: Mapping[str, type], start: str) -> list[Heading]:
    """If the user's columns hold an earlier run's, this run's all end in _2, then _3."""
    folded = set(map(column_key, taken))
    endings = (f"{start}_{run}" if run > 1 else start for run in count(1))
    ending = next(e for e in endings if folded.isdisjoint(column_key(name + e) for name in ours))
    return [Heading(name + ending, {kind}, name) for name, kind in ours.items()]


def _stamps(rows: Rows, verdicts: Verdicts, mark: str) -> Strings:
    """Each is a `Stamp`. All but its key is spelled once for many rows."""
    letters = Strings.of("rt"[bool(origin.title)] for origin in rows.origins)
    starts = Strings.of(stamp_start(mark, labels) for labels in verdicts.sets)
    ends = Strings.of(stamp_end(origin.texts, origin.title) for origin in rows.origins)
    keys = stamp_keys(rows.contents)
    return joined([letters[rows.picks], starts[verdicts.picks], keys, ends[rows.picks]])


def _cell(value: object) -> Cell:
    match value:
        case None | bool():
            return value
        case int() if value.bit_length() < 64:
            return int(value)
        case Written():
            return value if math.isfinite(value) else value.text
        case float() if not math.isinf(value):
            return None if math.isnan(value) else float(value)
        case datetime():
            # Excel's dates have no time zone.
            return str(value) if value.tzinfo else datetime.combine(value.date(), value.time())
        case date():
            return value
        case list() | tuple() if all(isinstance(item, str | int | float) for item in value):
            value = LABEL_SEPARATOR.join(map(str, value))
        case list() | tuple() | dict():
            return json_line(value).decode().rstrip()
    return encodable(str(value)) or None
