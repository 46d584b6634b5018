"""Decisions as rows: the user's own columns, then fenlei's.

A late row may bring a new column, so rows wait in a temporary file until the header is known.
"""

import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import count
from typing import IO, NamedTuple

import orjson

from fenlei.errors import StorageError
from fenlei.messages import Message
from fenlei.readers.results import Stamp
from fenlei.records import Decision, Document, Origin
from fenlei.tree import Tree
from fenlei.writers.display import LABEL_SEPARATOR, encodable
from fenlei.writers.evidence import findings, one_line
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


@dataclass
class Column:
    """`kinds` are the types of its cells, blank ones aside."""

    name: str
    kinds: set[type] = field(default_factory=set)


@dataclass
class Sheet:
    columns: list[Column]
    rows: Iterator[list[Cell]]


class Piece(NamedTuple):
    """Some rows as they wait, and what they tell of the header."""

    rows: bytes
    kinds: dict[str, set[type]]
    from_tables: dict[str, None]  # the user's own columns, in order
    further: Mapping[str, type]  # fenlei's columns after the usual ones


def render(
    results: Iterable[tuple[Document, Decision]], with_ids: bool, top: int, tree: Tree, model: str
) -> Piece:
    """`with_ids` puts each decision's id in front of the user's own columns."""
    rows = bytearray()
    kinds: dict[str, set[type]] = {}
    from_tables: dict[str, None] = {}
    for document, decision in results:
        own = document.fields or {"id": decision.id, "text": document.content}
        if with_ids and document.fields:
            own = {ID_COLUMN: decision.id, **own}
        cells = {encodable(str(name)): _cell(value) for name, value in own.items()}
        if document.fields:
            from_tables.update(dict.fromkeys(cells))
        for name, cell in cells.items():
            kinds.setdefault(name, set()).add(type(cell))
        stored = {name: _stored(cell) for name, cell in cells.items()}
        decided = [*_decision_cells(document, decision), _stamp(document, decision, model)]
        rows += json_line([stored, decided, _further_cells(decision, top, tree)])
    return Piece(bytes(rows), kinds, from_tables, _further_columns(top, tree))


@contextmanager
def spooled(pieces: Iterable[Piece]) -> Iterator[Sheet]:
    """Read all of `pieces`, and give them back as rows of one width."""
    columns: dict[str, Column] = {}
    from_tables: dict[str, None] = {}
    ours = dict(DECISION_COLUMNS)
    with tempfile.TemporaryFile() as spool:
        for piece in pieces:
            from_tables |= piece.from_tables
            ours |= piece.further
            _note_columns(columns, piece.kinds)
            spool.write(piece.rows)
        columns = columns or {name: Column(name) for name in ("id", "text")}
        names = list(from_tables | dict.fromkeys(columns))
        spool.seek(0)
        header = [columns[name] for name in names] + _decision_columns(names, ours)
        yield Sheet(header, _rows(spool, names))


def as_text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(cell)


def _note_columns(columns: dict[str, Column], kinds: Mapping[str, set[type]]) -> None:
    for name, found in kinds.items():
        columns.setdefault(name, Column(name)).kinds |= found - {type(None)}
    if len(columns) > MAX_COLUMNS:
        raise StorageError(
            Message("writers.too_many_columns", count=len(columns), limit=MAX_COLUMNS)
        )


def _decision_columns(taken: list[str], ours: Mapping[str, type]) -> list[Column]:
    """If the user's columns hold an earlier run's, this run's all end in _2, then _3."""
    folded = {name.strip().casefold() for name in taken}
    endings = (f"_{run}" if run > 1 else "" for run in count(1))
    ending = next(e for e in endings if folded.isdisjoint(name + e for name in ours))
    return [Column(name + ending, {kind}) for name, kind in ours.items()]


def _decision_cells(document: Document, decision: Decision) -> list[Cell]:
    return [
        LABEL_SEPARATOR.join(decision.labels),
        decision.status,
        round(float(decision.confidence), 4),
        decision.source,
        one_line(findings(decision, document.content)),
    ]


def _further_columns(top: int, tree: Tree) -> dict[str, type]:
    columns: dict[str, type] = {"fenlei_path": str} if tree.inner else {}
    for rank in range(1, top + 1):
        columns |= {f"fenlei_top{rank}": str, f"fenlei_top{rank}_score": float}
    return columns


def _further_cells(decision: Decision, top: int, tree: Tree) -> list[Cell]:
    """After a fall back, the best leaves are what a reader wants to choose from."""
    cells: list[Cell] = []
    if tree.inner:
        cells.append(LABEL_SEPARATOR.join(map(tree.shown, decision.labels)))
    names = [name for name in decision.scores if name not in tree.children] if top else []
    for name in names[:top]:
        cells += [name, round(decision.scores[name], 4)]
    return cells + [None] * 2 * (top - len(names))


def _stamp(document: Document, decision: Decision, model: str) -> str:
    origin = (document.origin if document.fields else Origin("", ("text",))) or Origin("")
    stamp = Stamp(model, document.key.hex(), tuple(decision.labels), origin.texts, origin.title)
    return json_line(list(stamp)).decode().rstrip()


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


def _stored(cell: Cell) -> object:
    """JSON has no dates, so a date waits as a list of its text."""
    return [cell.isoformat()] if isinstance(cell, date) else cell


def _restored(stored: Cell | list[str]) -> Cell:
    if isinstance(stored, list):
        return (datetime if "T" in stored[0] else date).fromisoformat(stored[0])
    return stored


def _rows(spool: IO[bytes], names: list[str]) -> Iterator[list[Cell]]:
    for own, decided, further in map(orjson.loads, spool):
        yield [_restored(own.get(name)) for name in names] + decided + further
