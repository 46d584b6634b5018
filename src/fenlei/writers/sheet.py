"""Decisions as rows: the user's own columns, then fenlei's.

A late row may bring a new column, so rows wait in a temporary file until the header is known.
"""

import math
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain, compress, count
from typing import Any, NamedTuple

from fenlei.errors import StorageError
from fenlei.messages import Message
from fenlei.records import Decision, Document, Origin
from fenlei.tree import Tree
from fenlei.writers.display import LABEL_SEPARATOR, encodable
from fenlei.writers.jsonl import json_line

Cell = str | int | float | bool | date | datetime | None

DECISION_COLUMNS: dict[str, type] = {
    "fenlei_labels": str,
    "fenlei_status": str,
    "fenlei_confidence": float,
    "fenlei_source": str,
    "fenlei_reason": str,
    "fenlei_row": str,
}
ID_COLUMN = "fenlei_id"
MAX_COLUMNS = 16_384 - len(DECISION_COLUMNS)
_NO_ORIGIN, _OF_A_TEXT = Origin(""), Origin("", ("text",))


@dataclass
class Column:
    """`kinds` are the types of its cells, blank ones aside."""

    name: str
    kinds: set[type] = field(default_factory=set)


Block = list[list[Cell]]
"""Some rows, by columns."""


@dataclass
class Sheet:
    columns: list[Column]
    blocks: Iterator[Block]


class Piece(NamedTuple):
    """Some rows as they wait, and what they tell of the header."""

    cells: bytes  # pickled: the user's columns by name, and a block of fenlei's
    kinds: dict[str, set[type]]
    from_tables: dict[str, None]  # the user's own columns, in order
    further: Mapping[str, type]  # fenlei's columns after the usual ones


def render(
    results: Sequence[tuple[Document, Decision]],
    reasons: list[str],
    with_ids: bool,
    top: int,
    tree: Tree,
    model: str,
) -> Piece:
    """`with_ids` puts each decision's id in front of the user's own columns."""
    rows = [
        ({ID_COLUMN: decision.id, **document.fields} if with_ids else document.fields)
        if document.fields
        else {"id": decision.id, "text": document.content}
        for document, decision in results
    ]
    keys = dict.fromkeys(chain.from_iterable(rows))
    _check_width(len(keys))
    own = {_name(key): _cells([row.get(key) for row in rows]) for key in keys}
    of_tables = compress(rows, [document.fields for document, _ in results])
    from_tables = dict.fromkeys(map(_name, dict.fromkeys(chain.from_iterable(of_tables))))
    decisions = [decision for _, decision in results]
    ours: list[Iterable[Cell]] = [
        [LABEL_SEPARATOR.join(decision.labels) for decision in decisions],
        [decision.status for decision in decisions],
        [round(float(decision.confidence), 4) for decision in decisions],
        [decision.source for decision in decisions],
        reasons,
        [_stamp(document, decision, model) for document, decision in results],
    ]
    if further := further_columns(top, tree):
        ours += zip(*(further_cells(decision, top, tree) for decision in decisions), strict=True)
    kinds = {name: set(map(type, cells)) for name, cells in own.items()}
    cells = pickle.dumps((own, list(map(list, ours))), pickle.HIGHEST_PROTOCOL) if rows else b""
    return Piece(cells, kinds, from_tables, further)


@contextmanager
def spooled(pieces: Iterable[Piece]) -> Iterator[Sheet]:
    """Read all of `pieces`, and give them back as blocks of one width."""
    columns: dict[str, Column] = {}
    from_tables: dict[str, None] = {}
    ours, sizes = dict(DECISION_COLUMNS), []
    with tempfile.TemporaryFile() as spool:
        for piece in pieces:
            from_tables |= piece.from_tables
            ours |= piece.further
            _note_columns(columns, piece.kinds)
            sizes.append(spool.write(piece.cells))
        columns = columns or {name: Column(name) for name in ("id", "text")}
        names = list(from_tables | dict.fromkeys(columns))
        spool.seek(0)
        header = [columns[name] for name in names] + _decision_columns(names, ours)
        yield Sheet(header, (_block(spool.read(size), names) for size in sizes if size))


def as_text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(cell)


def _note_columns(columns: dict[str, Column], kinds: Mapping[str, set[type]]) -> None:
    for name, found in kinds.items():
        columns.setdefault(name, Column(name)).kinds |= found - {type(None)}
    _check_width(len(columns))


def _check_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise StorageError(Message("writers.too_many_columns", count=count, limit=MAX_COLUMNS))


def _name(key: object) -> str:
    return encodable(str(key))


def _decision_columns(taken: list[str], ours: Mapping[str, type]) -> list[Column]:
    """If the user's columns hold an earlier run's, this run's all end in _2, then _3."""
    folded = {name.strip().casefold() for name in taken}
    endings = (f"_{run}" if run > 1 else "" for run in count(1))
    ending = next(e for e in endings if folded.isdisjoint(name + e for name in ours))
    return [Column(name + ending, {kind}) for name, kind in ours.items()]


def further_columns(top: int, tree: Tree) -> dict[str, type]:
    columns: dict[str, type] = {"fenlei_path": str} if tree.inner else {}
    for rank in range(1, top + 1):
        columns |= {f"fenlei_top{rank}": str, f"fenlei_top{rank}_score": float}
    return columns


def further_cells(decision: Decision, top: int, tree: Tree, digits: int = 4) -> list[Cell]:
    """After a fall back, the best leaves are what a reader wants to choose from."""
    cells: list[Cell] = []
    if tree.inner:
        cells.append(LABEL_SEPARATOR.join(map(tree.shown, decision.labels)))
    names = [name for name in decision.scores if name not in tree.children] if top else []
    for name in names[:top]:
        cells += [name, round(decision.scores[name], digits)]
    return cells + [None] * 2 * (top - len(names))


def _stamp(document: Document, decision: Decision, model: str) -> str:
    origin = (document.origin or _NO_ORIGIN) if document.fields else _OF_A_TEXT
    stamp = (model, document.key.hex(), decision.labels, origin.texts, origin.title)  # a `Stamp`
    return json_line(stamp)[:-1].decode()


def _cells(values: list[Any]) -> list[Cell]:
    if {*map(type, values)} <= {str, type(None)}:
        return [value or None for value in values]
    return list(map(_cell, values))


def _cell(value: object) -> Cell:
    match value:
        case None | bool():
            return value
        case str():
            return str(value) or None
        case int() if value.bit_length() < 64:
            return int(value)
        case float() if not math.isinf(value):
            return None if math.isnan(value) else float(value)
        case datetime():
            # Excel's dates have no time zone.
            return str(value) if value.tzinfo else datetime.combine(value.date(), value.time())
        case date():
            return value
        case list() | tuple() if all(isinstance(item, str | int | float) for item in value):
            return LABEL_SEPARATOR.join(map(str, value)) or None
        case list() | tuple() | dict():
            return json_line(value).decode().rstrip()
    return str(value)


def _block(stored: bytes, names: list[str]) -> Block:
    own, ours = pickle.loads(stored)
    blank = [None] * len(ours[0])
    return list(map(_encodable, [*(own.get(name, blank) for name in names), *ours]))


def _encodable(cells: list[Cell]) -> list[Cell]:
    try:
        "".join([cell for cell in cells if type(cell) is str]).encode("utf-16")
    except UnicodeError:
        return [encodable(cell) if type(cell) is str else cell for cell in cells]
    return cells
