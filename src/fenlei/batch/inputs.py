"""From the inputs that the user names to batches, with the costly reading left undone."""

import os
import re
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from fenlei.errors import FenleiError, InputError
from fenlei.extras import require
from fenlei.messages import Message
from fenlei.readers import Block, Lines, RawPage, ReadOptions, read_raw
from fenlei.readers.containers import readable_name
from fenlei.readers.sources import Found, find_uploaded
from fenlei.readers.streams import gathered
from fenlei.records import Document

Item = tuple[str, Found]  # with the name of its input
Batch = list[Item]

_BATCH_BYTES = 1 << 21
_DOCUMENT_BYTES, _ROW_BYTES = 256, 64  # what each costs beside its text
_PATIENCE = 0.05  # seconds that a pipe's documents wait for more
_BATCHES_AHEAD = 2
_CHAIN = re.compile(r"::(?![^/]*\])")  # not within an IPv6 address
_URL = re.compile(r"[a-z][a-z0-9+]*(::\S+)?://", re.IGNORECASE)


def is_url(source: str) -> bool:
    return _URL.match(source) is not None


def is_web(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def file_url(url: str) -> str:
    """The part of a URL that names the file: no chain of file systems, and no web query."""
    link = next((link for link in _CHAIN.split(url) if "://" in link), url)
    return link.partition("?")[0] if is_web(link) else link


@contextmanager
def remote(url: str) -> Iterator[None]:
    """Around calls to fsspec, whose file systems each have errors of their own."""
    require("fsspec", "cluster", Message("batch.reaching", url=url))
    try:
        yield
    except FileNotFoundError:
        raise InputError(Message("batch.not_found", url=url)) from None
    except FenleiError:
        raise
    except Exception as error:
        raise InputError(
            Message("batch.unreachable", url=url, cause=str(error) or type(error).__name__)
        ) from error


def read_remote(url: str, reading: ReadOptions) -> Iterator[Item]:
    with remote(url):
        import fsspec

        system, path = fsspec.url_to_fs(url)
        file = system.open(path, "rb")
    name = file_url(url)
    with file:
        for _, contents in find_uploaded(file, name, reading, as_examples=False):
            yield from ((name, found) for found in contents)


def read_input(source: str, reading: ReadOptions) -> Iterator[Item]:
    """A path, `-`, a web address or an fsspec URL."""
    if is_url(source) and not is_web(source):
        return read_remote(source, reading)
    name = readable_name(source, reading)
    return ((name, found) for found in read_raw(source, reading))


def first_row(found: Found) -> list[Document]:
    if isinstance(found, Lines):
        return found.documents(slice(0, 1))
    if isinstance(found, Block):
        return found.documents(1)
    return [] if isinstance(found, RawPage) else [found]


def _status(source: str) -> os.stat_result | None:
    try:
        return os.stat(0 if source == "-" else source)  # noqa: PTH116
    except (OSError, ValueError):
        return None


def is_pipe(source: str) -> bool:
    status = _status(source)
    return status is not None and not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))


def size_of(found: Found) -> int:
    if isinstance(found, Lines | Block):
        size = len(found.data) if isinstance(found, Lines) else found.size
        return size + _ROW_BYTES * len(found.places)
    return _DOCUMENT_BYTES + (
        len(found.data) if isinstance(found, RawPage) else 3 * len(found.text)
    )


def batches(items: Iterable[Item]) -> Iterator[Batch]:
    return gathered(items, lambda item: size_of(item[1]), _BATCH_BYTES)


def live_batches(items: Iterable[Item]) -> Iterator[Batch | None]:
    """Batches that don't wait to be full. None says that the next may be long in coming."""
    arrived: SimpleQueue[Any] = SimpleQueue()
    room = threading.Semaphore(_BATCHES_AHEAD)
    full, end = object(), object()

    def read() -> None:
        size = 0
        try:
            for item in items:
                arrived.put(item)
                size += size_of(item[1])
                if size >= _BATCH_BYTES:
                    arrived.put(full)
                    room.acquire()
                    size = 0
            arrived.put(end)
        except BaseException as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    batch: Batch = []
    deadline: float | None = None
    while True:
        try:
            got = arrived.get(timeout=deadline and max(deadline - time.monotonic(), 0))
        except Empty:
            yield from (batch, None)
            batch, deadline = [], None
            continue
        if isinstance(got, tuple):
            batch.append(got)
            deadline = deadline or time.monotonic() + _PATIENCE
            continue
        yield batch
        if got is end:
            return
        if got is not full:
            raise got
        room.release()
        batch, deadline = [], time.monotonic() + _PATIENCE
