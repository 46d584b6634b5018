"""`fenlei status`."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fenlei.cli.console import joined, progress_bar, say, t, term, worded
from fenlei.cli.listing import cells, headings, print_json, print_lines
from fenlei.cli.parameters import (
    InJson,
    ProjectPath,
)
from fenlei.cli.reading import existing
from fenlei.errors import TrainingError
from fenlei.messages import some
from fenlei.messages.estimate import caveat_messages, estimate_message, outlook_message
from fenlei.messages.learning import learning_messages

if TYPE_CHECKING:
    from fenlei.project.results import Estimate, ProjectStatus, Trust

_QUICKLY_MEASURED = 3000  # examples and pool documents
_CATEGORIES_SHOWN = 40
_FEWEST_MEASURED = 10  # examples


def status(
    project: ProjectPath,
    measure: Annotated[bool, Option("--measure")] = False,
    as_json: InJson = False,
) -> None:
    opened = existing(project)
    state = opened.status()
    if state.evaluation is None and (measure or (_is_quick(state) and not state.stale)):
        # Training's warnings would be about the parts held out.
        with progress_bar() as progress, warnings.catch_warnings(action="ignore"):
            try:
                opened.quality(progress)
            except TrainingError as error:
                say(t("cli.status.failed", cause=error))
        state = opened.status()
    if as_json:
        print_json(state)
    else:
        print_lines(_lines(state, project))


def _is_quick(state: "ProjectStatus") -> bool:
    return state.examples + state.pool <= _QUICKLY_MEASURED and not state.settings["encoder"]


def _quality_lines(estimate: "Estimate | None") -> Iterator[str]:
    yield from estimate_lines(estimate)
    if estimate and estimate.curve:
        points = [t("cli.status.point", share=p.micro_f1, count=p.answers) for p in estimate.curve]
        yield "  " + t("cli.status.curve", points=points[:-1])
        yield "  " + worded(outlook_message(estimate))


def estimate_lines(estimate: "Estimate | None") -> Iterator[str]:
    """How good the model is, and whatever that must not be read without."""
    yield worded(estimate_message(estimate))
    for caveat in caveat_messages(estimate) if estimate else ():
        yield "  " + worded(caveat)


def trust_lines(trust: "Trust", project: Path) -> Iterator[str]:
    yield from (
        _estimated_cut_lines(trust, project) if trust.estimated else _audit_lines(trust, project)
    )
    if trust.filed_share is not None:
        yield t("cli.target.shares", filed=trust.filed_share, review=trust.review_share)
    if trust.lost_share is not None:
        yield t("cli.target.lost", share=trust.lost_share)


def _audit_lines(trust: "Trust", project: Path) -> Iterator[str]:
    if trust.target:
        audit = {"target": 100 * trust.target, "count": trust.audited}
        if trust.met:
            yield t("cli.target.met", threshold=trust.cut, **audit)
        else:
            yield t("cli.target.unmet", **audit)
            more = t("cli.target.more", count=trust.more_labels or 0, project=project)
            yield "  " + (more if trust.more_labels else t("cli.target.weak"))
            yield "  " + t("cli.target.estimate_instead", target=trust.target)
    if trust.pending:
        yield "  " + t("cli.target.pending", count=trust.pending, project=project)
    if trust.precision is not None:
        yield t("cli.target.precision", **_precision(trust, trust.met or not trust.target))


def _estimated_cut_lines(trust: "Trust", project: Path) -> Iterator[str]:
    target, files = 100 * (trust.target or 0), trust.cut is not None
    if files:
        yield t("cli.target.estimated", target=target, threshold=trust.cut)
    else:
        yield t("cli.target.out_of_reach", target=target)
    if trust.precision is None:
        yield "  " + t("cli.target.blind", project=project)
    else:
        yield t("cli.target.estimated_precision", count=trust.checked, **_precision(trust, files))
    if trust.imported:
        yield "  " + t("cli.target.imported", project=project)


def _precision(trust: "Trust", of_filed: bool) -> dict[str, str]:
    return {
        "subject": t("cli.target.filed") if of_filed else t("cli.target.all"),
        "figures": t("cli.target.figures", share=trust.precision, low=trust.low, high=trust.high),
    }


def _precision_lines(trust: "Trust") -> Iterator[str]:
    widths = (8, 7, 11, 14)
    filed = "filed" if trust.cut is not None or not trust.target else "guessed"
    yield cells(widths, *headings(filed, "right", "precision", "interval", "category"))
    for each in trust.categories[:_CATEGORIES_SHOWN]:
        figures = f"{each.filed:,}", f"{each.right:,}", f"{each.precision:.0%}"
        yield cells(
            widths, *figures, t("cli.target.interval", low=each.low, high=each.high), each.category
        )


def _lines(state: "ProjectStatus", project: Path) -> Iterator[str]:
    age = t("cli.status.stale") if state.stale else t("cli.status.fresh")
    yield t("common.at", place=project, fault=age if state.has_model else t("cli.status.no_model"))
    counts = ("examples", "none_examples", "corrections", "rules", "pool", "audit")
    yield t("cli.status.counts", **{name: getattr(state, name) for name in counts})
    if state.machine_labels:
        yield t("cli.status.machine", count=state.machine_labels)
    if state.disagreements:
        yield t("cli.team.settle", count=state.disagreements, project=project)
    yield t(
        "cli.status.settings",
        settings=[_setting(name, value) for name, value in state.settings.items() if value],
    )
    if state.categories:
        yield from ("", *_category_lines(state))
    yield ""
    if measured := state.evaluation:
        yield from _quality_lines(state.estimate)
        yield t("cli.status.measured", micro=measured.micro_f1, macro=measured.macro_f1)
        if whole := measured.hierarchical:
            levels = [f"{level.f1:.1%}" for level in measured.levels]
            yield t("cli.status.levels", f1=whole.f1, levels=levels)
        if state.weak_categories:
            yield t("cli.status.weak", categories=some(state.weak_categories))
    elif state.has_model:
        yield worded(estimate_message(None))
        if state.examples >= _FEWEST_MEASURED and not _is_quick(state):
            yield t("cli.status.unmeasured")
    if state.trust:
        yield from trust_lines(state.trust, project)
    if state.trust and state.trust.categories:
        yield from ("", *_precision_lines(state.trust), "")
    if (waiting := state.audit - (state.trust.audited if state.trust else 0)) > 0:
        yield t("cli.status.waiting", count=waiting)
    yield from _learning_lines(state)
    yield next_step_line(state, project)


def next_step_line(state: "ProjectStatus", project: Path) -> str:
    command = state.next_step.command.replace("PROJECT", str(project))
    return t("cli.next", step=joined(state.next_step.reason, t("cli.run", command=command)))


def _learning_lines(state: "ProjectStatus") -> Iterator[str]:
    from fenlei.training.report import starved_message, tip_message

    if state.facts:
        yield t("cli.status.facts", facts=[_fact(*each) for each in state.facts.items()])
    for place, line in enumerate(learning_messages(state.learning)):
        yield "  " * bool(place) + worded(line)
    if state.calibrated is False:
        yield t("cli.train.uncalibrated")
    if state.learning.starved:
        yield starved_message(state.learning.starved)
    if tip := tip_message(state.learning):
        yield tip


def _fact(name: str, value: Any) -> str:
    shown = [f"{key} {each}" for key, each in value.items()] if isinstance(value, dict) else value
    return t("common.at", place=term("fact", name.replace("_", " ")), fault=shown)


def _setting(name: str, value: Any) -> str:
    if name == "options":
        value = " ".join(f"{key}={each}" for key, each in value.items())
    elif name == "evidence_columns":
        value = " ".join(value)
    elif name in ("categories", "ignored_phrases"):
        value = len(value)
    return name if value is True or name == "taxonomy" else f"{name} {value}"


def _ranged(share: float, interval: tuple[float, float] | None) -> str:
    ends = f" ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})" if interval else ""
    return f"{share:.0%}{ends}"


def _category_lines(state: "ProjectStatus") -> Iterator[str]:
    scores = state.evaluation.categories if state.evaluation else {}
    widths = (8, 7, 15, 15) if state.interval else (8, 7, 11, 8) if scores else (8, 7)
    yield cells(widths, *headings("examples", "rules", "precision", "recall", "category"))
    for category in sorted(state.categories, key=lambda each: each.path)[:_CATEGORIES_SHOWN]:
        score = scores.get(category.name)
        shares = ("", "")
        if score:
            precision = _ranged(score.precision, score.precision_interval)
            shares = (precision, _ranged(score.recall, score.recall_interval))
        name = "  " * (len(category.path) - 1) + category.path[-1]
        yield cells(widths, f"{category.examples:,}", f"{category.rules:,}", *shares, name)
    if len(state.categories) > _CATEGORIES_SHOWN:
        yield t("cli.status.more", count=len(state.categories) - _CATEGORIES_SHOWN)
