"""A project's knowledge as plain files, which `train` and `teach --audit` read back."""

import io
from pathlib import Path
from typing import Any

from fenlei.errors import StorageError
from fenlei.files import replacing
from fenlei.project.contents import AUDIT, EXAMPLE, MACHINE, POOL, Contents
from fenlei.project.labels import labels_of
from fenlei.project.results import Label
from fenlei.records import Document
from fenlei.tree import Taxonomy
from fenlei.writers.display import encodable
from fenlei.writers.jsonl import json_line


def dump(contents: Contents, folder: Path) -> list[Path]:
    files = {
        "examples.jsonl": _label_lines(contents, EXAMPLE),
        "rules.txt": encodable(contents.rules).encode(),
        "pool.jsonl": b"".join(json_line(_row(document)) for document in contents.documents(POOL)),
        "audit.jsonl": _label_lines(contents, AUDIT),
        "machine-labels.jsonl": _label_lines(contents, MACHINE),
        "taxonomy.xlsx": _taxonomy_sheet(contents.settings.taxonomy),
    }
    if taken := [name for name in files if (folder / name).exists()]:
        raise StorageError(f"{folder} already holds {taken[0]}. Name a new folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Can't make the folder {folder}: {error.strerror}.") from error
    written = {folder / name: data for name, data in files.items() if data}
    for path, data in written.items():
        with replacing(path) as draft:
            draft.write_bytes(data)
    return list(written)


def _taxonomy_sheet(taxonomy: Taxonomy) -> bytes:
    """A workbook, since a CSV can't keep a name such as `=1` from being run."""
    if not taxonomy:
        return b""
    from xlsxwriter import Workbook

    rows = [("category", "parent", "description", "keywords")]
    for name, each in taxonomy.items():
        rows.append((name, each["parent"], each["description"], "; ".join(each["keywords"])))
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                sheet.write_string(row, column, encodable(cell) + " " * cell.endswith("</r>"))
    return file.getvalue()


def _label_lines(contents: Contents, kind: str) -> bytes:
    """A line for each label that stands, with people's other labels of that text."""
    lines = bytearray()
    for key in sorted(contents.facts(kind)):
        labels = labels_of(contents, key, contents.texts[key])
        own = [each for each in labels if (each.origin == "machine") == (kind == MACHINE)]
        others = [each for each in own if each.state != "stands" and kind != MACHINE]
        rest = [{"labels": o.document.labels, **_about(o), "state": o.state} for o in others]
        for label in (each for each in own if each not in others):
            row = _row(label.document) | _about(label)
            lines += json_line(row | {"others": rest} if rest else row)
    return bytes(lines)


def _row(document: Document) -> dict[str, Any]:
    names = ("id", "title", "text", "url", "labels", "weight", "fields")
    return {name: value for name in names if (value := getattr(document, name)) is not None}


def _about(label: Label) -> dict[str, Any]:
    return {"by": label.by, "time": label.time, "origin": label.origin, "file": label.file}
