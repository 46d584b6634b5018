"""`fenlei compare`."""

import json
import re
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from fenlei.cli.console import progress_bar, say
from fenlei.cli.reading import ProjectPath, existing
from fenlei.messages import plural

if TYPE_CHECKING:
    from fenlei.classic.comparing import Comparison


def compare(
    project: ProjectPath,
    methods: Annotated[
        list[str] | None,
        Option("--method", metavar="NAME", help="Only these; repeatable, or parted by commas."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Cross-validate the methods on the project's examples. The project is not changed."""
    names = [name for given in methods or () for name in re.findall(r"[^,，、\s]+", given)]
    with progress_bar() as progress:
        comparison = existing(project).compare(names, progress)
    if as_json:
        print(json.dumps(asdict(comparison), ensure_ascii=False))
    else:
        _print_table(comparison)
    for result in comparison.results:
        if result.error is not None:
            say(f"{result.method} could not be trained. {result.error}")


def _print_table(comparison: "Comparison") -> None:
    from rich import box
    from rich.table import Table

    from fenlei.writers.console import PlainConsole

    table = Table("method", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("micro F1", "macro F1", "training, s", "documents/s", "size, MB"):
        table.add_column(heading, justify="right", no_wrap=True)
    for each in comparison.results:
        if each.error is None:
            table.add_row(
                each.method,
                f"{each.micro_f1:.1%}",
                f"{each.macro_f1:.1%}",
                f"{each.training_seconds:,.2f}",
                f"{each.documents_per_second:,.0f}",
                f"{each.size / 1e6:,.2f}",
            )
    console = PlainConsole(sys.stdout)
    console.print(table)
    console.print(
        f"\nTested on {plural(comparison.tested, 'held-out example')}, in "
        f"{plural(comparison.folds, 'fold')}. Times are CPU time."
    )
