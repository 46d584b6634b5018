"""Options of the classic methods: their limits, and how they are read from `--set key=value`."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_type_hints

from msgspec import Meta, ValidationError, convert, inspect

from fenlei.errors import TrainingError

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)

Count = Annotated[int, Meta(ge=1, le=10_000)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(gt=0, le=1)]


@dataclass(frozen=True)
class CheckedOptions:
    """Values may be given as people type them. `None` is spelled `auto`."""

    def __post_init__(self) -> None:
        for key, hint in get_type_hints(type(self), include_extras=True).items():
            given = getattr(self, key)
            try:
                object.__setattr__(self, key, convert(_value(given, hint), hint))
            except ValidationError:
                wanted = _described(inspect.type_info(hint))
                raise TrainingError(
                    f"The setting {key} can't be '{given}'. It takes {wanted}."
                ) from None


@dataclass(frozen=True)
class MethodOptions(CheckedOptions):
    @property
    def suited_norm(self) -> Literal["l1", "l2"]:
        """The norm that rows should have, unless the user chooses one."""
        return "l2"


def split_setting(text: str) -> tuple[str, str]:
    """The two sides of `key=value`."""
    key, equals, value = unicodedata.normalize("NFKC", text).partition("=")
    if not equals:
        raise TrainingError(f"The setting '{text}' has no value. Write it as key=value.")
    return key.strip(), value.strip()


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _value(given: object, hint: Any) -> object:
    """msgspec's own reading of strings is JSON's, which has no `.5` and no `yes`."""
    word = plain(str(given))
    if hint is bool:
        return _TRUTHS.get(word)
    if given is None or word == "auto":
        return None
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return given if isinstance(given, list | tuple) else word


def _described(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():
            return f"{_described(kind.types[0])}, or auto"
        case inspect.LiteralType():
            return f"one of: {', '.join(map(str, kind.values))}"
        case inspect.IntType() | inspect.FloatType():
            low = f"from {kind.ge:g}" if kind.gt is None else f"above {kind.gt:g}"
            return f"a {'whole ' * isinstance(kind, inspect.IntType)}number {low} up to {kind.le:g}"
    return "true or false" if isinstance(kind, inspect.BoolType) else "a list of words"
