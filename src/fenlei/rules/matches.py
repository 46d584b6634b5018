"""The rules that fire on documents, with the places of their keywords."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

from fenlei.arrays import Array
from fenlei.records import FiredRule, Span
from fenlei.rules.firing import fire
from fenlei.rules.ruleset import RuleSet
from fenlei.text.folding import Folded


def fired_rules(
    rules: RuleSet, hits: Array, folded: Callable[[int], Folded]
) -> dict[int, dict[int, FiredRule]]:
    """By document and then by number, for a scan's `hits`. `folded` gives a document's text."""
    spans: dict[int, dict[int, set[Span]]] = {}
    documents, numbers, _ = fire(rules.programs, hits, hits[:, 2])
    for document, number in sorted(zip(documents.tolist(), numbers.tolist(), strict=True)):
        spans.setdefault(document, {})[number] = set()
    of_keywords = hits[hits[:, 1] < len(rules.keywords.folded), :2].tolist()
    for document, own in groupby(of_keywords, itemgetter(0)):
        if fired := spans.get(document):
            helped = {keyword: fired.keys() & rules.helped_by(keyword) for _, keyword in own}
            found = rules.keywords.find(folded(document), filter(helped.get, helped))
            for keyword, (_, places) in found.items():
                for number in helped[keyword]:
                    fired[number].update(places)
    return {
        document: {
            number: FiredRule(rules.texts[number], rules.lines[number], tuple(sorted(places)))
            for number, places in fired.items()
        }
        for document, fired in spans.items()
    }
