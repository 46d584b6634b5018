"""`fenlei label`: a keyboard loop over documents whose answers teach and measure."""

import secrets
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from fenlei.cli.console import progress_bar, say, t
from fenlei.cli.listing import named, opening
from fenlei.cli.parameters import (
    By,
    Count,
    ProjectPath,
)
from fenlei.cli.reading import existing
from fenlei.cli.team import answers_line
from fenlei.cli.train import report
from fenlei.display import printable
from fenlei.errors import FenleiError

if TYPE_CHECKING:
    from fenlei.project import Project
    from fenlei.project.results import ReviewItem, Taught

Only = Literal["audit", "teach"] | None
_NUMBERED = 9
_SHOWN = 600  # characters


def label(
    project: ProjectPath,
    audit: Annotated[bool | None, Option("--audit/--no-audit")] = None,
    count: Count = None,
    settle: Annotated[bool, Option("--settle")] = False,
    category: Annotated[str | None, Option(metavar="NAME")] = None,
    like: Annotated[str | None, Option(metavar="TEXT")] = None,
    by: By = None,
) -> None:
    from fenlei.project.store.authors import acting_as

    if (like and category is None) or (category is not None and (settle or audit)):
        raise typer.BadParameter(t("cli.label.seek_alone"))
    only: Only = None if audit is None else "audit" if audit else "teach"
    opened = existing(project)
    loop = _Loop(opened, only, settle) if category is None else _Seeking(opened, category, like)
    with acting_as(by):
        try:
            loop.run(count)
        except (EOFError, KeyboardInterrupt):
            say("")
        finally:
            loop.project.release(client=loop.client)
    say(t("cli.label.stored", count=loop.labelled))
    if loop.changes:
        say(t("cli.label.train", project=project))


class _Loop:
    """Each answer is stored as it is given."""

    def __init__(self, project: "Project", only: Only, settling: bool) -> None:
        self.project, self.only, self.settling = project, only, settling
        self.client = secrets.token_hex(4)
        self.skipped: list[str] = []
        self.again: ReviewItem | None = None  # whose answer was just taken back
        self.disagreement = ""
        self.changes: list[int] = []  # since the last training
        self.labelled = 0
        state = project.status()
        self.categories = [category.name for category in state.categories]
        self.multi_label = bool(state.settings["multi_label"])

    def run(self, count: int | None) -> None:
        with progress_bar() as progress:  # only the first choice takes time
            progress(t("cli.stage.choosing"), 0, None)
            self.again = self._next()
        while self.labelled != count:
            item, self.again = self.again or self._next(), None
            if item is None:
                say(self._ending())
                return
            try:
                if not self._ask(item):
                    return
            except FenleiError as error:
                say(t("cli.error", message=error))

    def _ending(self) -> str:
        from fenlei.project.review.queue import held_by_others

        if self.settling:
            return t("cli.label.all_settled")
        held = held_by_others(self.project.path, self.client)
        return t("cli.label.held", count=held) if held else t("cli.label.all_labelled")

    def _next(self) -> "ReviewItem | None":
        from fenlei.project.results import ReviewItem

        if not self.settling:
            return self.project.next_review(skip=self.skipped, only=self.only, client=self.client)
        for disagreement in self.project.team().disagreements:
            if disagreement.key not in self.skipped:
                self.disagreement = answers_line(disagreement)
                return ReviewItem(disagreement.key, disagreement.document, audit=False)
        return None

    def _ask(self, item: "ReviewItem") -> bool:
        """Act on one answer; false for quit."""
        choices, chosen = (
            self._choices(item),
            list(item.suggestion.labels if item.suggestion else item.document.labels or ()),
        )
        self._show(item, choices)
        while True:
            key = _read_key()
            if key in ("q", "s", "u", "t"):
                return self._command(key, item)
            if key == "n" or (key == "" and (chosen or item.suggestion)):
                self._store(item, [] if key == "n" else chosen)
                return True
            name = self._category(key, choices)
            if name and not self.multi_label:
                self._store(item, [name])
                return True
            if name:
                chosen = [c for c in chosen if c != name] if name in chosen else [*chosen, name]
                say("  " + t("cli.label.chosen", labels=named(chosen)))

    def _command(self, key: str, item: "ReviewItem") -> bool:
        if key == "s":
            self.skipped.append(item.key)
        elif key == "t":
            with progress_bar() as progress:
                summary = self.project.train(progress=progress)
            if summary.categories:
                report(self.project.path, summary, self.project)
            self.changes.clear()
        elif key == "u":
            if not self.labelled or (self.settling and not self.changes):
                raise FenleiError(t("cli.label.no_undo"))
            self._undo()
            say("  " + t("cli.label.undid"))
            del self.changes[-1:]
            self.labelled -= 1
        return key != "q"

    def _undo(self) -> None:
        if self.settling:
            self.project.undo(change=self.changes[-1])
        else:
            self.again = self.project.retract(client=self.client)

    def _category(self, key: str, choices: list[str]) -> str | None:
        if key.isdecimal() and 1 <= int(key) <= len(choices):
            return choices[int(key) - 1]
        if key == "c":
            print("  " + t("cli.label.category"), end="", file=sys.stderr, flush=True)
            typed = input().strip()
            alike = [name for name in self.categories if name.casefold() == typed.casefold()]
            return alike[0] if len(alike) == 1 else typed
        hint = t("cli.label.press") if choices else t("cli.label.no_category")
        say(f"  {hint}   " + t("cli.label.keys"))
        return None

    def _answer(self, item: "ReviewItem", labels: list[str]) -> "Taught":
        if self.settling:
            return self.project.settle(item.key, labels)
        return self.project.answer(item.key, labels, audit=item.audit, client=self.client)

    def _store(self, item: "ReviewItem", labels: list[str]) -> None:
        change = self._answer(item, labels).change
        self.categories += [name for name in labels if name not in self.categories]
        if change:
            self.changes.append(change.number)
            self.labelled += 1
        say(f"  → {named(labels)}")

    def _choices(self, item: "ReviewItem") -> list[str]:
        """Numbers keep their meaning if all categories fit; otherwise the likeliest come first."""
        if len(self.categories) <= _NUMBERED or not (item.suggestion or item.recheck):
            return self.categories[:_NUMBERED]
        likely = list(item.suggestion.scores) if item.suggestion else [item.recheck or ""]
        return list(dict.fromkeys([*likely, *self.categories]))[:_NUMBERED]

    def _show(self, item: "ReviewItem", choices: list[str]) -> None:
        heading = t("cli.label.drawn") if item.probability else t("cli.label.picked")
        heading = t("cli.label.audit") if item.audit else heading
        if item.recheck:
            before = named(item.document.labels) if item.document.labels else t("history.none")
            heading = t("cli.label.recheck", before=before, category=item.recheck)
        heading = self.disagreement or (t("cli.label.second") if item.second else heading)
        say(f"\n[{self.labelled + 1}] {heading}")
        say(f"  {opening(item.document, sys.maxsize if self.settling else _SHOWN)}")
        if machine := item.machine:
            said = t("reports.disputed", by=machine.by, name=named(machine.document.labels))
            say(f"  {printable(said)}")
        if guess := item.suggestion:
            labels = printable(named(guess.labels))
            say("  " + t("cli.label.suggestion", labels=labels, confidence=guess.confidence))
        if item.hidden:
            say("  " + t("cli.label.hidden"))
        self._show_choices(choices)

    def _show_choices(self, choices: list[str]) -> None:
        say("  " + "   ".join(f"{n} {printable(name)}" for n, name in enumerate(choices, 1)))
        if more := [printable(name) for name in self.categories if name not in choices]:
            say("  " + t("cli.label.others", names=more[:30] + ["…"] * (len(more) > 30)))
        say("  " + t("cli.label.keys"))


class _Seeking(_Loop):
    """The likeliest document of one category, again after each answer. A skip says it is not."""

    def __init__(self, project: "Project", category: str, like: str | None) -> None:
        super().__init__(project, None, settling=False)
        self.sought, self.like = category.strip(), like or ""
        self.given: list[tuple[int, bool]] = []  # each change, and whether it found one

    def _next(self) -> "ReviewItem | None":
        from fenlei.project.results import ReviewItem

        for match in self.project.seek(self.sought, like=self.like, passed=self.skipped, count=1):
            return ReviewItem(match.key, replace(match.document, labels=(self.sought,)), False)
        return None

    def _answer(self, item: "ReviewItem", labels: list[str]) -> "Taught":
        taught = self.project.label_found([item.key], labels)
        if taught.change:
            self.given.append((taught.change.number, self.sought in labels))
        return taught

    def _undo(self) -> None:
        from fenlei.project.search.labelling import take_back
        from fenlei.project.store.database import transaction

        with transaction(self.project.path, write=True) as project:
            take_back(project, self.given[-1][0])
        self.given.pop()

    def _show(self, item: "ReviewItem", choices: list[str]) -> None:
        name, count = printable(self.sought), sum(found for _, found in self.given)
        say(f"\n[{self.labelled + 1}] " + t("cli.label.seeking", category=name, count=count))
        say(f"  {opening(item.document, _SHOWN)}")
        say("  " + t("cli.label.is_it", category=name))
        self._show_choices(choices)


def _read_key() -> str:
    """One key at a terminal, where Enter is empty; a line from a pipe."""
    if not sys.stdin.isatty():
        return input().strip().lower()
    key = typer.getchar()
    return "" if key in ("\r", "\n") else key.lower()
