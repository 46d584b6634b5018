"""Why a document got its decision."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from fenlei.arrays import Array
from fenlei.model.parts import Parts
from fenlei.records import Document, FiredRule, TermShare, Why
from fenlei.rules.ruleset import Effects

_SENTENCE_END = re.compile(r"[。！？!?；][”’」』\"')）]*\s*|\.\s+|\n\s*\n\s*")
_LONGEST_SENTENCE = 300


def explain(
    parts: Parts,
    fields: Sequence[str],
    column: int,
    margin: float,
    effects: Effects,
    lengths: Array,
    document: str | Document,
) -> Why:
    """The evidence for `column` in one document, on which the rules have these `effects`."""
    evidence = parts.scorer.explain(fields, column)
    terms, fired = evidence.terms, {}
    for each in parts.evidence:
        terms = terms + each.shares(document, column, parts.folding)
    if len(effects.targets):
        fired = parts.rules.fired_on(parts.folding.fold_with_offsets(fields[0]), document)
        targets, bonuses = parts.rules.targets, parts.rules.bonuses(effects, lengths)
        terms = terms + [
            _hint_share(fired[targets.rules[target]], bonus, fields[0])
            for target, bonus in sorted(zip(effects.targets, bonuses.tolist(), strict=True))
            if targets.columns[target] == column and bonus
        ]
    return Why(
        parts.present_name(parts.categories[column]),
        margin,
        evidence.bias,
        tuple(sorted(terms, key=lambda term: -term.share)),
        tuple(fired.values()),
        _weightiest_sentence(fields[0], terms),
        evidence.neighbours,
    )


def _hint_share(rule: FiredRule, bonus: float, text: str) -> TermShare:
    keywords = dict.fromkeys(text[start:end] for start, end in rule.offsets)
    return TermShare(" ".join(keywords) or rule.rule, bonus, rule.offsets, "rule")


def _weightiest_sentence(text: str, terms: Sequence[TermShare]) -> str | None:
    """A term's share is spread over its places. Text without full stops goes by its lines."""
    starts = [0]
    for end in [*(stop.end() for stop in _SENTENCE_END.finditer(text)), len(text)]:
        while end - starts[-1] > _LONGEST_SENTENCE:
            limit = starts[-1] + _LONGEST_SENTENCE
            line_break = text.rfind("\n", starts[-1], limit)
            starts.append(line_break + 1 or text.rfind(" ", starts[-1], limit) + 1 or limit)
        starts.append(end)
    weights: dict[int, float] = {}
    for term in terms:
        for start, _ in term.offsets:
            sentence = bisect_right(starts, start) - 1
            weights[sentence] = weights.get(sentence, 0) + term.share / len(term.offsets)
    if not weights:
        return None
    best = max(weights, key=weights.__getitem__)
    return text[starts[best] : starts[best + 1]].strip()
