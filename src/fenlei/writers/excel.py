"""What Excel can hold, in CSV and xlsx alike."""

from collections.abc import Iterator

from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.writers.sheet import Block, Sheet

MAX_ROWS = 1_048_576
MAX_CELL = 32_767
_SAFE = (MAX_CELL - 1) // 2  # characters that fit, whatever they are


def fitted_blocks(sheet: Sheet) -> Iterator[Block]:
    """The header, then the rows, with texts cut to the length of a cell."""
    yield [[_fitted(column.name)] for column in sheet.columns]
    cut = 0
    for block in sheet.blocks:
        rows = set()
        for cells in block:
            for row in [
                n for n, cell in enumerate(cells) if type(cell) is str and len(cell) > _SAFE
            ]:
                if (fitted := _fitted(str(cells[row]))) != cells[row]:
                    cells[row] = fitted
                    rows.add(row)
        cut += len(rows)
        yield block
    if cut:
        warn(Message("writers.cells_cut", limit=MAX_CELL, count=cut))


def _fitted(text: str) -> str:
    # Excel counts UTF-16 units. One is kept spare for the apostrophe that CSV may put in front.
    room = MAX_CELL - 1
    units = text[:MAX_CELL].encode("utf-16-le")
    if len(units) <= 2 * room:
        return text
    return units[: 2 * (room - 1)].decode("utf-16-le", "ignore") + "…"
