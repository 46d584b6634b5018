"""From what the user names, through any packing, to the reader of its format."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from fenlei.errors import InputError
from fenlei.files import PathLike
from fenlei.messages import Message, message_of
from fenlei.readers import containers
from fenlei.readers.blocks import Block
from fenlei.readers.decoding import codec
from fenlei.readers.formats import (
    INPUT_FORMATS,
    binary_fault,
    format_by_signature,
    format_of_text,
    not_text,
)
from fenlei.readers.json_lines import Lines
from fenlei.readers.options import ReadOptions
from fenlei.readers.pages import RawPage
from fenlei.readers.streams import (
    BadFile,
    Lost,
    NotText,
    Packing,
    Source,
    Unreadable,
    damaged,
    read_blocks,
)
from fenlei.records import Document

Found = Document | RawPage | Lines | Block
# A file's folders (None for the named file), and what it holds. Read each before the next.
FoundFile = tuple[tuple[str, ...] | None, Iterable[Found]]

# A module is imported only when its format is met.
_READERS = {
    "arrow": "arrow.read_arrow",
    "csv": "delimited.read_delimited",
    "fasttext": "plain.read_fasttext",
    "feed": "articles.read_feed",
    "html": "pages.find_page",
    "json": "json_file.read_json",
    "jsonl": "json_lines.read_json_lines",
    "lines": "plain.read_lines",
    "mail": "mail.read_mail",
    "mbox": "mail.read_mbox",
    "mhtml": "pages.find_mhtml_page",
    "parquet": "arrow.read_parquet",
    "references": "articles.read_references",
    "reuters": "reuters.read_sgml",
    "spacy": "docbins.read_docbin",
    "text": "plain.read_text",
    "tsv": "delimited.read_delimited",
    "warc": "warc.read_warc",
    "xlsx": "workbooks.read_workbook",
}
_ONE_DOCUMENT = ("html", "mail", "mhtml", "text")


def find_files(source: PathLike, options: ReadOptions, as_examples: bool) -> Iterator[FoundFile]:
    _check(options)
    name = os.fspath(source)
    if name == "-":
        # Unbuffered: Python can't exit while a thread waits inside the buffer of its stdin.
        pipe: Any = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        stdin = piped(pipe, "standard input", options, as_examples)
        yield from _files(replace(stdin, id="-", live=True))
    elif re.match("https?://", name, re.IGNORECASE):
        from fenlei.readers.web import download

        yield from _files(download(name, options, as_examples))
    elif name and os.path.isdir(name):  # noqa: PTH112 (Path's raises on some names)
        for member in containers.folder_files(Path(name), options, as_examples):
            yield from _files(member)
    else:
        with opened(name, options) as file:
            yield from _files(replace(file, as_examples=as_examples))


def find_uploaded(
    file: IO[bytes], name: str, options: ReadOptions, as_examples: bool
) -> Iterator[FoundFile]:
    _check(options)
    return _files(piped(file, name, options, as_examples))


@contextmanager
def opened(path: str, options: ReadOptions) -> Iterator[Source]:
    name = containers.readable_name(path, options)
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except FileNotFoundError:
        raise InputError(Message("readers.not_found", name=name)) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(Message("readers.cant_read", name=name, cause=cause)) from error
    with file:
        if file.seekable():
            packing = Packing(os.fstat(file.fileno()).st_size)
            blocks = read_blocks(file, name)
            yield Source(name, name, Path(name).name, blocks, options, file=file, packing=packing)
        else:
            yield replace(piped(file, name, options, as_examples=False), live=True)


def piped(file: IO[bytes], name: str, options: ReadOptions, as_examples: bool) -> Source:
    packing = Packing()

    def blocks() -> Iterator[bytes]:
        for block in read_blocks(file, name):
            packing.packed += len(block)
            yield block

    return Source(name, name, Path(name).name, blocks(), options, as_examples, packing=packing)


def _check(options: ReadOptions) -> None:
    if options.encoding:
        codec(options.encoding)
    if options.input_format not in (None, *INPUT_FORMATS):
        raise InputError(
            Message("readers.unknown_format", format=options.input_format, formats=INPUT_FORMATS)
        )


def _files(source: Source) -> Iterator[FoundFile]:
    kind = None
    try:
        while (kind := format_by_signature(head := source.head())) in containers.COMPRESSIONS:
            source = containers.decompressed(source, str(kind))
        if "spacy" in (source.suffix, source.options.input_format):
            kind = "spacy"
        fault = binary_fault(b"" if kind else head, source.options.encoding, source.suffix)
        if fault:
            kind = None
            raise NotText(fault.at(source.name))
        kind = kind or format_of_text(head, source)
        if kind in _ONE_DOCUMENT and source.suffix in ("xls", "xlsx"):
            raise NotText(Message("readers.false_workbook", name=source.name))
        if kind == "tar":
            for member in containers.tar_members(source):
                yield from _files(member)
        elif kind == "zip":
            yield from _zip_files(source)
        else:
            yield source.folders, _read(source, kind)
    except Unreadable as error:
        yield source.folders, [_unreadable(source, error, kind)]


def _zip_files(source: Source) -> Iterator[FoundFile]:
    import zipfile

    with source.seekable() as file:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
            raise damaged(source.name) from error
        names = set(archive.namelist())
        if names & {"xl/workbook.xml", "xl/workbook.bin"} or source.suffix in ("ods", "xlsx"):
            yield source.folders, _read(replace(source, file=file), "xlsx")
        elif names & {"[Content_Types].xml", "mimetype"}:
            fault = NotText(not_text(Message("readers.office")).at(source.name))
            yield source.folders, [_unreadable(source, fault, None)]
        else:
            for member in containers.zip_members(archive, source):
                yield from _files(member)


def _read(source: Source, kind: str) -> Iterator[Found]:
    module, function = _READERS[kind].split(".")
    try:
        yield from getattr(import_module(f"fenlei.readers.{module}"), function)(source)
    except InputError as error:
        if source.folders is None and not isinstance(error, Unreadable):
            raise
        yield _unreadable(source, error, kind)


def _unreadable(source: Source, error: InputError, kind: str | None) -> Document:
    """The loss of what may be many documents fails a run; a bad file among others does not."""
    is_one = kind in _ONE_DOCUMENT and (source.folders is not None or not source.layers)
    is_lost = isinstance(error, Unreadable) and not (is_one or isinstance(error, NotText))
    record = Lost if is_lost else BadFile
    return record("", source.id, url=source.url, error=message_of(error))
