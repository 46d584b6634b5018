"""JSON that is one value, and is read whole."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import orjson

from fenlei.errors import InputError
from fenlei.messages import Message
from fenlei.readers import limits
from fenlei.readers.columns import NoTextColumn, find_columns, listing
from fenlei.readers.decoding import utf8_blocks
from fenlei.readers.json_lines import Lines, read_json_lines
from fenlei.readers.json_values import RowReader, value_or_fault
from fenlei.readers.streams import Source
from fenlei.records import Document


def read_json(source: Source) -> Iterator[Document | Lines]:
    """An array of rows, an object that holds one, a single row, or misnamed JSON Lines."""
    options = replace(source.options, encoding="utf-8")
    source = replace(source, blocks=utf8_blocks(source), options=options)
    first, _, rest = source.head().lstrip().partition(b"\n")
    if rest.strip() and isinstance(value_or_fault(first), dict):
        return read_json_lines(source)
    data = source.whole(limits.WHOLE_FILE_BYTES)
    try:
        value = orjson.loads(data) if data.strip() else []
    except orjson.JSONDecodeError as error:
        if isinstance(value_or_fault(data.partition(b"\n")[0]), dict):
            return read_json_lines(replace(source, blocks=iter([data])))
        raise InputError(
            Message(
                "readers.bad_json",
                name=source.name,
                line=error.lineno,
                cause=error.msg,
                column=error.colno,
            )
        ) from None
    rows, reader = _rows(value, source), RowReader(source, "readers.item")
    reader.check(rows)
    return reader.documents(enumerate(rows, 1))


def _rows(value: Any, source: Source) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    lists = [k for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    try:
        columns = find_columns(list(value), source, table=False)
        # A wrapper may have a title or a message of its own, but not labels.
        if not lists or (columns.roles.label and columns.roles.label not in lists):
            return [value]
    except NoTextColumn:
        pass
    tables = [name for name in lists if _has_text(value[name][0], source)] or lists
    if len(tables) > 1:
        raise InputError(Message("readers.several_lists", name=source.name, lists=listing(tables)))
    if tables and (_has_text(value[tables[0]][0], source) or not _has_text(value, source)):
        return list(value[tables[0]])
    return [value]


def _has_text(row: dict[str, Any], source: Source) -> bool:
    try:
        find_columns(list(row), source, table=False)
    except NoTextColumn:
        return False
    return True
