"""A method's settings: their limits, and how they are read from `--set key=value`."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

from fenlei.errors import TrainingError

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


@dataclass(frozen=True)
class Limits:
    """The numbers that a setting takes."""

    low: float = -math.inf
    high: float = math.inf
    low_allowed: bool = True

    def __contains__(self, number: float) -> bool:
        past_low = number >= self.low if self.low_allowed else number > self.low
        return past_low and number <= self.high

    def __str__(self) -> str:
        low = f"{'from' if self.low_allowed else 'above'} {self.low:g}"
        return f"{low} up to {self.high:g}"


_POSITIVE = Limits(0, 1e9, low_allowed=False)
Count = Annotated[int, Limits(1, 10_000)]
AutoCount = Annotated[int | None, Limits(1, 10_000)]
Positive = Annotated[float, _POSITIVE]
AutoPositive = Annotated[float | None, _POSITIVE]
Fraction = Annotated[float, Limits(0, 1)]
Rate = Annotated[float, Limits(0, 1, low_allowed=False)]


@dataclass(frozen=True)
class Settings:
    """Fields are `bool`, a `Literal`, or a number with `Limits`; `None` is spelled `auto`."""

    @property
    def suited_norm(self) -> Literal["l1", "l2"]:
        """The norm that rows should have, unless the user chooses one."""
        return "l2"

    def __post_init__(self) -> None:
        for key, hint in get_type_hints(type(self), include_extras=True).items():
            object.__setattr__(self, key, _checked(key, getattr(self, key), hint))

    @classmethod
    def parse(cls, given: Mapping[str, Any] | Iterable[str] = ()) -> Self:
        """Settings from `key=value` strings, or from a mapping to strings or to plain values."""
        pairs = given.items() if isinstance(given, Mapping) else map(split_setting, given)
        keys = {field.name.lower(): field.name for field in fields(cls)}
        chosen = {}
        for key, value in pairs:
            name = keys.get(_folded(key).replace("-", "_"))
            if name is None:
                raise TrainingError(
                    f"This method has no setting '{key}'. It has: {', '.join(keys.values())}."
                )
            chosen[name] = value
        return cls(**chosen)


def split_setting(text: str) -> tuple[str, str]:
    """The two sides of `key=value`."""
    key, equals, value = unicodedata.normalize("NFKC", text).partition("=")
    if not equals:
        raise TrainingError(f"The setting '{text}' has no value. Write it as key=value.")
    return key.strip(), value.strip()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _checked(key: str, given: Any, hint: Any) -> Any:
    word = _folded(str(given))
    if hint is bool:
        if word in _TRUTHS:
            return _TRUTHS[word]
        wanted = "true or false"
    elif get_origin(hint) is Literal:
        if word in get_args(hint):
            return word
        wanted = f"one of: {', '.join(get_args(hint))}"
    else:
        declared, limits = get_args(hint)
        kind, *automatic = get_args(declared) or (declared,)
        if automatic and (given is None or word == "auto"):
            return None
        if isinstance(given, str | (Integral if kind is int else Real)):
            with suppress(ValueError):
                if kind(word) in limits:
                    return kind(word)
        wanted = f"a {'whole ' * (kind is int)}number {limits}{', or auto' * bool(automatic)}"
    raise TrainingError(f"The setting {key} can't be '{given}'. It takes {wanted}.")
