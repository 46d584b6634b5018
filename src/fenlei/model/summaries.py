"""Reasons as a sheet shows them, a line each. The plain twin is `writers.evidence.findings`."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from fenlei.model.classifying import Decided
from fenlei.model.explaining import Reasons
from fenlei.records import Decision, Why
from fenlei.writers.display import printable, shortened
from fenlei.writers.evidence import (
    LONGEST_PHRASE,
    SIDES,
    findings,
    one_line,
    quoted,
    rule_findings,
    side_heading,
    worded,
)


def reason_lines(decided: Decided, decisions: Sequence[Decision], language: str) -> list[str]:
    """For all of its `decisions`, which need no `why`."""
    lines: list[str] = []
    sentences: list[str | None] = []
    for reasons in decided.reasons():
        own = _phrase_lines(reasons, language)
        for index, rules in reasons.rule_numbers.items():
            named = [reasons.named_rule(number) for number in rules]
            own[index] = _joined(one_line(rule_findings(named, language)), own[index])
        for index, neighbours in reasons.neighbours.items():
            nearest = Decision("", "filed", why=Why(neighbours=neighbours))
            own[index] = _joined(own[index], one_line(findings(nearest, None, language)))
        lines += own
        sentences += reasons.sentences
    nothing = one_line(findings(Decision("", "none", why=Why()), None, language))
    heading, whole = worded("reasons.sentence", language), decided.whole
    contents = whole.strings[:: whole.fields]
    for row, (decision, sentence, text) in enumerate(
        zip(decisions, sentences, contents, strict=True)
    ):
        if decision.error is not None or decision.source == "correction":
            lines[row] = one_line(findings(decision, None, language))
            continue
        if not lines[row] and decision.status == "none":
            lines[row] = nothing
        if sentence and sentence != text.strip() and (shown := quoted(sentence)):
            lines[row] = _joined(lines[row], f"{heading}: {shown}")
    return lines


def _joined(first: str, second: str) -> str:
    return f"{first} | {second}" if first and second else first or second


def _phrase_lines(reasons: Reasons, language: str) -> list[str]:
    """One template for all, since one formatting costs far less than many."""
    shown, size = reasons.shown, len(reasons.columns)
    documents = np.repeat(np.arange(size), np.diff(shown.bounds))
    against, places = shown.shares < 0, np.arange(len(documents))
    # Those against are read from the end, where the strongest stands.
    firsts = shown.bounds[1:] - np.bincount(documents[against], minlength=size)
    order = np.where(against, (firsts + shown.bounds[1:] - 1)[documents] - places, places)
    opens_line, opens_against = places == shown.bounds[documents], places == firsts[documents]
    columns, which = np.unique(reasons.columns, return_inverse=True)
    names = [reasons.parts.present_name(reasons.parts.categories[n]) for n in columns.tolist()]
    leads = [
        f"{before}{side_heading(side, name, language).replace('%', '%%')}: %s %+.2f"
        for name in names
        for before, side in (("\n", SIDES[0]), ("\n", SIDES[1]), (" | ", SIDES[1]))
    ]
    kinds = 3 * which[documents] + np.where(opens_line, against, 2)
    kinds[~(opens_line | opens_against)] = -1
    template = "".join(np.array([*leads, ", %s %+.2f"], object)[kinds].tolist())
    spellings = np.array(_labelled(shown.spellings, shown.fields), object)[order].tolist()
    values = chain.from_iterable(zip(spellings, shown.shares[order].tolist(), strict=True))
    lines = np.full(size, "", object)
    lines[documents[opens_line]] = (template % tuple(values)).split("\n")[1:]
    return list(lines.tolist())


def _labelled(spellings: list[str], fields: list[str]) -> list[str]:
    if max(map(len, spellings), default=0) > LONGEST_PHRASE or not "".join(spellings).isprintable():
        spellings = [shortened(printable(spelling), LONGEST_PHRASE) for spelling in spellings]
    if fields.count("text") == len(fields):
        return spellings
    return [s if f == "text" else f"{s} ({f})" for s, f in zip(spellings, fields, strict=True)]
