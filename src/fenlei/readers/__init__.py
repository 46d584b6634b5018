"""Files, folders, archives, URLs and streams to Documents."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import PurePath
from typing import IO, Any

from fenlei.files import PathLike
from fenlei.readers.blocks import Block
from fenlei.readers.examples import by_folder, labelled
from fenlei.readers.formats import INPUT_FORMATS
from fenlei.readers.frames import is_frame, read_frame
from fenlei.readers.json_lines import Lines
from fenlei.readers.options import ReadOptions
from fenlei.readers.pages import RawPage, read_html
from fenlei.readers.rule_files import read_rules
from fenlei.readers.sources import Found, FoundFile, find_files, find_uploaded
from fenlei.records import Document, Origin

__all__ = [
    "INPUT_FORMATS",
    "Block",
    "Lines",
    "RawPage",
    "ReadOptions",
    "documents_in",
    "labelled",
    "read",
    "read_examples",
    "read_html",
    "read_pool",
    "read_raw",
    "read_rules",
    "read_stream",
]


def read(
    source: PathLike | Any,
    *,
    encoding: str | None = None,
    input_format: str | None = None,
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    id_column: str | None = None,
    label_separator: str | None = None,
    sheet: str | None = None,
    missing_labels: Sequence[str] = (),
) -> Iterator[Document]:
    """Stream the documents of a file, folder, archive, URL or data frame, or of stdin for `-`.

    A document that can't be read has an `error`, and reading goes on. A fault of the whole
    source, such as a wrong path or ambiguous columns, raises `InputError` when it is reached.
    """
    columns, missing = (
        (names,) if isinstance(names, str) else tuple(names)
        for names in (text_columns, missing_labels)
    )
    options = ReadOptions(
        encoding, input_format, columns, label_column, id_column, label_separator, sheet, missing
    )
    return read_frame(source, options) if is_frame(source) else read_pool(source, options)


def read_pool(source: PathLike, options: ReadOptions) -> Iterator[Document]:
    """`read`, with its keywords as one value."""
    return _from(os.fspath(source), _documents(read_raw(source, options)))


def read_raw(source: PathLike, options: ReadOptions) -> Iterator[Found]:
    """`read_pool`, but web pages, JSON Lines and blocks of rows are left as they are."""
    return _flat(find_files(source, options, as_examples=False))


def read_examples(source: PathLike, options: ReadOptions) -> Iterator[Document]:
    """`read_pool`, but a folder or an archive holds a folder for each category."""
    name = os.fspath(source)
    packed = not os.path.isdir(name)  # noqa: PTH112 (Path's raises on some names)
    return _examples(find_files(source, options, as_examples=True), name, options, packed)


def read_stream(
    binary_file: IO[bytes], name: str, options: ReadOptions, as_examples: bool = False
) -> Iterator[Document]:
    """The documents of an open file that has a name but no path, such as an upload."""
    files = find_uploaded(binary_file, name, options, as_examples)
    return (
        _examples(files, name, options, True)
        if as_examples
        else _from(name, _documents(_flat(files)))
    )


def _flat(files: Iterable[FoundFile]) -> Iterator[Found]:
    return chain.from_iterable(found for _, found in files)


def _examples(
    files: Iterable[FoundFile], name: str, options: ReadOptions, packed: bool
) -> Iterator[Document]:
    documents = ((folders, _documents(found)) for folders, found in files)
    return _from(name, by_folder(documents, name, options, packed))


def _from(name: str, documents: Iterable[Document]) -> Iterator[Document]:
    """Rows have an origin already."""
    origin = Origin(PurePath(name).name)
    for document in documents:
        document.origin = document.origin or origin
        yield document


def _documents(found: Iterable[Found]) -> Iterator[Document]:
    return chain.from_iterable(map(documents_in, found))


def documents_in(found: Found) -> list[Document]:
    if isinstance(found, Lines | Block):
        return found.documents()
    return [found.document() if isinstance(found, RawPage) else found]
