"""WARC and WET."""

from collections.abc import Iterator
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.decoding import decode
from fenlei.readers.formats import binary_fault, not_text
from fenlei.readers.pages import RawPage
from fenlei.readers.streams import BLOCK_BYTES, BadFile, Source, damaged, raw_file
from fenlei.records import Document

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

    media = record.content_type
    http = loader.load_http_headers(record.rec_type, url, record.raw_stream, record.length)
    if http:
        record.http_headers = http
        media = http.get_header("Content-Type")
        status = http.get_statuscode()
        if status.startswith("3"):
            return None
        if status.startswith(("4", "5")):
            return bad(Message("readers.crawl_failed", status=http.statusline))
    media = (media or "").partition(";")[0].strip().lower()
    if media not in (*_PAGE_TYPES, "text/plain"):
        return bad(not_text(media))
    data = record.content_stream().read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        return bad(limits.too_large(limits.DOCUMENT_BYTES))
    encoding = source.options.encoding
    if fault := binary_fault(data, encoding):
        return bad(fault)
    raw = RawPage if media in _PAGE_TYPES else _RawText
    return raw(data, identity, url or None, encoding=encoding)
