"""What Excel can hold, in CSV and xlsx alike."""

from collections.abc import Iterator

from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.writers.sheet import Cell, Sheet

MAX_ROWS = 1_048_576
MAX_CELL = 32_767


def fitted_rows(sheet: Sheet) -> Iterator[list[Cell]]:
    """The header, then the rows, with texts cut to the length of a cell."""
    yield [_fitted(column.name) for column in sheet.columns]
    cut = 0
    for row in sheet.rows:
        fitted = [_fitted(cell) if isinstance(cell, str) else cell for cell in row]
        cut += fitted != row
        yield fitted
    if cut:
        warn(Message("writers.cells_cut", limit=MAX_CELL, count=cut))


def _fitted(text: str) -> str:
    # Excel counts UTF-16 units. One is kept spare for the apostrophe that CSV may put in front.
    room = MAX_CELL - 1
    if len(text) <= room // 2:
        return text
    units = text[:MAX_CELL].encode("utf-16-le")
    if len(units) <= 2 * room:
        return text
    return units[: 2 * (room - 1)].decode("utf-16-le", "ignore") + "…"
