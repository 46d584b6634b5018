"""Rules from a text file, or from a table of categories and keywords."""

import io
import os
import re
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from fenlei.errors import InputError, warn
from fenlei.files import PathLike
from fenlei.messages import Message, message_of
from fenlei.readers import limits
from fenlei.readers.decoding import decode, plain_newlines
from fenlei.readers.delimited import delimited_rows, is_markdown_table
from fenlei.readers.formats import binary_fault, format_by_signature
from fenlei.readers.options import ReadOptions
from fenlei.readers.sources import opened, piped
from fenlei.readers.streams import Source
from fenlei.readers.tables import Row

if TYPE_CHECKING:
    from fenlei.readers.keyword_tables import Direction

_ARROW = re.compile(
    r"[-=－＝][>＞]|[→⟶⇒⟹]|[-=－＝—]》|\sthen\s|^ *if.*then", re.IGNORECASE | re.MULTILINE
)
_TABBED = re.compile(r"^[^#\s].*\t\S", re.MULTILINE)
_IN_COLUMNS = re.compile(r"[^:：,;]*[,;]")
_LISTED = re.compile(r"([^#:：]{1,40})[:：](.+)")  # 体育：比赛、冠军


def read_rules(
    path: PathLike,
    encoding: str | None = None,
    *,
    sheet: str | None = None,
    by: "Direction | None" = None,
    known: Collection[str] = (),
) -> str:
    """The text of the rules in a file. `by` and `known` are as for `rules_of_table`.

    `sheet` counts only where several sheets have keywords, as it may be the examples'.
    """
    options = ReadOptions(encoding=encoding)
    try:
        with opened(os.fspath(path), options) as source:
            rules = rules_in(source, by, known)
            if not rules.strip():
                warn(Message("keywords.none", name=source.name))
            return rules
    except InputError as error:
        if not sheet or getattr(message_of(error), "code", "") != "readers.several_sheets":
            raise
    with opened(os.fspath(path), replace(options, sheet=sheet)) as source:
        return rules_in(source, by, known)


def as_rules(text: str, known: Collection[str] = ()) -> str:
    """A text that is a table of keywords, as its rules. Any other stays as it is."""
    if _ARROW.search(text) or not re.search(r"^[ \t]*[^#＃\s]", text, re.MULTILINE):
        return text
    file, options = io.BytesIO(text.encode(errors="replace")), ReadOptions(encoding="utf-8")
    return rules_in(piped(file, Message("keywords.text"), options, False), None, known)


def rules_in(source: Source, by: "Direction | None" = None, known: Collection[str] = ()) -> str:
    from fenlei.readers.keyword_tables import HEADER_NAMES, rules_of_table  # slow to import

    head, name, encoding = source.head(), source.name, source.options.encoding
    if format_by_signature(head) in ("zip", "xlsx"):
        from fenlei.readers.workbooks import sheet_rows

        return rules_of_table(sheet_rows(source, HEADER_NAMES), name, by, known)
    if fault := binary_fault(head, encoding, source.suffix):
        raise InputError(fault.at(name))
    start = plain_newlines(decode(head, encoding))
    is_rules = _ARROW.search(start)
    is_table = source.suffix in ("csv", "tsv") or _TABBED.search(start) or is_markdown_table(start)
    lines = [line for line in start.split("\n") if line.strip() and line.lstrip()[0] not in "#＃"]
    # One line with a comma is more likely a rule that lacks its arrow.
    has_commas = len(lines) > 1 and sum(map(bool, map(_IN_COLUMNS.match, lines))) * 2 > len(lines)
    if (is_table or has_commas) and not is_rules:
        return rules_of_table(delimited_rows(source, HEADER_NAMES)[0], name, by, known)
    text = plain_newlines(decode(source.whole(limits.DOCUMENT_BYTES), encoding, name))
    listed = {
        at: _LISTED.fullmatch(line) for at, line in enumerate(text.split("\n"), 1) if line.strip()
    }
    if not is_rules and all(listed.values()):
        rows = (Row(at, found.groups()) for at, found in listed.items() if found)
        return rules_of_table(rows, name, "row") or text
    return text
