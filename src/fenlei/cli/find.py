"""`fenlei find`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Option

from fenlei.cli import console
from fenlei.cli.console import progress_bar, say, t
from fenlei.cli.listing import announce, marked, named, print_lines
from fenlei.cli.parameters import By, Count, Overwrite, Probability, ProjectPath
from fenlei.cli.reading import existing
from fenlei.messages import some

if TYPE_CHECKING:
    from fenlei.project.search.finding import Match

_Name = Annotated[str | None, Option(metavar="NAME")]
_SHOWN = 80


def find(
    project: ProjectPath,
    match: Annotated[str, Option(metavar="CONDITION", show_default=False)] = "",
    like: Annotated[str, Option(metavar="TEXT", show_default=False)] = "",
    category: _Name = None,
    status: Annotated[Literal["filed", "review", "none"] | None, Option()] = None,
    min_confidence: Probability = None,
    max_confidence: Probability = None,
    label: _Name = None,
    author: _Name = None,
    among: Annotated[Literal["pool", "examples", "audit", "machine"] | None, Option()] = None,
    top: Count = None,
    format: Annotated[Literal["jsonl", "csv", "xlsx", "parquet", "table"] | None, Option()] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE")] = None,
    overwrite: Overwrite = False,
    label_as: Annotated[list[str] | None, Option(metavar="NAME")] = None,
    by: By = None,
) -> None:
    if label_as and (output or format):
        raise BadParameter(t("cli.find.one_job"))
    opened = existing(project)
    with progress_bar() as progress:
        progress(t("cli.stage.searching"), 0, None)
        found = opened.find(
            match,
            like=like,
            category=category,
            status=status,
            confidence=(min_confidence or 0, 1 if max_confidence is None else max_confidence),
            label=label,
            by=author,
            among=among,
        )
    counts = [
        f"{name or named(())} {n:,}" for name, n in (found.categories or found.labels).items()
    ]
    shown = found.first(top) if top else found
    if label_as:
        announce(opened.label_found(shown, filter(None, label_as), by=by).change)
        return
    if not output and (format == "table" or (format is None and sys.stdout.isatty())):
        print_lines(line for each in shown for line in _lines(each))
    else:
        shown.write(output, format=format, language=console.language, overwrite=overwrite)
    by_category = t("cli.find.by_category", counts=some(counts)) if counts else ""
    say(t("cli.find.count", count=len(found)), by_category)
    if output:
        say(t("cli.wrote", path=output))


def _lines(match: "Match") -> Iterator[str]:
    labels, decision = match.document.labels, match.decision
    guess = f"{named(decision.labels)} {decision.confidence:.2f}" if decision else ""
    answer = guess if labels is None else f"[{named(labels)}]"
    yield "  ".join(filter(None, [marked(*match.excerpt(_SHOWN)), answer]))
