"""Who labelled how much, how well they agree, and what is left to settle."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations

from fenlei.errors import FenleiError
from fenlei.messages import Message
from fenlei.project.labels.record import Labels, shown_labels
from fenlei.project.results import Agreement, AuthorCount, Change, Disagreement, Team
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import LABELS, OVERLAP, Draft
from fenlei.project.store.history import stored
from fenlei.project.store.schema import ANSWERED_TWICE


def read_team(project: Transaction) -> Team:
    draft, people, machines = Draft(project), Counter[str | None](), Counter[str | None]()
    for fact in map(json.loads, project.facts(LABELS).values()):
        others = [*fact.get("replaced", ()), *fact.get("seconds", ())]
        people.update({each.get("by") for each in [fact.get("stands"), *others] if each})
        machines.update(each.get("by") for each in [fact.get("machine")] if each)
    names = sorted(people | machines, key=lambda name: (-people[name], name or ""))
    authors = tuple(AuthorCount(name, people[name], machines[name]) for name in names)
    return Team(authors, *_second_answers(project), draft.get(OVERLAP, default=0.0))


def disputed_keys(project: Transaction) -> list[bytes]:
    draft = Draft(project)
    return [key for key in project.keys(ANSWERED_TWICE) if Labels.of(draft, key).is_disputed]


def _second_answers(
    project: Transaction,
) -> tuple[tuple[Agreement, ...], tuple[Disagreement, ...]]:
    """Agreement is of answers given without sight of each other, however they were settled."""
    draft, disagreements = Draft(project), []
    pairs: dict[tuple[str, str], list[tuple[Hashable, Hashable]]] = {}
    for key in project.keys(ANSWERED_TWICE):
        given = (held := Labels.of(draft, key)).people
        answers: dict[str, Hashable] = {}
        for place, each in enumerate(given):
            is_paired = any(answer.second for answer in given[place : place + 2])
            if each.by and is_paired and not each.swayed:
                answers.setdefault(each.by, tuple(each.labels[0]))
        for one, other in combinations(sorted(answers), 2):
            pairs.setdefault((one, other), []).append((answers[one], answers[other]))
        if held.is_disputed:
            labels = shown_labels(draft, key, project.text(key))
            current = [x for x in labels if x.state != "replaced" and x.origin != "machine"]
            time = current[0].time or ""
            disagreements.append((time, Disagreement(key.hex(), current[0].document, (*current,))))
    agreements = (
        Agreement(names, len(both), sum(a == b for a, b in both), cohen_kappa(both))
        for names, both in sorted(pairs.items())
    )
    return tuple(agreements), tuple(each for _, each in sorted(disagreements, key=lambda d: d[0]))


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """None if both always gave the same one answer, which chance would do too."""
    ones, others = (Counter(side) for side in zip(*pairs, strict=True))
    by_chance = sum(count * others[answer] for answer, count in ones.items()) / len(pairs) ** 2
    agreed = sum(one == other for one, other in pairs) / len(pairs)
    return (agreed - by_chance) / (1 - by_chance) if by_chance < 1 else None


def set_overlap(project: Transaction, share: float) -> Change | None:
    """It holds for the answers given so far, too."""
    if not 0 <= share <= 1:
        raise FenleiError(Message("labels.bad_overlap", share=share))
    draft = Draft(project)
    draft.set(OVERLAP, b"", share or None)
    return stored(draft, project, "overlap", Message("labels.overlap", share=share))
