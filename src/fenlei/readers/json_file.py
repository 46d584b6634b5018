"""JSON that is one value, and is read whole."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fenlei.errors import InputError
from fenlei.json_io import loads
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.blocks import Block
from fenlei.readers.columns import Columns, NoTextColumn, listing
from fenlei.readers.decoding import utf8_blocks
from fenlei.readers.exports.spacy import rows_in
from fenlei.readers.json_lines import Lines, read_json_lines
from fenlei.readers.json_values import RowReader, json_fault, value_or_fault
from fenlei.readers.names import label_names
from fenlei.readers.rows import reader_for
from fenlei.readers.streams import Source
from fenlei.readers.tables import Row, read_table
from fenlei.records import Document


def read_json(source: Source) -> Iterator[Document | Lines | Block]:
    """An array of rows, an object that holds one, a single row, or misnamed JSON Lines."""
    options = replace(source.options, encoding="utf-8")
    source = replace(source, blocks=utf8_blocks(source), options=options)
    first, _, rest = source.head().lstrip().partition(b"\n")
    if rest.strip() and isinstance(value_or_fault(first), dict):
        return read_json_lines(source)
    data = source.whole(limits.WHOLE_FILE_BYTES)
    try:
        value = loads(data) if data.strip() else []
    except (ValueError, RecursionError) as error:
        if isinstance(value_or_fault(data.partition(b"\n")[0]), dict):
            return read_json_lines(replace(source, blocks=iter([data])))
        cause, line, column = json_fault(error)
        fault = Message("readers.bad_json", name=source.name, line=line, cause=cause, column=column)
        raise InputError(fault) from None
    rows = [row for item in _rows(value, source) for row in rows_in(item)]
    if rows and all(isinstance(row, list) for row in rows):
        table = (Row(number, cells) for number, cells in enumerate(rows, 1))
        return read_table(table, source, "readers.item", tabs=True)
    reader = RowReader(source, "readers.item")
    reader.check(rows)
    return reader.documents(enumerate(rows, 1))


def _rows(value: Any, source: Source) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if (rows := _frame(value, source)) is not None:
        return rows
    lists = [k for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    try:
        columns = reader_for(value, source, table=False)
        # A wrapper may have a title or a message of its own, but not labels.
        if not (lists and isinstance(columns, Columns)) or {*columns.labels} - {*lists}:
            return [value]
    except NoTextColumn:
        pass
    tables = [name for name in lists if _has_text(value[name][0], source)] or lists
    if len(tables) > 1:
        raise InputError(Message("readers.several_lists", name=source.name, lists=listing(tables)))
    if tables and (_has_text(value[tables[0]][0], source) or not _has_text(value, source)):
        return list(value[tables[0]])
    return [value]


def _frame(value: dict[str, Any], source: Source) -> list[Any] | None:
    """The rows of a table as pandas writes one: split, by column, or by index."""
    match value:
        case {"columns": [*header], "data": [[*_], *_] as rows}:
            return [
                dict(zip(map(str, header), row, strict=False)) if isinstance(row, list) else row
                for row in rows
            ]
    parts = list(value.values())
    if len(parts) > 1 and all(type(part) is str for part in parts):
        return None if _has_text(value, source) else _series(value)
    if parts and all(isinstance(part, dict) for part in parts):
        if all(_has_text(part, source) for part in parts[:2]) and not _has_text(value, source):
            return parts
        if all(part.keys() == parts[0].keys() for part in parts):
            rows = {at: {name: part[at] for name, part in value.items()} for at in parts[0]}
            if label_names(value) == list(value) and not all(map(str.isdecimal, rows)):
                return [{"text": index, **row} for index, row in rows.items()]
            return list(rows.values())
    elif all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        nested = any(part and isinstance(part[0], dict) for part in parts)
        if _has_text(value, source) and not nested:
            return [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
    return None


def _series(value: dict[str, str]) -> list[Any] | None:
    """Texts by their numbers, or labels by their texts."""
    if all(map(str.isdecimal, value)):
        return list(value.values())
    if len(set(value.values())) * 2 <= len(value):
        return [{"text": text, "label": label} for text, label in value.items()]
    return None


def _has_text(row: dict[str, Any], source: Source) -> bool:
    try:
        reader_for(row, source, table=False)
    except NoTextColumn:
        return False
    return True
