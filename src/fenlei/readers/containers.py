"""What holds files: folders, zip and tar archives, and compression."""

import io
import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.decoding import codec
from fenlei.readers.options import ReadOptions
from fenlei.readers.streams import (
    Packing,
    Source,
    Unreadable,
    buffered_file,
    damaged,
    failing,
    raw_file,
    read_blocks,
)

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

COMPRESSIONS = ("gzip", "xz", "bz2", "zstd")
_PACKED_SUFFIXES = ("gz", "xz", "bz2", "zst", "zstd")
_SYSTEM_NAMES = frozenset(
    {"__macosx", "__pycache__", "$recycle.bin", "@eadir", "desktop.ini", "ehthumbs.db"}
    | {"icon\r", "lost+found", "system volume information", "thumbs.db"}
    | {"dataset_dict.json"}
)
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
# A .warc.zst may open with a skippable frame that holds its dictionary, packed or not.
_WARC_DICTIONARY, _ZSTD_FRAME = b"\x5d\x2a\x4d\x18", b"\x28\xb5\x2f\xfd"
_ZIP_ENCRYPTED, _ZIP_UTF8_NAME = 0x1, 0x800


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def readable_name(name: str, options: ReadOptions) -> str:
    """A name whose bytes may not be UTF-8. Too short for detection, they are GBK unless given."""
    given = codec(options.encoding or "utf-8")
    encoding = "gb18030" if given.startswith("utf") else given
    parts = (
        part.encode(errors="surrogateescape").decode(encoding, "replace")
        if _ESCAPED_BYTE.search(part)
        else part
        for part in name.split("/")
    )
    return unicodedata.normalize("NFC", "/".join(parts))


def _deeper(source: Source) -> int:
    if source.layers >= limits.PACKING_LAYERS:
        raise Unreadable(
            Message("readers.packed_too_deep", name=source.name, limit=limits.PACKING_LAYERS)
        )
    return source.layers + 1


def _counted(blocks: Iterator[bytes], source: Source) -> Iterator[bytes]:
    for block in blocks:
        source.packing.grow(len(block), source.name)
        source.packing.count_lines(block, source.name)
        yield block


def decompressed(source: Source, kind: str) -> Source:
    file: Any
    if kind == "gzip":
        import gzip

        file = gzip.open(raw_file(source.blocks))  # noqa: SIM115
    elif kind == "xz":
        import lzma

        file = lzma.open(raw_file(source.blocks))  # noqa: SIM115
    elif kind == "bz2":
        import bz2

        file = bz2.open(raw_file(source.blocks))  # noqa: SIM115
    else:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        stream, dictionary = buffered_file(source.blocks), None
        try:
            if stream.peek(4).startswith(_WARC_DICTIONARY):
                size = int.from_bytes(stream.read(8)[4:], "little")
                content = stream.read(min(size, limits.DOCUMENT_BYTES))
                if content.startswith(_ZSTD_FRAME):
                    content = zstd.open(io.BytesIO(content)).read(limits.DOCUMENT_BYTES)
                dictionary = zstd.ZstdDict(content)
        except (zstd.ZstdError, EOFError, ValueError) as error:
            raise damaged(source.name) from error
        file = zstd.open(raw_file(iter(stream.read1, b"")), zstd_dict=dictionary)
    packed = source.suffix in _PACKED_SUFFIXES
    return replace(
        source,
        filename=source.filename.rpartition(".")[0] if packed else source.filename,
        blocks=_counted(read_blocks(file, source.name), source),
        file=None,
        layers=_deeper(source),
    )


def _member(archive: Source, path: str, blocks: Iterator[bytes]) -> Source | None:
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    if not parts or any(map(_hidden, parts)):
        return None
    path = "/".join(parts)
    nested = archive.folders is not None
    above = (
        (*archive.folders, archive.filename.split(".")[0]) if archive.folders is not None else ()
    )
    return replace(
        archive,
        name=f"{archive.name}/{path}",
        id=f"{archive.id}/{path}" if nested else path,
        filename=parts[-1],
        blocks=blocks,
        folders=(*above, *parts[:-1]),
        url=None,
        live=False,
        file=None,
        layers=_deeper(archive),
    )


def tar_members(source: Source) -> Iterator[Source]:
    import tarfile

    file = raw_file(source.blocks)
    try:
        with tarfile.open(fileobj=file, mode="r|", encoding="utf-8") as archive:
            while (info := archive.next()) is not None:
                archive.members.clear()  # type: ignore[attr-defined]
                if not info.isfile():
                    continue
                path = readable_name(info.name, source.options)
                blocks = read_blocks(archive.extractfile(info), f"{source.name}/{path}")
                if info.issparse():
                    blocks = _counted(blocks, source)
                if member := _member(source, path, blocks):
                    yield member
            # tarfile takes a missing or spoilt header for the end, which is really all zeros.
            ended = archive.fileobj.tell() - archive.offset == tarfile.BLOCKSIZE
            rest = read_blocks(archive.fileobj, source.name)
            if not ended or any(block.strip(b"\0") for block in rest):
                raise tarfile.ReadError
    except tarfile.TarError as error:
        raise damaged(source.name) from error


def zip_members(archive: "ZipFile", source: Source) -> Iterator[Source]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    # Without the UTF-8 flag, zipfile reads names as cp437; they are in their maker's encoding.
    paths = [
        readable_name(
            entry.filename
            if entry.flag_bits & _ZIP_UTF8_NAME
            else entry.orig_filename.encode("cp437").decode(errors="surrogateescape"),
            source.options,
        )
        for entry in entries
    ]
    beside = _companions(paths)
    for entry, path in zip(entries, paths, strict=True):
        if beside.isdisjoint(accumulate(path.split("/"), "{}/{}".format)):
            blocks = _zipped_blocks(archive, entry, f"{source.name}/{path}", source.packing)
            if member := _member(source, path, blocks):
                yield member


def _zipped_blocks(
    archive: "ZipFile", entry: "ZipInfo", name: str, packing: Packing
) -> Iterator[bytes]:
    from zipfile import BadZipFile

    if entry.flag_bits & _ZIP_ENCRYPTED:
        raise Unreadable(Message("readers.password", name=name))
    packing.grow(entry.file_size, name)
    try:
        with archive.open(entry) as file:
            for block in read_blocks(file, name):
                packing.count_lines(block, name)
                yield block
    except (BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise Unreadable(Message("readers.cant_unpack", name=name, cause=error)) from error


def folder_files(folder: Path, options: ReadOptions, as_examples: bool) -> Iterator[Source]:
    """The files in and below a folder, by name. Each is open until the next is asked for."""
    for path, parts in _walk(folder):
        names = [readable_name(part, options) for part in parts]
        name = readable_name(str(path), options)
        source = Source(name, "/".join(names), names[-1], iter(()), options, as_examples)
        source.folders = tuple(names[:-1])
        try:
            file = path.open("rb")
        except OSError as error:
            source.blocks = failing(
                Unreadable(Message("readers.cant_open", name=name, cause=error.strerror))
            )
            yield source
            continue
        with file:
            source.blocks, source.file = read_blocks(file, name), file
            source.packing.packed = os.fstat(file.fileno()).st_size
            yield source


def _walk(root: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    pending: list[tuple[Path, tuple[str, ...], tuple[Path, ...]]] = [(root, (), ())]
    while pending:
        folder, parts, above = pending.pop()
        if (real := folder.resolve()) in above:  # A link back up the tree.
            continue
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError:
            yield folder, parts or (folder.name,)  # Opening it says what is wrong.
            continue
        beside = _companions([entry.name for entry in entries])
        below = []
        for entry in entries:
            path = folder / entry.name
            if _hidden(entry.name) or entry.name in beside:
                continue
            if os.path.isdir(path):  # noqa: PTH112 (Path's would raise without permission)
                below.append((path, (*parts, entry.name), (*above, real)))
            elif os.path.isfile(path) or not os.path.exists(path):  # noqa: PTH110, PTH113
                yield path, (*parts, entry.name)
        pending.extend(reversed(below))


def _companions(paths: Sequence[str]) -> set[str]:
    """A saved page's pictures and scripts, and the notes that `datasets` saves by its rows."""
    pages = (path.rpartition(".")[0] for path in paths if path.endswith((".htm", ".html")))
    saved = {path[: path.rfind("/") + 1] for path in paths if path.endswith(".arrow")}
    return {
        *(f"{page}{end}" for page in pages for end in ("_files", ".files")),
        *(f"{folder}{name}" for folder in saved for name in ("dataset_info.json", "state.json")),
    }
