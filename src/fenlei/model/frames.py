"""Decisions as the columns that a sheet gets, and as a frame of the kind that was given."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fenlei.arrays import Array
from fenlei.model.classifying import ONE, SOURCES, STATUSES, Decided
from fenlei.model.parts import Parts
from fenlei.model.summaries import reason_lines
from fenlei.readers.frames import library_of
from fenlei.records import Decision
from fenlei.strings import Strings
from fenlei.writers.evidence import findings, one_line
from fenlei.writers.verdicts import DIGITS, REASON, Verdicts, cells_of

_STATUSES, _SOURCES = Strings.of(STATUSES), Strings.of(SOURCES)


def frame_of(
    like: Any, parts: Parts, chunks: Iterable[Decided], why: bool, top: int, language: str
) -> Any:
    """With the index of `like`. For what is no library's frame or column, a dict of lists."""
    found = [verdicts_of(own, own.decisions_apart(), top, language * why, 6) for own in chunks]
    blocks = [own.named(parts.tree) for own in found or [Verdicts.of([], [], top, parts.tree)]]
    columns: dict[str, Any] = {
        name: [cell for block in blocks for cell in cells_of(block[name], name)]
        if isinstance(blocks[0][name], Strings)
        else np.concatenate([np.asarray(block[name]) for block in blocks])
        for name in [*(name for name in blocks[0] if name != REASON), *[REASON] * why]
    }
    kinds = {name: str if isinstance(own, list) else float for name, own in columns.items()}
    match library_of(like):
        case "pandas":
            import pandas as pd

            texts = {n: np.fromiter(own, object) for n, own in columns.items() if kinds[n] is str}
            return pd.DataFrame(columns | texts, like if isinstance(like, pd.Index) else like.index)
        case "polars":
            import polars as pl

            return pl.DataFrame(columns, kinds).fill_nan(None)
        case "pyarrow":
            import pyarrow as pa

            types = {str: pa.string(), float: pa.float64()}
            return pa.table(
                {n: pa.array(own, types[kinds[n]], from_pandas=True) for n, own in columns.items()}
            )
    return {name: own if kinds[name] is str else own.tolist() for name, own in columns.items()}


def verdicts_of(
    decided: Decided, apart: Mapping[int, Decision], top: int, language: str, digits: int = DIGITS
) -> Verdicts:
    """With reasons in the `language`, if there is one. The reference is `Verdicts.of`."""
    ranking, parts = decided.ranking, decided.parts
    ranked: list[Strings | Array] = []
    for place in range(top):
        if place < ranking.order.shape[1]:
            names = Strings.of(parts.present_categories)[ranking.order[:, place]]
            ranked += [names, _rounded(ranking.scores[:, place], digits)]
        else:
            ranked += [Strings.of([""])[ranking.labels * 0], ranking.labels * np.nan]
    verdicts = Verdicts(
        *decided.label_sets(),
        _STATUSES[ranking.statuses],
        _rounded(ranking.confidences, digits),
        _SOURCES[ranking.sources],
        reason_lines(decided, language) if language else Strings.of([""])[ranking.labels * 0],
        ranked,
    )
    if not apart:
        return verdicts
    rows, decisions = np.array(list(apart)), list(apart.values())
    reasons = [
        one_line(findings(decision, None, language or "en"))
        if decision.error is not None or decision.source == "correction"
        else reason
        for decision, reason in zip(decisions, verdicts.reasons[rows].tolist(), strict=True)
    ]
    return verdicts.replaced(rows, Verdicts.of(decisions, reasons, top, parts.tree, digits))


def _rounded(millionths: Array, digits: int) -> Array:
    """As by `round`, which settles a half by the float's exact value."""
    exact, step = millionths / ONE, ONE // 10**digits
    rounded, halves = exact.round(digits), millionths % step * 2 == step
    rounded[halves] = [round(value, digits) for value in exact[halves].tolist()]
    return np.asarray(rounded)
