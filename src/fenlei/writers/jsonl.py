"""JSON Lines: a decision a line."""

from collections.abc import Iterable
from typing import BinaryIO

from fenlei.json_io import are_plain, json_line, plain_line
from fenlei.records import Decision, Document


def render(results: Iterable[tuple[Document, Decision]], with_fields: bool) -> bytes:
    if not with_fields:
        return b"".join([plain_line(decision.to_dict()) for _, decision in results])
    listed = list(results)
    line = plain_line if are_plain([document.fields for document, _ in listed]) else json_line
    return b"".join([line(b.to_dict() | {"fields": a.fields or {}}) for a, b in listed])


def write(pieces: Iterable[bytes], stream: BinaryIO) -> None:
    for piece in pieces:
        stream.write(piece)
        stream.flush()
