"""Parquet."""

from collections.abc import Iterator

from fenlei.extras import require
from fenlei.messages import Message
from fenlei.readers.columns import find_columns
from fenlei.readers.streams import BLOCK_BYTES, Source, damaged
from fenlei.records import Document


def read_parquet(source: Source) -> Iterator[Document]:
    require("pyarrow", "parquet", Message("readers.reading", name=source.name))
    import pyarrow
    import pyarrow.parquet

    try:
        with source.seekable() as file:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False)
            columns = find_columns(table.schema_arrow.names, source, table=True)
            batches = table.iter_batches(batch_size=1024, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield columns.document(row, number, "readers.row", number)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise damaged(source.name) from error
