"""What a project holds, and the most useful next step."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from fenlei.messages import Message
from fenlei.messages.estimate import WORTH_ANSWERING
from fenlei.project.current.freshness import is_stale
from fenlei.project.current.model import Current
from fenlei.project.labels.categories import tree_over
from fenlei.project.labels.team import disputed_keys
from fenlei.project.measuring.audit import stored_trust
from fenlei.project.measuring.quality import known_quality
from fenlei.project.measuring.weakness import weak_categories, weakness_step
from fenlei.project.results import CategoryCount, ProjectStatus, Quality, Step, Trust
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import ESTIMATED, FALL_BACK, FIELDS, MODEL, POOL, PRECISION, Draft
from fenlei.project.store.models import learned_up_to
from fenlei.project.store.schema import AUDIT, EXAMPLE, MACHINE, RECHECK
from fenlei.rules.parser import parse_rules
from fenlei.training.report import Learning

_ENOUGH_EXAMPLES = 20  # a category
_ROWS_FOR_COLUMNS = 2000


def read_status(project: Transaction, current: Current | None) -> ProjectStatus:
    """Without a `current` model, as when the knowledge has outdated it, it gives no figures."""
    draft = Draft(project)
    rules, record = parse_rules(draft.rules), current.record if current else None
    rows = Counter[tuple[str, ...]]()
    for labels, count in project.label_counts(EXAMPLE).items():
        rows[tuple(draft.ids.named(json.loads(labels))[0])] += count
    examples = Counter[str]()
    for row, count in rows.items():
        examples.update(dict.fromkeys(row, count))
    targets = [t.category for rule in rules for t in rule.targets if not t.negated]
    names = {*examples, *targets, *draft.settings.categories, *draft.label_names(MACHINE)}
    names |= set(current.model.categories if current else ())
    tree = tree_over(draft, names)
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
    target["estimated_precision" if draft.get(ESTIMATED) else "precision"] = draft.get(PRECISION)
    has_model, audit = project.fact(MODEL) is not None, project.count(AUDIT)
    present = record.names(draft) if record else {}
    trust = stored_trust(record.trust, present) if record and record.trust else None
    stale = is_stale(project) if has_model else bool(categories)
    stale |= record is not None and audit > (trust.audited if trust else 0)
    quality = known_quality(project, current, texts=False) if current else None
    evaluation, pool = quality.evaluation if quality else None, project.count(POOL)
    estimate = quality.estimate if quality else None
    labelled = project.count(EXAMPLE, among=POOL) + project.count(AUDIT, among=POOL)
    return ProjectStatus(
        categories=categories,
        examples=rows.total(),
        none_examples=rows[()],
        rules=len(rules),
        pool=pool - labelled,
        corrections=len(project.corrections(learned_up_to(draft))),
        audit=audit,
        rechecks=project.count(RECHECK),
        settings=asdict(draft.settings) | target | {"fall_back": bool(draft.get(FALL_BACK))},
        has_model=has_model,
        stale=stale,
        trust=trust,
        evaluation=evaluation,
        evaluated_on=quality.source if quality else None,
        next_step=_next_step(project, leaves, pool > labelled, stale, trust, quality),
        weak_categories=weak_categories(evaluation),
        learning=record.learned(present) if record else Learning(),
        machine_labels=project.count(MACHINE),
        disagreements=len(disputed_keys(project)),
        columns=_columns(project),
        facts=record.facts if record else {},
        estimate=estimate,
        interval=estimate.interval if estimate else None,
        calibrated=current.model.calibrated if current else None,
    )


def _columns(project: Transaction) -> tuple[str, ...]:
    """Keys are hashes, so the first rows are a fair sample."""
    rows = project.facts(FIELDS, _ROWS_FOR_COLUMNS).values()
    return tuple(sorted({name for row in rows for name in json.loads(row)}))


def _next_step(
    project: Transaction,
    categories: Sequence[CategoryCount],
    unlabelled: bool,
    stale: bool,
    trust: Trust | None,
    quality: Quality | None,
) -> Step:
    add_pool = "train PROJECT --pool INPUT"
    if not categories:
        if unlabelled:
            return Step("discover", Message("steps.discover"), "discover PROJECT")
        return Step("start", Message("steps.start"), "train PROJECT EXAMPLES")
    if rechecks := project.count(RECHECK):
        reason = Message("steps.recheck", count=rechecks)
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
    gain, is_met = quality.estimate.gain if quality else None, trust and trust.met
    if gain is not None and gain >= WORTH_ANSWERING and unlabelled and not is_met:
        return Step("label", Message("steps.answer", points=100 * gain), "label PROJECT")
    if gain is None and thinnest.examples < _ENOUGH_EXAMPLES and not is_met:
        if not project.keys(POOL, 1):
            return Step("start", Message("steps.pool"), add_pool)
        if unlabelled:
            return Step("label", Message("steps.label"), "label PROJECT")
    ready = Step("classify", Message("steps.ready"), "classify PROJECT INPUT")
    evaluation = quality.evaluation if quality else None
    return weakness_step(categories, evaluation, unlabelled) or ready
