"""Edits to a rules text that keep its comments and its other lines as they were typed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from fenlei.errors import FenleiError, RuleError
from fenlei.messages import Message
from fenlei.rules.parser import LINE_BREAK, parse_rules
from fenlei.rules.printing import format_rule
from fenlei.rules.syntax import Rule, Target


def with_rules(text: str, added: str) -> str:
    """`text` and then each rule of `added` that it lacks."""
    known = set(map(_meaning, parse_rules(text)))
    new = {_meaning(rule): rule.text for rule in parse_rules(added)}
    if not new:
        raise FenleiError(Message("project.no_rule", text=added))
    lines = "".join(f"{line}\n" for meaning, line in new.items() if meaning not in known)
    return text + ("\n" if lines and text and not text.endswith("\n") else "") + lines


def without_rules(text: str, unwanted: Iterable[int | str]) -> str:
    """Each rule is named by its line, or spelled out."""
    rules, dropped = parse_rules(text), set()
    for name in unwanted:
        meanings = () if isinstance(name, int) else set(map(_meaning, parse_rules(name)))
        lines = {rule.line for rule in rules if rule.line == name or _meaning(rule) in meanings}
        if not lines:
            place = Message("project.on_line", line=name) if isinstance(name, int) else repr(name)
            raise FenleiError(Message("project.unknown_rule", rule=place))
        dropped |= lines
    numbered = enumerate(LINE_BREAK.split(text), 1)
    return "\n".join(line for number, line in numbered if number not in dropped)


def renamed_rules(text: str, names: Mapping[str, str]) -> str:
    """Where a merge makes a rule both for and against a category, the rule stays for it."""
    lines = LINE_BREAK.split(text)
    touched = [r for r in parse_rules(text) if any(t.category in names for t in r.targets)]
    for rule in touched:
        negated: dict[str, bool] = {}
        for target in rule.targets:
            name = names.get(target.category, target.category)
            negated[name] = negated.get(name, True) and target.negated
        targets = (Target(*target) for target in negated.items())
        written = format_rule(rule.condition, targets, rule.forced)
        lines[rule.line - 1] = lines[rule.line - 1].replace(rule.text, written, 1)
    return "\n".join(lines) if touched else text


def _meaning(rule: Rule) -> object:
    return rule.condition, frozenset(rule.targets), rule.forced


def unsaved_rules(rules: Iterable[Rule], text: str) -> list[Rule]:
    """Those that `text` lacks, however it spells its own."""
    known = set(map(_meaning, parse_rules(text)))
    return [rule for rule in rules if _meaning(rule) not in known]


def same_rules(one: str, other: str) -> bool:
    return {*map(_meaning, parse_rules(one))} == {*map(_meaning, parse_rules(other))}


def renamed_draft(text: str, names: Mapping[str, str]) -> str:
    """As `renamed_rules`, but a line with a fault stays as it is."""

    def renamed(line: str) -> str:
        with suppress(RuleError):
            return renamed_rules(line, names)
        return line

    return "\n".join(map(renamed, LINE_BREAK.split(text))) if names else text


def merged_rules(base: str, mine: str, theirs: str) -> str:
    """My edit of the text `base`, with the lines that were added to it or removed meanwhile.

    Of a rule that we both have, or that I removed, their comment stays on a line of its own.
    """
    if base == theirs:
        return mine
    old, own, new = map(_lines, (base, mine, theirs))
    old_lines, new_lines = ({line.text for line in each if line.text} for each in (old, new))
    old_rules, new_rules = ({line.rule for line in each if line.rule} for each in (old, new))
    merged = [
        line
        for line in own
        if line.text not in old_lines - new_lines and line.rule not in old_rules - new_rules
    ]
    unwanted = old_rules - {line.rule for line in own}
    for place, line in enumerate(new):
        held = [each.text for each in merged]
        if not line.text or line.text in old_lines or line.text in held:
            continue
        if line.rule and line.rule in unwanted.union(each.rule for each in merged):
            line = _Line(line.comment, None, line.comment)
            if any(each.comment == line.comment for each in [line._replace(comment=""), *merged]):
                continue
        below = (
            held.index(each.text) for each in new[place + 1 :] if each.text and each.text in held
        )
        merged.insert(next(below, len(held) - (held[-1:] == [""])), line)
    return "\n".join(line.text for line in merged)


class _Line(NamedTuple):
    text: str
    rule: object  # its meaning, or None
    comment: str


def _lines(text: str) -> list[_Line]:
    rules, lines = {rule.line: rule for rule in parse_rules(text)}, []
    for number, line in enumerate(LINE_BREAK.split(text), 1):
        rule = rules.get(number)
        comment = line.partition(rule.text)[2] if rule else line
        lines.append(_Line(line, rule and _meaning(rule), comment.strip()))
    return lines
