"""WARC and WET."""

import io
import sys
from collections.abc import Iterator
from typing import Any

import brotli
from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.decoding import decode
from fenlei.readers.formats import binary_fault, not_text
from fenlei.readers.pages import RawPage
from fenlei.readers.streams import BLOCK_BYTES, BadFile, Source, damaged, raw_file
from fenlei.records import Document

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PAGE_TYPES = ("", "text/html", "application/xhtml+xml")


class _RawText(RawPage):
    """Plain text whose encoding is yet to be found, which a worker can do."""

    __slots__ = ()

    def document(self) -> Document:
        return Document(decode(self.data, self.encoding).strip(), self.id, url=self.url)


def read_warc(source: Source) -> Iterator[Document | RawPage]:
    """The pages and texts of a crawl. Requests, redirects and its own records are passed over."""
    records = WARCIterator(raw_file(source.blocks), no_record_parse=True)
    number = 0
    try:
        for number, record in enumerate(records, 1):
            if not str(record.rec_headers.get_header("Content-Length")).isdecimal():
                raise EOFError
            found = _content(record, records.loader, source, number)
            while record.raw_stream.read(BLOCK_BYTES):
                pass
            # warcio takes the end of the file for the end of the record.
            if record.raw_stream.limit or record.rec_type is None:
                raise EOFError
            if found is not None:
                yield found
    except (ArchiveLoadFailed, EOFError) as error:
        place = Message("readers.near_record", name=source.name, number=max(number, 1))
        raise damaged(place) from error


def _content(record: Any, loader: Any, source: Source, number: int) -> Document | RawPage | None:
    url = record.rec_headers.get_header("WARC-Target-URI") or ""
    if record.rec_type not in ("response", "resource", "conversion") or url.startswith(
        ("dns:", "metadata:", "urn:")
    ):
        return None
    identity = url or f"{source.row_prefix}{number}"

    def bad(fault: Message) -> Document:
        error = fault.at(Message("readers.record", name=source.name, number=number))
        return BadFile("", identity, url=url or None, error=error)

    declared = record.content_type
    http = loader.load_http_headers(record.rec_type, url, record.raw_stream, record.length)
    if http:
        record.http_headers = http
        declared = http.get_header("Content-Type")
        status = http.get_statuscode()
        if status.startswith("3"):
            return None
        if status.startswith(("4", "5")):
            return bad(Message("readers.crawl_failed", status=http.statusline))
    media = (declared or "").partition(";")[0].strip().lower()
    if media not in (*_PAGE_TYPES, "text/plain"):
        return bad(not_text(media))
    if (data := _body(record, limits.DOCUMENT_BYTES + 1)) is None:
        return bad(Message("readers.damaged"))
    if len(data) > limits.DOCUMENT_BYTES:
        return bad(limits.too_large(limits.DOCUMENT_BYTES))
    encoding = source.options.encoding
    if fault := binary_fault(data, encoding):
        return bad(fault)
    raw = RawPage if media in _PAGE_TYPES else _RawText
    return raw(data, identity, url or None, encoding, declared)


def _body(record: Any, most: int) -> bytes | None:
    """None if it can't be unpacked. warcio itself unpacks only gzip and deflate."""
    header = record.http_headers.get_header if record.http_headers else lambda _: None
    packing = (header("Content-Encoding") or "").strip().lower()
    if packing not in ("br", "zstd"):
        return bytes(record.content_stream().read(most))
    chunked = (header("Transfer-Encoding") or "").lower() == "chunked"
    data: bytes = (ChunkedDataReader(record.raw_stream) if chunked else record.raw_stream).read(
        most
    )
    try:
        if packing == "zstd":
            return zstd.open(io.BytesIO(data)).read(most)
        unpacker = brotli.Decompressor()
        page: bytes = unpacker.process(data, output_buffer_limit=most)
    except EOFError:
        return None
    except (brotli.error, zstd.ZstdError):
        return data  # Some crawlers store the page unpacked, under its old header.
    return page if unpacker.is_finished() or len(page) >= most else None
