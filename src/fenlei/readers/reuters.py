"""The SGML files of Reuters-21578, and the splits that its README defines."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from typing import Literal

from fenlei.readers import limits
from fenlei.readers.streams import Source, damaged
from fenlei.records import Document

Split = Literal["ModLewis", "ModApte", "ModHayes"]

_ATTRIBUTE = re.compile(r'\b(\w+)="([^"]*)"')
_TAG = re.compile(r"<[^<>]*>")


def read_sgml(source: Source) -> Iterator[Document]:
    """Articles, labelled by their topics. `fields` has the attributes, `TITLE` and `BODY`."""
    text = source.whole(limits.DOCUMENT_BYTES).decode("latin-1")
    for article in text.split("<REUTERS ")[1:]:
        if "</REUTERS>" not in article:
            raise damaged(source.name)
        fields = dict(_ATTRIBUTE.findall(article.partition(">")[0]))
        title = fields["TITLE"] = _plain(_element(article, "TITLE"))
        body = fields["BODY"] = _plain(_element(article, "BODY"))
        # An article of the type UNPROC has neither: its text stands unmarked.
        content = "\n".join(filter(None, (title, body))) or _plain(_element(article, "TEXT"))
        topics = _TAG.sub(" ", _element(article, "TOPICS")).split()
        labels = tuple(dict.fromkeys(topics))
        yield Document(content, fields.get("NEWID"), labels, title or None, fields=fields)


def _element(article: str, tag: str) -> str:
    return article.partition(f"<{tag}")[2].partition(">")[2].partition(f"</{tag}>")[0]


def _plain(markup: str) -> str:
    return unescape(_TAG.sub(" ", markup)).strip()


def split(
    documents: Iterable[Document], name: Split, *, body_only: bool = False
) -> tuple[list[Document], list[Document]]:
    """The training and test articles, by id. Documents that are not articles are passed over."""
    attribute, train, test, topics = {
        "ModLewis": ("LEWISSPLIT", "TRAIN", "TEST", ("YES", "NO")),
        "ModApte": ("LEWISSPLIT", "TRAIN", "TEST", ("YES",)),
        "ModHayes": ("CGISPLIT", "TRAINING-SET", "PUBLISHED-TESTSET", ("YES", "NO", "BYPASS")),
    }[name]
    parts: dict[str, list[Document]] = {train: [], test: []}
    for document in documents:
        fields = document.fields or {}
        chosen = fields.get("TOPICS") in topics and fields.get(attribute) in parts
        if chosen and (fields["BODY"] or not body_only):
            parts[fields[attribute]].append(document)
    for part in parts.values():
        part.sort(key=lambda article: int(article.id or 0))
    return parts[train], parts[test]
