"""What a project holds, and the most useful next step."""

import heapq
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from fenlei.evaluation import Evaluation
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.project.answering import ModelRecord, tree_over
from fenlei.project.audit import stored_trust
from fenlei.project.contents import (
    AUDIT,
    CORRECTION,
    ESTIMATED,
    EXAMPLE,
    FALL_BACK,
    FIELDS,
    GIVEN,
    IMPORTS,
    MACHINE,
    POOL,
    PRECISION,
    RECHECK,
    Contents,
)
from fenlei.project.quality import known_quality
from fenlei.project.results import CategoryCount, ProjectStatus, Step, Trust
from fenlei.project.store import Transaction
from fenlei.project.team import disputed_keys
from fenlei.project.weakness import weak_categories, weakness_step
from fenlei.rules.parser import parse_rules
from fenlei.training.report import Learning

_ENOUGH_EXAMPLES = 20  # a category
_ROWS_FOR_COLUMNS = 2000


def read_status(project: Transaction, model: Model | None) -> ProjectStatus:
    contents = Contents.read(project, texts_of=(), without=(GIVEN, IMPORTS))
    record, rules = ModelRecord.read(contents), parse_rules(contents.rules)
    facts = contents.original
    labels = [json.loads(fact)["labels"][0] for fact in facts[EXAMPLE].values()]
    examples = Counter(label for row in labels for label in row)
    targets = [t.category for rule in rules for t in rule.targets if not t.negated]
    names = {*examples, *targets, *contents.settings.categories, *contents.label_names(MACHINE)}
    names |= set(model.categories if model else ())
    tree = tree_over(contents, names)
    ruled = Counter(map(tree.meant, targets))
    categories = tuple(
        CategoryCount(
            name,
            examples[name],
            ruled[name],
            tree.parents.get(name) or None,
            tuple(map(tree.short, tree.path(name))),
            name not in tree.children,
        )
        for name in sorted(tree.parents or names)
    )
    leaves = [category for category in categories if category.is_leaf]
    target = {"precision": None, "estimated_precision": None}
    target["estimated_precision" if contents.get(ESTIMATED) else "precision"] = contents.get(
        PRECISION
    )
    stale = record.knowledge != contents.digest() if record else bool(categories)
    trust = stored_trust(record.trust, record.names(contents)) if record and record.trust else None
    quality = known_quality(project, model) if model else None
    evaluation = quality.evaluation if quality else None
    return ProjectStatus(
        categories=categories,
        examples=len(labels),
        none_examples=labels.count([]),
        rules=len(rules),
        pool=len(contents.unlabelled()),
        corrections=len(facts[CORRECTION]),
        audit=len(facts[AUDIT]),
        rechecks=len(facts[RECHECK]),
        settings=asdict(contents.settings) | target | {"fall_back": bool(contents.get(FALL_BACK))},
        has_model=model is not None,
        stale=stale,
        trust=trust,
        evaluation=evaluation,
        evaluated_on=quality.source if quality else None,
        next_step=_next_step(contents, leaves, stale, trust, evaluation),
        weak_categories=weak_categories(evaluation),
        learning=record.learning(contents) if record else Learning(),
        machine_labels=len(facts[MACHINE]),
        disagreements=len(disputed_keys(project)),
        columns=_columns(facts[FIELDS]),
    )


def _columns(rows: Mapping[bytes, str]) -> tuple[str, ...]:
    """Keys are hashes, so the first rows are a fair sample."""
    sample = (json.loads(rows[key]) for key in heapq.nsmallest(_ROWS_FOR_COLUMNS, rows))
    return tuple(sorted({name for row in sample for name in row}))


def _next_step(
    contents: Contents,
    categories: Sequence[CategoryCount],
    stale: bool,
    trust: Trust | None,
    evaluation: Evaluation | None,
) -> Step:
    facts = contents.original
    unlabelled = contents.unlabelled()
    add_pool = "train PROJECT --pool INPUT"
    if not categories:
        if unlabelled:
            return Step("discover", Message("steps.discover"), "discover PROJECT")
        return Step("start", Message("steps.start"), "train PROJECT EXAMPLES")
    if facts[RECHECK]:
        reason = Message("steps.recheck", count=len(facts[RECHECK]))
        return Step("recheck", reason, "label PROJECT")
    if stale:
        return Step("train", Message("steps.train"), "train PROJECT")
    thinnest = min(categories, key=lambda category: category.examples)
    if trust and trust.target and trust.cut is None:
        if not unlabelled:
            return Step("start", Message("steps.pool_for_audit"), add_pool)
        if trust.more_labels:
            reason = Message("steps.audit", count=trust.more_labels)
            return Step("audit", reason, "label PROJECT --audit")
        return Step("label", Message("steps.teach"), "label PROJECT")
    if thinnest.examples < _ENOUGH_EXAMPLES and not (trust and trust.met):
        if not facts[POOL]:
            return Step("start", Message("steps.pool"), add_pool)
        if unlabelled:
            reason = Message("steps.label", category=thinnest.name, count=thinnest.examples)
            return Step("label", reason, "label PROJECT")
    ready = Step("classify", Message("steps.ready"), "classify PROJECT INPUT")
    return weakness_step(categories, evaluation, bool(unlabelled)) or ready
