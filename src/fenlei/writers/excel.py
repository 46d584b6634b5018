"""What Excel can hold."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fenlei.errors import warn
from fenlei.messages import Message

if TYPE_CHECKING:
    from fenlei.writers.sheet import Sheet

MAX_ROWS = 1_048_576
MAX_CELL = 32_767
_SAFE = (MAX_CELL - 1) // 2  # characters that fit, whatever they are


def fitted_rows(sheet: "Sheet") -> Iterator[Sequence[Any]]:
    """The header, then the rows, with texts cut to the length of a cell."""
    from fenlei.writers.verdicts import cells_of

    yield [_fitted(heading.name) for heading in sheet.header]
    cut = 0
    for columns in sheet.blocks():
        block = list(map(cells_of, columns))
        cut += len({row for cells in block for row in _fit(cells)})
        yield from zip(*block, strict=True)
    if cut:
        warn(Message("writers.cells_cut", limit=MAX_CELL, count=cut))


def _fit(cells: list[Any]) -> list[int]:
    """Cut the texts that are too long, and give their places."""
    cut = []
    for row in [n for n, cell in enumerate(cells) if type(cell) is str and len(cell) > _SAFE]:
        if (fitted := _fitted(cells[row])) != cells[row]:
            cells[row] = fitted
            cut.append(row)
    return cut


def _fitted(text: str) -> str:
    room = MAX_CELL - 1  # in UTF-16 units
    units = text[:MAX_CELL].encode("utf-16-le")
    if len(units) <= 2 * room:
        return text
    return units[: 2 * (room - 1)].decode("utf-16-le", "ignore") + "…"
