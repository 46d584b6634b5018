"""Rules as trees."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self


class ColumnTest(str):
    """`column = value`. In logic it is one more keyword, with a line break that no other has."""

    __slots__ = ()

    @classmethod
    def of(cls, column: str, value: str) -> Self:
        return cls(f"{column}\n{value}")

    @property
    def column(self) -> str:
        return self.partition("\n")[0]

    @property
    def value(self) -> str:
        return self.partition("\n")[2]


@dataclass(frozen=True, slots=True)
class Keyword:
    """Literal text, as typed, or a `ColumnTest`."""

    text: str


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Condition"


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple["Condition", ...]


Condition = Keyword | Not | And | Or


@dataclass(frozen=True, slots=True)
class Target:
    """A category that a rule points to or, if `negated`, away from."""

    category: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Rule:
    """One line of a rules text. `forced` is `=>`; `text` is the line without its comment."""

    condition: Condition
    targets: tuple[Target, ...]
    forced: bool
    line: int
    text: str


def holds(condition: Condition, present: Callable[[str], bool]) -> bool:
    """Whether the condition is met, given which keywords are present."""
    match condition:
        case Keyword(text):
            return present(text)
        case Not(operand):
            return not holds(operand, present)
        case And(operands):
            return all(holds(operand, present) for operand in operands)
        case Or(operands):
            return any(holds(operand, present) for operand in operands)


def literals(condition: Condition, wanted: bool = True) -> Iterator[tuple[str, bool]]:
    """Each keyword, and whether its presence (rather than its absence) helps the condition."""
    match condition:
        case Keyword(text):
            yield text, wanted
        case Not(operand):
            yield from literals(operand, not wanted)
        case And(operands) | Or(operands):
            for operand in operands:
                yield from literals(operand, wanted)


def helping_keywords(rules: Iterable[Rule]) -> list[str]:
    """Those whose presence helps a rule to fire, in the order met."""
    found = (word for rule in rules for word, helps in literals(rule.condition) if helps)
    return [word for word in dict.fromkeys(found) if not isinstance(word, ColumnTest)]


def column_tests(rules: Iterable[Rule]) -> list[ColumnTest]:
    found = (word for rule in rules for word, _ in literals(rule.condition))
    return [word for word in dict.fromkeys(found) if isinstance(word, ColumnTest)]


def keywords_by_category(rules: Iterable[Rule]) -> dict[str, list[str]]:
    """The keywords that speak for each category that a rule points to, in the order met."""
    pointing: dict[str, list[Rule]] = {}
    for rule in rules:
        for target in rule.targets:
            if not target.negated:
                pointing.setdefault(target.category, []).append(rule)
    return {category: helping_keywords(own) for category, own in pointing.items()}
