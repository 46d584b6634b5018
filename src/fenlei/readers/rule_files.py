"""Rules from a text file, or from a sheet of categories and keywords."""

import os
import re
from collections.abc import Iterable

from fenlei.errors import InputError, warn
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.columns import LABEL, column_key, names, spelling
from fenlei.readers.decoding import decode, plain_newlines
from fenlei.readers.formats import binary_fault, format_by_signature
from fenlei.readers.options import ReadOptions
from fenlei.readers.sources import opened
from fenlei.readers.tables import Row, find_header, non_empty

_CATEGORY = LABEL[0] | LABEL[1]
KEYWORDS = names("keyword keywords terms words 关键词 关键字 關鍵詞 關鍵字 词语")
_HAN = "[\u3400-\u9fff]"
_MARK = "[,;|，；、\n]"
# Chinese has no spaces within a keyword, so people separate keywords with them.
_BETWEEN_KEYWORDS = re.compile(rf"{_MARK}|\s(?:or|OR)\s|(?<={_HAN})\s|\s(?={_HAN})")
_OPERATORS = re.compile(r"(?:and\s+)?not|and", re.IGNORECASE)


def read_rules(path: PathLike, encoding: str | None = None) -> str:
    """The text of the rules in a file. A sheet gives one line for each of its rows."""
    with opened(os.fspath(path), ReadOptions(encoding=encoding)) as source:
        head = source.head()
        kind = format_by_signature(head)
        if fault := binary_fault(b"" if kind in ("zip", "xlsx") else head, encoding, source.suffix):
            raise InputError(fault.at(source.name))
        if kind in ("zip", "xlsx"):
            from fenlei.readers.workbooks import sheet_rows

            return _from_sheet(sheet_rows(source, _CATEGORY | KEYWORDS), source.name)
        text = decode(head, encoding)
        arrows = re.search(r"[-=－＝][>＞]|→|\sthen\s", text, re.IGNORECASE)
        tabbed = re.search(r"^[^#\s].*\t\S", text, re.MULTILINE)
        if not arrows and (source.suffix in ("csv", "tsv") or tabbed):
            from fenlei.readers.delimited import delimited_rows

            return _from_sheet(delimited_rows(source, _CATEGORY | KEYWORDS)[0], source.name)
        return plain_newlines(decode(source.whole(limits.DOCUMENT_BYTES), encoding, source.name))


def _from_sheet(sheet: Iterable[Row], name: str) -> str:
    rows = [
        row._replace(cells=[spelling(cell).strip() for cell in row.cells])
        for row in non_empty(sheet)
    ]
    header: list[str] = []
    score, index = find_header(rows, _CATEGORY | KEYWORDS)
    if score:
        header, rows = [column_key(cell) for cell in rows[index].cells], rows[index + 1 :]
    category_at, others = _layout(header, rows)
    lines = [""] * (rows[-1].line if rows else 0)
    for row in rows:
        place = Message("readers.row", name=name, number=row.line)
        if row.fault:
            raise InputError(row.fault.at(place))
        if [column_key(cell) for cell in row.cells] == header:
            continue
        category = " ".join("".join(row.cells[category_at : category_at + 1]).split())
        cells = [
            cell for at, cell in enumerate(row.cells) if at != category_at and at not in others
        ]
        keywords = split_keywords(cells)
        if not category:
            raise InputError(Message("readers.keywords_alone").at(place))
        if any(map(_OPERATORS.fullmatch, keywords)):
            raise InputError(Message("readers.operators_in_sheet").at(place))
        if keywords:
            lines[row.line - 1] = f"{' or '.join(map(_quoted, keywords))} -> {_quoted(category)}"
        else:
            warn(Message("readers.category_alone", category=category).at(place))
    return "".join(f"{line}\n" for line in lines)


def split_keywords(cells: Iterable[str]) -> list[str]:
    parts = _BETWEEN_KEYWORDS.split("\n".join(cells))
    return list(dict.fromkeys(" ".join(part.split()) for part in parts if part.strip()))


def _layout(header: list[str], rows: list[Row]) -> tuple[int, set[int]]:
    """The category's column, and those that hold neither it nor keywords, such as notes."""
    if header:
        keywords = [at for at, key in enumerate(header) if key.rstrip(" 0123456789") in KEYWORDS]
        named = [at for at, key in enumerate(header) if key and at not in keywords]
        category = next((at for at in named if header[at] in _CATEGORY), named[0] if named else 0)
        return category, set(named) if keywords else set()
    lists = [any(re.search(_MARK, "".join(row.cells[at:][:1])) for row in rows) for at in (0, 1)]
    return int(lists == [True, False] and all(len(row.cells) == 2 for row in rows)), set()


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
