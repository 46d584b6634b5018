"""Named streams of bytes, and what is said when one can't be read."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any, Generic, TypeVar

from fenlei.errors import InputError
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.options import ReadOptions, Survey
from fenlei.records import Document

_Item = TypeVar("_Item")

BLOCK_BYTES = 1 << 18
HEAD_BYTES = 1 << 16
RUN_BYTES = 1 << 20  # of rows that are read by columns


class Unreadable(InputError):
    """The rest of a stream is lost. Reading reports it as a document, and goes on."""


class NotText(Unreadable):
    """A file that holds no document, such as a picture."""


def damaged(place: str) -> Unreadable:
    return Unreadable(Message("readers.damaged").at(place))


class BadFile(Document):
    """An unreadable file or page. Unlike a bad row, it doesn't stop training."""

    __slots__ = ()


class Lost(Document):
    """In the place of documents that are there but can't be reached, as in a file cut short."""

    __slots__ = ()


def refuse_lost(document: Document) -> Document:
    """Work on a part of an input would pass for work on the whole."""
    if isinstance(document, Lost):
        raise Unreadable(document.error)
    return document


def readable(documents: Iterable[Document]) -> Iterator[Document]:
    return (document for document in map(refuse_lost, documents) if document.error is None)


@dataclass
class Packing:
    """The bytes of one outermost file, and all that has been unpacked from them."""

    packed: int = 0
    unpacked: int = 0
    lines: int = 0

    def grow(self, size: int, name: str) -> None:
        self.unpacked += size
        if self.unpacked > max(limits.UNPACKED_BYTES, self.packed * limits.UNPACKED_FACTOR):
            raise Unreadable(
                Message(
                    "readers.unpacks_too_large",
                    name=name,
                    factor=limits.UNPACKED_FACTOR,
                    size=limits.UNPACKED_BYTES / limits.MB,
                )
            )

    def count_lines(self, block: bytes, name: str) -> None:
        self.lines += block.count(b"\n")
        if self.lines > max(limits.UNPACKED_LINES, self.packed * limits.LINES_FOR_A_BYTE):
            raise Unreadable(
                Message(
                    "readers.unpacks_too_long",
                    name=name,
                    factor=limits.LINES_FOR_A_BYTE,
                    lines=limits.UNPACKED_LINES,
                )
            )


@dataclass
class Source:
    """One file's bytes, and where they came from.

    `name` is for messages, and `filename` has lost the suffixes of unwrapped compression.
    `folders` lead to it inside the named folder or archive, and are None for a named file.
    A `live` source is a pipe: nothing waits for more of it than is needed.
    """

    name: str
    id: str
    filename: str
    blocks: Iterator[bytes]
    options: ReadOptions
    as_examples: bool = False
    folders: tuple[str, ...] | None = None
    url: str | None = None
    live: bool = False
    file: IO[bytes] | None = None
    packing: Packing = field(default_factory=Packing)
    layers: int = 0
    survey: Survey = field(default_factory=Survey)
    content_type: str | None = None  # as a server gave it

    @property
    def suffix(self) -> str:
        _, dot, suffix = self.filename.rpartition(".")
        return suffix.lower() if dot else ""

    @property
    def row_prefix(self) -> str:
        """What keeps the row numbers of several files apart."""
        return "" if self.folders is None else f"{self.id}:"

    def head(self) -> bytes:
        """The first bytes, which stay in the stream. A fault before any of them is raised."""
        if not (head := self.peek()):
            deque(self.blocks, maxlen=0)
        return head

    def peek(self) -> bytes:
        """The next bytes. They stay in the stream, and so does a fault among them."""
        head = b""
        try:
            for block in self.blocks:
                head += block
                if len(head) >= HEAD_BYTES or (self.live and b"\n" in block):
                    break
        except Unreadable as error:
            self.blocks = failing(error)
        self.blocks = chain([head], self.blocks)
        return head[:HEAD_BYTES]

    def whole(self, limit: int) -> bytes:
        """What is over the limit is refused by its size or, lacking one, before it is held."""
        if self.file is not None and self.packing.packed > limit:
            raise Unreadable(limits.too_large(limit).at(self.name))
        with SpooledTemporaryFile(limits.DOCUMENT_BYTES) as data:
            self._copy(data, limit)
            data.seek(0)
            return data.read()

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The file itself, or else a temporary copy."""
        if self.file is not None:
            self.file.seek(0)
            yield self.file
            return
        with TemporaryFile() as copy:
            self._copy(copy, limits.WHOLE_FILE_BYTES)
            copy.seek(0)
            yield copy

    def _copy(self, target: IO[bytes], limit: int) -> None:
        for block in self.blocks:
            target.write(block)
            if target.tell() > limit:
                raise Unreadable(limits.too_large(limit).at(self.name))


def failing(error: Exception) -> Iterator[Any]:
    """An iterator that raises when its turn comes."""
    yield from ()
    raise error


class Lookahead(Generic[_Item]):
    """Items that stay in their stream when they are looked at. A fault waits for its turn."""

    def __init__(self, items: Iterable[_Item]) -> None:
        self._rest: Iterator[_Item] = iter(items)
        self._seen: deque[_Item] = deque()

    def peek(self) -> Iterator[_Item]:
        """Those that have not been looked at yet."""
        try:
            for item in self._rest:
                self._seen.append(item)
                yield item
        except Unreadable as error:
            self._rest = failing(error)

    @property
    def is_ahead(self) -> bool:
        return bool(self._seen)

    def __iter__(self) -> Iterator[_Item]:
        while self._seen:
            yield self._seen.popleft()
        yield from self._rest


def gathered(
    items: Iterable[_Item], size_of: Callable[[_Item], int], least: int
) -> Iterator[list[_Item]]:
    """In lists of that size, but for the last. Those before an error come before it is raised."""
    held, size = [], 0
    try:
        for item in items:
            held.append(item)
            if (size := size + size_of(item)) >= least:
                yield held
                held, size = [], 0
    except Exception:
        yield from filter(None, [held])
        raise
    yield from filter(None, [held])


def read_blocks(file: Any, name: str) -> Iterator[bytes]:
    """A binary file's bytes, as they become ready."""
    read = getattr(file, "read1", file.read)
    try:
        while block := read(BLOCK_BYTES):
            yield block
    except Unreadable:
        raise
    except Exception as error:  # Every decompressor has errors of its own.
        raise damaged(name) from error


class _BlockStream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size] = rest[:size]
        self._rest = rest[size:]
        return size


def raw_file(blocks: Iterator[bytes]) -> Any:
    """Blocks as a file whose reads may be short, and so lose nothing before a fault."""
    return _BlockStream(blocks)


def buffered_file(blocks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(raw_file(blocks), BLOCK_BYTES)
