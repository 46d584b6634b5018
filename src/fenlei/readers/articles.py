"""Lists of articles: an RSS or Atom feed, and the tagged text of Web of Science or RIS."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.decoding import TextLines, decode_page
from fenlei.readers.json_values import RowReader
from fenlei.readers.pages import without_tags
from fenlei.readers.streams import Source, Unreadable
from fenlei.records import Document

_TAGGED = re.compile(r"([A-Z][A-Z0-9])(?:  -)?(?: (.*))?")
_TAGS = {"TI": "title", "T1": "title", "AB": "text", "N2": "text", "UT": "id", "UR": "url"}


def read_feed(source: Source) -> Iterator[Document]:
    data = source.whole(limits.DOCUMENT_BYTES)
    try:
        root = ElementTree.fromstring(decode_page(data, source.options.encoding, None).lstrip())
    except ElementTree.ParseError as error:
        raise Unreadable(Message("readers.bad_feed", name=source.name, cause=error)) from error
    entries = (each for each in root.iter() if _name(each) in ("item", "entry"))
    return _documents(list(map(_entry, entries)), source)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _entry(entry: ElementTree.Element) -> dict[str, Any]:
    """The publisher's categories are a column like any other."""
    parts: dict[str, list[str]] = {}
    for part in entry:
        said = " ".join(part.itertext()).strip() or part.get("href") or part.get("term") or ""
        if said and (_name(part) != "content" or "url" not in part.attrib):
            parts.setdefault(_name(part), []).append(said)

    def first(*names: str) -> str:
        return next((parts[name][0] for name in names if name in parts), "")

    marked_up = first("title"), first("encoded", "content", "description", "summary")
    title, body = (without_tags(each)[1] for each in marked_up)
    row = {"id": first("guid", "id"), "title": title, "text": body, "url": first("link")}
    return row | {
        "date": first("pubDate", "published", "updated"),
        "sections": parts.get("category"),
    }


def read_references(source: Source) -> Iterator[Document]:
    """A record ends at `ER`, and a line without a tag goes on from the one above."""
    rows: list[dict[str, str]] = []
    row, name = {"title": "", "text": ""}, ""
    for line in filter(None, TextLines(source)):
        if tagged := _TAGGED.fullmatch(line.rstrip()):
            name, line = _TAGS.get(tagged[1], tagged[1]), tagged[2] or ""
        if name == "ER" and tagged:
            rows.append(row)
            row = {"title": "", "text": ""}
        elif name not in ("ER", "FN", "VR"):
            row[name] = f"{row.get(name, '')} {line.strip()}".strip()
    return _documents(rows, source)


def _documents(rows: list[dict[str, Any]], source: Source) -> Iterator[Document]:
    reader = RowReader(source, "readers.item")
    reader.check(rows)
    return reader.documents(enumerate(rows, 1))
