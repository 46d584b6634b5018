"""A sheet that `classify` wrote, when it comes back: its runs, and the cells that were edited."""

import base64
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from fenlei.display import printable
from fenlei.readers.cells import SPREADSHEET_ERRORS, spelling
from fenlei.readers.names import column_key
from fenlei.records import Document, key_of

if TYPE_CHECKING:
    from fenlei.strings import Strings

LABELS, STAMP = "fenlei_labels", "fenlei_row"
SUMMARY_SHEET = "fenlei_summary"  # beside the decisions in a workbook; it holds no documents
RESULT_SEPARATOR = re.compile("[;；]")
FORMULA = re.compile(r"[\t\r]|[\s\x01-\x1f]*+[-+=@－＋＝＠]")
"""The start of a cell that a spreadsheet would run. A CSV of results puts `'` before it."""

NO_MARK = "000000"
_NUMBERED = re.compile(r"(_\d+)?")
_STAMP = re.compile(r"([rt])([\w-]{4})([\w-]{5})([\w-]{3})((?:[\w-]{3})*)", re.ASCII)
# What pandas reads as a missing value, and so saves as a blank.
_MISSING = {"#N/A", "#NA", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
_DAY = re.compile(r"\d+([-/]\d+){1,2}")


class Stamp(NamedTuple):
    """What a row held when it was written, as short hashes after a letter, so that it stays text.

    `sheet` is the same for the same answer by the same model. The first of the `columns` that were
    classified is the title, if it is `titled`.
    """

    sheet: str
    mark: str  # the model's, in hex
    labels: str
    key: str
    columns: tuple[str, ...]
    titled: bool
    spelled: tuple[str, ...] | None = None  # the labels, in the JSON of fenlei 0.1

    @staticmethod
    def read(cell: Any) -> "Stamp | None":
        if type(cell) is not str:
            return None
        if found := _STAMP.fullmatch(cell.strip()):
            letter, mark, labels, key, columns = found.groups()
            own = tuple(columns[n : n + 3] for n in range(0, len(columns), 3))
            in_hex = base64.urlsafe_b64decode(mark).hex()
            return Stamp(mark + labels, in_hex, labels, key, own, letter == "t")
        return _read_json(cell)

    def roles(self, header: Iterable[str]) -> tuple[str | None, tuple[str, ...]] | None:
        """The title and the texts among these columns; None if one is gone."""
        names = _by_hash(tuple(header))
        if not (self.columns and names.keys() >= {*self.columns}):
            return None
        found = tuple(names[column] for column in self.columns)
        return (found[0], found[1:]) if self.titled else (None, found)

    @property
    def key_range(self) -> tuple[bytes, bytes]:
        """The text's key lies between these."""
        low, high = (base64.urlsafe_b64decode(self.key + fill * 21) for fill in "A_")
        return low[:3], high


@lru_cache(10_000)
def stamp_start(mark: str, labels: tuple[str, ...]) -> str:
    """After the letter."""
    return _short(bytes.fromhex(mark or NO_MARK), 4) + _labels_hash(labels)


def stamp_keys(contents: Iterable[bytes]) -> "Strings":
    """The start of each one's `key_of`."""
    import numpy as np

    from fenlei.strings import Strings

    digests = np.frombuffer(b"".join([own.digest() for own in map(sha256, contents)]), np.uint8)
    spelled = base64.urlsafe_b64encode(digests.reshape(-1, 32)[:, :3].tobytes())
    starts = np.arange(0, len(spelled), 4)
    return Strings(np.frombuffer(spelled, np.uint8), starts, starts + 3)


def stamp_end(texts: Sequence[str], title: str | None) -> str:
    return "".join(map(_column_hash, filter(None, (title, *texts))))


def _read_json(cell: str) -> Stamp | None:
    with suppress(msgspec.DecodeError, ValueError):
        model, key, labels, texts, title = msgspec.json.decode(
            cell, type=tuple[str, str, tuple[str, ...], tuple[str, ...], str | None]
        )
        columns = tuple(map(_column_hash, filter(None, (title, *texts))))
        hashes = (_labels_hash(labels), _short(bytes.fromhex(key).ljust(3), 3), columns)
        return Stamp(model, model[: len(NO_MARK)], *hashes, bool(title), labels)
    return None


def _short(data: bytes, size: int) -> str:
    return base64.urlsafe_b64encode(data[:6])[:size].decode()


def _labels_hash(labels: Iterable[str]) -> str:
    pieces = {printable(piece).strip() for label in labels for piece in _pieces(label)}
    return _short(key_of(";".join(sorted(pieces))), 5)


def _column_hash(name: str) -> str:
    return _short(key_of(printable(column_key(name)).replace(" ", "_")), 3)


@lru_cache(64)
def _by_hash(header: tuple[str, ...]) -> dict[str, str]:
    return {_column_hash(name): name for name in reversed(header)}


@lru_cache(64)
def result_columns(header: tuple[str, ...]) -> dict[str, str | None]:
    """Each run's column of labels, with that of its stamps if it is there.

    A later run's names end in _2 or, if another project made it, in that project's name.
    """
    names = {column_key(name): name for name in header}
    ends = {name: key[len(LABELS) :] for key, name in names.items() if key.startswith(LABELS)}
    stamps = {name: names.get(STAMP + end) for name, end in ends.items()}
    return {name: own for name, own in stamps.items() if own or _NUMBERED.fullmatch(ends[name])}


def are_of_several_projects(columns: Collection[str]) -> bool:
    return len(columns) > 1 and not all(map(_NUMBERED.fullmatch, map(_ending, columns)))


def _ending(column: str) -> str:
    return column_key(column).removeprefix(LABELS)


class Run(NamedTuple):
    """One run's cell in a row. Its `labels` are fenlei's own, unless it is `edited`."""

    document: Document
    column: str
    stamp: Stamp | None  # a row that was added by hand has none
    labels: tuple[str, ...]
    edited: bool

    @property
    def sheet(self) -> str:
        return self.stamp.sheet + _ending(self.column) if self.stamp else ""


class Runs:
    """Reads the cells by the `known` categories, whose names may hold `;` or look like numbers."""

    def __init__(self, known: Collection[str]) -> None:
        self._known = known
        self._joined = {tuple(_pieces(name)): name for name in sorted(known, key=len, reverse=True)}
        self._hashed = {_labels_hash([name]): name for name in known}
        self._read_once = lru_cache(10_000, typed=True)(self._read)

    def of(self, document: Document) -> Iterator[Run]:
        row, origin, given = document.fields or {}, document.origin, document.labels or ()
        columns = result_columns(tuple(row))
        read = origin.label if origin and origin.texts else next(reversed(columns), None)
        for column, stamps in columns.items():
            stamp, cell = Stamp.read(row[stamps]) if stamps else None, row[column]
            if isinstance(cell, list | dict):
                cell = given if column == read else tuple(map(str, cell))
            elif column == read and not document.error and set(_pieces(cell)) != set(given):
                cell = given  # the reader has parted it, as a list or by a named separator
            held = (stamp.labels, stamp.spelled) if stamp else (_labels_hash(()), ())
            run = Run(document, column, stamp, *self._read_once(cell, *held))
            if not (run.edited and {*run.labels}.intersection(SPREADSHEET_ERRORS)):
                yield run

    def _read(
        self, cell: Any, held: str, spelled: tuple[str, ...] | None
    ) -> tuple[tuple[str, ...], bool]:
        if isinstance(cell, tuple):
            return cell, _labels_hash(cell) != held
        written = self._hashed.get(held) or (spelled[0] if spelled and not spelled[1:] else None)
        if written and (_saved_as(written, cell) or (written in _MISSING and not spelling(cell))):
            return (written,), False
        pieces, labels, joined = _pieces(cell), [], self._joined
        edited = _labels_hash(pieces) != held
        while pieces:
            size = next((n for n in range(len(pieces), 1, -1) if tuple(pieces[:n]) in joined), 1)
            name = joined.get(tuple(pieces[:size]), pieces[0])
            stands = name in self._known or not edited
            alike = [] if stands else [own for own in self._known if _saved_as(own, name)]
            labels.append(alike[0] if len(alike) == 1 else name)
            del pieces[:size]
        return tuple(dict.fromkeys(labels)), edited


def is_result(document: Document) -> bool:
    """Whether its labels were read from a column that `classify` wrote."""
    origin, columns = document.origin, result_columns(tuple(document.fields or ()))
    return origin.label in columns if origin and origin.texts else bool(columns)


def unescaped(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: cell[1:] if type(cell) is str and cell[:1] == "'" and FORMULA.match(cell, 1) else cell
        for name, cell in row.items()
    }


def _pieces(cell: Any) -> list[str]:
    return [piece.strip() for piece in RESULT_SEPARATOR.split(spelling(cell)) if piece.strip()]


def _saved_as(written: str, cell: Any) -> bool:
    """Whether a spreadsheet or pandas may have made the cell of what was written."""
    text = spelling(cell).strip()
    if printable(text) == printable(written).strip():
        return True
    if written.lower() in ("true", "false"):
        return text.lower() == written.lower()
    if _DAY.fullmatch(written):
        numbers, found = ({int(n) for n in re.findall(r"\d{1,9}", s)} for s in (written, text))
        is_a_day = isinstance(cell, date) or re.search(r"\d{4}|[月A-Za-z]|/.*/", text)
        return bool(is_a_day) and (numbers <= found or bool(re.search("[A-Za-z]{3}$", text)))
    with suppress(ValueError):
        return _number(written) == _number(text)
    return False


def _number(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)
