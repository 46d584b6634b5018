"""The flags and steps shared by every command that reads documents."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fenlei.cli.console import counted
from fenlei.errors import StorageError, warn
from fenlei.messages import plural
from fenlei.progress import Progress

if TYPE_CHECKING:
    from fenlei.project import Project
    from fenlei.readers import ReadOptions
    from fenlei.records import Document

ProjectPath = Annotated[Path, typer.Argument(metavar="PROJECT", help="A NAME.fenlei file.")]
ModelPath = Annotated[
    Path, typer.Argument(metavar="PROJECT|MODEL", help="A project or an exported model.")
]
By = Annotated[
    str | None, typer.Option(metavar="NAME", help="The labels' author; by default the login name.")
]


def existing(path: Path) -> "Project":
    """Only `train` makes a project, so that a mistyped name loses no work."""
    from fenlei.project import Project

    if not path.exists():
        raise StorageError(f"{path} was not found. `fenlei train` makes a project.")
    return Project(path)


def _flag(name: str, metavar: str, description: str, kind: Any = str) -> Any:
    return Annotated[kind | None, typer.Option(name, metavar=metavar, help=description)]


_FLAGS = {
    "encoding": _flag("--encoding", "NAME", "The files' encoding, if it is detected wrongly."),
    "input_format": _flag("--input-format", "NAME", "Such as csv, jsonl, html or lines."),
    "text_columns": _flag("--text-column", "NAME", "A column of text; repeat to join.", list[str]),
    "label_column": _flag("--label-column", "NAME", "The column of labels."),
    "id_column": _flag("--id-column", "NAME", "The column of ids."),
    "label_separator": _flag("--label-separator", "TEXT", "What parts several labels in a cell."),
    "sheet": _flag("--sheet", "NAME", "The workbook's sheet."),
}


def reads_documents(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the readers' flags in place of its `reading: ReadOptions` parameter."""

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        from fenlei.readers import ReadOptions

        flags = {name: arguments.pop(name) for name in _FLAGS}
        reading = ReadOptions(**{name: value for name, value in flags.items() if value is not None})
        command(**arguments, reading=reading)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _FLAGS.items()
    ]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags


def examples_in(
    sources: Sequence[str], reading: "ReadOptions", progress: Progress
) -> list["Document"]:
    """The labelled documents of all the sources; a bad row stops the command."""
    from fenlei.readers import labelled, read_examples

    return [
        example
        for source in sources
        for example in labelled(
            counted(read_examples(source, reading), f"Reading {source}", progress), source
        )
    ]


def pool_in(
    sources: Sequence[str], reading: "ReadOptions", progress: Progress
) -> Iterator["Document"]:
    from fenlei.readers import read_pool

    for source in sources:
        errors = []
        for document in counted(read_pool(source, reading), f"Reading {source}", progress):
            if document.error is None:
                yield document
            else:
                errors.append(document.error)
        if errors:
            warn(f"{plural(len(errors), 'unreadable document')} left out of the pool. {errors[0]}")
