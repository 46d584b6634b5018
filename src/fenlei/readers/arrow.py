"""Parquet, and Arrow as `datasets` and pandas' `to_feather` save it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa

from fenlei.json_io import loads
from fenlei.readers import streams
from fenlei.readers.blocks import Block
from fenlei.readers.cells import at_path
from fenlei.readers.rows import reader_for, surveyed
from fenlei.readers.streams import Lookahead, Source, damaged, gathered
from fenlei.readers.tables import SAMPLE_ROWS
from fenlei.strings import Strings

_Batches = tuple[Any, Iterable[Any]]  # after their schema
_ROW_BYTES = 64  # since a row may be stored in next to none
_Classes = Mapping[str, list[str]]


def read_parquet(source: Source) -> Iterator[Block]:
    def batches(file: IO[bytes]) -> _Batches:
        from pyarrow.parquet import ParquetFile

        table = ParquetFile(file, buffer_size=streams.BLOCK_BYTES, pre_buffer=False)
        return table.schema_arrow, table.iter_batches(batch_size=1024, use_threads=False)

    return _blocks(source, batches)


def read_arrow(source: Source) -> Iterator[Block]:
    def batches(file: IO[bytes]) -> _Batches:
        if file.read(6) == b"ARROW1":
            whole = pa.ipc.open_file(file)
            return whole.schema, map(whole.get_batch, range(whole.num_record_batches))
        file.seek(0)
        stream = pa.ipc.open_stream(file)
        return stream.schema, stream

    return _blocks(source, batches)


def strings_in(batch: Any, checked: bool = False) -> dict[str, Strings]:
    """The columns of text. What is no UTF-8 raises an `ArrowException`."""
    found: dict[str, Strings] = {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        found.pop(name, None)
        if column.type in (pa.string(), pa.large_string()):
            column.validate(full=not checked)
            blanks = (cell or "" for cell in column.to_pylist()) if column.null_count else None
            found[name] = Strings.of(blanks) if blanks else Strings.of_arrow(column)
    return found


def _blocks(source: Source, opened: Callable[[IO[bytes]], _Batches]) -> Iterator[Block]:
    try:
        with source.seekable() as file:
            schema, stored = opened(file)
            classes, header = _class_names(schema.metadata or {}), list(dict.fromkeys(schema.names))
            batches = Lookahead(_evened(stored))
            rows = (
                dict(zip(header, cells, strict=True))
                for batch in batches.peek()
                for start in range(0, len(batch), SAMPLE_ROWS)
                for part in [batch.slice(start, SAMPLE_ROWS)]
                for cells in zip(*(_cells(part, classes, name) for name in header), strict=True)
            )
            first = list(islice(rows, SAMPLE_ROWS))
            shown = first[0] if first else dict.fromkeys(header)
            reader, row = reader_for(shown, surveyed(source, first, rows), table=True), 1
            for batch in batches:
                columns = (header, strings_in(batch), partial(_cells, batch, classes))
                places = np.arange(row, row + len(batch))
                yield Block(reader, *columns, "readers.row", places, row, batch.nbytes)
                row += len(batch)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(source.name) from error


def _evened(batches: Iterable[Any]) -> Iterator[Any]:
    """Of about `RUN_BYTES` each, however they were stored."""
    for some in gathered(filter(len, batches), _size, streams.RUN_BYTES):
        table = pa.Table.from_batches(some).combine_chunks()
        yield from table.to_batches(-(-len(table) // max(_size(table) // streams.RUN_BYTES, 1)))


def _size(batch: Any) -> int:
    return int(batch.nbytes + _ROW_BYTES * len(batch))


def _class_names(metadata: Mapping[bytes, bytes]) -> _Classes:
    """`datasets` stores a class as its number, and the names beside the table."""
    try:
        features = loads(metadata[b"huggingface"])["info"]["features"].items()
    except (AttributeError, LookupError, TypeError, ValueError):
        return {}
    found = {n: at_path(own, "names") or at_path(own, "feature.names") for n, own in features}
    return {name: names for name, names in found.items() if isinstance(names, list)}


def _cells(batch: Any, classes: _Classes, name: str) -> list[Any]:
    values = _values(batch.column(batch.schema.get_all_field_indices(name)[-1]))
    return [_named(cell, classes[name]) for cell in values] if name in classes else values


def _named(cell: Any, names: list[str]) -> Any:
    """-1 stands for no label."""
    if isinstance(cell, list):
        return [_named(each, names) for each in cell]
    return (names[cell] if 0 <= cell < len(names) else None) if type(cell) is int else cell


def _values(column: Any) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        return list(map(_value, column))


def _value(scalar: Any) -> Any:
    """A date or a duration that Python can't hold stays a number, and broken text is mended."""
    try:
        return scalar.as_py()
    except UnicodeError as error:
        return bytes(getattr(error, "object", b"")).decode(errors="replace")
    except (OverflowError, ValueError):
        return getattr(scalar, "value", None)
