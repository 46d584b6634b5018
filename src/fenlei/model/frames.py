"""Decisions as a frame of the kind that was given, with the columns that a sheet gets."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fenlei.arrays import Array
from fenlei.model.classifying import ONE, SOURCES, STATUSES, Decided
from fenlei.model.parts import Parts
from fenlei.model.summaries import reason_lines
from fenlei.readers.frames import library_of
from fenlei.writers.display import LABEL_SEPARATOR
from fenlei.writers.sheet import further_cells, further_columns


def frame_of(like: Any, parts: Parts, chunks: Iterable[Decided], why: bool, top: int) -> Any:
    """With the index of `like`. For what is no library's frame or column, a dict of lists."""
    kinds: dict[str, type] = {
        "fenlei_labels": str,
        "fenlei_status": str,
        "fenlei_confidence": float,
        "fenlei_source": str,
        **further_columns(top, parts.tree),
        **({"fenlei_reason": str} if why else {}),
    }
    blocks = [_columns(decided, why, top) for decided in chunks]
    columns = {
        name: np.concatenate(
            [np.zeros(0, float if kind is float else object), *(b[n] for b in blocks)]
        )
        for n, (name, kind) in enumerate(kinds.items())
    }
    match library_of(like):
        case "pandas":
            import pandas as pd

            return pd.DataFrame(columns, like if isinstance(like, pd.Index) else like.index)
        case "polars":
            import polars as pl

            return pl.DataFrame(_lists(columns), kinds).fill_nan(None)
        case "pyarrow":
            import pyarrow as pa

            types = {str: pa.string(), float: pa.float64()}
            return pa.table(
                {n: pa.array(own, types[kinds[n]], from_pandas=True) for n, own in columns.items()}
            )
    return {name: own.tolist() for name, own in columns.items()}


def _lists(columns: dict[str, Array]) -> dict[str, Any]:
    return {name: own.tolist() if own.dtype == object else own for name, own in columns.items()}


def _columns(decided: Decided, why: bool, top: int) -> list[Array]:
    ranking, parts = decided.ranking, decided.parts
    names = np.array([*parts.present_categories, ""], object)
    columns = [
        _joined(names, decided),
        np.array(STATUSES, object)[ranking.statuses],
        ranking.confidences / ONE,
        np.array(SOURCES, object)[ranking.sources],
    ]
    if parts.tree.inner:
        paths = np.array([*map(parts.tree.shown, parts.present_categories), ""], object)
        columns.append(_joined(paths, decided))
    order = np.pad(ranking.order, ((0, 0), (0, top)), constant_values=-1)
    scores = np.pad(ranking.scores / ONE, ((0, 0), (0, top)), constant_values=np.nan)
    ranked = np.array([*parts.present_categories, None], object)
    for place in range(top):
        columns += [ranked[order[:, place]], scores[:, place]]
    rows = np.arange(len(order)) if why else np.flatnonzero(decided.apart)
    decisions = decided.decisions([""] * len(rows), rows)
    for row, decision in zip(rows.tolist(), decisions, strict=True):
        if decided.apart[row]:
            labels = LABEL_SEPARATOR.join(decision.labels)
            own = [labels, decision.status, decision.confidence, decision.source]
            cells: Sequence[object] = [*own, *further_cells(decision, top, parts.tree, 6)]
            for column, cell in zip(columns, cells, strict=True):
                column[row] = cell
    return [*columns, np.array(reason_lines(decided, decisions, "en"), object)] if why else columns


def _joined(names: Array, decided: Decided) -> Array:
    """The last of `names` stands for no label."""
    order, counts = decided.ranking.order, decided.ranking.labels
    joined = names[np.where(counts > 0, order[:, 0], -1)]
    for place in range(1, counts.max(initial=0)):
        rows = np.flatnonzero(counts > place)
        joined[rows] += LABEL_SEPARATOR + names[order[rows, place]]
    return np.asarray(joined)
