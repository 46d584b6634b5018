"""Rules text to trees. The grammar is published in docs/reference/rules.md."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from fenlei.errors import RuleError
from fenlei.messages import Message
from fenlei.rules.syntax import And, ColumnTest, Condition, Keyword, Not, Or, Rule, Target, holds

MAX_NESTING = 50
LINE_BREAK = re.compile(r"\r\n?|\n")

_OPERATORS = ("and", "or", "not", "if", "then")
# Byte-order marks and zero-width spaces come with pasted text, and nobody can see them.
_SPACE = r"\s\ufeff\u200b"
# Chinese, Japanese and Korean are typed without spaces, so their letters end an operator.
_CJK = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
# A Chinese keyboard gives 》 for >.
_HINT = r"[-－–—]{1,3}[>＞》]|[→⟶]"
_FORCE = r"[=＝]{1,3}[>＞》]|[⇒⟹]"
_WORD_END = rf"""[{_SPACE}()（）,，、"＂“”「『]|{_HINT}|{_FORCE}|\Z"""
_EQUALS = re.compile(r"(?P<not>[!！][=＝]|≠)|[=＝]{1,2}")
_ENDING_EQUALS = re.compile(rf"(?<=.)(?:{_EQUALS.pattern})\Z")
_CLOSING_QUOTES = {
    '"': '"', "＂": "＂", "“": "”“", "”": "”“", "'": "'", "‘": "’", "「": "」", "『": "』",
}  # fmt: skip


def _any_spelling(word: str) -> str:
    """A pattern for `word` in either case, plain or full-width."""
    cases = (letter + letter.upper() for letter in word)
    return "".join(f"[{both}{''.join(chr(ord(c) + 0xFEE0) for c in both)}]" for both in cases)


_OPERATOR = rf"(?:{'|'.join(map(_any_spelling, _OPERATORS))})(?=[{_CJK}]|{_WORD_END})"
_SEARCH_TOKEN = re.compile(
    rf"(?P<space>[{_SPACE}]+)|(?P<hint>{_HINT})|(?P<force>{_FORCE})"
    r"|(?P<open>[(（])|(?P<close>[)）])|(?P<comma>[,，、])"
    rf"|(?P<quote>[{''.join(_CLOSING_QUOTES)}])|(?P<operator>{_OPERATOR})"
    rf"|(?P<word>.+?(?={_WORD_END}|(?<=[{_CJK}]){_OPERATOR}))"
)
_TOKEN = re.compile(rf"(?P<comment>(?<![^{_SPACE}])[#＃])|{_SEARCH_TOKEN.pattern}")
_IN_A_SEARCH = {"comma": "or", "if": "word", "then": "word"}
_SIGNS = {"或": "or", "或者": "or", "|": "or", "且": "and", "并且": "and", "&": "and", "非": "not"}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse_rules(text: str) -> list[Rule]:
    """The rules in `text`, one a line. The first faulty line raises `RuleError`."""
    lines = enumerate(LINE_BREAK.split(text.removeprefix("\ufeff")), start=1)
    return [rule for number, line in lines if (rule := _LineParser(line, number).rule())]


def parse_search(text: str) -> Condition | None:
    """A condition alone, or None for a blank. Words side by side must all be there."""
    return _SearchParser(" ".join(text.splitlines()), 1).condition()


def is_bare_word(text: str) -> bool:
    """Whether `text` reads as one keyword or category name without quotes."""
    token = _TOKEN.match(text)
    return token is not None and token.lastgroup == "word" and token.end() == len(text)


class _LineParser:
    """Recursive descent over one line."""

    def __init__(self, line: str, number: int) -> None:
        self.line = line
        self.number = number
        self.tokens = self._scan()
        self.token = next(self.tokens)
        self.previous = self.token

    def rule(self) -> Rule | None:
        first = self.token
        if first.kind == "end":
            return None
        worded = self._accept("if")
        condition = self._disjunction(0)
        forced = self.token.kind == "force"
        if not any(map(self._accept, ("then",) if worded else ("hint", "force"))):
            self._fail_after_condition(worded)
        targets = self._targets()
        if holds(condition, lambda keyword: False):
            self._fail(
                Message("rules.always_true"),
                first.start,
            )
        text = self.line[first.start : self.token.start].rstrip()
        return Rule(condition, targets, forced, self.number, text)

    def _disjunction(self, depth: int) -> Condition:
        operands = [self._conjunction(depth)]
        while self._accept("or"):
            operands.append(self._conjunction(depth))
        return Or(tuple(operands)) if len(operands) > 1 else operands[0]

    def _conjunction(self, depth: int) -> Condition:
        operands = [self._operand(depth)]
        while self._accept("and"):
            operands.append(self._operand(depth))
        return And(tuple(operands)) if len(operands) > 1 else operands[0]

    def _operand(self, depth: int) -> Condition:
        first = self.token
        if first.kind in ("not", "open") and depth == MAX_NESTING:
            self._fail(Message("rules.too_deep", limit=MAX_NESTING))
        if self._accept("not"):
            return Not(self._operand(depth + 1))
        if not self._accept("open"):
            return self._keyword_or_test()
        condition = self._disjunction(depth + 1)
        if not self._accept("close"):
            self._refuse_unjoined_keyword()
            self._fail(Message("rules.open_bracket"), first.start)
        return condition

    def _keyword_or_test(self) -> Condition:
        """An equals sign makes a test only between two words, which is otherwise a fault."""
        first = self.token
        name = self._name("rules.keyword")
        if self.token.kind not in ("word", "open"):
            return Keyword(name)
        value = None
        if self._is_bare(self.token) and (sign := _EQUALS.match(self.token.text)):
            value = self.token.text[sign.end() :]
            self._accept("word")
        elif self._is_bare(first) and (sign := _ENDING_EQUALS.search(name)):
            name = name[: sign.start()]
        else:
            return Keyword(name)
        tests = [
            Keyword(ColumnTest.of(name, each)) for each in ([value] if value else self._values())
        ]
        test = Or(tuple(tests)) if len(tests) > 1 else tests[0]
        return Not(test) if sign["not"] else test

    def _values(self) -> list[str]:
        bracket = self.token
        if not self._accept("open"):
            return [self._name("columns.value")]
        values = [self._name("columns.value")]
        while self._accept("or") or self._accept("comma"):
            values.append(self._name("columns.value"))
        if not self._accept("close"):
            self._refuse_unjoined_keyword()
            self._fail(Message("rules.open_bracket"), bracket.start)
        return values

    def _is_bare(self, token: _Token) -> bool:
        return token.kind == "word" and self.line[token.start] not in _CLOSING_QUOTES

    def _targets(self) -> tuple[Target, ...]:
        negated_by_category: dict[str, bool] = {}
        while not negated_by_category or self._accept("comma"):
            start = self.token.start
            negated = self._accept("not")
            category = self._name("rules.category")
            if negated_by_category.setdefault(category, negated) != negated:
                self._fail(Message("rules.for_and_against", category=category), start)
        if self.token.kind in ("hint", "force", "then"):
            self._fail(Message("rules.two_arrows"))
        if self.token.kind != "end":
            self._fail(
                Message("rules.after_category", extra=self.token.text, category=self.previous.text)
            )
        return tuple(Target(*target) for target in negated_by_category.items())

    def _name(self, role: str) -> str:
        token = self.token
        if self._accept("word"):
            return token.text
        if token.kind == "end":
            self._fail(
                Message("rules.missing_after", role=Message(role), previous=self.previous.text)
            )
        self._fail(Message("rules.missing_before", role=Message(role), text=token.text))
        return None

    def _accept(self, kind: str) -> bool:
        if self.token.kind != kind:
            return False
        self.previous, self.token = self.token, next(self.tokens)
        return True

    def _refuse_unjoined_keyword(self) -> None:
        kind, text, _ = self.token
        if kind == "comma":
            self._fail(Message("rules.comma"))
        if kind == "not":
            self._fail(Message("rules.bare_not", text=text))
        if kind in ("word", "open", "if"):
            self._fail(Message("rules.side_by_side", first=self.previous.text, second=text))

    def _fail_after_condition(self, worded: bool) -> NoReturn:
        self._refuse_unjoined_keyword()
        if self.token.kind == "close":
            self._fail(Message("rules.close_bracket"))
        if worded:
            self._fail(Message("rules.no_then"))
        if self.token.kind == "then":
            self._fail(Message("rules.no_if"))
        self._fail(Message("rules.no_arrow"))

    def _fail(self, fault: Message, position: int | None = None) -> NoReturn:
        position = self.token.start if position is None else position
        place = {"line": self.number, "column": position + 1}
        pointer = _point(self.line, position)
        raise RuleError(Message("rules.at_column", **place, fault=fault, pointer=pointer), **place)

    def _scan(self) -> Iterator[_Token]:
        return self._tokens(_TOKEN)

    def _tokens(self, pattern: re.Pattern[str]) -> Iterator[_Token]:
        position = 0
        while (found := pattern.match(self.line, position)) and found.lastgroup != "comment":
            kind, text, end = found.lastgroup or "", found.group(), found.end()
            if kind == "quote":
                kind, (text, end) = "word", self._quoted(position)
            elif kind == "operator":
                kind = unicodedata.normalize("NFKC", text).lower()
            if kind != "space":
                yield _Token(kind, text, position)
            position = end
        yield _Token("end", "", position)

    def _quoted(self, start: int) -> tuple[str, int]:
        """The text between the quote at `start` and its partner, and where that ends."""
        closing = _CLOSING_QUOTES[self.line[start]]
        body = re.compile(f"((?:[^{closing}]|{closing[0] * 2})*+)[{closing}]")
        found = body.match(self.line, start + 1)
        if found is None:
            self._fail(
                Message("rules.open_quote", quote=closing[0]),
                start,
            )
        if not found[1].strip():
            self._fail(Message("rules.empty_quotes"), start)
        return found[1].replace(closing[0] * 2, closing[0]), found.end()


class _SearchParser(_LineParser):
    """It takes what people type in a search box, where a rule's parser would ask what was meant."""

    def condition(self) -> Condition | None:
        found = None if self.token.kind == "end" else self._disjunction(0)
        if self.token.kind == "close":
            self._fail(Message("rules.close_bracket"))
        if self.token.kind != "end":
            self._fail(Message("search.arrow"))
        return found

    def _conjunction(self, depth: int) -> Condition:
        operands = [self._operand(depth)]
        while self._accept("and") or self.token.kind in ("word", "open", "not"):
            operands.append(self._operand(depth))
        return And(tuple(operands)) if len(operands) > 1 else operands[0]

    def _fail(self, fault: Message, position: int | None = None) -> NoReturn:
        column = 1 + (self.token.start if position is None else position)
        raise RuleError(fault, line=1, column=column)

    def _scan(self) -> Iterator[_Token]:
        for token in self._tokens(_SEARCH_TOKEN):
            kind = _IN_A_SEARCH.get(token.kind, token.kind)
            yield token._replace(
                kind=_SIGNS.get(token.text, kind) if self._is_bare(token) else kind
            )


def _point(line: str, position: int, reach: int = 60) -> str:
    """The part of `line` round `position`, with a caret under that place."""
    before = ("..." if position > reach else "") + line[max(0, position - reach) : position]
    after = line[position : position + reach] + ("..." if len(line) > position + reach else "")
    before, after = ("".join(c if c.isprintable() else " " for c in s) for s in (before, after))
    return f"  {before}{after}\n  {' ' * sum(map(_cells, before))}^"


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
