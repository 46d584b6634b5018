"""Data frames and their columns: pandas', Polars' and Arrow's. None of those is imported here."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from fenlei.readers import limits
from fenlei.readers.columns import UnclearColumns
from fenlei.readers.examples import labelled, with_text
from fenlei.readers.options import ReadOptions
from fenlei.readers.roles import as_remembered, find_columns
from fenlei.readers.rows import reader_for, surveyed
from fenlei.readers.streams import Lookahead, Source
from fenlei.records import NO_COLUMNS, Document, KnownColumns

_Item = TypeVar("_Item")

_FRAMES = {"pandas": ["DataFrame"], "polars": ["DataFrame"], "pyarrow": ["Table", "RecordBatch"]}
_COLUMNS = {
    "pandas": ["Series", "Index"],
    "polars": ["Series"],
    "pyarrow": ["Array", "ChunkedArray"],
}
_NAME = "The data frame"
_SURVEYED_ROWS = 100


def library_of(data: object) -> str | None:
    """The package that a frame or a column is from."""
    return _among(data, _FRAMES) or _among(data, _COLUMNS)


def is_frame(data: object) -> bool:
    """Any other library's frame is refused, since going through it would give its header."""
    if _among(data, _FRAMES):
        return True
    if hasattr(type(data), "columns") and not library_of(data):
        kind = f"{type(data).__module__.partition('.')[0]}'s {type(data).__name__}"
        raise TypeError(
            f"fenlei can't read {kind}. Give a pandas, Polars or Arrow frame in memory."
        )
    return False


def texts_in(
    given: Iterable[_Item], known: KnownColumns = NO_COLUMNS
) -> Iterable[_Item | str | Document]:
    """A frame's rows, or a column's values with a missing one as blank; rows by `known` columns."""
    if type(given) is list:
        return as_remembered(given, known)
    if is_frame(given):
        return read_frame(given, ReadOptions(known=known))
    if library_of(given):
        return ["" if value is None else value for value in values_of(given)]
    return as_remembered(given, known)


def examples_in(
    given: Iterable[_Item], unlabelled: bool = False, known: KnownColumns = NO_COLUMNS
) -> Iterable[_Item | Document]:
    """A frame's labelled rows, and perhaps the `unlabelled` too; rows by `known` columns."""
    if not is_frame(given):
        return as_remembered(given, known)
    rows = read_frame(given, ReadOptions(known=known), True)
    return (with_text if unlabelled else labelled)(rows, _NAME)


def read_frame(data: Any, options: ReadOptions, as_examples: bool = False) -> Iterator[Document]:
    """The rows are read as those of a Parquet file are."""
    columns = columns_of(data)
    cells = zip(*map(_cells, columns.values()), strict=True)
    rows = Lookahead(dict(zip(columns, own, strict=True)) for own in cells)
    first = list(islice(rows.peek(), _SURVEYED_ROWS))
    source = surveyed(_source(options, as_examples), first, rows.peek())
    reader = reader_for(first[0] if first else dict.fromkeys(columns), source, table=True)
    for number, row in enumerate(rows, 1):
        yield reader.document(row, number, "readers.row", number)


def is_missing(value: object) -> bool:
    """A blank cell, as it comes out of a frame's column."""
    if isinstance(value, str):
        return not value.strip()
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    return value is None or value is missing or (isinstance(value, float) and value != value)


def plain_texts(data: Any, options: ReadOptions) -> list[str] | None:
    """The texts, if one column of strings is all that they are made of."""
    columns = columns_of(data)
    try:
        found = find_columns(list(columns), _source(options), table=True, labelled=False)
    except UnclearColumns:  # The rows may yet show which they are.
        return None
    roles = found.roles
    if len(roles.texts) != 1 or roles.title or roles.url or found.results:
        return None
    values = values_of(columns[roles.texts[0]])
    if (kinds := {*map(type, values)}) <= {str}:
        texts = values
    elif kinds <= {str, type(None)}:
        texts = [value or "" for value in values]
    else:
        return None
    return None if 4 * max(map(len, texts), default=0) > limits.DOCUMENT_BYTES else texts


def columns_of(data: Any) -> dict[str, Any]:
    """By name. A dict of lists is a frame too, and a lone column is the text."""
    pairs: Iterable[tuple[object, Any]]
    if isinstance(data, Mapping) or _among(data, _FRAMES) == "pandas":
        pairs = data.items()
    elif is_frame(data):
        arrow = library_of(data) == "pyarrow"
        pairs = (
            zip(data.column_names, data.columns, strict=True) if arrow else data.to_dict().items()
        )
    elif isinstance(data, str | bytes | Document):
        raise TypeError("Give a data frame, or a column of texts.")
    else:
        return {"text": data if library_of(data) or isinstance(data, Sequence) else list(data)}
    columns: dict[str, Any] = {}
    for place, (name, column) in enumerate(pairs, 1):
        if isinstance(column, str):
            raise TypeError(f"{name!r} is one value, not a column. With `map`, give batched=True.")
        columns[f"{name} ({place})" if str(name) in columns else str(name)] = column
    return columns


def values_of(column: Any) -> list[Any]:
    """With None for each that is missing."""
    match library_of(column):
        case "pandas":
            values = column.to_numpy(object, copy=True)
            values[column.isna()] = None
            return list(values.tolist())
        case "polars":
            return list(column.to_list())
        case "pyarrow":
            return list(column.to_pylist())
    return list(column.tolist() if hasattr(column, "tolist") else column)


def _cells(column: Any) -> list[Any]:
    """pandas holds a list as an array."""
    return [value.tolist() if hasattr(value, "tolist") else value for value in values_of(column)]


def _source(options: ReadOptions, as_examples: bool = False) -> Source:
    return Source(_NAME, _NAME, "", iter(()), options, as_examples)


def _among(data: object, classes: Mapping[str, Sequence[str]]) -> str | None:
    for library, names in classes.items():
        module = sys.modules.get(library)
        if isinstance(data, tuple(getattr(module, name, ()) for name in names)):
            return library
    return None
