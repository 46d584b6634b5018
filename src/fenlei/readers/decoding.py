"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import AnyStr

from fenlei.errors import InputError, warn
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.streams import Source, buffered_file

_ASCII = bytes(range(128))
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# Files that go by these names use the characters that Windows added.
_SUPERSETS = {
    "ascii": "utf-8",
    "big5": "cp950",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "utf-8-sig": "utf-8",
}
_FOUR_BYTE_CHARACTER = re.compile(rb"\xf0[\x90-\xbf][\x80-\xbf]{2}(?:\xf3\xa0[\x80-\xbf]{2})*")
_EVIDENCE_BYTES = 64


def codec(name: str) -> str:
    try:
        b"\xff.".decode(name, "replace")
    except (LookupError, ValueError):  # unknown, or a codec such as idna that is not for files
        raise InputError(Message("readers.unknown_encoding", name=name)) from None
    known = codecs.lookup(name).name
    return _SUPERSETS.get(known, known)


def has_bom(data: bytes) -> bool:
    return data.startswith(_BOMS)


def encoding_of(data: bytes, given: str | None = None, name: str | None = None) -> str:
    """The given encoding, unless a byte-order mark says otherwise; or the detected one.

    With the file's `name`, a guess that rests on too little is warned of.
    """
    if given and not has_bom(data):
        known = codec(given)
        return f"{known}-le" if known in ("utf-16", "utf-32") else known  # as Windows writes
    # The detector takes UTF-8's four-byte characters, such as emoji, for faults.
    if data.isascii() or (data := _FOUR_BYTE_CHARACTER.sub(b"", data)).isascii():
        return "utf-8"
    from resiliparse.parse.encoding import detect_encoding

    # The detector disregards a few characters, so a text with few is shown to it many times.
    evidence = len(data.translate(None, _ASCII))
    sample = data * (1 + min(_EVIDENCE_BYTES // evidence, 4 * limits.MB // len(data)))
    encoding = codec(detect_encoding(sample, max_len=0, html5_compatible=False) or "cp1252")
    if name and evidence < _EVIDENCE_BYTES and not encoding.startswith(("utf", "gb")):
        warn(Message("readers.unsure_encoding", name=name, encoding=encoding))
    return encoding


def decode(data: bytes, encoding: str | None = None, name: str | None = None) -> str:
    text = data.decode(encoding_of(data, encoding, name), "replace").removeprefix("\ufeff")
    return text.replace("\0", "") if b"\0" in data else text  # bytes are far quicker to search


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def utf8_blocks(source: Source) -> Iterator[bytes]:
    """A stream as UTF-8. Its encoding is settled by the first block that is not ASCII."""
    given = source.options.encoding
    for block in source.blocks:
        if given or not block.isascii():
            break
        yield block
    else:
        return
    sample = block
    if not (source.live and b"\n" in block[-2:]):
        sample += source.peek()
    encoding = encoding_of(sample, given, source.name)
    if encoding == "utf-8":
        yield block.removeprefix(codecs.BOM_UTF8)
        yield from source.blocks
        return
    texts = codecs.iterdecode(chain([block], source.blocks), encoding, "replace")
    yield next(texts, "").removeprefix("\ufeff").encode()
    yield from map(str.encode, texts)


def _bounded(readline: Callable[[int], AnyStr], end: AnyStr) -> Iterator[AnyStr | None]:
    limit = limits.DOCUMENT_BYTES
    read = partial(readline, limit)
    while line := read():
        if len(line) < limit:
            yield line
            continue
        while line and not line.endswith(end):
            line = read()
        yield None


def text_lines(source: Source) -> Iterator[str | None]:
    """The lines, ending in a line feed, with None for each that is over the limit."""
    file = io.TextIOWrapper(buffered_file(utf8_blocks(source)), "utf-8", "replace")
    warned = False
    for number, line in enumerate(_bounded(file.readline, "\n"), 1):
        if line and not warned and "\ufffd" in line:
            warned = True
            warn(Message("readers.stray_bytes", name=source.name, line=number))
        # Joined files leave their byte-order marks at the starts of lines.
        yield line and line.removeprefix("\ufeff").replace("\0", "")
