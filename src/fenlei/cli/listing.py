"""Lists on stdout: lines for a person at a terminal, and otherwise JSON Lines."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from fenlei.cli.console import say, t, worded
from fenlei.display import LABEL_SEPARATOR, printable, shortened, width

if TYPE_CHECKING:
    from fenlei.project.results import Change, MovedAnswer, Stored
    from fenlei.records import Document, Span, Topic

_Item = TypeVar("_Item")
_MOVES_SHOWN = 5


def show(
    items: Iterable[_Item], lines: Callable[[_Item], Iterable[str]], as_json: bool | None
) -> None:
    for item in items:
        if as_json or (as_json is None and not sys.stdout.isatty()):
            print_json(item)
        else:
            print_lines(lines(item))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(worded(line)))


def print_json(item: object) -> None:
    from fenlei.json_io import json_line

    print(json_line(_plain(item)).decode(), end="")


def opening(document: "Document", length: int = 60) -> str:
    return printable(shortened(document.content, length))


def marked(text: str, offsets: "Iterable[Span]") -> str:
    pieces, done = [], 0
    for start, end in offsets:
        if start >= done:
            pieces += [text[done:start], f"«{text[start:end]}»"]
            done = end
    return "".join(pieces) + text[done:]


def named(labels: Iterable[str] | None) -> str:
    return LABEL_SEPARATOR.join(labels or ()) or t("common.no_category")


def cells(widths: Sequence[int], *texts: str) -> str:
    """A table's row: figures, each at the right of its width, and last a name."""
    figures = (" " * (most - width(text)) + text for most, text in zip(widths, texts, strict=False))
    return f"{''.join(figures)}  {texts[-1]}"


def headings(*names: str) -> list[str]:
    return [t(f"terms.column.{name}") for name in names]


def moved_lines(heading: str, moves: "Sequence[MovedAnswer]") -> Iterator[str]:
    for move in moves[:_MOVES_SHOWN]:
        change = f"{named(move.before)} → {named(move.after)}  {opening(move.document)}"
        yield "  " + t("common.at", place=heading, fault=change)
    if len(moves) > _MOVES_SHOWN:
        yield "  " + t("cli.more_of", heading=heading, count=len(moves) - _MOVES_SHOWN)


def topic_lines(heading: str, topic: "Topic") -> Iterator[str]:
    yield heading + t("cli.topic", keywords=topic.keywords, size=topic.size, share=topic.share)
    yield from (f"      {opening(sample)}" for sample in topic.samples)


def stored_lines(stored: "Stored") -> Iterator[str]:
    yield from stored.read
    for kind in ("examples", "machine_labels", "pool"):
        counts = vars(getattr(stored, kind))
        if any(counts.values()):
            shown = [t(f"reports.stored.{k}", n=n) for k, n in counts.items() if n or k == "new"]
            yield t(f"reports.stored.{kind}", counts=shown)


def _plain(value: Any) -> Any:
    from fenlei.records import Document

    if isinstance(value, Document):
        more = {name: getattr(value, name) for name in ("weight", "fields")}
        plain = {"id": value.id, "text": value.content, "labels": value.labels}
        return plain | {name: each for name, each in more.items() if each is not None}
    if is_dataclass(value):
        return {
            field.name: _plain(getattr(value, field.name)) for field in fields(value) if field.repr
        }
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def announce(change: "Change | None") -> None:
    say(t("cli.done", summary=change.summary) if change else t("cli.unchanged"))
