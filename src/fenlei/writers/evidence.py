"""The part of a `Why` that a person needs to see."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Literal

from fenlei.display import on_one_line, printable, shortened
from fenlei.messages import translated, wording
from fenlei.records import Decision, Span, TermShare, Why

Mark = Literal["plain", "for", "against", "rule"]
Finding = tuple[str, str]
"""A heading, and one printable line."""

LONGEST_PHRASE, LONGEST_SENTENCE = 60, 300
SIDES = ("reasons.for", "reasons.against")
JOINT = " | "
RULES_NAMED, LONGEST_LIST = 3, 200


def check_language(language: str) -> None:
    if language not in ("en", "zh"):
        raise ValueError(f"language must be 'en' or 'zh', but it is {language!r}.")


@lru_cache(1 << 14)
def worded(code: str, language: str, **values: object) -> str:
    return wording(code, language, **values)


def strongest_terms(why: Why) -> tuple[list[TermShare], list[TermShare]]:
    """The phrases that speak for the category and those against it, each strongest first."""
    shown = [phrase for phrase in why.phrases if phrase.field != "rest"]
    return [p for p in shown if p.share > 0], [p for p in shown[::-1] if p.share < 0]


def describe_terms(terms: Iterable[TermShare]) -> str:
    """As in `比赛 +0.41, news (url) +0.12`."""
    return ", ".join(f"{shown_term(term.term, term.field)} {term.share:+.2f}" for term in terms)


@lru_cache(1 << 12)
def shown_term(spelling: str, field: str) -> str:
    return shortened(on_one_line(spelling), LONGEST_PHRASE) + field_note(field)


def field_note(field: str) -> str:
    return "" if field == "text" else f" ({field})"


def side_heading(side: str, category: str | None, language: str) -> str:
    return worded(side, language, name=printable(category or "")).rstrip()


def findings(decision: Decision, content: str | None = None, language: str = "en") -> list[Finding]:
    """What led to a decision. Given the `content`, they quote a sentence that isn't all of it."""
    if decision.error is not None:
        return [
            (worded("reasons.error", language), printable(translated(decision.error, language)))
        ]
    found = []
    if decision.source == "correction":
        found.append((worded("reasons.correction", language), worded("reasons.taught", language)))
    if decision.source == "language_model":
        return [(worded("reasons.language_model", language), worded("reasons.asked", language))]
    if (why := decision.why) is None:
        return found
    found += rule_findings([(rule.line, rule.rule) for rule in why.rules], language)
    for side, terms in zip(SIDES, strongest_terms(why), strict=True):
        if terms:
            found.append((side_heading(side, why.category, language), describe_terms(terms)))
    if why.neighbours:
        found.append(neighbour_finding(why.neighbours, language))
    if not found and decision.status == "none":
        found.append(no_evidence(language))
    if content is not None and (sentence := quoted_sentence(why, content)):
        found.append((worded("reasons.sentence", language), sentence))
    return found


def neighbour_finding(neighbours: Sequence[str], language: str) -> Finding:
    return worded("reasons.neighbours", language), shortened(printable(", ".join(neighbours)), 200)


def no_evidence(language: str) -> Finding:
    return worded("reasons.no_evidence", language), worded("reasons.no_term", language)


def rule_findings(rules: Sequence[tuple[int, str]], language: str) -> list[Finding]:
    """Of each one's line and text."""
    found = [_rule_finding(*rule, language) for rule in rules[:RULES_NAMED]]
    if more := ", ".join(str(line) for line, _ in rules[RULES_NAMED:]):
        found.append((worded("reasons.more_rules", language), shortened(more, LONGEST_LIST)))
    return found


@lru_cache(1 << 12)
def _rule_finding(line: int, rule: str, language: str) -> Finding:
    return worded("reasons.rule", language, line=line), shortened(printable(rule), 200)


def quoted_sentence(why: Why, content: str) -> str | None:
    if not why.sentence or why.sentence == content.strip():
        return None
    return shortened(on_one_line(why.sentence), LONGEST_SENTENCE)


def one_line(found: Iterable[Finding]) -> str:
    return JOINT.join(map(": ".join, found))


def marked_excerpt(content: str, why: Why, length: int = 300) -> list[tuple[str, Mark]]:
    """The `length` characters richest in evidence, as printable runs with their marks.

    Where spans overlap, a rule's keyword wins; otherwise the sum of their shares decides.
    """
    terms_for, terms_against = strongest_terms(why)
    shares = [
        (span, t.share / len(t.offsets)) for t in terms_for + terms_against for span in t.offsets
    ]
    keywords = [span for rule in why.rules for span in rule.offsets]
    keyword_weight = max((abs(share) for _, share in shares), default=1.0)
    start = _richest_start(shares + [(span, keyword_weight) for span in keywords], length)
    start = max(0, min(start, len(content) - length))
    text = printable(content[start : start + length])

    def places(span: Span) -> range:
        return range(max(span[0] - start, 0), min(span[1] - start, len(text)))

    weights = [0.0] * len(text)
    for span, share in shares:
        for place in places(span):
            weights[place] += share
    in_rule = {place for span in keywords for place in places(span)}

    def mark(place: int) -> Mark:
        if place in in_rule:
            return "rule"
        return "plain" if not weights[place] else "for" if weights[place] > 0 else "against"

    runs = [
        (re.sub(" +", " ", "".join(text[place] for place in run)), kind)
        for kind, run in groupby(range(len(text)), mark)
    ]
    if start > 0:
        runs.insert(0, ("…", "plain"))
    if start + length < len(content):
        runs.append(("…", "plain"))
    return runs


def _richest_start(shares: list[tuple[Span, float]], length: int) -> int:
    """Where to start so that the most evidence is in view, with some text on either side."""
    if not shares:
        return 0
    shares = sorted(shares)
    starts = [span[0] for span, _ in shares]
    totals = [0.0, *accumulate(abs(share) for _, share in shares)]
    margin = length // 8

    def weight_from(first: int) -> float:
        return totals[bisect_left(starts, starts[first] + length - 2 * margin)] - totals[first]

    return starts[max(range(len(starts)), key=weight_from)] - margin
