"""`fenlei rules`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from fenlei.cli.console import progress_bar, say, t, term
from fenlei.cli.listing import announce, marked, moved_lines, named, print_json, print_lines, show
from fenlei.cli.parameters import (
    AsJson,
    ProjectPath,
)
from fenlei.cli.reading import existing

if TYPE_CHECKING:
    from fenlei.project import Project
    from fenlei.project.results import RulePreview


def rules(
    project: ProjectPath,
    add: Annotated[list[str] | None, Option(metavar="RULE")] = None,
    remove: Annotated[list[str] | None, Option(metavar="LINE|RULE")] = None,
    preview: Annotated[list[str] | None, Option(metavar="RULE")] = None,
    suggest: Annotated[bool, Option("--suggest")] = False,
    extract: Annotated[bool, Option("--extract")] = False,
    as_json: AsJson = None,
) -> None:
    if bool(add or remove) + bool(preview) + suggest + extract > 1:
        raise BadParameter(t("cli.rules.one_job"))
    opened = existing(project)
    if add or remove:
        unwanted = [int(name) if name.strip().isdecimal() else name for name in remove or ()]
        announce(opened.edit_rules(add="\n".join(add or ()), remove=unwanted))
    elif preview:
        show(opened.preview("\n".join(preview)), _preview_lines, as_json)
    elif suggest:
        suggested = opened.suggest_keywords().items()
        rows = [{"category": name, "keywords": list(map(vars, found))} for name, found in suggested]
        show(rows, _suggestion_lines, as_json)
    elif extract:
        with progress_bar() as progress:
            extraction = opened.extract_rules(progress=progress)
        if as_json:
            print_json(asdict(extraction))
        else:
            print_lines(extraction.text.splitlines())
    else:
        _list(opened, bool(as_json))


def _list(project: "Project", as_json: bool) -> None:
    from fenlei.rules.parser import parse_rules

    parsed = parse_rules(project.rules)
    for rule in parsed:
        if as_json:
            print_json({"line": rule.line, "rule": rule.text})
        else:
            print_lines([f"{rule.line:>4}  {rule.text}"])
    if not parsed:
        say(t("cli.rules.none"))


def _preview_lines(preview: "RulePreview") -> Iterator[str]:
    yield preview.rule
    found = {"examples": preview.example_matches, "pool": preview.pool_matches}
    yield "  " + t("cli.rules.matches", searched=preview.searched, **found)
    for match in preview.samples:
        yield f"    {marked(match.excerpt, match.offsets)}" + (
            "" if match.labels is None else f"  [{named(match.labels)}]"
        )
    yield "  " + t("cli.rules.effects", fixes=len(preview.fixes), breaks=len(preview.breaks))
    for heading, moves in (("fixes", preview.fixes), ("breaks", preview.breaks)):
        yield from (f"  {line}" for line in moved_lines(term("effect", heading), moves))


def _suggestion_lines(row: dict[str, Any]) -> list[str]:
    keywords = [
        t("cli.rules.related", keyword=k["keyword"])
        if k["precision"] is None
        else f"{k['keyword']} ({k['matches']:,}, {k['precision']:.0%})"
        for k in row["keywords"]
    ]
    return [t("common.at", place=row["category"], fault=keywords or t("cli.rules.no_suggestion"))]
