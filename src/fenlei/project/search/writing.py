"""Matches as JSON Lines, or as a sheet of results."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fenlei.errors import unwarned
from fenlei.files import PathLike
from fenlei.json_io import json_line
from fenlei.model import Model
from fenlei.model.model import parts_of
from fenlei.project.labels.columns import SEARCH
from fenlei.project.labels.sheets import untaught
from fenlei.project.labels.teaching import categories_at
from fenlei.records import Decision, Document, Origin, Why
from fenlei.writers import Layout, OverwritePolicy


def policy_of(project: Path, overwrite: bool) -> OverwritePolicy:
    categories = sorted(categories_at(project))
    return OverwritePolicy([project], overwrite, categories, partial(untaught, project))


def write_lines(
    rows: Iterable[Mapping[str, Any]], path: PathLike | None, policy: OverwritePolicy
) -> None:
    if path is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(map(json_line, rows))
        return
    with policy.writing(path) as draft, draft.open("wb") as file:
        file.writelines(map(json_line, rows))


def write_sheet(
    pieces: Iterable[Sequence[Document]],
    search: str,
    model: Model | None,
    layout: Layout,
    path: PathLike | None,
    policy: OverwritePolicy,
) -> None:
    if model:
        parts = parts_of(model)
        layout = replace(layout, tree=parts.tree, mark=parts.mark, owner=parts.owner)
    layout.write((layout.render(_rows(each, model, search)) for each in pieces), path, policy)


def _rows(
    documents: Sequence[Document], model: Model | None, search: str
) -> Iterator[tuple[Document, Decision]]:
    """A labelled document has its label, so that a change to the cell is a change to that."""
    with unwarned():
        guesses = model.classify(documents, why=True, top=1) if model else None
    for place, document in enumerate(documents):
        decision = guesses[place] if guesses else Decision("", "none", why=Why())
        if (labels := document.labels) is not None:
            decision = Decision("", "filed" if labels else "none", list(labels), 1.0, True)
            decision.source, decision.why = "correction", Why(next(iter(labels), None))
        decision.id, text = document.id or "", document.content
        cells = {"id": document.id, "text": text} | ({"url": document.url} if document.url else {})
        cells |= {name: cell for name, cell in (document.fields or {}).items() if name != "text"}
        origin = Origin("", ("text",), id="id")
        yield Document(text, document.id, fields=cells | {SEARCH: search}, origin=origin), decision
