"""A column for each category, which says yes or no in each row."""

from collections.abc import Mapping
from typing import Any

from fenlei.readers.cells import NO_CATEGORY, Labels
from fenlei.readers.options import ReadOptions, Survey

TICKS = frozenset("√✓✔☑✅○●")
_SAYS = {
    **dict.fromkeys((*TICKS, "1", "1.0", "true", "yes", "y", "是", "x"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "否", "×", "✗", "✘", "-"), False),
}


def mark_of(cell: Any) -> str:
    """As it is looked up; empty for a blank."""
    if cell is None or cell != cell:
        return ""
    return "?" if isinstance(cell, list | dict) else str(cell)[:20].strip().lower()


def is_mark(cell: Any) -> bool:
    return mark_of(cell) in _SAYS


def marked_labels(
    row: Mapping[str, Any], categories: Mapping[str, str], survey: Survey, options: ReadOptions
) -> Labels:
    """`categories` are by column. Any other cell in a column of marks raises TypeError."""
    said = {}
    for column, category in categories.items():
        if (mark := mark_of(row[column])) in _SAYS:
            said[category] = _SAYS[mark] and not (mark == "x" and survey.x_is_no)
        elif mark and column in survey.marked:
            raise TypeError(column)
    chosen = tuple(name for name, yes in said.items() if yes)
    kept = tuple(name for name in chosen if name not in options.missing_labels)
    return kept or (
        () if said and not chosen and NO_CATEGORY not in options.missing_labels else None
    )
