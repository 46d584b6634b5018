"""Trees to rules text, which parses back to the same trees."""

from collections.abc import Iterable

from fenlei.errors import RuleError
from fenlei.messages import Message
from fenlei.rules.parser import LINE_BREAK, is_bare_word
from fenlei.rules.syntax import And, ColumnTest, Condition, Keyword, Not, Or, Target


def quote(text: str) -> str:
    """A keyword or category name as a rule spells it: in quotes only if it needs them."""
    if not text.strip() or LINE_BREAK.search(text):
        raise RuleError(Message("rules.bad_name", text=text))
    return text if is_bare_word(text) else '"' + text.replace('"', '""') + '"'


def format_rule(condition: Condition, targets: Iterable[Target], forced: bool) -> str:
    """One line of a rules text."""
    names = (("not " if target.negated else "") + quote(target.category) for target in targets)
    return f"{format_condition(condition)} {'=>' if forced else '->'} {', '.join(names)}"


def format_condition(condition: Condition, bracketed: tuple[type, ...] = ()) -> str:
    """`bracketed` are the kinds of condition that need brackets in this place."""
    match condition:
        case Keyword(ColumnTest() as test):
            text = f"{quote(test.column)} = {quote(test.value)}"
        case Keyword(keyword):
            text = quote(keyword)
        case Not(operand):
            text = f"not {format_condition(operand, (And, Or))}"
        case And(operands):
            text = " and ".join(format_condition(operand, (And, Or)) for operand in operands)
        case Or(operands):
            text = " or ".join(format_condition(operand, (Or,)) for operand in operands)
    return f"({text})" if isinstance(condition, bracketed) else text
