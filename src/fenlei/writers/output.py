"""Where decisions go, and in which format."""

import gzip
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from fenlei.errors import FenleiError, StorageError
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.records import Decision, Document, Owner
from fenlei.tree import FLAT, Tree
from fenlei.writers import jsonl
from fenlei.writers.evidence import findings, one_line
from fenlei.writers.overwrite import OverwritePolicy

if TYPE_CHECKING:
    from fenlei.writers.sheet import Rows
    from fenlei.writers.verdicts import Verdicts

FORMATS = ("jsonl", "csv", "xlsx", "parquet", "table")
_SHEETS = ("csv", "xlsx", "parquet")
# JSON Lines under one of these names would open in nothing.
_OTHER_FORMATS = ("xls", "xlsm", "ods", "tsv", "html", "pdf", "docx", "zip", "xz", "bz2", "zst")
_SENT_BYTES = 16 << 20


@dataclass(frozen=True)
class Layout:
    """How decisions are written: any thread renders pieces, and one writes them in order.

    `with_fields` adds the user's own columns to JSON Lines; sheets always have them. `with_ids`
    adds the ids to sheets; the other formats always have them. Sheets get columns for the `top`
    best categories and, with a `tree`, for the labels' paths. By the deciding model's
    `mark`, its project knows the sheet again. Beside another project's, the columns are named
    after their `owner`.
    """

    format: str
    with_fields: bool = False
    with_ids: bool = False
    top: int = 0
    tree: Tree = FLAT
    mark: str = ""
    language: str = "en"
    owner: Owner = field(default_factory=Owner)

    @property
    def needs_why(self) -> bool:
        """Whether there is a column for the reason, which is made from `Decision.why`."""
        return self.format in _SHEETS

    def render(self, results: Iterable[tuple[Document, Decision]]) -> Any:
        if self.format == "jsonl":
            return jsonl.render(results, self.with_fields)
        listed = list(results)
        if self.format not in _SHEETS:
            return listed
        from fenlei.writers.sheet import Rows
        from fenlei.writers.verdicts import Verdicts

        documents, decisions = [a for a, _ in listed], [b for _, b in listed]
        reasons = [one_line(findings(b, a.content, self.language)) for a, b in listed]
        return self.render_columns(
            Rows.of(documents, [decision.id for decision in decisions], self.with_ids),
            Verdicts.of(decisions, reasons, self.top, self.tree),
        )

    def render_columns(self, rows: "Rows", verdicts: "Verdicts") -> Any:
        """Of a sheet."""
        from fenlei.writers.sheet import render

        pack, counted = import_module(f"fenlei.writers.{self.format}").pack, self.format == "xlsx"
        return render(rows, verdicts, self.tree, self.mark, self.owner, pack, counted)

    def write(
        self, pieces: Iterable[Any], path: PathLike | None, policy: OverwritePolicy | None = None
    ) -> None:
        """Stream to a file, which appears whole or not at all, or to stdout if `path` is None."""
        if path is None and self.format in ("xlsx", "parquet") and sys.stdout.isatty():
            raise FenleiError(Message("writers.not_for_terminals", format=self.format))
        writer = import_module(f"fenlei.writers.{self.format}")
        with _stdout() if path is None else _file(path, policy or OverwritePolicy()) as stream:
            writer.write(pieces, stream, *[self.language] * (self.format in ("table", "xlsx")))


def choose_format(path: PathLike | None, format: str | None) -> str:
    """The format that is named, or else the one that suits `path`, where None is stdout."""
    chosen = _format_of(path) if format is None else format.lower()
    if chosen not in FORMATS:
        raise FenleiError(Message("writers.unknown_format", format=format, formats=list(FORMATS)))
    return chosen


def _format_of(path: PathLike | None) -> str:
    if path is None:
        return "table" if sys.stdout.isatty() else "jsonl"
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix[1:]
    if suffix in _OTHER_FORMATS:
        raise FenleiError(Message("writers.unknown_suffix", path=path, suffix=suffix))
    return suffix if suffix in _SHEETS else "jsonl"


@contextmanager
def _file(path: PathLike, policy: OverwritePolicy) -> Iterator[BinaryIO]:
    with _opened(path, policy) as stream:
        if Path(path).suffix.lower() != ".gz":
            yield stream
            return
        # A buffer's flush stops short of the compressor, so the size of the pieces leaves no mark.
        packed = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
        with io.BufferedWriter(packed, 1 << 16) as buffered:
            yield buffered


@contextmanager
def _opened(path: PathLike, policy: OverwritePolicy) -> Iterator[BinaryIO]:
    target = Path(path)
    if target.is_char_device() or target.is_fifo():  # such as /dev/null: nothing can replace it
        with _streaming(), target.open("wb") as stream:
            yield stream
    else:
        with policy.writing(path) as draft, io.BufferedWriter(_Draft(draft, "wb")) as stream:
            yield stream


class _Draft(io.FileIO):
    """Sends a large file to the disk as it grows, or the final `fsync` would wait for it all."""

    _unsent = 0

    def write(self, data: Any) -> int:
        size = super().write(data)
        self._unsent += size
        if self._unsent >= _SENT_BYTES and hasattr(os, "posix_fadvise"):
            self._unsent = 0
            with suppress(OSError):
                os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return size


@contextmanager
def _stdout() -> Iterator[BinaryIO]:
    with _streaming():
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


@contextmanager
def _streaming() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StorageError(Message("writers.failed", cause=error.strerror or error)) from error
