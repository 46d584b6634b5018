"""What rules match, and what they would fix and break."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from fenlei.display import printable
from fenlei.model import Model
from fenlei.project.measuring.rule_trial import moves, without_rule
from fenlei.project.results import RuleMatch, RulePreview
from fenlei.records import Document
from fenlei.rules.editing import unsaved_rules, without_rules
from fenlei.rules.firing import fire
from fenlei.rules.parser import parse_rules
from fenlei.rules.ruleset import RuleSet
from fenlei.rules.syntax import Rule
from fenlei.text.folding import Folding
from fenlei.text.terms import Batch

MOST_POOL = 20_000
_REACH = 30  # characters on each side of the first keyword


def matching(rules: Sequence[Rule], documents: Sequence[Document]) -> list[list[int]]:
    """For each rule, the places of the documents on which it fires."""
    compiled = RuleSet.compile(rules, (), Folding.default())
    places: list[list[int]] = [[] for _ in rules]
    if rules and documents:
        hits, _ = compiled.scan(Batch([document.content for document in documents], 1, documents))
        fired = fire(compiled.programs, hits)
        for place, rule in zip(fired.documents.tolist(), fired.rules.tolist(), strict=True):
            places[rule].append(place)
    return places


def preview(
    rules: Sequence[Rule], examples: Sequence[Document], pool: Sequence[Document], samples: int
) -> list[RulePreview]:
    """The matches alone."""
    documents, previews = [*examples, *pool], []
    for rule, places in zip(rules, matching(rules, documents), strict=True):
        count = bisect_left(places, len(examples))
        from_pool = places[count:][: max(samples - count, samples // 2)]
        shown = places[:count][: samples - len(from_pool)] + from_pool
        matches = _in_context(rule, [documents[place] for place in shown])
        counts = (len(documents), count, len(places) - count)
        previews.append(RulePreview(rule.text, rule.line, *counts, matches, (), ()))
    return previews


def with_effects(
    previews: Sequence[RulePreview],
    rules: Sequence[Rule],
    examples: Sequence[Document],
    whole: str,
    saved: str,
    trained: Callable[[str], Model | None],
) -> Iterator[RulePreview]:
    """The `rules` are among the text `whole`. It takes two trainings at the most.

    What a lone new rule moves is all its doing, whether it matches those examples or not.
    """
    new, after = unsaved_rules(parse_rules(whole), saved), trained(whole)
    before = trained(without_rules(whole, [rule.line for rule in new])) if new else None
    for shown, rule, places in zip(previews, rules, matching(rules, examples), strict=True):
        matched = [examples[place] for place in places]
        if unsaved_rules([rule], saved):
            moved = moves(before, after, examples if len(new) == 1 else matched)
        else:
            moved = moves(after and without_rule(after, rule), after, matched) if matched else []
        fixes = tuple(move for move in moved if move.after == move.document.labels)
        breaks = tuple(move for move in moved if move.before == move.document.labels)
        yield replace(shown, fixes=fixes, breaks=breaks)


def _in_context(rule: Rule, documents: Sequence[Document]) -> tuple[RuleMatch, ...]:
    folding = Folding.default()
    compiled, matches = RuleSet.compile([rule], (), folding), []
    for document in documents:
        spans = compiled.fired_on(folding.fold_with_offsets(document.content), document)[0].offsets
        left, right = spans[0] if spans else (0, _REACH)
        start, end = max(left - _REACH, 0), right + _REACH
        inside = tuple((left - start, right - start) for left, right in spans if right <= end)
        matches.append(RuleMatch(printable(document.content[start:end]), inside, document.labels))
    return tuple(matches)
