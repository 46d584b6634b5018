"""Messages as codes with values. The code `readers.damaged` is `[damaged]` in `readers.toml`.

An entry has up to three wordings:

    en          for Python, the command line and /v1
    workbench   for the English workbench, where `en` names a flag or a command: name a control
    zh          for the Chinese workbench

A wording is a format string. `{n:rule/rules}` is a number with its noun. A value may be another
message, or a list, which takes commas or, as `{items:lines}`, a line for each item.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Number
from pathlib import Path
from string import Formatter
from typing import Any, Self


class Message(str):
    """An English sentence that keeps its code and values, so that it can be worded again."""

    code: str
    values: dict[str, Any]

    def __new__(cls, code: str, /, **values: object) -> Self:
        held = {name: _held(value) for name, value in values.items()}
        return cls._made(_Wording("en").of(code, held), code, held)

    @classmethod
    def _made(cls, text: str, code: str, values: dict[str, Any]) -> Self:
        message = str.__new__(cls, text)
        message.code, message.values = code, values
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return self._made, (str(self), self.code, self.values)

    def at(self, place: str) -> "Message":
        """This fault, after the file or the row that has it."""
        return Message("common.at", place=place, fault=self)

    def wordings(self) -> dict[str, str]:
        """What the workbench shows, by language."""
        return {"en": _Wording("workbench").worded(self), "zh": _Wording("zh").worded(self)}


def message_of(problem: Exception) -> str:
    """As `str`, but an error or a warning that was made of a `Message` gives it back."""
    given = problem.args[0] if problem.args else None
    return given if isinstance(given, Message) else str(problem)


def without_place(message: str) -> Any:
    """The fault alone, of a message that first says where it is."""
    return message.values.get("fault", message) if isinstance(message, Message) else message


def some(items: Sequence[str], most: int) -> Message:
    """The first items, and how many more there are."""
    if len(items) > most:
        return Message("common.and_more", items=items[:most], more=len(items) - most)
    return Message("common.list", items=items)


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def to_record(value: Any) -> Any:
    """A message as a JSON value."""
    if isinstance(value, Message):
        values = {name: to_record(each) for name, each in value.values.items()}
        return {"text": str(value), "code": value.code, "values": values}
    return list(map(to_record, value)) if isinstance(value, list) else value


def from_record(value: Any) -> Any:
    if isinstance(value, dict):
        values = {name: from_record(each) for name, each in value["values"].items()}
        return Message._made(value["text"], value["code"], values)
    return list(map(from_record, value)) if isinstance(value, list) else value


@cache
def catalogue(name: str) -> Mapping[str, Mapping[str, str]]:
    import tomllib

    files = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
    return tomllib.loads(files[name].read_text("utf-8"))


def _held(value: object) -> object:
    """A path or an error becomes its text, so that any message pickles."""
    if isinstance(value, list | tuple):
        return list(map(_held, value))
    return value if isinstance(value, str | Number) else str(value)


class _Wording(Formatter):
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def of(self, code: str, values: Mapping[str, Any]) -> str:
        name, _, key = code.partition(".")
        entry = catalogue(name)[key]
        return self.vformat(entry.get(self._kind, entry["en"]), (), values)

    def worded(self, message: Message) -> str:
        try:
            return self.of(message.code, message.values)
        except (LookupError, ValueError):  # another release stored it in a project's log
            return str(message)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message) and self._kind != "en":
            return self.worded(value)
        if isinstance(value, list):
            separator = "\n" if format_spec == "lines" else self.of("common.separator", {})
            return separator.join(self.format_field(item, "") for item in value)
        if "/" in format_spec:
            return plural(value, *format_spec.split("/"))
        return format(value, format_spec)
