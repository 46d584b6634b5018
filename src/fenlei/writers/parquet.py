"""Parquet, a row group at a time."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fenlei.readers.streams import gathered
from fenlei.strings import Strings
from fenlei.writers.sheet import Heading, Piece, as_text, column_of, compact, spooled
from fenlei.writers.verdicts import REASON, Column, cells_of, keeps_empty_texts

_GROUP_BYTES = 8 << 20
_TYPES = {
    frozenset([bool]): pa.bool_(),
    frozenset([int]): pa.int64(),
    frozenset([float]): pa.float64(),
    frozenset([int, float]): pa.float64(),
    frozenset([date]): pa.date32(),
    frozenset([datetime]): pa.timestamp("us"),
}

pack = compact


def write(pieces: Iterable[Piece], stream: BinaryIO) -> None:
    with spooled(pieces) as sheet:
        header = sheet.header
        schema = pa.schema((h.name, _TYPES.get(frozenset(h.kinds), pa.string())) for h in header)
        batches = (
            pa.RecordBatch.from_arrays(
                list(map(_array, block, header, schema.types)), schema=schema
            )
            for block in sheet.blocks()
        )
        # A dictionary or statistics for texts that all differ take as long as writing them.
        repeating = [h.name for h in header if h.role and h.role not in (REASON, "fenlei_row")]
        ranged = repeating + [own.name for own in schema if own.type != pa.string()]
        with pq.ParquetWriter(
            stream, schema, use_dictionary=repeating, write_statistics=ranged
        ) as writer:
            for group in gathered(batches, lambda batch: batch.nbytes, _GROUP_BYTES):
                writer.write_table(pa.Table.from_batches(group))


def _array(column: Column, heading: Heading, kind: Any) -> Any:
    """A column of mixed cells becomes text, or floats if all of them are numbers."""
    if kind == pa.string():
        if not isinstance(column, Strings):
            column = column_of(list(map(as_text, column)))
        assert isinstance(column, Strings)
        starts, ends = column.spans()
        present = (ends > starts) | keeps_empty_texts(heading.role)
        buffers = [np.append(0, (ends - starts).cumsum()).astype(np.int32), column.data]
    elif isinstance(column, Strings) or column.dtype == object:
        cells = cells_of(column)
        if kind == pa.float64():
            cells = [cell if cell is None else float(cell) for cell in cells]
        return pa.array(cells, kind)
    else:
        present, buffers = ~np.isnan(column), [column]
    buffers.insert(0, np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(kind, len(column), list(map(pa.py_buffer, buffers)))
