"""The marks by which a sheet that `classify` wrote is known when it comes back."""

import re
from typing import Any, NamedTuple

# A later run's columns end in _2, _3, ...
RESULT_LABELS = re.compile(r"fenlei_labels(_\d+)?")
STAMP = re.compile(r"fenlei_row(_\d+)?")
RESULT_SEPARATOR = re.compile("[;；]")
FORMULA = re.compile(r"[\t\r]|\s*[-+=@－＋＝＠]")
"""The start of a cell that a spreadsheet would run. A CSV of results puts `'` before it."""


class Stamp(NamedTuple):
    """What a row held when it was written. As a JSON list, no spreadsheet takes it for a number."""

    model: str
    key: str
    labels: tuple[str, ...]
    texts: tuple[str, ...]  # the columns that were classified
    title: str | None

    @staticmethod
    def read(cell: Any) -> "Stamp | None":
        import msgspec

        try:
            return msgspec.json.decode(cell, type=Stamp)
        except (msgspec.DecodeError, TypeError, UnicodeError):
            return None


def unguarded(cell: Any) -> Any:
    return cell[1:] if type(cell) is str and cell[:1] == "'" and FORMULA.match(cell, 1) else cell
