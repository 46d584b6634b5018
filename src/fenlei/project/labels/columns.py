"""What is kept of a row beside its text and labels."""

from collections.abc import Mapping
from typing import Any

from fenlei.readers.cells import spelling
from fenlei.readers.names import column_key
from fenlei.records import Document

LONGEST_CELL = 2000
"""A longer one, such as a page's HTML beside its text, is not kept."""

SEARCH = "fenlei_search"
"""The column by which a sheet tells that a search chose its rows."""

_ABOUT_A_LABEL = ("by", "time", "origin", "file")


def other_columns(document: Document, in_pool: bool = False) -> dict[str, Any]:
    """The filled cells other than the text, labels, id and address, as JSON values.

    `in_pool`, a column that only resembles one of labels is kept, as it may be evidence.
    """
    cells, origin = document.fields or {}, document.origin
    if dumped_label(document) or (cells.keys() - {"id", "title", "url"} == {"text", "fields"}):
        cells, origin = cells.get("fields") or {}, None
    used = {*origin.texts, origin.title, origin.id, origin.url} if origin else set()
    used |= (
        {origin.label, *origin.label_columns} if origin and (origin.label or not in_pool) else set()
    )
    kept = (
        (str(name), _json_value(cell))
        for name, cell in (cells.items() if isinstance(cells, Mapping) else ())
        if name not in used and not column_key(name).startswith("fenlei_")
    )
    return {name: cell for name, cell in kept if cell != "" and len(str(cell)) <= LONGEST_CELL}


def dumped_label(document: Document) -> dict[str, Any]:
    """The author, time and origin in a row that `dump` wrote; empty for any other row."""
    cells = document.fields or {}
    if not {"by", "time", "origin"} <= cells.keys():
        return {}
    about = {name: cells.get(name) for name in _ABOUT_A_LABEL}
    plain = all(isinstance(value, str | None) for value in about.values())
    return about if plain and about["origin"] in ("typed", "file", "machine", "split", None) else {}


def dumped_record(document: Document) -> dict[str, Any]:
    """The same, as fields of a label record."""
    about = dumped_label(document)
    if not about:
        return about
    origin, how = about.pop("origin"), (document.fields or {}).get("how")
    if how not in ("drawn", "corrected", "found", "split", "unknown"):
        how = {None: "unknown", "split": "split"}.get(origin, "imported")
    return about | {"how": how}


def _json_value(cell: Any) -> Any:
    if isinstance(cell, Mapping):
        return {str(name): _json_value(each) for name, each in cell.items()}
    if isinstance(cell, list | tuple):
        return list(map(_json_value, cell))
    if isinstance(cell, int) or (isinstance(cell, float) and abs(cell) < float("inf")):
        return cell
    return spelling(cell)
