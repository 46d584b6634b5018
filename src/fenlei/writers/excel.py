"""What Excel can hold, in CSV and xlsx alike."""

from collections.abc import Iterator
from typing import Any

from fenlei.errors import warn
from fenlei.messages import Message
from fenlei.writers.sheet import Block, Sheet

MAX_ROWS = 1_048_576
MAX_CELL = 32_767
SAFE = (MAX_CELL - 1) // 2  # characters that fit, whatever they are


def fitted_blocks(sheet: Sheet) -> Iterator[Block]:
    """The header, then the rows, with texts cut to the length of a cell."""
    yield header(sheet)
    cut = 0
    for block in sheet.blocks():
        cut += len({row for cells in block for row in fit(cells)})
        yield block
    warn_of_cuts(cut)


def header(sheet: Sheet) -> Block:
    return [[_fitted(column.name)] for column in sheet.columns]


def fit(cells: list[Any]) -> list[int]:
    """Cut the texts that are too long, and give their places."""
    cut = []
    for row in [n for n, cell in enumerate(cells) if type(cell) is str and len(cell) > SAFE]:
        if (fitted := _fitted(cells[row])) != cells[row]:
            cells[row] = fitted
            cut.append(row)
    return cut


def warn_of_cuts(rows: int) -> None:
    if rows:
        warn(Message("writers.cells_cut", limit=MAX_CELL, count=rows))


def _fitted(text: str) -> str:
    # Excel counts UTF-16 units. One is kept spare for the apostrophe that CSV may put in front.
    room = MAX_CELL - 1
    units = text[:MAX_CELL].encode("utf-16-le")
    if len(units) <= 2 * room:
        return text
    return units[: 2 * (room - 1)].decode("utf-16-le", "ignore") + "…"
