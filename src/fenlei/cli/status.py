"""`fenlei status`."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fenlei.cli.console import progress_bar, say
from fenlei.cli.learning import VECTORS_TIP
from fenlei.cli.listing import print_json, print_lines
from fenlei.cli.reading import ProjectPath, existing
from fenlei.errors import TrainingError
from fenlei.messages import plural

if TYPE_CHECKING:
    from fenlei.project.results import ProjectStatus, Trust

_QUICKLY_MEASURED = 3000  # examples and pool documents
_CATEGORIES_SHOWN = 40
_WEAK_SHOWN = 10
_FEW_CHECKED = 30


def status(
    project: ProjectPath,
    measure: Annotated[
        bool, Option("--measure", help="Cross-validate a large project too; it takes a while.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Show what the project holds, how good it is, and what to do next."""
    opened = existing(project)
    state = opened.status()
    is_quick = state.examples + state.pool <= _QUICKLY_MEASURED and not state.settings["encoder"]
    if state.evaluation is None and (measure or (is_quick and not state.stale)):
        # Training's warnings would be about the parts held out.
        with progress_bar() as progress, warnings.catch_warnings(action="ignore"):
            try:
                opened.quality(progress)
            except TrainingError as error:
                say(f"Quality could not be measured. {error}")
        state = opened.status()
    if as_json:
        print_json(state)
    else:
        print_lines(_lines(state, project))


def trust_lines(trust: "Trust", project: Path) -> Iterator[str]:
    yield from _estimate_lines(trust, project) if trust.estimated else _audit_lines(trust, project)
    if trust.filed_share is not None:
        yield f"Filed: {trust.filed_share:.1%}. Sent to review: {trust.review_share:.1%}."
    if trust.lost_share is not None:
        yield f"Lost to none: {trust.lost_share:.1%} of the documents that have a category."


def _audit_lines(trust: "Trust", project: Path) -> Iterator[str]:
    if trust.target:
        target = f"The precision target of {100 * trust.target:g}%"
        audit = plural(trust.audited, "audit label")
        if trust.met:
            yield f"{target} is met from confidence {trust.cut:.3f} up, by {audit}."
        else:
            yield f"{target} is not shown by {audit}, so the model's guesses all go to review."
            yield (
                f"  The evidence is too thin: about {trust.more_labels:,} more labels would do. "
                f"Run: fenlei label {project} --audit"
                if trust.more_labels
                else "  More audit labels won't do: even the surest guesses err too often."
            )
            yield f"  To file at once, with no promise: --estimated-precision {trust.target:g}"
    if trust.pending:
        yield (
            f"  The audit passed over {plural(trust.pending, 'document')} that may be filed. "
            f"They count as errors until you run: fenlei label {project} --audit"
        )
    if trust.precision is not None:
        subject = "filed documents" if trust.met or not trust.target else "all guesses"
        yield f"Precision of {subject}: {_with_interval(trust)}."


def _estimate_lines(trust: "Trust", project: Path) -> Iterator[str]:
    target = f"{100 * (trust.target or 0):g}%"
    labels = plural(trust.checked, "labelled guess", "labelled guesses")
    if trust.cut is None:
        yield f"No cut is estimated to reach {target}, so the model's guesses all go to review."
        yield f"Estimated precision of all guesses: {_with_interval(trust)}, from {labels}."
        return
    yield f"The cut for {target} is an estimate, not a promise: confidence {trust.cut:.3f} up."
    if trust.precision is None:
        yield "  It rests on the model's own confidence alone: there are too few documents."
    else:
        yield f"Estimated precision of filed documents: {_with_interval(trust)}, from {labels}."
    if trust.checked < _FEW_CHECKED:
        yield f"  With so few labels it is a rough guess. Run: fenlei label {project}"


def _with_interval(trust: "Trust") -> str:
    return f"{trust.precision:.1%} ({trust.low:.1%} to {trust.high:.1%})"


def _precision_lines(trust: "Trust") -> Iterator[str]:
    filed = "filed" if trust.cut is not None or not trust.target else "guessed"
    yield f"{filed:>8}  right  precision      interval  category"
    for each in trust.categories[:_CATEGORIES_SHOWN]:
        counts, interval = f"{each.filed:>8,}{each.right:>7,}", f"{each.low:.0%} to {each.high:.0%}"
        yield f"{counts}{each.precision:>11.0%}{interval:>14}  {each.category}"


def _lines(state: "ProjectStatus", project: Path) -> Iterator[str]:
    age = "changed since training" if state.stale else "up to date"
    yield f"{project}: {age if state.has_model else 'no model yet'}"
    yield (
        f"{plural(state.examples, 'example')} ({state.none_examples:,} of none, "
        f"{state.corrections:,} held as corrections), {plural(state.rules, 'rule')}, "
        f"{plural(state.pool, 'pool document')}, {plural(state.audit, 'audit label')}."
    )
    if state.machine_labels:
        yield f"{plural(state.machine_labels, 'machine label')}, which no measure counts as true."
    if state.disagreements:
        count = plural(state.disagreements, "disagreement")
        yield f"To settle {count}, run: fenlei label {project} --settle"
    chosen = (_setting(name, value) for name, value in state.settings.items() if value)
    yield f"Settings: {', '.join(chosen)}."
    if state.categories:
        yield ""
        yield from _category_lines(state)
    yield ""
    if measured := state.evaluation:
        kind = "audit labels" if state.evaluated_on == "audit" else "held-out examples"
        yield (
            f"On {measured.documents:,} {kind}: micro F1 {measured.micro_f1:.1%}, "
            f"macro F1 {measured.macro_f1:.1%}."
        )
        if whole := measured.hierarchical:
            levels = ", ".join(f"{level.f1:.1%}" for level in measured.levels)
            yield f"Hierarchical F1 {whole.f1:.1%}; by level from the top, {levels}."
        if weak := state.weak_categories:
            more = f" and {len(weak) - _WEAK_SHOWN:,} more" * (len(weak) > _WEAK_SHOWN)
            listed = ", ".join(weak[:_WEAK_SHOWN])
            yield f"Weak, with precision or recall under 50%: {listed}{more}."
    elif state.has_model:
        yield "Quality is not measured: that takes 30 audit labels, or 10 examples and --measure."
    if state.trust:
        yield from trust_lines(state.trust, project)
    if state.trust and state.trust.categories:
        yield from ("", *_precision_lines(state.trust), "")
    if (waiting := state.audit - (state.trust.audited if state.trust else 0)) > 0:
        yield f"The next `train` takes in {plural(waiting, 'new audit label')}."
    if state.learning.wants_vectors:
        yield VECTORS_TIP
    step = state.next_step
    yield f"Next: {step.reason} Run: fenlei {step.command.replace('PROJECT', str(project))}"


def _setting(name: str, value: Any) -> str:
    if name == "options":
        value = " ".join(f"{key}={each}" for key, each in value.items())
    elif name == "evidence_columns":
        value = " ".join(value)
    elif name in ("categories", "ignored_phrases"):
        value = len(value)
    return name if value is True or name == "taxonomy" else f"{name} {value}"


def _category_lines(state: "ProjectStatus") -> Iterator[str]:
    scores = state.evaluation.categories if state.evaluation else {}
    yield f"examples  rules{'  precision  recall' * bool(scores)}  category"
    for category in sorted(state.categories, key=lambda each: each.path)[:_CATEGORIES_SHOWN]:
        score = scores.get(category.name)
        shown = (
            f"{score.precision:>11.0%}{score.recall:>8.0%}" if score else " " * 19 * bool(scores)
        )
        name = "  " * len(category.path) + category.path[-1]
        yield f"{category.examples:>8,}{category.rules:>7,}{shown}{name}"
    if len(state.categories) > _CATEGORIES_SHOWN:
        yield f"and {len(state.categories) - _CATEGORIES_SHOWN:,} more; --json has them all"
