"""The SQLite file.

All state is in `facts`. A change is one transaction that logs each fact's value before and after,
so any change can be reverted; only erasing alters the past. Texts and models are stored by their
hash, and old models are dropped. `memos` and `vectors` only save work, or hold leases: they may be
emptied.
"""

import json
import math
import os
import re
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from fenlei.errors import StorageError, warn
from fenlei.messages import Message, from_record, to_record
from fenlei.project.store.authors import author
from fenlei.project.store.migrations import FORMAT, migrate
from fenlei.project.store.schema import (
    ANSWERED_ONCE,
    APPLICATION_ID,
    AUDIT,
    BESIDE_ANSWERS,
    EXAMPLE,
    KEY_END,
    LABELS_OF,
    SELECTIONS,
    TABLES,
    field,
)

ANSWER = "answer"  # starts the stamp of a language model's; the key of its document follows
SQLITE_START = b"SQLite format 3\0"
_WAIT_SECONDS, _QUIET_SECONDS, _TRY_SECONDS = 120, 1.0, 0.01
_KEY = re.compile("[0-9a-f]{32}")
_Result = TypeVar("_Result")
# Of the change `own`: it is no undo or redo, and each undo of it was redone.
_IN_FORCE = """own.reverts IS NULL AND NOT EXISTS (
    SELECT 1 FROM changes AS undo WHERE undo.reverts = own.number
    AND NOT EXISTS (SELECT 1 FROM changes WHERE reverts = undo.number))"""

_UNLABELLED = f"""NOT EXISTS (SELECT 1 FROM facts
    WHERE kind = 'labels' AND key = own.key AND {field("stands")} NOT NULL)"""

Edits = Mapping[tuple[str, bytes], str | None]
"""New JSON values by kind and key; None removes the fact."""


class Entry(NamedTuple):
    """A row of the log."""

    number: int
    time: str
    kind: str
    summary: str
    reverts: int | None
    by: str | None = None
    origin: str | None = None
    files: tuple[str, ...] = ()


def _entry(row: Sequence[Any]) -> Entry:
    """A change made in format 1 has filled only the first five columns."""
    entry = Entry(*row[:5])
    if row[5] is None:
        return entry
    message, by, origin, files = row[5:]
    summary = from_record(json.loads(message))
    return entry._replace(summary=summary, by=by, origin=origin, files=tuple(json.loads(files)))


def _rows(kind: str, index: str = "") -> str:
    """What follows FROM, for a kind of fact or one of the `SELECTIONS`."""
    if kind not in SELECTIONS:
        return f"facts AS own WHERE kind = '{kind}'"
    return f"facts AS own INDEXED BY {index or kind} WHERE kind = 'labels' AND {SELECTIONS[kind]}"


class Transaction:
    """One consistent view of a project, and the means to change it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection
        # The clock is read once, so that a change and its labels show the same time.
        self.time = datetime.now(UTC).isoformat(timespec="seconds")

    def head(self) -> int:
        """The number of the latest change, or 0."""
        return int(self._sql.execute("SELECT ifnull(max(number), 0) FROM changes").fetchone()[0])

    def fact(self, kind: str, key: bytes = b"") -> str | None:
        query = "SELECT value FROM facts WHERE kind = ? AND key = ?"
        row = self._sql.execute(query, (kind, key)).fetchone()
        return row[0] if row else None

    def facts(self, kind: str, most: int = -1) -> dict[bytes, str]:
        query = f"SELECT key, value FROM {_rows(kind)} ORDER BY key LIMIT ?"
        return dict(self._sql.execute(query, (most,)))

    def kinds(self) -> list[str]:
        return [kind for (kind,) in self._sql.execute("SELECT DISTINCT kind FROM facts")]

    def texts(self, kind: str) -> dict[bytes, str]:
        """The text of every document that has a fact of this kind."""
        query = "SELECT key, text FROM facts JOIN texts USING (key) WHERE kind = ?"
        rows = self._sql.execute(query, (kind,))
        return {key: text.decode("utf-8", "surrogatepass") for key, text in rows}

    def text(self, key: bytes) -> str:
        row = self._sql.execute("SELECT text FROM texts WHERE key = ?", (key,)).fetchone()
        return str(row[0].decode("utf-8", "surrogatepass"))

    def has_text(self, key: bytes) -> bool:
        return bool(self._sql.execute("SELECT 1 FROM texts WHERE key = ?", (key,)).fetchone())

    def count(self, kind: str, among: str | None = None) -> int:
        """With `among`, only the keys that have a fact of that kind too."""
        query = f"SELECT count(*) FROM {_rows(kind)}"
        if among:
            query += f" AND EXISTS (SELECT 1 FROM facts WHERE kind = '{among}' AND key = own.key)"
        return int(self._sql.execute(query).fetchone()[0])

    def keys(self, kind: str, most: int = -1) -> list[bytes]:
        return self._keys(f"{_rows(kind)} ORDER BY key LIMIT ?", most)

    def unlabelled(self, kind: str, most: int = -1, start: bytes = b"") -> list[bytes]:
        """The first keys from `start` on that no person has labelled."""
        condition = f"key >= ? AND {_UNLABELLED}"
        return self._keys(f"{_rows(kind)} AND {condition} ORDER BY key LIMIT ?", start, most)

    def unlabelled_below(self, kind: str, end: bytes, most: int) -> list[bytes]:
        """Those among the `most` keys before `end`; the highest first."""
        below = f"(SELECT key FROM {_rows(kind)} AND key < ? ORDER BY key DESC LIMIT ?) AS own"
        return self._keys(f"{below} WHERE {_UNLABELLED} ORDER BY key DESC", end, most)

    def keys_between(self, kind: str, low: bytes, high: bytes) -> list[bytes]:
        return self._keys(f"{_rows(kind)} AND key BETWEEN ? AND ?", low, high)

    def corrections(self, after: int, most: int = -1) -> list[bytes]:
        """The examples that were taught after that change."""
        rows = _rows(EXAMPLE, "by_change")
        return self._keys(f"{rows} AND {field('stands.change')} > ? LIMIT ?", after, most)

    def answered_once(self, share: float, not_by: str) -> list[bytes]:
        """Of that share of all keys, by their ends: the audit is drawn by their starts."""
        end = math.ceil(share * 65_536).to_bytes(2) if share < 65_535 / 65_536 else b"\xff" * 3
        rows = f"facts INDEXED BY answered_once WHERE kind = 'labels' AND {ANSWERED_ONCE}"
        return self._keys(f"{rows} AND {KEY_END} < ? AND {field('stands.by')} != ?", end, not_by)

    def audited_since(self, change: int) -> list[bytes]:
        """The texts that were in the audit after that change, and are now."""
        later = f"""SELECT key FROM (SELECT key, before, min(change) FROM deltas
            WHERE change > ? AND kind = 'labels' GROUP BY key)
            WHERE {field("stands.how", "before")} IS NOT 'audited'"""
        query = f"{_rows(AUDIT)} EXCEPT {later} ORDER BY key"
        return self._keys(query, change) if self.keys(AUDIT, 1) else []

    def pool_sizes(self) -> dict[int, int]:
        """After each change that added to the pool or took from it, oldest first."""
        query = f"""SELECT change, sum(before IS NULL) - sum(after IS NULL) FROM deltas
            WHERE change IN (SELECT number FROM changes WHERE {BESIDE_ANSWERS}) AND kind = 'pool'
            GROUP BY change ORDER BY change"""
        steps = dict(self._sql.execute(query))
        return dict(zip(steps, accumulate(steps.values()), strict=True))

    def pooled_by(self, key: bytes, changes: Iterable[int]) -> int | None:
        """The latest of these changes that put the text in the pool."""
        query = """SELECT max(change) FROM deltas WHERE kind = 'pool' AND key = ? AND before IS NULL
            AND change IN (SELECT value FROM json_each(?))"""
        change: int | None = self._sql.execute(query, (key, json.dumps([*changes]))).fetchone()[0]
        return change

    def _keys(self, rows: str, *values: object) -> list[bytes]:
        return [key for (key,) in self._sql.execute(f"SELECT key FROM {rows}", values)]

    def label_rows(self, kind: str) -> list[str]:
        """The distinct `labels` of a selection, as JSON. It leaps from each to the next."""
        labels, rows, found = LABELS_OF[kind], _rows(kind, f"{kind}_labels"), [""]
        query = f"SELECT {labels} FROM {rows} AND {labels} > ? ORDER BY 1 LIMIT 1"
        while row := self._sql.execute(query, (found[-1],)).fetchone():
            found += row
        return found[1:]

    def label_counts(self, kind: str) -> dict[str, int]:
        query = f"SELECT {LABELS_OF[kind]}, count(*) FROM {_rows(kind, f'{kind}_labels')}"
        return dict(self._sql.execute(f"{query} GROUP BY 1"))

    def entry(self, number: int) -> Entry | None:
        return next(self._entries("number = ?", number), None)

    def log(self, after: int = 0) -> list[Entry]:
        return list(self._entries("number > ?", after))[::-1]

    def in_force(self) -> Iterator[Entry]:
        """The changes that are not undone, latest first."""
        return self._entries(_IN_FORCE)

    def undone(self) -> set[int]:
        query = """SELECT undo.reverts FROM changes AS undo WHERE reverts IS NOT NULL
            AND kind = 'undo' AND NOT EXISTS (SELECT 1 FROM changes WHERE reverts = undo.number)"""
        return {number for (number,) in self._sql.execute(query)}

    def own_changes(self) -> Iterator[Entry]:
        """All but the undos and redos, latest first."""
        return self._entries("reverts IS NULL")

    def last_undo(self) -> Entry | None:
        """The one that a redo takes back: it is not redone, and nothing new came after it."""
        newest = next(self.own_changes(), None)
        open_undo = (
            "kind = 'undo' AND NOT EXISTS (SELECT 1 FROM changes WHERE reverts = own.number)"
        )
        return next(self._entries(f"number > ? AND {open_undo}", newest and newest.number), None)

    def _entries(self, condition: str, *values: object) -> Iterator[Entry]:
        query = f"SELECT * FROM changes AS own WHERE {condition} ORDER BY number DESC"
        return map(_entry, self._sql.execute(query, values))

    def latest_of(self, kinds: Sequence[str], after: int = 0) -> int:
        """The number of the latest change in force of these kinds, or 0. Answers are no kind."""
        query = f"""SELECT number FROM changes AS own WHERE {BESIDE_ANSWERS} AND kind = ?
            AND number > ? AND {_IN_FORCE} ORDER BY number DESC LIMIT 1"""
        found = (row for kind in kinds for row in self._sql.execute(query, (kind, after)))
        return int(max(found, default=(0,))[0])

    def last_beside_answers(self) -> int:
        """The latest change that neither gave labels by hand nor took them back."""
        query = f"SELECT max(number) FROM changes WHERE {BESIDE_ANSWERS} AND kind != 'retract'"
        return int(self._sql.execute(query).fetchone()[0] or 0)

    def last_erasure(self) -> int:
        query = f"SELECT max(number) FROM changes WHERE {BESIDE_ANSWERS} AND kind = 'erase'"
        return int(self._sql.execute(query).fetchone()[0] or 0)

    def changed_since(self, change: int) -> Iterator[tuple[str, bytes, str | None]]:
        """Each fact that is other than that change left it, with its value then."""
        query, seen = "SELECT kind, key, before FROM deltas WHERE change > ? ORDER BY change", set()
        for kind, key, old in self._sql.execute(query, (change,)):
            if (kind, key) not in seen and old != self.fact(kind, key):
                yield kind, key, old
            seen.add((kind, key))

    def before(self, first: int, last: int) -> dict[tuple[str, bytes], str | None]:
        """The edits that revert the changes from `first` to `last`."""
        query = """SELECT kind, key, before FROM deltas WHERE change BETWEEN ? AND ?
            ORDER BY change DESC"""
        return {(kind, key): old for kind, key, old in self._sql.execute(query, (first, last))}

    def versions(self, kind: str) -> list[tuple[int, str]]:
        """Each change that gave a keyless fact a value, latest first, with that value."""
        query = """SELECT change, after FROM deltas
            WHERE kind = ? AND key = x'' AND after IS NOT NULL ORDER BY change DESC"""
        return self._sql.execute(query, (kind,)).fetchall()

    def model(self, key: bytes) -> bytes | None:
        row = self._sql.execute("SELECT data FROM models WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def has_model(self, key: bytes) -> bool:
        return bool(self._sql.execute("SELECT 1 FROM models WHERE key = ?", (key,)).fetchone())

    def keep_models(self, keys: Collection[bytes]) -> None:
        marks = ", ".join("?" * len(keys))
        self._sql.execute(f"DELETE FROM models WHERE key NOT IN ({marks})", tuple(keys))

    def memo(self, name: str, stamp: str) -> str | None:
        query = "SELECT value FROM memos WHERE name = ? AND stamp = ?"
        row = self._sql.execute(query, (name, stamp)).fetchone()
        return row[0] if row else None

    def memos(self, name: str) -> list[str]:
        """That of this name, if there is one, whatever its stamp."""
        rows = self._sql.execute("SELECT value FROM memos WHERE name = ?", (name,))
        return [value for (value,) in rows]

    def memo_stamps(self) -> set[str]:
        return {stamp for (stamp,) in self._sql.execute("SELECT stamp FROM memos")}

    def set_memo(self, name: str, stamp: str, value: str) -> None:
        self._sql.execute("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", (name, stamp, value))

    def vectors(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, data FROM vectors WHERE key = ?"
        return dict(row for key in keys for row in self._sql.execute(query, (key,)))

    def add_vectors(self, vectors: Mapping[bytes, bytes]) -> None:
        self._sql.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())

    def add_texts(self, texts: Iterable[tuple[bytes, str]]) -> None:
        rows = ((key, text.encode("utf-8", "surrogatepass")) for key, text in texts)
        self._sql.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", rows)

    def add_model(self, key: bytes, data: bytes) -> None:
        self._sql.execute("INSERT OR IGNORE INTO models VALUES (?, ?)", (key, data))

    def erase(self, keys: Collection[bytes], summary: Message, stamps: Collection[str]) -> None:
        """The texts go, and all that is derived but the memos with these `stamps`.

        The changes that quoted one of them get the `summary`.
        """
        sql, erased = self._sql, "key IN (SELECT value FROM temp.given)"
        sql.execute("PRAGMA secure_delete = ON")
        sql.execute("CREATE TEMP TABLE given (value PRIMARY KEY)")
        sql.executemany("INSERT INTO temp.given VALUES (?)", zip([*keys, *stamps]))
        sql.execute(
            f"""UPDATE changes SET summary = ?, message = CASE WHEN message IS NOT NULL THEN ? END
            WHERE instr(summary, '"') AND number IN (SELECT change FROM deltas WHERE {erased})""",
            (str(summary), json.dumps(to_record(summary))),
        )
        for table in ("facts", "deltas", "texts"):
            sql.execute(f"DELETE FROM {table} WHERE {erased}")
        # An audit answer lists the keys that were drawn with it.
        gone = {key.hex() for key in keys}
        sql.create_function(
            "cleared",
            1,
            lambda value: _KEY.sub(lambda k: "0" * 32 if k[0] in gone else k[0], value),
        )
        for table, column in (("facts", "value"), ("deltas", "before"), ("deltas", "after")):
            listing = f"""instr({column}, '"unfiled":["')"""
            sql.execute(f"UPDATE {table} SET {column} = cleared({column}) WHERE {listing}")
        sql.execute("DELETE FROM memos WHERE stamp NOT IN (SELECT value FROM temp.given)")
        for table in ("models", "vectors"):
            sql.execute(f"DELETE FROM {table}")

    def change(
        self,
        kind: str,
        summary: Message,
        edits: Edits,
        reverts: int | None = None,
        origin: str | None = None,
        files: Sequence[str] = (),
    ) -> int:
        """Apply and log the edits; gives the change's number."""
        number, message = self.head() + 1, json.dumps(to_record(summary))
        row = (
            number,
            self.time,
            kind,
            summary,
            reverts,
            message,
            author(),
            origin,
            json.dumps(files),
        )
        self._sql.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._sql.executemany(
            """INSERT INTO deltas SELECT :change, :kind, :key, before, :after
            FROM (SELECT (SELECT value FROM facts WHERE kind = :kind AND key = :key) AS before)
            WHERE before IS NOT :after""",
            (
                {"change": number, "kind": fact, "key": key, "after": edits[fact, key]}
                for fact, key in sorted(edits)
            ),
        )
        self._sql.execute(
            """DELETE FROM facts WHERE (kind, key) IN
            (SELECT kind, key FROM deltas WHERE change = ? AND before IS NOT NULL)""",
            (number,),
        )
        self._sql.execute(
            """INSERT INTO facts
            SELECT kind, key, after FROM deltas WHERE change = ? AND after IS NOT NULL""",
            (number,),
        )
        return number


class Follower:
    """Tells one who keeps something in memory what has changed since they last looked."""

    def __init__(self) -> None:
        self._seen: Entry | None = None

    def has_seen(self, project: Transaction) -> bool:
        return self._seen is not None and self._seen == project.entry(project.head())

    def touched(self, project: Transaction, kinds: Collection[str]) -> set[bytes] | None:
        """The keys of the changed facts; None if the history is not the one that was seen."""
        seen = self._seen
        if not seen or project.entry(seen.number) != seen or project.last_erasure() > seen.number:
            return None
        changed = project.before(seen.number + 1, project.head())
        return {key for kind, key in changed if kind in kinds}

    def saw_only_answers(self, project: Transaction) -> bool:
        """Whether nothing else has come since it last looked."""
        later = project.log(self._seen.number if self._seen else 0)
        return all(entry.kind in ("teach", "audit") for entry in later)

    def see(self, project: Transaction) -> None:
        self._seen = project.entry(project.head())


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[Transaction]:
    """Commit if the block succeeds. A project that has no file yet reads as empty."""
    try:
        with closing(_in_this_format(path, write)) as connection:
            yield Transaction(connection)
            _patiently(path, connection.commit)
    except sqlite3.Error as error:
        raise StorageError(_explained(path, error)) from error


def compact(path: Path) -> None:
    """Write the file anew, so that no free page holds what was deleted."""
    try:
        with closing(_connect(path, write=False)) as connection:
            connection.rollback()
            _patiently(path, lambda: connection.execute("VACUUM"))
    except sqlite3.Error as error:
        raise StorageError(_explained(path, error)) from error


def _in_this_format(path: Path, write: bool) -> sqlite3.Connection:
    """Writing migrates an older file. Reading leaves it as it is, and migrates a copy."""
    connection = _connect(path, write)
    if connection.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
        return connection
    with ExitStack() as stack:
        stack.callback(connection.close)
        if write:
            _migrated_copy.cache_clear()
            migrate(connection)
            stack.pop_all()
            return connection
        file = path.stat()
        stamp = (Transaction(connection).head(), file.st_ino, file.st_size, file.st_mtime_ns)
    name, _holder = _migrated_copy(path.absolute(), stamp)
    return sqlite3.connect(name, uri=True)


@lru_cache(2)
def _migrated_copy(path: Path, stamp: object) -> tuple[str, sqlite3.Connection]:
    """The name of a database in memory, which lasts while the connection does."""
    name = f"file:{os.urandom(8).hex()}?mode=memory&cache=shared"
    copy = sqlite3.connect(name, uri=True, check_same_thread=False)
    with closing(_connect(path, write=False)) as original, copy:
        original.backup(copy)
        migrate(copy)
    return name, copy


def _connect(path: Path, write: bool) -> sqlite3.Connection:
    stored = write or path.exists()
    # An absolute path, so that SQLite reads no name as its own ":memory:".
    place = path.absolute() if stored else ":memory:"
    connection = sqlite3.connect(place, timeout=0, isolation_level=None)
    try:
        _patiently(path, lambda: connection.execute("BEGIN IMMEDIATE" if write else "BEGIN"))
        tables = _patiently(path, lambda: connection.execute("SELECT count(*) FROM sqlite_master"))
        if tables.fetchone()[0]:
            _check_format(connection, path)
            return connection
    except BaseException:
        connection.close()
        raise
    if stored and not write:  # its first change was interrupted
        connection.close()
        connection = sqlite3.connect(":memory:")
    for statement in TABLES:
        connection.execute(statement)
    migrate(connection)
    return connection


def _patiently(path: Path, step: Callable[[], _Result]) -> _Result:
    """Wait for a lock here, since SQLite hears no Ctrl-C while it waits itself."""
    start, said = time.monotonic(), False
    while True:
        try:
            return step()
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - start
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited >= _WAIT_SECONDS:
                raise
        time.sleep(_TRY_SECONDS)
        if not said and (said := waited >= _QUIET_SECONDS):
            warn(Message("labels.waiting", path=path, seconds=_WAIT_SECONDS))


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise StorageError(Message("project.foreign_database", path=path))
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise StorageError(Message("project.later_format", path=path, format=version, known=FORMAT))


def _explained(path: Path, error: sqlite3.Error) -> str:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_NOTADB:
            return Message("project.not_a_project", path=path)
        case sqlite3.SQLITE_CORRUPT:
            return Message("project.damaged", path=path)
        case sqlite3.SQLITE_BUSY:
            return Message("project.busy", path=path, seconds=_WAIT_SECONDS)
        case sqlite3.SQLITE_CANTOPEN:
            return Message("project.cant_open", path=path)
    return Message("project.cant_use", path=path, cause=error)
