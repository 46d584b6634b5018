"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from fenlei.errors import InputError, warn
from fenlei.messages import Message
from fenlei.readers import limits, streams
from fenlei.readers.streams import Source, gathered

TOO_LONG = b"\xff\0\n"
"""In the place of a line that was over the limit."""

_ASCII = bytes(range(128))
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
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
_FEW_BYTES = 64  # outside ASCII
_CJK = ("gb18030", "big5hkscs", "cp949", "cp932", "euc_jis_2004")
_ALPHABETS = (*(f"cp{n}" for n in range(1250, 1258)), "cp874", "iso8859-2", "koi8-r")
# The detector sees only the words that are not ASCII, or English would drown a few Chinese labels,
# and each of them once, or it would take those labels for too few characters to be Chinese.
_WORD = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][0-9@-~\x80-\xff]*")
_WORDS, _SAMPLE_BYTES = 1000, 2000
_BYTES_FOR_A_FLAW = 20
# A few words are valid in many encodings, so the commonest ones are favoured.
_PRIOR_ODDS = {"gb18030": 2, "cp1252": 1.5}
_FAINT = 0.05  # a © or an é tells no alphabet from another
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)", re.DOTALL)
# A text may rightly hold U+FFFD, so stray bytes are first read as this noncharacter.
_STRAY = "\ufdd0"
codecs.register_error("fenlei.stray", lambda error: (_STRAY, getattr(error, "end", 0)))


def codec(name: str) -> str:
    try:
        b"\xff.".decode(name, "replace")
    except (LookupError, ValueError):  # unknown, or a codec such as idna that is not for files
        raise InputError(Message("readers.unknown_encoding", name=name)) from None
    known = codecs.lookup(name).name
    return _SUPERSETS.get(known, known)


def has_bom(data: bytes) -> bool:
    return data.startswith(tuple(_BOMS))


def encoding_of(data: bytes, given: str | None = None, name: str | None = None) -> str:
    """By a byte-order mark, or as given, or as detected.

    With the file's `name`, a guess that rests on too little is warned of.
    """
    if has_bom(data):
        return next(encoding for bom, encoding in _BOMS.items() if data.startswith(bom))
    if given:
        known = codec(given)
        return f"{known}-le" if known in ("utf-16", "utf-32") else known  # as Windows writes
    if data.isascii() or _is_utf8(data):
        return "utf-8"
    words = dict.fromkeys(each[0] for each in islice(_WORD.finditer(data), _WORDS))
    sample = b" ".join(words)[:_SAMPLE_BYTES]
    encoding = _detected(sample)
    if encoding not in _CJK:
        encoding = next((each for each in _CJK if _fits_but_for_flaws(sample, each)), encoding)
    # A word said again adds nothing, but English has no more to show than its quotation marks.
    evidence = data if encoding == "cp1252" else sample
    if name and encoding != "gb18030" and len(evidence.translate(None, _ASCII)) < _FEW_BYTES:
        warn(Message("readers.unsure_encoding", name=name, encoding=encoding))
    return encoding


def _detected(sample: bytes) -> str:
    import chardet

    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=(*_CJK, *_ALPHABETS), compat_names=False
    )
    odds = {each["encoding"]: each["confidence"] for each in found}
    best = max((*_ALPHABETS, *_CJK), key=lambda each: odds.get(each, 0) * _PRIOR_ODDS.get(each, 1))
    return best if best in _CJK or odds.get(best, 0) > _FAINT else "cp1252"


def _fits_but_for_flaws(sample: bytes, encoding: str) -> bool:
    """A detector rules an encoding out for one broken character, which real files often have."""
    whole = sample.decode(encoding, "ignore").encode(encoding, "ignore")
    lost = len(sample) - len(whole)
    return 0 < lost * _BYTES_FOR_A_FLAW <= len(sample) and _detected(whole) == encoding


def _is_utf8(data: bytes) -> bool:
    """Whether most of what is not ASCII reads so, which no other encoding does by chance."""
    text, _ = codecs.utf_8_decode(data, "replace", False)
    faults = text.count("\ufffd") - data.count("\ufffd".encode()) if "\ufffd" in text else 0
    sound = len(text.encode()) - len(text.encode("ascii", "ignore")) - 3 * faults
    return sound > 6 * faults


def decode_page(data: bytes, encoding: str | None = None, content_type: str | None = None) -> str:
    """By the charset that the server or the page declares, unless what it shows is UTF-8."""
    from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

    if encoding or has_bom(data):
        return decode(data, encoding)
    with suppress(UnicodeError):
        return _cleaned(data.decode(), data)
    shown = _COMMENT.sub(b"", data)
    if _is_utf8(shown):
        return decode(data, "utf-8")
    declared = (http_content_type_encoding(content_type), html_body_declared_encoding(data))
    # Servers and editors declare UTF-8 and Latin-1 by default, whatever the page holds.
    meant = (name for name in declared if name and not name.startswith(("utf", "cp1252")))
    return decode(data, encoding_of(shown, next(meant, None)))


def decode(data: bytes, encoding: str | None = None, name: str | None = None) -> str:
    return _cleaned(data.decode(encoding_of(data, encoding, name), "replace"), data)


def _cleaned(text: str, data: bytes) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\0", "") if b"\0" in data else text  # bytes are far quicker to search


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def utf8_blocks(source: Source, errors: str = "replace") -> Iterator[bytes]:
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
    texts = codecs.iterdecode(chain([block], source.blocks), encoding, errors)
    yield next(texts, "").removeprefix("\ufeff").encode()
    yield from map(str.encode, texts)


def line_runs(blocks: Iterable[bytes], live: bool) -> Iterator[bytes]:
    """Whole lines, as soon as they are read if they are `live`. One may be `TOO_LONG` to hold."""
    begun: list[bytes] = []
    size = 0
    for block in chain(
        map(b"".join, gathered(blocks, len, 1 if live else streams.RUN_BYTES)), [None]
    ):
        block = b"\n" * bool(size) if block is None else block
        if end := block.rfind(b"\n") + 1:
            cut = block.find(b"\n") + 1 if size >= limits.DOCUMENT_BYTES else 0
            yield b"".join([TOO_LONG * bool(cut), *begun, memoryview(block)[cut:end]])
            begun, size = [], 0
        size += len(block) - end
        begun = [*begun, block[end:]] if size < limits.DOCUMENT_BYTES else []


def sound_bytes(data: bytes) -> int:
    """How many come before the first that `TextLines` would mend or drop."""
    try:
        text, end = "" if data.isascii() else data.decode(), len(data)
    except UnicodeDecodeError as error:
        text, end = data[: error.start].decode(), error.start
    marks = [b"\0", *(mark.encode() for mark in ("\ufeff", _STRAY) if mark in text)]
    return min([end, *(found for found in map(data.find, marks) if found >= 0)])


def _with_line_feeds(blocks: Iterable[bytes]) -> Iterator[bytes]:
    after_return = False
    for block in filter(None, blocks):
        own, after_return = block.removeprefix(b"\n" * after_return), block.endswith(b"\r")
        yield own.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in own else own


class TextLines(Iterator[str | None]):
    """The lines, ending in a line feed, with None for each that is over the limit."""

    def __init__(self, source: Source) -> None:
        blocks = _with_line_feeds(utf8_blocks(source, "fenlei.stray"))
        self._runs, self._run = line_runs(blocks, source.live), io.BytesIO()
        self._name, self._warned = source.name, False
        self.count = 0  # of those that have been given
        self.runs_read = 0

    def __next__(self) -> str | None:
        while not (data := self._run.readline()):
            if not self.read_on():
                raise StopIteration
        self.count += 1
        if data == TOO_LONG or len(data) >= limits.DOCUMENT_BYTES:
            return None
        if _STRAY in (line := data.decode("utf-8", "fenlei.stray")):
            if not self._warned:
                warn(Message("readers.stray_bytes", name=self._name, line=self.count))
            line, self._warned = line.replace(_STRAY, "\ufffd"), True
        # Joined files leave their byte-order marks at the starts of lines.
        return line.removeprefix("\ufeff").replace("\0", "")

    def held(self) -> bytes:
        """The lines that have been read, but not given."""
        return self._run.getvalue()[self._run.tell() :]

    def skip(self, size: int, lines: int) -> None:
        self._run.seek(size, io.SEEK_CUR)
        self.count += lines

    def read_on(self) -> bool:
        """False at the end."""
        if (run := next(self._runs, None)) is not None:
            self._run, self.runs_read = io.BytesIO(self.held() + run), self.runs_read + 1
        return run is not None
