"""Which columns hold the text and the labels, and a row as a Document."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from fenlei.errors import InputError, warn
from fenlei.messages import Message, message_of, some
from fenlei.readers.options import ReadOptions
from fenlei.readers.results import RESULT_LABELS, RESULT_SEPARATOR, STAMP, Stamp, unguarded
from fenlei.readers.streams import Source
from fenlei.records import Document, Origin


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A role's second set counts only where no column has a name from its first.
BODY = (
    names("text content body 正文 内容 文本 內容 內文"),
    names(
        "texts contents sentence review comment message description abstract question query "
        "句子 评论 評論 摘要 描述 问题 問題"
    ),
)
TITLE = (names("title 标题 標題"), names("headline 题目 題目"))
LABEL = (
    names("label labels category categories 类别 分类 标签 類別 分類 標籤"),
    names("class topic topics tag tags intent 类目 类型 主题"),
)
ID = (names("id"), names("_id 编号 編號 序号 序號"))
URL = (names("url 网址 網址"), names("link 链接"))


class UnclearColumns(InputError):
    """The user must say which columns hold the text and the labels."""


class NoTextColumn(UnclearColumns):
    """No column is known to hold the text."""


def column_key(name: object) -> str:
    """A column's name without case, width, outer spaces or the number of a repeat."""
    folded = unicodedata.normalize("NFKC", str(name)[:200]).strip().casefold()
    return re.sub(r" \(\d+\)$", "", folded)


def known_names(options: ReadOptions) -> frozenset[str]:
    """The keys that mark a row as a header."""
    given = (*options.text_columns, options.label_column, options.id_column)
    named = frozenset(column_key(name) for name in given if name and not name.isdecimal())
    return named.union(*BODY, *TITLE, *LABEL, *ID, *URL, ("fenlei_labels", "fenlei_row"))


def listing(values: Iterable[object], most: int = 20) -> Message:
    return some([repr(str(value)[:40]) for value in values], most)


def spelling(value: Any) -> str:
    """A single value as its owner would write it."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        raise TypeError(Message("readers.list_or_object"))
    return str(value)


def _listed(cell: str) -> Any:
    """A list that JSON or pandas wrote into a cell, or else the cell."""
    import ast

    try:
        return ast.literal_eval(cell) if len(cell) < 10_000 else cell
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell


@dataclass(frozen=True, slots=True)
class Columns:
    """The roles of a row's columns. With `cells`, values can't be lists except in spelling."""

    source: Source
    roles: Origin
    prefix: str
    cells: bool
    results: bool  # whether `classify` wrote this sheet
    stamp: str | None  # the column of such a sheet that says which ones hold the text
    _stamped: list[Origin] = field(default_factory=list)  # by the latest row that said so

    def document(self, row: Mapping[str, Any], number: int, unit: str, place: int) -> Document:
        """The `number`th row, at `place` in the file. `unit` is the code that words a place."""
        roles = self.roles
        identity = row[roles.id] if roles.id else None
        if type(identity) is not str:
            identity = "" if isinstance(identity, list | dict) else spelling(identity)
        identity = identity or f"{self.prefix}{number}"
        if self.results:
            row = {name: unguarded(cell) for name, cell in row.items()}
            roles = self._as_classified(row)
            if not (roles.texts and row.keys() >= {*roles.texts, roles.title} - {None}):
                fault = Message("results.lost_column", columns=listing(roles.texts))
                return bad_row(self.source, identity, unit, place, fault, row)
        try:
            text = row[roles.texts[0]]
            if type(text) is not str or len(roles.texts) > 1:
                text = self._joined(row, roles)
            title = None
            if roles.title and (title := spelling(row[roles.title]).strip() or None):
                text = title if roles.title == roles.texts[0] or not text else f"{title}\n{text}"
        except TypeError as error:
            fault = Message("readers.bad_text", kind=message_of(error))
            return bad_row(self.source, identity, unit, place, fault, row)
        try:
            labels = self._labels(row[roles.label]) if roles.label else None
        except TypeError:
            labels = None
            if self.source.as_examples:
                fault = Message("readers.bad_label", column=roles.label)
                return bad_row(self.source, identity, unit, place, fault, row)
        url = row[roles.url] if roles.url else None
        url = url if url and type(url) is str else None
        return Document(text, identity, labels, title, url, row, None, (), None, roles)

    def _as_classified(self, row: Mapping[str, Any]) -> Origin:
        """A row that was added by hand goes by the one above it."""
        if self.stamp and (stamp := Stamp.read(row[self.stamp])) and stamp.texts:
            self._stamped[:] = [self.roles._replace(texts=stamp.texts, title=stamp.title)]
        return self._stamped[0] if self._stamped else self.roles

    def _joined(self, row: Mapping[str, Any], roles: Origin) -> str:
        values = [row[name] for name in roles.texts]
        if not self.cells and all(v is None for v in values) and not row.get(roles.title or ""):
            raise TypeError(Message("readers.null"))
        return "\n".join(filter(None, map(spelling, values)))

    def _labels(self, value: Any) -> tuple[str, ...] | None:
        if self.cells and type(value) is str and value[:1] == "[" and value[-1] == "]":
            value = _listed(value)
        if type(value) is list:
            if len(value) == 1 and type(value[0]) is str and value[0].strip():
                return (value[0],)
            found = [name for name in map(spelling, value) if name.strip()]
            return tuple(dict.fromkeys(found)) if found or not value else None
        cell = spelling(value)
        if separator := self.source.options.label_separator:
            parts = cell.split(separator)
        elif self.results and RESULT_LABELS.fullmatch(column_key(self.roles.label)):
            parts = RESULT_SEPARATOR.split(cell)
        else:
            return (cell,) if cell.strip() else None
        return tuple(dict.fromkeys(filter(None, map(str.strip, parts)))) or None


def bad_row(
    source: Source,
    identity: str,
    unit: str,
    place: int,
    fault: Message,
    row: Mapping[str, Any] | None = None,
) -> Document:
    error = fault.at(Message(unit, name=source.name, number=place))
    return Document("", identity, fields=row, error=error)


def find_columns(header: Sequence[str], source: Source, *, table: bool) -> Columns:
    """The roles by the options and the usual names. In a `table`, every row has this header."""
    options = source.options
    free = {name: column_key(name) for name in header}
    among = listing(header)

    def named(wanted: str | None, flag: str) -> str | None:
        if wanted is None:
            return None
        found = [name for name in header if name == wanted] or [
            name for name in header if column_key(name) == column_key(wanted)
        ]
        if not found and table and wanted.isdecimal() and 0 < int(wanted) <= len(header):
            found = [header[int(wanted) - 1]]
        if not found and table:
            raise UnclearColumns(
                Message(
                    "readers.no_column", name=source.name, wanted=wanted, columns=among, flag=flag
                )
            )
        if found:
            free.pop(found[0], None)
        return found[0] if found else None

    def usual(*tiers: frozenset[str]) -> list[str]:
        found = ([name for name, key in free.items() if key in tier] for tier in tiers)
        return next(filter(None, found), [])

    texts = [found for name in options.text_columns if (found := named(name, "--text-column"))]
    label = named(options.label_column, "--label-column")
    identity = named(options.id_column, "--id-column")
    if options.id_column is None:
        identity = next(iter(usual(*ID)), None)
    url = next(iter(usual(*URL)), None)
    decided = [name for name in header if RESULT_LABELS.fullmatch(column_key(name))][-1:]
    stamps = [name for name in header if decided and STAMP.fullmatch(column_key(name))]
    stamp = stamps[-1] if stamps and not options.text_columns else None
    labels = [] if options.label_column else usual(*LABEL) + decided

    title = None
    if not options.text_columns:
        titles, texts = usual(*TITLE), usual(*BODY)
        for rivals in (titles, texts):
            if len(rivals) > 1 and not stamp:
                doubt = Message("readers.rival_texts", rivals=listing(rivals), columns=among)
                raise UnclearColumns(doubt.at(source.name))
        title = next(iter(titles), None)
        others = [name for name in free if name not in (identity, url, *labels)]
        others = [name for name in others if not (decided and name.startswith("fenlei_"))]
        texts = texts or titles or (others if table and len(others) == 1 else [])
    elif len(texts) > 1 and column_key(texts[0]) in TITLE[0]:
        title = texts.pop(0)
    if not (texts or stamp):
        wanted = listing(options.text_columns) or Message("readers.usual_names")
        raise NoTextColumn(
            Message("readers.no_text_column", wanted=wanted, columns=among).at(source.name)
        )

    if len(labels) > 1:
        doubt = Message("readers.rival_labels", rivals=listing(labels), columns=among)
        if source.as_examples:
            raise UnclearColumns(doubt.at(source.name))
        warn(Message("readers.only_for_examples", doubt=doubt.at(source.name)))
    elif labels:
        label = labels[0]
    origin = Origin(PurePath(source.name).name, tuple(texts), title, label, identity, url)
    return Columns(source, origin, source.row_prefix, table, bool(decided), stamp)
