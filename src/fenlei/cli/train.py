"""`fenlei train`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from typer import BadParameter, Option

from fenlei.cli.console import progress_bar, say, say_lines, t
from fenlei.cli.dry_run import category_lines, shown_as_read, summary_lines
from fenlei.cli.help import Command, Sections
from fenlei.cli.listing import print_lines, stored_lines
from fenlei.cli.monitoring import movement_lines
from fenlei.cli.parameters import By, DryRun, Examples, ProjectPath
from fenlei.cli.reading import (
    Direction,
    examples_in,
    pool_in,
    reads_documents,
    refuse_file_name,
    rules_at,
)
from fenlei.cli.status import estimate_lines, next_step_line, trust_lines
from fenlei.errors import InputError, RuleError
from fenlei.messages.learning import left_out_messages

if TYPE_CHECKING:
    from fenlei.project import Project
    from fenlei.project.results import TrainingSummary
    from fenlei.readers import ReadOptions
    from fenlei.records import Document


class Train(Command):
    sections: ClassVar[Sections] = {
        "knowledge": "pool rules categories vectors taxonomy machine_labels dry_run by keywords_by",
        "task": "other multi_label path_separator evidence_columns ignored_phrases",
        "precision": "estimated_precision precision fall_back",
        "method": "fine_tune encoder keep_encoder method options seed",
        "unsetting": "clear_pool no_rules no_vectors no_taxonomy clear_machine_labels "
        "no_evidence_columns no_ignored_phrases no_precision no_encoder",
    }

    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        """Refuses examples after `--pool` or `--machine-labels`, as `--pool *.jsonl` would give."""
        given, after, has_project = list(self.options_in(args)), None, False
        rest = super().parse_args(ctx, args)
        for flag, word in given:
            if flag in ("--pool", "--machine-labels"):
                after = flag
            elif not flag:
                if after and has_project:
                    ctx.fail(t("cli.train.after_pool", word=word, flag=after))
                has_project = True
        return rest


@reads_documents
def train(
    project: ProjectPath,
    examples: Examples = None,
    rules: Annotated[Path | None, Option(metavar="FILE")] = None,
    keywords_by: Annotated[Direction | None, Option()] = None,
    no_rules: Annotated[bool, Option("--no-rules")] = False,
    pool: Annotated[list[str] | None, Option(metavar="INPUT")] = None,
    clear_pool: Annotated[bool, Option("--clear-pool")] = False,
    machine_labels: Annotated[list[str] | None, Option(metavar="FILE")] = None,
    clear_machine_labels: Annotated[bool, Option("--clear-machine-labels")] = False,
    multi_label: Annotated[bool | None, Option("--multi-label/--single-label")] = None,
    other: Annotated[bool | None, Option("--other/--no-other")] = None,
    precision: Annotated[float | None, Option(metavar="P")] = None,
    estimated_precision: Annotated[float | None, Option(metavar="P")] = None,
    no_precision: Annotated[bool, Option("--no-precision")] = False,
    fall_back: Annotated[bool | None, Option("--fall-back/--no-fall-back")] = None,
    taxonomy: Annotated[Path | None, Option(metavar="FILE")] = None,
    no_taxonomy: Annotated[bool, Option("--no-taxonomy")] = False,
    path_separator: Annotated[str | None, Option(metavar="TEXT")] = None,
    evidence_columns: Annotated[
        list[str] | None, Option("--evidence-column", metavar="NAME")
    ] = None,
    no_evidence_columns: Annotated[bool, Option("--no-evidence-columns")] = False,
    ignored_phrases: Annotated[list[str] | None, Option("--ignore-phrase", metavar="TEXT")] = None,
    no_ignored_phrases: Annotated[bool, Option("--no-ignored-phrases")] = False,
    categories: Annotated[list[str] | None, Option(metavar="NAMES")] = None,
    method: Annotated[str | None, Option(metavar="NAME")] = None,
    options: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE")] = None,
    vectors: Annotated[str | None, Option(metavar="NAME")] = None,
    no_vectors: Annotated[bool, Option("--no-vectors")] = False,
    encoder: Annotated[str | None, Option(metavar="NAME")] = None,
    no_encoder: Annotated[bool, Option("--no-encoder")] = False,
    keep_encoder: Annotated[bool | None, Option("--keep-encoder/--no-keep-encoder")] = None,
    fine_tune: Annotated[bool | None, Option("--fine-tune/--no-fine-tune")] = None,
    seed: Annotated[int | None, Option(min=0, metavar="N")] = None,
    by: By = None,
    dry_run: DryRun = False,
    *,
    reading: "ReadOptions",
) -> None:
    from fenlei.classic.methods.options import split_setting
    from fenlei.project import Project
    from fenlei.readers.taxonomies import read_taxonomy

    for one, other_flag, both in (
        ("--rules", "--no-rules", rules and no_rules),
        ("--taxonomy", "--no-taxonomy", taxonomy and no_taxonomy),
        ("--vectors", "--no-vectors", vectors and no_vectors),
        ("--ignore-phrase", "--no-ignored-phrases", ignored_phrases and no_ignored_phrases),
        ("--precision", "--estimated-precision", None not in (precision, estimated_precision)),
    ):
        if both:
            raise BadParameter(t("cli.not_both", one=one, other=other_flag))
    if not all(map(str.strip, ignored_phrases or ())):
        raise BadParameter(t("cli.train.blank_phrase"))
    for flag, target in (("precision", precision), ("estimated-precision", estimated_precision)):
        if target is not None and (no_precision or not 0 < target < 1):
            raise BadParameter(t("cli.train.bad_target", flag=flag))
    opened = Project(project)
    tree = read_taxonomy(taxonomy, reading.encoding) if taxonomy else {} if no_taxonomy else None
    try:
        with progress_bar() as progress:
            named = _categories(categories or [])
            reading = replace(reading, categories=[*reading.categories, *named])
            given = examples_in(examples or (), reading, progress, edits=True, unlabelled=True)
            if not (rules or categories or tree or machine_labels):
                _refuse_without_labels(given, project)
            text = rules_at(rules, reading, keywords_by, opened, given) if rules else None
            reading = reading.after(given)
            by_machine = examples_in(machine_labels or (), reading, progress)
            unlabelled = pool_in(pool or (), reading, progress)
            if dry_run:
                unlabelled = shown_as_read(given, by_machine, unlabelled, text, tree)
            summary = opened.train(
                given,
                rules="" if no_rules else text,
                pool=unlabelled,
                clear_pool=clear_pool,
                machine_labels=by_machine,
                clear_machine_labels=clear_machine_labels,
                by=by,
                dry_run=dry_run,
                categories=named if categories else None,
                taxonomy=tree,
                path_separator=path_separator,
                evidence_columns=evidence_columns or ([] if no_evidence_columns else None),
                ignored_phrases=ignored_phrases or ([] if no_ignored_phrases else None),
                fall_back=fall_back,
                method=method,
                options=dict(map(split_setting, options or ())),
                multi_label=multi_label,
                other=other,
                precision=0 if no_precision else precision,
                estimated_precision=estimated_precision,
                vectors="" if no_vectors else vectors,
                encoder="" if no_encoder else encoder,
                keep_encoder=keep_encoder,
                fine_tune=fine_tune,
                seed=seed,
                progress=progress,
            )
    except RuleError as error:
        fault = t("cli.train.rule_fault", name=rules or t("cli.train.own_rules"), fault=error)
        raise RuleError(fault, error.line, error.column) from error
    if dry_run:
        print_lines(summary_lines(project, summary))
        return
    say_lines([*stored_lines(summary.stored), *category_lines(summary.stored.categories)])
    if summary.categories:
        report(project, summary, opened)
    else:
        say(t("cli.train.only_pool", project=project, count=summary.pool))
        say(t("cli.next", step=t("cli.train.discover", project=project)))


def _refuse_without_labels(rows: "list[Document]", project: Path) -> None:
    """With nothing else to learn from, a sheet was most likely meant to have labels."""
    from fenlei.project.labels.teaching import categories_at
    from fenlei.readers.examples import no_labels

    if rows and all(row.labels is None for row in rows) and not categories_at(project):
        raise InputError(no_labels(rows, rows[0].origin.file if rows[0].origin else "-"))


def _categories(values: list[str]) -> dict[str, str]:
    """A sentence, which may hold commas, describes the name before it."""
    described: dict[str, str] = {}
    for value in values:
        listed, *sentence = re.split("[=＝]", value, maxsplit=1)
        refuse_file_name(listed)
        names = [name.strip() for name in re.split("[,，、]", listed) if name.strip()]
        described |= dict.fromkeys(names, "") | dict(zip(names[-1:], sentence, strict=False))
    return described


def report(project: Path, summary: "TrainingSummary", opened: "Project") -> None:
    """What was learned from, how good it is, and what to do next. `status` has the details."""
    from fenlei.project.advice import is_unchecked_for_topics, large_topic
    from fenlei.training.report import starved_message

    model, learning = opened.model, summary.learning
    say_lines(t("cli.train.dropped", rule=rule) for rule in summary.dropped_rules)
    kind = [t("cli.train.multi_label") if model.multi_label else t("cli.train.single_label")]
    if parents := set(model.parents.values()):
        kind.append(t("cli.train.parents", count=len(parents)))
    sources = ["examples", *["machine_labels"] * bool(summary.machine_labels), "rules", "pool"]
    *counts, pool = (t(f"cli.count.{name}", count=getattr(summary, name)) for name in sources)
    state = t("cli.train.trained" if summary.trained else "cli.train.fresh", project=project)
    size = {"count": len(model.categories), "kind": kind}
    say(t("cli.train.summary", opening=state, counts=counts, pool=pool, **size))
    if table := summary.facts.get("vectors"):
        say(t("cli.train.vectors", name=table))
    if encoder := summary.facts.get("encoder"):
        say(t("cli.train.encoder", name=encoder))
    say_lines(left_out_messages(learning))
    if learning.starved:
        say(t("cli.warning", message=starved_message(learning.starved)))
    status = opened.status()
    unchecked = summary.trained and is_unchecked_for_topics(status)
    if unchecked and (topic := large_topic(opened.discover())):
        words = topic.keywords[:5]
        say(t("cli.train.uncovered", share=topic.share, words=words, project=project))
    if summary.movement:
        say_lines(movement_lines(summary.movement, project))
    if summary.rechecks:
        say(t("cli.train.rechecks", count=summary.rechecks, project=project))
    say_lines(estimate_lines(status.estimate))
    if summary.trust:
        say_lines(trust_lines(summary.trust, project))
    say(next_step_line(status, project))
