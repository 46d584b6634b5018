"""All wording, in English and Chinese. The code `readers.damaged` is `damaged` in `readers.toml`.

An entry has the wordings `en` and `zh`. Where those name a flag or a command, `CODE.workbench`
words it for the workbench, and names a control.

A wording is a format string, and `server/static/js/wording.js` reads it alike:

    {n:rule/rules}      a number with its noun
    {n:helps|help}      only the word that agrees with the number
    {items}             a list, with commas; `{items:lines}` joins by `common.between.lines`

A value may be another message.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from numbers import Number
from pathlib import Path
from string import Formatter
from typing import Any, Literal, Self

Language = Literal["en", "zh"]
Entry = Mapping[str, str]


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
        return {each: _Wording(each, workbench=True).worded(self) for each in ("en", "zh")}


def translated(text: str, language: str) -> str:
    """A message as the command line gives it. Any other text stays as it is."""
    return _Wording(language).worded(text)


def wording(code: str, language: str, /, **values: object) -> str:
    return translated(Message(code, **values), language)


def message_of(problem: BaseException | str) -> str:
    """As `str`, but an error or a warning that was made of a `Message` gives it back."""
    given = problem.args[0] if isinstance(problem, BaseException) and problem.args else problem
    return given if isinstance(given, Message) else str(problem)


def without_place(message: str) -> Any:
    """The fault alone, of a message that first says where it is."""
    return message.values.get("fault", message) if isinstance(message, Message) else message


def some(items: Sequence[str], most: int = 10) -> Message:
    """The first items, and how many more there are."""
    if len(items) > most:
        return Message("common.and_more", items=items[:most], more=len(items) - most)
    return Message("common.list", items=items)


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
def catalogue(name: str) -> Mapping[str, Entry]:
    """A file's entries, by their dotted keys."""
    import tomllib

    files = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
    return dict(_entries(tomllib.loads(files[name].read_text("utf-8"))))


def _entries(table: Mapping[str, Any], *path: str) -> Iterator[tuple[str, Entry]]:
    if entry := {key: each for key, each in table.items() if isinstance(each, str)}:
        yield ".".join(path), entry
    for key, each in table.items():
        if key not in entry:
            yield from _entries(each, *path, key)


def _held(value: object) -> object:
    """A path or an error becomes its text, so that any message pickles."""
    if isinstance(value, list | tuple):
        return list(map(_held, value))
    if isinstance(value, BaseException):
        return message_of(value)
    return value if isinstance(value, str | Number) else str(value)


class _Wording(Formatter):
    def __init__(self, language: str, workbench: bool = False) -> None:
        self._language, self._workbench = language, workbench

    def of(self, code: str, values: Mapping[str, Any]) -> str:
        name, _, key = code.partition(".")
        entries = catalogue(name)
        entry = (self._workbench and entries.get(f"{key}.workbench")) or entries[key]
        text = entry[self._language]
        if self._workbench and type(values.get("cause")) is str:  # a library's words, in English
            text = text.replace("（{cause}）", "").replace("：{cause}。", "。")
        return self.vformat(text, (), values)

    def worded(self, text: str) -> str:
        if not isinstance(text, Message) or (self._language == "en" and not self._workbench):
            return str(text)
        try:
            return self.of(text.code, text.values)
        except (LookupError, ValueError):  # another release stored it in a project's log
            return str(text)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return self.worded(value)
        if isinstance(value, list):
            between = self.of(f"common.between.{format_spec or 'items'}", {})
            return between.join(self.format_field(item, "") for item in value)
        if "/" in format_spec:
            return f"{value:,} {format_spec.split('/')[value != 1]}"
        if "|" in format_spec:
            return format_spec.split("|")[int(value != 1)]
        return format(value, format_spec)
