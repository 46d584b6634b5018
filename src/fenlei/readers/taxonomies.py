"""A taxonomy from a sheet of categories and parents, a sheet of levels, or an indented list."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, cast

from fenlei.errors import InputError, warn
from fenlei.files import PathLike
from fenlei.messages import Message, some
from fenlei.readers import limits
from fenlei.readers.cells import spelling
from fenlei.readers.decoding import decode, plain_newlines
from fenlei.readers.delimited import delimited_rows, is_markdown_table
from fenlei.readers.formats import binary_fault, format_by_signature
from fenlei.readers.keyword_cells import has_operators, split_keywords
from fenlei.readers.keyword_tables import names_keywords
from fenlei.readers.names import LABEL, Names, column_key, level_of, names
from fenlei.readers.options import ReadOptions
from fenlei.readers.sources import opened
from fenlei.readers.streams import Source
from fenlei.readers.tables import SAMPLE_ROWS, Row, find_header, non_empty
from fenlei.readers.workbooks import sheet_rows
from fenlei.tree import DEEPEST, JOINT, SHOWN_JOINT, Entry, entry

_CATEGORY = LABEL[0] | LABEL[1] | names("name child 名称 名稱 类别名称 分类名称 類別名稱")
_PARENT = names(
    "parent parents 父类 父類 父级 上级 上級 父类别 父分类 父节点 "
    "上级类别 上级分类 上級類別 上级类目 上级名称 上级编码 上级编号"
) | {f"parent{joint}{word}" for joint in " _" for word in ("category", "name", "id", "code")}
_CODE = names("id code 编号 编码 代码 編號")
_DESCRIPTION = names("description descriptions definition 描述 说明 說明 定义 定義 释义")
_NUMBERED = {f"category{gap}{depth}": depth for depth in range(1, 10) for gap in ("", " ")}
_KEYWORDS = names("keyword keywords terms words 关键词 关键字 關鍵詞 關鍵字 词语 关键词列表")
_USUAL = _CATEGORY | _PARENT | _DESCRIPTION | _KEYWORDS
_KNOWN = Names(lambda key: key in _USUAL or _depth(key) > 0)
_NO_PARENT = names("- — / none null n/a 无 無 0 root")
_LINE = re.compile(r"([\s│├└─]*)(?:[-*+•]\s+)?(.*)")
_NAMES_SHOWN = 5
_OUTLINES = ("txt", "md")
_SUFFIXES = (*_OUTLINES, "csv", "tsv", "xlsx", "xls", "ods")
_NAME = re.compile(r"[^。，！？,.!?]{1,40}")

Path = tuple[str, ...]


class _Item(NamedTuple):
    place: str
    path: Path
    description: str = ""
    keywords: Sequence[str] = ()


def read_taxonomy(path: PathLike, encoding: str | None = None) -> dict[str, Entry]:
    """Each category's entry, in the file's order. A name that is used twice gets its parent's."""
    with opened(os.fspath(path), ReadOptions(encoding=encoding)) as source:
        return taxonomy_in(source)


def taxonomy_in(source: Source) -> dict[str, Entry]:
    rows, name = _rows_or_outline(source), source.name
    items = list(_from_outline(rows, name)) if isinstance(rows, str) else _from_sheet(rows, name)
    if not items:
        raise InputError(Message("taxonomy.empty", name=name))
    return _entries(items)


def is_taxonomy(source: Source) -> bool:
    """Whether its start could hardly be documents, or a table of keywords."""
    if source.suffix not in _SUFFIXES:
        return False
    if source.suffix in _OUTLINES and not _is_a_table(
        head := decode(source.head(), source.options.encoding)
    ):
        lines = [_LINE.findall(line)[0] for line in head.splitlines()[:SAMPLE_ROWS] if line.strip()]
        names = [re.split(r":\s|：", rest)[0] for _, rest in lines if not rest.startswith("#")]
        indents = [len(indent) for indent, _ in lines]
        return len(set(indents)) > 1 and not indents[0] and all(map(_NAME.fullmatch, names))
    rows = list(islice(non_empty(cast(Iterable[Row], _rows_or_outline(source))), SAMPLE_ROWS))
    score, index = find_header(rows, _KNOWN)
    header = [column_key(cell) for cell in rows[index].cells] if score else []
    if not all(
        key in _KNOWN or key in _CODE or names_keywords(key) for key in filter(None, header)
    ):
        return False
    levels = [at for at, key in enumerate(header) if key in _CATEGORY | _PARENT or _depth(key)]
    is_tree = not _PARENT.isdisjoint(header) or sum(map(bool, map(_depth, header))) > 1
    if _DESCRIPTION.isdisjoint(header):
        return is_tree
    # A column of descriptions may hold tickets, and then their categories repeat.
    paths = [
        tuple(map(spelling, (row.cells[at] for at in levels if at < len(row.cells))))
        for row in rows[index + 1 :]
    ]
    return bool(levels) and len(set(paths)) == len(paths) > 1


def _rows_or_outline(source: Source) -> Iterable[Row] | str:
    head, name, encoding = source.head(), source.name, source.options.encoding
    if format_by_signature(head) in ("zip", "xlsx"):
        return sheet_rows(source, _KNOWN)
    if fault := binary_fault(head, encoding, source.suffix):
        raise InputError(fault.at(name))
    if source.suffix in ("csv", "tsv") or _is_a_table(decode(head, encoding)):
        return delimited_rows(source, _KNOWN)[0]
    return plain_newlines(decode(source.whole(limits.DOCUMENT_BYTES), encoding, name))


def _is_a_table(text: str) -> bool:
    lines = [line for line in text.splitlines() if line.strip()]
    headed = any(
        sum(column_key(cell.strip('"')) in _KNOWN for cell in re.split("[,;|\t，]", line)) > 1
        for line in lines[:5]
    )
    tabbed = any(re.search(r"\S\t+\S", line) for line in lines)
    return headed or tabbed or is_markdown_table(plain_newlines(text))


def _from_outline(text: str, name: str) -> Iterator[_Item]:
    """A line is `name` or `name: description`, under the last line that is indented less."""
    above: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        indent, rest = _LINE.findall(line.replace("\u3000", "  ").expandtabs(4))[0]
        if rest.strip() and not rest.startswith(("# ", "```")):
            category, *description = re.split(r":\s|:$|：", rest.strip(), maxsplit=1)
            place = Message("readers.line", name=name, number=number)
            if not category.strip():
                raise InputError(Message("taxonomy.no_name").at(place))
            above = [*(each for each in above if each[0] < len(indent)), (len(indent), category)]
            yield _Item(place, tuple(_tidy(each) for _, each in above), _tidy("".join(description)))


def _from_sheet(sheet: Iterable[Row], name: str) -> list[_Item]:
    rows = list(non_empty(sheet))
    score, index = find_header(rows, _KNOWN)
    header = [column_key(cell) for cell in rows[index].cells] if score else []
    width = max((len(row.cells) for row in rows), default=0)
    keywords = [at for at, key in enumerate(header) if names_keywords(key)]
    described = [at for at, key in enumerate(header) if key in _DESCRIPTION]
    items, table = [], []
    for row in rows[index + 1 :] if score else rows:
        place = Message("readers.row", name=name, number=row.line)
        cells = [*map(spelling, row.cells), *[""] * width]
        if row.fault:
            raise InputError(row.fault.at(place))
        if header and any(cell.strip() for cell in cells[len(header) :]):
            counts = Message("readers.row_width", columns=len(header), cells=len(row.cells))
            raise InputError(Message("readers.row_too_wide", counts=counts).at(place))
        if [column_key(cell) for cell in row.cells] != header:
            if worded := [cells[at] for at in keywords if has_operators(cells[at])]:
                raise InputError(Message("keywords.in_taxonomy", cell=worded[0][:80]).at(place))
            description = _tidy(" ".join(cells[at] for at in described))
            items.append(
                _Item(place, (), description, split_keywords(cells[at] for at in keywords))
            )
            table.append(list(map(_tidy, cells)))
    others = [at for at, key in enumerate(header) if key and at not in keywords + described]
    places = [item.place for item in items]
    if parent_at := [at for at in others if header[at] in _PARENT]:
        others = [at for at in others if at not in parent_at]
        named = [at for at in others if header[at] in _CATEGORY] or others
        coded = [at for at in others if header[at] in _CODE]
        if not named:
            raise InputError(Message("taxonomy.no_category_column", name=name))
        if unused := [header[at] for at in others if at not in (named[0], *coded)]:
            warn(Message("taxonomy.unused_columns", name=name, columns=unused))
        columns = (named[0], parent_at[0], (coded or named)[0])
        paths = _by_parents([[cells[at] for at in columns] for cells in table], places)
    else:
        if not header and width == 2 and _parents_come_second(table):
            raise InputError(Message("taxonomy.parents_second", name=name))
        levels = _level_columns(header, others, name) if header else range(width)
        paths = _by_levels([[cells[at] for at in levels] for cells in table], places)
        if not header and (titles := _titles(paths)):
            warn(Message("taxonomy.perhaps_title", name=name, titles=some(titles, _NAMES_SHOWN)))
    return [item._replace(path=path) for item, path in zip(items, paths, strict=True)]


def _parents_come_second(table: Sequence[Sequence[str]]) -> bool:
    """No name on the left has two children, and one on the right would have several parents."""
    left, right = ([cells[at] for cells in table if cells[at]] for at in (0, 1))
    return len(set(left)) == len(table) and len(set(right)) < len(right)


def _titles(paths: Sequence[Path]) -> list[str]:
    """The top categories without children, if all of them stand above those that have some."""
    parents = {path[0] for path in paths if len(path) > 1}
    alone = [path[0] for path in paths if path[0] not in parents]
    return alone if parents and [path[0] for path in paths[: len(alone)]] == alone else []


def _level_columns(header: Sequence[str], others: Sequence[int], name: str) -> list[int]:
    """Those named as levels or categories. Any other column may be a level too, so it is named."""
    levels = [at for at in others if header[at] in _CATEGORY or _depth(header[at])]
    if not levels:
        levels = [at for at in others if header[at] not in _CODE]
    elif unused := [header[at] for at in others if at not in levels and header[at] not in _CODE]:
        warn(Message("taxonomy.unused_columns", name=name, columns=unused))
    if not levels:
        raise InputError(Message("taxonomy.no_category_column", name=name))
    numbered = all(_depth(header[at]) for at in levels)
    return sorted(levels, key=lambda at: _depth(header[at])) if numbered else levels


def _depth(key: str) -> int:
    return level_of(key) or _NUMBERED.get(key, 0)


def _by_levels(table: Sequence[Sequence[str]], places: Sequence[str]) -> list[Path]:
    """Empty cells on the left repeat the row above."""
    paths: list[Path] = []
    margin = min((at for cells in table for at, cell in enumerate(cells) if cell), default=0)
    for cells, place in zip(table, places, strict=True):
        filled = [at - margin for at, cell in enumerate(cells) if cell]
        if not filled:
            raise InputError(Message("taxonomy.no_name").at(place))
        path = (*(paths[-1] if paths else ())[: filled[0]], *filter(None, cells))
        if len(path) <= filled[-1]:
            raise InputError(Message("taxonomy.skipped_level", category=path[-1]).at(place))
        paths.append(path)
    return paths


def _by_parents(table: Sequence[Sequence[str]], places: Sequence[str]) -> list[Path]:
    """Rows are (name, parent, code). A parent is known by its code, its name or `parent/name`."""
    firsts: dict[tuple[str, str], int] = {}
    known: dict[str, set[int]] = {}
    for row, (name, parent, code) in enumerate(table):
        if not name:
            raise InputError(Message("taxonomy.no_name").at(places[row]))
        first = firsts.setdefault((name, parent), row)
        for key in filter(None, {name, code, f"{parent}{JOINT}{name}"}):
            known.setdefault(key, set()).add(first)
    ups: list[int | None] = []
    for row, (name, parent, _) in enumerate(table):
        found = known.get(parent, set())
        found = found - {firsts[name, parent]} or found  # a child may have its parent's name
        if len(found) > 1:
            choices = [f"{table[each][1]}{JOINT}{table[each][0]}" for each in sorted(found)]
            fault = Message("taxonomy.ambiguous", label=parent, choices=some(choices, _NAMES_SHOWN))
            raise InputError(fault.at(places[row]))
        if parent and not found and column_key(parent) not in _NO_PARENT:
            fault = Message("taxonomy.unknown_parent", category=name, parent=parent)
            raise InputError(fault.at(places[row]))
        ups.append(min(found, default=None))
    paths = []
    for row in range(len(table)):
        rows = [row]
        while (up := ups[rows[0]]) is not None and len(rows) <= DEEPEST:
            if up in rows:
                circle = SHOWN_JOINT.join(
                    table[each][0] for each in [up, *rows[: rows.index(up) + 1]]
                )
                fault = Message("taxonomy.cycle", category=table[up][0], path=circle)
                raise InputError(fault.at(places[up]))
            rows.insert(0, up)
        paths.append(tuple(table[each][0] for each in rows))
    return paths


def _entries(items: Sequence[_Item]) -> dict[str, Entry]:
    for item in items:
        if len(item.path) > DEEPEST:
            fault = Message("taxonomy.too_deep", category=item.path[-1], limit=DEEPEST)
            raise InputError(fault.at(item.place))
    places = {i.path[: end + 1]: i.place for i in items for end in range(len(i.path))}
    uses = Counter(path[-1] for path in places)
    named: dict[Path, str] = {(): ""}
    entries: dict[str, Entry] = {}
    for path, place in places.items():
        parent = named[path[:-1]]
        name = named[path] = (
            f"{parent}{JOINT}{path[-1]}" if parent and uses[path[-1]] > 1 else path[-1]
        )
        if name in entries:
            raise InputError(Message("taxonomy.same_name", category=name).at(place))
        entries[name] = entry(parent)
    for item in items:
        own = entries[named[item.path]]
        own["description"] = " ".join(
            dict.fromkeys(filter(None, (own["description"], item.description)))
        )
        own["keywords"] = list(dict.fromkeys([*own["keywords"], *item.keywords]))
    return entries


def _tidy(text: str) -> str:
    return " ".join(text.split())
