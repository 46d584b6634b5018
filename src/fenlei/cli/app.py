"""The list of commands, and how a run ends."""

import io
import logging
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from fenlei.cli import (
    advice,
    ask,
    changes,
    classify,
    compare,
    evaluate,
    export,
    find,
    label,
    monitoring,
    report,
    rules,
    segment,
    serve,
    status,
    teach,
    team,
    train,
    tree,
)
from fenlei.cli.console import Saying, say, t
from fenlei.cli.help import Command, Worded, usage_errors, with_flags
from fenlei.cli.reading import command_line
from fenlei.errors import FenleiError, FenleiWarning
from fenlei.messages import Language, Message, message_of

_TASKS: dict[str, tuple[Callable[..., None], ...]] = {
    "start": (train.train, label.label, classify.classify, status.status, serve.serve),
    "improve": (
        find.find,
        teach.teach,
        teach.forget,
        rules.rules,
        advice.suspects,
        advice.discover,
        team.team,
    ),
    "ask": (ask.ask, ask.propose),
    "check": (
        report.report,
        evaluate.evaluate,
        compare.compare,
        monitoring.drift,
        monitoring.moved,
        monitoring.boilerplate,
    ),
    "categories": (tree.tree, changes.rename, changes.merge, tree.move, tree.split, tree.delete),
    "history": (changes.log, changes.undo, changes.redo),
    "exchange": (export.export, changes.dump, changes.restore),
    "tools": (segment.segment,),
}
_CLASSES = {"train": train.Train, "classify": classify.Classify}
_Language = Annotated[Language | None, typer.Option()]


class _Commands(Worded, TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        rest = super().parse_args(ctx, args)
        if not args:
            say(ctx.get_help())
            sys.exit(2)
        return rest

    def rows(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        def row(name: str) -> tuple[str, str]:
            return name.ljust(11), re.split(r"(?<=\.) |(?<=。)", t(f"help.{name}.about"))[0]

        tasks = {task: [row(each.__name__) for each in own] for task, own in _TASKS.items()}
        options = super().rows(ctx)
        return tasks | {"options": options["general"] + options["options"]}

    def invoke(self, ctx: Any) -> None:
        try:
            with usage_errors(ctx):
                super().invoke(ctx)
            sys.stdout.flush()
        except OSError as error:
            # Or Python tries to flush again as it exits, and complains.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # a reader such as `head` has had enough
                raise FenleiError(str(error)) from error


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _register(command: Callable[..., None]) -> None:
    """`Worded` has acted on `--language` by the time that the command runs."""
    flagged = with_flags(command, "", {"language": _Language}, lambda _, own: command(**own))
    app.command(cls=_CLASSES.get(command.__name__, Command))(flagged)


for _commands in _TASKS.values():
    for _command in _commands:
        _register(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fenlei {version('fenlei')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version)] = False,
    language: _Language = None,
) -> None:
    pass


def main() -> None:
    """Exit 0 when done, 1 on failure, 2 on wrong usage and 130 on Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    # Ending by an exception lets drafts and transactions clean up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    log = logging.getLogger("fenlei")
    log.handlers = [Saying()]
    log.setLevel(logging.INFO)
    with warnings.catch_warnings():
        warnings.simplefilter("default", FenleiWarning)
        # Workers, and each batch of documents, may give the same warning again.
        show_once = cache(lambda message: say(t("cli.warning", message=message)))
        warnings.showwarning = lambda warning, *_, **__: show_once(message_of(warning))
        try:
            app(command_line(), prog_name="fenlei", windows_expand_args=False)
        except (FenleiError, MemoryError) as error:
            cause = error if isinstance(error, FenleiError) else Message("common.no_memory")
            say(t("cli.error", message=cause))
            sys.exit(1)
